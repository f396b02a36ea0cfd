#!/usr/bin/env python3
"""CPU time per Meta-World step: `metarl rollout` beside EnvPool or the official package.

Set-up, one virtual environment for each peer (they bring different MuJoCo builds):
    pip install envpool==1.2.5        or        pip install metaworld==3.1.2
Use:  env_speed.py target/release/metarl --peer envpool [--at-least 3] [--all | PROBLEM ...]

Both sides take uniform random actions on one thread, over whole 500-step episodes
with another variation for each, resets included and loading excluded. As in training,
`metarl` has met each of the 50 variations before, so its resets may be cached.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
import warnings

import numpy as np

EPISODE, VARIATIONS = 500, 50
ML10_TRAIN = [
    "reach-v3", "push-v3", "pick-place-v3", "door-open-v3", "drawer-close-v3",
    "button-press-topdown-v3", "peg-insert-side-v3", "window-open-v3", "sweep-v3", "basketball-v3",
]  # fmt: skip


def envpool_seconds(problem: str, episodes: int) -> float:
    import envpool

    name = "".join(word.capitalize() for word in problem.removesuffix("-v3").split("-"))
    pool = envpool.make(f"MetaWorld/{name}-v3", env_type="gymnasium", num_envs=episodes, num_threads=1)
    actions = np.random.default_rng(0).uniform(-1, 1, (EPISODE, episodes, 4)).astype(np.float32)
    start = time.process_time()
    pool.reset()
    for action in actions:
        pool.step(action)
    return time.process_time() - start


def metaworld_seconds(problem: str, episodes: int) -> float:
    from metaworld.env_dict import ALL_V3_ENVIRONMENTS

    env = ALL_V3_ENVIRONMENTS[problem]()
    env._set_task_called, env._freeze_rand_vec = True, False
    actions = np.random.default_rng(0).uniform(-1, 1, (episodes, EPISODE, 4)).astype(np.float32)
    start = time.process_time()
    for episode in actions:
        env.reset()
        for action in episode:
            env.step(action)
    return time.process_time() - start


def product_seconds(binary: str, problem: str, episodes: int) -> float:
    def run(count: int) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        flags = f"--problem {problem} --policy random --episodes {count} --threads 1 --json"
        subprocess.run([binary, "rollout", *flags.split()], check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    # The difference cancels loading and the first visit to each variation.
    return (run(2 * VARIATIONS) - run(VARIATIONS)) / VARIATIONS * episodes


def main() -> None:
    peers = {"envpool": envpool_seconds, "metaworld": metaworld_seconds}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("problems", nargs="*", default=ML10_TRAIN)
    parser.add_argument("--peer", choices=peers, default="envpool")
    parser.add_argument("--all", action="store_true", help="every problem that the product lists")
    parser.add_argument("--episodes", type=int, default=8)
    parser.add_argument("--at-least", type=float, default=0.0, help="fail below this geometric mean")
    args = parser.parse_intermixed_args()
    warnings.filterwarnings("ignore")
    if args.all:
        args.problems = json.loads(subprocess.check_output([args.binary, "list", "--json"]))["problems"]
    micros, ratios = 1e6 / (args.episodes * EPISODE), []
    for problem in args.problems:
        theirs = peers[args.peer](problem, args.episodes) * micros
        ours = product_seconds(args.binary, problem, args.episodes) * micros
        ratios.append(theirs / ours)
        print(f"{problem:28} {args.peer} {theirs:6.0f} us   metarl {ours:6.0f} us   {ratios[-1]:.2f}x")
    mean = statistics.geometric_mean(ratios)
    print(f"{mean:.2f}x {args.peer} (geometric mean), worst {min(ratios):.2f}x")
    sys.exit(mean < args.at_least)


if __name__ == "__main__":
    main()
