"""What learning curves take from scoring: the panel that aggregates their tasks, and the scale that makes them alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from figures.builders.core.base import FirstFile, Result
from figures.builders.sample_efficiency import SampleEfficiency
from figures.builders.shared.interval_wording import intervals_of
from figures.builders.shared.score_set import find_normalisation, score_words
from figures.builders.shared.wording import CENTER_NAMES
from figures.errors import collecting, counted, listing, notify, repeat
from figures.runs import SPREAD_MARK, Run, grouped
from figures.sources.logs.averaged import COUNT, companion, metric_of, other_end
from figures.sources.references import atari_file, frame_of_bounds

if TYPE_CHECKING:
    import pandas as pd

    from figures.builders.shared.curve_estimates import RunLines
    from figures.stats.score_set import Bounds

AVERAGE = "average"  # the panel's name, and its task


class Scale(NamedTuple):
    bounds: Bounds
    label: str
    words: str  # completes "Scores are"


@dataclass(frozen=True, kw_only=True)
class AcrossTasks(SampleEfficiency):
    """Given its runs by `on_runs`. The grid's own notices already cover the runs that are lost or in doubt."""

    is_first: bool = True  # of the grid's metrics

    def published_on(self, tasks: Sequence[str], names: Sequence[str], *, first: bool) -> dict[str, dict[str, float]]:
        return super().published_on(tasks, names, first=self.is_first)

    def reference_table(self) -> Any:
        return self._reference()

    def frozen_normaliser(self) -> dict[str, Any]:
        table = self._reference()
        if isinstance(table, Mapping):
            return {"normalize": FirstFile({"references.csv": frame_of_bounds(table).to_csv(index=False).encode()})}
        return {"normalize": table} if isinstance(table, Path) and table != atari_file() else {}

    def scale(self) -> Scale:
        """Fixed by the runs' last values, as in the builders that score them."""
        with collecting():
            scores, _ = self.on_runs(self.runs(), normalize=None).score_set(shared=False)
        how = self.normalize if isinstance(self.normalize, str) else ""
        found = find_normalisation(scores, how, self._reference())
        assert found is not None
        exact = ", which is taken as exact" if found.baseline else ""
        return Scale(found.bounds, score_words(scores, "", (), found).label, f"normalised {found.words}{exact}")

    def result(self) -> Result:
        with collecting() as notices:
            result = self.compute()
        repeat(notice for notice in notices if not notice.doubtful)
        return result


def rescaled_run(run: Run, names: Sequence[str], bounds: Bounds) -> Run:
    """With these metrics, and the spreads that are stated for them, on the scale from 0 to 1 of its task."""
    zero, one = bounds.get(run.task, (0.0, 1.0))
    curves = dict(run.curves)
    for name, curve in run.curves.items():
        metric = metric_of(name)
        if metric not in names or name == companion(metric, COUNT):
            continue
        is_a_spread = SPREAD_MARK in name
        values = curve.value / abs(one - zero) if is_a_spread else (curve.value - zero) / (one - zero)
        curves[other_end(name) if one < zero else name] = replace(curve, value=values)
    return replace(run, curves=curves)


def runs_as_drawn(lines: RunLines, name: str) -> list[Run]:
    """Each with its line for a curve, so that whatever is on the horizontal axis counts as its steps."""
    runs = []
    for run, (x, y) in lines:
        runs.append(replace(run, curves={}, summary={}))
        runs[-1].add(name, x, y)
    return runs


def average_sentences(rows: pd.DataFrame, drawn: Sequence[Run], center: str, marks: str) -> list[str]:
    """The first is for the note too. Tasks that some method lacks are not in the average, and get a notice."""
    methods = {run.method for run in drawn}
    by_task = grouped(drawn, lambda run: run.task)
    partial = [task for task, own in by_task.items() if {run.method for run in own} != methods]
    interval = f"; {marks}: {words}" if (words := intervals_of(rows)) else ""
    sentences = [
        f"Leading panel: {CENTER_NAMES[center]} across tasks{interval}; {counted(len(by_task) - len(partial), 'task')}.",
        "In the leading panel tasks weigh equally, and a line ends where one of them has no run left.",
    ]
    if partial:
        sentences.append(f"Not in the average, since a method has no runs there: {listing(partial, 5)}.")
        notify(sentences[-1])
    return sentences
