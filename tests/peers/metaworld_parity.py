#!/usr/bin/env python3
"""Check `metarl replay` step by step against the official Meta-World package.

Set-up:  pip install metaworld==3.1.2 && pip install --no-deps mujoco==3.17.0
Use:     metaworld_parity.py target/release/metarl [--seed N] [PROBLEM ...]

Contact dynamics are chaotic, so whole trajectories cannot be compared. Instead the
reference is put into the state that the product reported at step t, takes the same
action, and must arrive at the product's step t + 1.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from typing import Any

import mujoco
import numpy as np
from metaworld.env_dict import ALL_V3_ENVIRONMENTS
from metaworld.policies import ENV_POLICY_MAP
from metaworld.sawyer_xyz_env import SawyerXYZEnv
from numpy.typing import NDArray

Array = NDArray[np.floating]

STEP_TOLERANCE = 1e-5  # observations may be f32
REWARD_TOLERANCE = 1e-4
RESET_TOLERANCE = 1e-4
RESET_TOLERANCE_OBJECTS = 5e-3  # objects settle under contact during a reset
MIN_AGREEING_SHARE = 0.99
HAND = slice(0, 4)


def reference(problem: str, goal_visible: bool, params: Array | None = None, seed: int = 0) -> SawyerXYZEnv:
    """The official environment on one variation (a sampled one if `params` is None)."""
    env = ALL_V3_ENVIRONMENTS[problem]()
    # Off in MuJoCo 3.3.0, the version on which the benchmark's results are published.
    env.model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_MULTICCD)
    env._set_task_called = True
    env._partially_observable = not goal_visible
    del env.sawyer_observation_space
    env._freeze_rand_vec = params is not None
    env._last_rand_vec = params
    env.seeded_rand_vec = True
    env.seed(seed)
    return env


def noisy_expert_episode(problem: str, rng: np.random.Generator, noise: float, steps: int) -> tuple[Array, Array]:
    """A variation and actions that reach its contact-rich and successful states."""
    env = reference(problem, goal_visible=True, seed=int(rng.integers(2**31)))
    obs, _ = env.reset()
    expert, actions = ENV_POLICY_MAP[problem](), []
    for _ in range(steps):
        action = expert.get_action(obs.copy()) + noise * rng.normal(size=4)
        actions.append(np.clip(action, -1, 1).astype(np.float32))
        obs, *_ = env.step(actions[-1])
    return env._last_rand_vec, np.array(actions)


def replay(binary: str, episode: dict[str, Any]) -> dict[str, Array]:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(episode, file)
        file.flush()
        done = subprocess.run([binary, "replay", file.name, "--json"], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr.strip()[-200:])
    return {key: np.array(value) for key, value in json.loads(done.stdout).items()}


def disagreement(binary: str, problem: str, rng: np.random.Generator, noise: float, steps: int) -> str | None:
    """What differs on one episode, or None."""
    params, actions = noisy_expert_episode(problem, rng, noise, steps)
    goal_visible = bool(rng.integers(2))
    got = replay(
        binary,
        {"problem": problem, "params": params.tolist(), "goal_visible": goal_visible, "actions": actions.tolist()},
    )
    env = reference(problem, goal_visible, params)
    error = np.abs(env.reset()[0] - got["observations"][0])
    if error[HAND].max() > RESET_TOLERANCE or error.max() > RESET_TOLERANCE_OBJECTS:
        return f"reset observation [{error.argmax()}] is off by {error.max():.1e}"
    agrees = {"physics": [], "observation": [], "reward": [], "success": []}
    for t, action in enumerate(actions):
        env.data.qpos[:], env.data.qvel[:] = got["qpos"][t], got["qvel"][t]
        obs, reward, _, _, info = env.step(action)
        agrees["physics"].append(np.abs(env.data.qpos - got["qpos"][t + 1]).max() < STEP_TOLERANCE)
        agrees["observation"].append(np.abs(obs - got["observations"][t + 1]).max() < STEP_TOLERANCE)
        agrees["reward"].append(abs(reward - got["rewards"][t]) < REWARD_TOLERANCE)
        agrees["success"].append(bool(info["success"]) == bool(got["successes"][t]))
    for quantity, flags in agrees.items():
        if np.mean(flags) < MIN_AGREEING_SHARE:
            return f"{quantity} agrees on {np.mean(flags):.0%} of steps, first miss at step {flags.index(False)}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("problems", nargs="*", default=list(ALL_V3_ENVIRONMENTS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--noise", type=float, default=0.2, help="standard deviation added to expert actions")
    parser.add_argument("--steps", type=int, default=250)
    args = parser.parse_intermixed_args()
    warnings.filterwarnings("ignore")
    if mujoco.__version__ != "3.17.0":
        sys.exit(f"needs mujoco 3.17.0, found {mujoco.__version__}")
    rng, failed = np.random.default_rng(args.seed), 0
    for problem in args.problems:
        try:
            fault = disagreement(args.binary, problem, rng, args.noise, args.steps)
        except RuntimeError as error:
            fault = f"replay failed: {error}"
        if fault:
            failed += 1
            print(f"{problem}: {fault}")
    print(f"{len(args.problems) - failed} of {len(args.problems)} problems agree")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
