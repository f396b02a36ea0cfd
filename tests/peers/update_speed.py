#!/usr/bin/env python3
"""CPU time of one outer update of the intrinsic-reward method: `metarl` beside EnvPool + JAX.

Set-up:  pip install envpool==1.2.5 jax optax
Use:     update_speed.py [target/release/metarl] [--at-least 2]

The peer is the fastest stack a Python user can assemble on a CPU: simulation in C++, and every
learner jitted and vmapped. It does the arithmetic of the `thesis` preset on stand-in data, with
no KL stop, and is charged nothing for compiling, advantage estimation or moving data. Both
sides are pinned to one core.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import envpool
import jax
import jax.numpy as jnp
import numpy as np
import optax

LIFETIMES, STEPS, OBS, ACT = 30, 6000, 39, 4
INNER_STEPS, MINIBATCH = 2 * 64 * 16, 125
OUTER_EPOCHS, TRAINED_STEPS, CHUNK, HIDDEN = 12, 4000, 400, 128
SCALARS = 4  # one-dimensional inputs, joined again at each encoder layer

Tree = Any  # nested lists and dicts of arrays

rng = np.random.default_rng(0)
adam = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(1e-4, eps=1e-5))


def noise(*shape: int) -> jax.Array:
    return jnp.asarray(rng.normal(size=shape), jnp.float32)


def layers(*sizes: int) -> Tree:
    return [(noise(m, n) / m**0.5, jnp.zeros(n)) for m, n in pairwise(sizes)]


def mlp(params: Tree, x: jax.Array) -> jax.Array:
    for weight, bias in params[:-1]:
        x = jnp.tanh(x @ weight + bias)
    return x @ params[-1][0] + params[-1][1]


def ppo_loss(
    mean: jax.Array,
    log_std: jax.Array,
    value: jax.Array,
    action: jax.Array,
    old_log_prob: jax.Array,
    advantage: jax.Array,
    target: jax.Array,
) -> jax.Array:
    log_prob = (-0.5 * ((action - mean) * jnp.exp(-log_std)) ** 2 - log_std).sum(-1)
    ratio = jnp.exp(log_prob - old_log_prob)
    surrogate = jnp.minimum(ratio * advantage, ratio.clip(0.8, 1.2) * advantage)
    return 0.25 * ((value[..., 0] - target) ** 2).mean() - surrogate.mean()


def descend(loss: Callable, params: Tree, state: Tree, *batch: jax.Array) -> Tree:
    updates, state = adam.update(jax.grad(loss)(params, *batch), state)
    return optax.apply_updates(params, updates), state


def seconds(function: Callable, *args: Tree, calls: int) -> float:
    """CPU seconds for `calls` calls, from up to a few seconds of them."""
    function = jax.jit(function)
    jax.block_until_ready(function(*args))
    start, done = time.process_time(), 0
    while done < calls and time.process_time() - start < 3:
        jax.block_until_ready(function(*args))
        done += 1
    return (time.process_time() - start) / done * calls


def simulation() -> float:
    pool = envpool.make("MetaWorld/DoorClose-v3", env_type="gymnasium", num_envs=LIFETIMES, num_threads=1)
    actions = rng.uniform(-1, 1, (500, LIFETIMES, ACT)).astype(np.float32)
    start = time.process_time()
    pool.reset()
    for action in actions:
        pool.step(action)
    return (time.process_time() - start) * STEPS / len(actions)


def inner_learners() -> float:
    one = {"actor": layers(OBS, 64, 64, ACT), "critic": layers(OBS, 64, 64, 1), "log_std": jnp.zeros(ACT)}
    stacked = jax.tree.map(lambda leaf: jnp.stack([leaf] * LIFETIMES), one)

    def loss(params: Tree, obs: jax.Array, *rest: jax.Array) -> jax.Array:
        return ppo_loss(mlp(params["actor"], obs), params["log_std"], mlp(params["critic"], obs), *rest)

    def epoch(params: Tree, batches: Tree) -> Tree:
        return jax.lax.scan(
            lambda carry, batch: (descend(loss, *carry, *batch), None), (params, adam.init(params)), batches
        )

    batches = [noise(16, MINIBATCH, *tail) for tail in [(OBS,), (ACT,), (), (), ()]]
    stacked_batches = [jnp.stack([column] * LIFETIMES) for column in batches]
    learning = min(  # whichever layout XLA runs faster
        seconds(epoch, one, batches, calls=LIFETIMES * INNER_STEPS // 16),
        seconds(jax.vmap(epoch), stacked, stacked_batches, calls=INNER_STEPS // 16),
    )
    act = jax.vmap(lambda params, obs: (mlp(params["actor"], obs), mlp(params["critic"], obs)))
    return learning + seconds(act, stacked, noise(LIFETIMES, OBS), calls=STEPS)


def meta_agent() -> float:
    params = {
        "encoder": layers(OBS + ACT + SCALARS, 128 - SCALARS) + layers(128, 32 - SCALARS),
        "input": layers(32, 4 * HIDDEN),
        "recurrent": noise(HIDDEN, 4 * HIDDEN) / HIDDEN**0.5,
        "mean": layers(HIDDEN, 128, 128, 1),
        "log_std": layers(HIDDEN, 128, 1),
        "critic": layers(HIDDEN, 512, 1),
    }

    def forward(params: Tree, x: jax.Array) -> Tree:
        scalars = x[..., -SCALARS:]
        for layer in params["encoder"]:
            x = jnp.concatenate([jax.nn.relu(mlp([layer], x)), scalars], -1)

        def cell(state: Tree, projected: jax.Array) -> Tree:
            i, f, g, o = jnp.split(projected + state[0] @ params["recurrent"], 4, -1)
            memory = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
            hidden = jax.nn.sigmoid(o) * jnp.tanh(memory)
            return (hidden, memory), hidden

        _, hidden = jax.lax.scan(cell, (jnp.zeros((LIFETIMES, HIDDEN)),) * 2, mlp(params["input"], x))
        return jnp.arctan(mlp(params["mean"], hidden)), mlp(params["log_std"], hidden), mlp(params["critic"], hidden)

    def step(params: Tree, state: Tree, *batch: jax.Array) -> Tree:
        return descend(lambda params, x, *rest: ppo_loss(*forward(params, x), *rest), params, state, *batch)

    batch = [noise(CHUNK, LIFETIMES, *tail) for tail in [(OBS + ACT + SCALARS,), (1,), (), (), ()]]
    emitting = seconds(forward, params, batch[0], calls=STEPS // CHUNK)
    return emitting + seconds(step, params, adam.init(params), *batch, calls=OUTER_EPOCHS * TRAINED_STEPS // CHUNK)


def product(binary: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        flags = "--benchmark ML1:door-close-v3 --preset thesis --set outer.target_kl=inf --updates 1 --threads 1"
        command = [binary, "train", "intrinsic-reward", *flags.split(), "--out", f"{folder}/run"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", nargs="?")
    parser.add_argument("--at-least", type=float, default=0.0, help="fail below this ratio")
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # before JAX starts its thread pools
    if args.binary:  # first, so that the child's peak memory is its own
        ours, megabytes = product(args.binary)
    parts = {part.__name__: part() for part in (simulation, inner_learners, meta_agent)}
    theirs = sum(parts.values())
    print(f"EnvPool + JAX {theirs:.0f} s:", ", ".join(f"{name} {value:.0f}" for name, value in parts.items()))
    if args.binary:
        print(f"metarl {ours:.0f} s, peak {megabytes:.0f} MiB: {theirs / ours:.2f}x EnvPool + JAX")
        sys.exit(theirs / ours < args.at_least)


if __name__ == "__main__":
    main()
