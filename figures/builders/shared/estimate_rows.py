"""Rows of the estimates table from the statistics' estimates."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from figures.builders.shared.interval_wording import intervals_of, unvaried_sentences, words_for
from figures.builders.shared.score_set import count_words, why_no_interval
from figures.builders.shared.stated import spread_sentences
from figures.errors import notify

if TYPE_CHECKING:
    import pandas as pd

    from figures.stats.score_set import ScoreSet
    from figures.stats.stratified import Estimate


def row_of(estimate: Estimate, **columns: Any) -> dict[str, Any]:
    numbers = {"y": float(estimate.value), "low": float(estimate.low), "high": float(estimate.high)}
    return numbers | {"interval": words_for(estimate)} | columns


def stated_estimate(scores: ScoreSet, method: str, task: str) -> Estimate:
    """An averaged result, with the spread that its source states."""
    return scores.stated[method, task].around(scores.values[method][task][0]).within(scores.possible)


def stated_row(scores: ScoreSet, method: str, task: str) -> dict[str, Any]:
    count = scores.stated[method, task].count
    return row_of(stated_estimate(scores, method, task), panel=task, series=method, n=count)


def stated_sentences(scores: ScoreSet, *, are_all: bool = False) -> list[str]:
    """What the rows of averaged results show."""
    shown = ((method, words_for(stated_estimate(scores, method, task))) for method, task in scores.stated)
    return spread_sentences(shown, are_all=are_all)


def note_across_tasks(estimates: pd.DataFrame, mark: str, scores: ScoreSet, counts: str = "") -> str:
    """The `interval_note`, and why averaged methods have none, which is also a notice."""
    return with_averaged_methods(interval_note(estimates, mark, counts or count_words(scores)), scores)


def with_averaged_methods(note: str, scores: ScoreSet) -> str:
    reason = why_no_interval(scores)
    if not reason:
        return note
    notify(reason, doubtful=False)
    return f"{note} {reason}"


def interval_note(estimates: pd.DataFrame, mark: str, counts: str) -> str:
    """What the bars or bands are, for the figure and for its caption."""
    intervals, unvaried = intervals_of(estimates), unvaried_sentences(estimates)
    if intervals:
        return " ".join([f"{mark}: {intervals}; {counts}.", *unvaried])
    if unvaried:
        return f"No intervals, since the runs show no variation: {counts}."
    return f"No intervals: {counts}."
