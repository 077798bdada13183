"""Wide tables in which a column is not a metric, but a seed, a method or a task."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from figures.errors import listing, notify
from figures.sources.header import fold
from figures.sources.logs.columns import SCORES
from figures.sources.logs.naming import guess, names_algorithm
from figures.sources.logs.run import Run
from figures.sources.sheet import Sheet

_SEED_COLUMN = re.compile(r"(?:(.+?)[\W_]+)?(?:seed|run|trial)[\W_]*(\d+)", re.IGNORECASE)
_MARGINS = ("all", "mean", "average", "avg", "median", "iqm", "overall", "total", "std", "stdev", "sd", "sem")


class _Meaning(NamedTuple):
    method: str = ""
    task: str = ""
    seed: str = ""
    metric: str = ""


def _meanings(columns: Sequence[str], roles: Mapping[str, str]) -> dict[str, _Meaning]:
    scores = any(set(fold(name).split("_")) & {*SCORES, "loss"} for name in columns)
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


def unpivoted(runs: list[Run], columns: Sequence[str], roles: Mapping[str, str], origin: str) -> list[Run]:
    """`runs` have a metric for each of the table's `columns` of numbers."""
    meanings = _meanings([name for name in columns if fold(name) not in _MARGINS] or columns, roles)
    if not meanings:
        return runs
    if margins := [name for name in columns if name not in meanings]:
        notify(f"{origin}: the column {listing(margins)} sums up others, and is left out.")
    return [part for run in runs for part in _split(run, meanings)]


def without_margins(sheet: Sheet, roles: Mapping[str, str]) -> Sheet:
    """A spreadsheet's rows of means are not further seeds or tasks."""
    for column in (roles[role] for role in ("task", "seed") if role in roles):
        cells = sheet.text(column)
        margins = [name for name in cells.categories if fold(name) in _MARGINS]
        if 0 < len(margins) < len(cells.categories):
            notify(f"{sheet.origin}: rows whose {column} is {listing(margins)} sum up others, and are left out.")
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
