"""Scores three teams' updates when composed, against making them one after another."""

import argparse
import json
import subprocess
import time
from pathlib import Path
from typing import Any

NEW_INTENTS = ("calendar_remove", "lists_remove")
NEW_DOMAIN = "takeaway"
TEAMS = ("calendar", "lists", NEW_DOMAIN)


def write_sources(corpus: Path, out: Path) -> None:
    with corpus.open(encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    parts = {team: [row for row in rows if row["scenario"] == team] for team in TEAMS}
    parts["base"] = [
        row for row in rows if row["scenario"] != NEW_DOMAIN and row["intent"] not in NEW_INTENTS
    ]
    for name, part in parts.items():
        (out / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in part))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modex", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True, help="SLURP, in the MASSIVE layout")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the runs")
    parser.add_argument("config", nargs="+", help="a config, and any key=value")
    arguments = parser.parse_args()
    out: Path = arguments.out
    out.mkdir(parents=True)
    write_sources(arguments.data, out)

    def modex(*words: str | Path) -> str:
        return subprocess.check_output([arguments.modex, *words], text=True)

    def update(model: Path, team: str, name: str) -> Path:
        modex("update", model, "--data", out / f"{team}.jsonl", "--out", out / name)
        return out / name / "model"

    def report(name: str, model: Path) -> None:
        scoring = ("--data", arguments.data, "--split", "dev", "--json")
        diff: dict[str, Any] = json.loads(modex("diff", base, model, *scoring))
        others = [entry for domain, entry in diff["domains"].items() if domain not in TEAMS]
        right = round(sum(entry["count"] * entry["old_exact_match"] for entry in others))
        print(
            f"{name}: exact match {diff['new_exact_match']:.2%}, from "
            f"{diff['old_exact_match']:.2%}; of {right} right in other domains, "
            f"{sum(entry['regressions'] for entry in others)} broke"
        )

    modex("train", *arguments.config, f"data.path={out / 'base.jsonl'}", "--out", out / "base")
    base = latest = out / "base/model"
    takes = [f"{team}={update(base, team, team)}" for team in TEAMS]
    for team in TEAMS:
        latest = update(latest, team, f"then-{team}")
    report("one after another", latest)
    for name, options in (("samples", []), ("data", ["--data", arguments.data])):
        start = time.perf_counter()
        modex("compose", base, "--take", *takes, *options, "--out", out / name)
        report(f"composed on {name} in {time.perf_counter() - start:.1f} s", out / name)


if __name__ == "__main__":
    main()
