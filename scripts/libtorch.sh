# shellcheck shell=bash
# Downloads LibTorch, and as much of CUDA as this machine can use. Expects $root, and say and die.

# Another version builds too, in a build folder of its own: SED_TORCH_VERSION=2.11.0 ./dev run
latest_torch=2.16.0
torch_version=${SED_TORCH_VERSION:-$latest_torch}
torch_folder=$root/.deps/torch-$torch_version

# What CUDA 13, for which these wheels are built, asks of the driver and of the card's compute capability.
least_driver=580
least_capability=7.5

# Whether an NVIDIA card here can run LibTorch. Says why it passes over one. WSL2 keeps nvidia-smi off the PATH.
has_usable_gpu() {
  local smi cards driver capability name
  smi=$(PATH=$PATH:/usr/lib/wsl/lib command -v nvidia-smi) || return 1
  if ! cards=$("$smi" --query-gpu=driver_version,compute_cap,name --format=csv,noheader 2>&1); then
    say "leaving CUDA out, since nvidia-smi failed: ${cards%%$'\n'*}"
    return 1
  fi
  while IFS=', ' read -r driver capability name; do
    if ! at_least "$driver" $least_driver; then
      say "leaving out $name: its driver is $driver, and CUDA 13 needs $least_driver."
    elif ! at_least "$capability" $least_capability; then
      say "leaving out $name: its compute capability is $capability, and CUDA 13 needs $least_capability."
    else
      return 0
    fi
  done <<<"$cards"
  return 1
}

at_least() { [[ $1 == [0-9]* ]] && printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort; }

# download_wheels FOLDER REQUIREMENT...: the folder appears whole or not at all.
download_wheels() {
  local folder=$1
  shift
  rm -rf "$folder.part"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-compile --target "$folder.part" "$@" ||
    die "pip could not download $*."
  rm -rf "$folder"
  mv "$folder.part" "$folder"
}

# Without a GPU, LibTorch needs only cudart and cupti, to be loadable at all. crt holds headers.
install_torch() {
  local named toolkit wanted
  if [ ! -d "$torch_folder" ]; then
    say "downloading LibTorch $torch_version"
    download_wheels "$torch_folder" --no-deps "torch==$torch_version"
  fi
  [ ! -d "$torch_folder/nvidia/cudnn" ] || return 0
  named=$(sed -nE 's/^Requires-Dist: ((cuda-toolkit|nvidia-)[^;]*).*/\1/p' "$torch_folder"/torch-*.dist-info/METADATA)
  toolkit=$(sed -n 's/^cuda-toolkit.*==//p' <<<"$named")
  wanted=("cuda-toolkit[crt,cudart,cupti]==$toolkit")
  if has_usable_gpu; then
    say "downloading CUDA $toolkit for the GPU"
    mapfile -t -O 1 wanted <<<"$named"
  elif [ -d "$torch_folder/nvidia" ]; then
    return 0
  fi
  download_wheels "$torch_folder/cuda-wheels" "${wanted[@]}"
  rm -rf "$torch_folder/nvidia"
  mv "$torch_folder/cuda-wheels/nvidia" "$torch_folder"
}
