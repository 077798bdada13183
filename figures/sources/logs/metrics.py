"""Choosing metrics by name, by glob, or by what a paper usually plots."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from figures.errors import FiguresError, listing, notify, unknown
from figures.files import natural_key
from figures.sources.logs.run import Run

_RETURN = frozenset(["return", "returns", "reward", "rewards", "rew", "ret", "score", "r", "eprewmean", "rewmean"])
_EVALUATION = frozenset(["eval", "evaluation", "test", "testing"])
_SIDE_ISSUES = frozenset({
    "std", "stddev", "min", "max", "var", "best", "len", "length", "loss", "shaded", "sem", "model", "head", "scale",
    "norm", "normed", "ci", "median", "count", "hist",
})  # fmt: skip


def all_metrics(runs: Sequence[Run]) -> list[str]:
    return sorted({metric for run in runs for metric in run.metrics}, key=natural_key)


def fitting(wanted: str, names: Sequence[str]) -> list[str]:
    """What a typed name means: itself, a glob, either in another letter case, or several joined by `|`."""
    found = [wanted] if wanted in names else [name for name in names if fnmatchcase(name, wanted)]
    found = found or [name for name in names if fnmatchcase(name.casefold(), wanted.casefold())]
    return found or [name for name in names if name.casefold() == wanted.casefold()] or _any_fitting(wanted, names)


def _any_fitting(wanted: str, names: Sequence[str]) -> list[str]:
    alternatives = wanted.split("|") if "|" in wanted else []
    return list(dict.fromkeys(name for one in alternatives for name in fitting(one, names)))


def matching(wanted: str, names: Sequence[str], kind: str = "metric") -> list[str]:
    found = fitting(wanted, names)
    if not found:
        raise unknown(kind, wanted, names)
    if wanted not in names and (absent := [one for one in wanted.split("|") if not fitting(one, names)]):
        notify(f"No run has the metric {listing(absent)}.")
    return found


def _one_each(runs: Sequence[Run], names: Sequence[str]) -> bool:
    return all(sum(name in run.curves or name in run.summary for name in names) <= 1 for run in runs)


def _differ_by_task(runs: Sequence[Run], names: Sequence[str]) -> str | None:
    """The shared name of tags that only differ in the task that they spell out."""
    bare = {name.replace(run.task, "").strip("/_- ") for run in runs for name in names if name in run.metrics}
    return bare.pop() if len(bare) == 1 else None


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _furthest(runs: Sequence[Run], names: Sequence[str]) -> float:
    return max((run.curves[name].step.max() for run in runs for name in names if name in run.curves), default=0.0)


def _default(runs: Sequence[Run], names: list[str]) -> dict[str, list[str]]:
    returns = [name for name in names if _words(name) & _RETURN and not _words(name) & _SIDE_ISSUES]
    returns = [name for name in returns if not any(name.endswith(f"/{other}") for other in returns if "_" in other)]
    # An evaluation environment's monitor counts its own steps, not those of training.
    returns = [name for name in returns if not (name.endswith("/r") and _words(name) & _EVALUATION)] or returns
    evaluations = [name for name in returns if _words(name) & _EVALUATION]
    # Some trainers evaluate once, at the end, and number the episodes from 0.
    during_training = _furthest(runs, evaluations) >= _furthest(runs, returns) / 1000
    candidates = (evaluations if during_training else []) or returns or names
    label = candidates[0] if len(candidates) == 1 else _differ_by_task(runs, candidates)
    if not label or not _one_each(runs, candidates):
        likely = f"Likely: {listing(candidates)}. " * (candidates != names)
        raise FiguresError(f"Choose a metric with --metric. {likely}All: {listing(names, 40)}.")
    if len(names) > len(candidates):
        notify(f"Using the metric {label}. Choose another with --metric.", doubtful=False)
    return {label: candidates}


def choose_metrics(runs: Sequence[Run], wanted: Sequence[str], *, curves_only: bool = False) -> dict[str, list[str]]:
    """Each quantity's label and the names that it has. A glob is one quantity if no run has two of its matches."""
    names = [name for name in all_metrics(runs) if not curves_only or any(name in run.curves for run in runs)]
    if not names:
        raise FiguresError("These runs have final scores but no steps. Name the step column with --column step=NAME.")
    if not wanted:
        return _default(runs, names)
    chosen = {}
    for pattern in wanted:
        found = matching(pattern, names)
        if len(found) > 1 and _one_each(runs, found):
            chosen[_differ_by_task(runs, found) or re.sub(r"[*?]|\|.*", "", pattern).strip("/_- ") or "value"] = found
        else:
            chosen |= {name: [name] for name in found}
    return chosen


def choose_metric(runs: Sequence[Run], wanted: Sequence[str], *, curves_only: bool = False) -> dict[str, list[str]]:
    """As `choose_metrics`, where there is room for only one quantity."""
    metrics = choose_metrics(runs, wanted, curves_only=curves_only)
    if len(metrics) > 1:
        raise FiguresError(f"This takes one metric at a time, but --metric gives {listing(metrics)}. Name one.")
    return metrics


def looks_like_a_loss(name: str) -> bool:
    return bool(_words(name) & {"loss", "losses", "error", "mse", "rmse", "mae", "perplexity", "ppl", "regret", "wer"})
