"""DeepSpeed's engine and MoE layers, routed by domain, around the packed peer's attention.

No token may be dropped, so DeepSpeed pads every expert to the busiest one's tokens. It also
updates the experts that a batch did not use.
"""

from typing import Any

import deepspeed
from deepspeed.moe.layer import MoE
from deepspeed.moe.sharded_moe import top1gating
from deepspeed.moe.utils import split_params_into_different_moe_groups_for_optimizer
from torch import Tensor, nn
from torch.nn import functional

from families import activate
from peers.packed import PackedLayers
from peers.routed import Plan, RoutedModel
from peers.trainers import CLIP_NORM, InPrecision, adamw, random_model, trainable
from peers.world import World
from stock_model import Branch
from workload import Example, Workload

CERTAIN = 100.0  # A logit whose softmax is exactly 1.


class DomainGate(nn.Module):
    """Replaces the learned gate. The logits come in the place of MoE's `used_token`."""

    def __init__(self) -> None:
        super().__init__()
        self.group = None

    def _set_ep_group(self, group: Any) -> None:
        self.group = group

    def forward(self, _: Tensor, logits: Tensor, *dispatch_options: bool) -> Any:
        capacity_factor, least_capacity, drop_tokens, drop_at_random = 1.0, 0, False, False
        settings = capacity_factor, least_capacity, None, None, drop_tokens, drop_at_random
        return top1gating(logits, *settings, self.group, *dispatch_options)


class Network(nn.Module):
    def __init__(self, up: Any, down: Any) -> None:
        super().__init__()
        self.up, self.down = up, down

    def forward(self, states: Tensor) -> Tensor:
        output: Tensor = self.down(activate(self.up(states), self.down.in_features))
        return output


class MoeExperts(nn.Module):
    def __init__(self, first: Branch, branches: int, world: World) -> None:
        super().__init__()
        self.count = -(-branches // world.ranks) * world.ranks  # Every rank must own as many.
        self.levels = nn.ModuleList()
        for up, down in zip(first.up, first.down, strict=True):
            expert = Network(up, down)
            level = MoE(first.intent.in_features, expert, self.count, ep_size=world.ranks)
            level.deepspeed_moe.gate = DomainGate()
            self.levels.append(level)

    def plan(self, branch_of_row: Tensor, shares: list[list[Example]]) -> Tensor:
        return functional.one_hot(branch_of_row, self.count) * CERTAIN

    def forward(self, level: int, states: Tensor, plan: Tensor) -> Tensor:
        output: Tensor = self.levels[level](states, plan)[0]
        return output


class DeepSpeedTrainer:
    def __init__(self, workload: Workload, precision: str, world: World) -> None:
        self.world, shape, branches = world, workload.model, len(workload.model.labels)
        # MoE copies the first branch's experts, as every branch would.
        stock = random_model(shape, world, elsewhere=range(1, branches))
        experts = MoeExperts(stock.branches[0], branches, world)
        layers = PackedLayers(compiled=False, world=world)
        self.routed = RoutedModel(stock, layers, experts, world, shape.slot_loss_weight)
        weights = {"params": trainable(self.routed.parameters()), "name": "weights"}
        # Only inference uses this extension, which would need a compiler and minutes to build.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        self.engine = deepspeed.initialize(
            model=InPrecision(self.routed, precision, world),
            optimizer=adamw(split_params_into_different_moe_groups_for_optimizer(weights)),
            config={"train_micro_batch_size_per_gpu": 1, "gradient_clipping": CLIP_NORM},
        )[0]

    def plan(self, batch: list[Example]) -> Plan:
        return self.routed.plan(batch)

    def step(self, plan: Plan) -> Tensor:
        loss: Tensor = self.engine(plan)
        self.engine.backward(loss * self.world.ranks)  # The engine averages over ranks.
        self.engine.step()
        return loss.detach()
