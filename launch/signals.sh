# shellcheck shell=bash
# Supervises a launcher, so that a signal lets its ranks save and a failure ends them all. After TERM
# or Ctrl-C, mpirun and srun kill the ranks at once, but both pass USR1 on.

# make_failure_file [PATH]: exports MODEX_FAILURE_FILE, to which ranks add "started" and then
# "finished", "lost" or "error" with a status. For other hosts, it lies as near as it can to PATH.
make_failure_file() {
  local folder=${1:-${TMPDIR:-/tmp}}
  [[ $folder == /* ]] || folder=$PWD/$folder
  while [[ ! -d $folder/ ]]; do folder=${folder%/*}; done
  MODEX_FAILURE_FILE=$(mktemp "$folder/.modex-job.XXXXXX" 2>/dev/null || mktemp)
  export MODEX_FAILURE_FILE
}

# guard PID: ends that launcher if it outlives a failure. mpirun would wait for a host that is cut off
# until TCP gives up, which takes a quarter of an hour.
guard() {
  local seconds=0 helpers
  trap '' HUP INT QUIT TERM USR1
  while kill -0 "$1"; do
    # Opened anew each time, which makes NFS look again.
    ! grep -qEv '^(started|finished)' "$MODEX_FAILURE_FILE" || seconds=$((seconds + 1))
    ((seconds != 4)) || kill -TERM "$1" || true
    if ((seconds == 6)); then
      # Its ssh processes would keep the job's output open.
      read -ra helpers < <(cat "/proc/$1"/task/*/children) || true
      kill -KILL "$1" "${helpers[@]}" || true
    fi
    sleep 1
  done
  kill -0 $$ || rm -f "$MODEX_FAILURE_FILE"
}

# relay PID: sends `stop_signal` once a line arrives, and TERM if the input ends, as when its writer
# is killed.
relay() {
  local patience=()
  trap '' HUP INT TERM USR1
  # It repeats, because a launcher drops a signal that comes before its ranks have started.
  while read -r "${patience[@]}" || (($? > 128)); do
    kill "-${stop_signal:-USR1}" "$1" || return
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

# Sets `failure` to lost if a rank, a host or a link was, and else to what ended the job, if that was
# reported. A report also replaces the launcher's `status`.
read_failure() {
  local kind reported finished=''
  failure=
  while read -r kind reported; do
    case $kind in
      started) ranks_started=1 ;;
      finished) finished=$reported ;;
      *) [[ $failure != @(|lost) ]] || failure=$kind status=$reported ;;
    esac
  done <"$MODEX_FAILURE_FILE"
  # What is lost after the work has ended changes nothing.
  [[ -z $finished || $failure != lost ]] || failure=
  [[ -z $failure ]] || return 0
  if [[ -n $finished ]]; then
    status=$finished
    return
  fi
  case $status in
    0)
      # Open MPI 5 returns 0 when a host's daemon dies.
      if [[ -n ${ranks_started:-} ]]; then
        failure=lost status=1
      else
        echo "modex: warning: no rank has written to $MODEX_FAILURE_FILE, so a failure may be missed" >&2
      fi
      ;;
    # modex's own, and the launcher's after INT or TERM, which somebody meant.
    1 | 2 | 75 | 130 | 143) ;;
    # Until ranks have started once, all but a death by signal is the fault of the hosts or options.
    *) if [[ -n ${ranks_started:-} ]] || ((status > 128 && status < 160)); then failure=lost; fi ;;
  esac
}

# run_until_signalled COMMAND...: after catch_signals and make_failure_file, runs the command, sets
# `failure` and returns the status.
run_until_signalled() {
  local child relay_pid guard_pid status
  : >"$MODEX_FAILURE_FILE"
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
  guard "$child" </dev/null &>/dev/null &
  guard_pid=$!
  set +m
  disown "$relay_pid" "$guard_pid"
  [[ -z $signalled ]] || wake_relay
  trap 'echo "quit 1" >>"$MODEX_FAILURE_FILE"; kill -TERM "$child"' QUIT
  trap 'kill -TSTP "$child"; kill -STOP $$; kill -CONT "$child"' TSTP

  # A trapped signal ends a wait early. The last wait gives the status of the child, by now gone.
  while kill -0 "$child"; do wait "$child" || true; done 2>/dev/null
  wait "$child" && status=0 || status=$?
  kill -KILL -- "$relay_pid" "-$guard_pid" 2>/dev/null || true
  trap - QUIT TSTP

  read_failure

  # Ranks that are still loading their libraries die of the signal, with nothing to save.
  if [[ -n $signalled ]] && ((status == 128 + $(kill -l USR1))); then status=75 failure=; fi
  return "$status"
}

# run_with_restarts RESTARTS COMMAND...: the same, but it starts again after a loss.
run_with_restarts() {
  local restart=0 status pause
  while true; do
    run_until_signalled "${@:2}" && status=0 || status=$?
    [[ $failure == lost && -z $signalled && $1 != 0 ]] || return "$status"
    if ((++restart > $1)); then
      echo "modex: not restarting: all $1 restarts are used" >&2
      return "$status"
    fi
    # Time for the other hosts' ranks to end, and later for a host to come back.
    pause=$((restart < 5 ? 3 ** (restart - 1) : 60))
    echo "modex: a rank was lost (status $status); restart $restart of $1 in $pause s" >&2
    while ((pause-- > 0)) && [[ -z $signalled ]]; do sleep 1 || true; done
    [[ -z $signalled ]] || return 75
  done
}

# supervise SIGNAL RESTARTS COMMAND...: all that a shell of its own has to do. SIGNAL stops the job.
supervise() {
  stop_signal=$1
  catch_signals
  trap 'rm -f "$MODEX_FAILURE_FILE"' EXIT
  run_with_restarts "${@:2}"
}
