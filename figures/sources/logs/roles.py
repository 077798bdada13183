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
    if not (numbered or "step" in roles) or points.duplicated(keep=False).mean() < 0.5:
        return names, None
    for column in (name for name in others if not set(fold(name).split("_")) & set(SCORES)):
        codes, levels = pd.factorize(sheet.frame[column])
        repeated = codes.min() >= 0 and len(levels) <= _MOST_VARIANTS and np.bincount(codes).min() > 1
        if repeated and not points.assign(setting=codes).duplicated().any():
            notify(f"{sheet.origin}: rows that differ only in {column!r} are kept apart, as methods.", doubtful=False)
            methods = names.get("method", [""] * len(sheet))
            labels = (
                f"{method} {column}={value}".strip() for method, value in zip(methods, sheet.text(column), strict=True)
            )
            return names | {"method": pd.Categorical(list(labels))}, column
    if numbered:
        return names, None
    notify(
        f"{sheet.origin}: steps repeat and no column names the seed, so the rows at each step are read as runs 1, 2, … "
        "in order. Name that column with --column seed=NAME."
    )
    return names | {"run": (points.groupby(list(points), observed=True).cumcount() + 1).astype(str).to_numpy()}, None
