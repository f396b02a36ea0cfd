#!/usr/bin/env python3
"""Record what the official Meta-World package does, for `cargo test` to compare against.

Set-up:  pip install metaworld==3.1.2 && pip install --no-deps mujoco==3.17.0
Use:     record_metaworld.py crates/envs-metaworld/tests/data

Each problem gets one noisy episode of the official scripted policy. Some of its states, spread
over the range of its rewards, are rounded to keep the file small. The reference is then put into
each rounded state and takes one step, so the recorded results are exact for the recorded inputs.
A step that the reference itself cannot repeat after a change in the last bit is left out.
"""

import argparse
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from metaworld import env_dict
from metaworld.sawyer_xyz_env import SawyerXYZEnv
from metaworld_parity import Array, noisy_expert_episode, reference

DIGITS = 6
NOISE, STEPS = 0.2, 200
FRAME = slice(0, 18)
DIAGNOSTICS = ["near_object", "grasp_success", "grasp_reward", "in_place_reward", "obj_to_target"]
DRAWS = 400


def rounded(values: Any) -> Any:
    return (np.round(np.asarray(values, dtype=float), DIGITS) + 0.0).tolist()  # + 0.0 turns -0.0 into 0.0


def transition(env: SawyerXYZEnv, before: dict[str, Any]) -> dict[str, Any]:
    """`before`, with what one step from it gives."""
    env.data.qpos[:], env.data.qvel[:], env.data.mocap_pos[0] = before["qpos"], before["qvel"], before["target"]
    env.data.qacc_warmstart[:] = env.curr_path_length = 0
    obs, reward, _, _, info = env.step(np.array(before["action"], dtype=np.float32))
    outcome = [reward, info["success"], *(info[key] for key in DIAGNOSTICS)]
    return before | {"frame": rounded(obs[FRAME]), "outcome": rounded(outcome)}


def is_repeatable(env: SawyerXYZEnv, recorded: dict[str, Any], rng: np.random.Generator) -> bool:
    """Whether the reference gives the same result from states that differ only by rounding."""
    qpos = np.array(recorded["qpos"])
    nudged = (transition(env, recorded | {"qpos": qpos * (1 + 1e-15 * rng.normal(size=qpos.size))}) for _ in range(8))
    return all(np.abs(np.subtract(other["frame"], recorded["frame"])).max() < 1.5 * 10**-DIGITS for other in nudged)


def is_rejected(env: SawyerXYZEnv, params: Array, accepted: Array) -> bool:
    """Whether a reset that draws `params` draws again."""
    draws = iter([params, accepted])
    env._get_state_rand_vec = lambda: next(draws)
    env.reset_model()
    return next(draws, None) is None


def borderline_variations(env: SawyerXYZEnv, accepted: Array, rng: np.random.Generator) -> dict[str, Any]:
    """Among many draws, the accepted one with the nearest goal and the rejected one with the furthest."""
    space, verdicts = env._random_reset_space, {}
    env._reset_hand = lambda: None  # most of a reset's time, and no part of its drawing
    draws = np.round(rng.uniform(space.low, space.high, (DRAWS, space.low.size)), DIGITS)
    for params in sorted(draws, key=lambda params: np.linalg.norm(params[:2] - params[-3:-1])):
        if is_rejected(env, params, accepted):
            verdicts["rejected"] = params.tolist()
        else:
            verdicts.setdefault("accepted", params.tolist())
    return verdicts


def record(problem: str, rng: np.random.Generator, count: int) -> dict[str, Any]:
    params, actions = noisy_expert_episode(problem, rng, NOISE, STEPS)
    env = reference(problem, goal_visible=True, params=params)
    reset, states, results = env.reset()[0], [], []
    for action in actions:
        state = {"qpos": env.data.qpos, "qvel": env.data.qvel, "target": env.data.mocap_pos[0], "action": action}
        states.append({key: rounded(value) for key, value in state.items()})
        results.append(env.step(action))
    rewards = np.array([result[1] for result in results])
    levels = np.linspace(rewards.min(), rewards.max(), count)
    chosen = sorted({int(np.abs(rewards - level).argmin()) for level in levels} | {STEPS // 8, STEPS - 1})
    transitions = [transition(env, states[step]) for step in chosen]
    return {
        "problem": problem,
        "params": params.tolist(),
        "low": env._random_reset_space.low.tolist(),
        "high": env._random_reset_space.high.tolist(),
        "hand_low": env.mocap_low.tolist(),
        "reset": rounded(reset),
        "first_object": rounded(results[0][0][4:7]),
        "transitions": [recorded for recorded in transitions if is_repeatable(env, recorded, rng)],
        **borderline_variations(env, params, rng),
    }


def benchmarks() -> dict[str, dict[str, list[str]]]:
    meta = {name: getattr(env_dict, f"{name}_V3") for name in ["ML10", "ML25", "ML45"]}
    multi = {name: {"train": getattr(env_dict, f"{name}_V3"), "test": []} for name in ["MT10", "MT25", "MT50"]}
    return {name: {split: list(names) for split, names in splits.items()} for name, splits in (meta | multi).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--levels", type=int, default=6, help="reward levels to record a transition at")
    args = parser.parse_args()
    warnings.filterwarnings("ignore")
    rng = np.random.default_rng(args.seed)
    records = (record(problem, rng, args.levels) for problem in env_dict.ALL_V3_ENVIRONMENTS)
    lines = (json.dumps(value, separators=(",", ":")) + "\n" for value in records)
    (args.folder / "problems.jsonl").write_text("".join(lines))
    (args.folder / "benchmarks.json").write_text(json.dumps(benchmarks()) + "\n")


if __name__ == "__main__":
    main()
