#!/usr/bin/env bash
# usage: install.sh BUILD --prefix DIR. An installation finds its own parts wherever it lies, so nothing is rebuilt.
set -euo pipefail
if [ $# != 3 ] || [ "$2" != --prefix ]; then
  echo "usage: ./dev install --prefix DIR" >&2
  exit 2
fi
stage=$(mktemp -d "$1/stage.XXXXXX")
trap 'rm -rf "$stage"' EXIT
meson install -C "$1" --no-rebuild --quiet --destdir "$stage" >&2
mkdir -p "$3"
cp -dR --remove-destination "$stage/usr/local/." "$3"
echo "Installed. For gst-launch-1.0, set GST_PLUGIN_PATH=$(realpath "$3")/lib/gstreamer-1.0" >&2
