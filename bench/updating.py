"""Times the update of one domain in models of ever more domains, on a synthetic corpus.

The update adds an intent. Models that are in --out already are not trained again.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from make_corpus import WORDS, ZIPF
from options import ROOT, at_least

TEST_ROWS = 2000
MODEL = (
    *("model.architecture=lowrank", "model.router=head", "model.scratch.vocabulary=3000"),
    *("train.epochs=1", "train.batch_size=256", "train.learning_rate=1e-2", "checkpoint.keep=1"),
)


def make_rows(domain: int, intents: int, count: int, partition: str) -> Iterator[dict[str, str]]:
    """A text has common words, two of its domain's and one of its intent's. Domains share some."""
    words = random.Random(domain).sample(WORDS[500:], 4 + intents)
    rng = random.Random(f"{domain} {partition}")
    for row in range(count):
        text = [*rng.choices(WORDS, cum_weights=ZIPF, k=3), *rng.sample(words[:4], 2)]
        text.append(words[4 + row % intents])
        rng.shuffle(text)
        yield {
            "partition": partition,
            "domain": f"domain{domain}",
            "intent": f"intent{domain}_{row % intents}",
            "text": " ".join(text),
        }


def write_rows(path: Path, rows: list[dict[str, str]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def routed_right(modex: Path, model: Path, rows: list[dict[str, str]]) -> set[int]:
    texts = "".join(row["text"] + "\n" for row in rows)
    command = [str(modex), "predict", str(model), "--fallback", "heads"]
    answers = subprocess.check_output(command, input=texts, text=True).splitlines()
    found = [json.loads(answer)["domain"]["name"] for answer in answers]
    return {place for place, row in enumerate(rows) if row["domain"] == found[place]}


def run(folder: Path, *command: str | Path) -> tuple[float, float]:
    """Returns its seconds and its peak gigabytes."""
    start = time.perf_counter()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit((folder / "log").read_text())
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def measure(args: argparse.Namespace, domains: int) -> str:
    folder = args.out / f"{domains}-domains-of-{args.rows}"
    folder.mkdir(parents=True, exist_ok=True)
    base, updated = folder / "base", folder / "updated"
    if not (base / "summary.json").exists():
        rows = [row for d in range(domains) for row in make_rows(d, 2, args.rows, "train")]
        data = f"data.path={write_rows(folder / 'all.jsonl', rows)}"
        config = ROOT / "configs/quickstart.yaml"
        run(folder, args.modex, "train", config, "--out", base, data, *MODEL)

    team = write_rows(folder / "team.jsonl", list(make_rows(0, 3, args.rows * 3 // 2, "train")))
    shutil.rmtree(updated, ignore_errors=True)
    update = ("update", base / "model", "--data", team, "--out", updated, "train.epochs=10")
    seconds, gigabytes = run(folder, args.modex, *update, "train.batch_size=32", *args.settings)

    each = max(TEST_ROWS // domains, 1)
    others = [row for d in range(1, domains) for row in make_rows(d, 2, each, "test")]
    own = list(make_rows(0, 3, 300, "test"))
    before = routed_right(args.modex, base / "model", others)
    after = routed_right(args.modex, updated / "model", others + own)
    found = sum(place >= len(others) for place in after)
    return (
        f"{domains} domains: {seconds:.1f} s, {gigabytes:.2f} GB. Routed right: {found} of "
        f"{len(own)} of its own, and {len(after) - found} of {len(others)} others, from "
        f"{len(before)}, with {len(before - after)} broken"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--modex", type=Path, required=True)
    add("--out", type=Path, required=True)
    add("--domains", type=at_least(2), action="append", help="default: 100 and 1000")
    add("--rows", type=at_least(2), default=100, help="of each domain (default: %(default)s)")
    add("settings", nargs="*", metavar="key=value", help="for the update")
    args = parser.parse_args()
    for domains in args.domains or (100, 1000):
        print(measure(args, domains), flush=True)


if __name__ == "__main__":
    main()
