"""A training step: rewards, autograd and the optimizers."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as functional
from torch import Tensor

from routing_peer.all_paths import all_paths_losses
from routing_peer.batches import Batch
from routing_peer.network import Episode, Network, sums_named
from routing_peer.transformer import TokenBatch, Transformer
from routing_peer.weights import Weights, load_weights

WPL_FLOOR = 1e-3


class Trainer:
    """Takes the steps of a `--save-batches` file, from modex's first weights."""

    def __init__(self, file: Path, form: str, device: str = "cpu") -> None:
        workload = json.loads(file.read_text())
        self.spec, self.train, self.warmup = (
            workload[key] for key in ("network", "train", "warmup")
        )
        if self.train["dropout"]:
            raise ValueError("the peer has no dropout")
        self.routing = self.spec["routing"]
        self.weights = Weights(load_weights(f"{file}.first", device), self.spec)
        self.autocast = torch.autocast(device, torch.bfloat16, self.train["precision"] == "bf16")
        heads: tuple[str, ...] = ("dispatcher", "agents")
        self.network: Network
        if "transformer" in self.spec:
            self.network = Transformer(self.weights, self.spec, form)
            batch_of: Callable[..., Batch] = partial(TokenBatch, form=form)
            heads += ("classifier",)
        else:
            self.network, batch_of = Network(self.weights, self.spec, sums_named(form)), Batch
        self.batches = [
            batch_of(step, self.spec, self.network.actions, device) for step in workload["steps"]
        ]
        self.popularity: dict[int, Tensor] = {}
        self.usual_reconstruction: Tensor | None = None

        learned = {n: t for n, t in self.weights.items() if t.requires_grad and n != "agents.table"}
        self.learned = list(learned.values())
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, tensor in learned.items():
            scale = self.train["head_lr_scale"] if name.startswith(heads) else 1
            scale *= self.train["expert_lr_scale"] if name.startswith("expert.") else 1
            decay = 0 if name.endswith(("bias", "norm.weight")) else self.train["weight_decay"]
            groups.setdefault((scale, decay), []).append(tensor)
        settings = [
            {"params": own, "scale": s, "weight_decay": d} for (s, d), own in groups.items()
        ]
        kind = torch.optim.SGD if self.train["optimizer"] == "sgd" else torch.optim.AdamW
        self.optimizer = kind(settings, fused=True)

    def kept_after(self, count: Tensor | int) -> Tensor | float:
        kept: Tensor | float = 10 ** (-count / self.routing["collaboration_window"])
        return kept

    def dispatcher_return(self, own: Tensor, losses: Tensor | None) -> Tensor:
        if losses is None:
            return own
        losses, settings = losses.detach(), self.routing["autoencoder"]
        usual = losses.mean()
        if self.usual_reconstruction is not None:
            usual = usual + (self.usual_reconstruction - usual) * self.kept_after(len(losses))
        self.usual_reconstruction = usual
        alpha: float = settings["alpha"]
        return alpha * own - (1 - alpha) * (losses / usual if settings["normalize"] else losses)

    def decision_losses(self, episode: Episode, reward: Tensor) -> Tensor:
        layers = ([episode.dispatch] if episode.dispatch else []) + episode.depths
        weight = self.routing["collaboration"] * reward.abs() / sum(layer.taken for layer in layers)
        total, so_far, expected = torch.zeros_like(reward), reward, reward
        for index, layer in reversed(list(enumerate(layers))):
            actions = layer.outputs.size(1) - 1
            counts = torch.bincount(layer.actions, layer.taken.float(), actions)
            count = counts.sum()
            now = counts / count.clamp(min=1)
            shares = now + (self.popularity.get(index, 1 / actions) - now) * self.kept_after(count)
            self.popularity[index] = shares
            own = weight * shares[layer.actions] * layer.taken
            target = so_far = so_far + own
            if layer is episode.dispatch:
                target = self.dispatcher_return(so_far, episode.reconstruction)
            elif layer.rule in ("q_learning", "sarsa"):
                target = own + expected
                expected = torch.where(layer.taken, layer.estimate(), expected)
            total = total + layer.losses(target) * layer.taken
        return total

    @torch.no_grad()
    def update_table(self, table: Tensor) -> None:
        assert table.grad is not None
        table.sub_(table.grad, alpha=self.routing["table_rate"])
        if self.routing["learner"] == "wpl":
            shares = table[..., :-1].clamp_(WPL_FLOOR, 1)
            shares /= shares.sum(-1, keepdim=True)
        table.grad = None

    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each example's classification loss, and that with the other terms."""
        if self.network.routed and self.routing["learner"] == "all_paths":
            if isinstance(self.network, Transformer):
                return self.network.all_paths_losses(batch)
            return all_paths_losses(self.network, batch)
        logits, episode = self.network(batch)
        losses = total = functional.cross_entropy(logits, batch.labels, reduction="none")
        if episode.depths and self.routing["learner"] != "gumbel":
            right = 2.0 * (logits.argmax(1) == batch.labels) - 1
            reward = right if self.routing["reward"] == "correct" else -losses.detach()
            total = total + self.decision_losses(episode, reward)
        if episode.reconstruction is not None:
            total = total + episode.reconstruction
        return losses, total

    def step(self, batch: Batch) -> tuple[float, float]:
        """Returns the classification loss and the gradient's norm."""
        with self.autocast:
            losses, total = self.losses(batch)
        total.mean().backward()
        norm = torch.nn.utils.clip_grad_norm_(
            self.learned, self.train["clip_norm"] or torch.inf, foreach=True
        )
        for group in self.optimizer.param_groups:
            group["lr"] = batch.learning_rate * group["scale"]
        self.optimizer.step()
        self.optimizer.zero_grad()
        if "agents.table" in self.weights:
            self.update_table(self.weights["agents.table"])
        return losses.mean().item(), norm.item()
