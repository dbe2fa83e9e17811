"""A copy of the scripts around the program under test, and ways to look at its runs."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 120
CONFIG = "configs/quickstart.yaml"
# A run that is still training whenever a test gets round to stopping it.
ENDLESS = ("train.epochs=10000", "train.patience=0")


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


def output_of(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, f"{command} gave status {done.returncode}:\n{done.stderr}"
    return done.stdout


def write_program(path: Path, script: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/usr/bin/env bash\n{script}\n")
    path.chmod(0o755)


def enter_checkout(case: type[unittest.TestCase]) -> Path:
    """Moves, for the class's tests, into a checkout with spaces in its path that builds nothing."""
    root = Path(case.enterClassContext(tempfile.TemporaryDirectory(prefix="modex-"))) / "my modex"
    for name in ("launch", "slurm", "configs", "examples"):
        shutil.copytree(SOURCE / name, root / name)
    shutil.copy(SOURCE / "environment.yml", root)
    mpirun = shlex.quote(os.environ["MODEX_TEST_MPIRUN"])
    write_program(root / "mpirun", f'exec {mpirun} "$@"')
    with (root / "launch/common.sh").open("a") as common:
        common.write("ensure_built() { :; }\n")
        common.write("use_build() { build=$MODEX_BUILD mpirun=$root/mpirun; }\n")

    # Those of a surrounding job would lead to its cluster.
    for name in list(os.environ):
        if name.startswith(("SLURM", "SBATCH_", "SRUN_", "SQUEUE_", "MODEX_SITE", "MODEX_ROOT")):
            del os.environ[name]
    os.environ.update(
        MODEX_BUILD=str(Path(os.environ["MODEX_TEST_PROGRAM"]).parent),
        MODEX_CACHE=str(root / "cache"),
        MODEX_CUDA="0",
        CUDA_VISIBLE_DEVICES="",
        OMP_NUM_THREADS="1",
    )
    os.chdir(root)
    case.addClassCleanup(os.chdir, SOURCE)
    return root


def losses(run: str) -> list[tuple[int, float, float]]:
    """Each step's number, loss and gradient norm, so far."""
    path = Path(run, "metrics.jsonl")
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    rows = map(json.loads, lines)
    return [(row["step"], row["loss"], row["grad_norm"]) for row in rows if "loss" in row]


def files_in(folder: str) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def saved_step(run: str) -> int:
    steps = (path.name.removeprefix("step-") for path in Path(run).glob("checkpoints/step-*"))
    return max((int(step) for step in steps if step.isdigit()), default=0)


def wait_for_progress(run: str) -> None:
    """Until the run has trained past its last checkpoint."""
    saved = saved_step(run)
    wait_until(f"{run} to pass step {saved}", lambda: len(losses(run)) > saved + 2)
