# shellcheck shell=bash
# What the scripts share. It moves to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly venv=build/venv

step() {
  printf '\n== %s\n' "$*" >&2
}

# install_packages GROUP...: installs what is missing of those groups of packages.txt.
install_packages() {
  local group names package wanted=() missing=() as_root=()
  while read -r group names; do
    if [[ " $* " == *" $group "* ]]; then
      read -ra names <<<"$names"
      wanted+=("${names[@]}")
    fi
  done <scripts/packages.txt

  if ! command -v apt-get >/dev/null; then
    step "This system has no apt-get. If the next step fails, install its equivalents of:"
    printf '  %s\n' "${wanted[@]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  step "Installing ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# configure NAME [CMAKE_ARGUMENT...]: sets build/NAME up.
configure() {
  local name=$1
  shift
  cmake -S . -B "build/$name" -G Ninja --log-level=NOTICE "$@" >&2
}

# build NAME [CMAKE_ARGUMENT...]: builds everything in build/NAME.
build() {
  step "Building in build/$1"
  configure "$@"
  cmake --build "build/$1" --parallel "$(nproc)" >&2
}

# build_sanitized NAME FLAGS [CMAKE_ARGUMENT...]
build_sanitized() {
  build "$1" -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_COMPILE_WARNING_AS_ERROR=ON "${@:3}" \
    -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all $2"
}

# The fuzzers and the tests under ASan share one build.
build_for_fuzzing() {
  build_sanitized address "-fsanitize=address,undefined,fuzzer-no-link" -DSINGERLAKE_FUZZ=ON
}

# make_venv FOLDER REQUIREMENTS: makes a virtual environment, again whenever its pins change.
make_venv() {
  cmp -s "$2" "$1/requirements.txt" && return
  step "Installing Python packages in $1"
  python3 -m venv --clear "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$2"
  cp "$2" "$1/requirements.txt"
}

prepare_venv() {
  make_venv "$venv" test/requirements.txt
}

# Debian has no MinIO. Without micromamba its tests are skipped, which CI does not allow.
prepare_minio() {
  [[ -x build/minio/bin/minio ]] && return
  if command -v micromamba >/dev/null; then
    step "Installing MinIO in build/minio"
    micromamba create --quiet --yes --prefix "$PWD/build/minio" --override-channels \
      --channel conda-forge minio-server=2025.01.20.14.49.07 >&2
  else
    step "There is no micromamba to install MinIO with, so what needs it cannot run"
    [[ -z ${CI:-} ]]
  fi
}

# The other tools for these files need a far older Meltano SDK, and so a place of their own.
prepare_peers() {
  make_venv build/peers test/peer-requirements.txt
}
