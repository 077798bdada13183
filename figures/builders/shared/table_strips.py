"""Where the lines of a results table stand, and what they are called there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from figures.builders.shared.table_layout import Strip, methods_across, methods_down
from figures.builders.shared.table_lines import Line
from figures.builders.shared.table_marks import BoldRule, bold_and_underlined
from figures.labels import in_authors_order, joined_label
from figures.runs import NO_TASK
from figures.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

_LOWER_IS_BETTER = " ↓"


class SuiteLines(NamedTuple):
    titles: tuple[str, ...]  # of its suite and its facet, as far as it has them
    lines: Sequence[Line]
    methods: Sequence[str]
    task_labels: Mapping[str, str]


def _followed_by(label: str, suffix: str) -> str:
    return type(label)(label + suffix)  # a label that the author typed stays one


def _with_unit(label: str, unit: str) -> str:
    return _followed_by(label, f" ({unit})") if unit and label else label


def _title_of(line: Line, suite: SuiteLines) -> str:
    return line.title if line.is_aggregate else suite.task_labels.get(line.name, line.title)


def _names_of(line: Line, suite: SuiteLines, *, several_metrics: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Its suite and facet; then its title and, among several, its metric. A unit stands as far out as it holds."""
    title = _title_of(line, suite)
    unit = line.notation.unit
    if several_metrics:
        metric = _with_unit(line.metric_label, unit)
        return suite.titles, (title, _followed_by(metric, _LOWER_IS_BETTER) if line.lower_is_better else metric)
    if all(other.notation.unit == unit for other in suite.lines):
        outer = (_with_unit(suite.titles[0], unit), *suite.titles[1:]) if suite.titles else ()
        return outer, (_with_unit(title, "normalised" if line.is_rescaled else ""),)
    remarks = ["normalised", unit] if line.is_rescaled else [unit]
    return suite.titles, (_with_unit(title, ", ".join(filter(None, remarks))),)


def arranged(suites: Sequence[SuiteLines], data: pd.DataFrame, rule: BoldRule, *, by: str, transpose: bool) -> Table:
    lines = [line for suite in suites for line in suite.lines]
    references = [name for line in lines for name in line.references]
    methods = list(dict.fromkeys([*references, *in_authors_order(name for one in suites for name in one.methods)]))
    several_metrics = any(len({line.metric for line in suite.lines}) > 1 for suite in suites)
    several_titles = len({line.name for line in lines}) > 1
    has_methods_down = (by == "suite") != transpose
    titles = {_title_of(line, suite) for suite in suites for line in suite.lines}
    has_only_metrics = several_metrics and by != "suite" and titles == {NO_TASK}
    strips = []
    for suite in suites:
        for line in suite.lines:
            outer, own = _names_of(line, suite, several_metrics=several_metrics)
            title, *metric = own[1:] if has_only_metrics else own
            if by == "suite":
                block, names = title if several_titles else "", [*(outer or [title]), *metric]
            elif has_methods_down:
                block, names = "", [*outer, title, *metric]
            else:
                block, names = joined_label(outer), [title, *metric]
            # A rule sets off the aggregates, and each group of metrics.
            section = (line.is_aggregate, *names[:-1])
            strips.append(Strip(tuple(names), line.cells(), *bold_and_underlined(line, rule), block, section))
    if has_methods_down:
        return methods_down(strips, methods, data)
    corner = [] if has_only_metrics else [by.capitalize()]
    if by == "suite" and len(suites[0].titles) > 1:
        corner.append("")  # a facet's title names its own field
    if several_metrics:
        corner.append("Metric")
    return methods_across(strips, methods, corner, data)
