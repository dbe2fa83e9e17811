# shellcheck shell=bash
# Looks at this machine and starts ranks on it. It needs no environment, so bundles carry it too.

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

# Ranks talk through shared memory and loopback only; Open MPI and NCCL would otherwise probe every
# network interface.
use_local_mpi() {
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_coll=^ucc,hcoll OMPI_MCA_osc=^ucx
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  export NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1
}

# read_ranks [-n RANKS] ARGS...: sets `ranks` and `arguments`.
read_ranks() {
  ranks=1
  if [[ ${1:-} == -n ]]; then
    ranks=${2:-}
    if [[ ! $ranks =~ ^[1-9][0-9]*$ ]]; then
      say "-n takes a number of ranks, 1 or more, not '$ranks'"
      exit 2
    fi
    shift 2
  fi
  arguments=("$@")
}

# exec_ranks MPIRUN PROGRAM: replaces this shell with what read_ranks was asked for.
exec_ranks() {
  use_local_mpi
  ((ranks > 1)) || exec "$2" "${arguments[@]}"
  # Ranks write to mpirun's pipes, so they cannot see the terminal themselves.
  [[ ! -t 2 ]] || export MODEX_TERMINAL=${MODEX_TERMINAL:-1}
  # Unbound, the ranks share all cores out among themselves.
  exec "$1" --oversubscribe --bind-to none -n "$ranks" "$2" "${arguments[@]}"
}
