#!/usr/bin/env bash
# slurm/submit cpu CONFIG --out RUN [key=value...]: trains on CPUs.
#SBATCH --job-name=modex
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --mem-per-cpu=2G
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

# sbatch runs a copy of this file, so its own path does not lead to the checkout.
# shellcheck source=slurm/job.sh
source "${MODEX_ROOT:-$SLURM_SUBMIT_DIR}/slurm/job.sh" ||
  { echo "modex: use slurm/submit, or run sbatch in the checkout" >&2 && exit 2; }

use_device cpu
train_and_requeue "$@"
