#!/usr/bin/env python3
"""Training steps for each CPU-second on the pendulum: metarl's PPO and SAC beside Stable-Baselines3's.

Set-up:  pip install stable-baselines3
         cargo build --release -p metarl-policy-gradient --example learner_speed
Use:     learner_speed.py target/release/examples/learner_speed [--at-least 5]

Both sides have 64 x 64 networks and the same batch sizes, epochs and gradient steps, on one core.
Neither is charged for starting up.
"""

import argparse
import os
import subprocess
import sys
import time

import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.base_class import BaseAlgorithm

STEPS = {"ppo": 20_000, "sac": 2_000}


def peer(name: str) -> BaseAlgorithm:
    shared = {"policy_kwargs": {"net_arch": [64, 64]}, "device": "cpu", "seed": 0}
    if name == "ppo":
        return PPO("MlpPolicy", "Pendulum-v1", n_steps=2000, batch_size=125, n_epochs=10, vf_coef=0.25, **shared)
    return SAC("MlpPolicy", "Pendulum-v1", learning_rate=1e-3, batch_size=256, learning_starts=100, **shared)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("--at-least", type=float, default=0.0, help="fail below this ratio")
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    ratios = []
    for name, steps in STEPS.items():
        model = peer(name)
        start = time.process_time()
        model.learn(steps)
        theirs = steps / (time.process_time() - start)
        ours = float(subprocess.check_output([args.binary, name, str(steps)]))
        ratios.append(ours / theirs)
        print(f"{name}: Stable-Baselines3 {theirs:.0f} steps/s, metarl {ours:.0f} steps/s: {ratios[-1]:.1f}x")
    sys.exit(min(ratios) < args.at_least)


if __name__ == "__main__":
    main()
