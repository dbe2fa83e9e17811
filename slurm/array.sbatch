#!/usr/bin/env bash
# slurm/submit array CONFIG LINES --out FOLDER [key=value...]: task N trains with the overrides on
# line N of the file LINES, into FOLDER/line-N.
# slurm/submit study STUDY --out FOLDER [--tasks N] [key=value...]: task I runs every Nth chain of
# the study, from number I.
#SBATCH --job-name=modex-study
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=4G
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

# sbatch runs a copy of this file, so its own path does not lead to the checkout.
# shellcheck source=slurm/job.sh
source "${MODEX_ROOT:-$SLURM_SUBMIT_DIR}/slurm/job.sh" ||
  { echo "modex: use slurm/submit, or run sbatch in the checkout" >&2 && exit 2; }

use_allocated_device
read_out "$@"
read_tasks
number=${SLURM_ARRAY_TASK_ID:-}
if [[ -n $tasks ]]; then
  [[ -n $number ]] || refuse "the job needs --array, with task numbers from 0"
  run_and_requeue study "${words[@]}" --out "$out" --task "$number" --tasks "$tasks"
fi

[[ -n $out && -f ${words[1]:-} ]] || refuse "the job takes CONFIG LINES --out FOLDER [key=value...]"
[[ $number =~ ^[1-9] ]] || refuse "the job needs --array, with line numbers from 1"

line=$(LC_ALL=C sed -n "${number}{s/^\xEF\xBB\xBF//;s/\r$//;p}" <"${words[1]}")
[[ $line =~ ^[[:space:]]*[^#[:space:]] ]] || refuse "${words[1]}:$number: there are no overrides there"
# xargs splits at spaces and honours quotes, but expands nothing.
split=$(xargs printf '%s\n' <<<"$line") || refuse "${words[1]}:$number: a quote is not closed"
mapfile -t overrides <<<"$split"
for override in "${overrides[@]}"; do
  [[ $override == [a-z]*=* ]] || refuse "${words[1]}:$number: '$override' is not key=value"
done

train_and_requeue "${words[0]}" --out "$out/line-$number" "${words[@]:2}" "${overrides[@]}"
