#!/usr/bin/env bash
# Checks and times the engine on a GPU server that has PyTorch, but no GCC 16, no GStreamer and no network.
#
#   SED_TORCH_VERSION=2.11.0 gpu-check.sh stage DIR   here: builds for the server's PyTorch, and collects that in DIR
#   gpu-check.sh run DIR [DEVICE]                     there: runs the parity tests and the timings (default: cuda)
#
# The server needs this checkout and DIR. DIR/run also runs the staged sedlab: DIR/run sedlab train --device cuda ...
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
[ $# -ge 2 ] || exec sed -n '2,7s/^# \?//p' "$0"
mkdir -p "$2"
staged=$(realpath "$2")

stage() {
  local build programs
  build=$("$root/dev" build tests/engine-tests tests/engine-bench tools/sedlab/sedlab lib/libsedcuda.so)
  programs=("$build"/tests/engine-{tests,bench} "$build/tools/sedlab/sedlab")
  mkdir -p "$staged/bin" "$staged/lib"
  install --strip "${programs[@]}" "$staged/bin"
  install --strip "$build"/lib/libsed{core.so.0,cuda.so} "$build/tools/sedlab/libsedlab.so" "$staged/lib"
  # Debian's libraries travel too, but for the C and C++ runtimes and what every server has.
  ldd "${programs[@]}" "$build/tools/sedlab/libsedlab.so" | awk '$3 ~ /^\/(usr\/)?lib\// { print $3 }' | sort -u |
    grep -vE '/lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|gomp)\.so' | xargs cp --dereference --target-directory "$staged/lib"
  cat >"$staged/run" <<'TEXT'
#!/usr/bin/env bash
here=$(dirname "$(realpath "$0")")
torch=${LIBTORCH:-$(python3 -c 'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])')}
export PATH=$here/bin:$PATH LD_LIBRARY_PATH=$here/lib:$torch/lib:$torch/../nvidia/cu13/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
exec "$@"
TEXT
  chmod +x "$staged/run"
}

run() {
  local device=$1 streams=32 scratch
  scratch=$(mktemp -d)/scratch
  export SED_MODEL_PATH=$root/models
  if [ "$device" != cpu ]; then
    streams=2000
    export SED_TEST_NEEDS_GPU=1
  fi
  "$staged/run" engine-tests --gtest_filter='Parity.*'
  "$staged/run" sedlab train paper/scratch --device cpu --output "$scratch" --set training.epochs=0
  "$staged/run" engine-bench "$scratch" "$device" "$streams" --benchmark_filter='stream|file'
  python3 "$root/tests/benchmarks/eager.py" "$scratch" "$device"
}

case $1 in
  stage) stage ;;
  run) run "${3:-cuda}" ;;
  *) exec sed -n '2,7s/^# \?//p' "$0" ;;
esac
