"""Metrics that are worked out from logged ones, such as `cumsum(regret)`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from figures.errors import FiguresError, listing, notify
from figures.runs import SPREAD_MARK, Curve, Run
from figures.sources.logs.averaged import is_averaged, metric_of, other_end
from figures.sources.logs.metrics import all_metrics, fitting, matching

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SUM, MEAN, NEGATIVE = "cumsum", "cummean", "neg"
_CALL = re.compile(rf"({SUM}|{MEAN}|{NEGATIVE})\((.+)\)")
_DEEPEST = 4


class Formula(NamedTuple):
    function: str
    argument: str

    def __str__(self) -> str:
        return f"{self.function}({self.argument})"


def as_formula(name: str) -> Formula | None:
    call = _CALL.fullmatch(name)
    return Formula(call[1], call[2]) if call and "|" not in name else None


def _steps_of(name: str) -> list[Formula]:
    """Those that lead to this name, the innermost first. A logged name has none."""
    steps: list[Formula] = []
    while formula := as_formula(steps[0].argument if steps else name):
        if len(steps) == _DEEPEST:
            raise FiguresError(f"A metric may nest at most {_DEEPEST} of {SUM}, {MEAN} and {NEGATIVE}. Use fewer.")
        steps.insert(0, formula)
    return steps


def as_logged(wanted: str) -> str:
    """What must be read for a metric: `cumsum(cost)|regret` needs `cost|regret`."""
    return "|".join(steps[0].argument if (steps := _steps_of(one)) else one for one in wanted.split("|"))


def ranked_like(name: str) -> list[str]:
    """The name, and those inside it that are better in the same direction."""
    formula = as_formula(name)
    return [name, *ranked_like(formula.argument)] if formula and formula.function != NEGATIVE else [name]


def with_formulas(runs: Sequence[Run], wanted: Iterable[str]) -> list[Run]:
    """Each run that logs a formula's argument gains its result. A name that is logged as it stands is left alone."""
    runs = list(runs)
    for name in dict.fromkeys(one for several in wanted for one in several.split("|")):
        steps = _steps_of(name)
        if not steps or fitting(name, all_metrics(runs)):
            continue
        for function, argument in steps:
            for logged in matching(argument, all_metrics(runs)):
                runs = _with_result(runs, Formula(function, logged))
    return runs


def _with_result(runs: Sequence[Run], formula: Formula) -> list[Run]:
    if formula.function == NEGATIVE:
        return [_with_its_findings(_with_negative(run, formula), formula) for run in runs]
    having = [run for run in runs if formula.argument in run.curves]
    if not having:
        raise FiguresError(f"{formula} needs a curve, but {formula.argument} is a final score. Name it by itself.")
    _notice_gaps(having, formula)
    if averaged := [run.name for run in having if is_averaged(run)]:
        notify(f"{formula} has no band for {listing(averaged, 4)}, since a stated spread does not give that of a sum.")
    return [_with_its_findings(_with_running_total(run, formula), formula) for run in runs]


def _with_running_total(run: Run, formula: Formula) -> Run:
    if formula.argument not in run.curves:
        return run
    curve = run.curves[formula.argument].resolved()
    curve = curve.take(curve.step.argsort(kind="stable"))
    return replace(run, curves=run.curves | {str(formula): replace(curve, value=_running(curve, formula.function))})


def _running(curve: Curve, function: str) -> NDArray[np.float64]:
    """A value that is not finite adds nothing, and stays, so that it is reported as any other is."""
    import numpy as np

    finite = np.isfinite(curve.value)
    totals = np.where(finite, curve.value, 0.0).cumsum()
    if function == MEAN:
        totals /= finite.cumsum().clip(1)
    return np.where(finite, totals, curve.value)


def _with_negative(run: Run, formula: Formula) -> Run:
    """A stated spread keeps its size, and its two ends change places."""
    curves, summary = dict(run.curves), dict(run.summary)
    for name in (name for name in (*run.curves, *run.summary) if metric_of(name) == formula.argument):
        result = other_end(str(formula) + name.removeprefix(formula.argument))
        sign = 1 if SPREAD_MARK in name else -1
        if name in run.curves:
            curves[result] = replace(run.curves[name], value=sign * run.curves[name].value)
        if name in run.summary:
            summary[result] = sign * run.summary[name]
    return replace(run, curves=curves, summary=summary)


def _with_its_findings(run: Run, formula: Formula) -> Run:
    """What is wrong with the argument is wrong with the result."""
    findings = [
        one._replace(metrics=(*one.metrics, str(formula))) if formula.argument in one.metrics else one
        for one in run.findings
    ]
    return replace(run, findings=findings)


def _notice_gaps(runs: Sequence[Run], formula: Formula) -> None:
    """Episodes end at uneven steps. Even gaps are those of a logger that skips values."""
    if formula.function != SUM:
        return
    for run in runs:
        steps = run.curves[formula.argument].resolved().step
        gaps = set((steps[1:] - steps[:-1]).tolist())
        if len(gaps) == 1 and (gap := gaps.pop()) > 1:
            notify(f"{formula} adds only the logged values, and {run.name} logs one in every {gap:,.0f} steps.")
            return
