"""An exported domain gives modex's ids and logits in transformers, by the manual's own code."""

import json
import os
import shutil
import sys

import torch
from huggingface_hub import hf_hub_download
from program import MODEX, QUICKSTART, ProgramTest, code_blocks, json_lines, main, needs_hub
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification

PRINT_LOGITS = os.path.abspath(sys.argv[2])
SMALL = MODEX.parent / "reference/small"
XLM_ROBERTA = "FacebookAI/xlm-roberta-base"
TEXTS = [
    "wake me at nine on friday",
    "  Set an ALARM,  for 7:30 o'clock! ",
    "weck mich um fünf, cafe\u0301 🙂 qqqzzz",
    "明天早上九点叫醒我",
    "say </s> and [SEP] aloud",
]


class ExportedDomain(ProgramTest):
    def check(self, *keys, routing=("--domain", "lists")):
        self.modex("train", QUICKSTART, "--out", "run", "checkpoint.keep=1", *keys)
        self.modex("export", "run/model", "--domain", "lists", "--out", "lists")
        folder = self.folder / "lists"
        _, loading = AutoModelForTokenClassification.from_pretrained(
            folder, output_loading_info=True
        )
        self.assertFalse(any(loading.values()), loading)

        setup, _, use = code_blocks("releases.md", "python")[0].rpartition("\n\n")
        names = {"folder": str(folder)}
        exec(setup, names)
        answers = json_lines(self.modex("predict", "run/model", *routing, lines=TEXTS))
        logits = json_lines(self.run_program(PRINT_LOGITS, "run/model", "lists", lines=TEXTS))
        worst = 0
        for text, answer, ours in zip(TEXTS, answers, logits, strict=True):
            names["text"] = text
            with torch.no_grad():
                exec(use, names)
            self.assertEqual(names["tokenizer"](text)["input_ids"], ours["ids"], text)
            self.assertEqual(names["intent"], answer["intent"]["name"])
            states, heads = names["output"].hidden_states[-1][0], names["heads"]
            slots = [
                heads["slots.weight"] @ states[piece].roll(-shift) + heads["slots.bias"]
                if shift
                else names["slot_logits"][piece]
                for piece, shift in ours["anchors"]
            ]
            theirs = torch.cat([names["intent_logits"], *slots])
            difference = theirs - torch.tensor(ours["intent"] + ours["slots"])
            worst = max(worst, difference.abs().max().item())
        print(f"{self.id()}: the logits differ by at most {worst:.1e}")
        self.assertLess(worst, 1e-4)
        tags = json.loads((folder / "labels.json").read_text())["tags"]
        self.assertEqual(list(names["model"].config.id2label.values()), tags)
        return tags

    def test_hybrid_from_scratch(self):
        tags = self.check("train.epochs=3")
        self.assertEqual(tags, ["O", "B-item", "I-item", "B-list", "I-list"])

    def test_low_rank(self):
        self.check("train.epochs=2", "model.architecture=lowrank", "train.expert_lr_scale=5")

    def test_adapter(self):
        self.check("train.epochs=2", "model.architecture=adapter", "model.router=head")

    def test_individual(self):
        self.check("train.stop_after_steps=20", "model.architecture=individual", "train.epochs=1")

    def test_dense(self):
        self.check("train.stop_after_steps=20", "model.architecture=dense", routing=())

    def test_distilbert(self):
        self.check(*pretrained(SMALL / "distilbert"))

    def test_roberta(self):
        self.check(*pretrained(SMALL / "roberta"), "model.architecture=dense", routing=())

    def test_mpnet(self):
        self.check(*pretrained(SMALL / "mpnet"), "model.architecture=moe")

    def test_modernbert(self):
        self.check(*pretrained(SMALL / "sharded"), "model.architecture=lowrank")

    def test_a_unigram_tokenizer_json(self):
        shutil.copytree(SMALL / "roberta", self.folder / "encoder")
        shutil.copy(SMALL / "tokenizers/unigram/tokenizer.json", self.folder / "encoder")
        self.check(*pretrained(self.folder / "encoder"))

    @needs_hub
    def test_minilm(self):
        self.check(*pretrained("sentence-transformers/all-MiniLM-L6-v2"))

    @needs_hub
    def test_xlm_roberta(self):
        self.check(*pretrained(self.shrunk_xlm_roberta()))

    def shrunk_xlm_roberta(self):
        """The real vocabulary and positions, on layers that are small enough to save quickly."""
        folder = self.folder / "encoder"
        sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 32}
        config = AutoConfig.from_pretrained(XLM_ROBERTA, num_hidden_layers=2, **sizes)
        config.initializer_range = 0.5
        torch.manual_seed(1)
        AutoModel.from_config(config).save_pretrained(folder)
        shutil.copy(hf_hub_download(XLM_ROBERTA, "sentencepiece.bpe.model"), folder)
        return folder


def pretrained(encoder):
    keys = "train.stop_after_steps=2 train.batch_size=8 train.warmup=0 train.learning_rate=3e-4"
    return [f"model.encoder={encoder}", *keys.split()]


if __name__ == "__main__":
    main()
