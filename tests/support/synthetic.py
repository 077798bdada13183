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


def played(strengths, count, rng, draw_rate=0.0, names=None, pairs=None):
    """Games between random pairs of players, whose strengths are in logits. Even players draw at `draw_rate`."""
    first = rng.integers(len(strengths), size=count) if pairs is None else pairs[0]
    second = (first + rng.integers(1, len(strengths), size=count)) % len(strengths) if pairs is None else pairs[1]
    expected = 1 / (1 + np.exp(strengths[second] - strengths[first]))
    draw = draw_rate * 2 * np.minimum(expected, 1 - expected)
    luck = rng.random(count)
    result = np.where(luck < expected - draw / 2, 1, np.where(luck < expected + draw / 2, 0.5, 0))
    names = names or [f"p{index}" for index in range(len(strengths))]
    sides = {side: pd.Categorical.from_codes(codes, names) for side, codes in (("first", first), ("second", second))}
    return pd.DataFrame(sides | {"result": result})


def scaling_ladder(rng, count, draw_rate=0.0, steps=8):
    """Games and costs of two species that gain 100 Elo a doubling, of which `fast` needs half the compute."""
    costs = pd.DataFrame(
        [(f"{name}-{step}", 2 ** (0.7 * step)) for name in ("base", "fast") for step in range(1, steps + 1)],
        columns=["player", "gpu_hours"],
    )
    elo = 100 * (np.log2(costs["gpu_hours"].to_numpy()) + np.repeat([0, 1], steps))
    return played(elo * np.log(10) / 400, count, rng, draw_rate, list(costs["player"])), costs
