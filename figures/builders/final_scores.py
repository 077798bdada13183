from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, ClassVar, Literal

from figures.builders.core.base import Result
from figures.builders.core.joining import Joined
from figures.builders.core.options import option
from figures.builders.shared.estimate_rows import interval_note, stated_estimate, stated_sentences
from figures.builders.shared.score_charts import Cell, share_a_scale
from figures.builders.shared.score_marks import Panel, ScoreMarks
from figures.builders.shared.score_set import count_words, notice_single_seeds
from figures.builders.shared.stated import already_averaged
from figures.builders.shared.wording import CENTER_NAMES, sentence, task_titles
from figures.errors import FiguresError, listing, notify
from figures.labels import shown_series

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from figures.render.canvas import Canvas
    from figures.stats.centers import Floats
    from figures.stats.score_set import ScoreSet

_PANELS_WITH_LARGE_TITLES = 12
_ROOMY_PANELS = 30  # in a larger grid each method gets half the width, so that the grid fits a page
# A method's dots lie left of its place on the axis, and its estimate right.
_DOTS_OFFSET, _ESTIMATE_OFFSET = -0.2, 0.17
_LANES = (-2, 0, 2, -1, 1)  # neighbours in score take these in turn, so that equal scores stay visible
_LANE_WIDTH = 0.07
_DWARFED = 4  # times the range of a panel's scores, which a bar is long
_MOST_IN_A_LEGEND = 8  # more methods on one task are easier found by names on the axis


@dataclass(frozen=True, kw_only=True)
class FinalScores(ScoreMarks):
    """Plot every run's score as a dot, with the estimate and its error bar, a panel for each task."""

    center: Literal["mean", "median", "iqm"] = option("mean", "The estimate.")

    has_task_panels: ClassVar[bool] = True
    listed_under = "Compare methods"
    has_independent_series = True

    def compute(self) -> Result:
        import pandas as pd

        from figures.tables.delimited import csv_bytes

        scores, words = self.score_set(shared=False)
        notice_single_seeds(scores)
        self.check_baseline(list(scores.values))
        scores, left_out = self._with_a_change(scores)
        panels = [self._panel(scores, task) for task in scores.tasks]
        if self.sort:
            panels.sort(key=self._standing, reverse=True)
        order = self.methods_in_order(list(scores.values), panels)
        estimates = self.estimates_of(panels, order)
        dots = [
            (task, method, seed, score)
            for task, method in zip(estimates["panel"], estimates["series"], strict=True)
            if (method, task) not in scores.stated
            for seed, score in zip(scores.seeds[method, task], scores.values[method][task], strict=True)
        ]
        runs = pd.DataFrame(dots, columns=["panel", "series", "seed", "y"])

        if self.baseline is None and not self.ylim:
            _notice_dwarfing_bars(estimates, runs)

        normalised = bool(scores.bounds)
        one_rival = self.baseline is not None and len(order) == 2 and len(panels) > 1
        each_task = [rows for _, rows in estimates.groupby("panel", observed=True)]
        by_task = one_rival and share_a_scale(each_task, normalised=normalised)
        note = self._note(estimates, scores, by_task=by_task)
        what, details = "Scores on each task", note
        if self.baseline is not None:
            what = f"The change from {shown_series(self.baseline)} in each task's {CENTER_NAMES[self.center]} score"
        elif not self.has_points and not scores.stated:
            what = f"{sentence(CENTER_NAMES[self.center])} score on each task"
            details = note.removeprefix(f"{self._on_bars} ")
        extras = {"note": note + words.lost, "label": words.label, "runs": runs, "order": order}
        return Result(
            estimates,
            f"{what}. {details} {words.remarks}{left_out}",
            series=list(scores.values),
            files={"{name}-runs.csv": csv_bytes(runs)},
            extras=extras | {"normalised": normalised, "by_task": by_task},
        )

    def _with_a_change(self, scores: ScoreSet) -> tuple[ScoreSet, str]:
        """On the tasks that both the baseline and another method ran, with the caption's sentence on the rest."""
        if self.baseline is None:
            return scores, ""
        rivals = scores.of_methods([method for method in scores.values if method != self.baseline])
        tasks = [task for task in rivals.tasks if task in scores.values[self.baseline]]
        if not tasks:
            raise FiguresError(f"The baseline {self.baseline} shares no task with another method. Choose another.")
        others = [task for task in scores.tasks if task not in tasks]
        if not others:
            return scores, ""
        left_out = f"Left out for lack of {shown_series(self.baseline)}, or of any other method: {listing(others)}."
        notify(left_out)
        return scores.on_tasks(tasks), f" {left_out}"

    def _panel(self, scores: ScoreSet, task: str) -> Panel:
        estimates = {}
        for method, own in scores.values.items():
            if (method, task) in scores.stated:
                estimates[method] = stated_estimate(scores, method, task)
            elif task in own:
                estimates[method] = self.estimate_on(scores, method, task, self.center)
        run_counts = {method: scores.runs_on(method, task) for method in estimates}
        return Panel(task, estimates, run_counts, scores.lower_is_better, scores.possible)

    def _standing(self, panel: Panel) -> float:
        """The methods' mean on a task, or their mean gain on the baseline."""
        if self.baseline is None:
            return fmean(map(panel.merit, panel.estimates))
        return fmean(panel.merit(method) - panel.merit(self.baseline) for method in panel.estimates)

    @property
    def _on_bars(self) -> str:
        """For the note. The caption opens with it in other words."""
        return f"{sentence(CENTER_NAMES[self.center])} of the runs."

    def _note(self, estimates: pd.DataFrame, scores: ScoreSet, *, by_task: bool) -> str:
        counts, center = count_words(scores), CENTER_NAMES[self.center]
        if self.baseline is not None:
            note = self.ablation_note(estimates, counts, by_task=by_task)
            if averaged := [method for method, _ in scores.stated]:
                note += f" {already_averaged(averaged)}, with no runs to give a change an interval."
            return note
        places = zip(estimates["series"], estimates["panel"], strict=True)
        from_runs = estimates[[place not in scores.stated for place in places]]
        stated = stated_sentences(scores, are_all=from_runs.empty)
        if from_runs.empty:
            return " ".join(stated)
        are_single = from_runs["n"].max() == 1
        if are_single and stated:
            return " ".join([*stated, "The others are one run each, with no interval."])
        if are_single and not self.has_points:
            return "One run each, with no interval."
        if not self.has_points:
            return " ".join([self._on_bars, interval_note(from_runs, "Error bars", counts), *stated])
        marks = "Markers: runs." if are_single else f"Dots: runs. Markers: their {center}."
        return " ".join([marks, interval_note(from_runs, "Bars", counts), *stated])

    def cells(self, result: Result, canvas: Canvas, suite: str, labels: Mapping[str, str]) -> list[Cell]:
        from figures.render.text import plain

        quantity, normalised = plain(result.extras["label"]), result.extras["normalised"]
        panels = self.panels_in_order(result, canvas)
        titles, shortened = task_titles(list(panels))
        canvas.remark(shortened.strip())
        names = {task: plain(labels.get(task, titles[task])) for task in panels}
        return [Cell(suite, names[task], names[task], quantity, rows, normalised) for task, rows in panels.items()]

    def draw(self, result: Result, canvas: Canvas) -> None:
        from figures.render.ranges import share_alike_ranges
        from figures.render.text import plain

        if not self.has_points:
            self.draw_charts(result, canvas)
            return
        panels, methods = result.by_panel(), self.drawing_order(result, canvas)
        if self.sort:
            canvas.list_first(methods)
        dots = dict(list(result.extras["runs"].groupby(["panel", "series"])["y"]))
        if all(len(own) == 1 for own in dots.values()):
            dots = {}  # each would only repeat its marker
        named = _panel_with_names(canvas, result, methods)
        titles, shortened = task_titles(list(panels))
        grid = [named] if named else canvas.panels(len(panels), narrowest=_narrowest_panel(len(panels), len(methods)))
        shift = 0 if dots and not named else _ESTIMATE_OFFSET  # centres the estimate on its place
        for axes, (task, rows) in zip(grid, panels.items(), strict=True):
            present = [method for method in methods if method in set(rows["series"])]
            for method, row in rows.groupby("series", observed=True):
                _draw_method(canvas, axes, method, present.index(method) - shift, dots.get((task, method)), row)
            if named:
                canvas.series_keys.clear()  # the names replace the legend
            else:
                axes.set_xticks([])
            axes.set(xlim=(-0.7 if named else -0.6, len(present) - 0.5), title=plain(titles[task]))
            if len(panels) > _PANELS_WITH_LARGE_TITLES:
                axes.title.set_fontsize(canvas.small_font.get_size())
        share_alike_ranges(canvas, grid)
        canvas.label_edges(y=plain(result.extras["label"]))
        canvas.note(result.extras["note"])
        canvas.remark(shortened.strip())


def _notice_dwarfing_bars(estimates: pd.DataFrame, runs: pd.DataFrame) -> None:
    scores = runs.groupby("panel")["y"]
    spans = estimates["panel"].astype(str).map(scores.max() - scores.min())
    has_rivals = estimates["panel"].duplicated(keep=False)
    pairs = estimates[has_rivals & (estimates["n"] == 2) & (estimates["high"] - estimates["low"] > _DWARFED * spans)]
    if len(pairs):
        notify(
            f"Two runs bound a mean only loosely, so these bars dwarf the scores: {listing(pairs['series'].unique(), 4)}. "
            "--ylim LOW,HIGH crops them.",
            doubtful=False,
        )


def _panel_with_names(canvas: Canvas, result: Result, methods: Sequence[str]) -> Axes | None:
    """For many methods on a single task."""
    from figures.render.bars import named_places

    if len(methods) <= _MOST_IN_A_LEGEND or isinstance(result, Joined) or result.rows["panel"].nunique() > 1:
        return None
    return named_places(canvas, [canvas.label(method) for method in methods])


def _narrowest_panel(panels: int, methods: int) -> float:
    """In ems: room for the ticks and for each method, and at least for a title."""
    for_title, for_ticks = 8.6, 4
    for_each_method = 1.4 if panels <= _ROOMY_PANELS else 0.7
    return max(for_title, for_ticks + for_each_method * methods)


def _draw_method(
    canvas: Canvas, axes: Axes, method: str, position: float, scores: Floats | None, row: pd.DataFrame
) -> None:
    import numpy as np

    from figures.render.marks import line_width, marker_size, reach_of, series_style

    style = series_style(canvas, method, line=False)
    if scores is not None:  # an averaged result has no runs
        lanes = np.resize(_LANES, len(scores)) if len(scores) > 1 else np.zeros(1)
        sideways = position + _DOTS_OFFSET + _LANE_WIDTH * lanes
        axes.plot(sideways, np.sort(scores), "o", color=style["color"], alpha=0.5, markersize=marker_size(0.65), mew=0)
    reach = None if row["low"].isna().all() else reach_of(row)
    axes.errorbar([position + _ESTIMATE_OFFSET], row["y"], reach, elinewidth=line_width(0.9), **style)
