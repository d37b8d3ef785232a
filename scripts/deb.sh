#!/usr/bin/env bash
# usage: deb.sh BUILD. Makes a Debian package there, and prints its path.
set -euo pipefail
umask 022
build=$1
root=$(dirname "$(dirname "$0")")
version=$(gst-sed --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)
maintainer="${DEBFULLNAME:-The gst-sed authors} <${DEBEMAIL:-gst-sed@example.org}>"
work=$(mktemp -d "$build/deb.XXXXXX")
trap 'rm -rf "$work"' EXIT
package=$work/package usr=$work/package/usr doc=$work/package/usr/share/doc/gst-sed

# Prints a file of packaging/ with its ${variables} filled in.
fill() { perl -pe 's/\$\{(\w+)\}/$ENV{$1}/g' "$root/packaging/$1"; }

"$root/scripts/install.sh" "$build" --prefix "$usr" 2> >(grep -v ^Installed >&2)
plugins=$package$(pkg-config --variable=pluginsdir gstreamer-1.0)
install -D "$usr/lib/gstreamer-1.0/libgstsed.so" -m 644 -t "$plugins"
rm -r "$usr/lib/gstreamer-1.0"
install -D -m 644 "$root/examples/gst-sed.service" -t "$package/lib/systemd/system"
install -D -m 644 "$root/examples/gst-sed.logrotate" "$package/etc/logrotate.d/gst-sed"
strip --strip-unneeded "$usr"/bin/* "$usr"/lib/libsed*.so "$plugins"/*.so
find "$usr/lib" -type f -exec chmod 644 {} +

install -D -m 644 "$root"/{README.md,examples/cameras.toml,examples/home.toml} -t "$doc"
cp -r "$root/docs" "$doc"
licence=$(sed -n '/^Permission/,$ { s/^$/./; s/^/ /; p }' "$root/LICENSE") fill copyright >"$doc/copyright"
gzip -9n <"$root/CHANGELOG.md" >"$doc/NEWS.gz"
printf 'gst-sed (%s) bookworm; urgency=medium\n\n  * NEWS.gz lists the changes and the upgrade steps.\n\n -- %s  %s\n' \
  "$version" "$maintainer" "$(date --rfc-email --reference "$root/CHANGELOG.md")" | gzip -9n >"$doc/changelog.gz"

# What every binary needs, but for the driver, which only a machine with a GPU has. Debian's own copies of the
# runtimes come first, whatever the compiler has put before them.
mkdir "$work/debian" "$package/DEBIAN"
touch "$work/debian/control"
libraries=$(cd "$work" && LD_LIBRARY_PATH='' dpkg-shlibdeps -O --warnings=0 --ignore-missing-info \
  "-l$usr/lib" "-l$usr/lib/gst-sed" "-l/usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)" \
  "$usr"/bin/* "$usr"/lib/libsed{core,lab}.so "$plugins"/*.so "$usr"/lib/gst-sed/lib{c10,torch_cpu}.so 2>/dev/null |
  cut -d = -f 2-)
size=$(du -sk "$package" | cut -f 1)
export version architecture maintainer libraries size
fill control >"$package/DEBIAN/control"
install "$root"/packaging/{postinst,prerm,postrm} "$package/DEBIAN"
echo /etc/logrotate.d/gst-sed >"$package/DEBIAN/conffiles"
echo "activate-noawait ldconfig" >"$package/DEBIAN/triggers"
(cd "$package" && find lib usr -type f -exec md5sum {} +) >"$package/DEBIAN/md5sums"

file=$build/gst-sed_${version}_$architecture.deb
dpkg-deb --build --root-owner-group -Zzstd -z3 "$package" "$file" >/dev/null
echo "$file"
