#!/usr/bin/env bash
# Checks and times the engine on a server that has PyTorch, a compiler and Meson, but no GStreamer and no network.
#
#   gpu-check.sh stage DIR         on Debian 12: collects the other libraries in DIR, and a SCRATCH to time
#   gpu-check.sh run DIR [DEVICE]  on the server: builds, then runs the parity tests and the timings (default: cuda)
#
# LIBTORCH may name PyTorch's folder; otherwise python3 is asked.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
[ $# -ge 2 ] || exec sed -n '2,7s/^# \?//p' "$0"
mkdir -p "$2"
staged=$(realpath "$2")

if [ "$1" = stage ]; then
  "$root/dev" exec sedlab train paper/scratch --output "$staged/scratch" --set training.epochs=0
  mkdir -p "$staged/packages"
  cd "$staged/packages"
  apt-get download flatbuffers-compiler libflatbuffers-dev libflatbuffers2 libfmt-dev libfmt9 libhwy-dev libhwy1 libminizip-dev libminizip1 \
    zlib1g zlib1g-dev libtomlplusplus-dev libtomlplusplus3 nettle-dev libnettle8 nlohmann-json3-dev libgtest-dev libgmock-dev \
    libbenchmark-dev libbenchmark1debian pkgconf-bin libpkgconf3
  exit
fi

for package in "$staged"/packages/*.deb; do dpkg-deb --extract "$package" "$staged/root"; done
usr=$staged/root/usr
libraries=$usr/lib/$(uname -m)-linux-gnu
export PATH=$usr/bin:$PATH LIBRARY_PATH=$libraries LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export PKG_CONFIG=$usr/bin/pkgconf PKG_CONFIG_SYSROOT_DIR=$staged/root PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$usr/share/pkgconfig
torch=${LIBTORCH:-$(python3 -c 'import torch; print(torch.__path__[0])')}
build=$staged/build
device=${3:-cuda}

[ -e "$build/build.ninja" ] ||
  meson setup "$build" "$root" "-Dlibtorch=$torch" -Dcuda=enabled -Dtests=enabled -Dgstreamer=disabled -Dtraining=disabled -Dexamples=disabled
ninja -C "$build"
"$build/tests/engine-tests" --gtest_filter='Parity.*'
streams=$([ "$device" = cpu ] && echo 32 || echo 2000)
"$build/tests/engine-bench" "$staged/scratch" "$device" "$streams" --benchmark_filter='stream|file'
python3 "$root/tests/benchmarks/eager.py" "$staged/scratch" "$device"
