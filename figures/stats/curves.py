"""Putting runs' curves on one axis, smoothing them, and thinning them without losing spikes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from figures.stats.centers import Floats

Line = tuple[Floats, Floats]
SLACK = 0.02  # of the span, within which runs on different steps count as starting or ending together
_MOST_SLACK = 5  # times that, for a run that logs rarely
_GRID_POINTS = 8000  # shared among the runs; more than a figure can show
_BIN_DIGITS = 9  # so that a point on an edge is not rounded into the next bin
_FEWEST_BUCKETS = 50  # for each run, however many runs there are


def as_function(x: Floats, y: Floats) -> Line:
    """Finite points in order of x, with the values at a repeated x averaged."""
    finite = np.isfinite(x) & np.isfinite(y)
    if not finite.all():
        x, y = x[finite], y[finite]
    if (x[1:] > x[:-1]).all():
        return x, y
    distinct, which = np.unique(x, return_inverse=True)
    return distinct, np.bincount(which, y) / np.bincount(which)


def binned(x: Floats, y: Floats, width: float, end: float | None = None) -> Line:
    """The mean of the finite points in each bin that has any, at the bin's right edge, which belongs to it.

    Where the run ends, at `end` or else at its last point, a bin that is under half full joins the one before it.
    Otherwise a run that overshoots its budget by one episode would end on that episode alone.
    """
    finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[finite], y[finite]
    if not len(x):
        return x, y
    bins = np.ceil(np.round(x / width, _BIN_DIGITS))
    if width > 1 and x[:2].tolist() == [0, 1]:
        bins[0] = 1  # episodes that are counted from 0, of which the first is no evaluation before training
    last = bins.max()
    covered = (x.max() if end is None else end) / width - (last - 1)
    if last > 1 and covered < 0.5:
        bins[bins == last] = last - 1
    distinct, which = np.unique(bins, return_inverse=True)
    return distinct * width, np.bincount(which, y) / np.bincount(which)


def smoothed(values: Floats, kind: str, amount: float) -> Floats:
    """A trailing mean of `amount` points, or TensorBoard's debiased EMA with weight `amount` on the past."""
    import pandas as pd

    series = pd.Series(values)
    if kind == "window":
        return np.asarray(series.rolling(int(amount), min_periods=1).mean())
    return np.asarray(series.ewm(alpha=1 - amount).mean())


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


def _all_lie_on(grid: Floats, lines: Sequence[Line]) -> bool:
    """Whether each line's steps are an unbroken stretch of the grid."""
    for x, _ in lines:
        start = int(np.searchsorted(grid, x[0]))
        if not np.array_equal(grid[start : start + len(x)], x):
            return False
    return True


def _joint_grid(lines: Sequence[Line]) -> Floats:
    """Every run's steps. A long run gives only its peaks and dips, so that interpolation cannot flatten them."""
    buckets = max(_FEWEST_BUCKETS, _GRID_POINTS // (2 * len(lines)))
    steps = []
    for x, y in lines:
        if len(x) > 2 * buckets:
            x = x[extremes(x, [y], buckets)]
        steps.append(x)
    return np.unique(np.concatenate(steps))


def _leeway(x: Floats, slack: float) -> float:
    """How far a run may start or end from the others and still count as with them: about two of its own gaps."""
    if len(x) < 2:
        return slack
    return float(np.clip(2 * np.diff(x).max(), slack, _MOST_SLACK * slack))


def align(lines: Sequence[Line], *, shortest: bool = False) -> Aligned:
    """Runs that share steps keep them. Others are interpolated at one another's steps, never beyond their own ends."""
    grid = max((x for x, _ in lines), key=len)
    interpolated = False
    if not _all_lie_on(grid, lines):
        grid = _joint_grid(lines)
        interpolated = not _all_lie_on(grid, lines)

    starts = np.array([x[0] for x, _ in lines])
    ends = np.array([x[-1] for x, _ in lines])
    low, high = starts.min(), ends.max()
    if interpolated:
        # Trim to the stretch that all the runs cover which start and end about together.
        leeway = np.array([_leeway(x, SLACK * (high - low)) for x, _ in lines])
        low = starts[starts <= low + leeway].max()
        high = ends[ends >= high - leeway].min()
    early = np.flatnonzero(ends < high).tolist()
    if shortest:
        low, high = starts.max(), ends.min()

    grid = grid[(grid >= low) & (grid <= high)]
    values = np.array([np.interp(grid, x, y, left=np.nan, right=np.nan) for x, y in lines])
    return Aligned(grid, values, interpolated, early)


def thinned(aligned: Aligned, center: Floats, buckets: int, *, log_x: bool = False) -> NDArray[np.int64]:
    """The columns to draw: where the centre and the outermost runs peak and dip, and where the count changes."""
    x = aligned.x
    if log_x and x[-1] > 0:
        x = np.log(np.maximum(x, x[x > 0].min()))
    rows = [center]
    if len(aligned.values) > 1:
        rows += [np.fmin.reduce(aligned.values), np.fmax.reduce(aligned.values)]
    counts = np.isfinite(aligned.values).sum(axis=0)
    changes = np.flatnonzero(np.diff(counts))
    return np.unique(np.r_[extremes(x, rows, buckets), changes, changes + 1])
