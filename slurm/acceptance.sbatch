#!/usr/bin/env bash
# slurm/submit acceptance --out FOLDER: checks that modex works on this cluster, and lists what passed.
#SBATCH --job-name=modex-acceptance
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=4G
#SBATCH --time=1:00:00
#SBATCH --no-requeue
#SBATCH --open-mode=append

# sbatch runs a copy of this file, so its own path does not lead to the checkout.
# shellcheck source=slurm/job.sh
source "${MODEX_ROOT:-$SLURM_SUBMIT_DIR}/slurm/job.sh" ||
  { echo "modex: use slurm/submit, or run sbatch in the checkout" >&2 && exit 2; }

trap - HUP INT TERM USR1
use_allocated_device
read_out "$@"
[[ -n $out && ${#words[@]} == 0 ]] || refuse "the job takes --out FOLDER"
[[ -z $(ls -A "$out" 2>/dev/null) ]] || refuse "$out is not empty; give --out a new folder"
mkdir -p "$out"
all=$(allocated_ranks) nodes=$SLURM_JOB_NUM_NODES
((all > 1 && all % nodes == 0)) || refuse "the job needs 2 or more ranks, as many on every node"
per_node=$((all / nodes))

# The long schedule leaves time to interrupt a run, and its slow start keeps rounding from growing.
small=("$root/configs/quickstart.yaml" "device=$device" model.dropout=0 train.epochs=200)
tolerance=1e-3

# on RANKS: sets `launch`, with a time limit so that one hang leaves time for the other checks.
on() {
  use_ranks "$1" $((($1 + per_node - 1) / per_node))
  launch=(timeout --foreground --kill-after=20 300 "${launch[@]}")
}

# train RANKS NAME STEPS [key=value...]
train() {
  on "$1"
  "${launch[@]}" "$modex" train "${small[@]}" --out "$out/$2" "train.stop_after_steps=$3" "${@:4}" >&2
}

# values KEY FILE: prints KEY's value on each line of JSON that has it.
values() { sed -En "s/.*\"$1\": *\"?([^,}\"]+).*/\1/p" "$2"; }

# matches NAME REFERENCE STEPS: both runs have each of the steps once, with like losses and norms.
matches() {
  awk -v steps="$3" -v tolerance="$tolerance" -f "$root/slurm/compare.awk" \
    <(cat "$out/$1/metrics.jsonl") <(cat "$out/$2/metrics.jsonl")
}

doctor() {
  on "$all"
  "${launch[@]}" "$modex" doctor --device "$device" --folder "$out" >&2
}

# parity REPLICAS
parity() {
  [[ -d $out/one-rank ]] || train 1 one-rank 20
  train "$all" "replicas-$1" 20 "parallel.replicas=$1"
  matches "replicas-$1" one-rank 20
}

# resume_after SIGNAL RANKS: signals a rank of a run on all ranks, and resumes the run on RANKS.
resume_after() {
  local name=after-$1 status=0 saved steps
  on "$all"
  # shellcheck disable=SC2016  # Each host's ranks leave the process id of one of them.
  "${launch[@]}" bash -c 'echo $$ >"$0.$HOSTNAME.pid"; exec "$@"' "$out/$name" \
    "$modex" train "${small[@]}" --out "$out/$name" checkpoint.every_steps=10 >&2 &
  while [[ -z $(newest_checkpoint "$out/$name") ]] && kill -0 $!; do sleep 0.05; done
  kill -0 $! && kill "-$1" "$(head -n 1 "$out/$name.$HOSTNAME.pid")"
  wait $! || status=$?
  # 124 is the time limit's, so the other ranks hung.
  if [[ $status == @(0|124) || ($1 == USR1 && $status != 75) ]]; then
    echo "the run ended with status $status"
    return 1
  fi
  saved=$(newest_checkpoint "$out/$name")
  [[ -n $saved ]]
  steps=$((${saved#step-} + 20))
  train "$2" "$name" "$steps" 2>&1 | tee "$out/$name.resumed" >&2
  grep -q "resuming from .*/$saved\$" "$out/$name.resumed"
  train "$all" "$name-unbroken" "$steps"
  echo -n "from $saved, "
  matches "$name" "$name-unbroken" "$steps"
}

# Each rank gets the same work however many there are. On GPUs, more ranks must be faster.
scaling() {
  local ranks speed last=0 figures workload=("${small[@]}") batch=16 steps=3
  if [[ $device == cuda ]]; then
    # Copies of the corpus, so that an epoch fills the largest batch.
    for _ in $(seq $((all * 4))); do cat "$root/examples/assistant.jsonl"; done >"$out/corpus.jsonl"
    workload=("$root/configs/bench-xlmr.yaml" device=cuda "data.path=$out/corpus.jsonl")
    batch=512 steps=20
  fi
  for ranks in $(printf '%s\n' 1 "$per_node" "$all" | uniq); do
    on "$ranks"
    figures=$out/bench-$ranks.json
    "${launch[@]}" "$modex" bench "${workload[@]}" --json --steps "$steps" \
      "train.batch_size=$((batch * ranks))" >"$figures"
    speed=$(values utterances_per_second "$figures")
    speed=${speed%.*}
    echo -n "$speed/s on $ranks over $(values communicator "$figures"); "
    [[ $(values ranks "$figures") == "$ranks" ]]
    [[ $device == cpu ]] || ((speed > last))
    [[ $device == cpu || $ranks == 1 || $(values communicator "$figures") == NCCL ]]
    last=$speed
  done
}

# check NAME FUNCTION ARGS...: the function passes if all its commands do, and prints its findings.
check() {
  local findings status verdict=PASS
  # Not in a condition, where bash would ignore -e.
  set +e
  findings=$(set -e; "${@:2}" </dev/null 2>"$out/$1.log")
  status=$?
  set -e
  ((status == 0)) || verdict=FAIL findings="${findings:+${findings%; }; }see $out/$1.log"
  printf '%s  %-16s  %s\n' "$verdict" "$1" "${findings%; }" | tee -a "$out/summary.txt"
}

echo "$all ranks on $SLURM_JOB_NODELIST, device $device, started by $launcher" | tee "$out/summary.txt"
check doctor doctor
check parity parity 1
check parity-replicas parity $((nodes > 1 ? nodes : 2))
check stop-and-resume resume_after USR1 "$all"
check kill-and-resume resume_after KILL $((all / 2))
check scaling scaling
! grep -q '^FAIL' "$out/summary.txt"
