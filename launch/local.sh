# shellcheck shell=bash
# Looks at this machine and starts ranks from it. It needs no environment, so bundles carry it too.

# shellcheck source=launch/signals.sh
source "$(dirname "${BASH_SOURCE[0]}")/signals.sh"

say() { printf 'modex: %s\n' "$*" >&2; }

# nvidia-smi is often installed where there is no card, and then fails or lists nothing.
has_gpu() { [[ $(nvidia-smi -L 2>/dev/null) == *"GPU 0"* ]]; }

# Prints why CUDA 13 cannot use this machine's GPUs, or nothing if it can.
gpu_problem() {
  local driver capability
  read -r driver < <(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null) || true
  if [[ $driver =~ ^([0-9]+)\. ]] && ((BASH_REMATCH[1] < 580)); then
    echo "the NVIDIA driver is $driver, and CUDA 13 needs 580 or later"
    return
  fi
  read -r capability < <(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || true
  if [[ $capability =~ ^([0-9]+)\.([0-9])$ ]] && ((BASH_REMATCH[1] * 10 + BASH_REMATCH[2] < 75)); then
    echo "the GPU has compute capability $capability, and CUDA 13 needs 7.5 or later"
  fi
}

# is_open_mpi MPIRUN: a site's own MPI may be of MPICH's family, whose mpirun has other options.
is_open_mpi() { [[ ${MODEX_MPI:-} != site || $("$1" --version 2>&1) == *@(Open MPI|OpenRTE)* ]]; }

allow_root() { export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; }

# Ranks talk through shared memory and loopback only; Open MPI and NCCL would otherwise probe every
# network interface.
use_local_mpi() {
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_coll=^ucc,hcoll OMPI_MCA_osc=^ucx
  # Open MPI 4's name for shared memory, which 5 also takes.
  [[ ${MODEX_MPI:-} != site ]] || OMPI_MCA_btl=self,vader
  # UCX goes unused, and installing its memory hooks would take each process 0.4 s.
  [[ ${MODEX_MPI:-} == site ]] || export UCX_MEM_EVENTS=no
  export NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1
  allow_root
}

# read_ranks [--hostfile FILE] [-n RANKS] [--restarts N] ARGS...: sets `hostfile`, `ranks`, `restarts`
# and `arguments`.
read_ranks() {
  hostfile='' ranks='' restarts=0
  while [[ ${1:-} == @(-n|--hostfile|--restarts) ]]; do
    if [[ $1 == -n ]]; then
      ranks=${2:-}
      if [[ ! $ranks =~ ^[1-9][0-9]*$ ]]; then
        say "-n takes a number of ranks, 1 or more, not '$ranks'"
        exit 2
      fi
    elif [[ $1 == --restarts ]]; then
      restarts=${2:-}
      if [[ ! $restarts =~ ^(0|[1-9][0-9]{0,8})$ ]]; then
        say "--restarts takes a number, 0 or more, not '$restarts'"
        exit 2
      fi
    else
      hostfile=${2:-}
      if [[ ! -r $hostfile || -d $hostfile ]]; then
        say "--hostfile takes a readable file that lists hosts, not '$hostfile'"
        exit 2
      fi
    fi
    shift 2
  done
  arguments=("$@")
  if ((restarts > 0)) && ! resumes; then
    say "--restarts is for train, update and study, which resume"
    exit 2
  fi
}

resumes() { [[ ${arguments[0]:-} == @(train|update|study) ]]; }

# read_out ARGS...: sets `out` to the value of --out, and `words` to the other arguments.
read_out() {
  out='' words=()
  while (($#)); do
    case $1 in
      --out) out=${2:-}; shift $(($# > 1)) ;;
      --out=*) out=${1#*=} ;;
      *) words+=("$1") ;;
    esac
    shift
  done
}

# Prints the names of the variables that ranks on other hosts need. Open MPI sends only its own.
forwarded_variables() {
  local name
  for name in $(compgen -e); do
    case $name in
      MODEX_* | HF_* | XDG_CACHE_HOME | OMP_* | MKL_* | NCCL_* | UCX_* | FI_* | PYTORCH_* | \
        HUGGINGFACE_HUB_CACHE | HUGGING_FACE_HUB_TOKEN | TRANSFORMERS_OFFLINE | \
        LD_LIBRARY_PATH | OPAL_PREFIX | PMIX_PREFIX | *_proxy | *_PROXY | *_CA_BUNDLE | SSL_CERT_*)
        echo "$name" ;;
    esac
  done
}

# preload_loopback FOLDER: has `command`, Open MPI's mpirun, listen on loopback only.
preload_loopback() {
  # In a scheduler's allocation, mpirun may start the ranks on another host.
  [[ -z ${SLURM_JOB_ID:-}${PBS_JOBID:-}${LSB_JOBID:-} ]] || return 0
  # By name, since a path in LD_PRELOAD cannot have spaces. The ranks go without it.
  command=(env "LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$1"
    "LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}libmodex_loopback.so"
    "${command[@]}" -x "LD_PRELOAD=${LD_PRELOAD:-}")
}

# exec_supervised COMMAND...: after make_failure_file.
exec_supervised() {
  # A script's background commands start with INT ignored, and only a new shell can then trap it.
  local restore=(env "--default-signal=INT,QUIT") signal=TERM
  ! resumes || signal=USR1
  "${restore[@]}" true 2>/dev/null || restore=()
  # shellcheck disable=SC2016
  exec "${restore[@]}" "$BASH" -c 'source "$0"; supervise "$@"' \
    "$(dirname "${BASH_SOURCE[0]}")/signals.sh" "$signal" "$restarts" "$@"
}

# exec_ranks MPIRUN PROGRAM: replaces this shell with what read_ranks was asked for.
exec_ranks() {
  local command=("$1") name out='' words supervised=0
  if [[ -z $hostfile ]]; then
    use_local_mpi
    ((${ranks:-1} > 1 || restarts > 0)) || exec "$2" "${arguments[@]}"
  fi
  # `predict` has one rank, and may read the terminal.
  if resumes || [[ -n $hostfile && ${arguments[0]:-} != predict ]]; then
    supervised=1
    ! resumes || read_out "${arguments[@]}"
    make_failure_file "${hostfile:+${out:-.}}"
  fi
  [[ -n $hostfile ]] || ((${ranks:-1} > 1)) || exec_supervised "$2" "${arguments[@]}"
  # Ranks write to mpirun's pipes, so they cannot see the terminal themselves.
  [[ ! -t 2 ]] || export MODEX_TERMINAL=${MODEX_TERMINAL:-1}
  # Unbound, the ranks share all cores out among themselves.
  if ! is_open_mpi "$1"; then
    command+=(${hostfile:+-machinefile "$hostfile"})
  elif [[ -z $hostfile ]]; then
    preload_loopback "${loopback:-${2%/*}/loopback}"
    command+=(--oversubscribe --bind-to none)
  else
    allow_root
    # Across hosts, PMIx's store in shared memory now and then crashes a rank as it starts.
    export PMIX_MCA_gds=${PMIX_MCA_gds:-hash}
    command+=(--hostfile "$hostfile" --bind-to none)
    for name in $(forwarded_variables); do command+=(-x "$name"); done
  fi
  command+=(${ranks:+-n "$ranks"} "$2" "${arguments[@]}")
  ((supervised)) || exec "${command[@]}"
  exec_supervised "${command[@]}"
}
