"""Times one rank of a peer on saved batches. Rank 0 writes the result as JSON."""

import argparse
import gc
import json
import math
import resource
import time
from pathlib import Path

import torch
from torch import distributed
from torch._dynamo.utils import counters

from layouts import Layout
from peers.trainers import ShardedTrainer, StockTrainer, Trainer
from peers.world import World, join_world
from workload import Workload, read_workload, sorted_by_length


def make_trainer(layout: Layout, workload: Workload, precision: str, world: World) -> Trainer:
    if layout.peer == "stock":
        return StockTrainer(workload, precision, world)
    if layout.peer == "deepspeed":
        from peers.deepspeed_moe import DeepSpeedTrainer  # DeepSpeed is optional.

        return DeepSpeedTrainer(workload, precision, world)
    return ShardedTrainer(layout, workload, precision, world)


def time_steps(trainer: Trainer, workload: Workload, world: World) -> float:
    """The seconds that the batches after the warm-up take, with no compilation among them."""
    plans = [trainer.plan(batch) for batch in workload.batches]
    for plan in plans[: workload.warmup]:
        trainer.step(plan)
    gc.freeze()  # Else a collection would walk all the batches.
    while True:
        graphs = counters["stats"]["unique_graphs"]
        world.largest(0)
        start = time.perf_counter()
        losses = [trainer.step(plan) for plan in plans[workload.warmup :]]
        world.largest(0)
        seconds = time.perf_counter() - start
        if not math.isfinite(losses[-1].item()):
            raise SystemExit("its loss is not finite")
        if not world.largest(counters["stats"]["unique_graphs"] - graphs):
            return seconds


def peak_memory_bytes(world: World) -> int:
    if world.device.type == "cuda":
        return torch.cuda.max_memory_allocated()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batches", type=Path)
    parser.add_argument("layout", type=lambda text: Layout(**json.loads(text)))
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("precision", choices=["fp32", "bf16"])
    parser.add_argument("result", type=Path, help="the ranks also meet through a file beside it")
    args = parser.parse_args()

    workload = read_workload(args.batches)
    if args.layout.peer == "sorted":
        workload = sorted_by_length(workload)
    world = join_world(args.device, args.result.resolve().with_suffix(".rendezvous"))
    trainer = make_trainer(args.layout, workload, args.precision, world)
    seconds = time_steps(trainer, workload, world)
    utterances = sum(len(batch) for batch in workload.batches[workload.warmup :])
    result = {
        "utterances_per_second": utterances / seconds,
        "peak_memory_bytes": int(world.largest(peak_memory_bytes(world))),
    }
    if world.rank == 0:
        args.result.write_text(json.dumps(result))
    # If DDP outlives the group, it joins Gloo's threads while it holds the GIL that they wait for.
    del trainer
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
