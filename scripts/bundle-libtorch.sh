#!/usr/bin/env bash
# Run by `meson install`: copies the libraries that LibTorch needs into one folder, where they find each other.
# usage: bundle-libtorch.sh WHEEL/torch FOLDER-BELOW-PREFIX
set -euo pipefail
torch=$1
target=$MESON_INSTALL_DESTDIR_PREFIX/$2
mkdir -p "$target"

cp -RL "$torch"/../torch-*.dist-info/licenses "$target"
if compgen -G "$torch/../nvidia/*/lib/libcublas.so*" >/dev/null; then
  cp -L "$torch"/lib/lib{c10*,gomp*,torch_cpu*,torch_cuda*,torch_nvshmem*,caffe2_nvrtc*} "$torch"/../nvidia/*/lib/*.so* "$target"
else
  ldd "$torch/lib/libtorch_cpu.so" | awk -v wheel="$(dirname "$torch")/" 'index($3, wheel) == 1 { print $3 }' |
    xargs -d '\n' cp -L -t "$target" "$torch/lib/libtorch_cpu.so"
fi
