"""The models as one would write them in stock PyTorch: transformers layers, padded batches.

It is both the benchmark's peer and the tests' reference, so the peer is known to be the same model.
"""

import copy
from collections.abc import Container
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

import families
from workload import Example

__all__ = ["Branch", "Example", "StockModel"]


def mean_pool(states: Tensor, real: Tensor) -> Tensor:
    return (states * real.unsqueeze(2)).sum(1) / real.sum(1, keepdim=True)


def summed_loss(logits: Tensor, labels: list[int]) -> Tensor:
    targets = torch.tensor(labels, dtype=torch.long).to(logits.device, non_blocking=True)
    return functional.cross_entropy(logits, targets, reduction="sum")


def networks_like(layers: list[Any], width: int, rank: int) -> tuple[nn.ModuleList, nn.ModuleList]:
    """The two maps of each layer's feed-forward network: copies, or new ones of a low rank."""
    ups, downs = nn.ModuleList(), nn.ModuleList()
    for up, down in filter(None, map(families.maps_of, layers)):
        halves, bias = up.out_features // down.in_features, up.bias is not None
        ups.append(nn.Linear(width, halves * rank, bias) if rank else copy.deepcopy(up))
        downs.append(nn.Linear(rank, width, bias) if rank else copy.deepcopy(down))
    return ups, downs


class Branch(nn.Module):
    """A domain's feed-forward network for each expert layer, and its two heads."""

    def __init__(self, layers: list[Any], width: int, intents: int, tags: int, rank: int) -> None:
        super().__init__()
        self.up, self.down = networks_like(layers, width, rank)
        self.intent = nn.Linear(width, intents)
        self.slots = nn.Linear(width, tags)

    def expert(self, level: int, states: Tensor) -> Tensor:
        down: Any = self.down[level]
        output: Tensor = down(families.activate(self.up[level](states), down.in_features))
        return output

    def slot_logits(self, states: Tensor, words: list[tuple[int, int, int]]) -> Tensor:
        row, piece, shift = torch.tensor(words, dtype=torch.long).reshape(-1, 3).unbind(1)
        chosen = states[row, piece]
        if shift.any():
            chosen = torch.stack([x.roll(-int(n)) for x, n in zip(chosen, shift, strict=True)])
        logits: Tensor = self.slots(chosen)
        return logits


class StockModel(nn.Module):
    def __init__(
        self,
        encoder: Any,
        shared_layers: int,
        labels: list[tuple[int, int]],
        elsewhere: Container[int] = (),
        rank: int = 0,
    ) -> None:
        """`labels` has each branch's intent and tag counts. With one branch there is no router.

        Branches in `elsewhere` get heads but no experts, for the peers that shard those.
        With a `rank`, experts are that narrow, and add to the layers' own networks.
        """
        super().__init__()
        width = encoder.config.hidden_size
        self.encoder = encoder
        self.lower = list(families.layers_of(encoder)[:shared_layers])
        self.upper = list(families.layers_of(encoder)[shared_layers:])
        self.branches = [
            Branch([] if b in elsewhere else self.upper, width, intents, tags, rank)
            for b, (intents, tags) in enumerate(labels)
        ]
        self.registered_branches = nn.ModuleList(self.branches)
        self.router = nn.Linear(width, len(labels)) if len(labels) > 1 else None
        self.dropout = families.dropout_of(encoder)
        self.low_rank = rank > 0
        for layer in [] if self.low_rank else self.upper:
            families.remove_network(layer)

    def forward(self, examples: list[Example], slot_weight: float = 1.0) -> Tensor:
        """The training loss of a batch."""
        ids = nn.utils.rnn.pad_sequence([torch.tensor(e.ids) for e in examples], batch_first=True)
        real = torch.arange(ids.size(1)) < torch.tensor([[len(e.ids)] for e in examples])
        mask = torch.zeros(real.shape).masked_fill(~real, float("-inf"))[:, None, None, :]
        ids, real, mask = (x.to(self.encoder.device, non_blocking=True) for x in (ids, real, mask))
        places = torch.arange(ids.size(1), device=ids.device)
        self.positions = families.positions_of(self.encoder, places, len(places))
        states = families.embed(self.encoder, ids, places)
        for layer in self.lower:
            attended = families.attend(layer, states, mask, self.positions)
            states = families.end_layer(layer, None, attended)

        intent_loss = mask.new_zeros(())
        if self.router is not None:
            read = families.router_input(self.encoder, states)
            logits = self.router(mean_pool(self.dropout(read), real))
            intent_loss = summed_loss(logits, [e.branch for e in examples])

        routes = [(i, b) for i, e in enumerate(examples) for b in [e.branch, *e.foreign_branches]]
        rows_of: dict[int, list[int]] = {}
        for row, (_, branch) in enumerate(routes):
            rows_of.setdefault(branch, []).append(row)
        sources = [i for i, _ in routes]
        states = self.run_experts(states[sources], mask[sources], rows_of)
        states = self.dropout(families.final_states(self.encoder, states))
        pooled = mean_pool(states, real[sources])

        slot_loss = mask.new_zeros(())
        for branch, rows in rows_of.items():
            heads = self.branches[branch]
            own = {r: examples[sources[r]] for r in rows if examples[sources[r]].branch == branch}
            out_of_domain = heads.intent.out_features - 1
            intents = [own[r].intent if r in own else out_of_domain for r in rows]
            intent_loss = intent_loss + summed_loss(heads.intent(pooled[rows]), intents)
            words = [(rows.index(r), *word) for r, e in own.items() for word in e.words]
            tags = [tag for e in own.values() for tag in e.tags]
            slot_loss = slot_loss + summed_loss(heads.slot_logits(states[rows], words), tags)
        word_count = sum(len(e.words) for e in examples)
        return intent_loss / len(examples) + slot_weight * slot_loss / word_count

    def run_experts(self, states: Tensor, mask: Tensor, rows_of: dict[int, list[int]]) -> Tensor:
        order = torch.tensor([row for rows in rows_of.values() for row in rows])
        order = order.to(states.device, non_blocking=True)
        sizes = [len(rows) for rows in rows_of.values()]
        for level, layer in enumerate(self.upper):
            attended = families.attend(layer, states, mask, self.positions)
            inputs = families.network_input(layer, attended)
            groups = zip(rows_of, inputs[order].split(sizes), strict=True)
            output = torch.cat([self.branches[b].expert(level, group) for b, group in groups])
            states = families.end_layer(layer, output[order.argsort()], attended)
        return states
