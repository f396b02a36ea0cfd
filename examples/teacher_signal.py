#!/usr/bin/env python3
"""A trained teacher's signal in NumPy alone, for training loops in Python.

    signal = TeacherSignal("models/tuned/intrinsic-reward/ML1-button-press-v3/best.safetensors")
    rewards = signal.emit(observations, actions, sparse_rewards)  # for each batch, in order
    signal.reset()  # for a new learner or a new task

Run as `teacher_signal.py MODEL.safetensors LIFETIMES.npz BATCH_STEPS`, it checks itself against the signals that
`metarl eval --export` wrote.
"""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
MAX_TARGET = 2.0


def read_model(path: str) -> tuple[dict[str, Array], dict]:
    """The arrays and the facts of a safetensors file: a length, a JSON header, and then the values."""
    data = Path(path).read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    facts = json.loads(header.pop("__metadata__")["metarl"])
    arrays = {
        name: np.frombuffer(data[start:][slice(*entry["data_offsets"])], "<f4").reshape(entry["shape"])
        for name, entry in header.items()
    }
    return arrays, facts


class TeacherSignal:
    def __init__(self, path: str) -> None:
        arrays, facts = read_model(path)
        if (facts["format"], facts["method"]) != (1, "teacher"):
            raise ValueError(f"{path} holds {facts['method']} in format {facts['format']}, not a teacher in format 1")
        depth = len(facts["teacher"]["hidden"]) + 1
        self.layers = [(arrays[f"mean.{index}.weight"], arrays[f"mean.{index}.bias"]) for index in range(depth)]
        self.rules = facts["features"]
        self.remembered = min(facts["teacher"]["remembered"], facts["spec"]["observation_size"])
        self.reset()

    def reset(self) -> None:
        self.successes: list[Array] = []
        self.failures: list[Array] = []

    def emit(self, observations: Array, actions: Array, sparse_rewards: Array) -> Array:
        """One value for each row. Actions are those before clipping.

        A sparse reward is positive at an episode's first success, negative at the end of an episode that had
        none, and zero elsewhere.
        """
        features = self.features(np.asarray(observations, np.float32))
        kept, sparse_rewards = features[:, : self.remembered], np.asarray(sparse_rewards)
        self.successes.extend(kept[sparse_rewards > 0])
        self.failures = [] if self.successes else [*self.failures, *kept[sparse_rewards < 0]][-1:]

        values = np.hstack([features, self.recall(self.successes, kept), self.recall(self.failures, kept)])
        for weight, bias in self.layers[:-1]:
            values = np.tanh(values @ weight + bias)
        weight, bias = self.layers[-1]
        return -np.linalg.norm((values @ weight + bias).clip(-MAX_TARGET, MAX_TARGET) - actions, axis=1)

    def features(self, observations: Array) -> Array:
        features = observations.copy()
        for place, rule in enumerate(self.rules):
            other = 0 if rule["minus"] is None else observations[:, rule["minus"]]
            limit = np.inf if rule["limit"] is None else rule["limit"]
            features[:, place] = (rule["gain"] * (observations[:, place] - other - rule["offset"])).clip(-limit, limit)
            if rule["presence"] is not None:
                features[observations[:, rule["presence"]] == 0, place] = 0
        return features

    @staticmethod
    def recall(places: list[Array], kept: Array) -> Array:
        recalled = np.zeros((len(kept), kept.shape[1] + 1), np.float32)
        if places:
            recalled[:, :-1], recalled[:, -1] = 0.5 * np.tanh(np.mean(places, axis=0) - kept), 1
        return recalled


def check(model: str, export: str, batch_steps: int) -> None:
    signal, lifetimes = TeacherSignal(model), np.load(export)
    columns = [lifetimes[name] for name in ["signal", "observations", "actions", "sparse_rewards"]]
    errors = []
    for expected, *steps in zip(*columns, strict=True):
        signal.reset()
        for start in range(0, np.isfinite(expected).sum(), batch_steps):
            batch = slice(start, start + batch_steps)
            errors.append(np.abs(signal.emit(*(column[batch] for column in steps)) - expected[batch]).max())
    print(f"largest difference over {len(errors)} batches: {np.max(errors):.1e}")
    sys.exit(not np.max(errors) < 1e-3)


if __name__ == "__main__":
    check(sys.argv[1], sys.argv[2], int(sys.argv[3]))
