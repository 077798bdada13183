"""Making one run of several files, formats and sub-folders."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable

from figures.sources.logs.run import Curve, Run

SPLITS = re.compile(r"train(ing)?|valid(ation)?|val|eval(uation)?|test", re.IGNORECASE)
_LOGGER_FOLDERS = re.compile(
    r"tb|tb_logs?|tensorboard|tblogs?|summar(y|ies)|events|logs?|csv|monitors?|wandb", re.IGNORECASE
)
_AUTOMATIC = re.compile(
    r"(offline-)?run-\d{8}_\d{6}-.+|[A-Za-z][A-Za-z0-9]*_1|[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d_.+|runs"
)
_HPARAMS = re.compile(r"\d{9,}\.\d+")


def _inherit(run: Run, other: Run) -> None:
    run.config = other.config | run.config
    run.summary = other.summary | run.summary
    run.tags = list(dict.fromkeys([*run.tags, *other.tags]))
    run.findings += other.findings
    run.source = "+".join(dict.fromkeys(filter(None, [*run.source.split("+"), *other.source.split("+")])))
    for name in ("method", "task", "seed", "state", "title", "step_name"):
        setattr(run, name, getattr(run, name) or getattr(other, name))
    run.started = other.started if run.started is None else run.started


def resumed(runs: list[Run]) -> Run:
    """One run from its successive starts."""
    if all(run.started is not None for run in runs):
        runs = sorted(runs, key=lambda run: run.started or 0)
    first = runs[0]
    for later in runs[1:]:
        for metric, curve in later.curves.items():
            first.curves[metric] = first.curves[metric].then(curve) if metric in first.curves else curve
        first.state = later.state or first.state
        first.summary |= later.summary
        first.config |= later.config
        _inherit(first, later)
    return first


def _union(kept: Curve, other: Curve) -> Curve | None:
    """Each point once, or None if the two are not the same curve."""
    import numpy as np

    ours, theirs = kept.resolved(), other.resolved()
    _, here, there = np.intersect1d(ours.step, theirs.step, return_indices=True)
    # Event files hold 32-bit floats, and tianshou's CSVs four decimals.
    agree = np.isclose(ours.value[here], theirs.value[there], rtol=1e-4, atol=1e-4, equal_nan=True)
    if not len(agree) or agree.mean() < 0.9:
        return None
    if len(other) > len(kept) and np.isin(kept.step, other.step).all() and other.restarts:
        return other
    if np.isnan(kept.wall_time).all() and np.array_equal(kept.step, other.step):
        return Curve(kept.step, kept.value, other.wall_time, kept.restarts)
    extra = theirs.take(~np.isin(theirs.step, kept.step))
    if not len(extra):
        return kept
    both = ours.then(extra)
    return both.take(np.argsort(both.step, kind="stable"))


def _same_values(kept: Curve, other: Curve) -> bool:
    import numpy as np

    return len(kept) == len(other) and bool(np.allclose(kept.value, other.value, rtol=1e-5, equal_nan=True))


def absorb(run: Run, other: Run, elsewhere: Callable[[str], Iterable[str]] = lambda _: ()) -> None:
    """Add a second record of the same run, counting each point once."""
    for metric, curve in other.curves.items():
        for name in (name for name in (metric, *elsewhere(metric)) if name in run.curves):
            union = _union(run.curves[name], curve)
            if union is not None or _same_values(run.curves[name], curve):
                run.curves[name] = union or run.curves[name]
                break
        else:
            if metric in run.curves:
                name = f"{other.source or 'other'}/{metric}"
                run.note("conflict", f"two of its files disagree about {metric}; the second is kept as {name}")
                metric = name
            run.curves[metric] = curve
    _inherit(run, other)


def absorbed(runs: list[Run]) -> Run:
    """One run from several records of it. Where they share a point, the earliest in the list wins."""
    for other in runs[1:]:
        absorb(runs[0], other)
    return runs[0]


def _scalar_group(child: Run, relative: str) -> dict[str, str] | None:
    """`add_scalars` writes each key into a folder named after the tag and the key."""
    names = {}
    for tag in child.curves:
        prefix = next((p for p in (f"{tag}/", tag.replace("/", "_") + "_") if relative.startswith(p)), None)
        if prefix is None:
            return None
        names[tag] = f"{tag}/{relative.removeprefix(prefix)}"
    return names or None


def _renaming(child: Run, parent: Run | None, relative: str, only_child: bool) -> dict[str, str] | None:
    """The names of a sub-folder's metrics in its parent run, or None if it is a run of its own."""
    parts = relative.split("/")
    named = [part for part in parts if not _LOGGER_FOLDERS.fullmatch(part)]
    if len(named) == 1 and SPLITS.fullmatch(named[0]) and (parent is not None or len(parts) == 1):
        return {
            metric: metric if metric.startswith(f"{named[0]}/") else f"{named[0]}/{metric}" for metric in child.curves
        }
    if parent is None:
        return None
    if "tensorboard" in parent.source and child.source == "tensorboard":
        if _HPARAMS.fullmatch(relative):
            return {metric: f"{relative}/{metric}" if metric in parent.curves else metric for metric in child.curves}
        if group := _scalar_group(child, relative):
            return group
    same_run = only_child and child.source != parent.source and all(_AUTOMATIC.fullmatch(part) for part in named)
    return {metric: metric for metric in child.curves} if same_run else None


def fold_subfolders(runs: dict[str, Run], elsewhere: Callable[[Run], Callable[[str], Iterable[str]]]) -> None:
    """Move the runs that are really parts of a run above them into it. `runs` is keyed by name; the root is ''."""
    before: set[str] = set()
    # Folding `eval/` can make the run that `PPO_1/` beside it then belongs to.
    while before != runs.keys():
        before = set(runs)
        _fold_once(runs, elsewhere)


def _fold_once(runs: dict[str, Run], elsewhere: Callable[[Run], Callable[[str], Iterable[str]]]) -> None:
    folders = sorted(
        (name for name, run in runs.items() if name and run.place == name), key=lambda name: -name.count("/")
    )
    parents = {name: _nearest_above(name, runs) for name in folders}
    kinds = {name: (above, runs[name].source) for name, above in parents.items()}
    siblings = Counter(kinds.values())
    for name in folders:
        child = runs[name]
        for above in dict.fromkeys(place for place in (parents[name], posixpath.dirname(name)) if place is not None):
            only = siblings[kinds[name]] == 1
            names = _renaming(child, runs.get(above), name.removeprefix(above).lstrip("/"), only)
            if names is not None:
                child.curves = {names[metric]: curve for metric, curve in child.curves.items()}
                absorb(runs.setdefault(above, Run(above, place=above)), runs.pop(name), elsewhere(child))
                break


def _nearest_above(name: str, runs: dict[str, Run]) -> str | None:
    while name:
        name = posixpath.dirname(name)
        if name in runs:
            return name
    return None


def is_logger_folder(name: str) -> bool:
    return bool(_LOGGER_FOLDERS.fullmatch(name) or _AUTOMATIC.fullmatch(name))
