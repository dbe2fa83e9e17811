"""A routed transformer on sentence pairs, beside PyTorch and transformers, and on any ranks.

Run it as PYTHONPATH=bench python routed_transformer_test.py MODEX MPIRUN.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer, processors
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedTokenizerFast

from routing_peer.trainer import Trainer
from routing_peer.weights import Weights, load_weights

ROOT = Path(__file__).resolve().parents[2]
MODEX, MPIRUN = sys.argv[1:3]
SMALL = Path(MODEX).parent / "reference/small"
CONFIG = ROOT / "configs/pairs-minilm.yaml"
# Plain descent leaves each weight's change in proportion to its gradients.
COMMON = f"""
    model.encoder={SMALL / "bert"} model.dropout=0 precision=fp32 device=cpu parallel.threads=1
    train.optimizer=sgd train.learning_rate=0.05 train.warmup=0 train.batch_size=7
    train.head_lr_scale=2 train.expert_lr_scale=3 routing.learner=advantage routing.depth=2
    routing.dispatcher=basic routing.modules=4 routing.clusters=4 routing.classifier_width=8
    routing.collaboration=-0.7 routing.collaboration_window=50 routing.balance=0.5
"""
ALL_PATHS = "routing.learner=all_paths"
LAYOUTS = [(1, ""), (2, ""), (3, ""), (4, "parallel.replicas=2")]
OTHERS = [
    (2, "routing.dispatcher=none"),
    (3, "routing.dispatcher=none routing.policy=per_decision routing.learner=reinforce"),
    (2, "routing.dispatcher=signature routing.learner=q_learning routing.depth=3"),
    (2, f"routing.dispatcher=signature {ALL_PATHS}"),
    # The third rank has no pairs, and each expert has copies.
    (
        3,
        "routing.storage=network routing.learner=actor_critic train.batch_size=2 routing.modules=2",
    ),
    (2, "train.optimizer=adamw train.learning_rate=0.001 train.weight_decay=0.1"),
]
PAIRS = [
    ("Ann managed to leave", "Ann left"),
    ("a cat failed to sit on the mat", "no cat sat [SEP]"),
    ("he forgot to pay " * 300, "he paid"),
    ("they tried " * 400, "they won " * 300),
    ("we left " * 300, "we left " * 300),
]


def run_modex(ranks, *arguments, status=0, text=""):
    launcher = [MPIRUN, "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]
    command = [*(launcher if ranks > 1 else []), MODEX, *arguments]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=200)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


class PairsTest(unittest.TestCase):
    def setUp(self):
        torch.set_num_threads(1)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        os.environ["MODEX_CACHE"] = str(self.folder / "cache")
        self.store = self.folder / "pairs.h5"
        run_modex(1, "data", "generate", "--rows=200", "--out", self.folder / "pairs.jsonl")
        run_modex(1, "data", "import", self.folder / "pairs.jsonl", "--out", self.store)

    def config(self, keys=""):
        return [CONFIG, f"data.path={self.store}", *COMMON.split(), *keys.split()]

    def bench(self, ranks, keys, steps):
        file = Path(tempfile.mkdtemp(dir=self.folder)) / "batches.json"
        options = ["--json", f"--steps={steps}", "--warmup=0", f"--save-batches={file}"]
        return file, json.loads(run_modex(ranks, "bench", *options, *self.config(keys)))

    def bench_all(self, cases, steps):
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(lambda case: self.bench(*case, steps), cases))


class SameSteps(PairsTest):
    def check(self, runs, form="plain", tolerance=2e-3):
        """All the runs are of the same steps."""
        trainer = Trainer(runs[0][0], form)
        steps = [trainer.step(batch) for batch in trainer.batches]
        for file, figures in runs:
            expected = list(zip(figures["losses"], figures["grad_norms"], strict=True))
            torch.testing.assert_close(steps, expected, rtol=1e-4, atol=0)
            torch.testing.assert_close(figures["losses"], runs[0][1]["losses"], rtol=1e-5, atol=0)
            first, last = (load_weights(f"{file}.{when}") for when in ("first", "last"))
            self.assertEqual(last.keys(), trainer.weights.keys())
            for name, weight in trainer.weights.items():
                change, error = (weight - first[name]).norm(), (weight - last[name]).norm()
                self.assertLessEqual(error, tolerance * change + 2e-7 * weight.norm() + 1e-8, name)

    def test_gradients_in_every_layout(self):
        for learner in ("", ALL_PATHS):
            # At this rate, a step's change is the gradient, well above the weights' rounding.
            keys = f"{learner} train.learning_rate=1 train.clip_norm=0"
            runs = self.bench_all([(ranks, f"{keys} {layout}") for ranks, layout in LAYOUTS], 1)
            self.check(runs, tolerance=1e-4)

    def test_twenty_losses_in_every_layout(self):
        for learner in ("", ALL_PATHS):
            self.check(self.bench_all([(n, f"{learner} {layout}") for n, layout in LAYOUTS], 20))

    def test_other_policies(self):
        for case, run in zip(OTHERS, self.bench_all(OTHERS, 6), strict=True):
            with self.subTest(case):
                self.check([run], tolerance=0.1 if "adamw" in case[1] else 2e-3)

    def test_the_benchmarks_forms(self):
        run = self.bench(1, "", 3)
        for form in ("padded", "packed", "by_length"):
            with self.subTest(form):
                self.check([run], form)

    def test_each_rank_holds_its_own_experts_and_sends_what_plan_says(self):
        for ranks, layout in LAYOUTS[1::2]:
            keys = f"{ALL_PATHS} {layout}"
            file, counted = self.bench(ranks, keys, 3)
            options = ["--json", "--steps=3", f"--ranks={ranks}"]
            plan = json.loads(run_modex(1, "plan", *options, *self.config(keys)))
            for rank in plan["ranks"]:
                suffix = f".{rank['rank']}" if rank["rank"] else ""
                names = load_file(f"{file}.last{suffix}.safetensors")
                held = {name.split(".layer")[0] for name in names if name.startswith("expert")}
                self.assertEqual(sorted(held), rank["experts"])
                self.assertEqual(len(held), 2)
            self.assertGreater(counted["exchange_bytes_per_step"], 0)
            for key in ("exchange_bytes_per_step", "reduction_bytes_per_step"):
                self.assertAlmostEqual(plan[key], counted[key], delta=1e-6)


class AsTheEncoderExpects(PairsTest):
    def check(self, encoder, tokenizer):
        """Every expert starts as its layer's network, so the first loss is the plain encoder's."""
        self.store = self.folder / "train.jsonl"
        rows = ({"premise": p, "hypothesis": h, "label": "entailment"} for p, h in PAIRS)
        self.store.write_text("".join(json.dumps(row) + "\n" for row in rows))
        file, figures = self.bench(2, f"model.encoder={encoder} {ALL_PATHS} routing.depth=1", 1)
        model, ids, losses = AutoModel.from_pretrained(encoder), [], []
        weights = Weights(load_weights(f"{file}.first"), json.loads(file.read_text())["network"])
        for pair in PAIRS:
            options = {"truncation": True, "max_length": 512, "split_special_tokens": True}
            inputs = tokenizer(*pair, return_tensors="pt", **options)
            ids.append(inputs["input_ids"][0].tolist())
            pooled = model(**inputs).last_hidden_state[0].mean(0)
            losses.append(-weights.perceptron("classifier", pooled).log_softmax(0)[0].item())
        ours = json.loads(file.read_text())["steps"][0]["pairs"]
        self.assertCountEqual([pair["premise"] + pair["hypothesis"] for pair in ours], ids)
        self.assertAlmostEqual(figures["losses"][0], sum(losses) / len(losses), delta=2e-6)

    def test_bert(self):
        self.check(SMALL / "bert", AutoTokenizer.from_pretrained(SMALL / "bert"))

    def test_the_other_families(self):
        pairs = {"mpnet": "<s> $A </s> </s> $B </s>", "modernbert": "<s> $A </s> $B </s>"}
        for name in ("distilbert", "roberta", "mpnet", "modernbert"):
            encoder = shutil.copytree(SMALL / name, self.folder / name)
            tokenizer = Tokenizer.from_file(str(encoder / "tokenizer.json"))
            if name in pairs:
                ends = [(token, tokenizer.token_to_id(token)) for token in ("<s>", "</s>")]
                tokenizer.post_processor = processors.TemplateProcessing(
                    "<s> $A </s>", pairs[name], ends
                )
                tokenizer.save(str(encoder / "tokenizer.json"))
            with self.subTest(name):
                names = ["input_ids", "attention_mask"]
                self.check(
                    encoder,
                    PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_input_names=names),
                )

    @unittest.skipIf(os.environ.get("MODEX_TEST_HUB") != "1", "set MODEX_TEST_HUB=1")
    def test_xlm_robertas_vocabulary(self):
        name, encoder = "FacebookAI/xlm-roberta-base", self.folder / "encoder"
        sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 32}
        config = AutoConfig.from_pretrained(
            name, num_hidden_layers=2, initializer_range=0.5, **sizes
        )
        AutoModel.from_config(config).save_pretrained(encoder)
        shutil.copy(hf_hub_download(name, "sentencepiece.bpe.model"), encoder)
        self.check(encoder, AutoTokenizer.from_pretrained(name))


class Commands(PairsTest):
    def train(self, ranks, run, keys="", status=0):
        keys = f"train.optimizer=adamw train.learning_rate=0.001 model.dropout=0.1 {keys}"
        config = self.config(f"train.epochs=2 train.batch_size=16 {keys}")
        return run_modex(ranks, "train", "--out", self.folder / run, *config, status=status)

    def losses(self, run):
        lines = map(json.loads, (self.folder / run / "metrics.jsonl").read_text().splitlines())
        return [line["loss"] for line in lines if "loss" in line]

    def test_a_run_resumes_on_other_ranks_without_its_encoder_and_then_predicts(self):
        self.train(1, "whole")
        encoder = f"model.encoder={shutil.copytree(SMALL / 'bert', self.folder / 'encoder')}"
        self.train(2, "parts", f"{encoder} train.stop_after_steps=4")
        shutil.rmtree(self.folder / "encoder")
        self.train(3, "parts", encoder)
        torch.testing.assert_close(self.losses("parts"), self.losses("whole"), rtol=1e-4, atol=0)

        model = self.folder / "parts/model"
        run_modex(1, "export", model, "--out", self.folder / "copy")
        summary = json.loads((self.folder / "parts/summary.json").read_text())
        for ranks in (1, 3):
            scores = run_modex(ranks, "eval", self.folder / "copy", "--data", self.store, "--json")
            self.assertEqual(json.loads(scores), summary["test"])
        lines = run_modex(1, "predict", model, text="Ann failed to leave\tAnn left\nAnn left\t \n")
        answer, error = map(json.loads, lines.splitlines())
        self.assertEqual(len(answer["path"]), 2)
        self.assertIn("the hypothesis is empty", error["error"])

    def test_a_study_gives_word_vectors_and_a_transformer_their_own_precision(self):
        self.enterContext(mock.patch.dict(os.environ, MODEX_MAX_CPU_ISA="avx512_bf16"))
        auto = self.bench(1, "precision=auto", 1)[1]["precision"]
        bert = {"model.encoder": str(SMALL / "bert")}
        study = {
            "set": {"task": "nli", "data.path": str(self.store), "train.epochs": 1},
            "variants": {"a": {"routing.width": 8}, "b": bert, "c": {"routing.width": 4}},
        }
        (self.folder / "study.yaml").write_text(json.dumps(study | {"base": "empty.yaml"}))
        (self.folder / "empty.yaml").write_text("device: cpu")
        run_modex(1, "study", self.folder / "study.yaml", "--out", self.folder / "study")
        runs = (json.loads(run.read_text())["settings"] for run in self.folder.rglob("run.json"))
        found = [(run["model.encoder"], run["precision"]) for run in runs]
        self.assertCountEqual(found, [("scratch", "fp32")] * 2 + [(bert["model.encoder"], auto)])

    def test_what_cannot_work_is_refused(self):
        rows = (
            {"premise": f"他想走{n}", "hypothesis": "他走了", "label": "neutral"} for n in range(9)
        )
        (self.folder / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        for key, message in [
            ("routing.depth=4", "has 4 layers"),
            ("routing.dispatcher=kmeans", "none, signature or basic"),
            ("routing.learner=gumbel", "is for word vectors"),
            ("routing.width=7", "routing.width is for word vectors"),
            ("model.encoder=scratch", "needs a pretrained model.encoder"),
            (f"data.path={self.folder / 'train.jsonl'}", "cannot read the data"),
        ]:
            with self.subTest(key):
                self.assertIn(message, self.train(1, "refused", key, status=2))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
