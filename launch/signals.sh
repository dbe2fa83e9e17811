# shellcheck shell=bash
# Runs a launcher so that a signal lets its ranks save. After TERM or Ctrl-C, mpirun and srun kill
# the ranks at once, but both pass USR1 on.

# relay PID: sends USR1 once a line arrives, and TERM if the input ends, as when its writer is killed.
relay() {
  local patience=()
  trap '' HUP INT TERM USR1
  # It repeats, because a launcher drops a signal that comes before its ranks have started.
  while read -r "${patience[@]}" || (($? > 128)); do
    kill -USR1 "$1" || return
    patience=(-t 2)
  done
  kill -TERM "$1"
  kill -CONT "$1"
}

# From here on, `signalled` is the last of HUP, INT, TERM and USR1 that came, or nothing.
catch_signals() {
  local name
  signalled=
  # shellcheck disable=SC2064  # The name is to be expanded now.
  for name in HUP INT TERM USR1; do trap "signalled=$name; wake_relay" "$name"; done
}

wake_relay() { [[ -z ${RELAY[1]:-} ]] || echo >&"${RELAY[1]}"; }

# run_until_signalled COMMAND...: after catch_signals, runs the command and returns its status.
run_until_signalled() {
  local child relay_pid status
  # Job control gives each its own process group, out of the terminal's reach.
  set -m
  (
    trap '' USR1 TTOU
    [[ ! -t 0 ]] || exec </dev/null
    exec "$@"
  ) &
  child=$!
  coproc RELAY { relay "$child" &>/dev/null; }
  relay_pid=$!
  set +m
  disown "$relay_pid"
  [[ -z $signalled ]] || wake_relay
  trap 'kill -TERM "$child"' QUIT
  trap 'kill -TSTP "$child"; kill -STOP $$; kill -CONT "$child"' TSTP

  # A trapped signal ends a wait early. The last wait gives the status of the child, by now gone.
  while kill -0 "$child" 2>/dev/null; do wait "$child" || true; done
  wait "$child" && status=0 || status=$?
  kill -KILL "$relay_pid" 2>/dev/null || true
  trap - QUIT TSTP

  # Ranks that are still loading their libraries die of the signal, with nothing to save.
  if [[ -n $signalled ]] && ((status == 128 + $(kill -l USR1))); then status=75; fi
  return "$status"
}
