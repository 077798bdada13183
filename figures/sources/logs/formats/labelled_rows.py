"""Text with no header, in which each line is a curve: a name, and then its values."""

from __future__ import annotations

import re
from pathlib import Path

from figures.errors import FiguresError
from figures.io.files import MAX_DOCUMENT_BYTES, read_text
from figures.runs import Run
from figures.sources.logs.layout.vocabulary import KNOWN
from figures.sources.tabular.cells import read_cell
from figures.sources.tabular.header import fold, head_text, is_binary

IS_GENERAL = True
_ENDINGS = (".csv", ".tsv", ".txt")
_FEWEST_POINTS = 10  # fewer are as likely final scores


def recognises(path: Path, head: bytes) -> bool:
    return False  # numbers could be anything


def may_recognise(path: Path, head: bytes) -> bool:
    if Path(path.name.removesuffix(".gz")).suffix.lower() not in _ENDINGS or is_binary(head):
        return False
    name, *cells = _cells(head_text(head).lstrip().partition("\n")[0][:1000])
    firsts = [read_cell(cell).value() for cell in cells[:_FEWEST_POINTS]]
    if not name or name.startswith("{") or fold(name) in KNOWN or read_cell(name).is_number:
        return False
    if len(firsts) < _FEWEST_POINTS or None in firsts:
        return False
    numbers = [value for value in firsts if value is not None]
    lists_steps = numbers == sorted(set(numbers)) and all(map(float.is_integer, numbers))
    return not lists_steps  # as a header would


def _cells(line: str) -> list[str]:
    if re.search(r"[;\t]", line):
        line = line.replace(",", ".")  # beside another separator, a comma is the decimal mark
    cells = re.split(r"[,;\t]", line)
    while len(cells) > 1 and not cells[-1].strip():
        cells.pop()
    return [cell.strip(' "') for cell in cells]


def read(path: Path) -> list[Run]:
    """The names continue the path, and lines of one name are its seeds."""
    import numpy as np

    from figures.sources.logs.formats.shared.keyed_series import MAX_SERIES, runs_of_series
    from figures.sources.logs.formats.shared.matrices import Series

    curves: dict[tuple[str, ...], list[Series]] = {}
    text = read_text(path, MAX_DOCUMENT_BYTES)
    if text.count("\n") > MAX_SERIES:
        raise FiguresError(f"{path}: more than the limit of {MAX_SERIES:,} series. Split the file.")
    for number, line in enumerate(text.split("\n"), start=1):
        name, *cells = _cells(line)
        if not cells:
            continue
        values = [read_cell(cell).value() for cell in cells]
        if None in values:
            cell = cells[values.index(None)]
            raise FiguresError(f"{path}, line {number}: {cell!r} is not a number. Correct it or remove the line.")
        seeds = curves.setdefault((name,), [])
        seeds.append(Series(np.array(values, "float64"), seed=str(len(seeds))))
    return runs_of_series(path, curves)
