"""Which column of a table plays which role. Only the step takes more than its name to tell."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from figures.errors import notify
from figures.sources.header import fold
from figures.sources.logs.columns import IDENTITY, USUAL, step_names
from figures.sources.sheet import Sheet

_FEW_EPISODES = 100


def step_columns(sheet: Sheet, roles: Mapping[str, str]) -> list[str]:
    """The columns that are named like a step and play no other role, likeliest first."""
    taken = {name for role, name in roles.items() if role != "step"}
    found = (sheet.find(name) for name in step_names([fold(name) for name in sheet.columns]))
    return [name for name in found if name and name not in taken]


def roles_of(sheet: Sheet, chosen: Mapping[str, str]) -> dict[str, str]:
    roles = sheet.roles(USUAL, chosen)
    if "step" in chosen and "step" in roles:
        return roles
    candidates = step_columns(sheet, roles)
    if not candidates:
        return roles
    identity = [roles[role] for role in IDENTITY if role in roles]
    step = _steadiest(sheet, candidates, identity) if len(candidates) > 1 else candidates[0]
    if identity and fold(step) == "episode" and 1 < (count := sheet.frame[step].nunique()) <= _FEW_EPISODES:
        notify(
            f"Steps are read from the column {step!r}. If it numbers the episodes of one evaluation, "
            f"--score window:{count} averages them.",
            doubtful=False,
        )
    elif step != roles.get("step"):
        notify(f"Steps are read from the column {step!r}. Choose another with --column step=NAME.", doubtful=False)
    return roles | {"step": step}


def _steadiest(sheet: Sheet, candidates: Sequence[str], identity: Sequence[str]) -> str:
    """Beside `episode`, a column called `steps` is often each episode's length, which falls or stays at a limit."""
    same_run = np.ones(max(len(sheet) - 1, 0), bool)
    for name in identity:
        same_run &= np.diff(pd.factorize(sheet.frame[name])[0]) == 0
    setbacks = {}
    for name in filter(sheet.looks_numeric, candidates):
        changes = np.diff(sheet.parse(name, whole=True)[0])[same_run]
        if (changes != 0).any():
            per_episode = fold(name) == "steps" and sheet.find("episode") and not sheet.find(*USUAL["metric"])
            setbacks[name] = int((changes <= 0 if per_episode else changes < 0).sum())
    tolerated = min(setbacks.values(), default=0) + same_run.sum() // 50
    return next((name for name, count in setbacks.items() if count <= tolerated), candidates[0])
