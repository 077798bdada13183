"""Runs from any table, long or wide, with or without steps."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from figures.errors import FiguresError, counted, listing, notify
from figures.sources.header import fold
from figures.sources.logs.columns import IDENTITY, SCORES
from figures.sources.logs.pivots import unpivoted, without_margins
from figures.sources.logs.roles import roles_of
from figures.sources.logs.run import Run
from figures.sources.logs.sweeps import Arms, told_apart
from figures.sources.logs.wide import numeric_columns
from figures.sources.sheet import Sheet

_MOST_RESTARTS = 5
_PER_SECOND = {"milli": 1e3, "micro": 1e6, "nano": 1e9}


def runs_of(sheet: Sheet, chosen: Mapping[str, str], *, typed: bool = True) -> list[Run]:
    """In a `typed` table, one that we did not collate, margins, sweeps and restarts have to be recognised."""
    roles = roles_of(sheet, chosen)
    if not len(sheet):
        raise FiguresError(f"{sheet.origin}: there are no rows below the header. Export it again.")
    sheet = without_margins(sheet, {role: roles[role] for role in roles.keys() - chosen.keys()}) if typed else sheet
    long = "metric" in roles and "value" in roles
    if not long:
        roles = {role: name for role, name in roles.items() if role not in ("metric", "value")}
    names = {role: sheet.names(roles[role]) for role in IDENTITY if role in roles}
    for role in ("method", "task"):
        if role in names and (names[role] != "").any():
            sheet.refuse(names[role] == "", roles[role], f"the {role} is missing. Fill it in or remove the row.")
    others = [
        name
        for name in sheet.columns
        if name not in roles.values() and not re.fullmatch(r"column \d+|Unnamed: \d+", name)
    ]
    metrics = [roles["value"]] if long else numeric_columns(sheet, others)
    spare = [name for name in others if [name] != metrics]
    names, swept, constant = told_apart(sheet, roles, names, spare) if typed else Arms(names)
    metrics = [name for name in metrics if name not in swept]
    if not metrics:
        for name in others:
            if fold(name) in SCORES:
                sheet.numbers(name, required=True)
        raise FiguresError(f"{sheet.origin}: no column of numbers to plot among {listing(sheet.columns, 20)}. Add one.")
    table = _Table(sheet, roles, metrics, [name for name in others if name not in metrics or name in constant], typed)
    if "step" in roles:
        keys = names
    else:
        # Without steps each row is a result; rows that nothing tells apart are runs of their own.
        keys = names if long or names.keys() & {"seed", "run"} else names | {"run": np.arange(len(sheet)).astype(str)}
    if not names and "step" not in roles and len(sheet) > 1:
        notify(
            "A table with no step, seed or method column is read as one run's final score a row. If its rows are a "
            "curve, name the step with --column step=NAME; an unnamed first column is called 'column 1'."
        )
    groups = _groups(keys, len(sheet))
    runs = [table.run({role: str(column[rows[0]]) for role, column in keys.items()}, rows) for rows in groups]
    return runs if long else unpivoted(runs, sheet, metrics, roles)


def _groups(keys: Mapping[str, object], count: int) -> list[NDArray[np.int64]]:
    if not keys:
        return [np.arange(count)]
    groups = pd.DataFrame(dict(keys)).groupby(list(keys), observed=True, sort=False).indices
    return sorted(groups.values(), key=lambda rows: rows[0])


class _Table:
    def __init__(self, sheet: Sheet, roles: dict[str, str], metrics: list[str], texts: list[str], typed: bool) -> None:
        self.sheet, self.roles, self.typed = sheet, roles, typed
        self.step = sheet.numbers(roles["step"], required=True) if "step" in roles else None
        self.times = _seconds(sheet, roles["wall_time"]) if "wall_time" in roles else np.full(len(sheet), np.nan)
        self.metric = sheet.text(roles["metric"], required=True) if "metric" in roles else None
        self.values = {name: sheet.numbers(name) for name in metrics}
        self.filled = {name: sheet.filled(name) for name in metrics}
        self.texts = {name: sheet.text(name) for name in texts}
        if len(metrics) == 1 and not (filled := self.filled[metrics[0]]).all():
            place = f"{sheet.origin}, {sheet.unit} {sheet.frame.index[filled.argmin()]}"
            notify(
                f"{place}: {metrics[0]!r} is empty, so the row is left out ({counted(int((~filled).sum()), 'row')} in all)."
            )

    def run(self, identity: dict[str, str], rows: NDArray[np.int64]) -> Run:
        seed = re.sub(r"^(\d+)\.0+$", r"\1", identity.get("seed", ""))
        name = "/".join(filter(None, [identity.get("task"), identity.get("method"), seed, identity.get("run")]))
        title = identity["run"] if "run" in self.roles else ""
        run = Run(name, identity.get("method", ""), identity.get("task", ""), seed, title=title)
        run.step_name = self.roles.get("step", "")
        for column, cells in self.texts.items():
            if (cells.codes[rows] == cells.codes[rows[0]]).all() and cells[rows[0]]:
                run.config[column] = cells[rows[0]]
        for column, values in self.values.items():
            own = rows[self.filled[column][rows]]
            for part in (
                [np.arange(len(own))] if self.metric is None else _groups({"metric": self.metric[own]}, len(own))
            ):
                if len(part):
                    self._add(run, column if self.metric is None else self.metric[own[part[0]]], own[part], values)
        return run

    def _add(self, run: Run, metric: str, rows: NDArray[np.int64], values: NDArray[np.float64]) -> None:
        if self.step is None:
            if len(rows) > 1:
                raise FiguresError(
                    f"{self.sheet.origin}, {self.sheet.unit} {self.sheet.frame.index[rows[1]]}: a second {metric!r} for "
                    f"{run.name!r}, and no step column among {listing(self.sheet.columns)}. "
                    "Name it with --column step=NAME, or remove the repeated row."
                )
            run.summary[metric] = float(values[rows[0]])
            return
        step = self.step[rows]
        # Rows in any order are fine. A few long stretches that repeat steps are a resumed run.
        falls = int((step[1:] < step[:-1]).sum())
        resumed = self.typed and 0 < falls <= min(_MOST_RESTARTS, len(step) / 4) and len(np.unique(step)) < len(step)
        run.add(metric, step, values[rows], self.times[rows], appended=resumed)


def _seconds(sheet: Sheet, column: str) -> NDArray[np.float64]:
    if sheet.looks_numeric(column) or not sheet.filled(column).any():
        times = sheet.numbers(column)
        latest = np.fmax.reduce(times, initial=0)
        # As seconds, these would be thousands of years from now.
        unit = next((unit for unit in ("nano", "micro", "milli") if latest > 1e8 * _PER_SECOND[unit]), None)
        if unit:
            notify(f"Times in {column!r} are read as {unit}seconds.", doubtful=False)
        return times / _PER_SECOND[unit] if unit else times
    stamps = pd.to_datetime(sheet.frame[column], errors="coerce", utc=True, format="ISO8601")
    if (stamps.isna() & sheet.filled(column)).any():
        notify(
            f"{sheet.origin}: times in {column!r} that are neither seconds nor ISO dates are left blank.",
            doubtful=False,
        )
    return np.asarray((stamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), "float64")
