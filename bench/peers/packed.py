"""Layers on a matrix of real tokens, with no padding anywhere, eager or compiled."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from peers.routed import add_and_norm
from peers.world import World


@dataclass
class Packing:
    runs: list[tuple[int, int]]  # Each length, ascending, and how many sequences have it.
    bounds: Tensor


def flash_attention(qkv: Tensor, packing: Packing, dropout: float) -> Tensor:
    """The kernel behind torch.nn.attention.varlen, which does not pass dropout on."""
    bounds, longest = packing.bounds, packing.runs[-1][0]
    context: Tensor = torch.ops.aten._flash_attention_forward(
        *qkv.unbind(1), bounds, bounds, longest, longest, dropout, False, False
    )[0]
    return context.flatten(1)


def attention_by_length(qkv: Tensor, packing: Packing, dropout: float) -> Tensor:
    """Without a variable-length kernel, sequences of one length make a batch with no mask."""
    contexts = []
    groups = qkv.split([length * count for length, count in packing.runs])
    for group, (length, count) in zip(groups, packing.runs, strict=True):
        query, key, value = group.unflatten(0, (count, length)).transpose(1, 3).unbind(2)
        context = functional.scaled_dot_product_attention(query, key, value, dropout_p=dropout)
        contexts.append(context.transpose(1, 2).reshape(count * length, -1))
    return torch.cat(contexts)


def project(attention: Any, states: Tensor) -> Tensor:
    parts = attention.query, attention.key, attention.value
    weight, bias = torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts])
    return functional.linear(states, weight, bias)


def end_attention(layer: Any, context: Tensor, states: Tensor) -> Tensor:
    attended: Tensor = layer.attention.output(context, states)
    return attended


def end_layer(layer: Any, context: Tensor, states: Tensor) -> Tensor:
    attended = end_attention(layer, context, states)
    output: Tensor = layer.output(layer.intermediate(attended), attended)
    return output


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
        self.end_attention, self.end_layer = prepare(end_attention), prepare(end_layer)
        self.add_and_norm = prepare(add_and_norm)

    def arrange(self, lengths: list[int]) -> tuple[list[int], Packing]:
        bounds = self.world.indices(list(accumulate(lengths, initial=0))).int()
        return lengths, Packing(sorted(Counter(lengths).items()), bounds)

    def context(self, layer: Any, states: Tensor, packing: Packing) -> Tensor:
        attention = layer.attention.self
        qkv = self.project(attention, states).unflatten(1, (3, attention.num_attention_heads, -1))
        flash = qkv.is_cuda and qkv.dtype == torch.bfloat16 and qkv.size(3) % 8 == 0
        attend = flash_attention if flash else attention_by_length
        return attend(qkv, packing, attention.dropout.p if attention.training else 0.0)

    def whole(self, layer: Any, states: Tensor, arrangement: Packing) -> Tensor:
        return self.end_layer(layer, self.context(layer, states, arrangement), states)

    def attention(self, layer: Any, states: Tensor, arrangement: Packing) -> Tensor:
        return self.end_attention(layer, self.context(layer, states, arrangement), states)

    def finish(self, layer: Any, expert_output: Tensor, attended: Tensor) -> Tensor:
        return self.add_and_norm(layer, expert_output, attended)
