"""Writes what Hugging Face's own tokenizers and models give for the real pretrained encoders."""

import json
import os
import shutil
import sys
from pathlib import Path

SKIPPED = 77
MODELS = {"xlmr": "FacebookAI/xlm-roberta-base", "minilm": "sentence-transformers/all-MiniLM-L6-v2"}
# CI tests small models of these families instead.
MORE_MODELS = {
    "distilbert": "distilbert/distilbert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "modernbert": "answerdotai/ModernBERT-base",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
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
    found = tokenizer(texts, return_offsets_mapping=True)
    cases = {"texts": texts, "ids": found["input_ids"]}
    # modex reads XLM-R's vocabulary with SentencePiece, whose offsets take in the space before.
    if tokenizer.name_or_path != MODELS["xlmr"]:
        cases["offsets"] = found["offset_mapping"]
    path.write_text(json.dumps(cases))


def main():
    out = Path(sys.argv[1])
    shutil.rmtree(out, ignore_errors=True)
    if os.environ.get("MODEX_TEST_HUB") != "1":
        print("set MODEX_TEST_HUB=1 to download 1.2 GB of encoders and test against them")
        sys.exit(SKIPPED)

    # Slow to import, so only when needed.
    from small import write_states
    from transformers import AutoModel, AutoTokenizer

    more = MORE_MODELS if os.environ.get("MODEX_TEST_FAMILIES") == "1" else {}
    for short, name in (MODELS | more).items():
        tokenizer = AutoTokenizer.from_pretrained(name)
        write_states(AutoModel.from_pretrained(name), tokenizer(TEXTS)["input_ids"], out / short)
        (out / short / "name").write_text(name)
        write_ids(tokenizer, TEXTS, out / short / "awkward.json")
        for source in Path(os.environ.get("MODEX_DATA", "../shared/data")).glob("massive/*.jsonl"):
            with source.open(encoding="utf-8") as lines:
                texts = [json.loads(line)["utt"] for line in lines]
            write_ids(tokenizer, texts, out / short / f"{source.stem}.json")


if __name__ == "__main__":
    main()
