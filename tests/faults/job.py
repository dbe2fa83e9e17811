"""One start of modex under mpirun: its processes, its progress and how it ended."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from run_folder import RunFolder

DEADLINE_SECONDS = 90
# Each rank notes its pid and start time, so that a reused pid is never signalled.
RANK_WRAPPER = (
    'read -r stat </proc/$$/stat; echo "$stat" >"$0/rank-$OMPI_COMM_WORLD_RANK"; exec "$@"'
)
# With fork_server.c, the worker does so.
CLIENT_WRAPPER = 'export FORK_SERVER_NOTE="$0/rank-$OMPI_COMM_WORLD_RANK"; exec "$@"'


def state_and_start_time(stat: str) -> tuple[str, str]:
    fields = stat.rpartition(")")[2].split()
    return fields[0], fields[19]


def wait_until(condition: Callable[[], object], what: str, pause: float = 0.002) -> None:
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"waited {DEADLINE_SECONDS} s for {what}"
        time.sleep(pause)


class Job:
    """Leaving its `with` block ends all its processes, and shows its output after a failure."""

    def __init__(
        self,
        launcher: list[str],
        program: list[str],
        environment: dict[str, str],
        run: RunFolder,
        scratch: Path,
        ranks: int,
        wrapper: str = RANK_WRAPPER,
    ) -> None:
        self.run = run
        self.ranks = ranks
        self.scratch = scratch
        self.earlier_lines = set(run.metrics_lines())
        self.version_read = run.metrics_version()
        self.steps_read: list[int] = []
        with (scratch / "output").open("w") as output:
            self.launcher = subprocess.Popen(
                [*launcher, "-n", str(ranks), "sh", "-c", wrapper, str(scratch), *program],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.launcher.kill()
        self.launcher.wait()
        for rank in range(self.ranks):
            self.signal_rank(rank, signal.SIGKILL)
            # OpenMP keeps a file for each process, and removes it only on an orderly exit.
            if noted := self.noted_stat(rank):
                name = f"__KMP_REGISTERED_LIB_{noted.split()[0]}_{os.getuid()}"
                Path("/dev/shm", name).unlink(missing_ok=True)
        if failure:
            print(f"The job's output:\n{self.output()}", flush=True)

    def warnings(self) -> list[str]:
        lines = self.output().splitlines()
        return [line for line in lines if "warning" in line and "no dev split" not in line]

    def output(self) -> str:
        return (self.scratch / "output").read_text(errors="replace")

    def running(self) -> bool:
        return self.launcher.poll() is None

    def noted_stat(self, rank: int) -> str | None:
        file = self.scratch / f"rank-{rank}"
        text = file.read_text() if file.exists() else ""
        return text if text.endswith("\n") else None

    def pid_of(self, rank: int) -> int | None:
        """None before the rank has started and after it has ended."""
        with suppress(FileNotFoundError, ProcessLookupError):
            if noted := self.noted_stat(rank):
                pid = int(noted.split()[0])
                state, start_time = state_and_start_time(Path(f"/proc/{pid}/stat").read_text())
                if state not in "ZX" and start_time == state_and_start_time(noted)[1]:
                    return pid
        return None

    def signal_rank(self, rank: int, number: signal.Signals) -> bool:
        """Returns whether the rank was there."""
        with suppress(ProcessLookupError):
            if pid := self.pid_of(rank):
                os.kill(pid, number)
                return True
        return False

    def has_pending_signal(self, rank: int) -> bool:
        status = Path(f"/proc/{self.pid_of(rank)}/status").read_text()
        return int(status.partition("ShdPnd:")[2].split()[0], 16) != 0

    def steps(self) -> list[int]:
        """Those that this job has logged. Their timings tell its lines from an earlier job's."""
        # Tests ask every few milliseconds, so an unchanged file is not read again.
        if (version := self.run.metrics_version()) != self.version_read:
            own = (line for line in self.run.metrics_lines() if line not in self.earlier_lines)
            self.steps_read = [row["step"] for row in map(json.loads, own) if "loss" in row]
            self.version_read = version
        return self.steps_read

    def last_step(self) -> int:
        return max(self.steps(), default=0)

    def fault_fired(self) -> bool:
        return (self.scratch / "fired").exists()

    def release(self) -> None:
        (self.scratch / "released").touch()

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        wait_until(lambda: condition() or not self.running(), what)
        assert condition(), f"the job ended before {what}"

    def wait_for_step(self, step: int) -> None:
        self.wait_for(lambda: self.last_step() >= step, f"step {step}")

    def wait_for_fault(self) -> None:
        self.wait_for(self.fault_fired, "the chosen file operation")

    def wait(self) -> int:
        """Returns mpirun's exit status, once every rank has gone too."""
        wait_until(lambda: not self.running(), "mpirun to end", pause=0.02)
        wait_until(lambda: not any(map(self.pid_of, range(self.ranks))), "the ranks to end")
        return self.launcher.returncode

    def check_exit(self, status: int, *messages: str) -> None:
        assert self.wait() == status, f"exit status {self.launcher.returncode}, not {status}"
        for message in messages:
            assert message in self.output(), f"the output lacks '{message}'"

    def check_resumed_from(self, step: int, *, warns: bool = False) -> None:
        """0 for a start from nothing. It allows for a job that died before its first step."""
        assert self.steps()[:1] in ([], [step + 1]), f"began at {self.steps()[0]}, after {step}"
        assert warns or not self.warnings(), "the job gave a warning"
