"""Trains one routing network on the same batches with modex and with PyTorch, and compares them."""

import argparse
import json
import math
import statistics
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from options import ROOT, add_subset, at_least
from processes import ALLOCATOR, RunError, run_together

# Each model's config, and its forms in PyTorch.
MODELS = {
    "vectors": ("configs/sci-paper.yaml", ["padded", "compiled", "grouped", "shared"]),
    "transformer": ("configs/pairs-minilm.yaml", ["padded", "packed", "by_length", "compiled"]),
}
FORMS = list(dict.fromkeys(form for _, forms in MODELS.values() for form in forms))
TIME_LIMIT = 1800
CHECKED_STEPS = 3  # Later, one flipped decision parts two runs for good.
CLOSE = 0.85  # A layout with this share of its contender's best speed may yet be the faster one.


@dataclass
class Entry:
    contender: str
    layout: str
    command: list[str]
    speeds: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)

    @property
    def speed(self) -> float:
        return statistics.median(self.speeds)

    def run(self, *extra: str) -> None:
        output = run_together(
            [*self.command, *extra], [ALLOCATOR | {"PYTHONPATH": str(ROOT / "bench")}], TIME_LIMIT
        )
        figures = json.loads(output)
        self.speeds.append(figures["examples_per_second"])
        self.losses = figures["losses"][:CHECKED_STEPS]
        print(f"{self.contender}, {self.layout}: {self.speeds[-1]:.0f} pairs/s", file=sys.stderr)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="sentence pairs")
    add("settings", nargs="*", metavar="key=value", help="further settings of the model's config")
    add("--model", choices=MODELS, default="vectors")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--cores", type=at_least(1), default=2, help="the most that each may use (default: 2)")
    add("--steps", type=at_least(1), default=300, help="timed steps (default: %(default)s)")
    add("--warmup", type=at_least(0), default=30, help="steps before them (default: %(default)s)")
    add("--rounds", type=at_least(1), default=3, help="turns each (default: %(default)s)")
    add("--modex", default=str(ROOT / "launch/run"), help="a program with launch/run's arguments")
    add_subset(parser, "--forms", FORMS)
    return parser.parse_intermixed_args()


def entries_for(args: argparse.Namespace, batches: Path) -> list[Entry]:
    cores = sorted({1, args.cores}) if args.device == "cpu" else [1]
    config, forms = MODELS[args.model]
    bench = ["bench", str(ROOT / config), "--json", "model.dropout=0", f"--steps={args.steps}"]
    bench += [f"--warmup={args.warmup}", f"data.path={args.data}", f"device={args.device}"]
    entries = [
        Entry(
            "modex",
            f"{ranks} x {threads} threads",
            [args.modex, "-n", str(ranks), *bench, *args.settings, f"parallel.threads={threads}"],
        )
        for ranks in cores
        for threads in cores
        if ranks * threads <= args.cores
    ]
    peer = [sys.executable, "-m", "routing_peer", str(batches)]
    return entries + [
        Entry(
            f"PyTorch, {form}", f"1 x {threads} threads", [*peer, form, str(threads), args.device]
        )
        for form in args.forms
        if form in forms
        for threads in cores
    ]


def best_of(entries: list[Entry], contender: str) -> Entry:
    return max((e for e in entries if e.contender == contender), key=lambda entry: entry.speed)


def race(entries: list[Entry], batches: Path, rounds: int) -> None:
    """Contenders take turns, so that a machine's drift falls on all of them alike."""
    entries[0].run(f"--save-batches={batches}")
    in_bf16 = json.loads(batches.read_text())["train"]["precision"] == "bf16"
    tolerance = 3e-2 if in_bf16 else 1e-3
    for entry in entries[1:]:
        entry.run()
        pairs = zip(entry.losses, entries[0].losses, strict=True)
        if not all(math.isclose(own, of_modex, rel_tol=tolerance) for own, of_modex in pairs):
            raise RunError(f"{entry.contender} does not train the same model with these settings")
    finalists = [e for e in entries if e.speed >= CLOSE * best_of(entries, e.contender).speed]
    for entry in finalists * (rounds - 1):
        entry.run()


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        batches = Path(folder) / "batches.json"
        entries = entries_for(args, batches)
        try:
            race(entries, batches, args.rounds)
        except RunError as error:
            sys.exit(str(error))
    print(f"{'':<20}{'ranks x threads':<17}{'pairs/s':>9}{'range':>15}{'modex is':>10}")
    for contender in dict.fromkeys(entry.contender for entry in entries):
        best = best_of(entries, contender)
        spread = f"{min(best.speeds):.0f}-{max(best.speeds):.0f}"
        ratio = best_of(entries, "modex").speed / best.speed
        print(f"{contender:<20}{best.layout:<17}{best.speed:>9.0f}{spread:>15}{ratio:>9.2f}x")


if __name__ == "__main__":
    main()
