# shellcheck shell=bash
# What tools/quickstart, check, bench and wheel share: installing packages, choosing an LLVM, building.
# It is sourced at the top of the repository.

oldest_llvm=19
apt_updated=''
venv=$PWD/build/venv
# Devito pins NumPy, so the code generators have an environment of their own.
generators_venv=$PWD/build/venv-generators
cores=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

say() { printf '\n==> %s\n' "$*"; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

apt_get() {
  local sudo=()
  if ((EUID != 0)); then
    has sudo || die "there is no sudo; as root, run: apt-get $*"
    sudo=(sudo)
  fi
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq \
    -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300 "$@"
}

update_package_lists() {
  [[ -z $apt_updated ]] || return 0
  apt_updated=1
  say 'Updating the package lists' >&2
  # One unreachable source is no reason to stop: the others may have all that we need.
  apt_get update >&2 || true
}

# installed_packages PATTERN...
installed_packages() {
  { dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true; } |
    sed -n 's/^installed //p'
}

# packages_of LLVM_VERSION GROUP...: from tools/packages.txt, or from the file $package_list.
packages_of() {
  local version=$1 group
  shift
  for group; do
    awk -v group="$group" '$1 == group { for (i = 2; i <= NF; i++) print $i }' \
      "${package_list:-tools/packages.txt}"
  done | sed "s/@/$version/"
}

# Installs those of the named packages that are missing, and says which they are.
install_packages() {
  local missing
  if ! has apt-get; then
    say "This is not Debian or Ubuntu. Going on in the hope that it has the like of: $*"
    return
  fi
  mapfile -t missing < <(printf '%s\n' "$@" | sort -u | grep -vxFf <(installed_packages "$@"))
  # Any release of libomp will do, and two cannot be installed together.
  if [[ -n $(installed_packages 'libomp-*-dev') ]]; then
    mapfile -t missing < <(printf '%s\n' "${missing[@]}" | grep -vxE 'libomp-dev|')
  fi
  ((${#missing[@]} > 0)) || return 0
  update_package_lists
  say "Installing ${missing[*]}"
  apt_get install -y --no-remove --no-install-recommends "${missing[@]}" >/dev/null ||
    die 'the packages could not be installed'
}

# Installs the packages of a requirements file in $venv, unless that has been done.
install_python_packages() {
  local receipt=$venv/${1//\//-}
  ! cmp -s "$1" "$receipt" || return 0
  say "Installing the Python packages of $1 in ${venv#"$PWD/"}"
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$1"
  cp "$1" "$receipt"
}

install_generators() { venv=$generators_venv install_python_packages bench/generators/requirements.txt; }

# Keeps the versions of the llvm-N-dev packages on standard input that are new enough, lowest first.
usable_llvms() {
  sed -nE 's/^llvm-([0-9]+)-dev\b.*/\1/p' | sort -nu | awk -v oldest=$oldest_llvm '$1 >= oldest'
}

offered_llvms() { apt-cache search --names-only '^llvm-[0-9]+-dev$' | usable_llvms; }

# Sets `llvm` to the version to build with: the oldest usable one, an installed one if possible.
choose_llvm() {
  if ! has apt-get; then
    llvm=$(llvm-config --version | sed 's/^\([0-9]*\).*/llvm-\1-dev/' | usable_llvms) || true
  else
    llvm=$(installed_packages 'llvm-*-dev' | usable_llvms | sed -n 1p)
    if [[ -z $llvm ]]; then
      update_package_lists
      llvm=$(offered_llvms | sed -n 1p)
    fi
  fi
  [[ -n $llvm ]] || die "kernkeep needs LLVM $oldest_llvm or newer, which this system lacks." \
    'Debian 12 and Ubuntu 24.04 have it; for older releases, see https://apt.llvm.org.'
}

# llvm_program NAME VERSION: its path, whether or not the system puts versions in names.
llvm_program() { command -v "$1-$2" || command -v "$1" || die "$1 is not installed"; }

# configure PRESET LLVM_VERSION [CMAKE_ARGUMENT]...: silent unless it fails.
configure() {
  local preset=$1 config output
  config=$(llvm_program llvm-config "$2")
  output=$(cmake --preset "$preset" "-DKERNKEEP_LLVM_CONFIG=$config" -DKERNKEEP_UNITY=ON "${@:3}" 2>&1) ||
    die "CMake failed:"$'\n'"$output"
}

# build PRESET TARGET...: on a terminal it shows progress, and elsewhere only what goes wrong.
build() {
  local ninja=(ninja -C "build/$1" -k 10 -j "$cores" "${@:2}")
  if [[ -t 1 ]]; then "${ninja[@]}"; else "${ninja[@]}" | sed -E '/^(\[[0-9]+\/|ninja: (Ent|no work))/d'; fi
}

# install_from_conda_forge FOLDER PACKAGE...: makes that environment, unless it has just those.
install_from_conda_forge() {
  local receipt=$1/kernkeep-packages
  [[ ! -f $receipt || $(<"$receipt") != "${*:2}" ]] || return 0
  has micromamba || die "micromamba is not installed, and is needed for: ${*:2}"
  say "Installing ${*:2} in ${1#"$PWD/"}"
  rm -rf "$1"
  micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}" ||
    die 'the packages could not be installed'
  echo "${*:2}" >"$receipt"
}

# install_wheel_packages ENVIRONMENT: one of those in tools/wheel-packages.txt, under build/wheel.
install_wheel_packages() {
  local packages
  mapfile -t packages < <(package_list=tools/wheel-packages.txt packages_of '' "$1")
  install_from_conda_forge "$PWD/build/wheel/$1" "${packages[@]}"
}
