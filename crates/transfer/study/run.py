"""Runs the comparison of docs/transfer.md, or what remains of it.

Usage: python run.py METARL FOLDER [--threads N]
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

MAIN_METHODS = ("qtl-bayes", "lazaric+sst", "auto")
ALL_METHODS = (
    *("hyperparameters", "policy", "qtl:0.9", "qtl-bayes", "all", "simple", "lazaric"),
    *("all+sst", "simple+sst", "lazaric+sst", "auto"),
)


@dataclass(frozen=True)
class Target:
    """One `metarl transfer` run. A misled one has a source with its motor wired backwards, ahead of the true one."""

    domain: str
    variant: str
    methods: tuple[str, ...]
    seeds: int = 5
    misled: bool = False

    @property
    def name(self) -> str:
        return f"{self.domain}-{self.variant}" + "-misled" * self.misled


TARGETS = (
    *(Target("mountain-car", power, ALL_METHODS) for power in ("0.5", "1.5", "3")),
    *(Target("mountain-car", power, ("auto",), misled=True) for power in ("0.5", "1.5", "3")),
    Target("rotorcraft", "helicopter", MAIN_METHODS, seeds=3),
    *(Target("cart-pole", mass, MAIN_METHODS) for mass in ("0.8", "1.0", "1.5")),
    Target("cart-pole", "1.0", ("auto",), misled=True),
    *(Target("cart-pole", mass, ALL_METHODS) for mass in ("2.0", "0.25")),
)


def finish(metarl: list[str], folder: Path, arguments: list[str]) -> None:
    """Starts or resumes the run in `folder`, and keeps what it prints beside it."""
    result = folder.with_name(folder.name + ".txt")
    if result.exists():
        return
    started = (folder / "config.toml").exists()
    arguments = ["resume", str(folder)] if started else [*arguments, "--out", str(folder)]
    program, *options = metarl
    result.write_bytes(subprocess.check_output([program, *arguments, *options]))


def wire_backwards(source: Path, copy: Path) -> None:
    """Copies a run with a radial-basis controller as if every action had the opposite sign."""
    run = json.loads((source / "pilco.json").read_text())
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
    for target in TARGETS:
        sources = [root / target.domain]
        finish(metarl, sources[0], ["pilco", "--domain", target.domain, "--rounds", "6", "--seed", "1000"])
        if target.misled:
            sources.insert(0, root / f"{target.domain}-backwards")
            wire_backwards(sources[1], sources[0])
        arguments = ["transfer", "--domain", target.domain, "--target", target.variant, "--rounds", "8"]
        arguments += ["--seeds", str(target.seeds), "--method", ",".join(target.methods)]
        finish(metarl, root / target.name, [*arguments, "--source", *map(str, sources)])


if __name__ == "__main__":
    main()
