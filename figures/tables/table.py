"""A table for reading: full-precision data for the CSV, and finished cells for Markdown and LaTeX."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


class Typed(str):
    """A label that the author typed, in which $math$ is meant."""


def written(cell: str, escape: Callable[[str], str]) -> str:
    """A cell in a markup language: all escaped, except an author's math."""
    pieces = re.split(r"(\s*(?<!\\)\$[^$|\n]+\$\s*)", cell) if isinstance(cell, Typed) else [cell]
    return "".join(piece if index % 2 else escape(piece) for index, piece in enumerate(pieces))


@dataclass(frozen=True)
class Table:
    """The cells default to the data's. `bold` holds (row, column) pairs; a rule precedes each row in `rules`."""

    data: pd.DataFrame
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    bold: frozenset[tuple[int, int]] = frozenset()
    rules: tuple[int, ...] = ()
    text_columns: int = 1  # the leading columns, which are aligned left
    note: str = ""
    stem: str = ""  # a fixed file name, where a replaced tool has one
    formats: tuple[str, ...] = ("md", "tex", "csv")

    def __post_init__(self) -> None:
        if not self.header:
            object.__setattr__(self, "header", [str(column) for column in self.data.columns])
            object.__setattr__(self, "rows", [list(map(_cell, row)) for row in self.data.itertuples(index=False)])

    def relabelled(self, label: Callable[[str], str | None]) -> Table:
        def named(cells: list[str], limit: int) -> list[str]:
            return [Typed(own) if index < limit and (own := label(cell)) else cell for index, cell in enumerate(cells)]

        return replace(
            self, header=named(self.header, len(self.header)), rows=[named(row, self.text_columns) for row in self.rows]
        )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.0f}" if abs(value) >= 1e5 else f"{value:.6g}"
    return "" if value is None else str(value)
