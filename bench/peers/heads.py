"""What the heads read, and their losses, with one product for all branches."""

from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from peers.world import World


@dataclass
class Targets:
    """The rows' labels among the outputs of several heads, side by side."""

    heads: list[nn.Linear]
    mask: Tensor  # Hides the other heads' outputs from each row.
    labels: Tensor

    def summed_loss(self, rows: Tensor) -> Tensor:
        weight = torch.cat([head.weight for head in self.heads])
        bias = torch.cat([head.bias for head in self.heads])
        logits = functional.linear(rows, weight, bias) + self.mask
        return functional.cross_entropy(logits, self.labels, reduction="sum")


def plan_targets(heads: dict[int, nn.Linear], rows: list[tuple[int, int]], world: World) -> Targets:
    """`heads` is by branch, and `rows` has each row's branch and its label there."""
    sizes = [head.out_features for head in heads.values()]
    first = dict(zip(heads, accumulate(sizes, initial=0), strict=False))
    branch_of_output = world.indices(list(heads)).repeat_interleave(world.indices(sizes))
    foreign = world.indices([branch for branch, _ in rows])[:, None] != branch_of_output
    labels = world.indices([first[branch] + label for branch, label in rows])
    return Targets(list(heads.values()), torch.where(foreign, -torch.inf, 0.0), labels)


@dataclass
class Pooling:
    """The mean of each sequence's real rows."""

    sequence_of_row: Tensor  # Padding is summed into a spare sequence after the last.
    lengths: Tensor

    def __call__(self, states: Tensor) -> Tensor:
        sums = states.new_zeros(len(self.lengths) + 1, states.size(1), dtype=torch.float32)
        return sums.index_add_(0, self.sequence_of_row, states.float())[:-1] / self.lengths[:, None]


@dataclass
class Words:
    rows: Tensor
    rotation: Tensor | None  # Each word's columns, if any piece holds several words.

    def __call__(self, states: Tensor) -> Tensor:
        chosen = states.index_select(0, self.rows)
        return chosen if self.rotation is None else chosen.gather(1, self.rotation)


def plan_words(words: list[tuple[int, int]], width: int, world: World) -> Words:
    """`words` has each word's row and shift."""
    rows, shifts = world.indices([row for row, _ in words]), world.indices([n for _, n in words])
    columns = torch.arange(width, device=world.device)
    return Words(rows, (columns + shifts[:, None]) % width if shifts.any() else None)
