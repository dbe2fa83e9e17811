"""Public corpora train as they are, and predicted offsets slice their values in any script."""

import json
import os
import sys
import unicodedata
from pathlib import Path

from program import QUICKSTART, ProgramTest, json_lines, main

DATA = Path(os.environ.get("MODEX_DATA", "absent"))
SMALL = "model.scratch.width=32 model.scratch.inner_width=64 model.ood_ratio=0 train.batch_size=64"


def massive_texts(file):
    return [json.loads(line)["utt"] for line in file.read_text("utf-8").split("\n")[:200]]


class RealData(ProgramTest):
    def check(self, source, texts, *keys, synonyms=()):
        keys = [f"data.path={source}", *SMALL.split(), *keys]
        self.modex("train", QUICKSTART, "--out", "run", *keys)
        scores = json.loads((self.folder / "run/summary.json").read_text())["test"]
        print(self.id(), scores)
        self.assertGreater(scores["intent_accuracy"], 0.3)

        # Characters of several bytes or UTF-16 units, and accents that are characters themselves.
        texts += [f"🙂𠮷 {unicodedata.normalize('NFD', text)}  !" for text in texts]
        answers = json_lines(self.modex("predict", "run/model", lines=texts))
        self.assertEqual([answer["text"] for answer in answers], texts)
        entities = [(answer["text"], one) for answer in answers for one in answer["entities"]]
        self.assertGreater(len(entities), 10)
        for text, entity in entities:
            words = text[entity["start"] : entity["end"]]
            self.assertEqual(entity["value"], dict(synonyms).get(words, words))
            self.assertEqual(words, words.strip())

    def test_snips(self):
        texts = (DATA / "snips/test/seq.in").read_text("utf-8").splitlines()[:200]
        self.check(DATA / "snips", texts, "train.epochs=1")

    def test_rasa(self):
        texts = [f"pay {amount} dollars to my credit card" for amount in range(10, 900, 30)]
        self.check(
            DATA / "rasa/nlu.yml", texts, "train.epochs=50", synonyms={"credit card": "credit"}
        )

    def test_german(self):
        source = DATA / "massive/de-DE.jsonl"
        self.check(source, massive_texts(source), "train.epochs=2")

    def test_chinese(self):
        source = DATA / "massive/zh-CN.jsonl"
        self.check(source, massive_texts(source), "train.epochs=2")


if __name__ == "__main__":
    if not DATA.is_dir():
        print("set MODEX_DATA to the folder of real corpora")
        sys.exit(1 if os.environ.get("MODEX_DATA_REQUIRED") == "1" else 77)
    main()
