"""The forward pass, with its decisions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as functional
from torch import Tensor

from routing_peer import dispatchers, projections
from routing_peer.batches import Batch
from routing_peer.learners import Decision, decide
from routing_peer.weights import Weights

Sums = Callable[[Weights, Batch, list[Tensor]], Tensor]


@dataclass
class Episode:
    clusters: Tensor
    dispatch: Decision | None = None
    reconstruction: Tensor | None = None
    depths: list[Decision] = field(default_factory=list)


class Network:
    """With `sums`, the whole path is chosen first, which takes layered modules and tables."""

    def __init__(self, weights: Weights, spec: dict[str, Any], sums: Sums | None) -> None:
        self.weights, self.spec, self.sums = weights, spec, sums
        self.routing = routing = spec["routing"]
        self.routed = routing["dispatcher"] != "none" or routing["policy"] != "dispatched"
        self.recursive = routing["layout"] == "recursive"
        self.actions = routing["modules"] + (self.routed and (self.recursive or routing["pass"]))

    def dispatch(self, batch: Batch) -> Episode:
        weights, routing = self.weights, self.routing
        if "centroids" in weights:
            sums = dispatchers.encode_premises(weights, self.spec, batch)
            return Episode((sums[:, None] - weights["centroids"]).square().sum(2).argmin(1))
        if routing["dispatcher"] in ("none", "signature"):
            return Episode(batch.signatures)
        encoded = dispatchers.encode_premises(weights, self.spec, batch)
        rule = "advantage" if routing["learner"] == "wpl" else routing["learner"]
        outputs = weights.perceptron("dispatcher.policy", encoded)
        choice = decide(rule, outputs, batch.draws[0], batch.epsilon, batch.labels >= 0)
        episode = Episode(choice.actions, choice)
        if routing["dispatcher"] != "basic":
            episode.reconstruction = dispatchers.reconstruction_losses(
                weights, routing, batch, encoded, choice.actions
            )
        return episode

    def choose(self, batch: Batch, episode: Episode, premises: Tensor | None = None) -> Decision:
        routing, earlier = self.routing, episode.depths
        depth, single = len(earlier), routing["policy"] == "single"
        if routing["storage"] == "table":
            row: Tensor | int = 0 if single else depth
            if routing["learner"] in ("q_learning", "sarsa"):
                row = 0
                for before in earlier:  # The rows are a tree's nodes, level by level.
                    row = row * self.actions + 1 + before.actions * before.taken
            outputs = self.weights["agents.table"][episode.clusters, row]
        else:
            assert premises is not None
            if single:
                place = functional.one_hot(torch.full_like(batch.labels, depth), routing["depth"])
                premises = torch.cat([premises, place], 1)
            of_all = self.weights.perceptron(f"agents.{0 if single else depth}", premises.detach())
            of_all = of_all.unflatten(1, (-1, self.actions + 1))
            outputs = of_all[torch.arange(batch.size), episode.clusters]
        taken = batch.labels >= 0
        if self.recursive and earlier:
            taken = earlier[-1].taken & (earlier[-1].actions != routing["modules"])
        earlier.append(
            decide(routing["learner"], outputs, batch.draws[depth + 1], batch.epsilon, taken)
        )
        return earlier[-1]

    def project(self, batch: Batch, episode: Episode) -> Tensor:
        """The plainest form, for every setting: all modules run, and one's output is kept."""
        routing, mask = self.routing, batch.mask[..., None]

        def per_sentence(numbers: Tensor) -> Tensor:
            return torch.cat([numbers, numbers])[..., None, None]

        x = self.weights["vectors"][batch.padded]
        if episode.dispatch and routing["learner"] == "gumbel":
            x = x * per_sentence(episode.dispatch.scale())
        for depth in range(routing["depth"]):
            shares = x.new_ones(batch.size, 1)
            if self.routed:
                choice = self.choose(batch, episode, (x * mask).sum(1)[: batch.size])
                actions = torch.where(choice.taken, choice.actions, routing["modules"])
                shares = functional.one_hot(actions, self.actions).float()
                if choice.relaxed is not None and routing["gumbel_estimator"] == "scale":
                    x = x * per_sentence(choice.scale())
                elif choice.relaxed is not None:
                    shares = (
                        shares + (choice.relaxed - choice.relaxed.detach()) * choice.taken[:, None]
                    )
            outputs = [
                functional.linear(x, *own) for own in zip(*self.weights.modules(depth), strict=True)
            ]
            if depth + 1 < routing["depth"]:
                outputs = [output.relu() for output in outputs]
            x = (torch.stack([*outputs, x][: self.actions], 1) * per_sentence(shares)).sum(1)
        return (x * mask).sum(1)

    def __call__(self, batch: Batch) -> tuple[Tensor, Episode]:
        episode = self.dispatch(batch)
        if self.routing["encoder"] == "lstm":
            vectors = self.weights["vectors"][batch.padded]
            sums = self.weights.last_states("lstm", vectors, batch.lengths)
        elif self.sums:
            path = [self.choose(batch, episode).actions for _ in range(self.routing["depth"])]
            sums = self.sums(self.weights, batch, path)
        else:
            sums = self.project(batch, episode)
        return self.classify(sums), episode

    def classify(self, sums: Tensor) -> Tensor:
        u, v = sums.chunk(2)
        features = [u, v]
        if self.routing["features"] != "plain":
            features += [(u - v).abs() if self.routing["features"] == "distance" else u - v, u * v]
        return self.weights.perceptron("classifier", torch.cat(features, 1))


def sums_named(form: str) -> Sums | None:
    if form == "compiled":
        return torch.compile(projections.padded_sums, dynamic=True)
    forms = {
        "padded": projections.padded_sums,
        "grouped": projections.grouped_sums,
        "shared": projections.shared_sums,
    }
    return None if form == "plain" else forms[form]
