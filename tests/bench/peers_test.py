"""The benchmark's peers train the stock model. Run it with PYTHONPATH=bench.

With a folder as its argument, it is instead one rank of the two-rank test.
"""

import dataclasses
import os
import random
import re
import statistics
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

import torch

from balance import place_experts, split_batch
from contenders import rank_environments
from layouts import Layout, estimate_cpu_bytes
from make_corpus import make_rows
from peers.trainers import CLIP_NORM, ShardedTrainer, random_model
from peers.tuned import bucket_spans
from peers.world import World, join_world
from processes import RunError, run_together
from standings import Entry, format_report, make_report
from workload import EncoderShape, Example, ModelShape, Workload, sorted_by_length

ALONE = World(0, 1, torch.device("cpu"))
HYBRID = ModelShape(
    encoder=EncoderShape(50, 16, 4, 2, 24, 32, 0, 1e-5),
    shared_layers=2,
    frozen_embeddings=False,
    dropout=0.0,
    slot_loss_weight=2.0,
    labels=[(d + 2, 2 * d + 1) for d in range(5)],
)
DENSE = dataclasses.replace(HYBRID, shared_layers=4, frozen_embeddings=True, labels=[(7, 5)])
LOW_RANK = dataclasses.replace(HYBRID, expert_rank=4)
ROTARY = {"global_every": 3, "window": 3, "global_theta": 100.0, "local_theta": 10.0}
MPNET = dataclasses.replace(HYBRID.encoder, family="mpnet")
MODERN = dataclasses.replace(HYBRID.encoder, family="modernbert", rotary=ROTARY)
LAYOUTS = [Layout("tuned"), Layout("tuned", buckets=3), Layout("packed")]
LAYOUTS += [Layout("packed", grouped=True)]
if os.environ.get("MODEX_TEST_COMPILE"):  # It takes a minute and a C++ compiler.
    LAYOUTS.append(Layout("packed", compiled=True))


def random_batch(shape: ModelShape, branches: list[int], most_foreign: int) -> list[Example]:
    rng = random.Random(len(branches))
    batch = []
    for _ in range(13):
        ids = [rng.randrange(shape.encoder.vocabulary) for _ in range(rng.randrange(3, 12))]
        words = [(p, n) for p in range(1, len(ids) - 1) for n in range(rng.choice([0, 1, 1, 2]))]
        branch = rng.choice(branches)
        intents, tags = shape.labels[branch]
        others = [b for b in branches if b != branch]
        foreign = rng.choices(others, k=rng.randint(0, most_foreign))
        word_tags = [rng.randrange(tags) for _ in words]
        batch.append(Example(ids, words, word_tags, branch, rng.randrange(intents - 1), foreign))
    return batch


def workloads() -> list[Workload]:
    # The later batches leave experts idle, and the last leaves one of two ranks with none at work.
    mixes = [([0, 1, 2, 3, 4], 2), ([1, 3, 4], 0), ([2], 0)]
    hybrid = [random_batch(HYBRID, branches, foreign) for branches, foreign in mixes]
    dense = [random_batch(DENSE, [0], 0)]
    return [
        Workload(HYBRID, 0, hybrid),
        Workload(DENSE, 0, dense),
        Workload(LOW_RANK, 0, hybrid[:1]),
        Workload(dataclasses.replace(HYBRID, encoder=MPNET), 0, hybrid[:1]),
        Workload(dataclasses.replace(HYBRID, encoder=MODERN), 0, hybrid[:1]),
        Workload(dataclasses.replace(LOW_RANK, encoder=MODERN), 0, hybrid[:1]),
    ]


def check_against_stock(layout: Layout, workload: Workload, world: World) -> None:
    """The loss, the clipped gradients, and which weights have none, over several steps."""
    stock = random_model(workload.model, world)
    for weight in stock.parameters():
        weight.data.add_(0.1 * torch.randn_like(weight))  # No two experts are alike.
    trainer = ShardedTrainer(layout, workload, "fp32", world)
    grads: dict[str, torch.Tensor | None] = {}

    def keep_grads(*_: object) -> None:  # The fused kernel has clipped them in place.
        for name, weight in trainer.stock.named_parameters():
            grads[name] = None if weight.grad is None else weight.grad.clone()

    trainer.optimizer.register_step_post_hook(keep_grads)
    for batch in workload.batches:
        trainer.stock.load_state_dict(stock.state_dict(), strict=False)
        loss = trainer.step(trainer.plan(batch))
        if world.ranks > 1:
            torch.distributed.all_reduce(loss)
        stock.zero_grad()
        expected = stock(batch, workload.model.slot_loss_weight)
        expected.backward()
        torch.nn.utils.clip_grad_norm_(stock.parameters(), CLIP_NORM)
        torch.testing.assert_close(loss, expected.detach())
        expected_grads = {name: stock.get_parameter(name).grad for name in grads}
        torch.testing.assert_close(grads, expected_grads, rtol=1e-4, atol=1e-6)


def check_all_layouts(world: World) -> None:
    for workload in workloads():
        for layout in LAYOUTS:
            check_against_stock(layout, workload, world)


class PeersTest(unittest.TestCase):
    def test_one_process_equals_stock(self) -> None:
        check_all_layouts(ALONE)

    def test_the_stock_model_computes_as_each_family_does(self) -> None:
        batch = random_batch(DENSE, [0], 0)[:1]
        ids = batch[0].ids = list(range(2, 14))
        seen: list[torch.Tensor] = []
        for encoder in (DENSE.encoder, MPNET, MODERN):
            stock = random_model(dataclasses.replace(DENSE, encoder=encoder), ALONE)
            for weight in stock.parameters():
                weight.data.add_(0.1 * torch.randn_like(weight))
            stock.branches[0].intent.register_forward_pre_hook(lambda _, x: seen.append(x[0]))
            stock(batch)
            expected = stock.encoder(torch.tensor([ids])).last_hidden_state.mean(1)
            torch.testing.assert_close(seen.pop(), expected)

    def test_two_ranks_equal_stock(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            output = run_together([sys.executable, __file__, folder], rank_environments(2), 600)
        self.assertEqual(output.count("equal"), 2)

    def test_bf16_follows_fp32(self) -> None:
        """On a GPU, this is what checks the variable-length and grouped kernels."""

        def gradient(layout: Layout, precision: str, world: World) -> torch.Tensor:
            trainer = ShardedTrainer(layout, workload, precision, world)
            trainer.step(trainer.plan(workload.batches[0]))
            means = [trainer.optimizer.state[w]["exp_avg"] for w in trainer.shared + trainer.owned]
            return torch.cat([mean.flatten() for mean in means])

        workload = workloads()[0]
        devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
        for world in (World(0, 1, torch.device(device)) for device in devices):
            exact = gradient(Layout("tuned"), "fp32", world)
            for layout in LAYOUTS:
                error = (gradient(layout, "bf16", world) - exact).norm() / exact.norm()
                self.assertLess(error.item(), 0.02, layout)

    def test_buckets_pad_least(self) -> None:
        self.assertEqual(bucket_spans([2, 3, 3, 4, 9, 10], 2), [4, 4, 4, 4, 10, 10])
        self.assertEqual(bucket_spans([2, 3, 10], 1), [10, 10, 10])
        self.assertEqual(bucket_spans([2, 3], 4), [2, 3])

    def test_sorting_regroups_only_the_timed_utterances(self) -> None:
        workload = dataclasses.replace(workloads()[0], warmup=1)
        first, short, long = sorted_by_length(workload).batches
        self.assertEqual(first, workload.batches[0])
        self.assertCountEqual(short + long, workload.batches[1] + workload.batches[2])
        self.assertLessEqual(max(len(e.ids) for e in short), min(len(e.ids) for e in long))

    def test_ranks_get_level_shares(self) -> None:
        workload = workloads()[0]
        tokens = [sum(len(e.ids) for e in share) for share in split_batch(workload.batches[1], 2)]
        self.assertLessEqual(max(tokens) - min(tokens), 4)
        self.assertEqual(set(place_experts(workload, 2)), {0, 1})


class HarnessTest(unittest.TestCase):
    def test_a_failed_rank_ends_the_others(self) -> None:
        script = "import os, time; time.sleep(600 * int(os.environ['RANK'])); exit(3)"
        with self.assertRaisesRegex(RunError, "exit status 3"):
            run_together([sys.executable, "-c", script], rank_environments(2), 600)

    def test_time_limit(self) -> None:
        with self.assertRaisesRegex(RunError, "time limit"):
            run_together(["sleep", "600"], [{}], 0.1)

    def test_replicated_xlmr_needs_twice_its_weights_and_moments(self) -> None:
        encoder = EncoderShape(250002, 768, 12, 12, 3072, 514, 2, 1e-5)
        workload = workloads()[0]
        workload.model = ModelShape(encoder, 6, True, 0.1, 1.0, [(4, 17)] * 18)
        self.assertGreater(estimate_cpu_bytes(Layout("stock", 2), workload), 2 * 16 * 570e6)
        self.assertLess(estimate_cpu_bytes(Layout("packed", 2), workload), 14e9)

    def test_report_compares_the_same_rounds(self) -> None:
        def runs(*speeds: float) -> list[dict[str, float]]:
            return [{"utterances_per_second": s, "peak_memory_bytes": 1e9} for s in speeds]

        setting = {"device": "cpu", "precision": "fp32", "communicator": "mpi", "ranks": 2}
        flops = {"ceiling_share": 0.5, "flops_per_second": 1, "ceiling_flops_per_second": 2}
        entries = [Entry(Layout("stock"), runs(60)), Entry(Layout("stock", 2), runs(90, 40, 50))]
        entries.append(Entry(Layout("deepspeed"), problem="not installed"))
        report = make_report([run | setting | flops for run in runs(180, 90, 100)], entries)
        self.assertEqual(report["best"]["stock"]["modex_ratio"], 2)
        self.assertEqual(report["layouts"][0]["modex_ratio"], 3)
        self.assertIn("not installed", format_report(report))


class CorpusTest(unittest.TestCase):
    def test_it_resembles_slurp(self) -> None:
        rows = [row for row in make_rows(18, 11514, seed=1) if row["partition"] == "train"]
        self.assertEqual(len(rows), 11514)
        lengths = [len(row["utt"].split()) for row in rows]
        self.assertAlmostEqual(statistics.mean(lengths), 6.9, delta=0.15)
        self.assertAlmostEqual(statistics.stdev(lengths), 3.3, delta=0.15)
        sizes = Counter(row["scenario"] for row in rows).values()
        self.assertEqual(len(sizes), 18)
        self.assertAlmostEqual(max(sizes) / min(sizes), 8, delta=1.5)
        for row in rows:
            self.assertEqual(re.sub(r"\[\w+ : (.*?)\]", r"\1", row["annot_utt"]), row["utt"])

    def test_every_domain_is_trained(self) -> None:
        rows = make_rows(180, 180, seed=1)
        self.assertEqual(len({r["scenario"] for r in rows if r["partition"] == "train"}), 180)

    def test_the_seed_decides(self) -> None:
        first, again, other = (list(make_rows(3, 50, seed)) for seed in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)


if __name__ == "__main__":
    torch.set_num_threads(1)
    if len(sys.argv) == 2 and Path(sys.argv[1]).is_dir():
        check_all_layouts(join_world("cpu", Path(sys.argv[1]) / "rendezvous"))
        torch.distributed.destroy_process_group()
        print("equal")
    else:
        unittest.main()
