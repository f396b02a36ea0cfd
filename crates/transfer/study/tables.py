"""Prints the measured tables of docs/transfer.md from the folder that run.py filled.

Usage: python tables.py FOLDER    (Python 3.11 or later)
"""

import json
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import geometric_mean, mean

from published import TOTAL_REWARDS
from run import ALL_METHODS, MAIN_METHODS, TARGETS, Target

Scores = dict[str, dict[str, str]]
"""What `metarl transfer` printed for each method, by column."""

Study = dict[Target, Scores]

METHODS = ("none", *ALL_METHODS)
SLOW_EPISODES = 4


def read_scores(file: Path) -> Scores:
    _caption, header, *rows = (re.split(r"\s{2,}", line) for line in file.read_text().splitlines())
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def value(cell: str) -> float:
    return float(cell.split()[0])


def label(target: Target) -> str:
    if target.domain == "cart-pole":
        return f"{target.variant} kg"
    return f"car {float(target.variant):.0%}" if target.domain == "mountain-car" else target.variant


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    header = list(header)
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def print_grid(title: str, targets: list[Target], methods: Iterable[str], cell: Callable[[Target, str], str]) -> None:
    rows = ([f"`{method}`", *(cell(target, method) for target in targets)] for method in methods)
    print_table(title, ["Method", *map(label, targets)], rows)


def print_summary(study: Study) -> None:
    def episodes(scores: Scores, method: str) -> float:
        return value(scores[method]["Episodes to threshold"])

    def row(method: str) -> list[str]:
        ran = [scores for scores in study.values() if method in scores]
        full = [scores for scores in ran if len(scores) == len(METHODS)]
        ratios = [f"{mean(value(s[method]['Transfer ratio']) for s in group):.2f}" for group in (full, ran)]
        if len(ran) < len(study):
            return [f"`{method}`", ratios[0], "", ""]
        slow = [scores for scores in ran if episodes(scores, "none") >= SLOW_EPISODES]
        share = geometric_mean(episodes(scores, method) / episodes(scores, "none") for scores in slow)
        return [f"`{method}`", *ratios, f"{share:.2f}"]

    header = ["Method", "Mean ratio, targets with every method", "Mean ratio, all targets", "Share of episodes"]
    print_table("Summary", header, map(row, METHODS))


def forecast_excess(folder: Path, method: str, rounds: int = 3) -> float:
    """How far the forecast return lay above the real one in the first rounds, on average over them and the seeds."""
    runs = (json.loads(file.read_text())["run"] for file in folder.glob(f"{method}-seed-*.json"))
    return mean(
        run["problem"]["horizon"] - trial["forecast"]["total_cost"] - sum(trial["episode"]["rewards"])
        for run in runs
        for trial in run["trials"][1 : rounds + 1]
    )


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    root = Path(sys.argv[1])
    files = {target: root / f"{target.name}.txt" for target in TARGETS}
    order = sorted(TARGETS, key=lambda target: (target.domain, target.variant))
    finished = {target: read_scores(files[target]) for target in order if files[target].exists()}
    study = {target: scores for target, scores in finished.items() if not target.misled}

    def ratio(target: Target, method: str) -> str:
        totals = TOTAL_REWARDS[target.name]
        published = f" *{totals[method] / totals['none']:.2f}*" if method in totals else ""
        return study[target][method]["Transfer ratio"] + published

    full = [target for target in study if target.methods == ALL_METHODS]
    print_grid("Transfer ratio", full, ALL_METHODS, ratio)
    print_grid("Transfer ratio", [target for target in study if target not in full], MAIN_METHODS, ratio)

    columns, methods = ("Performance", "Total reward", "Episodes to threshold"), ("none", *MAIN_METHODS)
    rows = (
        [label(target), *(" / ".join(scores[method][key].split()[0] for key in columns) for method in methods)]
        for target, scores in study.items()
    )
    print_table(" / ".join(columns), ["Target", *(f"`{method}`" for method in methods)], rows)
    print_summary(study)

    def misled_row(target: Target) -> list[str]:
        alone = next(study[other] for other in study if f"{other.name}-misled" == target.name)
        totals = [scores["auto"]["Total reward"] for scores in (alone, finished[target])]
        return [label(target), *totals, f"{value(totals[1]) / value(totals[0]) - 1:+.1%}"]

    header = ["Target", "Good source", "Misleading and good", "Change"]
    print_table("Total reward of auto", header, (misled_row(target) for target in finished if target.misled))
    methods = ("none", "all", "lazaric", "lazaric+sst", "auto")
    print_grid(
        "Forecast excess", full, methods, lambda target, name: f"{forecast_excess(root / target.name, name):z.1f}"
    )


if __name__ == "__main__":
    main()
