"""Prints the measured tables of docs/transfer.md from the folder that run.py filled.

Usage: python tables.py FOLDER    (Python 3.11 or later)
"""

import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from statistics import geometric_mean, mean

from published import TOTAL_REWARDS
from run import ALL_METHODS, MAIN_METHODS, MISLED, TARGETS, Target

FULL_TARGETS = [target for target in TARGETS if target.methods == ALL_METHODS]
SLOW_EPISODES = 4


@dataclass(frozen=True)
class Study:
    root: Path

    def results(self, target: Target) -> dict:
        return json.loads((self.root / f"{target.name}.json").read_text())

    def scores(self, target: Target, method: str) -> dict:
        return self.results(target)["methods"][method]

    def episodes(self, target: Target, method: str) -> float:
        return self.scores(target, method)["episodes_to_threshold"]

    def doubled_episodes(self, target: Target) -> float:
        """The doubled run has only plain PILCO to set its threshold by, so it is counted against the usual run's."""
        threshold = self.results(target)["threshold"]
        curves = self.scores(target.doubled(), "none")["returns"]
        return mean(len(list(takewhile(lambda value: value < threshold, curve))) + 1 for curve in curves)

    def share_of_episodes(self, episodes: Callable[[Target], float]) -> float:
        slow = [target for target in TARGETS if self.episodes(target, "none") >= SLOW_EPISODES]
        return geometric_mean(episodes(target) / self.episodes(target, "none") for target in slow)

    def forecast_excess(self, target: Target, method: str, rounds: int = 3) -> float:
        """How far the forecast return lay above the real one in the first rounds, on average."""
        files = (self.root / target.name).glob(f"{method}-seed-*.json")
        runs = (json.loads(file.read_text())["run"] for file in files)
        return mean(
            run["problem"]["horizon"] - trial["forecast"]["total_cost"] - sum(trial["episode"]["rewards"])
            for run in runs
            for trial in run["trials"][1 : rounds + 1]
        )


def label(target: Target) -> str:
    if target.domain == "cart-pole":
        return f"{target.variant} kg"
    return f"car {float(target.variant):.0%}" if target.domain == "mountain-car" else target.variant


def with_interval(value: float, interval: list[float], decimals: int) -> str:
    return f"{value:.{decimals}f} [{interval[0]:.{decimals}f}, {interval[1]:.{decimals}f}]"


def print_table(title: str, header: list[str], rows: Iterable[Iterable[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def print_grid(title: str, targets: list[Target], methods: Iterable[str], cell: Callable[[Target, str], str]) -> None:
    rows = ([f"`{method}`", *(cell(target, method) for target in targets)] for method in methods)
    print_table(title, ["Method", *map(label, targets)], rows)


def print_ratios(study: Study) -> None:
    def ratio(target: Target, method: str) -> str:
        scores, totals = study.scores(target, method), TOTAL_REWARDS[target.name]
        published = f" *{totals[method] / totals['none']:.2f}*" if method in totals else ""
        return with_interval(scores["transfer_ratio"], scores["transfer_ratio_interval"], 2) + published

    print_grid("Transfer ratio", FULL_TARGETS, ALL_METHODS, ratio)
    print_grid("Transfer ratio", [target for target in TARGETS if target not in FULL_TARGETS], MAIN_METHODS, ratio)


def print_metrics(study: Study) -> None:
    def cell(scores: dict, episodes: float) -> str:
        return f"{scores['performance']:.1f} / {scores['total_reward']:.1f} / {episodes:.1f}"

    def row(target: Target) -> list[str]:
        plain, *others = (cell(study.scores(target, name), study.episodes(target, name)) for name in methods)
        doubled = cell(study.scores(target.doubled(), "none"), study.doubled_episodes(target))
        return [label(target), plain, doubled, *others]

    methods = ("none", *MAIN_METHODS)
    header = ["Target", "`none`", "`none`, doubled", *(f"`{method}`" for method in MAIN_METHODS)]
    print_table("Performance / total reward / episodes to threshold", header, map(row, TARGETS))


def print_summary(study: Study) -> None:
    def mean_ratio(run: Callable[[Target], dict], targets: list[Target]) -> str:
        ratios = (run(target)["total_reward"] / study.scores(target, "none")["total_reward"] for target in targets)
        return f"{mean(ratios):.2f}"

    def whole_row(name: str, run: Callable[[Target], dict], episodes: Callable[[Target], float]) -> list[str]:
        return [
            name,
            mean_ratio(run, FULL_TARGETS),
            mean_ratio(run, TARGETS),
            f"{study.share_of_episodes(episodes):.2f}",
        ]

    def row(method: str) -> list[str]:
        def run(target: Target) -> dict:
            return study.scores(target, method)

        if method in MAIN_METHODS:
            return whole_row(f"`{method}`", run, lambda target: study.episodes(target, method))
        return [f"`{method}`", mean_ratio(run, FULL_TARGETS), "", ""]

    doubled = whole_row(
        "`none`, doubled", lambda target: study.scores(target.doubled(), "none"), study.doubled_episodes
    )
    header = ["Method", "Mean ratio, targets with every method", "Mean ratio, all targets", "Share of episodes"]
    print_table("Summary", header, [doubled, *map(row, ALL_METHODS)])


def print_misled(study: Study) -> None:
    def row(target: Target) -> list[str]:
        alone, misled = (study.scores(run, "auto") for run in (target, target.misled()))
        totals = (with_interval(scores["total_reward"], scores["interval"], 1) for scores in (alone, misled))
        return [label(target), *totals, f"{misled['total_reward'] / alone['total_reward'] - 1:+.1%}"]

    print_table("Total reward of auto", ["Target", "Good source", "Misleading and good", "Change"], map(row, MISLED))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    study = Study(Path(sys.argv[1]))
    print_ratios(study)
    print_metrics(study)
    print_summary(study)
    print_misled(study)
    methods = ("none", "all", "lazaric", "lazaric+sst", "auto")
    print_grid("Forecast excess", FULL_TARGETS, methods, lambda *run: f"{study.forecast_excess(*run):z.1f}")


if __name__ == "__main__":
    main()
