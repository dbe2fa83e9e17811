# shellcheck shell=bash
# Sourced by the job scripts and slurm/submit: reads the site's settings, starts ranks, and requeues.

slurm_folder=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=launch/signals.sh
source "$slurm_folder/../launch/signals.sh"
# First of all, since a warning that came now would end the job for good.
catch_signals

# Before the strict options, which module systems do not expect.
# shellcheck source=slurm/site.sh
source "$slurm_folder/site.sh"
# shellcheck source=/dev/null
[[ -z ${MODEX_SITE:-} ]] || source "$MODEX_SITE" || exit 2
set -euo pipefail
# shellcheck source=launch/common.sh
source "$slurm_folder/../launch/common.sh"

refuse() {
  say "$@"
  exit 2
}

# use_device cpu|cuda: sets `device` and `modex`. Compute nodes never install or build.
use_device() {
  local setup=launch/setup
  device=$1
  if [[ $device == cuda ]]; then
    use_build 1
    setup+=" --cuda"
  else
    use_build 0
  fi
  ! uses_site_mpi || setup+=" --mpi=site"
  modex=$build/modex
  [[ -x $modex ]] || refuse "there is no $modex; run $setup on the login node first"
  [[ $launcher == @(mpirun|srun) ]] || refuse "the site's launcher is mpirun or srun, not '$launcher'"
  [[ $launcher == srun || -x $mpirun ]] ||
    refuse "there is no $mpirun; run $setup first, with a MODEX_CACHE that all nodes see"
}

# For the jobs that ask for GPUs unless they are submitted with --gpus-per-node=0.
use_allocated_device() {
  if [[ ${SLURM_GPUS_PER_NODE:-} == 0 ]]; then use_device cpu; else use_device cuda; fi
}

allocated_ranks() { echo "${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * SLURM_NTASKS_PER_NODE))}"; }

# use_ranks RANKS NODES: sets `launch` to the command that starts a program on them.
use_ranks() {
  export HF_HUB_OFFLINE=${HF_HUB_OFFLINE:-1} MODEX_OFFLINE=${MODEX_OFFLINE:-1}
  ! uses_site_mpi || check_site_mpi
  if [[ $launcher == srun ]]; then
    # Killing the rest as soon as one rank exits would hide their status 75.
    launch=(srun --ntasks="$1" --nodes="$2" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}"
      --export=ALL --kill-on-bad-exit=0 --wait=30 "${srun_options[@]}")
    return
  fi
  launch=("$mpirun" -n "$1")
  ! is_open_mpi "$mpirun" || launch+=(--bind-to none)
  launch+=("${mpirun_options[@]}")
  if ((SLURM_JOB_NUM_NODES == 1)) && ! uses_site_mpi; then use_local_mpi; fi
}

# read_tasks: moves the value of --tasks from `words` to `tasks`.
read_tasks() {
  set -- "${words[@]}"
  tasks='' words=()
  while (($#)); do
    case $1 in
      --tasks) tasks=${2:-none}; shift $(($# > 1)) ;;
      --tasks=*) tasks=${1#*=} ;;
      *) words+=("$1") ;;
    esac
    shift
  done
  [[ $tasks =~ ^([1-9][0-9]*)?$ ]] || refuse "--tasks takes a number, 1 or more, not '$tasks'"
}

newest_checkpoint() {
  find "$1/checkpoints" -maxdepth 1 -regex '.*/step-[0-9]+' -printf '%f\n' 2>/dev/null |
    sort -V | tail -n 1 || true
}

# saved_work FOLDER: prints a value that changes with each new checkpoint or finished run in it, at
# any depth, since a study's cells and a router's classifier have folders of their own.
saved_work() {
  { find "$1/" \( -name summary.json -o -regex '.*/checkpoints/step-[0-9]+' \) -print -prune \
    -o -name model -prune 2>/dev/null || true; } | sort | cksum
}

# One task of an array has the whole array's number, which would name all its tasks.
this_job() { echo "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"; }

# job_field NAME: from `job`, which is what scontrol shows of this job.
job_field() { [[ $job =~ [[:space:]]$1=([^[:space:]]*) ]] && echo "${BASH_REMATCH[1]}"; }

was_preempted() {
  local time
  time=$(job_field PreemptTime)
  [[ $time =~ ^[0-9]+$ ]] && ((time >= started))
}

# was_interrupted STATUS: whether training stopped for a reason that another start would not meet.
was_interrupted() {
  (($1 != 75)) || return 0
  (($1 != 2)) || return 1
  # When the warning kills a rank that is still starting, the launcher kills the others.
  [[ -z $signalled ]] || (($1 <= 128)) || return 0
  # TERM can reach the launcher too, whose status then means nothing. A preempted job's steps get
  # it even when this shell does not.
  [[ $signalled == TERM ]] || was_preempted
}

# Slurm shows no reason for scancel, but does for its other ways of ending a job.
was_cancelled() {
  [[ $(job_field JobState) != RUNNING && $(job_field Reason) != TimeLimit ]] && ! was_preempted
}

# count_starts FOLDER SAVED: sets `idle` to how many starts in a row, with this one, left the folder's
# saved_work as it was, and `losses` to how many of all the job's starts lost a rank.
count_starts() {
  local file=$1/.idle-starts${SLURM_ARRAY_TASK_ID:+-$SLURM_ARRAY_TASK_ID} counted=''
  [[ ! -f $file ]] || read -r counted idle losses <"$file" || true
  [[ $counted == "$SLURM_JOB_ID" ]] || idle=0 losses=0
  if [[ $(saved_work "$1") == "$2" ]]; then idle=$((idle + 1)); else idle=0; fi
  [[ $failure != lost ]] || losses=$((losses + 1))
  mkdir -p "$1"
  echo "$SLURM_JOB_ID $idle $losses" >"$file"
}

# run_and_requeue train|study CONFIG --out FOLDER ARGS...: runs it on the whole allocation, and exits.
run_and_requeue() {
  local subcommand=$1 saved status=0 job idle=0 losses=0 started
  shift
  started=$(date +%s)
  read_out "$@"
  [[ -n $out && ${#words[@]} -gt 0 ]] || refuse "the job takes CONFIG --out RUN [key=value...]"
  use_ranks "$(allocated_ranks)" "$SLURM_JOB_NUM_NODES"
  # Some sites' Slurm sends TERM to every process of a job. The ranks unblock it, and save.
  if [[ $launcher == mpirun ]] && env --block-signal=TERM true 2>/dev/null; then
    launch=(env --block-signal=TERM "${launch[@]}")
  fi
  saved=$(saved_work "$out")
  make_failure_file "$out"
  say "job $(this_job), start $((${SLURM_RESTART_COUNT:-0} + 1)), on $SLURM_JOB_NODELIST at $(date)"
  run_until_signalled "${launch[@]}" "$modex" "$subcommand" "${words[0]}" --out "$out" "device=$device" \
    "${words[@]:1}" || status=$?
  rm -f "$MODEX_FAILURE_FILE"

  [[ $status != 0 && $failure != @(error|quit) ]] || exit "$status"
  job=$(SLURM_TIME_FORMAT=%s scontrol show job "$(this_job)") || exit "$status"
  ! was_interrupted "$status" || failure=interrupted
  [[ -n $failure ]] || exit "$status"
  if [[ $(job_field Restarts) != "${SLURM_RESTART_COUNT:-0}" ]]; then
    say "Slurm has requeued the job"
    exit "$status"
  elif was_cancelled; then
    say "not requeueing: the job was cancelled"
    exit "$status"
  fi
  count_starts "$out" "$saved"
  if [[ $failure == lost ]]; then
    say "a rank was lost (status $status)"
    if ((losses > max_restarts)); then
      say "not requeueing: all $max_restarts restarts are used"
      exit "$status"
    fi
  elif ((idle >= max_idle_starts)); then
    say "not requeueing: $idle starts in a row saved no new checkpoint; give the job more time"
    exit 1
  fi
  say "requeueing job $(this_job)"
  scontrol requeue "$(this_job)" || say "cannot requeue; submit the job again to resume it"
  exit 75
}

train_and_requeue() { run_and_requeue train "$@"; }
