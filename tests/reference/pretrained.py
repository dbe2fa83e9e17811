"""Writes what Hugging Face's own tokenizers and models give for the real pretrained encoders."""

import json
import os
import shutil
import sys
from pathlib import Path

SKIPPED = 77
MODELS = {"xlmr": "FacebookAI/xlm-roberta-base", "minilm": "sentence-transformers/all-MiniLM-L6-v2"}
TEXTS = [
    "Hello World!",
    "wake me at nine, please",
    "  What's  the\tweather in São Paulo?  ",
    "Straße, İstanbul, ΟΔΟΣ, cafe\u0301",
    "这周五点叫我起床 ok",
    "明日の天気は？ 내일 날씨 สวัสดี",
    "play 🎵 now \U0001f468\u200d\U0001f469\u200d\U0001f467",
    "zero\u200bwidth \u00ad soft ﬁ ½",
    "\U00013000 a" + "b" * 120,
    "",
]


def write_ids(tokenizer, texts, path):
    path.write_text(json.dumps({"texts": texts, "ids": tokenizer(texts)["input_ids"]}))


def main():
    out = Path(sys.argv[1])
    shutil.rmtree(out, ignore_errors=True)
    if os.environ.get("MODEX_TEST_HUB") != "1":
        print("set MODEX_TEST_HUB=1 to download 1.2 GB of encoders and test against them")
        sys.exit(SKIPPED)

    # Slow to import, so only when needed.
    from small import write_states
    from transformers import AutoModel, AutoTokenizer

    for short, name in MODELS.items():
        tokenizer = AutoTokenizer.from_pretrained(name)
        write_states(AutoModel.from_pretrained(name), tokenizer(TEXTS)["input_ids"], out / short)
        write_ids(tokenizer, TEXTS, out / short / "awkward.json")
        for source in Path(os.environ.get("MODEX_DATA", "../shared/data")).glob("massive/*.jsonl"):
            with source.open(encoding="utf-8") as lines:
                texts = [json.loads(line)["utt"] for line in lines]
            write_ids(tokenizer, texts, out / short / f"{source.stem}.json")


if __name__ == "__main__":
    main()
