"""Intents and entities from `modex export --onnx`, with only onnxruntime and tokenizers.

python onnx_predict.py FOLDER < texts.txt
"""

import io
import json
import sys
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np  # It comes with onnxruntime.
import onnxruntime
from tokenizers import Regex, Tokenizer, pre_tokenizers

# A word is a run of letters and digits, or any other character, such as one of Chinese or Thai.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u312f\u31f0-\u9fff\uf900-\ufaff\uff66-\uff9f"
LETTER = f"(?=[\\p{{L}}\\p{{M}}\\p{{N}}])(?![{UNSPACED}\U00020000-\U0003ffff])\\X"
WORDS = pre_tokenizers.Split(Regex(f"(?:{LETTER})+|(?=\\S)\\X"), "removed", invert=True)


def best_tags(scores: Any, penalty: float) -> list[int]:
    """Viterbi. Tag 0 is no slot, 2s + 1 begins slot s, and 2s + 2 continues it."""
    tags = np.arange(scores.shape[1])
    totals, steps = np.where(tags == 0, 0, -np.inf), []
    for row in scores - penalty * (tags % 2):
        own_slot = np.where(totals[tags - 1] >= totals, tags - 1, tags)
        steps.append(np.where((tags > 0) & (tags % 2 == 0), own_slot, totals.argmax()))
        totals = totals[steps[-1]] + row
    path = [int(totals.argmax())]
    for came_from in reversed(steps):
        path.append(int(came_from[path[-1]]))
    return path[-2::-1]


class Model:
    def __init__(self, folder: Path) -> None:
        self.session = onnxruntime.InferenceSession(folder / "model.onnx")
        self.labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a text is only text.

    def encode(self, text: str) -> tuple[dict[str, list[int]], list[tuple[int, int]]]:
        """The graph's inputs for one text, and where each of its words starts and ends."""
        pieces = self.tokenizer.encode(text, add_special_tokens=False)
        kept = pieces.ids[: self.labels["most_ids"] - 2]
        words = [span for _, span in WORDS.pre_tokenize_str(text)]
        # A token that only marks a word's start covers none of it.
        offsets = [
            (start, start if token in ("▁", "Ġ") else end)
            for token, (start, end) in zip(pieces.tokens, pieces.offsets, strict=True)
        ]
        offsets.append((len(text), len(text) + 1))
        tokens: list[int] = []
        shifts, passed = [], 0
        for start, end in words:
            while offsets[passed][1] <= start:
                passed += 1
            token = passed + (offsets[passed][0] < end)  # A word with none takes the one before.
            if token > len(kept):
                break
            shifts.append(tokens.count(token))
            tokens.append(token)
        ids = [self.labels["first_id"], *kept, self.labels["last_id"]]
        inputs = {"input_ids": ids, "attention_mask": [1] * len(ids)}
        inputs |= {"word_tokens": tokens or [-1], "word_shifts": shifts or [0]}
        return inputs, words[: len(tokens)]

    def parse(self, text: str) -> dict[str, Any]:
        inputs, words = self.encode(text)
        batch = {name: np.array([row], np.int64) for name, row in inputs.items()}
        outputs = self.session.run(None, batch)
        number, confidence, rejected, scores = (output[0] for output in outputs)
        intent = self.labels["intents"][number]
        domain = self.labels["domains"][intent["domain"]]
        entities: list[dict[str, Any]] = []
        tags = best_tags(scores[: len(words)], self.labels["slot_penalty"])
        for (start, end), tag in zip(words, tags, strict=True):
            if tag % 2:
                entities.append(domain["slots"][tag // 2] | {"start": start, "end": end})
            elif tag:
                entities[-1]["end"] = end
        for entity in entities:
            phrase = text[entity["start"] : entity["end"]]
            key = " ".join(unicodedata.normalize("NFC", phrase).lower().split())
            values = (
                value
                for name in (entity["entity"], "")
                for *rule, value in domain["synonyms"]
                if rule == [name, key]
            )
            entity["value"] = next(values, phrase)
        return {
            "text": text,
            "domain": {"name": intent["domain"]},
            "intent": {"name": intent["name"], "confidence": float(confidence)},
            "entities": entities,
            "out_of_domain": bool(rejected),
        }


if __name__ == "__main__":
    model = Model(Path(sys.argv[1]))
    for line in io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig"):
        print(json.dumps(model.parse(line.rstrip("\r\n"))), flush=True)
