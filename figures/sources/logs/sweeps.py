"""What tells a table's runs apart when its method, task, seed and run columns do not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from figures.errors import notify
from figures.sources.header import fold
from figures.sources.logs.columns import names_outcome, names_setting, step_names
from figures.sources.logs.merging import SPLITS
from figures.sources.sheet import Sheet

Names = dict[str, Any]  # each row's method, task, seed and run, as far as the table has them
_MOST_VARIANTS = 50


def _levels(sheet: Sheet, column: str) -> Any:
    """Each row's value as text, or None if the column cannot be a setting."""
    counts_rows = step_names([fold(column)]) or "episode" in fold(column).split("_")
    if names_outcome(column) or counts_rows:
        return None
    values = sheet.text(column)
    if sheet.looks_numeric(column) and not (parsed := sheet.parse(column))[1].any():
        numbers, which = np.unique(parsed[0], return_inverse=True)
        values = pd.Categorical(["" if np.isnan(number) else f"{number:.12g}" for number in numbers]).take(which)
    return values if len(values.categories) > 1 and np.bincount(values.codes).min() > 1 else None


class _Rows:
    """A table's rows, each with its run as the usual columns name it."""

    def __init__(self, sheet: Sheet, roles: Mapping[str, str], names: Names) -> None:
        def numbered(columns: Sequence[str]) -> Any:
            frame = pd.DataFrame({role: names[role] for role in columns}, index=range(len(sheet)))
            return frame.groupby(list(columns), observed=True).ngroup() if columns else 0

        named_runs = "step" in roles or bool(names.keys() & {"seed", "run"})
        self.frame = pd.DataFrame(index=range(len(sheet))).assign(
            run=numbered(list(names)) if named_runs else range(len(sheet)),
            group=numbered([role for role in ("method", "task") if role in names]),
            step=sheet.parse(roles["step"], whole=True)[0] if "step" in roles else 0,
            metric=pd.factorize(sheet.frame[roles["metric"]])[0] if "metric" in roles else 0,
        )
        self.repeated = self.frame.duplicated(keep=False)
        self._runs_repeat = self.repeated.groupby(self.frame["run"]).mean().max() > 0.5
        self._by_run = np.argsort(self.frame["run"].to_numpy(), kind="stable")
        self._same_run = np.diff(self.frame["run"].to_numpy()[self._by_run]) == 0

    def changes(self, values: Any) -> int:
        """How often a column differs from the row before it in the same run."""
        return int((np.diff(values[self._by_run]) != 0)[self._same_run].sum())

    def may_hold_arms(self, column: str, cells: Any) -> bool:
        """A quick test that most metrics fail: a setting of no known name comes in one block for each value."""
        codes, levels = pd.factorize(cells)
        if len(levels) > _MOST_VARIANTS:
            return False
        runs = (~self._same_run).sum() + 1
        return self._runs_repeat or _is_meant(column, levels) or self.changes(codes) <= runs * len(levels)

    def is_swept(self, column: str, values: Any) -> bool:
        rows, changes = self.frame.assign(level=values.codes), self.changes(values.codes)
        if not changes:
            return names_setting(column) and rows.groupby("group")["level"].nunique().max() > 1
        if self._runs_repeat and not rows.duplicated().any():
            return True
        # A sweep's arms start together and overlap. A schedule's values follow one another, and an outcome's alternate.
        ends = rows.groupby(["run", "level"])["step"].agg(["min", "max"])
        spans, whole = (ends["max"] - ends["min"]).groupby("run"), ends.groupby("run")
        length, delay = (whole[end].max() - whole["min"].min() for end in ("max", "min"))
        side_by_side = (spans.sum() - length > spans.min() / 2).any() and (delay <= length / 4).all()
        in_blocks = changes == len(ends) - whole.ngroups
        return bool(side_by_side and (in_blocks or _is_meant(column, values.categories)))


def _is_meant(column: str, levels: Any) -> bool:
    return names_setting(column) or all(SPLITS.fullmatch(str(level)) for level in levels)


class Arms(NamedTuple):
    names: Names
    swept: Sequence[str] = ()  # the columns that have joined the method's name
    constant: Sequence[str] = ()  # the other columns that have one value in each run, and so are its config too


def told_apart(sheet: Sheet, roles: Mapping[str, str], names: Names, columns: Sequence[str]) -> Arms:
    """The names, with whatever among `columns` also tells runs apart."""
    if not names:
        return Arms(names)  # one run's own log, in which repeated steps mean that it was resumed
    rows, swept, constant = _Rows(sheet, roles, names), [], []
    for column in (column for column in columns if rows.may_hold_arms(column, sheet.frame[column])):
        values = _levels(sheet, column)
        if values is None:
            continue
        if rows.is_swept(column, values):
            notify(f"{sheet.origin}: runs that differ in {column!r} are kept apart, as methods.", doubtful=False)
            names = names | {"method": _with_setting(names.get("method"), column, values)}
            rows = _Rows(sheet, roles, names)
            swept.append(column)
        elif not rows.changes(values.codes) and (names_setting(column) or rows.frame["step"].nunique() > 1):
            constant.append(column)
    if "step" in roles and not names.keys() & {"seed", "run"} and rows.repeated.mean() >= 0.5:
        notify(
            f"{sheet.origin}: steps repeat and no column names the seed, so the rows at each step are read as runs 1, 2, … "
            "in order. Name that column with --column seed=NAME."
        )
        names = names | {"run": (rows.frame.groupby(list(rows.frame)).cumcount() + 1).astype(str).to_numpy()}
    return Arms(names, swept, constant)


def _with_setting(methods: Any, column: str, values: Any) -> pd.Categorical:
    """Only the methods that were swept get the setting in their names."""
    pairs = pd.DataFrame({"method": "" if methods is None else methods, "value": values})
    arms = pairs.drop_duplicates()
    swept = arms["method"].duplicated(keep=False)
    labels = [
        f"{method} {column}={value}".strip() if varies and value else method
        for method, value, varies in zip(arms["method"], arms["value"], swept, strict=True)
    ]
    return pd.Categorical(labels).take(
        pairs.groupby(["method", "value"], observed=True, sort=False).ngroup().to_numpy()
    )
