# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # It shares its variables with common.sh and built.sh.
# Sourced by common.sh in an installation, where modex is built and only its libraries may be missing.

loopback=$root/../../lib/modex

use_build() {
  if [[ $1 == 1 && $built_environment != *-cuda ]]; then
    say "this installation was built without CUDA"
    exit 2
  fi
  if [[ ${MODEX_MPI:-pinned} != pinned ]]; then
    say "an installation keeps the MPI that it was built with; unset MODEX_MPI"
    exit 2
  fi
  use_environment "$built_environment" "$(cd "$root/../../bin" && pwd)"
  # In the order in which the program looks for its libraries.
  mpirun=$built_mpirun
  [[ -x $mpirun ]] || mpirun=$(realpath -m "$root/env/bin/mpirun")
}

choose_environment() { use_build "${MODEX_CUDA:-auto}"; }

ensure_built() {
  [[ ! -x $mpirun ]] || return 0
  ensure_environment "$environment" >&2 || return
  ln -sfnT "$prefix" "$root/env" || return
  use_build 0
}
