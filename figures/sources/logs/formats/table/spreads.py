"""The columns that give another column's spread, as `PPO_std` does beside `PPO`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from figures.errors import FiguresError, notify
from figures.runs import SPREAD_MARK, Run
from figures.sources.logs.layout.infer_metric import is_a_score
from figures.sources.logs.layout.vocabulary import USUAL
from figures.sources.tabular.header import fold
from figures.sources.tabular.sheet import Sheet
from figures.sources.tabular.statistics import as_spread, name_words, subject_of, without_mean

MARKS = tuple(SPREAD_MARK + kind for kind in ("", "std", "sem", "ci", "n"))
_ERROR_BARS = ("error", "errors", "err", "yerr", "error_bar", "error_bars", "spread", "deviation")


def stated_spreads(columns: Sequence[str]) -> dict[str, tuple[str, str]]:
    """For each column that is another's spread, or the count beside one, that column and the kind."""
    words = {name: name_words(name) for name in columns}
    spreads = {name: spread for name in columns if (spread := as_spread(words[name]))}
    means = {subject_of(words[name]): name for name in columns if name not in spreads}
    found: dict[tuple[str, str], str] = {}
    for name, (kind, rest) in spreads.items():
        # `SE-Net` beside `Net` is a method of its own.
        if rest and subject_of(rest) in means and not name.startswith(("SE-", "SD-", "CI-")):
            found.setdefault((means[subject_of(rest)], kind), name)
    for mean, _ in list(found):
        for word in ("count", "n"):
            if count := means.get(subject_of((*words[mean], word))):
                found.setdefault((mean, "n"), count)
    return {name: described for described, name in found.items()}


def attach_spreads(runs: Sequence[Run], spreads: dict[str, tuple[str, str]], columns: Sequence[str]) -> list[str]:
    """Make each spread its mean's companion. Gives the `columns` as they are now called: `PPO mean` is `PPO`."""
    names = {mean: without_mean(mean) for mean, _ in spreads.values()}
    names |= {column: f"{names[mean]}{SPREAD_MARK}{kind}" for column, (mean, kind) in spreads.items()}
    for run in runs:
        run.curves = {names.get(name, name): curve for name, curve in run.curves.items()}
        run.summary = {names.get(name, name): score for name, score in run.summary.items()}
    return [names.get(name, name) for name in columns]


def with_spreads_named(sheet: Sheet, chosen: Mapping[str, str]) -> Sheet:
    """`--column std=NAME` and `sem=NAME` make a column a stated spread."""
    for kind in ("std", "sem"):
        if kind in chosen and (column := sheet.find(chosen[kind])):
            name = f"{_means_of(sheet, column, chosen)}_{kind}"
            if sheet.find(name) not in (None, column):
                raise FiguresError(f"{sheet.origin}: {name!r} already states that spread. Drop --column {kind}.")
            sheet = replace(sheet, frame=sheet.frame.rename(columns={column: name}))
    return sheet


def _means_of(sheet: Sheet, spread: str, chosen: Mapping[str, str]) -> str:
    """The table's only score, or else the result just before the spread."""
    taken = {spread, *(name for role, name in sheet.roles(USUAL, chosen).items() if role != "value")}
    results = [name for name in sheet.columns if name not in taken and sheet.looks_numeric(name)]
    scores = list(filter(is_a_score, results))
    before = sheet.columns[: sheet.columns.index(spread)][-1:]
    if len(scores) == 1:
        return scores[0]
    if before and before[0] in results:
        return before[0]
    raise FiguresError(f"{sheet.origin}: no results come just before {spread!r}. Put it after its means.")


def notice_unnamed_spread(metrics: Sequence[str]) -> None:
    """As the `error` of `epoch,reward,error` may be. Only its author knows of which kind."""
    if len(metrics) == 2 and is_a_score(metrics[0]) and fold(metrics[1]) in _ERROR_BARS:
        score, error = metrics
        notify(
            f"If {error!r} holds the error bars of {score!r}, --column std={error} or sem={error} draws them.",
            doubtful=False,
        )
