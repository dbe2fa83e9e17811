"""Trains and scores models with the modex program."""

import json
import os
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .corpora import Row, write_rows


def write_training_rows(rows: list[Row], run: Path) -> Path:
    # A dev row of each domain stands in for test, or modex would take a test split from train.
    stand_ins = {row.domain: replace(row, split="test") for row in rows if row.split == "dev"}
    return write_rows([*rows, *stand_ins.values()], run.with_suffix(".jsonl"))


@dataclass
class Modex:
    program: Path
    config: Path
    overrides: list[str]

    def __call__(self, *arguments: object) -> str:
        # One core, so that two suites can run side by side.
        environment = {**os.environ, "OMP_NUM_THREADS": "1"}
        command = [str(argument) for argument in (self.program, *arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
        return done.stdout

    def train(self, rows: list[Row], run: Path, *overrides: str) -> Path:
        """A run that has finished is not trained again."""
        data = write_training_rows(rows, run)
        settings = [f"data.path={data}", "parallel.threads=1", *self.overrides, *overrides]
        self("train", self.config, "--out", run, *settings)
        return run / "model"

    def update(self, model: Path, rows: list[Row], run: Path) -> Path:
        data = write_training_rows(rows, run)
        self("update", model, "--data", data, "--out", run, "parallel.threads=1")
        return run / "model"

    def score(self, command: str, models: list[Path], rows: list[Row], name: str) -> Any:
        """`command` is eval or diff. The rows must be of one split."""
        data = write_rows(rows, models[-1].parent.with_suffix(f".{name}.jsonl"))
        return json.loads(self(command, *models, "--data", data, "--split", "all", "--json"))
