# shellcheck shell=bash
# shellcheck disable=SC2154  # common.sh, which sources this, sets the variables.
# Finds the site's own MPI. The pinned environment has one too, under the same file names, so the
# site's is described in $build/site-mpi/ by absolute paths:
#   include/  its headers       library  the path of its libmpi
#   lib/      what to load      mpirun   runs its mpirun

uses_site_mpi() { [[ $mpirun == "$build/site-mpi/mpirun" ]]; }

# loaded_mpi PROGRAM: prints the libmpi that it loads.
loaded_mpi() { ldd "$1" | sed -En 's/^\s*libmpi(ch|_[a-z_0-9]+)?\.so\S* => (.*) \(0x.*/\2/p' | head -n 1; }

# An unchanged file keeps its time, so that nothing is rebuilt.
write_if_changed() { [[ $(cat "$1" 2>/dev/null) == "$2" ]] || printf '%s\n' "$2" >"$1"; }

find_site_mpi() (
  if ! mpicc=$(command -v "${MPICC:-mpicc}"); then
    say "there is no ${MPICC:-mpicc} to run: load the site's MPI module, or set MPICC to its mpicc"
    exit 2
  fi
  mpicc=$(realpath --no-symlinks "$mpicc")
  if [[ $mpicc == "$cache"/envs/* ]]; then
    say "$mpicc is the pinned MPI's, not the site's: take it off PATH, or set MPICC"
    exit 2
  fi

  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  printf '#include <mpi.h>\nint main(void) { return MPI_Init(0, 0); }\n' >"$work/probe.c"
  if ! "$mpicc" "$work/probe.c" -o "$work/probe" >&2; then
    say "$mpicc cannot build an MPI program"
    exit 1
  fi
  header=$("$mpicc" -E "$work/probe.c" | sed -En 's|^# 1 "(.*/mpi\.h)".*|\1|p' | head -n 1)
  library=$(loaded_mpi "$work/probe")
  if [[ ! -f $header || ! -f $library ]]; then
    say "programs from $mpicc find no shared libmpi; is its folder on LD_LIBRARY_PATH?"
    exit 1
  fi

  site=$build/site-mpi
  mkdir -p "$site/include"
  write_if_changed "$site/include/mpi.h" "#pragma GCC system_header"$'\n'"#include \"$header\""
  # Not their whole folder, which may be the system's.
  find "$site/include" -type l -delete
  find "${header%/*}/" -maxdepth 1 -name 'mpi?*.h' -exec ln -s {} "$site/include/" \;
  rm -rf "${site:?}/lib"
  if [[ -e ${library%/*}/libc.so.6 ]]; then
    # The system's whole folder would also replace the pinned libstdc++ and libcurl.
    mkdir "$site/lib"
    ln -s "$library" "$site/lib/"
  else
    ln -s "${library%/*}" "$site/lib"
  fi
  # Not a link, since mpirun finds its own files by the path that it was started with.
  starter=$(PATH=${mpicc%/*}:$PATH command -v "${MPIRUN:-mpirun}") || starter=${MPIRUN:-mpirun}
  write_if_changed "$site/mpirun" "$(printf '#!/usr/bin/env bash\nexec %q "$@"' "$starter")"
  chmod +x "$site/mpirun"
  write_if_changed "$site/library" "$library"
)

check_site_mpi() {
  local wanted loaded
  wanted=$(<"$build/site-mpi/library") loaded=$(loaded_mpi "$build/modex")
  [[ $loaded -ef $wanted ]] && return
  say "$build/modex loads ${loaded:-no libmpi} instead of $wanted." \
    "Check LD_LIBRARY_PATH, or run launch/setup --mpi=site again"
  return 1
}
