"""A run that diverges must stop before it spoils a checkpoint."""

import json
import math
from array import array
from pathlib import Path

from training import FAILED, option_parser, temporary_training


def numbers_in(file: Path) -> "array[float]":
    content = file.read_bytes()
    data_start = 8 + int.from_bytes(content[:8], "little")
    assert {tensor["dtype"] for tensor in json.loads(content[8:data_start]).values()} == {"F32"}
    return array("f", content[data_start:])


def main() -> None:
    with temporary_training(option_parser(__doc__).parse_args()) as training:
        run = training.run
        settings = ("train.learning_rate=1e9", "checkpoint.every_steps=1")
        with training.resume(*settings) as job:
            job.check_exit(FAILED, "not finite")
        saved = run.saved_steps()
        assert saved, "the steps before the divergence were not saved"
        for step in saved:
            for file in run.checkpoint(step).rglob("*.safetensors"):
                assert all(map(math.isfinite, numbers_in(file))), f"{file} is not finite"
        assert not run.saves_in_progress()

        with training.resume(*settings) as job:
            job.check_exit(FAILED, f"resuming from {run.checkpoint(saved[-1])}", "not finite")
        assert run.saved_steps() == saved


if __name__ == "__main__":
    main()
