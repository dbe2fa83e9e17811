"""An ONNX export gives modex's answers in ONNX Runtime, through the example's own code."""

import json
import subprocess
import sys

import numpy as np
import onnx
from onnx_predict import Model
from program import MODEX, QUICKSTART, ROOT, ProgramTest, json_lines, main
from served import ALARM, FIRST, INT8, NONSENSE, PAIRS

from onnx_agreement import comparable

SMALL = MODEX.parent / "reference/small"
ROWS = (ROOT / "examples/assistant.jsonl").read_text(encoding="utf-8").splitlines()
TEXTS = [
    *(json.loads(row)["utt"] for row in ROWS[::20]),
    *(NONSENSE, "", " ", "\u200b", "say </s> and [SEP] aloud", "play jazz " * 400),
    "  Set an ALARM,  for 7:30 o'clock! ",
    "weck mich um fünf, cafe\u0301 🙂 qqqzzz",
    "明天早上九点叫醒我",
]
RAIL = """
nlu:
- intent: ride
  examples: |
{}
- intent: cancel
  examples: |
{}
- synonym: New York
  examples: |
    - NYC
"""


class Onnx(ProgramTest):
    def check_model(self, folder, texts=TEXTS):
        self.modex("export", folder, "--onnx", "--out", "onnx")
        onnx.checker.check_model(self.folder / "onnx/model.onnx", full_check=True)
        model = Model(self.folder / "onnx")
        answers = json_lines(self.modex("predict", folder, lines=texts))
        for text, ours in zip(texts, answers, strict=True):
            with self.subTest(text=text[:60]):
                theirs = model.parse(text)
                self.assertEqual(comparable(theirs), comparable(ours))
                confidences = (one["intent"]["confidence"] for one in (theirs, ours))
                self.assertAlmostEqual(*confidences, delta=1e-3)
        self.check_padding(model, texts[:8])
        return answers

    def check_padding(self, model, texts):
        rows = [model.encode(text)[0] for text in texts]

        def run(rows):
            lists = {name: [row[name] for row in rows] for name in rows[0]}
            inputs = {
                name: np.array([one + [0] * (max(map(len, some)) - len(one)) for one in some])
                for name, some in lists.items()
            }
            return model.session.run(["confidence", "tag_scores"], inputs)

        for row, confidence, scores in zip(rows, *run(rows), strict=True):
            alone = [output[0] for output in run([row])]
            self.assertAlmostEqual(confidence, alone[0], delta=1e-4)
            np.testing.assert_allclose(scores[: len(alone[1])], alone[1], rtol=1e-3, atol=1e-3)

    def check(self, keys, texts=TEXTS):
        quick = ["train.epochs=2", "model.scratch.width=32", "model.scratch.inner_width=64"]
        self.modex("train", QUICKSTART, "--out", "run", "checkpoint.keep=1", *quick, *keys.split())
        return self.check_model("run/model", texts)

    def check_family(self, name, keys):
        brief = "train.stop_after_steps=8 train.batch_size=8 train.warmup=0"
        self.check(f"model.encoder={SMALL / name} {brief} {keys}")

    def test_adapters_and_the_example_as_a_program(self):
        answers = self.check_model(FIRST)
        self.assertEqual({one.get("out_of_domain") for one in answers}, {None, True})
        script = ROOT / "examples/onnx_predict.py"
        answer = json.loads(self.run_program(sys.executable, script, "onnx", lines=[ALARM]))
        self.assertEqual([one["value"] for one in answer["entities"]], ["nine", "friday"])

    def test_hybrid_with_gates_and_mixing(self):
        self.check("model.experts_per_domain.alarm=3 model.top_k=2 model.mixing=2")

    def test_low_rank_whose_fallback_runs_only_heads(self):
        self.check("model.architecture=lowrank model.fallback=heads")

    def test_dense(self):
        self.check("model.architecture=dense")

    def test_individual(self):
        self.check("model.architecture=individual")

    def test_prototypes(self):
        self.check("model.architecture=prototype")

    def test_gaussians(self):
        self.check("model.architecture=sue model.router=gmm")

    def test_distilbert(self):
        self.check_family("distilbert", "")

    def test_roberta(self):
        self.check_family("roberta", "model.architecture=adapter")

    def test_mpnet(self):
        self.check_family("mpnet", "model.architecture=moe")

    def test_modernbert(self):
        self.check_family("sharded", "model.architecture=lowrank")

    def write_rail_bot(self, rules=""):
        towns = ["Porto", "Lyon", "Graz", "Bern", "Oslo", "NYC"]
        rides = [
            f'    - from [{a}]{{"entity": "town", "role": "from"}} to [{b}](town)'
            for a in towns
            for b in towns
        ]
        others = [f"    - cancel ticket {n}" for n in range(20)]
        text = RAIL.format("\n".join(rides), "\n".join(others)) + rules
        (self.folder / "rail.yml").write_text(text)

    def test_roles_and_synonyms(self):
        self.write_rail_bot()
        keys = "data.path=rail.yml train.epochs=30 train.batch_size=8"
        (answer,) = self.check(keys, ["from nyc to Oslo"])
        first = answer["entities"][0]
        self.assertEqual((first["value"], first["role"]), ("New York", "from"))

    def refusal(self, model):
        command = [MODEX, "export", model, "--onnx", "--out", self.folder / "refused"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertFalse((self.folder / "refused").exists())
        return result.stderr

    def test_what_a_graph_cannot_hold_is_named(self):
        self.write_rail_bot("- lookup: town\n  examples: |\n    - Riga\n")
        self.modex("train", QUICKSTART, "--out", "run", "data.path=rail.yml", "train.epochs=1")
        self.assertRegex(self.refusal(self.folder / "run/model"), "lookup.*town.*--without-rules")
        self.modex("export", "run/model", "--onnx", "--without-rules", "--out", "onnx")
        self.assertIn("8-bit", self.refusal(INT8))
        self.assertIn("pairs", self.refusal(PAIRS))


if __name__ == "__main__":
    main()
