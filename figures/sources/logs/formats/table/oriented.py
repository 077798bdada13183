"""The tables that pandas' `to_json` writes as one object: by columns, by index, split, or with a schema."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from figures.errors import FiguresError
from figures.io.files import read_json
from figures.sources.logs.formats.shared.rows import flattened
from figures.sources.logs.layout.infer_series import are_metrics
from figures.sources.logs.layout.vocabulary import KNOWN, SCORES
from figures.sources.tabular.header import fold, head_text
from figures.sources.tabular.statistics import STATISTICS, are_statistics

_KEY = r'\s*"(?:[^"\\]|\\.)*"\s*:\s*'
_OPENING = re.compile(
    rf'\s*\{{(?:\s*"(?:columns|index)"\s*:\s*\[|\s*"name"\s*:[^,]*,\s*"index"|\s*"schema"\s*:|{_KEY}\{{{_KEY}[^\s{{\[])'
)
_TUPLE_MEMBER = re.compile(r"'([^']*)'|([^\s,()']+)")
_LONGEST_SETTING = 8  # a list such as the layers' sizes; a longer one is a curve


class Grid(NamedTuple):
    names: list[str]
    rows: list[list[Any]]


def read_oriented(path: Path, head: bytes) -> Grid | None:
    """None if the file is any other JSON, or none at all."""
    if not _OPENING.match(head_text(head)):
        return None
    try:
        document = read_json(path)
    except FiguresError:
        return None  # JSON Lines can begin in the same way
    if "data" in document and document.keys() <= {"columns", "index", "name", "data"}:
        return _split(document)
    if document.keys() == {"schema", "data"}:
        return _with_schema(document["data"])
    return _nested(document)


def _split(document: dict[str, Any]) -> Grid | None:
    rows, names, index = document["data"], document.get("columns"), document.get("index")
    if not isinstance(rows, list):
        return None
    if "name" in document:  # a Series
        rows, names = [[cell] for cell in rows], [document["name"] or "value"]
    if not isinstance(names, list) or not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return None
    has_index = isinstance(index, list) and len(index) == len(rows)
    return _indexed(index if has_index and index else range(len(rows)), names, rows)


def _with_schema(records: object) -> Grid | None:
    if not isinstance(records, list) or not records or not all(isinstance(record, dict) for record in records):
        return None
    keys = list(records[0])
    names = ["column 1" if key == "index" else key for key in keys]
    return Grid(names, [[record.get(key) for key in keys] for record in records])


def _nested(document: dict[str, Any]) -> Grid | None:
    """Two levels of keys, the same below each. Either level can be the index."""
    members = list(document.values())
    if not all(isinstance(member, dict) for member in members):
        return None
    cells = [cell for member in members for cell in member.values()]
    if any(map(_holds_a_curve, cells)):
        return None
    if any(isinstance(cell, dict) for cell in cells) or any(member.keys() != members[0].keys() for member in members):
        return _named_results(document)
    outer, inner = list(document), list(members[0])
    if are_statistics(inner) and are_metrics(outer):
        return None  # one run's results, each with its spread
    if min(len(outer), len(inner)) < 2 and not _are_numbers(inner) and not _are_numbers(outer):
        return None
    if not _are_numbers(inner) and (_are_numbers(outer) or _known_among(inner) > _known_among(outer)):
        return _indexed(outer, inner, [[member[key] for key in inner] for member in members])
    return _indexed(inner, outer, [[member[key] for member in members] for key in inner])


def _holds_a_curve(cell: Any) -> bool:
    if isinstance(cell, dict):
        return any(map(_holds_a_curve, cell.values()))
    return isinstance(cell, list) and len(cell) > _LONGEST_SETTING


def _named_results(document: dict[str, dict[str, Any]]) -> Grid | None:
    """Each name has a score, beside settings that may be nested, or differ from name to name."""
    if not all(
        any(fold(key) in SCORES and not isinstance(cell, dict | list) for key, cell in member.items())
        for member in document.values()
    ):
        return None
    rows = [flattened(member, ".") for member in document.values()]
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[label, *(row.get(name) for name in names)] for label, row in zip(document, rows, strict=True)]
    return Grid(["column 1" if "run" in names else "run", *names], cells)


def _are_numbers(keys: Collection[str]) -> bool:
    return all(key.replace(".", "", 1).isdecimal() for key in keys)


def _known_among(keys: Collection[str]) -> int:
    return len((KNOWN | STATISTICS).intersection(map(fold, keys)))


def _levels(label: Any) -> list[Any]:
    """A MultiIndex has a list for a label, or in a key the text of a tuple."""
    if isinstance(label, str) and label.startswith("('") and label.endswith(")"):
        return [quoted or bare for quoted, bare in _TUPLE_MEMBER.findall(label)]
    return label if isinstance(label, list) else [label]


def _indexed(index: Sequence[Any], names: Sequence[Any], rows: Sequence[list[Any]]) -> Grid | None:
    """The index comes first, unnamed, as it does in a CSV."""
    labels = [_levels(label) for label in index]
    depths = {len(label) for label in labels}
    if len(depths) != 1:
        return None
    unnamed = [f"column {number + 1}" for number in range(depths.pop())]
    joined = ["_".join(map(str, _levels(name))) for name in names]
    return Grid([*unnamed, *joined], [[*label, *row] for label, row in zip(labels, rows, strict=True)])
