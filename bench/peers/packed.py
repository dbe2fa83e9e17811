"""Layers on a matrix of real tokens, with no padding anywhere, eager or compiled."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from families import Positions, dropout_of, end_attention, end_layer, positions_of, project
from peers.world import World


@dataclass
class Packing:
    runs: list[tuple[int, int]]  # Each length, ascending, and how many sequences have it.
    bounds: Tensor
    positions: Positions
    heads: int
    dropout: float


def flash_attention(qkv: Tensor, packing: Packing, dropout: float) -> Tensor:
    """The kernel behind torch.nn.attention.varlen, which does not pass dropout on."""
    bounds, longest = packing.bounds, packing.runs[-1][0]
    context: Tensor = torch.ops.aten._flash_attention_forward(
        *qkv.unbind(1), bounds, bounds, longest, longest, dropout, False, False
    )[0]
    return context.flatten(1)


def attention_by_length(layer: Any, qkv: Tensor, packing: Packing, dropout: float) -> Tensor:
    """Without a variable-length kernel, sequences of one length make a batch with no padding."""
    contexts = []
    groups = qkv.split([length * count for length, count in packing.runs])
    for group, (length, count) in zip(groups, packing.runs, strict=True):
        query, key, value = group.unflatten(0, (count, length)).transpose(1, 3).unbind(2)
        scores = packing.positions.scores(layer, length)
        context = functional.scaled_dot_product_attention(query, key, value, scores, dropout)
        contexts.append(context.transpose(1, 2).reshape(count * length, -1))
    return torch.cat(contexts)


def whole_rest(layer: Any, context: Tensor, states: Tensor) -> Tensor:
    return end_layer(layer, None, end_attention(layer, context, states))


class PackedLayers:
    def __init__(self, compiled: bool, world: World) -> None:
        """Compiles what lies between attention and experts, where only the row count varies."""

        def prepare(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
            if not compiled:
                return function
            options: dict[str, Any] = {"fallback_random": world.device.type == "cpu"}
            return torch.compile(function, dynamic=True, fullgraph=True, options=options)

        if compiled:
            # The pieces are smaller than DDP's buckets, so it has no cause to split them.
            torch._dynamo.config.optimize_ddp = False
        self.world = world
        self.project = prepare(project) if world.device.type == "cuda" else project
        self.rotated = prepare(Positions.rotated)
        self.end_attention, self.whole_rest = prepare(end_attention), prepare(whole_rest)
        self.end_layer = prepare(end_layer)

    def arrange(self, encoder: Any, lengths: list[int]) -> tuple[list[int], Packing]:
        bounds = self.world.indices(list(accumulate(lengths, initial=0))).int()
        places = self.world.indices([place for length in lengths for place in range(length)])
        positions = positions_of(encoder, places, max(lengths, default=0))
        heads, dropout = encoder.config.num_attention_heads, dropout_of(encoder).p
        return lengths, Packing(sorted(Counter(lengths).items()), bounds, positions, heads, dropout)

    def context(self, layer: Any, states: Tensor, packing: Packing) -> Tensor:
        qkv = self.project(layer, states).unflatten(1, (3, packing.heads, -1))
        if packing.positions.rotations:
            qkv = self.rotated(packing.positions, layer, qkv)
        dropout = packing.dropout if layer.training else 0.0
        flash = qkv.is_cuda and qkv.dtype == torch.bfloat16 and qkv.size(3) % 8 == 0
        if flash and packing.positions.scores(layer, 1) is None:
            return flash_attention(qkv, packing, dropout)
        return attention_by_length(layer, qkv, packing, dropout)

    def whole(self, layer: Any, states: Tensor, arrangement: Packing) -> Tensor:
        return self.whole_rest(layer, self.context(layer, states, arrangement), states)

    def attention(self, layer: Any, states: Tensor, arrangement: Packing) -> Tensor:
        return self.end_attention(layer, self.context(layer, states, arrangement), states)

    def finish(self, layer: Any, expert_output: Tensor, attended: Tensor) -> Tensor:
        return self.end_layer(layer, expert_output, attended)
