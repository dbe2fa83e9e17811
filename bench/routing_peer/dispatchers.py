"""The learned dispatchers."""

from typing import Any

import torch
import torch.nn.functional as functional
from torch import Tensor

from routing_peer.batches import Batch
from routing_peer.weights import Weights


def encode_premises(weights: Weights, network: dict[str, Any], batch: Batch) -> Tensor:
    kind = network["routing"]["dispatcher"]
    vectors = weights.fixed_vectors[batch.premises]
    mask = batch.mask[: batch.size, : vectors.size(1), None]
    if kind in ("basic", "ae_seq"):
        if network["routing"]["learner"] == "all_paths":
            states = weights.states("dispatcher.encoder", vectors)
            return states.masked_fill(mask == 0, -1).amax(1)
        return weights.last_states("dispatcher.encoder", vectors, batch.lengths[: batch.size])
    if kind == "ae_onehot":
        words = weights["dispatcher.policy.hidden.weight"].size(1)
        known = batch.premises * (batch.premises < words)
        return vectors.new_zeros(batch.size, words).scatter_add_(1, known, mask[..., 0].float())
    if kind == "ae_attention":
        vectors = vectors * weights.linear("dispatcher.attention", vectors).sigmoid()
    return (vectors * mask).sum(1)


def rebuild(weights: Weights, routing: dict[str, Any], encoded: Tensor, clusters: Tensor) -> Tensor:
    count, narrow = routing["clusters"], routing["autoencoder"]["bottleneck"]
    plain = routing["autoencoder"]["linear"]

    def layer(name: str, x: Tensor, activate: bool) -> Tensor:
        if plain:
            return functional.linear(x, weights[f"autoencoder.{name}.weight"])
        y = weights.linear(f"autoencoder.{name}", x)
        return y.relu() if activate else y

    own = functional.one_hot(clusters, count).float()
    inner = layer("narrow", layer("project", encoded, True), True).unflatten(1, (count, narrow))
    inner = torch.cat([(inner * own[..., None]).flatten(1), own * (not plain)], 1)
    return layer("restore", layer("widen", inner, False), False)


def reconstruction_losses(
    weights: Weights, routing: dict[str, Any], batch: Batch, encoded: Tensor, clusters: Tensor
) -> Tensor:
    if routing["dispatcher"] != "ae_seq":
        target = encoded.detach()
        return (rebuild(weights, routing, target, clusters) - target).square().mean(1)
    lengths = batch.lengths[: batch.size]
    end = weights["autoencoder.next_word.weight"].size(0) - 1
    given = weights.fixed_vectors[functional.pad(batch.premises, (1, 0))]
    states = weights.states(
        "autoencoder.decoder", given, rebuild(weights, routing, encoded, clusters)
    )
    wanted = functional.pad(batch.premises * (batch.premises < end), (0, 1))
    wanted = wanted.scatter(1, lengths[:, None], end)
    real = torch.arange(wanted.size(1), device=wanted.device) <= lengths[:, None]
    logits = weights.linear("autoencoder.next_word", states[real])
    losses = functional.cross_entropy(logits, wanted[real], reduction="none")
    sums = losses.new_zeros(batch.size).index_add(0, torch.repeat_interleave(lengths + 1), losses)
    return sums / (lengths + 1)
