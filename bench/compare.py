"""Trains one model on the same batches with modex and with its PyTorch peers, and compares them."""

import json
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

import options
from contenders import Figures, run_modex, run_peer
from layouts import PEERS, layouts_of
from processes import RunError
from standings import Entry, format_report, make_report

CLOSE = 0.9  # A layout with this share of its peer's best speed may yet be the faster one.


def finalists(entries: list[Entry]) -> list[Entry]:
    """The layouts that are worth more rounds."""
    timed = [entry for entry in entries if entry.runs]
    return [
        entry
        for entry in timed
        if entry.speed >= CLOSE * max(e.speed for e in timed if e.layout.peer == entry.layout.peer)
    ]


def race(args: Namespace, batches: Path) -> tuple[list[Figures], list[Entry]]:
    """Contenders take turns, so that a machine's drift falls on all of them alike."""
    modex: list[Figures] = []
    entries: list[Entry] = []
    running: list[Entry] = []

    def note(text: str) -> None:
        print(f"round {len(modex)} of {args.rounds}: {text}", file=sys.stderr)

    for turn in range(args.rounds):
        modex.append(run_modex(args, args.ranks, batches=None if modex else batches))
        note(f"modex: {modex[-1]['utterances_per_second']:.1f} utt/s")
        device, precision = modex[0]["device"], modex[0]["precision"]
        if turn == 0:
            layouts = [x for p in args.peers for x in layouts_of(p, args.ranks, device, precision)]
            running = entries = [Entry(x) for x in layouts if not (args.eager and x.compiled)]
        for entry in running:
            try:
                entry.runs.append(
                    run_peer(entry.layout, batches, device, precision, args.time_limit)
                )
            except RunError as error:
                entry.problem = str(error)
            outcome = entry.problem or f"{entry.runs[-1]['utterances_per_second']:.1f} utt/s"
            note(f"{entry.layout.peer}, {entry.layout}: {outcome}")
        if turn == 0:
            running = finalists(entries)
        running = [entry for entry in running if not entry.problem]
    return modex, entries


def main() -> None:
    parser = options.make_parser(__doc__, rounds=1)
    options.add_subset(parser, "--peers", PEERS)
    parser.add_argument("--eager", action="store_true", help="leave out torch.compile's layouts")
    args = options.parse(parser)
    try:
        with tempfile.TemporaryDirectory() as folder:
            report = make_report(*race(args, Path(folder) / "batches.json"))
    except RunError as error:
        sys.exit(f"modex {error}")
    print(json.dumps(report, indent=2) if args.json else format_report(report))


if __name__ == "__main__":
    main()
