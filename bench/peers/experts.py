"""Experts sharded over ranks: real tokens go to their owners by all-to-all, and come back."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, distributed, nn

from balance import tokens_by_branch
from families import activate
from peers.world import World
from stock_model import Branch
from workload import Example


class AllToAll(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, sent: list[int], received: list[int]) -> Tensor:
        context.counts = received, sent
        result = rows.new_empty(sum(received), rows.size(1))
        distributed.all_to_all_single(result, rows.contiguous(), received, sent)
        return result

    @staticmethod
    def backward(context: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return AllToAll.apply(grad, *context.counts), None, None


class Reorder(torch.autograd.Function):
    """A permutation of rows. Its gradient is another, where indexing would zero and add."""

    @staticmethod
    def forward(context: Any, rows: Tensor, order: Tensor, inverse: Tensor) -> Tensor:
        context.inverse = inverse
        return rows.index_select(0, order)

    @staticmethod
    def backward(context: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return grad.index_select(0, context.inverse), None, None


class StackAs(torch.autograd.Function):
    """Stacks and casts in one pass, so experts stay separate parameters that AdamW can skip."""

    @staticmethod
    def forward(context: Any, dtype: torch.dtype, *weights: Tensor) -> Tensor:
        stacked = weights[0].new_empty((len(weights), *weights[0].shape), dtype=dtype)
        torch._foreach_copy_(list(stacked.unbind()), list(weights))
        return stacked

    @staticmethod
    def backward(context: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return None, *grad.to(torch.float32, memory_format=torch.contiguous_format).unbind()


@dataclass
class Dispatch:
    """One step's exchange, as one rank sees it."""

    rows: Tensor  # The real tokens' rows, by owner and then by branch.
    places: Tensor | None  # The inverse of `rows`, if there is no padding.
    sent: list[int]
    received: list[int]
    by_expert: Tensor  # Arrivals come by sender, and this sorts them by expert.
    by_sender: Tensor
    branches: list[int]  # This rank's experts that have tokens.
    sizes: list[int]
    ends: Tensor
    membership: Tensor  # One-hot, of each sorted arrival's expert.


class ShardedExperts:
    """Not a module, so that DistributedDataParallel leaves its weights alone."""

    def __init__(
        self, branches: list[Branch], owners: list[int], world: World, grouped: bool
    ) -> None:
        self.branches, self.owners, self.world, self.grouped = branches, owners, world, grouped

    def weights(self) -> list[nn.Parameter]:
        return [w for b in self.branches for part in (b.up, b.down) for w in part.parameters()]

    def plan(self, branch_of_row: Tensor, shares: list[list[Example]]) -> Dispatch:
        """`branch_of_row` is -1 for padding. `shares` has every rank's utterances."""
        world, count = self.world, len(self.owners)
        owners = world.indices(self.owners)
        real = (branch_of_row >= 0).nonzero().squeeze(1)
        branch = branch_of_row[real]
        rows = real[(owners[branch] * count + branch).argsort(stable=True)]

        tokens = [tokens_by_branch(share, count) for share in shares]
        mine = [b for b in range(count) if self.owners[b] == world.rank]
        mine = [b for b in mine if any(of_rank[b] for of_rank in tokens)]
        arrivals = [i for of_rank in tokens for i, b in enumerate(mine) for _ in range(of_rank[b])]
        experts, by_expert = world.indices(arrivals).sort(stable=True)
        sizes = [sum(of_rank[b] for of_rank in tokens) for b in mine]
        return Dispatch(
            rows=rows,
            places=rows.argsort() if len(rows) == len(branch_of_row) else None,
            sent=owners[branch].bincount(minlength=world.ranks).tolist(),
            received=[sum(of_rank[b] for b in mine) for of_rank in tokens],
            by_expert=by_expert,
            by_sender=by_expert.argsort(),
            branches=mine,
            sizes=sizes,
            ends=world.indices(sizes).cumsum(0).int(),
            membership=experts[:, None] == torch.arange(len(mine), device=world.device),
        )

    def __call__(self, level: int, states: Tensor, plan: Dispatch) -> Tensor:
        if torch.is_autocast_enabled(states.device.type):
            # Casting first halves the exchange, and every rank sends the same type.
            states = states.to(torch.get_autocast_dtype(states.device.type))
        if plan.places is None:
            rows = self.visit(level, states.index_select(0, plan.rows), plan)
            return torch.zeros_like(states).index_copy_(0, plan.rows, rows)
        rows = self.visit(level, Reorder.apply(states, plan.rows, plan.places), plan)
        result: Tensor = Reorder.apply(rows, plan.places, plan.rows)
        return result

    def visit(self, level: int, rows: Tensor, plan: Dispatch) -> Tensor:
        if self.world.ranks == 1:
            return self.compute(level, rows, plan)
        rows = AllToAll.apply(rows, plan.sent, plan.received)
        rows = self.compute(level, Reorder.apply(rows, plan.by_expert, plan.by_sender), plan)
        rows = Reorder.apply(rows, plan.by_sender, plan.by_expert)
        result: Tensor = AllToAll.apply(rows, plan.received, plan.sent)
        return result

    def compute(self, level: int, rows: Tensor, plan: Dispatch) -> Tensor:
        experts = [self.branches[b] for b in plan.branches]
        if not experts:
            return rows  # Empty, but it keeps this rank in the backward pass's exchanges.
        if self.grouped:
            downs: list[Any] = [e.down[level] for e in experts]
            inner = grouped_linear(rows, [e.up[level] for e in experts], plan)
            return grouped_linear(activate(inner, downs[0].in_features), downs, plan)
        groups = zip(experts, rows.split(plan.sizes), strict=True)
        return torch.cat([branch.expert(level, group) for branch, group in groups])


def grouped_linear(rows: Tensor, linears: list[Any], plan: Dispatch) -> Tensor:
    weights = StackAs.apply(rows.dtype, *(linear.weight for linear in linears))
    products = torch._grouped_mm(rows, weights.transpose(1, 2), plan.ends)
    if linears[0].bias is None:
        return products
    biases = StackAs.apply(rows.dtype, *(linear.bias for linear in linears))
    # As a product, the biases' gradient needs no atomic additions.
    return torch.addmm(products, plan.membership.to(rows.dtype), biases)
