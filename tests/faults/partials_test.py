"""Interrupts an import, and fills the disk under the commands that copy a model."""

import os
import signal
import subprocess
from pathlib import Path

from file_faults import FileFault
from job import wait_until
from training import FAILED, ROOT, Training, option_parser, temporary_training

ROWS = ROOT / "examples/teams/alarm.csv"


def partials(folder: Path) -> set[Path]:
    return set(folder.glob(".modex-*"))


def import_command(training: Training, source: Path) -> list[str | Path]:
    return [training.options.modex, "data", "import", source, "--out", training.scratch / "a.h5"]


def start_import(training: Training) -> subprocess.Popen[bytes]:
    """One that waits for the rest of its rows."""
    before = partials(training.scratch)
    process = subprocess.Popen(
        import_command(training, Path("/dev/stdin")),
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: partials(training.scratch) - before, "the import to begin")
    return process


def a_signal_leaves_nothing(training: Training) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        with start_import(training) as process:
            process.send_signal(number)
            assert process.wait() == -number, process.returncode
        assert not partials(training.scratch)


def the_next_import_clears_up_after_a_killed_one_only(training: Training) -> None:
    with start_import(training) as living:
        in_use = partials(training.scratch)
        with start_import(training) as killed:
            killed.kill()
        subprocess.run(import_command(training, ROWS), check=True)
        assert partials(training.scratch) == in_use
        living.terminate()


def a_full_disk_is_blamed_on_the_output(training: Training) -> None:
    model, disk = training.unbroken().model, training.scratch / "disk"
    disk.mkdir()
    shim = {"LD_PRELOAD": str(training.options.shim.resolve())}
    for operation, command in (
        (FileFault("disk-full", "write", "*/units/*"), ["export"]),
        (FileFault("disk-full", "write", "*/units/*"), ["compose", "--drop", "music"]),
        (FileFault("disk-full", "create", "*/units"), ["grow", "--experts", "alarm=4"]),
    ):
        fired = training.scratch / f"fired-{command[0]}"
        done = subprocess.run(
            [training.options.modex, command[0], model, *command[1:], "--out", disk / "out"],
            env=os.environ | shim | operation.environment(disk, fired, fired),
            capture_output=True,
            text=True,
        )
        assert done.returncode == FAILED, done.stderr
        assert f"cannot write {disk}/out/units/" in done.stderr, done.stderr
        assert "No space left on device" in done.stderr, done.stderr
        assert not any(disk.iterdir())


def main() -> None:
    with temporary_training(option_parser(__doc__).parse_args()) as training:
        for case in (
            a_signal_leaves_nothing,
            the_next_import_clears_up_after_a_killed_one_only,
            a_full_disk_is_blamed_on_the_output,
        ):
            print(case.__name__, flush=True)
            case(training)


if __name__ == "__main__":
    main()
