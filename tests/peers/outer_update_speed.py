#!/usr/bin/env python3
"""The outer update of rl2 and intrinsic-reward at the published size: two CPU cores, a GPU, and PyTorch.

Set-up:  pip install torch
         cargo build --release -p metarl-meta-learners --features wgpu --example outer_update_speed
Use:     outer_update_speed.py target/release/examples/outer_update_speed [--at-least 3]

Where PyTorch finds no GPU, only the CPU is timed. PyTorch does the same arithmetic on stand-in data with its
own fused LSTM, and is charged nothing for advantages or for moving data.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

LIFETIMES, OBSERVATION, ACTION, CHUNK_STEPS, CORES = 30, 39, 4, 400, 2


@dataclass(frozen=True)
class Size:
    scalars: int
    outputs: int
    memory: int
    steps: int
    epochs: int


SIZES = {
    "intrinsic-reward": Size(scalars=4, outputs=1, memory=128, steps=4000, epochs=12),
    "rl2": Size(scalars=2, outputs=ACTION, memory=256, steps=4500, epochs=10),
}


def mlp(*sizes: int) -> nn.Sequential:
    layers = [part for m, n in pairwise(sizes) for part in (nn.Linear(m, n), nn.Tanh())]
    return nn.Sequential(*layers[:-1])


class Agent(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.scalars = size.scalars
        widths = [OBSERVATION + ACTION + size.scalars, 128, 32]
        self.encoder = nn.ModuleList(nn.Linear(m, n - size.scalars) for m, n in pairwise(widths))
        self.lstm = nn.LSTM(32, size.memory)
        self.mean = mlp(size.memory, 128, 128, size.outputs)
        self.log_std = mlp(size.memory, 128, size.outputs)
        self.critic = mlp(size.memory, 512, 1)

    def forward(self, x: Tensor, action: Tensor, rest: Tensor, state: tuple | None) -> tuple[Tensor, tuple]:
        """The PPO loss of one chunk, and the state that starts the next."""
        scalars = x[..., -self.scalars :]
        for layer in self.encoder:
            x = torch.cat([layer(x).relu(), scalars], -1)
        hidden, state = self.lstm(x, state)
        log_std, (old_log_density, advantage, target) = self.log_std(hidden), rest.unbind(-1)
        log_density = (-0.5 * ((action - self.mean(hidden)) * (-log_std).exp()) ** 2 - log_std).sum(-1)
        ratio = (log_density - old_log_density).exp()
        surrogate = torch.minimum(ratio * advantage, ratio.clip(0.8, 1.2) * advantage)
        loss = 0.25 * ((self.critic(hidden)[..., 0] - target) ** 2).mean() - surrogate.mean()
        return loss, tuple(part.detach() for part in state)


def pytorch(size: Size, device: str) -> float:
    agent = Agent(size).to(device)
    adam = torch.optim.Adam(agent.parameters(), 5e-5, eps=1e-5)
    widths = [OBSERVATION + ACTION + size.scalars, size.outputs, 3]
    columns = [torch.randn(size.steps, LIFETIMES, width, device=device) for width in widths]
    chunks = list(zip(*(column.tensor_split(size.steps // CHUNK_STEPS) for column in columns), strict=True))

    def epoch(chunks: list) -> None:
        state = None
        for chunk in chunks:
            loss, state = agent(*chunk, state)
            adam.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            adam.step()
        loss.item()  # the KL stop would wait for the device here too

    epoch(chunks[:1])
    start = time.perf_counter()
    for _ in range(size.epochs):
        epoch(chunks)
    return time.perf_counter() - start


def metarl(example: str, method: str, device: str) -> float:
    output = subprocess.run([example, method, device], check=True, stdout=subprocess.PIPE)
    return json.loads(output.stdout)["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("example")
    parser.add_argument("--at-least", type=float, default=0.0, help="fail below this ratio of GPU to CPU")
    args = parser.parse_args()
    if args.at_least and not torch.cuda.is_available():
        sys.exit("--at-least needs a GPU")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    torch.set_num_threads(CORES)
    ratios = []
    for method, size in SIZES.items():
        on_cpu = metarl(args.example, method, "cpu")
        print(f"{method}, {CORES} cores: metarl {on_cpu:.1f} s, PyTorch {pytorch(size, 'cpu'):.1f} s")
        if torch.cuda.is_available():
            on_gpu = metarl(args.example, method, "wgpu")
            ratios.append(on_cpu / on_gpu)
            print(f"{method}, GPU: metarl {on_gpu:.1f} s ({ratios[-1]:.2f}x), PyTorch {pytorch(size, 'cuda'):.1f} s")
    sys.exit(any(ratio < args.at_least for ratio in ratios))


if __name__ == "__main__":
    main()
