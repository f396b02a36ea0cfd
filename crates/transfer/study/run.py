"""Runs the comparison of docs/transfer.md, or what remains of it.

Usage: python run.py METARL FOLDER [--threads N]
"""

import json
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

MAIN_METHODS = ("qtl-bayes", "lazaric+sst", "auto")
ALL_METHODS = (
    *("hyperparameters", "policy", "qtl:0.9", "qtl-bayes", "all", "simple", "lazaric"),
    *("all+sst", "simple+sst", "lazaric+sst", "auto"),
)
# No method was developed on these seeds.
FIRST_SEED = 7000


@dataclass(frozen=True)
class Target:
    """One `metarl transfer` run."""

    domain: str
    variant: str
    methods: tuple[str, ...]
    seeds: int = 5
    # "misled" puts a source with its motor wired backwards ahead of the true one. "doubled" plans twice as long.
    twist: str = ""

    @property
    def name(self) -> str:
        return "-".join(filter(None, [self.domain, self.variant, self.twist]))

    def misled(self) -> "Target":
        return replace(self, methods=("auto",), twist="misled")

    def doubled(self) -> "Target":
        return replace(self, methods=("none",), twist="doubled")


POLES = {
    mass: Target("cart-pole", mass, ALL_METHODS if mass in ("0.25", "2.0") else MAIN_METHODS)
    for mass in ("0.25", "0.8", "1.0", "1.5", "2.0")
}
CARS = [Target("mountain-car", power, ALL_METHODS) for power in ("0.5", "1.5", "3")]
TARGETS = [*POLES.values(), *CARS, Target("rotorcraft", "helicopter", MAIN_METHODS, seeds=3)]
MISLED = [POLES["1.0"], *CARS]


def finish(metarl: list[str], folder: Path, arguments: list[str]) -> None:
    """Starts or resumes the run in `folder`, and keeps its results beside it."""
    result = folder.with_name(folder.name + ".json")
    if result.exists():
        return
    started = (folder / "config.toml").exists()
    arguments = ["resume", str(folder)] if started else [*arguments, "--out", str(folder)]
    program, *options = metarl
    result.write_bytes(subprocess.check_output([program, *arguments, "--json", *options]))


def read_run(source: Path) -> dict:
    return json.loads((source / "pilco.json").read_text())


def wire_backwards(source: Path, copy: Path) -> None:
    """Copies a run with a radial-basis controller as if every action had the opposite sign."""
    run = read_run(source)
    for trial in run["trials"]:
        trial["episode"]["actions"] = [[-value for value in action] for action in trial["episode"]["actions"]]
    targets = run["controller"]["parameters"]["radial-basis"]["targets"]
    targets[0] = [-value for value in targets[0]]
    copy.mkdir(exist_ok=True)
    (copy / "pilco.json").write_text(json.dumps(run))


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    metarl, root = [sys.argv[1], *sys.argv[3:]], Path(sys.argv[2])
    for target in [*TARGETS, *map(Target.misled, MISLED), *map(Target.doubled, TARGETS)]:
        source = root / target.domain
        finish(metarl, source, ["pilco", "--domain", target.domain, "--rounds", "6", "--seed", "1000"])
        arguments = ["transfer", "--domain", target.domain, "--target", target.variant, "--rounds", "8"]
        arguments += ["--seed", str(FIRST_SEED), "--seeds", str(target.seeds), "--method", ",".join(target.methods)]
        if target.twist == "misled":
            backwards = root / f"{target.domain}-backwards"
            wire_backwards(source, backwards)
            arguments += ["--source", str(backwards)]
        if target.twist == "doubled":
            arguments.append(f"--set=line_searches={2 * read_run(source)['settings']['line_searches']}")
        finish(metarl, root / target.name, [*arguments, "--source", str(source)])


if __name__ == "__main__":
    main()
