"""transformers layers on length buckets, each padded only to its own longest sequence."""

from collections import Counter
from functools import cache
from typing import Any

import torch
from torch import Tensor

from peers.routed import add_and_norm
from peers.world import World


def bucket_spans(lengths: list[int], buckets: int) -> list[int]:
    """Each sequence's padded length, with the buckets' limits chosen for the least padding."""
    counts = sorted(Counter(lengths).items())

    @cache
    def cheapest(end: int, left: int) -> tuple[int, tuple[int, ...]]:
        """The rows and limits with which `left` buckets best hold `counts[:end]`."""
        if end == 0:
            return 0, ()
        limit, options = counts[end - 1][0], []
        for begin in range(end if left > 1 else 1):
            rows, limits = cheapest(begin, left - 1)
            options.append((rows + limit * sum(n for _, n in counts[begin:end]), (*limits, limit)))
        return min(options)

    _, limits = cheapest(len(counts), buckets)
    return [min(limit for limit in limits if limit >= length) for length in lengths]


class BucketedLayers:
    def __init__(self, buckets: int, world: World) -> None:
        self.buckets, self.world = buckets, world

    def arrange(self, lengths: list[int]) -> tuple[list[int], list[Tensor]]:
        spans = bucket_spans(lengths, self.buckets)
        masks = []
        for span in sorted(set(spans)):
            held = self.world.indices([n for n, s in zip(lengths, spans, strict=True) if s == span])
            padding = torch.arange(span, device=self.world.device) >= held[:, None]
            masks.append(torch.where(padding, -torch.inf, 0.0)[:, None, None, :])
        return spans, masks

    def whole(self, layer: Any, states: Tensor, arrangement: list[Tensor]) -> Tensor:
        # The feed-forward network takes all buckets at once: one large product beats several.
        attended = self.attention(layer, states, arrangement)
        output: Tensor = layer.output(layer.intermediate(attended), attended)
        return output

    def attention(self, layer: Any, states: Tensor, arrangement: list[Tensor]) -> Tensor:
        def attend(rows: Tensor, mask: Tensor) -> Tensor:
            bucket = rows.unflatten(0, (len(mask), -1))
            output: Tensor = layer.attention(bucket, attention_mask=mask)[0]
            return output.flatten(0, 1)

        if len(arrangement) == 1:
            return attend(states, arrangement[0])
        buckets = states.split([mask.numel() for mask in arrangement])
        return torch.cat(list(map(attend, buckets, arrangement)))

    def finish(self, layer: Any, expert_output: Tensor, attended: Tensor) -> Tensor:
        return add_and_norm(layer, expert_output, attended)
