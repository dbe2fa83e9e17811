# shellcheck shell=bash
# Sourced by check: runs steps against one deadline, and records how each went.

failures=0

# start_steps FOLDER SECONDS
start_steps() {
  results=$1
  deadline=$((SECONDS + $2))
  # timeout takes its command out of the reach of Ctrl-C.
  trap 'kill "${running:-}" 2>/dev/null; wait; exit 130' INT TERM
}

# step NAME PERCENT COMMAND...: gives the command that share of the time left, so that one that
# hangs leaves some for the others. A failure is counted, and the next step still runs.
step() {
  local name=$1 limit=$(((deadline - SECONDS) * $2 / 100)) start=$SECONDS status=0 outcome=passed
  if ((limit < 1)); then
    outcome="FAILED: no time was left"
  else
    timeout --kill-after=5 "$limit" "${@:3}" </dev/null >"$results/$name.out" 2>"$results/$name.err" &
    running=$!
    wait "$running" || status=$?
    if ((status != 0 && SECONDS - start >= limit)); then
      outcome="FAILED: out of time"
    elif ((status != 0)); then
      outcome="FAILED: status $status"
    fi
  fi
  printf '%-24s %4d s  %s\n' "$name" $((SECONDS - start)) "$outcome" | tee -a "$results/summary.txt"
  if [[ $outcome != passed ]]; then
    failures=$((failures + 1))
    tail -qn 12 "$results/$name".{out,err} 2>/dev/null | sed 's/^/    /' |
      tee -a "$results/summary.txt" || true
  fi
}
