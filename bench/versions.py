"""Compares a study's variants with one of them row by row, and counts what each update broke."""

import argparse
import csv
import json
import math
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

Row = tuple[str, str]  # The true domain, and the text.


@dataclass
class Scored:
    sizes: Counter[str]
    errors: Counter[Row]
    # The domains that gained an intent at this timestep.
    touched: set[str]
    parameters: int


def score(modex: Path, run: Path, data: Path, split: str) -> Scored:
    summary = json.loads((run / "summary.json").read_text())
    schedule = summary["schedule"]
    view = ["--timestep", str(schedule["timestep"]), "--trial", str(schedule["trial"])]
    sizes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as out:
        command = [modex, "eval", run / "model", "--data", data, "--split", split, "--out", out]
        done = subprocess.run([*map(str, command), *view], capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
        with open(f"{out}/intents.csv", encoding="utf-8") as file:
            for intent in csv.DictReader(file):
                sizes[intent["domain"]] += int(intent["support"])
        with open(f"{out}/errors.jsonl", encoding="utf-8") as file:
            errors = Counter((row["gold"]["domain"], row["text"]) for row in map(json.loads, file))
    added = [new for new in schedule["added_intents"] if new["timestep"] == schedule["timestep"]]
    touched = {new["domain"] for new in added}
    return Scored(sizes, errors, touched, summary["cost"]["inference_parameters"])


def exact_match(runs: list[Scored]) -> float:
    return 1 - sum(run.errors.total() for run in runs) / sum(run.sizes.total() for run in runs)


def lead(runs: list[Scored], baselines: list[Scored]) -> tuple[float, float]:
    """With its 95% margin. Runs share their rows, so a row counts once, with all its outcomes."""
    gains: Counter[Row] = Counter()
    for run, baseline in zip(runs, baselines, strict=True):
        gains.update(baseline.errors)
        gains.subtract(run.errors)
    sizes = [run.sizes.total() for run in runs]
    spread = sum(gain**2 for gain in gains.values()) - gains.total() ** 2 / max(sizes)
    return gains.total() / sum(sizes), 1.96 * math.sqrt(max(spread, 0)) / sum(sizes)


def breakage(before: Scored, after: Scored) -> tuple[int, int]:
    """The untouched domains' rows that became wrong, and those that were right."""

    def untouched(errors: Counter[Row]) -> int:
        return sum(count for (domain, _), count in errors.items() if domain not in after.touched)

    rows = sum(size for domain, size in before.sizes.items() if domain not in after.touched)
    return untouched(after.errors - before.errors), rows - untouched(before.errors)


def describe(chains: list[list[Scored]], baselines: list[list[Scored]]) -> str:
    lines = []
    for step in range(len(chains[0])):
        runs, others = [chain[step] for chain in chains], [chain[step] for chain in baselines]
        gain, margin = lead(runs, others)
        memory = sum(run.parameters for run in runs) / sum(run.parameters for run in others)
        line = f"  t={step}: exact match {exact_match(runs):.2%}, lead {gain:+.2%} ± {margin:.2%}"
        line += f", memory {memory:.2f}x"
        if step > 0:
            counts = [breakage(chain[step - 1], chain[step]) for chain in chains]
            broken, right = (sum(column) for column in zip(*counts, strict=True))
            line += f", broke {broken} of {right} ({broken / max(right, 1):.2%})"
        lines.append(line)
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modex", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--baseline", default="Dense", help="the variant to compare with")
    parser.add_argument("study", type=Path, help="a finished one, of timesteps from 0")
    arguments = parser.parse_args()

    cells = json.loads((arguments.study / "study.json").read_text())["cells"]
    variants: dict[str, dict[tuple[int, int], list[Scored]]] = defaultdict(dict)
    for cell in cells:
        name = f"{cell['variant']} {cell['candidate']}".strip()
        variants[name].setdefault((cell["seed"], cell["trial"]), []).append(
            score(arguments.modex, arguments.study / cell["run"], arguments.data, arguments.split)
        )
    if arguments.baseline not in variants:
        raise SystemExit(f"--baseline must be one of: {', '.join(variants)}")
    baselines = variants[arguments.baseline]
    for name, chains in variants.items():
        print(name)
        print(describe(list(chains.values()), [baselines[key] for key in chains]))


if __name__ == "__main__":
    main()
