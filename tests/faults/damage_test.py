"""Damages saved checkpoints. One restart meets every kind of damage, each in its own checkpoint."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from run_folder import checksums
from training import BAD_INPUT, Training, option_parser, temporary_training

KEEP_ALL = "checkpoint.keep=100"
LAST_GOOD_STEP = 16


def truncate(file: Path) -> None:
    os.truncate(file, file.stat().st_size // 2)


def flip_bit(file: Path, position: int) -> None:
    """In place, as a disk would, so that the file's hard links suffer too."""
    content = bytearray(file.read_bytes())
    content[position] ^= 1
    file.write_bytes(content)


def flip_last_number(file: Path) -> None:
    """The lowest bit of the last float, which nothing but a checksum can notice."""
    flip_bit(file, -4)


def flip_after(text: bytes) -> Callable[[Path], None]:
    return lambda file: flip_bit(file, file.read_bytes().index(text) + len(text))


# The changed digits leave the JSON valid. Step 40 is the best, so the run's model is hit as well.
DAMAGE: dict[int, tuple[str, Callable[[Path], None]]] = {
    44: ("units/expert.alarm.1.safetensors", truncate),
    40: ("units/embeddings.safetensors", flip_last_number),
    36: ("optimizer/expert.music.0.safetensors", flip_last_number),
    32: ("manifest.json", flip_after(b'"step": ')),
    30: ("manifest.json", flip_after(b'"version": ')),
    28: ("checkpoint.json", flip_after(b'"steps": ')),
    24: ("optimizer/gate.alarm.safetensors", Path.unlink),
    20: ("checkpoint.json", Path.unlink),
}


def all_damaged_is_refused(training: Training) -> None:
    run = training.run
    for step in run.saved_steps():
        if step <= LAST_GOOD_STEP:
            truncate(run.checkpoint(step) / "units/router.safetensors")
    before = checksums(run.path)
    oldest = run.checkpoint(run.saved_steps()[0]) / "units/router.safetensors"
    with training.start(KEEP_ALL) as job:
        job.check_exit(BAD_INPUT, f"{oldest} is damaged", "there is no earlier checkpoint")
        assert checksums(run.path) == before, "the refused job changed the run folder"


def the_last_good_checkpoint_is_used(training: Training) -> None:
    run = training.run
    damaged = {step: checksums(run.checkpoint(step)) for step in DAMAGE}
    with training.start(KEEP_ALL) as job:
        job.check_exit(0, f"resuming from {run.checkpoint(LAST_GOOD_STEP)}")
        job.check_resumed_from(LAST_GOOD_STEP, warns=True)
        for warning, (step, (file, _)) in zip(job.warnings(), DAMAGE.items(), strict=True):
            assert str(run.checkpoint(step) / file) in warning, f"step {step}: {warning}"
            kept = run.checkpoints / f"step-{step}.damaged"
            assert checksums(kept) == damaged[step], f"{kept} is not what was found"
        run.check_checkpoints()
        run.check_same_result(training.unbroken())


def main() -> None:
    with temporary_training(option_parser(__doc__).parse_args()) as training:
        with training.resume(KEEP_ALL, f"train.stop_after_steps={max(DAMAGE)}") as job:
            job.check_exit(0)
        for step, (file, damage) in DAMAGE.items():
            damage(training.run.checkpoint(step) / file)
        copy = training.in_folder("copy")
        shutil.copytree(training.run.path, copy.run.path)
        all_damaged_is_refused(copy)
        the_last_good_checkpoint_is_used(training)


if __name__ == "__main__":
    main()
