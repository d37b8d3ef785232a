#!/usr/bin/env bash
# usage: check-package.sh BUILD [--quick]. Makes the package, and has it find the speech in a real recording, with
# gst-sed and with the README's launch line.
#
# It is installed in a clean Debian 12 root, with nothing but what it depends on; that needs root's rights. With
# --quick it is only unpacked, and runs on this machine's Debian libraries in place of the compiler's.
set -euo pipefail
root=$(dirname "$(dirname "$0")")
package=$("$root/scripts/deb.sh" "$1")
clean=$(mktemp -d "$1/root.XXXXXX")
trap 'rm -rf --one-file-system "$clean"' EXIT
bare=(env -i HOME=/tmp LANG=C.UTF-8)

if [ "${2:-}" = --quick ]; then
  dpkg-deb --extract "$package" "$clean"
  mkdir "$clean/tmp"
  debian=/usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
  inside() {
    (cd "$clean/tmp" && "${bare[@]}" "HOME=$clean/tmp" "PATH=$clean/usr/bin:/usr/bin" \
      "LD_LIBRARY_PATH=$debian:$clean/usr/lib" "GST_PLUGIN_PATH=$clean$debian/gstreamer-1.0" bash -c "$1")
  }
else
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Origin: Debian' | sed -n 1p)
  debootstrap --variant=minbase bookworm "$clean" "$mirror" >/dev/null
  cp /etc/apt/apt.conf.d/*prox* "$clean/etc/apt/apt.conf.d" 2>/dev/null || true
  cp "$package" "$clean/tmp/gst-sed.deb"
  inside() {
    unshare --mount-proc --root="$clean" --wd=/tmp "${bare[@]}" PATH=/usr/sbin:/usr/bin bash -c "$1"
  }
  inside 'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends ./gst-sed.deb' >/dev/null
fi

cp /usr/share/sounds/freedesktop/stereo/audio-channel-front-center.oga "$clean/tmp/dog.ogg"
launch=$(sed -n '/gst-launch-1.0 -m filesrc/,/eventsink/ { s/^\$ .*exec //; p }' "$root/README.md")
for command in 'gst-sed dog.ogg' "$launch"; do
  output=$(inside "$command" 2>&1) && [[ $output == *Speech* ]] || {
    printf 'From the package, this found no speech: %s\n%s\n' "$command" "$output" >&2
    exit 1
  }
done
inside 'sedlab info default' >/dev/null
echo "The package works."
