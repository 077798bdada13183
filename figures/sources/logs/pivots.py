"""Wide tables in which a column is not a metric, but a seed, a method or a task."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from figures.errors import listing, notify
from figures.sources.header import fold
from figures.sources.logs.columns import names_outcome, names_setting
from figures.sources.logs.naming import guess, names_algorithm
from figures.sources.logs.run import Run
from figures.sources.sheet import Sheet

_SEED_COLUMN = re.compile(r"(?:(.+?)[\W_]+)?(?:seed|run|trial)[\W_]*(\d+)", re.IGNORECASE)
_SPREADS = ("std", "stdev", "sd", "sem", "stderr", "ci")
_MARGINS = ("all", "mean", "average", "avg", "median", "iqm", "overall", "total", *_SPREADS)


class _Meaning(NamedTuple):
    method: str = ""
    task: str = ""
    seed: str = ""
    metric: str = ""


def _meanings(columns: Sequence[str], roles: Mapping[str, str]) -> dict[str, _Meaning]:
    scores = any(map(names_outcome, columns))
    seeds = {name: match for name in columns if (match := _SEED_COLUMN.fullmatch(name))}
    if len(seeds) == len(columns):
        # What stands before a seed is the metric in `return_seed1`, and the method in `ppo_seed1`.
        role = "metric" if scores or "method" in roles else "method"
        return {name: _Meaning(seed=match[2], **{role: match[1] or ""}) for name, match in seeds.items()}
    if scores or len(columns) < 2:
        return {}
    if "seed" not in roles and list(columns) in ([str(n + first) for n in range(len(columns))] for first in (0, 1)):
        return {name: _Meaning(seed=name) for name in columns}
    if "task" not in roles and 2 * sum(guess(name).task == name for name in columns) > len(columns):
        return {name: _Meaning(task=name) for name in columns}
    methods = 2 * sum(map(names_algorithm, columns)) > len(columns) or ("task" in roles and "step" not in roles)
    return {name: _Meaning(method=name) for name in columns} if methods and "method" not in roles else {}


def _describes_others(sheet: Sheet, column: str, columns: Sequence[str]) -> bool:
    """Whether a column is a setting, a spread or a margin. A method called `mean` is none: its numbers do not fit."""
    stem, _, ending = fold(column).rpartition("_")
    if names_setting(column) or (
        ending in _SPREADS and (not stem or not {stem, f"{stem}_mean"}.isdisjoint(map(fold, columns)))
    ):
        return True
    if fold(column) not in _MARGINS:
        return False
    others = [sheet.numbers(name) for name in columns if fold(name) not in _MARGINS and not names_setting(name)]
    if not others:
        return False
    values, table = sheet.numbers(column), pd.DataFrame(others)
    fits = (
        np.isclose(values, summary, rtol=0.02, atol=0.005) for summary in (table.mean(), table.median(), table.sum())
    )
    return any(fit.mean() > 0.5 for fit in fits)


def unpivoted(runs: list[Run], sheet: Sheet, columns: Sequence[str], roles: Mapping[str, str]) -> list[Run]:
    """`runs` have a metric for each of the table's `columns` of numbers."""
    meanings = _meanings([name for name in columns if not _describes_others(sheet, name, columns)], roles)
    if not meanings:
        return runs
    if rest := [name for name in columns if name not in meanings]:
        notify(f"{sheet.origin}: {listing(rest)} only describes the other columns, and is left out.")
    return [part for run in runs for part in _split(run, meanings)]


def without_margins(sheet: Sheet, roles: Mapping[str, str]) -> Sheet:
    """A spreadsheet's rows of means are not further seeds or tasks."""
    for role, column in ((role, roles[role]) for role in ("task", "seed") if role in roles):
        cells = sheet.text(column)
        margins = [name for name in cells.categories if fold(name) in _MARGINS]
        if 0 < len(margins) < len(cells.categories):
            notify(
                f"{sheet.origin}: rows whose {column} is {listing(margins)} sum up others, and are left out. "
                f"--column {role}={column} keeps them."
            )
            sheet = replace(sheet, frame=sheet.frame[~cells.isin(margins)])
    return sheet


def _split(run: Run, meanings: Mapping[str, _Meaning]) -> list[Run]:
    parts: dict[_Meaning, Run] = {}
    for column in (column for column in meanings if column in run.curves or column in run.summary):
        meaning = meanings[column]
        label = f"seed_{meaning.seed}" if meaning.metric else column
        blank = replace(
            run, name=f"{run.name}/{label}".lstrip("/"), method=meaning.method or run.method,
            task=meaning.task or run.task, seed=meaning.seed or run.seed, curves={}, summary={}, findings=[],
            config=dict(run.config),
        )  # fmt: skip
        part = parts.setdefault(meaning._replace(metric=""), blank)
        if column in run.curves:
            part.curves[meaning.metric or "value"] = run.curves[column]
        else:
            part.summary[meaning.metric or "score"] = run.summary[column]
    return list(parts.values())
