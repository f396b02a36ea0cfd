#!/usr/bin/env python3
"""Trains and scores every row of a table in docs/results.md, and prints it. Run it again to resume.

Use:  cargo build --release && models/reproduce.py thesis|tuned

`thesis` is the whole published table: three seeds of each row, trained to the published cap or until 200
updates bring no gain. A run's seed also picks its task variations.
"""

import argparse
import json
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

DOOR, BUTTON, REACH = "ML1:door-close-v3", "ML1:button-press-v3", "ML1:reach-v3"
BENCHMARKS = [DOOR, BUTTON, REACH, "ML10"]
BASELINES = ["ppo-sparse", "ppo-shaped"]
# The one method that is trained under `tuned`. The others would train the same teacher.
TEACHER = "learned-advantage"


@dataclass(frozen=True)
class Row:
    method: str
    benchmark: str
    seeds: int
    control: str = ""
    # Lifetimes for each task, and the tasks of each problem in the training and the test split.
    runs: int = 10
    train_tasks: int = 50
    test_tasks: int = 50


def thesis_rows(benchmark: str) -> Iterator[Row]:
    methods = ["intrinsic-reward"] if benchmark == DOOR else ["intrinsic-reward", TEACHER, "rl2", "fomaml"]
    yield from (Row(method, benchmark, seeds=3) for method in methods)
    if benchmark != "ML10":
        yield from (Row(method, benchmark, seeds=5) for method in BASELINES)


def tuned_rows(benchmark: str) -> Iterator[Row]:
    is_ml10 = benchmark == "ML10"
    row = Row(TEACHER, benchmark, seeds=1 if is_ml10 else 3, runs=1, train_tasks=20)
    yield row
    if not is_ml10:
        yield replace(row, method="intrinsic-reward")
    # One lifetime for each task cannot show what adapting adds to a good start.
    started = replace(row, method="init-and-signal", runs={REACH: 4, "ML10": 2}.get(benchmark, 1))
    yield started
    # What stands beside a method is scored on fewer lifetimes, unless it comes close.
    beside = replace(row, train_tasks=10, test_tasks=20) if is_ml10 else replace(row, seeds=1, train_tasks=0)
    controlled = {REACH: replace(started, train_tasks=0), "ML10": started}.get(benchmark, beside)
    for control in ["sparse-signal", "shuffled"]:
        yield replace(controlled, method="init-and-signal", control=control)
    yield from (replace(beside, method=method) for method in BASELINES)


@dataclass(frozen=True)
class Table:
    binary: str
    preset: str
    out: Path
    options: list[str]

    def metarl(self, *arguments: object) -> str:
        command = [self.binary, *map(str, arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def settings(self, row: Row, seed: int) -> list[str]:
        changes = [f"seed={seed}", f"benchmark.seed={seed}"]
        if self.preset == "thesis" and row.method not in BASELINES:
            changes.append("outer.patience=200")
        return ["--preset", self.preset, "--benchmark", row.benchmark, *(f"--set={change}" for change in changes)]

    def folder(self, row: Row, seed: int) -> Path:
        return self.out / self.preset / row.method / row.benchmark.replace(":", "-") / f"seed-{seed}"

    def source(self, row: Row, seed: int) -> list[object]:
        """What `metarl eval` is to score, trained first if need be."""
        folder = self.folder(row, seed)
        folder.mkdir(parents=True, exist_ok=True)
        if row.method in BASELINES:
            return [row.method, *self.settings(row, seed)]
        if self.preset == "tuned" and row.method != TEACHER:
            self.source(replace(row, method=TEACHER), seed)
            for name in ["best.safetensors", "metrics.csv"]:
                shutil.copy(self.folder(replace(row, method=TEACHER), seed) / name, folder)
            (folder / "config.toml").write_text(self.metarl("config", row.method, *self.settings(row, seed)))
        elif (folder / "config.toml").exists():
            self.metarl("resume", folder, *self.options)
        else:
            self.metarl("train", row.method, *self.settings(row, seed), "--out", folder, *self.options)
        return [folder]

    def scores(self, row: Row, seed: int, split: str, tasks: int) -> dict:
        saved = self.folder(row, seed) / f"{split}{'-' if row.control else ''}{row.control}.json"
        if not saved.exists():
            choice = ["--split", split, "--runs", row.runs, "--tasks", tasks, "--seed", seed]
            control = ["--control", row.control] if row.control else []
            saved.write_text(self.metarl("eval", *self.source(row, seed), *choice, *control, "--json", *self.options))
        return json.loads(saved.read_text())

    def line(self, row: Row) -> str:
        cells = [row.benchmark, f"{row.method} {row.control}".strip(), str(row.seeds)]
        for split, tasks in [("train", row.train_tasks), ("test", row.test_tasks)]:
            runs = [self.scores(row, seed, split, tasks) for seed in range(row.seeds) if tasks]
            for key in ["before", "sampled", "mean_action"]:
                cells.append(f"{mean(run[key]['success'] for run in runs):.3f}" if runs else "not run")
        return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("preset", choices=["thesis", "tuned"])
    parser.add_argument("--benchmark", action="append", choices=BENCHMARKS, help="default: all")
    parser.add_argument("--binary", default="target/release/metarl")
    parser.add_argument("--out", type=Path, default=Path("runs"))
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    table = Table(args.binary, args.preset, args.out, [f"--threads={args.threads}"] if args.threads else [])
    print(
        "| Benchmark | Method | Seeds | Train: before | sampled | mean action | Test: before | sampled | mean action |"
    )
    print("|---" * 9 + "|")
    for benchmark in args.benchmark or BENCHMARKS:
        for row in thesis_rows(benchmark) if args.preset == "thesis" else tuned_rows(benchmark):
            print(table.line(row), flush=True)


if __name__ == "__main__":
    main()
