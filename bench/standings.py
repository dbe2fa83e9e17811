"""Sums the rounds up: medians, each peer's best layout, and the table of them."""

from dataclasses import dataclass, field
from statistics import median

from contenders import Figures
from layouts import Layout

SPEED, MEMORY = "utterances_per_second", "peak_memory_bytes"


def median_of(runs: list[Figures], key: str) -> float:
    return float(median(run[key] for run in runs))


@dataclass
class Entry:
    layout: Layout
    runs: list[Figures] = field(default_factory=list)  # Of the first rounds, in order.
    problem: str | None = None

    @property
    def speed(self) -> float:
        return median_of(self.runs, SPEED)


def summary(runs: list[Figures]) -> Figures:
    return {
        SPEED: median_of(runs, SPEED),
        MEMORY: int(median_of(runs, MEMORY)),
        "rounds": [run[SPEED] for run in runs],
    }


def make_report(modex: list[Figures], entries: list[Entry]) -> Figures:
    rows: list[Figures] = []
    for entry in entries:
        row: Figures = {"peer": entry.layout.peer, "layout": str(entry.layout)}
        if entry.runs:
            # Only modex's runs in the same rounds met the same machine.
            ratio = median_of(modex[: len(entry.runs)], SPEED) / entry.speed
            row |= summary(entry.runs) | {"modex_ratio": ratio}
        rows.append(row | {"problem": entry.problem})
    best = {}
    for peer in dict.fromkeys(row["peer"] for row in rows):
        # A layout that left after one round must not win because that round was a fast one.
        own = [row for row in rows if row["peer"] == peer]
        best[peer] = max(own, key=lambda row: (len(row.get("rounds", [])), row.get(SPEED, 0)))
    figures = {key: modex[0][key] for key in ("device", "precision", "communicator", "ranks")}
    for key in ("ceiling_share", "flops_per_second", "ceiling_flops_per_second"):
        figures[key] = median_of(modex, key)
    return {"modex": figures | summary(modex) | {"runs": modex}, "best": best, "layouts": rows}


def format_report(report: Figures) -> str:
    modex = report["modex"]
    ranks = f"{modex['ranks']} rank{'s' * (modex['ranks'] > 1)}"
    own = modex | {"peer": "modex", "layout": f"{ranks}, {modex['communicator']}"}
    width = max(len(row["layout"]) for row in [own, *report["layouts"]]) + 2

    def line(row: Figures) -> str:
        text = f"{row['peer']:<11}{row['layout']:<{width}}"
        if SPEED in row:
            ratio = f"{row['modex_ratio']:.2f}x" if "modex_ratio" in row else ""
            text += f"{row[SPEED]:>9.1f}{ratio:>10}{row[MEMORY] / 1e9:>13.2f}"
            text += f"{len(row['rounds']):>8}  "
        return (text + (row.get("problem") or "")).rstrip()

    def table(title: str, rows: list[Figures]) -> str:
        header = f"{title:<{11 + width}}{'utt/s':>9}{'modex is':>10}{'GB per rank':>13}"
        return "\n".join([f"{header}{'rounds':>8}", *map(line, rows)])

    ceiling = (
        f"On {modex['device']} in {modex['precision']}, modex reaches {modex['ceiling_share']:.0%} "
        f"of the hardware's limit of {modex['ceiling_flops_per_second'] / 1e9:,.0f} GFLOP/s."
    )
    best = table("Best layouts", [own, *report["best"].values()])
    return "\n\n".join([best, ceiling, table("All layouts", report["layouts"])])
