"""Synthetic data for tests and benchmarks. None of it is an experiment's result."""

import numpy as np
import pandas as pd


def selfplay_tables(count, names=None, generations=8):
    rng = np.random.default_rng(0)
    rows = [
        {
            "environment": "synthetic",
            "species": name,
            "generation": generation,
            "cpu_seconds": (generation - 1) * 900 * (1 + index / 4),
            "wall_seconds": (generation - 1) * 500 * (1 + index / 5),
            "mcts_considerations": (generation - 1) * 100_000 * (1 + index),
            "skill": 20 + np.log(generation) * (3 + index / 2) + rng.normal(0, 0.4),
            "sigma": 0.5,
            "model": "value",
            "dataset": "valid_1",
            "metric": "l2",
            "iteration": 0,
            "value": 1 - np.log(generation) * (0.05 + index / 100),
        }
        for index, name in enumerate(names or [f"synthetic_{number}" for number in range(count)])
        for generation in range(1, generations + 1)
    ]
    return dict.fromkeys(("generations", "ratings", "losses"), pd.DataFrame(rows))
