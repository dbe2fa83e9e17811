"""Writes the tutorial's files: each team's rows in teams/, and two teams' next ones in updates/."""

import csv
import io
import random
import re
from pathlib import Path

from make_assistant import TEMPLATES, annotate

NEW_TEMPLATES = {
    "alarm_snooze": "snooze until {time}|snooze the alarm|let me sleep until {time}"
    "|snooze my {time} alarm",
    "lists_share": "share my {list} list|send the {list} list to my family"
    "|share the {list} list with everyone",
}
ROWS_PER_INTENT = 60


def examples_of(intent: str) -> list[str]:
    templates = (TEMPLATES | NEW_TEMPLATES)[intent].split("|")
    rng = random.Random(intent)
    examples: dict[str, None] = {}
    while len(examples) < ROWS_PER_INTENT:
        examples[annotate(rng.choice(templates), rng)] = None
    return list(examples)


def as_csv(intents: list[str]) -> str:
    text = io.StringIO()
    rows = [(example, intent) for intent in intents for example in examples_of(intent)]
    csv.writer(text, lineterminator="\n").writerows([("text", "intent"), *rows])
    return text.getvalue()


def as_rasa(intents: list[str]) -> str:
    lines = ['version: "3.1"', "nlu:"]
    for intent in intents:
        lines += [f"- intent: {intent}", "  examples: |"]
        for example in examples_of(intent):
            lines.append("    - " + re.sub(r"\[(\w+) : (.*?)\]", r"[\2](\1)", example))
    return "\n".join(lines) + "\n"


def write(folder: Path, domain: str, known: dict[str, str]) -> None:
    intents = [intent for intent in known if intent.startswith(domain + "_")]
    suffix, layout = (".yml", as_rasa) if domain == "lists" else (".csv", as_csv)
    folder.mkdir(exist_ok=True)
    (folder / (domain + suffix)).write_text(layout(intents), encoding="utf-8")


def main() -> None:
    here = Path(__file__).parent
    for domain in {intent.split("_")[0] for intent in TEMPLATES}:
        write(here / "teams", domain, TEMPLATES)
    for domain in {intent.split("_")[0] for intent in NEW_TEMPLATES}:
        write(here / "updates", domain, TEMPLATES | NEW_TEMPLATES)


if __name__ == "__main__":
    main()
