"""A BERT encoder whose upper layers have experts, on modex's tensors."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as functional
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from routing_peer.all_paths import fixed_path, mixture_losses
from routing_peer.batches import Batch
from routing_peer.learners import decide
from routing_peer.network import Episode, Network
from routing_peer.weights import Weights

Map = tuple[Tensor, Tensor]


class TokenBatch(Batch):
    """Each pair is one sequence, shortest first. Rows are its tokens, and perhaps padding."""

    def __init__(
        self, step: dict[str, Any], network: dict[str, Any], actions: int, device: str, form: str
    ):
        pairs = sorted(step["pairs"], key=lambda pair: len(pair["premise"] + pair["hypothesis"]))
        super().__init__(step | {"pairs": pairs}, network, actions, device)
        sequences = [torch.tensor(pair["premise"] + pair["hypothesis"]) for pair in pairs]
        ids = pad_sequence(sequences, batch_first=True).to(device)
        premises, hypotheses = self.lengths[:, None].chunk(2)
        places = torch.arange(ids.size(1), device=device).expand_as(ids)
        self.real = places < premises + hypotheses
        self.has_padding = form in ("plain", "padded")
        kept = torch.ones_like(self.real) if self.has_padding else self.real
        self.ids, self.places, self.types = (
            ids[kept],
            places[kept],
            (places >= premises)[kept].int(),
        )
        self.owners = kept.nonzero()[:, 0]
        self.rows = kept.flatten().nonzero()[:, 0]
        self.shares = (self.real / (premises + hypotheses))[kept][:, None]
        self.runs = list(Counter(map(len, sequences)).items()) if form == "by_length" else []

    def pool(self, x: Tensor) -> Tensor:
        sums = torch.zeros(self.size, x.size(1), device=x.device)
        return sums.index_add(0, self.owners, x * self.shares)

    def attend(self, qkv: Tensor, heads: int) -> Tensor:
        def of_block(block: Tensor, count: int, mask: Tensor | None) -> Tensor:
            parts = block.view(count, len(block) // count, 3, heads, -1).transpose(1, 3).unbind(2)
            mixed = functional.scaled_dot_product_attention(parts[0], parts[1], parts[2], mask)
            return mixed.transpose(1, 2).reshape(len(block), -1)

        if self.runs:
            blocks = qkv.split([length * count for length, count in self.runs])
            counts = (count for _, count in self.runs)
            return torch.cat([of_block(b, n, None) for b, n in zip(blocks, counts, strict=True)])
        if self.has_padding:
            return of_block(qkv, self.size, self.real[:, None, None])
        padded = qkv.new_zeros(self.real.numel(), qkv.size(1)).index_copy_(0, self.rows, qkv)
        return of_block(padded, self.size, self.real[:, None, None]).index_select(0, self.rows)


def feed_forward(x: Tensor, up: Map, down: Map) -> Tensor:
    return functional.linear(functional.gelu(functional.linear(x, *up)), *down)


def add_and_norm(x: Tensor, y: Tensor, norm: Map, epsilon: float) -> Tensor:
    return functional.layer_norm(x + y, x.shape[1:], norm[0], norm[1], epsilon)


class Transformer(Network):
    """In the form `plain`, every expert runs on every row, and one's output is kept."""

    def __init__(self, weights: Weights, spec: dict[str, Any], form: str) -> None:
        super().__init__(weights, spec, None)
        self.form, self.shape = form, spec["transformer"]["shape"]
        if self.shape.get("family", "bert") != "bert":
            raise ValueError("the peer has only BERT's layers")
        self.shared = self.shape["layers"] - self.routing["depth"]

        def prepared(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
            return torch.compile(function, dynamic=True) if form == "compiled" else function

        self.feed_forward, self.add_and_norm = prepared(feed_forward), prepared(add_and_norm)

    def pair(self, name: str) -> Map:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def network(self, name: str, x: Tensor) -> Tensor:
        return self.feed_forward(x, self.pair(f"{name}.up"), self.pair(f"{name}.down"))

    def experts(self, layer: str, x: Tensor, choices: Tensor) -> Tensor:
        names = [f"expert.{number}.{layer}" for number in range(self.routing["modules"])]
        if self.form == "plain":
            outputs = torch.stack([self.network(name, x) for name in names])
            return outputs[choices, torch.arange(len(x))]
        order = choices.argsort(stable=True)
        groups = x.index_select(0, order).split(choices.bincount(minlength=len(names)).tolist())
        outputs = torch.cat([self.network(n, g) for n, g in zip(names, groups, strict=True)])
        return outputs.index_select(0, order.argsort())

    def layer(self, batch: TokenBatch, number: int, x: Tensor, actions: Tensor | None) -> Tensor:
        name, epsilon = f"layer.{number}", self.shape["norm_epsilon"]
        mixed = batch.attend(self.weights.linear(f"{name}.qkv", x), self.shape["heads"])
        mixed = self.weights.linear(f"{name}.attention_output", mixed)
        x = self.add_and_norm(x, mixed, self.pair(f"{name}.attention_norm"), epsilon)
        y = (
            self.network(name, x)
            if actions is None
            else self.experts(name, x, actions[batch.owners])
        )
        return self.add_and_norm(x, y, self.pair(f"{name}.output_norm"), epsilon)

    def trunk(self, batch: TokenBatch) -> Tensor:
        weights = self.weights
        others = weights["embeddings.positions"][batch.places]
        others = others + weights["embeddings.segment"][batch.types]
        words, norm = weights["embeddings.words"][batch.ids], self.pair("embeddings.norm")
        x = add_and_norm(words, others, norm, self.shape["norm_epsilon"])
        for number in range(self.shared):
            x = self.layer(batch, number, x, None)
        return x

    def head(self, name: str, batch: TokenBatch, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return self.weights.perceptron(name, batch.pool(x))

    def __call__(self, batch: Batch) -> tuple[Tensor, Episode]:
        assert isinstance(batch, TokenBatch)
        x, episode, routing = self.trunk(batch), Episode(batch.signatures), self.routing
        if routing["dispatcher"] == "basic":
            rule = "advantage" if routing["learner"] == "wpl" else routing["learner"]
            outputs = self.head("dispatcher.policy", batch, x)
            choice = decide(rule, outputs, batch.draws[0], batch.epsilon, batch.labels >= 0)
            episode = Episode(choice.actions, choice)
        for depth in range(routing["depth"]):
            pooled = batch.pool(x) if routing["storage"] == "network" else None
            x = self.layer(
                batch, self.shared + depth, x, self.choose(batch, episode, pooled).actions
            )
        return self.head("classifier", batch, x), episode

    def all_paths_losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        assert isinstance(batch, TokenBatch)
        states, routing = self.trunk(batch), self.routing

        def losses_of(agents: Tensor) -> Tensor:
            x = states
            for depth, path in enumerate(fixed_path(agents, routing["modules"], routing["depth"])):
                x = self.layer(batch, self.shared + depth, x, path)
            logits = self.head("classifier", batch, x)
            return functional.cross_entropy(logits, batch.labels, reduction="none")

        if routing["dispatcher"] != "basic":
            losses = losses_of(batch.signatures)
            return losses, losses
        q = self.head("dispatcher.policy", batch, states)[:, :-1].softmax(1)
        return mixture_losses(q, losses_of, routing["balance"])
