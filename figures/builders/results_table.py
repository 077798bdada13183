from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Literal

from figures.builders.core.base import Result
from figures.builders.core.joined_text import Titles, joined_text
from figures.builders.core.joining import Piece
from figures.builders.core.options import option
from figures.builders.shared.score_set import notice_single_seeds
from figures.builders.shared.table_captions import on_averaged_results, on_cells, on_losses
from figures.builders.shared.table_estimates import TableEstimates
from figures.builders.shared.table_layout import GROUP, TableLayout
from figures.builders.shared.table_lines import Line, Quantity
from figures.builders.shared.table_marks import (
    TESTING_RULES,
    BoldRule,
    mark_sentences,
    marks_of,
    notice_better_averages,
    unbolded_sentences,
)
from figures.builders.shared.table_numbers import PERCENT
from figures.builders.shared.table_strips import SuiteLines, arranged
from figures.builders.shared.wording import level_of, statistic_caveats
from figures.errors import FiguresError, notify
from figures.runs import grouped
from figures.schema import tidy

if TYPE_CHECKING:
    from figures.stats.ties import Test
    from figures.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class ResultsTable(TableLayout, TableEstimates):
    """Write a table of tasks by methods, each cell an estimate with its uncertainty, and aggregate rows."""

    by: Literal["task", "suite"] = option(
        "task",
        "With suites: tasks in blocks, each with its aggregates; or only those, as methods by suites.",
        group=GROUP,
    )
    bold: BoldRule = option(
        "best-and-tied",
        "What is marked. Tied is what a test cannot tell from the best. What follows `and` is underlined.",
        group=GROUP,
    )

    has_task_panels: ClassVar[bool] = True
    listed_under = "Compare methods"
    has_independent_series = True

    def whole_result(self) -> Result:
        if self.by == "suite" and not (self.has_suites and self.aggregates):
            raise FiguresError("--by suite shows each suite's aggregates. Give --suites, and at least one aggregate.")
        result = super().whole_result()
        lines = [line for suite in result.extras["suites"] for line in suite.lines]
        self.check_names(result.extras["metrics"], any_in_percent=any(line.notation.unit == PERCENT for line in lines))
        if self.reference_columns and not any(line.references for line in lines):
            raise FiguresError(
                "--reference-columns shows reference scores. Give --normalize atari, or a table of them."
            )
        return result

    def panel_in(self, suite: str, panel: str, *, is_a_task: bool) -> str:
        return super().panel_in(suite, panel, is_a_task=is_a_task or panel.partition("/")[0] not in self.aggregates)

    def joined(self, pieces: Sequence[Piece], remarks: Sequence[str]) -> Result:
        # The pieces' tables cannot be stacked if they are transposed, so their lines are arranged afresh.
        result = super().joined([replace(piece, result=replace(piece.result, tables={})) for piece in pieces], remarks)
        suites = [
            piece.result.extras["suites"][0]._replace(titles=piece.titles, task_labels=piece.labels) for piece in pieces
        ]
        metrics = dict.fromkeys(name for piece in pieces for name in piece.result.extras["metrics"])
        result.extras = {"suites": suites, "metrics": list(metrics)}
        result.tables = {"table": self._table(result)}
        return result

    def compute(self) -> Result:
        quantities = self.quantities()
        notice_single_seeds(quantities[0].scores)
        # A method or a task that lost every run keeps its place.
        sets = [quantity.scores for quantity in quantities]
        methods = list(dict.fromkeys(name for own in sets for name in [*own.values, *(key[0] for key in own.tallies)]))
        tasks = list(dict.fromkeys(name for own in sets for name in [*own.tasks, *(key[1] for key in own.tallies)]))

        lines = []
        captions: dict[Titles, str] = {}
        for quantity in quantities:
            own, tests = self._marked(self._lines(quantity, tasks))
            lines += own
            name = quantity.metric if (quantity.label,) in captions else quantity.label
            captions[name,] = self._caption(quantity, own, tests, alone=len(quantities) == 1)
        in_place = grouped(
            sorted(lines, key=lambda line: line.is_aggregate), lambda line: (line.is_aggregate, line.name)
        )
        lines = [line for own in in_place.values() for line in own]

        rows = []
        for line in lines:
            panel = line.name if line.metric == quantities[0].metric else f"{line.name}/{line.metric}"
            rows += [row | {"panel": panel} for row in line.rows(methods)]
        extras = {
            "suites": [SuiteLines((), lines, methods, {})],
            "metrics": [name for quantity in quantities for name in quantity.names],
        }
        result = Result(tidy("estimates", rows), joined_text(captions), series=[], extras=extras)
        result.tables = {"table": self._table(result)}
        return result

    def _lines(self, quantity: Quantity, tasks: Sequence[str]) -> list[Line]:
        if self.by == "suite":
            return self.aggregate_lines(quantity)
        lines = self.task_lines(quantity, tasks)
        if not quantity.scores.shared_tasks:
            notify("The methods share no task, so there are no aggregate rows.")
        elif len(quantity.scores.tasks) > 1 and self.aggregates:
            lines += self.aggregate_lines(quantity)
        return lines

    def _marked(self, lines: Sequence[Line]) -> tuple[list[Line], set[Test]]:
        marked = []
        tests: set[Test] = set()
        for line in lines:
            marks, own_tests = marks_of(line, self.bold, level_of(self.level))
            marked.append(replace(line, marks=marks))
            tests |= own_tests
        notice_better_averages(marked)
        return marked, tests

    def _table(self, result: Result) -> Table:
        data = result.rows.drop(columns="x").rename(columns={"panel": "task", "series": "method", "y": "estimate"})
        table = arranged(result.extras["suites"], data, self.bold, by=self.by, transpose=self.transpose)
        return self.finished(table, result.caption)

    def _caption(self, quantity: Quantity, lines: Sequence[Line], tests: set[Test], *, alone: bool) -> str:
        aggregates = [line.name for line in lines if line.is_aggregate]
        sentences = on_cells(quantity, lines, named=alone)
        if tests or any(line.marks for line in lines):
            along = "column" if (self.by == "suite") != self.transpose else "row"
            sentences += mark_sentences(self.bold, tests, level_of(self.level), along)
            sentences += unbolded_sentences(lines, self.bold, along)
        sentences += on_averaged_results(
            quantity,
            has_aggregates=bool(aggregates),
            has_spreads=self.interval != "none",
            has_tests=self.bold in TESTING_RULES,
        )
        sentences.append(quantity.words.remarks)
        caveats = statistic_caveats(aggregates, self.gamma, lower_is_better=quantity.scores.lower_is_better)
        return " ".join([" ".join(sentences) + caveats, *on_losses(quantity, has_aggregates=bool(aggregates))])
