#!/usr/bin/env bash
# Runs the kernels' tests for aarch64 in an emulator, as a processor with a dot product of bytes and one without.
# The kernels need nothing that Debian's cross compiler lacks.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$root/build-arm
mkdir -p "$work/lists/partial"
cd "$work"

if [ ! -d usr ]; then
  apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 "-oDir::State::Lists=$work/lists" -oDir::Cache=.)
  "${apt[@]}" update
  "${apt[@]}" download libhwy1 libhwy-dev libgtest-dev
  for package in *.deb; do dpkg-deb --extract "$package" .; done
fi

libraries=usr/lib/aarch64-linux-gnu
printf '%s\0' "$root"/lib/kernels/*.cpp "$root/tests/core/kernels_test.cpp" "$root/tests/support/main.cpp" |
  xargs -0 -n 1 -P "$(nproc)" ccache aarch64-linux-gnu-g++ -std=c++23 -O2 -fno-math-errno -c \
    '-DHWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)' -I"$root/lib" -I"$root/tests" -Iusr/include
aarch64-linux-gnu-g++ ./*.o -L$libraries -lhwy -lgtest -o kernels-tests

emulate=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=$libraries")
"${emulate[@]}" -cpu cortex-a76 -E SED_TEST_NEEDS_BYTES=1 ./kernels-tests --gtest_brief=1
"${emulate[@]}" -cpu cortex-a72 ./kernels-tests --gtest_brief=1
