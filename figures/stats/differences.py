"""Whether two sets of runs differ: Welch's interval, and the verdict and score of a comparison."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from figures.stats.centers import Floats, t_quantile
from figures.stats.stratified import Estimate, satterthwaite, variance_of_mean, without_interval


def mean_estimate(values: Floats, level: float) -> Estimate:
    """With its Student-t interval."""
    ordered = np.sort(values)
    mean = float(ordered.mean())
    if len(values) < 2:
        return without_interval(mean)
    error = math.sqrt(variance_of_mean(ordered))
    reach = error * float(t_quantile(level, len(values) - 1))
    return Estimate(mean, mean - reach, mean + reach, error, len(values) - 1)


def difference(first: Estimate, second: Estimate, level: float) -> Estimate:
    """First minus second, with Welch's interval. Without an error on both sides there is none."""
    value, variances = first.value - second.value, np.array([first.error, second.error], "float64") ** 2
    if np.isnan(variances).any():
        return without_interval(value)
    degrees = float(satterthwaite(variances, [first.degrees + 1, second.degrees + 1]))
    error = math.sqrt(variances.sum())
    reach = error * float(t_quantile(level, degrees))
    return Estimate(value, value - reach, value + reach, error, degrees)


def _sign(new: float, old: float) -> int:
    """Sums of the same numbers in another grouping may differ in their last bits, which is no change."""
    return 0 if math.isclose(new, old, rel_tol=1e-12) else 1 if new > old else -1


def _percent(change: float, control: float) -> float:
    return 100 * change / abs(control) if control else math.nan


@dataclass(frozen=True)
class Change:
    control: float
    experiment: float
    difference: float
    difference_low: float
    difference_high: float
    mean_percent: float
    low_percent: float
    high_percent: float
    median_percent: float
    score: float
    verdict: str


def change(control: Floats, experiment: Floats, level: float, *, lower_is_better: bool = False) -> Change:
    """`level` is this one comparison's, so the caller allows for their number."""
    old, new = mean_estimate(control, level), mean_estimate(experiment, level)
    gap = difference(new, old, level)
    medians = float(np.median(experiment)), float(np.median(control))
    direction, sign = -1 if lower_is_better else 1, _sign(new.value, old.value)
    clear = sign != 0 and (gap.low > 0 or gap.high < 0)
    low, high = float(gap.low), float(gap.high)
    return Change(
        old.value, new.value, gap.value, low, high,
        _percent(gap.value, old.value), _percent(low, old.value), _percent(high, old.value),
        _percent(medians[0] - medians[1], medians[1]),
        direction * (sign + _sign(*medians)) / 2 + 0.0,
        ("better" if sign == direction else "worse") if clear else "unclear",
    )  # fmt: skip
