# shellcheck shell=bash
# Sourced by the launch scripts: finds or creates the pinned environments, and builds in them.

root=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${MODEX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/modex}
micromamba_url=${MODEX_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/2.3.2-0/micromamba-linux-64}

# shellcheck source=launch/local.sh
source "$root/launch/local.sh"
# shellcheck source=launch/site_mpi.sh
source "$root/launch/site_mpi.sh"

# An environment is named after its file's content, so an edited file gives a new environment.
prefix_of() { printf '%s/envs/%s-%s' "$cache" "$1" "$(sha256sum <"$root/$1.yml" | cut -c1-12)"; }

# use_environment NAME FOLDER: what ensure_built builds with, and where.
use_environment() {
  environment=$1
  prefix=$(prefix_of "$1")
  build=$2
  mpirun=$prefix/bin/mpirun
}
use_environment environment "${MODEX_BUILD:-$root/build}"

# use_build CUDA: the build for the CPU (0) or for GPUs (1), with the MPI that MODEX_MPI names.
use_build() {
  local suffix=
  [[ $1 == 0 ]] || suffix=-cuda
  case ${MODEX_MPI:-pinned} in
    pinned) use_environment "environment$suffix" "${MODEX_BUILD:-$root/build$suffix}" ;;
    site)
      use_environment "environment$suffix" "${MODEX_BUILD:-$root/build$suffix-site-mpi}"
      mpirun=$build/site-mpi/mpirun
      ;;
    *)
      say "MODEX_MPI takes pinned or site, not '$MODEX_MPI'"
      exit 2
      ;;
  esac
}

# Follows MODEX_CUDA, or else the hardware. Scripts started from here inherit the choice.
choose_environment() {
  local problem=
  if [[ ${MODEX_CUDA:-auto} != @(auto|0|1) ]]; then
    say "MODEX_CUDA takes 0, 1 or auto, not '$MODEX_CUDA'"
    exit 2
  fi
  if [[ ${MODEX_CUDA:-auto} == auto ]]; then
    MODEX_CUDA=0
    if has_gpu; then
      problem=$(gpu_problem)
      [[ -z $problem ]] || say "$problem. Using the CPU; MODEX_CUDA=0 silences this"
      [[ -n $problem ]] || MODEX_CUDA=1
    fi
  elif [[ $MODEX_CUDA == 1 ]] && has_gpu; then
    # Only a warning: the build may be meant for another machine.
    problem=$(gpu_problem)
    [[ -z $problem ]] || say "$problem"
  fi
  export MODEX_CUDA
  use_build "$MODEX_CUDA"
}

# Prints the package manager to use, fetching micromamba if there is none.
package_manager() {
  local name fetched=$cache/bin/micromamba
  for name in micromamba mamba conda; do
    command -v "$name" && return
  done
  if [[ ! -x $fetched ]]; then
    say "fetching micromamba from $micromamba_url"
    mkdir -p "$cache/bin"
    if ! { curl -fsSL -o "$fetched.$$" "$micromamba_url" || wget -qO "$fetched.$$" "$micromamba_url"; } ||
      ! chmod +x "$fetched.$$" || ! "$fetched.$$" --version >/dev/null; then
      rm -f "$fetched.$$"
      say "cannot fetch micromamba; put micromamba, mamba or conda on PATH"
      return 1
    fi
    mv "$fetched.$$" "$fetched"
  fi
  echo "$fetched"
}

# ensure_environment NAME: creates the environment of NAME.yml unless it is complete.
ensure_environment() (
  target=$(prefix_of "$1")
  [[ -e $target/.complete ]] && exit
  if [[ $(uname -sm) != "Linux x86_64" ]]; then
    say "the pinned environment is for Linux on x86-64; see docs/install.md for other machines"
    exit 1
  fi
  mkdir -p "$cache/envs"
  exec 9>"$target.lock"
  flock 9
  [[ -e $target/.complete ]] && exit
  manager=$(package_manager) || exit
  say "installing $1.yml into $target (once)"
  rm -rf "$target"
  # The solver would otherwise ask for a driver, which a login node or a CI machine lacks.
  while IFS='=' read -r name version; do
    [[ $name != *' cuda-version' ]] || export CONDA_OVERRIDE_CUDA=$version
  done <"$root/$1.yml"
  if ! CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache/mamba} \
    "$manager" env create --prefix "$target" --file "$root/$1.yml" </dev/null >"$target.log" 2>&1; then
    cat "$target.log" >&2
    say "installing $1.yml failed"
    exit 1
  fi
  touch "$target/.complete"
)

# A compiler that has libtorch's headers open takes up to 1.5 GB.
build_jobs() {
  local cores by_memory
  cores=$(env -u OMP_NUM_THREADS nproc)
  by_memory=$(awk '/MemAvailable/ { print int($2 / 1500000) + 1 }' /proc/meminfo)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < by_memory ? cores : by_memory))}"
}

# More options for the first CMake run, which override the usual ones.
cmake_options=()

# ensure_built TARGET...: silent when there is nothing to do. Leaves standard input and output alone.
ensure_built() (
  exec </dev/null >&2
  if uses_site_mpi; then
    # Once found, it stays: another module in this shell must not change the build under queued jobs.
    [[ -e $build/site-mpi/library ]] || find_site_mpi || exit
    cmake_options+=(-DMODEX_SITE_MPI="$(realpath "$build/site-mpi")")
  fi
  ensure_environment "$environment" || exit
  export PATH=$prefix/bin:$PATH CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$root
  compile_with='ccache;sloppiness=pch_defines,time_macros'
  # ccache tells compilers apart by their files. For plain objects it goes by the pins instead.
  pins=$(sed -n '/share the objects/,$p' "$root/$environment.yml")
  compile_plain_with=$compile_with${pins:+";compiler_check=string:$(sha256sum <<<"$pins" | cut -c1-12)"}
  options=(-DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$prefix"
    -DCMAKE_C_COMPILER="$prefix/bin/gcc" -DCMAKE_CXX_COMPILER="$prefix/bin/g++"
    -DCMAKE_CXX_COMPILER_LAUNCHER="$compile_with" -DMODEX_PLAIN_LAUNCHER="$compile_plain_with"
    -DMODEX_PYTHON="$(prefix_of environment-dev)/bin/python")
  if [[ -x $prefix/bin/nvcc ]]; then
    # Keeps a toolkit that the machine has out of the build.
    unset CUDA_HOME CUDA_PATH CUDA_ROOT CUDACXX CUDAToolkit_ROOT LIBRARY_PATH
    toolkit=$prefix/targets/x86_64-linux
    options+=(-DCMAKE_CUDA_COMPILER="$prefix/bin/nvcc" -DCMAKE_CUDA_HOST_COMPILER="$prefix/bin/g++"
      -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache -DCUDAToolkit_ROOT="$toolkit"
      -DCUDA_TOOLKIT_ROOT_DIR="$toolkit")
  fi
  options+=("${cmake_options[@]}")
  mkdir -p "$build"
  exec 9>"$build/.lock"
  flock 9
  if [[ $(cat "$build/.configured" 2>/dev/null) != "$root ${options[*]}" ]]; then
    say "configuring in $build"
    if ! cmake --fresh -S "$root" -B "$build" -G Ninja "${options[@]}" >"$build/configure.log" 2>&1; then
      cat "$build/configure.log"
      exit 1
    fi
    echo "$root ${options[*]}" >"$build/.configured"
  fi
  [[ $(ninja -C "$build" -n "$@") == *"no work to do"* ]] || ninja -C "$build" -j "$(build_jobs)" "$@" || exit
  ! uses_site_mpi || check_site_mpi
)

if [[ -e $root/launch/built.sh ]]; then
  # shellcheck source=/dev/null
  source "$root/launch/built.sh"
  # shellcheck source=/dev/null
  source "$root/launch/installed.sh"
fi
