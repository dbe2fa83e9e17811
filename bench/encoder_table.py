"""Trains Dense on each encoder for one small budget, and prints the table of docs/encoders.md."""

import argparse
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from options import ROOT, at_least

ENGLISH = ["en-US"]
ENCODERS = {
    "sentence-transformers/all-MiniLM-L6-v2": ENGLISH,
    "distilbert/distilbert-base-uncased": ENGLISH,
    "FacebookAI/roberta-base": ENGLISH,
    "sentence-transformers/all-mpnet-base-v2": ENGLISH,
    "answerdotai/ModernBERT-base": ENGLISH,
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": ["en-US", "de-DE", "zh-CN"],
}
CONFIG = """
precision: fp32
device: cpu
parallel: {threads: 1}
model: {architecture: dense, dropout: 0.1}
train: {epochs: 1, batch_size: 16, learning_rate: 1e-4, head_lr_scale: 50, slot_loss_weight: 3}
"""


def write_sample(source: Path, sizes: dict[str, int], target: Path) -> None:
    """MASSIVE's languages list the same utterances in the same order, so their samples agree."""
    with source.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    chosen = []
    for split, size in sizes.items():
        chosen += random.Random(1).sample([row for row in rows if row["partition"] == split], size)
    chosen += [row for row in rows if row["partition"] == "test"][:1]  # Or one would be made.
    target.write_text("".join(json.dumps(row) + "\n" for row in chosen), encoding="utf-8")


def measure(args: argparse.Namespace, encoder: str, language: str, folder: Path) -> str:
    data, config, run = folder / "rows.jsonl", folder / "config.yaml", folder / "run"
    write_sample(args.massive / f"{language}.jsonl", {"train": args.train, "dev": args.dev}, data)
    config.write_text(CONFIG)
    settings = [f"data.path={data}", f"model.encoder={encoder}"]

    def modex(*arguments: str | Path) -> str:
        command = [args.modex, "-n", "1", *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def figures(*arguments: str | Path) -> Any:
        return json.loads(modex(*arguments, "--json"))

    modex("train", config, "--out", run, *settings)
    scores = figures("eval", run / "model", "--data", data, "--split", "dev")
    before = os.times()
    speed = figures("bench", config, "--steps", "5", "--warmup", "1", *settings)
    _, _, user, system, elapsed = (b - a for a, b in zip(before, os.times(), strict=True))
    # By the processor's time, so that other work on the machine matters less.
    rate = speed["utterances_per_second"] * elapsed / (user + system)
    size = sum(file.stat().st_size for file in (run / "model/units").iterdir())
    cells = [f"`{encoder}`", language, f"{size / 1e6:.0f}", f"{rate:.0f}"]
    cells += [f"{100 * scores[key]:.1f}" for key in ("intent_accuracy", "slot_f1", "exact_match")]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("massive", type=Path, help="a folder with MASSIVE's en-US.jsonl, de-DE.jsonl, zh-CN.jsonl")
    add("encoders", nargs="*", default=list(ENCODERS), help="default: those of the table")
    add("--train", type=at_least(1), default=1500, help="rows, seen once (default: %(default)s)")
    add("--dev", type=at_least(1), default=400, help="rows scored (default: %(default)s)")
    add("--modex", default=str(ROOT / "launch/run"), help="a program with launch/run's arguments")
    args = parser.parse_intermixed_args()
    print("| Encoder | Data | MB | Utt/s | Intent | Slot F1 | Exact |\n" + "|---" * 7 + "|")
    for encoder in args.encoders:
        for language in ENCODERS.get(encoder, ENGLISH):
            with tempfile.TemporaryDirectory() as folder:
                print(measure(args, encoder, language, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
