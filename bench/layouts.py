"""The ways that each peer can be run, and about how much memory each needs."""

from dataclasses import dataclass

from balance import tokens_by_branch
from workload import Example, Workload

PEERS = ("stock", "tuned", "sorted", "packed", "deepspeed")
INTERPRETER_BYTES = 500_000_000
FRAGMENTATION = 1.5  # Activations change size every step, and leave gaps in the heap.


@dataclass(frozen=True)
class Layout:
    peer: str
    ranks: int = 1
    buckets: int = 1  # Of tuned and sorted.
    compiled: bool = False  # Of packed.
    grouped: bool = False  # Whether one grouped GEMM serves all of a rank's experts.

    @property
    def bucketed(self) -> bool:
        return self.peer in ("tuned", "sorted")

    def __str__(self) -> str:
        spread = "DDP" if self.peer == "stock" else "experts sharded"
        parts = [f"{spread} on {self.ranks} ranks" if self.ranks > 1 else "one process"]
        if self.bucketed:
            parts.append(f"{self.buckets} bucket{'s' * (self.buckets > 1)}")
        if self.peer == "packed":
            parts.append("compiled" if self.compiled else "eager")
        if self.grouped:
            parts.append("grouped GEMM")
        return ", ".join(parts)


def layouts_of(peer: str, ranks: int, device: str, precision: str) -> list[Layout]:
    # A CPU has a plain loop behind its grouped GEMM, and a GPU's takes only bf16.
    groupings = [False, True] if (device, precision) == ("cuda", "bf16") else [False]
    # A bucket saves padding but costs kernel launches, which weigh more on a GPU.
    bucket_counts = [1, 3] if device == "cuda" else [4]
    layouts = []
    for n in sorted({1, ranks}):
        if peer == "tuned":
            layouts += [Layout(peer, n, b, grouped=g) for b in bucket_counts for g in groupings]
        elif peer == "sorted":
            # A few batches, unlike a corpus, still mix lengths once they are sorted.
            layouts += [Layout(peer, n, 2, grouped=g) for g in groupings]
        elif peer == "packed":
            layouts += [
                Layout(peer, n, compiled=c, grouped=g) for c in (False, True) for g in groupings
            ]
        else:
            layouts.append(Layout(peer, n))
    return layouts


def activation_floats(layout: Layout, workload: Workload, batch: list[Example]) -> int:
    model, encoder = workload.model, workload.model.encoder
    by_branch = tokens_by_branch(batch, len(model.labels))
    trunk, routed = sum(len(e.ids) for e in batch), sum(by_branch)
    if layout.peer == "stock":
        longest = max(len(e.ids) for e in batch)
        trunk, routed = longest * len(batch), longest * sum(len(e.branches) for e in batch)
    # DeepSpeed pads every expert to the busiest one's tokens.
    in_experts = max(by_branch) * len(by_branch) if layout.peer == "deepspeed" else routed
    attention = 12 * encoder.width
    feed_forward = 2 * (encoder.width + encoder.up_width(encoder.inner_width))
    lower = trunk * (attention + feed_forward)
    upper = routed * attention + in_experts * feed_forward
    return model.shared_layers * lower + (encoder.layers - model.shared_layers) * upper


def estimate_cpu_bytes(layout: Layout, workload: Workload) -> int:
    """What all of the layout's ranks need together, when they train on the CPU."""
    model, encoder = workload.model, workload.model.encoder
    embeddings = (encoder.vocabulary + encoder.positions) * encoder.width
    per_unit = encoder.width * (encoder.up_width(1) + 1)
    feed_forward = per_unit * encoder.inner_width
    shared = encoder.layers * 4 * encoder.width**2 + model.shared_layers * feed_forward
    upper = encoder.layers - model.shared_layers
    shared += upper * feed_forward if model.expert_rank else 0
    experts = len(model.labels) * upper * (per_unit * model.expert_rank or feed_forward)
    trained = layout.ranks * shared + (layout.ranks if layout.peer == "stock" else 1) * experts
    # A trained weight comes with a gradient and two moments.
    floats = 4 * trained + layout.ranks * embeddings * (1 if model.frozen_embeddings else 4)
    if layout.peer == "deepspeed":
        floats += trained  # It reduces gradients in flattened copies.
    activations = max(activation_floats(layout, workload, batch) for batch in workload.batches)
    return 4 * (floats + int(FRAGMENTATION * activations)) + layout.ranks * INTERPRETER_BYTES
