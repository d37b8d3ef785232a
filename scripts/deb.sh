#!/usr/bin/env bash
# usage: deb.sh BUILD. Makes a Debian package there, and prints its path.
set -euo pipefail
build=$1
root=$(dirname "$(dirname "$0")")
version=$(gst-sed --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)
work=$(mktemp -d "$build/deb.XXXXXX")
trap 'rm -rf "$work"' EXIT
usr=$work/package/usr

"$root/scripts/install.sh" "$build" --prefix "$usr" 2>/dev/null
install -D "$usr/lib/gstreamer-1.0/libgstsed.so" -m 644 -t "$work/package$(pkg-config --variable=pluginsdir gstreamer-1.0)"
rm -r "$usr/lib/gstreamer-1.0"
install -D -m 644 "$root/LICENSE" "$usr/share/doc/gst-sed/copyright"
install -D -m 644 "$root/examples/gst-sed.service" -t "$work/package/lib/systemd/system"

mkdir "$work/debian" "$work/package/DEBIAN"
touch "$work/debian/control"
depends=$(cd "$work" && LD_LIBRARY_PATH='' dpkg-shlibdeps -O --ignore-missing-info "-l$usr/lib" "-l$usr/lib/gst-sed" \
  "$usr"/bin/* "$usr"/lib/libsed{core,lab}.so 2>/dev/null | cut -d = -f 2-)
echo "activate-noawait ldconfig" >"$work/package/DEBIAN/triggers"
cat >"$work/package/DEBIAN/control" <<CONTROL
Package: gst-sed
Version: $version
Architecture: $architecture
Maintainer: The gst-sed authors
Section: sound
Priority: optional
Depends: $depends, gstreamer1.0-plugins-base, gstreamer1.0-plugins-good
Recommends: gstreamer1.0-tools, gstreamer1.0-alsa, gstreamer1.0-libav, alsa-utils, sound-theme-freedesktop
Description: Live sound event detection for GStreamer
 Elements, tools and models that report each sound's onset and offset.
 The models' weights carry other terms than the code; see their cards.
CONTROL
package=$build/gst-sed_${version}_$architecture.deb
dpkg-deb --build --root-owner-group -Zzstd -z3 "$work/package" "$package" >/dev/null
echo "$package"
