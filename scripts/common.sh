# shellcheck shell=bash
# What every script starts with. It leaves the shell in the repository's root.

set -euo pipefail

# Tests run in another directory.
if [[ -n ${STICTION_DATA_DIR:-} ]]; then
  STICTION_DATA_DIR=$(realpath -e "$STICTION_DATA_DIR")
fi

cd "$(dirname "${BASH_SOURCE[0]}")/.."

# NVIDIA's installer does not put nvcc on PATH.
export PATH="$PATH:/usr/local/cuda/bin"

# Installs those packages of one job in packages.txt that are missing.
install_packages() {
  local packages package missing=() as_root=()
  mapfile -t packages < <(awk -v job="$1" '$1 == job { print $2 }' scripts/packages.txt)
  if ! command -v apt-get >/dev/null; then
    echo "Without apt-get, please install the equivalents of: ${packages[*]}" >&2
    return
  fi
  for package in "${packages[@]}"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable source fails the update, but need not fail the install.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Installs scripts/JOB-requirements.txt into .venv, unless that has been done.
install_requirements() {
  local list=$1-requirements.txt
  if cmp -s "scripts/$list" ".venv/$list"; then return; fi
  install_packages python
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
  .venv/bin/pip install --quiet --disable-pip-version-check --no-compile -r "scripts/$list"
  cp "scripts/$list" .venv/
}

# Prints the compute capability of each GPU that stiction runs on, such as 90.
list_gpus() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    awk '/^[0-9]+\.[0-9]+/ && $1 >= 7.5 { print $1 * 10 }' | sort -u
}

# Prints the architectures for these GPUs, or nothing if nvcc is older than one of them.
architectures_for() {
  local gpu known
  known=$(nvcc --list-gpu-code 2>/dev/null || true)
  for gpu in "$@"; do
    grep -qx "sm_$gpu" <<<"$known" || return 0
  done
  printf '%s-real\n' "$@" | paste -sd ';'
}

# Configures a CMake preset, with any further arguments. STICTION_WERROR and STICTION_PROGRAMS in
# the environment set the options of those names.
configure() {
  # Code for every card takes five times as long to build. CMake keeps the architectures of a new
  # folder, and others would make an old one start again.
  if [[ $1 == release && ! -f build/CMakeCache.txt && -z ${CUDAARCHS:-} ]]; then
    local gpus
    mapfile -t gpus < <(list_gpus)
    CUDAARCHS=$(architectures_for "${gpus[@]:-90}")
    export CUDAARCHS
  fi
  cmake --preset "$1" --log-level=WARNING ${STICTION_WERROR:+"-DSTICTION_WERROR=$STICTION_WERROR"} \
    ${STICTION_PROGRAMS:+"-DSTICTION_PROGRAMS=$STICTION_PROGRAMS"} "${@:2}"
}

# The same, with the Python package, MuJoCo, JAX and their tests. STICTION_MUJOCO and STICTION_JAX
# set those options.
configure_with_python() {
  install_requirements test
  configure "$1" -DSTICTION_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python" \
    ${STICTION_MUJOCO:+"-DSTICTION_MUJOCO=$STICTION_MUJOCO"} \
    ${STICTION_JAX:+"-DSTICTION_JAX=$STICTION_JAX"}
}
