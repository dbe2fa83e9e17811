"""Shows two ranks different files at one path, as two hosts' own disks would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from training import (
    BAD_INPUT,
    ROOT,
    SETTINGS,
    SHARED_MEMORY_ONLY,
    Training,
    option_parser,
    temporary_training,
)

SKIPPED = 77
TRAIN = ("train", ROOT / "configs/quickstart.yaml", *SETTINGS, "train.stop_after_steps=1")
PAIRS = ("train", ROOT / "configs/sci.yaml", "routing.width=8", "train.stop_after_steps=1")
# Runs a command that sees the folder b in the place of a.
OTHER_HOST = ("unshare", "--mount", "sh", "-c", 'mount --bind b a && exec "$@"', "-")


def fill_disks(training: Training) -> None:
    """Gives a and b things that are alike in all but their content."""
    a, b = training.scratch / "a", training.scratch / "b"
    for name, source in (
        ("rows.h5", training.scratch / "corpus.jsonl"),
        ("pairs.h5", ROOT / "examples/implicatives.jsonl"),
    ):
        training.import_store(source, a / name)
        training.import_store(source, b / name, backwards=True)
    run = training.unbroken()
    shutil.copytree(run.model, a / "model")
    shutil.copytree(run.checkpoint(run.saved_steps()[-2]), b / "model")
    (b / "model/checkpoint.json").unlink()
    for disk in (a, b):
        training.run_alone("export", disk / "model", "--domain", "music", "--out", disk / "encoder")


def check_refused(training: Training, message: str, *arguments: str | Path) -> None:
    rank = (training.options.modex.resolve(), *arguments)
    launcher = (training.options.mpirun, "--oversubscribe", "--bind-to", "none")
    done = subprocess.run(
        [*launcher, "-n", "1", *rank, ":", "-n", "1", *OTHER_HOST, *rank],
        cwd=training.scratch,
        env=os.environ | SHARED_MEMORY_ONLY | {"MODEX_CACHE": str(training.scratch / "cache")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == BAD_INPUT and message in done.stderr, (arguments, done.stderr)
    assert "rank 1 on " in done.stderr, done.stderr


def different_inputs(training: Training) -> None:
    out, rows, data = ("--out", "run"), ("--data", "corpus.jsonl"), "data.path=corpus.jsonl"
    for what, *arguments in (
        ("rows.h5", *TRAIN, "data.path=a/rows.h5", "data.readers=2", *out),
        ("pairs.h5", *PAIRS, "data.path=a/pairs.h5", "data.readers=2", *out),
        ("encoder", *TRAIN[:2], data, "model.encoder=a/encoder", *out),
        ("model", *TRAIN, data, "train.start_from=a/model", *out),
        ("model", "update", "a/model", *rows, "--retrain", "music", *out),
        ("model", "eval", "a/model", *rows),
        ("model", "diff", "b/model", "a/model", *rows),
    ):
        check_refused(training, f"a/{what} is different", *arguments)
        assert not training.run.path.exists()


def a_run_folder_each(training: Training) -> None:
    run, corpus = training.scratch / "a/run", training.scratch / "b/rows.h5"
    train = (*TRAIN, f"data.path={corpus}", "--out", run)
    check_refused(training, f"the run folder {run} is not shared", *train)
    assert [path.name for path in run.iterdir()] == [".lock"]
    assert not (training.scratch / "b/run").exists()
    training.run_alone(*train)
    check_refused(training, f"the run folder {run} is not shared", *train)


def main() -> None:
    if subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
        sys.exit(SKIPPED)
    with temporary_training(option_parser(__doc__).parse_args()) as training:
        fill_disks(training)
        for case in (different_inputs, a_run_folder_each):
            print(case.__name__, flush=True)
            case(training)


if __name__ == "__main__":
    main()
