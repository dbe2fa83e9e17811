"""The small training run that the faults are inflicted on, and the options that all tests share."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from file_faults import FileFault
from job import CLIENT_WRAPPER, Job
from run_folder import RunFolder

ROOT = Path(__file__).resolve().parents[2]
FAILED, BAD_INPUT, STOPPED, KILLED = 1, 2, 75, 128 + 9

# Epochs end at steps 10, 20 and so on, and each of these is saved as the best.
EPOCHS = 5
STEPS_PER_EPOCH = 10
EVERY_STEPS = 4
SETTINGS = (
    "device=cpu",
    "parallel.threads=1",
    "model.dropout=0.1",
    "model.experts_per_domain.alarm=2",
    "model.scratch.vocabulary=200",
    "model.scratch.width=16",
    "model.scratch.inner_width=32",
    "train.batch_size=60",
    "train.learning_rate=1e-2",
    "train.patience=0",
    f"checkpoint.every_steps={EVERY_STEPS}",
)
SHARED_MEMORY_ONLY = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,sm",
    "OMPI_MCA_coll": "^ucc,hcoll",
    "OMPI_MCA_osc": "^ucx",
    "UCX_MEM_EVENTS": "no",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


def option_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--modex", type=Path, default=ROOT / "build/modex", help="the program")
    parser.add_argument("--mpirun", default="mpirun", help="of the MPI that modex was built with")
    parser.add_argument("--shim", type=Path, help="the library that is built from file_faults.c")
    parser.add_argument("--unbroken", type=Path, help="a run from unbroken.py, to save making one")
    return parser


@dataclass(frozen=True)
class Training:
    options: argparse.Namespace
    scratch: Path
    run: RunFolder
    ranks: int
    epochs: int
    # More settings, for this run and the unbroken one.
    layout: tuple[str, ...] = ()
    # Takes the place of modex in the ranks' command.
    client: tuple[str, ...] = ()

    def in_folder(self, name: str | Path) -> "Training":
        return replace(self, run=RunFolder(self.scratch / name))

    def run_alone(self, *arguments: str | Path) -> None:
        subprocess.run([self.options.modex, *arguments], check=True, stdout=subprocess.DEVNULL)

    def import_store(self, source: Path, store: Path, *, backwards: bool = False) -> None:
        rows = source.read_text().splitlines(keepends=True)
        copy = self.scratch / "imported.jsonl"
        copy.write_text("".join(rows[::-1] if backwards else rows))
        self.run_alone("data", "import", copy, "--out", store)

    def start_command(self, *arguments: str, fault: FileFault | None = None) -> Job:
        scratch = Path(tempfile.mkdtemp(prefix="job-", dir=self.scratch))
        launcher = [self.options.mpirun, "--oversubscribe", "--bind-to", "none"]
        program = [str(self.options.modex.resolve()), *arguments]
        environment = {**os.environ, **SHARED_MEMORY_ONLY}
        environment["MODEX_CACHE"] = str(self.scratch / "cache")
        # Killed jobs cannot remove Open MPI's own files, so they go where the test will.
        environment["TMPDIR"] = environment["OMPI_MCA_btl_sm_backing_directory"] = str(scratch)
        if fault:
            environment |= fault.environment(self.run.path, scratch / "fired", scratch / "released")
            program = ["env", f"LD_PRELOAD={self.options.shim.resolve()}", *program]
        if self.client:
            program = [*self.client, *arguments]
            return Job(
                launcher, program, environment, self.run, scratch, self.ranks, CLIENT_WRAPPER
            )
        return Job(launcher, program, environment, self.run, scratch, self.ranks)

    @contextmanager
    def with_fork_server(self, library: Path) -> Iterator["Training"]:
        """The same run, with ranks that are forked from one modex that has loaded its libraries."""
        socket = self.scratch / "socket"
        preload = ("env", f"LD_PRELOAD={library.resolve()}")
        with subprocess.Popen(
            [*preload, f"FORK_SERVER_LISTEN={socket}", self.options.modex.resolve()],
            env=os.environ | SHARED_MEMORY_ONLY,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        ) as server:
            try:
                assert server.stdout and server.stdout.readline(), "the fork server did not start"
                yield replace(self, client=(*preload, f"FORK_SERVER_CONNECT={socket}", "true"))
            finally:
                server.kill()

    def start(self, *settings: str, fault: FileFault | None = None) -> Job:
        command = ["train", str(ROOT / "configs/quickstart.yaml"), "--out", str(self.run.path)]
        data = f"data.path={self.scratch / 'corpus.jsonl'}"
        merged = (*SETTINGS, data, f"train.epochs={self.epochs}", *self.layout, *settings)
        latest = {setting.partition("=")[0]: setting for setting in merged}
        return self.start_command(*command, *latest.values(), fault=fault)

    @contextmanager
    def resume(
        self, *settings: str, fault: FileFault | None = None, step: int | None = None
    ) -> Iterator[Job]:
        """A job that must go on from `step` or the newest checkpoint, and leave only whole ones."""
        newest = self.run.newest_step() if step is None else step
        with self.start(*settings, fault=fault) as job:
            yield job
            job.wait()
            job.check_resumed_from(newest)
            assert self.run.newest_step() >= newest, f"the checkpoint of step {newest} is lost"
            self.run.check_checkpoints()

    def unbroken(self) -> RunFolder:
        if self.options.unbroken:
            return RunFolder(self.options.unbroken)
        training = self.in_folder("unbroken")
        if not training.run.path.exists():
            with training.resume() as job:
                job.check_exit(0)
        return training.run

    def finish_as_unbroken(self, *settings: str) -> None:
        print("the same command finishes with the unbroken result", flush=True)
        with self.resume(*settings) as job:
            job.check_exit(0)
            self.run.check_same_result(self.unbroken())


@contextmanager
def temporary_training(
    options: argparse.Namespace, ranks: int = 2, epochs: int = EPOCHS
) -> Iterator[Training]:
    if not __debug__:
        raise SystemExit("these tests are assertions, which python -O removes")
    with tempfile.TemporaryDirectory(prefix="modex-faults-") as folder:
        scratch = Path(folder).resolve()
        rows = (ROOT / "examples/assistant.jsonl").read_text().splitlines(keepends=True)
        # Without dev rows, rounding cannot change which epochs are best. Longer runs rely on none.
        if epochs == EPOCHS:
            rows = [row for row in rows if json.loads(row)["partition"] != "dev"]
        (scratch / "corpus.jsonl").write_text("".join(rows))
        yield Training(options, scratch, RunFolder(scratch / "run"), ranks, epochs)
