"""modex and PyTorch's autograd take the same steps, for every dispatcher, learner and layout.

Run it as PYTHONPATH=bench python routing_test.py MODEX MPIRUN.
"""

import json
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from safetensors.torch import load_file

from routing_peer.trainer import Trainer
from routing_peer.weights import Weights

ROOT = Path(__file__).resolve().parents[2]
MODEX, MPIRUN = sys.argv[1:3]
# Plain descent leaves each weight's change in proportion to its gradients.
COMMON = """
    train.optimizer=sgd train.learning_rate=0.2 train.warmup=0 train.batch_size=23
    routing.width=12 routing.lstm_width=9 routing.classifier_width=16 routing.clusters=4
    routing.autoencoder.width=10 routing.autoencoder.bottleneck=3 routing.autoencoder.words=40
    routing.collaboration=-0.7 routing.collaboration_window=50 parallel.threads=1 device=cpu
"""
# So many words are dropped that premises start with unknown ones, whose states tie for the maximum.
ALL_PATHS = "dispatcher=basic learner=all_paths clusters=5 balance=0.5 train.word_dropout=100"
# Each has its ranks, and its keys; those without a dot are of the routing section.
CASES = [
    (1, "dispatcher=none encoder=lstm features=distance"),
    (1, "dispatcher=none depth=0 features=plain classifier_width=0"),
    (1, "dispatcher=none policy=single layout=recursive learner=q_learning"),
    (1, "dispatcher=none policy=per_decision pass=true learner=actor_critic"),
    (1, "dispatcher=signature learner=sarsa layout=recursive reward=negative_loss"),
    (2, "dispatcher=kmeans learner=wpl features=difference"),
    (1, "dispatcher=agglomerative learner=reinforce storage=network depth=1"),
    (3, "dispatcher=basic train.optimizer=adamw train.learning_rate=0.003 train.weight_decay=0.1"),
    (1, "dispatcher=basic learner=gumbel pass=true train.clip_norm=0.1"),
    (1, "dispatcher=ae learner=gumbel gumbel_estimator=straight_through layout=recursive"),
    (1, "dispatcher=ae_attention learner=q_learning autoencoder.linear=true"),
    (1, "dispatcher=ae_onehot autoencoder.normalize=false autoencoder.alpha=0.2"),
    *((ranks, ALL_PATHS) for ranks in (1, 2, 3)),
    (1, "dispatcher=ae learner=all_paths modules=2 depth=2 balance=3"),
    (1, "dispatcher=ae_seq learner=all_paths"),
    (1, "dispatcher=signature learner=all_paths"),
    (2, "dispatcher=ae_seq learner=actor_critic"),
]


def train_with_modex(folder, number):
    ranks, keys = CASES[number]
    file = folder / f"{number}.json"
    command = [MODEX, "bench", ROOT / "configs/sci-paper.yaml", "--json", "--steps=6", "--warmup=0"]
    command += [f"--save-batches={file}", f"data.path={folder / 'pairs.h5'}", *COMMON.split()]
    command += [key if key.startswith("train.") else f"routing.{key}" for key in keys.split()]
    if ranks > 1:
        command = [MPIRUN, "--oversubscribe", "--bind-to", "none", "-n", str(ranks), *command]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return file, json.loads(done.stdout)


class SameSteps(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        torch.set_num_threads(1)
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        source = ROOT / "examples/implicatives.jsonl"
        command = [MODEX, "data", "import", source, "--out", folder / "pairs.h5"]
        subprocess.run(command, check=True, capture_output=True)
        with ThreadPoolExecutor(2) as pool:
            cls.runs = list(pool.map(lambda n: train_with_modex(folder, n), range(len(CASES))))

    def check(self, file, figures, form):
        trainer = Trainer(file, form)
        steps = [trainer.step(batch) for batch in trainer.batches]
        expected = list(zip(figures["losses"], figures["grad_norms"], strict=True))
        torch.testing.assert_close(steps, expected, rtol=1e-4, atol=0)
        first, last = (
            Weights(load_file(f"{file}.{when}.safetensors"), trainer.spec)
            for when in ("first", "last")
        )
        for name, weight in trainer.weights.items():
            change, error = (weight - first[name]).norm(), (weight - last[name]).norm()
            self.assertLessEqual(error, 2e-3 * change + 2e-7 * weight.norm() + 1e-8, name)

    def test_every_setting(self):
        for case, run in zip(CASES, self.runs, strict=True):
            with self.subTest(case):
                self.check(*run, "plain")

    def test_all_paths_and_word_dropout_do_not_depend_on_the_ranks(self):
        (file, figures), *others = (
            run for (_, keys), run in zip(CASES, self.runs, strict=True) if keys == ALL_PATHS
        )
        self.assertEqual([own["ranks"] for _, own in others], [2, 3])
        for other_file, other in others:
            self.assertEqual(other_file.read_text(), file.read_text())
            torch.testing.assert_close(other["losses"], figures["losses"], rtol=1e-5, atol=0)

    def test_the_benchmarks_forms(self):
        for form in ("padded", "grouped", "shared"):
            with self.subTest(form):
                self.check(*self.runs[-1], form)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
