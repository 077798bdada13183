"""JSON that has a list of one evaluation's episodes at each step. Their mean is that step's point."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from figures.errors import notify
from figures.sources.logs.formats.shared.rows import flattened
from figures.sources.logs.layout.infer_series import Keys, are_seeds, names_steps
from figures.sources.tabular.numerals import as_number

_FEWEST_STEPS = 10  # fewer could be repeats, which people also number as `iteration`


def with_each_steps_episodes_averaged(members: dict[str, Any], above: Keys) -> dict[str, Any]:
    """`{"0": [1, 3], "1": …}` has steps for keys, where a sibling has one number under each of the same keys."""
    by_step = {key: own for key, own in members.items() if _is_keyed_by_steps(own, (*above, key))}
    axes = {tuple(own) for own in by_step.values() if _are_numbers(own.values())}
    listed = {key: own for key, own in by_step.items() if tuple(own) in axes and all(map(_is_a_list, own.values()))}
    if not listed:
        return members
    _notice(next(iter(listed)))
    return members | {key: {step: _mean(items) for step, items in own.items()} for key, own in listed.items()}


def with_each_records_episodes_averaged(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Records whose step rises are no runs, if their lists show none of the trend that a run's curve would."""
    if len(records) < _FEWEST_STEPS or not any(names_steps(key) and _rises(key, records) for key in records[0]):
        return records
    rows = [flattened(record, "/") for record in records]
    listed = [name for name in rows[0] if all(_is_a_list(row.get(name)) for row in rows)]
    if not listed or not _are_episodes([row[listed[0]] for row in rows]):
        return records
    _notice(listed[0])
    return [row | {name: _mean(row[name]) for name in listed} for row in rows]


def _is_keyed_by_steps(value: Any, keys: Keys) -> bool:
    is_numbered = isinstance(value, dict) and len(value) >= _FEWEST_STEPS and all(map(str.isdigit, value))
    return is_numbered and not are_seeds(list(value), keys)


def _are_numbers(values: Iterable[Any]) -> bool:
    return all(as_number(value) is not None for value in values)


def _is_a_list(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and _are_numbers(value)


def _mean(items: list[Any]) -> float:
    return sum(as_number(item) or 0.0 for item in items) / len(items)


def _rises(key: str, records: list[dict[str, Any]]) -> bool:
    steps = [step for record in records if (step := as_number(record.get(key))) is not None]
    return len(steps) == len(records) and all(earlier < later for earlier, later in pairwise(steps))


def _are_episodes(lists: list[list[Any]]) -> bool:
    import numpy as np

    from figures.sources.logs.layout.trends import are_unordered, drifts

    if len(set(map(len, lists))) > 1:
        return False
    matrix = np.array([list(map(as_number, items)) for items in lists])
    return are_unordered(matrix) and not drifts(matrix.mean(axis=0))


def _notice(name: str) -> None:
    notify(f"Each step's list, as under {name!r}, is averaged, as one evaluation's episodes.", doubtful=False)
