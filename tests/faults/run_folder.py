"""Reads and checks what `modex train` leaves on disk, without modex's help."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TIMINGS = ("seconds", "save_seconds")


def checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def checksums(folder: Path) -> dict[str, str]:
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): checksum(file) for file in files}


def without_timings(text: str) -> dict[str, Any]:
    return {key: value for key, value in json.loads(text).items() if key not in TIMINGS}


def check_whole(folder: Path) -> int:
    """Checks a model's or a checkpoint's files against its lists, and returns its step."""
    manifest = json.loads((folder / "manifest.json").read_text())
    listed = manifest["files"]
    if folder.name != "model":
        listed |= json.loads((folder / "checkpoint.json").read_text())["content"]["files"]
    for name, expected in listed.items():
        assert checksum(folder / name) == expected, f"{folder / name} is damaged"
    return int(manifest["step"])


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    def checkpoint(self, step: int) -> Path:
        return self.checkpoints / f"step-{step}"

    def saved_steps(self) -> list[int]:
        numbers = (entry.name.removeprefix("step-") for entry in self.checkpoints.glob("step-*"))
        return sorted(int(number) for number in numbers if number.isdigit())

    def newest_step(self) -> int:
        return max(self.saved_steps(), default=0)

    def saves_in_progress(self) -> set[Path]:
        return set(self.checkpoints.glob(".modex-step-*.partial"))

    def metrics_version(self) -> tuple[int, int] | None:
        try:
            status = os.stat(f"{self.path}/metrics.jsonl")
        except FileNotFoundError:
            return None
        return status.st_size, status.st_mtime_ns

    def metrics_lines(self) -> list[str]:
        """Only the whole ones."""
        file = self.path / "metrics.jsonl"
        return file.read_text().split("\n")[:-1] if file.exists() else []

    def metrics(self) -> list[dict[str, Any]]:
        return [without_timings(line) for line in self.metrics_lines()]

    def best_steps(self) -> list[int]:
        lines = self.metrics()
        if any("dev" in line for line in lines):
            return [line["step"] for line in lines if line.get("best")]
        return list({line["epoch"]: line["step"] for line in lines}.values())

    def check_checkpoints(self) -> None:
        for step in self.saved_steps():
            assert check_whole(self.checkpoint(step)) == step, f"step-{step} is of another step"

    def check_same_result(self, unbroken: "RunFolder") -> None:
        last = unbroken.newest_step()
        steps = [line["step"] for line in self.metrics() if "loss" in line]
        assert steps == list(range(1, last + 1)), f"each step must be logged once: {steps}"
        for ours, theirs in zip(self.metrics(), unbroken.metrics(), strict=True):
            assert ours == theirs, f"logged {ours}, but the unbroken run logged {theirs}"
        for part in ("model", f"checkpoints/step-{last}"):
            found, expected = checksums(self.path / part), checksums(unbroken.path / part)
            differing = sorted({name for name, _ in found.items() ^ expected.items()})
            assert expected and not differing, f"{part} differs in {differing}"
        summaries = [(run.path / "summary.json").read_text() for run in (self, unbroken)]
        assert without_timings(summaries[0]) == without_timings(summaries[1]), summaries
        leftovers = [str(entry) for entry in self.path.rglob(".modex-*") if entry.is_dir()]
        assert not leftovers, f"unfinished saves are left: {leftovers}"
