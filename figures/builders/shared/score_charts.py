"""From a result's rows to bar charts and ablation charts. With suites, a result has a part for each."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from figures.tables.rounding import decimals_for, fixed

if TYPE_CHECKING:
    import pandas as pd

    from figures.render.ablation import Ablation
    from figures.render.bars import Chart
    from figures.render.canvas import Canvas

_DWARFED = 10  # on one axis, bars this many times shorter than the longest cannot be compared


@dataclass(frozen=True)
class Cell:
    """One panel of the estimates table: the methods on a task, or in a statistic of a suite."""

    section: str  # the title of the cells that belong on one axis, if their scales allow
    label: str  # what tells it from the others there
    title: str  # if it has a panel to itself
    quantity: str
    rows: pd.DataFrame  # in the order of drawing
    normalised: bool


def share_a_scale(panels: Sequence[pd.DataFrame], *, normalised: bool) -> bool:
    """Raw scores do unless the largest dwarf a quarter of the others."""
    sizes = sorted(rows["y"].abs().max() for rows in panels)
    return normalised or bool(sizes[-1] <= _DWARFED * sizes[(len(sizes) - 1) // 4])


def _sections(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    sections: dict[str, list[Cell]] = {}
    for cell in cells:
        sections.setdefault(cell.section, []).append(cell)
    return sections


def _fit_one_axis(cells: Sequence[Cell]) -> bool:
    if len({cell.quantity for cell in cells}) > 1:
        return False
    return share_a_scale([cell.rows for cell in cells], normalised=all(cell.normalised for cell in cells))


def _series_in(cells: Sequence[Cell]) -> list[str]:
    """In the order of the cell that has the most."""
    fullest_first = sorted(cells, key=lambda cell: -len(cell.rows))
    return list(dict.fromkeys(name for cell in fullest_first for name in cell.rows["series"]))


def with_distinct_titles(cells: Sequence[Cell]) -> list[Cell]:
    """A panel names its suite or facet where its own title is blank, or is another's too."""
    uses = Counter(cell.title for cell in cells)
    return [
        replace(cell, title=": ".join(filter(None, [cell.section, cell.title])))
        if uses[cell.title] > 1 or not cell.title
        else cell
        for cell in cells
    ]


def bars_of(canvas: Canvas, cells: Sequence[Cell]) -> list[Chart]:
    from figures.render.bars import Chart, Group

    sections = _sections(cells)
    if len(cells) == 1:
        (cell,) = cells
        named = [Group(canvas.label(name), cell.rows[cell.rows["series"] == name]) for name in _series_in(cells)]
        charts = [Chart(cell.title, cell.quantity, named, series=())]
    elif all(map(_fit_one_axis, sections.values())) and len(cells) > len(sections):
        charts = [
            Chart(title, own[0].quantity, [Group(cell.label, cell.rows) for cell in own], _series_in(own))
            for title, own in sections.items()
        ]
    else:
        quantities = {cell.quantity for cell in cells}
        shared = {name: name for name in quantities if _fit_one_axis([one for one in cells if one.quantity == name])}
        charts = [
            Chart(cell.title, cell.quantity, [Group("", cell.rows)], _series_in([cell]), shared.get(cell.quantity, ""))
            for cell in cells
        ]
    return charts


def ablation_of(canvas: Canvas, cell: Cell, baseline: str) -> Ablation:
    """A row for each method, below the baseline's."""
    from figures.render.ablation import Ablation, Change

    is_baseline = cell.rows["series"] == baseline
    (own,), others = cell.rows[is_baseline].itertuples(), cell.rows[~is_baseline]
    changes = [Change(canvas.label(baseline), own.y, own.low, own.high, is_baseline=True)]
    for row, written in zip(others.itertuples(), _written(others), strict=True):
        highlighted = canvas.look(row.series).highlighted
        changes.append(Change(canvas.label(row.series), row.y, row.low, row.high, written, highlighted=highlighted))
    return Ablation(cell.title, cell.quantity, own.y, changes)


def ablations_by_task(canvas: Canvas, cells: Sequence[Cell], baseline: str) -> list[Ablation]:
    """Of a single rival: a row for each task, on an axis of changes."""
    import pandas as pd

    from figures.render.ablation import Ablation, Change

    charts = []
    for title, own in _sections(cells).items():
        rows = pd.concat([cell.rows[cell.rows["series"] != baseline].assign(task=cell.label) for cell in own])
        changes = [
            Change(row.task, row.change, row.change_low, row.change_high, written)
            for row, written in zip(rows.itertuples(), _written(rows), strict=True)
        ]
        versus = f"{canvas.label(rows['series'].iloc[0])} − {canvas.label(baseline)}"
        charts.append(Ablation(title, f"{own[0].quantity}: {versus}", 0.0, changes))
    return charts


def _written(rows: pd.DataFrame) -> list[tuple[str, str]]:
    """Each change and its interval, all to the decimals that suit the typical one."""
    each = sorted(decimals_for(row.change, row.change_low, row.change_high) for row in rows.itertuples())
    decimals = max(0, each[len(each) // 2])
    return [_change_and_interval(row, decimals) for row in rows.itertuples()]


def _change_and_interval(row: Any, decimals: int) -> tuple[str, str]:
    change = fixed(row.change, decimals)
    if round(row.change, decimals) > 0:
        change = f"+{change}"
    if math.isnan(row.change_low):
        return change, ""
    if math.isclose(row.change - row.change_low, row.change_high - row.change, rel_tol=1e-6):
        return change, f"± {fixed(row.change_high - row.change, decimals)}"
    return change, f"[{fixed(row.change_low, decimals)}, {fixed(row.change_high, decimals)}]"
