"""The stock model's weights and loss on a [rows, width] matrix, with experts that may be remote.

A peer supplies the layers and the experts. All indices are planned before the step, as a data
loader's workers would, so that a step never waits for its device.
"""

from dataclasses import dataclass
from typing import Any, Protocol

from torch import Tensor, nn

import families
from balance import split_batch
from peers.heads import Pooling, Targets, Words, plan_targets, plan_words
from peers.world import World
from stock_model import StockModel
from workload import Example


class Layers(Protocol):
    """How sequences lie in the matrix, and how the stock model's layers run on it."""

    def arrange(self, encoder: Any, lengths: list[int]) -> tuple[list[int], Any]:
        """For ascending lengths: the rows that each takes up, and the others' `arrangement`."""

    def whole(self, layer: Any, states: Tensor, arrangement: Any) -> Tensor: ...

    def attention(self, layer: Any, states: Tensor, arrangement: Any) -> Tensor: ...

    def finish(self, layer: Any, expert_output: Tensor, attended: Tensor) -> Tensor: ...


class Experts(Protocol):
    def plan(self, branch_of_row: Tensor, shares: list[list[Example]]) -> Any: ...

    def __call__(self, level: int, states: Tensor, plan: Any) -> Tensor: ...


@dataclass
class Sequences:
    starts: list[int]
    arrangement: Any
    positions: Tensor
    pool: Pooling

    def per_row(self, values: list[int], padding: int) -> Tensor:
        """Spreads a value per sequence over its rows."""
        return self.positions.new_tensor([*values, padding])[self.pool.sequence_of_row]


@dataclass
class Plan:
    ids: Tensor
    trunk: Sequences
    router: Targets | None
    copies: Tensor | None  # The trunk's rows again for each out-of-domain use, if there is any.
    routed: Sequences
    dispatch: Any
    intents: Targets
    words: Words
    tags: Targets
    utterance_count: int  # Both counts are of the global batch.
    word_count: int


class RoutedModel(nn.Module):
    def __init__(
        self, stock: StockModel, layers: Layers, experts: Experts, world: World, slot_weight: float
    ) -> None:
        super().__init__()
        self.lower, self.upper, self.branches = stock.lower, stock.upper, stock.branches
        self.encoder, self.router, self.dropout = stock.encoder, stock.router, stock.dropout
        self.heads = nn.ModuleList(h for b in stock.branches for h in (b.intent, b.slots))
        self.layers, self.experts = layers, experts
        self.world, self.slot_weight = world, slot_weight

    def arrange(self, examples: list[Example]) -> Sequences:
        lengths = [len(e.ids) for e in examples]
        spans, arrangement = self.layers.arrange(self.encoder, lengths)
        starts: list[int] = []
        positions: list[int] = []
        sequence_of_row: list[int] = []
        for i, (length, span) in enumerate(zip(lengths, spans, strict=True)):
            starts.append(len(positions))
            positions += [*range(length), *[0] * (span - length)]
            sequence_of_row += [i] * length + [len(lengths)] * (span - length)
        pool = Pooling(self.world.indices(sequence_of_row), self.world.indices(lengths))
        return Sequences(starts, arrangement, self.world.indices(positions), pool)

    def plan(self, batch: list[Example]) -> Plan:
        world = self.world
        shares = split_batch(batch, world.ranks)
        own = shares[world.rank]
        routes = [(i, e, b) for i, e in enumerate(own) for b in e.branches]
        trunk, routed = self.arrange(own), self.arrange([e for _, e, _ in routes])

        ids = world.indices([0] * len(trunk.positions))
        ids[trunk.pool.sequence_of_row < len(own)] = world.indices([i for e in own for i in e.ids])
        copies = routed.per_row([trunk.starts[i] for i, _, _ in routes], 0) + routed.positions
        router = None
        if self.router is not None:
            router = plan_targets({0: self.router}, [(0, e.branch) for e in own], world)

        intents, words, tags = [], [], []
        for start, (_, example, branch) in zip(routed.starts, routes, strict=True):
            if branch == example.branch:
                intents.append((branch, example.intent))
                words += [(start + piece, shift) for piece, shift in example.words]
                tags += [(branch, tag) for tag in example.tags]
            else:
                intents.append((branch, self.branches[branch].intent.out_features - 1))
        used = {b: self.branches[b] for b in sorted({b for e in batch for b in e.branches})}
        return Plan(
            ids=ids,
            trunk=trunk,
            router=router,
            copies=copies if len(routes) > len(own) else None,
            routed=routed,
            dispatch=self.experts.plan(routed.per_row([b for _, _, b in routes], -1), shares),
            intents=plan_targets({b: used[b].intent for b in used}, intents, world),
            words=plan_words(words, self.encoder.config.hidden_size, world),
            tags=plan_targets({b: used[b].slots for b in used}, tags, world),
            utterance_count=len(batch),
            word_count=sum(len(e.words) for e in batch),
        )

    def forward(self, plan: Plan) -> Tensor:
        """This rank's term of the global batch's loss."""
        states = families.embed(self.encoder, plan.ids, plan.trunk.positions)
        for layer in self.lower:
            states = self.layers.whole(layer, states, plan.trunk.arrangement)
        router_loss: Tensor | float = 0.0
        if plan.router is not None:
            read = families.router_input(self.encoder, states)
            router_loss = plan.router.summed_loss(plan.trunk.pool(self.dropout(read)))

        if plan.copies is not None:
            states = states.index_select(0, plan.copies)
        for level, layer in enumerate(self.upper):
            attended = self.layers.attention(layer, states, plan.routed.arrangement)
            output = self.experts(level, families.network_input(layer, attended), plan.dispatch)
            states = self.layers.finish(layer, output, attended)

        states = self.dropout(families.final_states(self.encoder, states))
        intent_loss = plan.intents.summed_loss(plan.routed.pool(states)) + router_loss
        slot_loss = plan.tags.summed_loss(plan.words(states))
        return intent_loss / plan.utterance_count + slot_loss * (self.slot_weight / plan.word_count)
