"""A model's tensors under modex's names, and the plain layers that use them."""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as functional
from safetensors.torch import load_file
from torch import Tensor


def load_weights(stem: str, device: str = "cpu") -> dict[str, Tensor]:
    """Those of all ranks."""
    files = sorted(Path(stem).parent.glob(f"{Path(stem).name}.*safetensors"))
    return {name: tensor for file in files for name, tensor in load_file(file, device).items()}


class Weights(dict[str, Tensor]):
    """A depth's modules are stacked, as `modules.DEPTH.weight` and `.bias`."""

    def __init__(self, tensors: dict[str, Tensor], network: dict[str, Any]) -> None:
        super().__init__({n: t for n, t in tensors.items() if not n.startswith("modules.")})
        for name in tensors:
            if name.startswith("modules.") and name.split(".")[2] == "0":
                _, depth, _, kind = name.split(".")
                modules = range(network["routing"]["modules"])
                parts = [tensors[f"modules.{depth}.{module}.{kind}"] for module in modules]
                self[f"modules.{depth}.{kind}"] = torch.stack(parts)
        frozen = {"first_vectors", "centroids"} | (
            set() if network["learns_vectors"] else {"vectors"}
        )
        for name, tensor in self.items():
            tensor.requires_grad_(name not in frozen and not name.startswith("embeddings."))

    @property
    def fixed_vectors(self) -> Tensor:
        return self.get("first_vectors", self["vectors"])

    def modules(self, depth: int) -> tuple[Tensor, Tensor]:
        """A recursive network has only the first depth's."""
        name = f"modules.{depth if f'modules.{depth}.bias' in self else 0}"
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self[f"{name}.weight"], self[f"{name}.bias"])

    def perceptron(self, name: str, x: Tensor) -> Tensor:
        if f"{name}.hidden.weight" in self:
            x = self.linear(f"{name}.hidden", x).relu()
        return self.linear(f"{name}.output", x)

    def states(self, name: str, padded: Tensor, first: Tensor | None = None) -> Tensor:
        """By the fused operation behind nn.LSTM, which on a CPU is fastest with padding."""
        recurrent, bias = self[f"{name}.recurrent"], self[f"{name}.input.bias"]
        zeros = padded.new_zeros(1, len(padded), recurrent.size(1))
        tensors = [self[f"{name}.input.weight"], recurrent, bias, torch.zeros_like(bias)]
        start = [zeros if first is None else first[None], zeros]
        return torch.lstm(padded, start, tensors, True, 1, 0.0, True, False, True)[0]

    def last_states(self, name: str, padded: Tensor, lengths: Tensor) -> Tensor:
        return self.states(name, padded)[
            torch.arange(len(padded), device=padded.device), lengths - 1
        ]
