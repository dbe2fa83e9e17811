"""The model's shape and the batches, as `modex bench --save-batches` writes them."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any


@dataclass
class Example:
    ids: list[int]
    words: list[tuple[int, int]]  # Each word's first piece, and the earlier words in that piece.
    tags: list[int]
    branch: int
    intent: int
    foreign_branches: list[int] = field(default_factory=list)

    @property
    def branches(self) -> list[int]:
        return [self.branch, *self.foreign_branches]


@dataclass
class EncoderShape:
    vocabulary: int
    width: int
    layers: int
    heads: int
    inner_width: int
    positions: int
    first_position: int  # Unused: with random weights, one position's row is as good as another's.
    norm_epsilon: float
    family: str = "bert"
    rotary: dict[str, Any] | None = None  # Only ModernBERT's, whose networks are also gated.

    def up_width(self, inner: int) -> int:
        return 2 * inner if self.rotary else inner


@dataclass
class ModelShape:
    encoder: EncoderShape
    shared_layers: int
    frozen_embeddings: bool
    dropout: float
    slot_loss_weight: float
    labels: list[tuple[int, int]]  # Each branch's intent and tag outputs.
    expert_rank: int = 0  # Of low-rank experts.


@dataclass
class Workload:
    model: ModelShape
    warmup: int  # How many of the first batches are not timed.
    batches: list[list[Example]]


def sorted_by_length(workload: Workload) -> Workload:
    """The same timed utterances, in batches of like lengths."""
    timed = workload.batches[workload.warmup :]
    examples = iter(sorted((e for batch in timed for e in batch), key=lambda e: len(e.ids)))
    batches = [[next(examples) for _ in batch] for batch in timed]
    return replace(workload, batches=workload.batches[: workload.warmup] + batches)


def read_workload(path: Path) -> Workload:
    saved = json.loads(path.read_text(encoding="utf-8"))
    encoder = EncoderShape(**saved["model"]["encoder"])
    batches = [[Example(**example) for example in batch] for batch in saved["batches"]]
    return Workload(ModelShape(**saved["model"] | {"encoder": encoder}), saved["warmup"], batches)
