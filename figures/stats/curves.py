"""Putting runs' curves on one axis, smoothing them, and thinning them without losing spikes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from figures.stats.centers import Floats

Line = tuple[Floats, Floats]
SLACK = 0.02  # of the span, within which runs on different steps count as starting or ending together
_GRID_POINTS = 8000


def as_function(x: Floats, y: Floats) -> Line:
    """Finite points in order of x, with the values at a repeated x averaged."""
    finite = np.isfinite(x) & np.isfinite(y)
    x, y = (x, y) if finite.all() else (x[finite], y[finite])
    if (x[1:] > x[:-1]).all():
        return x, y
    distinct, which = np.unique(x, return_inverse=True)
    return distinct, np.bincount(which, y) / np.bincount(which)


def smoothed(values: Floats, kind: str, amount: float) -> Floats:
    """A trailing mean of `amount` points, or TensorBoard's debiased EMA with weight `amount` on the past."""
    import pandas as pd

    series = pd.Series(values)
    window = series.rolling(int(amount), min_periods=1) if kind == "window" else series.ewm(alpha=1 - amount)
    return np.asarray(window.mean())


def extremes(x: Floats, rows: Sequence[Floats], buckets: int) -> NDArray[np.int64]:
    """The positions of the two ends, and of each row's lowest and highest value in each stretch of x."""
    edges = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], buckets + 1)[:-1]))
    keep = [0, len(x) - 1]
    for start, end in zip(edges, [*edges[1:], len(x)], strict=True):
        for row in rows:
            keep += [start + row[start:end].argmin(), start + row[start:end].argmax()]
    return np.unique(keep)


@dataclass(frozen=True)
class Aligned:
    x: Floats
    values: Floats  # runs by points; NaN beyond a run's own ends
    interpolated: bool
    early: list[int]  # the runs that end before the others


def align(lines: Sequence[Line], *, shortest: bool = False) -> Aligned:
    """Runs that share steps keep them. Others are interpolated at one another's steps, never beyond their own ends."""
    starts, ends = np.array([x[0] for x, _ in lines]), np.array([x[-1] for x, _ in lines])
    grid = max((x for x, _ in lines), key=len)

    def lies_on(x: Floats) -> bool:
        at = int(np.searchsorted(grid, x[0]))
        return np.array_equal(grid[at : at + len(x)], x)

    shared = all(lies_on(x) for x, _ in lines)
    low, high, early = starts.min(), ends.max(), ends < ends.max()
    if not shared:
        buckets = max(50, _GRID_POINTS // (2 * len(lines)))
        # Each long run contributes its peaks and dips, so that interpolation cannot flatten them.
        grid = np.unique(
            np.concatenate([x[extremes(x, [y], buckets)] if len(x) > 2 * buckets else x for x, y in lines])
        )
        shared = all(lies_on(x) for x, _ in lines)
    if not shared:
        slack = SLACK * (high - low)
        reach = np.array([max(slack, min(2 * np.diff(x).max(), 5 * slack)) if len(x) > 1 else slack for x, _ in lines])
        early = ends < high - reach
        low, high = starts[starts <= low + reach].max(), ends[~early].min()
        early = ends < high
    if shortest:
        low, high = starts.max(), ends.min()
    grid = grid[(grid >= low) & (grid <= high)]
    values = np.array([np.interp(grid, x, y, left=np.nan, right=np.nan) for x, y in lines])
    return Aligned(grid, values, not shared, np.flatnonzero(early).tolist())


def thinned(aligned: Aligned, center: Floats, buckets: int, *, log_x: bool = False) -> NDArray[np.int64]:
    """The columns to draw: where the centre and the outermost runs peak and dip, and where the count changes."""
    x = np.log(np.maximum(aligned.x, aligned.x[aligned.x > 0].min())) if log_x and aligned.x[-1] > 0 else aligned.x
    outer = [np.fmin.reduce(aligned.values), np.fmax.reduce(aligned.values)] if len(aligned.values) > 1 else []
    changes = np.flatnonzero(np.diff(np.isfinite(aligned.values).sum(axis=0)))
    return np.unique(np.r_[extremes(x, [center, *outer], buckets), changes, changes + 1])
