"""A rank's place among the others, and its device."""

import os
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, distributed


@dataclass(frozen=True)
class World:
    rank: int
    ranks: int
    device: torch.device

    def indices(self, values: list[int]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)

    def largest(self, value: float) -> float:
        """The maximum over ranks. It also waits for them, and for this rank's device."""
        result = torch.tensor(value, dtype=torch.float64, device=self.device)
        if self.ranks > 1:
            distributed.all_reduce(result, distributed.ReduceOp.MAX)
        if self.device.type == "cuda":
            torch.cuda.synchronize()
        return result.item()


def join_world(device_type: str, rendezvous: Path) -> World:
    """Meets the other ranks of RANK and WORLD_SIZE through a file."""
    rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    if device_type == "cpu":
        distributed.init_process_group("gloo", rendezvous.as_uri(), rank=rank, world_size=ranks)
        return World(rank, ranks, torch.device("cpu"))
    if (found := torch.cuda.device_count()) < ranks:
        raise SystemExit(f"it needs a GPU per rank, and this Python's PyTorch sees {found}")
    device = torch.device("cuda", rank)
    torch.cuda.set_device(device)
    # cuDNN's attention makes a plan for each new shape, and here nearly every step has one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    distributed.init_process_group("nccl", rendezvous.as_uri(), rank=rank, world_size=ranks)
    return World(rank, ranks, device)
