# shellcheck shell=bash
# shellcheck disable=SC2034  # The other scripts read these.
# Your site's settings, for slurm/submit and every job. Edit them here, or set some of them in a
# file of your own and name it in MODEX_SITE. See docs/cluster.md.

# Modules and variables. Every node must see the caches.
#   module load openmpi
#   export MODEX_MPI=site
#   export MODEX_CACHE=/scratch/$USER/modex HF_HOME=/scratch/$USER/huggingface
#   export NCCL_SOCKET_IFNAME=ib0

# Options for sbatch, such as (--account=nlp --partition=gpu). They override the scripts' own.
all_jobs=()
cpu_jobs=()
gpu_jobs=()

# What starts the ranks: mpirun, or srun, which needs MODEX_MPI=site.
launcher=mpirun
mpirun_options=()
srun_options=(--mpi=pmix)

# A job fails, and is not requeued, when this many starts in a row saved no new checkpoint.
max_idle_starts=3
# How many times in all it is requeued after a rank has died or could not be reached.
max_restarts=3
