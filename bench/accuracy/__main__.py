"""Scores a config beside Dense with the same recipe, and beside a frozen encoder.

Choose settings with --split dev, and score --split test once. Finished runs in --out are reused.
"""

import argparse
from pathlib import Path
from statistics import mean

import yaml

from .corpora import CORPORA, OUT_OF_SCOPE, Row, gibberish
from .frozen import FrozenBaseline
from .runs import Modex

COLUMNS = {
    "exact_match": "Exact match",
    "intent_accuracy": "Intents",
    "oos_recall": "Out-of-scope recall",
    "gibberish": "Gibberish",
    "false_rejections": "False rejections",
    "calibration_error": "Calibration error",
}
CONTENDERS = {"config": [], "dense": ["model.architecture=dense"]}

Figures = dict[str, float | None]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run --accuracy", description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("--data", type=Path, required=True, help="see docs/results.md")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--modex", type=Path, default=Path(__file__).parents[2] / "launch/run")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    everyone = [*CONTENDERS, "frozen"]
    parser.add_argument("--contenders", nargs="+", choices=everyone, default=everyone)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--add", metavar="DOMAIN", help="also learn this domain by an update")
    return parser.parse_intermixed_args()


def print_row(corpus: str, contender: str, runs: list[Figures]) -> None:
    cells = []
    for column in COLUMNS:
        values = [100 * value for run in runs if (value := run.get(column)) is not None]
        cells.append(f"{mean(values):.1f}" if values else "")
    print(f"| {corpus} | {contender} | {' | '.join(cells)} |", flush=True)


def print_added_domain(
    modex: Modex, domain: str, known: list[Row], scored: list[Row], joint: Path
) -> None:
    runs = joint.parent.parent
    others = [row for row in known if row.domain != domain]
    own = [row for row in known if row.domain == domain]
    before = modex.train(others, runs / f"without-{domain}")
    after = modex.update(before, own, runs / f"added-{domain}")
    domains = modex.score("diff", [before, after], scored, "scored")["domains"]
    added = domains.pop(domain)["new_exact_match"]
    of_domain = [row for row in scored if row.domain == domain]
    together = modex.score("eval", [joint], of_domain, "added")["exact_match"]
    rejected = modex.score("eval", [after], of_domain, "added")["false_rejections"]
    domains.pop(OUT_OF_SCOPE, None)
    broken = sum(one["regressions"] for one in domains.values())
    right = sum(one["old_exact_match"] * one["count"] for one in domains.values())
    print(
        f"{domain} scores {100 * added:.1f} when added, with {100 * rejected:.1f}% rejected, and "
        f"{100 * together:.1f} when trained jointly. The update breaks {broken} of the others' "
        f"{right:.0f} right answers."
    )


def score_corpus(name: str, arguments: argparse.Namespace) -> None:
    modex = Modex(arguments.modex, arguments.config, arguments.overrides)
    rows = CORPORA[name].read(arguments.data)
    in_scope = {
        split: [row for row in rows if row.split == split and row.domain != OUT_OF_SCOPE]
        for split in ["train", "dev", "test"]
    }
    known = in_scope["train"] + (in_scope["dev"] if CORPORA[name].trains_with_dev else [])
    scored = [row for row in rows if row.split == arguments.split]
    for contender in arguments.contenders:
        if contender == "frozen":
            encoder = yaml.safe_load(arguments.config.read_bytes())["model"]["encoder"]
            for override in arguments.overrides:
                encoder = override.partition("model.encoder=")[2] or encoder
            baseline = FrozenBaseline(encoder)
            # As in modex's accuracies, a corpus's own out-of-scope intent is not counted.
            counted = [row for row in scored if row.intent != OUT_OF_SCOPE]
            share = baseline.accuracy(in_scope["train"], in_scope["dev"], counted)
            print_row(name, contender, [{"intent_accuracy": share}])
            continue
        models, runs = [], []
        for seed in arguments.seeds:
            run = arguments.out / name / f"{contender}-{seed}"
            models.append(modex.train(known, run, f"seed={seed}", *CONTENDERS[contender]))
            nonsense = modex.score("eval", models[-1:], gibberish(arguments.split), "gibberish")
            figures = modex.score("eval", models[-1:], scored, "scored")
            runs.append({**figures, "gibberish": nonsense["oos_recall"]})
        print_row(name, contender, runs)
        if contender == "config" and any(row.domain == arguments.add for row in known):
            print_added_domain(modex, arguments.add, known, scored, models[0])


def main() -> None:
    arguments = parse_arguments()
    print(f"| Corpus | Model | {' | '.join(COLUMNS.values())} |")
    print("|---" * (2 + len(COLUMNS)) + "|")
    for name in arguments.corpora:
        score_corpus(name, arguments)


main()
