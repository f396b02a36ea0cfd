#!/usr/bin/env python3
"""Fit the same Gaussian process in scikit-learn and in metarl, each on one thread, and compare.

Exits with 1 if metarl is less than 5 times as fast, ends at a worse optimum, or predicts differently.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_diabetes
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel, WhiteKernel
from threadpoolctl import threadpool_limits

Array = NDArray[np.float64]
Json = dict[str, Any]

MIN_SPEED_UP = 5.0
OPTIMUM_TOLERANCE = 1e-3  # nats, for the two optimisers' stopping rules
PREDICTION_TOLERANCE = 1e-8
EXAMPLE = ["cargo", "run", "-q", "--release", "-p", "metarl-gaussian-process", "--example", "fit_speed", "--"]


def cart_pole_data(points: int) -> tuple[Array, Array]:
    """Random 40-step episodes: (x, v, spin, sin, cos, push) against the change of the observed spin."""
    rng = np.random.default_rng(0)

    def derivative(state: Array, push: Array) -> Array:
        _, velocity, spin, angle = state
        sin, cos, force = np.sin(angle), np.cos(angle), push - 0.1 * velocity
        inertia = 4 - 1.5 * cos**2
        acceleration = (0.5 * spin**2 * sin + 14.73 * sin * cos + 4 * force) / inertia
        torque = -(0.75 * spin**2 * sin * cos + 58.92 * sin + 6 * force * cos)
        return np.array([velocity, acceleration, 2 * torque / inertia, spin])

    state = rng.normal(0, 0.1, (4, -(-points // 40)))
    seen, inputs, targets = state + rng.normal(0, 0.01, state.shape), [], []
    for _ in range(40):
        push = rng.uniform(-10, 10, state.shape[1])
        for _ in range(100):  # the midpoint rule, in steps of 1 ms
            state = state + 1e-3 * derivative(state + 5e-4 * derivative(state, push), push)
        before, seen = seen, state + rng.normal(0, 0.01, state.shape)
        inputs.append(np.column_stack([*before[:3], np.sin(before[3]), np.cos(before[3]), push]))
        targets.append(seen[2] - before[2])
    return np.concatenate(inputs)[:points], np.concatenate(targets)[:points]


def fit_metarl(inputs: Array, targets: Array, test_inputs: Array, penalised: bool) -> Json:
    def matrix(values: Array) -> list[Any]:
        return [values.ravel(order="F").tolist(), *values.shape]

    data = {"inputs": matrix(inputs), "targets": matrix(targets[:, None])}
    with tempfile.TemporaryDirectory() as folder:
        request = Path(folder, "request.json")
        request.write_text(json.dumps({"data": data, "penalised": penalised, "test_inputs": matrix(test_inputs)}))
        return json.loads(subprocess.check_output([*EXAMPLE, request], cwd=Path(__file__).parent))


def kernel(signal_variance: float, length_scales: Array, noise_variance: float) -> Kernel:
    return ConstantKernel(signal_variance) * RBF(length_scales) + WhiteKernel(noise_variance)


def compare_fits(points: int) -> Json:
    """Both start at metarl's default hyperparameters, without restarts. scikit-learn has no penalties."""
    inputs, targets = cart_pole_data(points)
    variance = targets.var(ddof=1)
    peer = GaussianProcessRegressor(kernel(variance, inputs.std(axis=0, ddof=1), variance / 100), alpha=0)
    start = time.process_time()
    peer.fit(inputs, targets)
    seconds, optimum = time.process_time() - start, -peer.log_marginal_likelihood_value_
    report: Json = {"points": points, "sklearn": {"seconds": seconds, "negative_log_likelihood": optimum}}
    for name, penalised in (("metarl", False), ("metarl_penalised", True)):
        fit = fit_metarl(inputs, targets, inputs[:1], penalised)
        report[name] = {key: fit[key] for key in report["sklearn"]} | {"speed_up": seconds / fit["seconds"]}
    ours = report["metarl"]
    passed = ours["speed_up"] >= MIN_SPEED_UP and ours["negative_log_likelihood"] <= optimum + OPTIMUM_TOLERANCE
    return report | {"passed": bool(passed)}


def compare_predictions() -> Json:
    """Predict the last 100 rows of the diabetes data (Efron et al. 2004) at metarl's fitted hyperparameters."""
    inputs, targets = load_diabetes(return_X_y=True)
    train, test, centred = inputs[:-100], inputs[-100:], targets[:-100] - targets[:-100].mean()
    ours = fit_metarl(train, centred, test, penalised=True)
    fixed = kernel(ours["signal_variance"], np.exp(ours["log_length_scales"]), ours["noise_variance"])
    mean, std = GaussianProcessRegressor(fixed, alpha=0, optimizer=None).fit(train, centred).predict(test, True)
    gaps = {
        "mean_gap": np.abs(mean - ours["mean"]).max() / np.abs(mean).max(),
        "variance_gap": np.abs(np.add(ours["variance"], ours["noise_variance"]) / std**2 - 1).max(),
    }
    return {"data": "diabetes", **gaps, "passed": all(gap <= PREDICTION_TOLERANCE for gap in gaps.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, nargs="*", default=[400, 2000], help="the sizes to time")
    sizes = parser.parse_args().points
    warnings.simplefilter("ignore", ConvergenceWarning)  # an irrelevant input's length-scale meets its bound
    with threadpool_limits(1):
        reports = [compare_predictions(), *map(compare_fits, sizes)]
    print(*map(json.dumps, reports), sep="\n")
    sys.exit(not all(report["passed"] for report in reports))


if __name__ == "__main__":
    main()
