#!/usr/bin/env python3
"""CPU time and peak memory of each method, learner and command, at a usual size and at ten times it.

Use:  cargo build --release && tests/growth.py [target/release/metarl] [--only TEXT]
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

REACH = "--benchmark ML1:reach --preset quick"
MODEL = Path(__file__).resolve().parent.parent / "models/tuned/learned-advantage/ML1-reach-v3"


@dataclass(frozen=True)
class Case:
    name: str
    what: str
    size: int
    # The size goes in place of `{}`, and that many model folders in place of `{models}`.
    arguments: str


def cases() -> Iterator[Case]:
    for name, method, lifetimes in [
        ("a teacher", "init-and-signal", 40),
        ("a recurrent signal", "intrinsic-reward --set signal=recurrent", 8),
        ("`rl2`", "rl2", 8),
        ("`fomaml`", "fomaml", 4),
    ]:
        train = f"train {method} --set test_runs=0"
        yield Case(name, "lifetimes", lifetimes, f"{train} {REACH} --updates 1 --set outer.lifetimes={{}}")
        small = f"{train} --benchmark point-goal --preset quick"
        yield Case(name, "updates on point-goal", 20, f"{small} --updates {{}}")
        steps = "practice.episodes" if lifetimes == 40 else "lifetime.updates"
        yield Case(name, f"`{steps}` on point-goal", 8, f"{small} --updates 5 --set {steps}={{}}")
    for learner in ["ppo", "trpo", "vpg", "rebel", "sac"]:
        once = f"eval ppo-shaped {REACH} --runs 1 --tasks 1 --set inner.learner={learner}"
        yield Case(f"`{learner}`", "steps in a batch", 500, f"{once} --set lifetime.batch_steps={{}}")
    scored = "--split validation --runs 1 --tasks"
    yield Case("`eval --export`", "lifetimes", 4, f"eval {MODEL} --export out.npz {scored} {{}}")
    yield Case("`eval`", "lifetimes a task on point-goal", 10, "eval ppo-sparse --benchmark point-goal --runs {}")
    yield Case("`report`", "runs", 2, f"report {{models}} --out out.html {scored} 1")
    yield Case("`rollout`", "episodes", 10, "rollout --problem push --policy expert --episodes {}")
    pilco = "pilco --domain pendulum"
    yield Case("`pilco`", "rounds on the pendulum", 4, f"{pilco} --rounds {{}}")
    yield Case("`pilco`", "`basis_functions`", 20, f"{pilco} --rounds 2 --set basis_functions={{}}")
    transfer = "transfer --domain mountain-car --target 1.5 --set source_rounds=4"
    yield Case("`transfer`", "rounds on the car", 2, f"{transfer} --seeds 1 --method lazaric+sst,auto --rounds {{}}")
    yield Case("`transfer`", "seeds", 2, f"{transfer} --rounds 2 --seeds {{}}")


def measure(binary: Path, case: Case, size: int) -> tuple[float, float]:
    """CPU seconds, and MiB."""
    arguments = case.arguments.format(size, models=f"{MODEL} " * size).split()
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([binary, *arguments, "--threads=1"], cwd=folder, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: metarl {' '.join(arguments)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", nargs="?", type=Path, default=Path("target/release/metarl"))
    parser.add_argument("--only", default="", help="the cases whose name has this text")
    args = parser.parse_args()
    print("| | Usual size | CPU seconds | At ten times | MiB | At ten times |")
    print("|---" * 6 + "|")
    for case in (case for case in cases() if args.only in case.name):
        usual, large = (measure(args.binary.resolve(), case, factor * case.size) for factor in [1, 10])
        figures = f"{usual[0]:.2f} | {large[0]:.1f} | {usual[1]:.0f} | {large[1]:.0f}"
        print(f"| {case.name} | {case.size} {case.what} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
