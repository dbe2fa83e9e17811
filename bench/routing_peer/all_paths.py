"""The learner that runs every path, written as its loss is."""

from collections.abc import Callable

import torch
import torch.nn.functional as functional
from torch import Tensor

from routing_peer import dispatchers
from routing_peer.batches import Batch
from routing_peer.network import Network
from routing_peer.projections import padded_sums


def fixed_path(agents: Tensor, modules: int, depth: int) -> list[Tensor]:
    first, *others = (agents // modules**place % modules for place in range(depth))
    return [first, *((first + digit) % modules for digit in others)]


def mixture_losses(
    q: Tensor, losses_of: Callable[[Tensor], Tensor], balance: float
) -> tuple[Tensor, Tensor]:
    """`losses_of` gives each example's loss on the path of its agent."""
    examples, count = q.shape
    agents = torch.arange(count, device=q.device).expand(examples, count)
    own = torch.stack([losses_of(column) for column in agents.unbind(1)], 1)
    losses, mean = -(q * (-own).exp()).sum(1).log(), q.mean(0)
    uneven = (mean * (count * mean).log()).sum()
    return losses, losses + (q.detach() * own).sum(1) / 2 + balance * uneven


def all_paths_losses(network: Network, batch: Batch) -> tuple[Tensor, Tensor]:
    """Each example's classification loss, and that with the other terms."""
    weights, routing = network.weights, network.routing

    def losses_of(agents: Tensor) -> Tensor:
        path = fixed_path(agents, routing["modules"], routing["depth"])
        logits = network.classify((network.sums or padded_sums)(weights, batch, path))
        return functional.cross_entropy(logits, batch.labels, reduction="none")

    if "dispatcher.policy.output.weight" not in weights:
        losses = losses_of(network.dispatch(batch).clusters)
        return losses, losses
    count = routing["clusters"]
    encoded = dispatchers.encode_premises(weights, network.spec, batch)
    q = weights.perceptron("dispatcher.policy", encoded)[:, :count].softmax(1)
    losses, total = mixture_losses(q, losses_of, routing["balance"])
    if routing["dispatcher"] != "basic":
        total = total + dispatchers.reconstruction_losses(
            weights, routing, batch, encoded, q.argmax(1)
        )
    return losses, total
