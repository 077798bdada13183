"""Which column of a table is the step, and what tells its runs apart when the usual columns do not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from figures.errors import notify
from figures.sources.header import fold
from figures.sources.logs.columns import IDENTITY, SCORES, USUAL, step_names
from figures.sources.sheet import Sheet

_MOST_VARIANTS = 50


def roles_of(sheet: Sheet, chosen: Mapping[str, str]) -> dict[str, str]:
    roles = sheet.roles(USUAL, chosen)
    if "step" in chosen and "step" in roles:
        return roles
    others = {name for role, name in roles.items() if role != "step"}
    found = (sheet.find(name) for name in step_names([fold(name) for name in sheet.columns]))
    candidates = [name for name in found if name and name not in others]
    if not candidates:
        return roles
    rising = (name for name in candidates if _rises(sheet, name, [roles[role] for role in IDENTITY if role in roles]))
    step = next(rising, candidates[0]) if len(candidates) > 1 else candidates[0]
    if step != roles.get("step"):
        notify(f"Steps are read from the column {step!r}. Choose another with --column step=NAME.", doubtful=False)
    return roles | {"step": step}


def _rises(sheet: Sheet, column: str, identity: Sequence[str]) -> bool:
    """Beside `episode`, a column called `steps` is often each episode's length, which goes up and down."""
    if not sheet.looks_numeric(column):
        return False
    changes = np.diff(sheet.parse(column, whole=True)[0])
    for name in identity:
        changes[np.diff(pd.factorize(sheet.frame[name])[0]) != 0] = 0
    # A length that sits at a time limit and dips now and then falls as often as it rises.
    return bool((changes > 0).sum() > 2 * (changes < 0).sum())


def _settings(sheet: Sheet, column: str) -> Any:
    """Each row's value as text, or None if the values are too many to be a setting."""
    if sheet.frame[column].nunique() > _MOST_VARIANTS:
        return None
    values = np.asarray(sheet.text(column))
    if sheet.looks_numeric(column) and not (parsed := sheet.parse(column))[1].any():
        values = np.array(["" if np.isnan(number) else f"{number:.12g}" for number in parsed[0]])
    return values if np.unique(values, return_counts=True)[1].min() > 1 else None


def told_apart(
    sheet: Sheet, roles: Mapping[str, str], names: dict[str, Any], others: Sequence[str]
) -> tuple[dict[str, Any], str | None]:
    """`names` holds each row's method, task, seed and run. Where whole runs share them, this adds what differs.

    Also returns the column of the setting that tells them apart, if one does.
    """
    if not names:
        return names, None  # one run's own log, in which repeated steps mean that it was resumed
    within = {role: pd.factorize(sheet.frame[roles[role]])[0] for role in ("step", "metric") if role in roles}
    points = pd.DataFrame(names | within)
    numbered = bool(names.keys() & {"seed", "run"})
    repeated = points.duplicated(keep=False)
    if not (numbered or "step" in roles) or not repeated.any():
        return names, None
    whole_runs = repeated.groupby([points[role] for role in names], observed=True).mean().max() > 0.5
    for column in (name for name in others if whole_runs and not set(fold(name).split("_")) & set(SCORES)):
        values = _settings(sheet, column)
        if values is not None and not points.assign(setting=values).duplicated().any():
            notify(f"{sheet.origin}: rows that differ only in {column!r} are kept apart, as methods.", doubtful=False)
            pairs = zip(names.get("method", [""] * len(sheet)), values, strict=True)
            methods = [f"{method} {column}={value}".strip() if value else method for method, value in pairs]
            return names | {"method": pd.Categorical(methods)}, column
    if numbered or repeated.mean() < 0.5:
        return names, None
    notify(
        f"{sheet.origin}: steps repeat and no column names the seed, so the rows at each step are read as runs 1, 2, … "
        "in order. Name that column with --column seed=NAME."
    )
    return names | {"run": (points.groupby(list(points), observed=True).cumcount() + 1).astype(str).to_numpy()}, None
