"""Runs modex in interleaved pairs that differ in one thing, and prints the ratios."""

import json
import sys
import tempfile
import zlib
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import options
from contenders import Figures, import_source, run_modex
from processes import RunError

QUESTIONS = ("ood", "ranks", "data", "corpus", "domains")
Row = dict[str, str]


@dataclass(frozen=True)
class Variant:
    ranks: int
    settings: tuple[str, ...] = ()


@dataclass
class Measure:
    name: str
    title: str
    value: Callable[[Figures], float]
    variant: Variant
    baseline: Variant | None  # Without one, the value stands by itself.


def ten_copies(row: Row) -> list[Row]:
    return [row] * 10


def in_ten_domains(row: Row) -> list[Row]:
    part = zlib.crc32(json.dumps(row, sort_keys=True).encode()) % 10
    return [row | {"scenario": f"{row['scenario']}_{part}"}]


def derive(data: Path, folder: Path, change: Callable[[Row], list[Row]]) -> Path:
    """Writes a changed copy of a source. File names stay, since they may name the splits."""
    folder.mkdir()
    for source in sorted(data.glob("*.jsonl")) if data.is_dir() else [data]:
        with (
            source.open(encoding="utf-8-sig") as lines,
            (folder / source.name).open("w", encoding="utf-8") as out,
        ):
            try:
                for line in filter(str.strip, lines):
                    out.writelines(json.dumps(row) + "\n" for row in change(json.loads(line)))
            except (ValueError, KeyError, TypeError):
                sys.exit(f"cannot derive a corpus from {source}: it must be a JSON Lines source")
    return folder if data.is_dir() else folder / data.name


def measures_of(question: str, args: Namespace, folder: Path) -> list[Measure]:
    def variant(*settings: str) -> Variant:
        return Variant(args.ranks, settings)

    def derived(change: Callable[[Row], list[Row]]) -> Variant:
        # A store, so that the timed runs import nothing and the cache keeps nothing.
        source, store = derive(args.data, folder / question, change), folder / f"{question}.h5"
        import_source(args, source, store)
        return variant(f"data.path={store}")

    def step_time(run: Figures) -> float:
        return float(run["seconds_per_step"])

    def speed(run: Figures) -> float:
        return float(run["utterances_per_second"])

    usual = variant()
    if question == "ood":
        title = "Step time, ood_ratio 1 against 0"
        return [Measure("ood_step_time", title, step_time, variant("model.ood_ratio=1"), usual)]
    if question == "ranks":
        two, one = (Variant(ranks, ("parallel.threads=1",)) for ranks in (2, 1))
        title = "Speed, two single-threaded ranks against one"
        return [Measure("two_ranks_speed", title, speed, two, one)]
    if question == "data":

        def waiting(run: Figures) -> float:
            return float(run["phase_seconds"]["data"]) / step_time(run)

        return [Measure("data_share", "Share of a step waiting for data", waiting, usual, None)]
    if question == "corpus":
        large = derived(ten_copies)
        time, memory = (f"{x}, ten times the corpus" for x in ("Time per utterance", "Peak memory"))
        return [
            Measure("corpus_time", time, lambda run: 1 / speed(run), large, usual),
            Measure("corpus_memory", memory, lambda run: run["peak_memory_bytes"], large, usual),
        ]
    title = "Step time, ten times the domains"
    return [Measure("domains_step_time", title, step_time, derived(in_ten_domains), usual)]


def ask(measures: list[Measure], args: Namespace) -> Figures:
    """The measures share their runs."""
    pair = [v for v in (measures[0].baseline, measures[0].variant) if v]
    rounds = []
    for turn in range(args.rounds):
        print(f"round {turn + 1} of {args.rounds}: {measures[0].title}", file=sys.stderr)
        # Swapping the order cancels a steady drift.
        order = pair[::-1] if turn % 2 else pair
        rounds.append({v: run_modex(args, v.ranks, *v.settings) for v in order})
    results = {}
    for m in measures:
        values = [
            m.value(runs[m.variant]) / (m.value(runs[m.baseline]) if m.baseline else 1)
            for runs in rounds
        ]
        unit = "ratio" if m.baseline else "share"
        results[m.name] = {"title": m.title, unit: median(values), "rounds": values}
    return results


def format_result(result: Figures) -> str:
    if "problem" in result:
        return f"{result['title']:<48}{result['problem']}"
    shown = "{:.2f}x" if "ratio" in result else "{:.2%}"
    middle, *rounds = map(shown.format, [median(result["rounds"]), *result["rounds"]])
    return f"{result['title']:<48}{middle:>8}   {' '.join(rounds)}"


def main() -> None:
    parser = options.make_parser(__doc__, rounds=3)
    options.add_subset(parser, "--only", QUESTIONS)
    args = options.parse(parser)
    results: Figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for question in args.only:
            try:
                results |= ask(measures_of(question, args, Path(folder)), args)
            except RunError as error:
                results[question] = {"title": question, "problem": f"modex {error}"}
    if args.json:
        print(json.dumps(results, indent=2))
    else:
        print(f"{'':<48}{'median':>8}   rounds", *map(format_result, results.values()), sep="\n")
    sys.exit(any("problem" in result for result in results.values()))


if __name__ == "__main__":
    main()
