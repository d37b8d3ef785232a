# shellcheck shell=bash
# What ./dev needs before it can run anything. Expects $root, and $build by the time of prepare.

# shellcheck source=scripts/libtorch.sh
source "$root/scripts/libtorch.sh"

product_packages=(
  ninja-build ccache pkg-config python3-pip python3-venv flatbuffers-compiler
  libcli11-dev libcurl4-openssl-dev libflatbuffers-dev libhwy-dev libminizip-dev libpng-dev
  libsndfile1-dev libsoxr-dev libtomlplusplus-dev nettle-dev nlohmann-json3-dev
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev gstreamer1.0-tools gstreamer1.0-alsa gstreamer1.0-libav
  gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad gstreamer1.0-plugins-ugly
  libflac-dev libmosquitto-dev libutf8proc-dev dpkg-dev alsa-utils sound-theme-freedesktop ca-certificates
)
test_packages=(
  time libgtest-dev libgmock-dev libbenchmark-dev libgstrtspserver-1.0-dev pulseaudio pulseaudio-utils
  locales python3-gi gir1.2-gstreamer-1.0 gir1.2-gst-plugins-base-1.0 gstreamer1.0-x
  mosquitto mosquitto-clients ffmpeg openssl python3-gst-1.0 logrotate parallel
)
lint_packages=(clang-22 clang-format-22 clang-tidy-22)

say() { echo "dev: $*" >&2; }
die() {
  say "$@"
  exit 1
}

install_packages() {
  command -v dpkg-query >/dev/null || return 0 # on other systems, Meson names what is missing
  local installed missing=() package sudo=()
  installed=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package; do
    [[ $'\n'$installed == *$'\n'"$package installed"* ]] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing ${missing[*]}"
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  (
    quietly "${sudo[@]}" apt-get update -qq
    quietly "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
  ) ||
    die "these packages are missing, and could not be installed: ${missing[*]}"
}

check_compilers() {
  local compiler version
  for compiler in "${CC:-cc}" "${CXX:-c++}"; do
    version=$($compiler -dumpfullversion 2>/dev/null) || version="missing, or not GCC"
    at_least "$version" 16 || die "gst-sed needs GCC 16 or newer, but $compiler is $version; name another in CC and CXX."
  done
}

configure() {
  local group=$1 extras=disabled
  shift
  [ "$group" = product ] || extras=enabled
  if ! grep -qsF "$torch_folder/" "$build/build.ninja"; then
    say "configuring"
    rm -rf "$build"
    quietly meson setup "$build" "$root" "-Dlibtorch=$torch_folder/torch" --libdir=lib -Dbundle_libtorch=true \
      -Dpkgconfig.relocatable=true -Dgstreamer=enabled -Dtraining=enabled "-Dtests=$extras" "-Dexamples=$extras" "$@"
  elif [ $extras = enabled ] && [ ! -d "$build/tests" ]; then
    quietly meson setup --reconfigure "$build" "$root" -Dtests=enabled -Dexamples=enabled
  fi
}

quietly() {
  local log
  log=$("$@" 2>&1) || die "$1 failed:"$'\n'"$log"
}

compile() {
  local targets
  read -ra targets <<<"$1"
  [[ $(ninja -C "$build" -n "${targets[@]}" 2>&1) != *"no work to do"* ]] || return 0
  say "building"
  local run=quietly
  [ ! -t 2 ] || run="command"
  $run ninja -C "$build" -j "$(nproc)" "${targets[@]}"
  gst-inspect-1.0 --exists filesrc # brings the registry up to date
}

# prepare GROUP TARGETS [MESON OPTIONS]. Several at once take turns, and leave standard input and output alone.
prepare() {
  local group=$1 target=$2 packages=("${product_packages[@]}")
  shift 2
  [ "$group" = product ] || packages+=("${test_packages[@]}")
  [ "$group" != lint ] || packages+=("${lint_packages[@]}")
  export PATH=$build/tools/gst-sed:$build/tools/sedlab:$build/examples:$build/tests:$build/tests/commands:$PATH
  export GST_PLUGIN_PATH=$build/gst${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
  export GST_REGISTRY=${GST_REGISTRY:-$build/registry.bin}
  export PKG_CONFIG_PATH=$build/meson-uninstalled${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
  export LD_LIBRARY_PATH=$build/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export SED_MODEL_PATH=${SED_MODEL_PATH:+$SED_MODEL_PATH:}$root/models
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  [ -e "$build/build.ninja" ] || check_compilers
  mkdir -p "$root/.deps"
  {
    flock 9
    install_packages "${packages[@]}"
    install_torch
    use_python_tools build
    configure "$group" "$@"
    compile "$target"
  } 9>"$root/.deps/lock" </dev/null >&2
}

# Puts a virtual environment with scripts/requirements-NAME.txt first on the PATH.
use_python_tools() {
  local venv=$root/.deps/python-$1 requirements=$root/scripts/requirements-$1.txt
  if ! cmp -s "$requirements" "$venv/requirements.txt"; then
    say "installing the Python tools for $1"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --requirement "$requirements" >&2
    cp "$requirements" "$venv/requirements.txt"
  fi
  export PATH=$venv/bin:$PATH
}
