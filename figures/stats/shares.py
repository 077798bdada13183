"""Statistics between 0 and 1: performance profiles and probabilities of improvement."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from figures.stats.centers import Floats
from figures.stats.stratified import Bootstrap, Estimate, by_size, satterthwaite, variance_of_mean, without_interval

_DRAWS_AT_ONCE = 6_000_000


def round_steps(low: float, high: float, most: int, mantissas: Sequence[float] = (1, 2, 5, 10)) -> Floats:
    """Up to about `most` multiples of a round number, which cover `low` to `high`."""
    rough = (high - low) / most or abs(high) / most or 1.0
    exponent = math.floor(math.log10(rough))
    step = next(m for m in mantissas if m * 10.0**exponent >= rough * (1 - 1e-9))
    multiples = range(math.floor(low / step / 10.0**exponent), math.ceil(high / step / 10.0**exponent) + 1)
    return np.array([float(f"{multiple * step}e{exponent}") for multiple in multiples])


def _never_certain(estimate: Estimate, unvaried: Any, trials: int, bootstrap: Bootstrap) -> Estimate:
    """Where no resample differs, allow for the share of other outcomes that `trials` could all have missed."""
    if bootstrap.interval == "percentile":
        return estimate
    seen = ((1 - bootstrap.level) / 2) ** (1 / trials)  # Clopper and Pearson's bound
    return estimate._replace(
        low=np.where(unvaried, estimate.value * seen, estimate.low),
        high=np.where(unvaried, 1 - (1 - estimate.value) * seen, estimate.high),
    )


def profile(tasks: Sequence[Floats], thresholds: Floats, bootstrap: Bootstrap) -> Estimate:
    """The share of runs strictly above each threshold."""
    groups = by_size(tasks)
    runs = np.concatenate([np.full(len(group), group.shape[1]) for group in groups])
    width = max(1, _DRAWS_AT_ONCE // max(bootstrap.reps, runs.sum()))
    blocks = []
    for at in range(0, len(thresholds), width):
        above = [(group > thresholds[at : at + width, None, None]).astype("float64") for group in groups]
        value = np.sum([one.mean(axis=2).sum(axis=1) for one in above], axis=0) / len(tasks)
        if runs.max() == 1:
            blocks.append(without_interval(value))
            continue
        rng = np.random.default_rng(bootstrap.seed)  # every block sees the same resamples
        draws = [
            sum(
                one.reshape(len(one), -1)
                @ bootstrap.counts(rng, reps, *one.shape[1:]).T
                / bootstrap.draws_from(one.shape[2])
                for one in above
            )
            for reps in bootstrap.batches(int(runs.sum()))
        ]
        variances = np.concatenate([variance_of_mean(one) for one in above], axis=1)
        found = bootstrap.estimate(
            value, np.concatenate(draws, axis=1) / len(tasks), satterthwaite(variances, runs), (0, 1)
        )
        blocks.append(_never_certain(found, ~variances.any(axis=1), int(runs.sum()), bootstrap))
    return Estimate(*map(np.concatenate, zip(*blocks, strict=True)))


def improvement(ours: Sequence[Floats], theirs: Sequence[Floats], bootstrap: Bootstrap) -> Estimate:
    """The mean over tasks of P(x > y) + P(x = y) / 2, over all pairs of runs."""
    wins = [(np.sign(np.sort(x)[:, None] - np.sort(y)) + 1) / 2 for x, y in zip(ours, theirs, strict=True)]
    value = np.mean([table.mean() for table in wins])
    if all(table.size == 1 for table in wins):
        return without_interval(value)
    rng = np.random.default_rng(bootstrap.seed)
    draws = np.zeros(bootstrap.reps)
    for table in wins:
        rows, columns = table.shape
        totals = [
            np.einsum("rn,rn->r", bootstrap.counts(rng, reps, 1, rows) @ table, bootstrap.counts(rng, reps, 1, columns))
            for reps in bootstrap.batches(rows + columns)
        ]
        draws += np.concatenate(totals) / (bootstrap.draws_from(rows) * bootstrap.draws_from(columns) * len(wins))
    sides = [table.mean(axis=axis) for table in wins for axis in (0, 1)]
    degrees = satterthwaite(np.array([variance_of_mean(side) for side in sides]), [len(side) for side in sides])
    unvaried, matches = all(np.ptp(table) == 0 for table in wins), sum(min(table.shape) for table in wins)
    return _never_certain(bootstrap.estimate(value, draws, degrees, (0, 1)), unvaried, matches, bootstrap)
