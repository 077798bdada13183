"""Blanks in a table's only column of values. pandas writes NaN as a blank, so some of them are a run that diverged."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from figures.errors import counted, notify, notify_of_several
from figures.sources.logs.layout.vocabulary import USUAL, is_setting_column, step_names
from figures.sources.tabular.header import fold
from figures.sources.tabular.sheet import Sheet

_LONGER = 3  # times any earlier stretch of blanks; a shorter one may only be waiting for the next evaluation


def blank_ending(rows: NDArray[np.int64], step: NDArray[np.float64], filled: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Those of one curve's `rows` that go on after its values have turned blank for good."""
    rows = rows[np.argsort(step[rows], kind="stable")]
    with_value = np.flatnonzero(filled[rows])
    if not len(with_value):
        return rows[:0]
    ending = rows[step[rows] > step[rows[with_value[-1]]]]
    longest_gap = np.diff(with_value, prepend=-1).max() - 1
    return ending if len(ending) > _LONGER * longest_gap else rows[:0]


def notice_blanks(sheet: Sheet, column: str, as_nan: NDArray[np.bool_]) -> None:
    def place(rows: NDArray[np.bool_]) -> str:
        return f"{sheet.origin}, {sheet.unit} {sheet.frame.index[rows.argmax()]}"

    if (left_out := ~sheet.filled(column) & ~as_nan).any():
        notify_of_several(f"{place(left_out)}: {column!r} is empty, so the row is left out", int(left_out.sum()), "row")
    if as_nan.any():
        notify(
            f"{place(as_nan)}: {column!r} is empty from here to the run's last row, which is read as NaN, so the run "
            f"diverged ({counted(int(as_nan.sum()), 'row')} in all). If it only stopped, remove those rows."
        )


def with_first_rows_settings(sheet: Sheet) -> Sheet:
    """A run's log may give its seed and settings once, in its first row. They hold for every row."""
    if len(sheet) < 2 or not step_names(list(map(fold, sheet.columns))):
        return sheet
    named = [name for name in sheet.columns if fold(name) in USUAL["seed"] or is_setting_column(name)]
    once = list(filter(sheet.is_given_once, named))
    if not once:
        return sheet
    return replace(sheet, frame=sheet.frame.assign(**{name: sheet.frame[name].ffill() for name in once}))
