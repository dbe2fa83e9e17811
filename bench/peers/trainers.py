"""A peer's training step: forward, backward, gradient reduction, clipping and fused AdamW."""

from collections.abc import Container, Iterable
from typing import Any, Protocol

import torch
from torch import Tensor, distributed, nn
from torch._C._distributed_c10d import GradBucket
from torch.nn.parallel import DistributedDataParallel

from balance import place_experts, split_batch
from families import random_encoder
from layouts import Layout
from peers.experts import ShardedExperts
from peers.packed import PackedLayers
from peers.routed import Layers, Plan, RoutedModel
from peers.tuned import BucketedLayers
from peers.world import World
from stock_model import StockModel
from workload import Example, ModelShape, Workload

LEARNING_RATE = 1e-5
CLIP_NORM = 1.0


class Trainer(Protocol):
    def plan(self, batch: list[Example]) -> Any:
        """Prepares this rank's part of a global batch. It is not timed."""

    def step(self, plan: Any) -> Tensor:
        """Trains on it, and returns this rank's loss."""


def random_model(shape: ModelShape, world: World, elsewhere: Container[int] = ()) -> StockModel:
    torch.manual_seed(1)
    with world.device:
        encoder = random_encoder(shape.encoder, shape.dropout)
        encoder.embeddings.requires_grad_(not shape.frozen_embeddings)
        return StockModel(
            encoder, shape.shared_layers, shape.labels, elsewhere, shape.expert_rank
        ).train()


def trainable(weights: Iterable[nn.Parameter]) -> list[nn.Parameter]:
    return [weight for weight in weights if weight.requires_grad]


def adamw(weights: Any) -> torch.optim.AdamW:
    """It skips weights with no gradient, which are those of the unused branches."""
    return torch.optim.AdamW(weights, lr=LEARNING_RATE, fused=True)


class InPrecision(nn.Module):
    """Computes in bf16 if asked. The weights stay in fp32."""

    def __init__(self, model: nn.Module, precision: str, world: World) -> None:
        super().__init__()
        self.model, self.device_type, self.bf16 = model, world.device.type, precision == "bf16"

    def forward(self, *inputs: Any) -> Any:
        with torch.autocast(self.device_type, torch.bfloat16, enabled=self.bf16):
            return self.model(*inputs)


def replicated(model: nn.Module, precision: str, world: World) -> nn.Module:
    model = InPrecision(model, precision, world)
    if world.ranks == 1:
        return model
    return DistributedDataParallel(
        model, broadcast_buffers=False, find_unused_parameters=True, gradient_as_bucket_view=True
    )


class StockTrainer:
    def __init__(self, workload: Workload, precision: str, world: World) -> None:
        self.world, self.slot_weight = world, workload.model.slot_loss_weight
        self.model = replicated(random_model(workload.model, world), precision, world)
        self.weights = trainable(self.model.parameters())
        self.optimizer = adamw(self.weights)

    def plan(self, batch: list[Example]) -> list[Example]:
        return split_batch(batch, self.world.ranks)[self.world.rank]

    def step(self, plan: list[Example]) -> Tensor:
        loss: Tensor = self.model(plan, self.slot_weight)
        loss.backward()
        nn.utils.clip_grad_norm_(self.weights, CLIP_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.detach()


def sum_bucket(_: None, bucket: GradBucket) -> torch.futures.Future[Tensor]:
    """DDP would average, but the ranks' losses are already terms of one sum."""
    work: Any = distributed.all_reduce(bucket.buffer(), async_op=True)
    summed: torch.futures.Future[Tensor] = work.get_future().then(lambda done: done.value()[0])
    return summed


def squared_norm(weights: list[nn.Parameter], world: World) -> Tensor:
    grads = [weight.grad for weight in weights if weight.grad is not None]
    if not grads:
        return torch.zeros((), device=world.device)
    return nn.utils.get_total_norm(grads).square()


class ShardedTrainer:
    """The tuned, sorted and packed peers: DDP for shared weights, and one owner for each expert."""

    def __init__(self, layout: Layout, workload: Workload, precision: str, world: World) -> None:
        self.world, shape = world, workload.model
        owners = place_experts(workload, world.ranks)
        elsewhere = {branch for branch, owner in enumerate(owners) if owner != world.rank}
        self.stock = random_model(shape, world, elsewhere)
        layers: Layers = (
            BucketedLayers(layout.buckets, world)
            if layout.bucketed
            else PackedLayers(layout.compiled, world)
        )
        experts = ShardedExperts(self.stock.branches, owners, world, layout.grouped)
        self.routed = RoutedModel(self.stock, layers, experts, world, shape.slot_loss_weight)
        self.model = replicated(self.routed, precision, world)
        if isinstance(self.model, DistributedDataParallel):
            self.model.register_comm_hook(None, sum_bucket)
        self.shared, self.owned = trainable(self.routed.parameters()), experts.weights()
        self.optimizer: Any = adamw(self.shared + self.owned)

    def plan(self, batch: list[Example]) -> Plan:
        return self.routed.plan(batch)

    def step(self, plan: Plan) -> Tensor:
        loss: Tensor = self.model(plan)
        loss.backward()
        owned = squared_norm(self.owned, self.world)
        if self.world.ranks > 1:
            distributed.all_reduce(owned)
        norm = (squared_norm(self.shared, self.world) + owned).sqrt()
        # The fused kernel divides by this as it goes, which saves a pass over the gradients.
        self.optimizer.grad_scale = (norm / CLIP_NORM).clamp(min=1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.detach()
