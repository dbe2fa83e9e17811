"""transformers layers on length buckets, each padded only to its own longest sequence."""

from collections import Counter
from functools import cache
from typing import Any

import torch
from torch import Tensor

from families import Positions, attend, end_layer, positions_of
from peers.world import World

Buckets = tuple[list[Tensor], Positions]  # With a mask for each.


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

    def arrange(self, encoder: Any, lengths: list[int]) -> tuple[list[int], Buckets]:
        spans = bucket_spans(lengths, self.buckets)
        masks = []
        for span in sorted(set(spans)):
            held = self.world.indices([n for n, s in zip(lengths, spans, strict=True) if s == span])
            padding = torch.arange(span, device=self.world.device) >= held[:, None]
            masks.append(torch.where(padding, -torch.inf, 0.0)[:, None, None, :])
        places = torch.arange(max(spans, default=0), device=self.world.device)
        return spans, (masks, positions_of(encoder, places, len(places)))

    def whole(self, layer: Any, states: Tensor, arrangement: Buckets) -> Tensor:
        # The feed-forward network takes all buckets at once: one large product beats several.
        return end_layer(layer, None, self.attention(layer, states, arrangement))

    def attention(self, layer: Any, states: Tensor, arrangement: Buckets) -> Tensor:
        masks, positions = arrangement

        def of_bucket(rows: Tensor, mask: Tensor) -> Tensor:
            return attend(layer, rows.unflatten(0, (len(mask), -1)), mask, positions).flatten(0, 1)

        if len(masks) == 1:
            return of_bucket(states, masks[0])
        return torch.cat(list(map(of_bucket, states.split([m.numel() for m in masks]), masks)))

    def finish(self, layer: Any, expert_output: Tensor, attended: Tensor) -> Tensor:
        return end_layer(layer, expert_output, attended)
