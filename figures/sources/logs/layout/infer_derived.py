"""Metrics that only restate another: a curve that smooths one, and a list that a final mean sums up."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from figures.runs import Run
from figures.sources.logs.layout.model import INDEX
from figures.sources.tabular.statistics import names_a_mean

if TYPE_CHECKING:
    from figures.sources.logs.layout.trends import Floats

_RUNS_TRIED = 5
_MOST_NAMES = 8  # each pair is compared
_POINTS_COMPARED = 8
_ROUNDING = 2e-3  # of the values' spread, as they are often printed with a few digits
_TELLING_VALUES = 4  # fewer distinct means can agree by chance
_WINDOWS_TRIED = 20


def without_smoothed(runs: Sequence[Run], names: Sequence[str]) -> list[str]:
    """Less each that is a moving average of another, in a run that logs both. That other must be in as many runs."""

    def smooths(name: str, other: str) -> bool:
        having = [run for run in runs if name in run.curves]
        if name == other or not all(other in run.curves for run in having):
            return False
        return any(_smooths(run.curves[name].value, run.curves[other].value) for run in having[:_RUNS_TRIED])

    if len(names) > _MOST_NAMES:
        return list(names)
    return [name for name in names if not any(smooths(name, other) for other in names)] or list(names)


def _smooths(smooth: Floats, raw: Floats) -> bool:
    """Their last points are compared, since a window's first ones may be missing or padded."""
    import numpy as np

    if not _POINTS_COMPARED < len(smooth) <= len(raw) or not np.isfinite(raw).all():
        return False
    back = np.unique(np.linspace(1, len(smooth) // 2, _POINTS_COMPARED).astype(int))
    shown, tolerance = smooth[-back], _ROUNDING * raw.std()
    if not np.isfinite(shown).all() or len(set(shown)) < _TELLING_VALUES or np.allclose(shown, raw[-back]):
        return False
    totals, ends = np.r_[0.0, raw.cumsum()], len(raw) + 1 - back
    errors = abs((totals[-1] - totals[-2::-1]) / np.arange(1, len(raw) + 1) - shown[0])
    for window in errors.argsort()[:_WINDOWS_TRIED] + 1:
        starts = (ends - window).clip(0)
        if (abs((totals[ends] - totals[starts]) / (ends - starts) - shown) <= tolerance).all():
            return True
    # An exponential average closes the same share of each gap.
    gaps, moves = raw[-back] - smooth[-back - 1], shown - smooth[-back - 1]
    share = gaps @ moves / (gaps @ gaps) if gaps.any() else 0.0
    return bool(0 < share < 1 and (abs(moves - share * gaps) <= share * tolerance).all())


def listed_episodes(runs: Sequence[Run], names: Collection[str]) -> dict[str, str]:
    """Those of these lists that hold one evaluation's episodes in every run, each with the final score that is its mean."""
    found = {}
    for name in names:
        means = (_its_mean(run, name) for run in runs if name in run.curves)
        if (first := next(means, "")) and all(means):
            found[name] = first
    return found


def _its_mean(run: Run, name: str) -> str:
    """Blank if none is stated, or if the list has the trend of a learning curve."""
    stated = [key for key in run.summary if key not in run.curves and names_a_mean(key)]
    if not stated or run.step_name != INDEX:
        return ""
    from figures.sources.logs.layout.trends import changes_level

    values = run.curves[name].value
    fitting = (key for key in stated if math.isclose(run.summary[key], values.mean(), rel_tol=1e-4, abs_tol=1e-9))
    return "" if len(values) < 2 or changes_level(values) else next(fitting, "")
