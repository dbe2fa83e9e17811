"""The options that compare.py and scaling.py share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be {least} or more, not {text}")
        return int(text)

    return number


def add_subset(parser: argparse.ArgumentParser, option: str, names: Sequence[str]) -> None:
    def chosen(text: str) -> list[str]:
        if unknown := [name for name in text.split(",") if name not in names]:
            raise argparse.ArgumentTypeError(f"'{unknown[0]}' is not one of {', '.join(names)}")
        return [name for name in names if name in text.split(",")]

    parser.add_argument(option, type=chosen, default=names, help=f"some of {','.join(names)}")


def make_parser(description: str | None, rounds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("data", type=Path, help="a corpus, such as MASSIVE's en-US.jsonl or make_corpus.py's")
    add("settings", nargs="*", metavar="key=value", help="further settings of modex's config")
    add("--config", type=Path, default=ROOT / "configs/slurp-minilm.yaml")
    add("--batch-size", type=at_least(1), default=128, help="default: %(default)s")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--precision", choices=["fp32", "bf16"], help="default: fp32 on cpu, bf16 on cuda")
    add("--ranks", type=at_least(1), help="default: 2 on cpu, 1 on cuda")
    add("--steps", type=at_least(1), default=20, help="timed steps (default: %(default)s)")
    add("--warmup", type=at_least(0), default=3, help="steps before them (default: %(default)s)")
    add("--rounds", type=at_least(1), default=rounds, help="turns each (default: %(default)s)")
    add("--time-limit", type=at_least(1), default=1800, help="seconds a run (default: %(default)s)")
    add("--modex", default=str(ROOT / "launch/run"), help="a program with launch/run's arguments")
    add("--json", action="store_true", help="print the results as one JSON object")
    return parser


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    args = parser.parse_intermixed_args()
    if not args.data.exists():
        parser.error(f"there is no {args.data}")
    args.data = args.data.resolve()
    args.precision = args.precision or ("bf16" if args.device == "cuda" else "fp32")
    args.ranks = args.ranks or (1 if args.device == "cuda" else 2)
    return args
