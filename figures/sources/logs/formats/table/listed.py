"""Cells that hold lists: a whole run's steps and values, or several quantities at one step."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from figures.errors import listing, notify
from figures.sources.logs.formats.shared.matrices import MOST_QUANTITIES, are_alike
from figures.sources.logs.layout.vocabulary import IDENTITY, USUAL, names_outcome, step_names
from figures.sources.tabular.header import fold
from figures.sources.tabular.sheet import Sheet

_LIST = re.compile(r"\s*(?:array\(|tensor\()?\[([^][]*)\].*", re.DOTALL)
_FEWEST_ROWS = 10  # in fewer, one episode of several may be far from the others by chance


def listed_step(sheet: Sheet, chosen: str | None) -> str | None:
    """The step column, if it holds a list in each row."""
    step = sheet.find(*([chosen] if chosen else step_names(list(map(fold, sheet.columns)))))
    return step if step is not None and sheet.kind(step) == "lists" else None


def settings_of_listed_runs(sheet: Sheet, chosen: Mapping[str, str]) -> list[str]:
    """Each row is a whole run. Where rows repeat a seed, these further columns tell them apart."""
    roles = sheet.roles(USUAL, chosen)
    if not roles.keys() & {"seed", "run"}:
        return []
    keys = [name for role, name in roles.items() if role in (*IDENTITY, "metric")]
    plain = (name for name in sheet.columns if name not in roles.values() and sheet.kind(name) != "lists")
    settings: list[str] = []
    for name in (name for name in plain if not names_outcome(name) and sheet.frame[name].value_counts().min() > 1):
        repeats = sheet.frame.duplicated([*keys, *settings]).sum()
        if sheet.frame.duplicated([*keys, *settings, name]).sum() < repeats:
            settings.append(name)
    return settings


def with_a_row_a_point(sheet: Sheet, step: str) -> Sheet:
    """For a sheet whose step column holds lists. Rows keep their lines."""
    lists = {name: sheet.frame[name].map(_members) for name in sheet.columns if sheet.kind(name) == "lists"}
    counts = lists[step].map(len).to_numpy()
    sheet.refuse(counts == 0, step, "{} is no list of steps, unlike the other rows'. Correct it or remove the row.")
    points = sheet.frame.iloc[np.repeat(np.arange(len(sheet)), counts)]
    spread = {}
    for name, cells in lists.items():
        lengths = cells.map(len).to_numpy()
        if name != step and not (lengths == counts).any():
            continue  # a setting, such as the sizes of layers
        wrong = (lengths != counts) & (lengths > 0)
        sheet.refuse(wrong, name, f"the list is not as long as that of {step!r}. Correct it or remove the row.")
        members = [member for own, count in zip(cells, counts, strict=True) for member in own or [None] * count]
        spread[name] = pd.array(members, dtype=object)
    return replace(sheet, frame=points.assign(**spread))


def with_a_column_a_quantity(sheet: Sheet, metrics: list[str]) -> tuple[Sheet, list[str]]:
    """Lists such as `[fitness wins]` are taken apart, since their mean would be neither. Gives the new metrics too."""
    kept = []
    for name in metrics:
        parts = _unlike_parts(sheet, name)
        if parts:
            notify(
                f"The lists in {name!r} hold numbers of unlike scale, so they are read as the metrics {listing(parts)}. "
                "If they are episodes or seeds, give each a column such as return_episode_0 or seed0."
            )
            sheet = replace(sheet, frame=sheet.frame.assign(**parts))
        kept += list(parts) or [name]
    return sheet, kept


def _unlike_parts(sheet: Sheet, name: str) -> dict[str, pd.Series]:
    """A column for each place in the lists, or none if they could all be one quantity."""
    if sheet.kind(name) != "lists":
        return {}
    members = sheet.frame[name].astype(object).map(_members)
    lengths = members.map(len)[sheet.filled(name)]
    if len(lengths) < _FEWEST_ROWS or lengths.nunique() > 1 or not 1 < lengths.max() <= MOST_QUANTITIES:
        return {}
    parts = {f"{name}_{at}": members.str[at] for at in range(lengths.max())}
    unpacked = replace(sheet, frame=pd.DataFrame(parts))
    places = [unpacked.parse(part)[0] for part in parts]
    # An episode that never scored says nothing of its scale.
    if not all(np.nan_to_num(place).any() for place in places) or are_alike(places) or any(map(sheet.find, parts)):
        return {}
    return parts


def _members(cell: object) -> list[str]:
    match = _LIST.fullmatch(cell) if isinstance(cell, str) else None
    return re.findall(r"[^\s,]+", match[1]) if match else []
