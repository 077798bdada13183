"""Making one run of several files, formats and launches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from figures.errors import listing
from figures.io.files import natural_key
from figures.runs import REACHED, SPREAD_MARK, Curve, Finding, Run
from figures.sources.logs.formats import formats_of
from figures.sources.logs.layout.infer_metric import have_equal_values, is_a_score, likeliest_metric
from figures.sources.logs.layout.model import INDEX
from figures.sources.logs.layout.vocabulary import unit_counted

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_RESUMED_FROM = 0.25  # a launch that starts this far into an earlier one continues it
_TOLERANCE = 1e-4  # event files hold 32-bit floats, and tianshou's CSVs four decimals
_THREE_DIGITS = 5e-3
_MOSTLY = 0.9  # the share of their points on which two records of one curve agree
_TELLING_VALUES = 10  # fewer distinct values can agree by chance


def _inherit(run: Run, other: Run) -> None:
    run.config = other.config | run.config
    run.fields = other.fields | run.fields
    run.summary = other.summary | run.summary
    run.tags = list(dict.fromkeys([*run.tags, *other.tags]))
    run.findings += other.findings
    if other.unread != run.unread:
        run.unread = tuple(dict.fromkeys([*run.unread, *other.unread]))
    run.source = "+".join(dict.fromkeys(filter(None, [*run.source.split("+"), *other.source.split("+")])))
    for name in ("method", "task", "seed", "state", "title", "step_name"):
        setattr(run, name, getattr(run, name) or getattr(other, name))
    if run.started is None:
        run.started = other.started


def resumed(runs: list[Run]) -> Run:
    """One run from its successive starts."""
    if all(run.started is not None for run in runs):
        runs = sorted(runs, key=lambda run: run.started or 0)
    first = runs[0]
    for later in runs[1:]:
        if (step := later.purges_from) is not None:
            first.curves = {metric: curve.purged(len(curve), step) for metric, curve in first.curves.items()}
        for metric, curve in later.curves.items():
            first.curves[metric] = first.curves[metric].then(curve) if metric in first.curves else curve
        if INDEX in (first.step_name, later.step_name) and first.step_name != later.step_name:
            first.step_name = later.step_name = ""  # each curve still knows whether it has steps
        first.state = later.state or first.state
        first.summary = first.summary | later.summary
        first.config = first.config | later.config
        _inherit(first, later)
    drop_purged_metrics(first)
    return first


def drop_purged_metrics(run: Run) -> None:
    """Those with no point left, so that no curve resolves to nothing."""
    if gone := [metric for metric, curve in run.curves.items() if curve.purges and not len(curve.resolved())]:
        run.curves = {metric: curve for metric, curve in run.curves.items() if metric not in gone}
        run.note("resumed", f"a purge marker withdraws every point of {listing(gone, 3)}")


def _union(kept: Curve, other: Curve, tolerance: float = _TOLERANCE) -> Curve | None:
    """Each point once, or None if the two are not the same curve."""
    import numpy as np

    ours, theirs = kept.resolved(), other.resolved()
    _, here, there = np.intersect1d(ours.step, theirs.step, return_indices=True)
    agree = np.isclose(ours.value[here], theirs.value[there], rtol=tolerance, atol=_TOLERANCE, equal_nan=True)
    if not len(agree) or agree.mean() < _MOSTLY or _agree_only_on_one_value(ours.value[here], agree):
        return None
    if len(other) > len(kept) and np.isin(kept.step, other.step).all() and other.restarts:
        return other
    if np.isnan(kept.wall_time).all() and np.array_equal(kept.step, other.step):
        return replace(kept, wall_time=other.wall_time)
    extra = theirs.take(~np.isin(theirs.step, kept.step))
    if not len(extra):
        return kept
    both = ours.then(extra)
    return both.take(np.argsort(both.step, kind="stable"))


def _agree_only_on_one_value(values: NDArray[np.float64], agree: NDArray[np.bool_]) -> bool:
    """Any two logs of a sparse reward agree on their zeros."""
    return not agree.all() and bool((values[agree] == values[agree][0]).all())


def _same_values(kept: Curve, other: Curve) -> bool:
    """Loggers can file one value under different steps, as Stable-Baselines3's do."""
    import numpy as np

    if have_equal_values(kept, other):
        return True
    with np.errstate(over="ignore"):
        ours, theirs = kept.value.astype("float32"), other.value.astype("float32")
    if len(other) > len(kept) or len(np.unique(theirs)) < _TELLING_VALUES:
        return False
    if (theirs == np.floor(theirs)).all() or 2 * len(np.unique(ours)) < len(ours):
        # Whole scores, or shares of a few games, recur in any long log. The same two in a row seldom do.
        pairs = set(pairwise(theirs.tolist()))
        return len(pairs.intersection(pairwise(ours.tolist()))) >= _MOSTLY * len(pairs)
    return bool(np.isin(theirs, ours).mean() >= _MOSTLY)


def absorb(run: Run, other: Run, part: str = "") -> None:
    """Add a second record of the same run, counting each point once.

    Where the two disagree, a `part` such as `eval` explains why, and prefixes the second's metric.
    """
    tolerance = _THREE_DIGITS if any(format.is_rounded for format in formats_of(other)) else _TOLERANCE
    for metric, curve in other.curves.items():
        names = [metric, *(name for format in formats_of(other) for name in format.elsewhere(metric))]
        comparable = (name for name in names if name in run.curves and not _would_only_pad(run, name, other, curve))
        if any(_merge_into(run, name, curve, tolerance) for name in comparable):
            continue
        run.curves[_second_name(run, other, metric, part) if metric in run.curves else metric] = curve
    for metric in sorted(filter(is_a_score, (run.summary.keys() & other.summary.keys()) - run.curves.keys())):
        ours, theirs = run.summary[metric], other.summary[metric]
        if SPREAD_MARK not in metric and abs(ours - theirs) > _THREE_DIGITS * max(abs(ours), 1):  # one may be rounded
            run.summary[_second_name(run, other, metric, part)] = theirs
    if part and other.unread:
        # Unread curves cannot be compared, so they are taken to differ.
        own = set(run.metrics)
        other = replace(other, unread=tuple(f"{part}/{name}" if name in own else name for name in other.unread))
    _inherit(run, other)


def _second_name(run: Run, other: Run, metric: str, part: str) -> str:
    """For the other record's metric, where the two disagree."""
    name = f"{part or other.source or 'other'}/{metric}"
    if not part:
        text = f"two of its files disagree about {metric}; the second is kept as {name}"
        run.findings.append(Finding("conflict", text, (metric, name)))
    return name


def _would_only_pad(run: Run, metric: str, other: Run, curve: Curve) -> bool:
    """A flat curve is no evidence that a longer one, which counts something else, continues it."""
    kept = run.curves[metric]
    units = {unit_counted(run.step_name), unit_counted(other.step_name)} - {""}
    return len(units) > 1 and len(curve) > len(kept) > 1 and kept.value.min() == kept.value.max()


def _merge_into(run: Run, metric: str, curve: Curve, tolerance: float) -> bool:
    """Add the curve's points to one of the run's, if it is the same curve."""
    union = _union(run.curves[metric], curve, tolerance)
    if union is not None:
        run.curves[metric] = union
    elif _counts_more_finely(curve, run.curves[metric]):
        run.curves[metric] = curve
    return union is not None or _same_values(run.curves[metric], curve)


def _counts_more_finely(other: Curve, kept: Curve) -> bool:
    """Whether the kept record only counts epochs or updates, while the other has the same values at their true steps."""
    import numpy as np

    if not len(kept) == len(other) > 1:
        return False
    ours, theirs = np.diff(kept.step), np.diff(other.step)
    return bool(((ours > 0) & (theirs >= 2 * ours)).all()) and _same_values(kept, other)


def absorbed(runs: list[Run]) -> Run:
    """One run from several records of it. Where they share a point, the earliest in the list wins."""
    for other in runs[1:]:
        absorb(runs[0], other)
    return runs[0]


def _first_step(run: Run) -> float:
    # A lone point, such as a check before training, says nothing about where a launch began.
    starts = [float(curve.step.min()) for curve in run.curves.values() if len(curve) > 1]
    return min(starts, default=run.last_step)


def _continues(earlier: Run, later: Run) -> bool:
    if not earlier.curves or later.last_step <= earlier.last_step:
        return False
    start = _first_step(earlier)
    return _first_step(later) > start + _RESUMED_FROM * (earlier.last_step - start)


def _repeats(kept: Run, other: Run) -> bool:
    """Judged by the return, since counters agree between any two launches."""
    metric = likeliest_metric([name for name in kept.curves if name in other.curves])
    return bool(metric) and _union(kept.curves[metric], other.curves[metric]) is not None


def in_launch_order(launches: Sequence[Run]) -> list[Run]:
    if all(run.started is not None for run in launches):
        return sorted(launches, key=lambda run: (run.started, natural_key(run.name)))
    return sorted(launches, key=lambda run: natural_key(run.name))


def one_launch(launches: Sequence[Run]) -> Run:
    """One run from several launches of it: those that follow on are joined, and of the rest the latest whole one counts."""
    attempts: list[Run] = []
    for run in in_launch_order(launches):
        if attempts and _continues(attempts[-1], run):
            attempts[-1] = resumed([attempts[-1], run])
        else:
            attempts.append(run)
    furthest = max(run.last_step for run in attempts)
    whole = [run for run in attempts if run.metrics and run.last_step >= REACHED * furthest] or attempts
    clean = [run for run in whole if run.state in ("", "finished")]
    kept = (clean or whole)[-1]
    rivals = [run.name for run in whole if run is not kept and run.metrics and not _repeats(kept, run)]
    others = [run.name for run in attempts if run is not kept and run.name not in rivals]
    if rivals:
        kept.note("same-seed", f"has the seed and settings of {listing(rivals, 3)}, and only this latest launch counts")
    if others:
        kept.note("relaunched", f"stands for {listing(others, 3)} too, which ended sooner or repeats it")
    return kept
