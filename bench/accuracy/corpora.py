"""The suite's corpora, as rows of one kind."""

import csv
import json
import random
import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import yaml

OUT_OF_SCOPE = "out_of_scope"


@dataclass(frozen=True)
class Row:
    # With inline slots, as in "wake me at [time : nine]".
    text: str
    intent: str
    domain: str
    split: str

    def plain_text(self) -> str:
        return re.sub(r"\[[^\]]+? : ([^\]]+)\]", r"\1", self.text)


def write_rows(rows: Iterable[Row], path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(asdict(row)) + "\n" for row in rows), encoding="utf-8")
    return path


def shuffled_by_intent(rows: Iterable[Row]) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.intent].append(row)
    for intent, group in groups.items():
        random.Random(intent).shuffle(group)
    return list(groups.values())


def few(rows: list[Row], count: int) -> list[Row]:
    groups = shuffled_by_intent(row for row in rows if row.split == "train")
    kept = [row for group in groups for row in group[:count]]
    return kept + [row for row in rows if row.split != "train"]


def slurp(data: Path) -> list[Row]:
    lines = (data / "massive/en-US.jsonl").read_text(encoding="utf-8").splitlines()
    return [
        Row(row["annot_utt"], row["intent"], row["scenario"], row["partition"])
        for row in map(json.loads, lines)
    ]


def clinc(data: Path) -> list[Row]:
    """Without its out-of-scope training rows."""
    parts = json.loads((data / "clinc150/data_full.json").read_bytes())
    domains = json.loads((data / "clinc150/domains.json").read_bytes())
    domain_of = {intent: domain for domain, intents in domains.items() for intent in intents}
    rows = []
    for part, split in [("train", "train"), ("val", "dev"), ("test", "test")]:
        rows += [Row(text, intent, domain_of[intent], split) for text, intent in parts[part]]
    for part, split in [("oos_train", "dev"), ("oos_val", "dev"), ("oos_test", "test")]:
        rows += [Row(text, OUT_OF_SCOPE, OUT_OF_SCOPE, split) for text, _ in parts[part]]
    return rows


def banking(data: Path) -> list[Row]:
    """It has no dev split, so 20 training rows of each intent make one."""

    def read(split: str) -> list[Row]:
        with open(data / f"banking77/{split}.csv", encoding="utf-8", newline="") as file:
            cells = list(csv.DictReader(file))
        return [Row(" ".join(row["text"].split()), row["category"], "bank", split) for row in cells]

    rows = read("test")
    for group in shuffled_by_intent(read("train")):
        rows += [replace(row, split="dev") for row in group[:20]] + group[20:]
    return rows


def with_inline_slots(words: list[str], tags: list[str]) -> str:
    parts = []
    for word, tag, after in zip(words, tags, [*tags[1:], "O"], strict=True):
        start = f"[{tag[2:]} : " if tag.startswith("B-") else ""
        parts.append(start + word + ("]" if tag != "O" and not after.startswith("I-") else ""))
    return " ".join(parts)


def snips(data: Path) -> list[Row]:
    rows = []
    for split in ["train", "dev", "test"]:
        files = [data / "snips" / split / name for name in ["seq.in", "seq.out", "label"]]
        lines = [file.read_text(encoding="utf-8").splitlines() for file in files]
        for words, tags, intent in zip(*lines, strict=True):
            rows.append(Row(with_inline_slots(words.split(), tags.split()), intent, "all", split))
    return rows


def rasa(data: Path) -> list[Row]:
    """A quarter of each intent's rows are dev, and a quarter test."""

    def inline(match: re.Match[str]) -> str:
        name = match[2].split(":")[0] if match[2] else json.loads(match[3])["entity"]
        return f"[{name} : {match[1]}]"

    rows = []
    for block in yaml.safe_load((data / "rasa/nlu.yml").read_bytes())["nlu"]:
        lines = block["examples"].splitlines() if "intent" in block else []
        for line in dict.fromkeys(line.removeprefix("- ").strip() for line in lines):
            text = re.sub(r"\[([^\]]+)\](?:\(([^)]+)\)|(\{[^}]+\}))", inline, line)
            rows.append(Row(text, block["intent"], "bank", "train"))
    splits = ["train", "train", "dev", "test"]
    groups = shuffled_by_intent(rows)
    return [replace(row, split=splits[i % 4]) for group in groups for i, row in enumerate(group)]


def gibberish(split: str) -> list[Row]:
    """Random letters, and runs of a keyboard's rows."""
    draw = random.Random(split)
    alphabets = [string.ascii_lowercase, "qwertyuiop", "asdfghjkl", "zxcvbnm0123456789"]

    def text(letters: str) -> str:
        lengths = [draw.randint(2, 9) for _ in range(draw.randint(1, 6))]
        return " ".join("".join(draw.choices(letters, k=length)) for length in lengths)

    return [Row(text(letters), OUT_OF_SCOPE, OUT_OF_SCOPE, split) for letters in alphabets * 50]


@dataclass(frozen=True)
class Corpus:
    read: Callable[[Path], list[Row]]
    # A user with few rows has no dev split to choose an epoch or a threshold by.
    trains_with_dev: bool = True


CORPORA = {
    "slurp": Corpus(slurp),
    "clinc": Corpus(clinc),
    "clinc-10": Corpus(lambda data: few(clinc(data), 10), trains_with_dev=False),
    "clinc-5": Corpus(lambda data: few(clinc(data), 5), trains_with_dev=False),
    "banking-10": Corpus(lambda data: few(banking(data), 10), trains_with_dev=False),
    "banking-5": Corpus(lambda data: few(banking(data), 5), trains_with_dev=False),
    "snips": Corpus(snips),
    "rasa": Corpus(rasa, trains_with_dev=False),
}
