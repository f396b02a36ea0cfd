#!/usr/bin/env python3
"""Draws success against the episode of a lifetime, for whichever `thesis` rows reproduce.py has scored on test tasks.

Set-up:  pip install matplotlib
Use:     models/plot_curves.py runs/thesis docs/images/adaptation.png
"""

import argparse
import json
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt
from matplotlib.ticker import MaxNLocator

METHODS = ["intrinsic-reward", "learned-advantage", "rl2", "fomaml", "ppo-shaped", "ppo-sparse"]


def mean_curve(folder: Path) -> list[float]:
    curves = [json.loads(file.read_text())["curve"] for file in folder.glob("seed-*/test.json")]
    return [mean(episode) for episode in zip(*curves, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    benchmarks = sorted({file.parent.parent.name for file in args.runs.glob("*/*/seed-*/test.json")})
    if not benchmarks:
        parser.error(f"{args.runs} holds no test scores")
    size = (3.4 * len(benchmarks), 3.2)
    figure, (panels,) = plt.subplots(1, len(benchmarks), figsize=size, sharey=True, squeeze=False, layout="constrained")
    lines = {}
    for panel, benchmark in zip(panels, benchmarks, strict=True):
        for colour, method in enumerate(METHODS):
            if curve := mean_curve(args.runs / method / benchmark):
                (lines[method],) = panel.plot(range(1, len(curve) + 1), curve, ".-", color=f"C{colour}")
        panel.set(title=benchmark, xlabel="episode", ylim=(-0.03, 1.03))
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panels[0].set_ylabel("success, sampled actions")
    shown = [method for method in METHODS if method in lines]
    figure.legend([lines[method] for method in shown], shown, loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(args.out, dpi=110)


if __name__ == "__main__":
    main()
