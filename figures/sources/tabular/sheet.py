"""A table's columns as checked text and numbers. Every cell keeps its line for error messages."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from figures.errors import FiguresError, listing, notify, notify_of_several, unknown
from figures.schema import TABLES, typed, unguard_cell
from figures.sources.tabular.cells import Cell, Form, read_cell
from figures.sources.tabular.header import clean_text, fold
from figures.sources.tabular.numerals import BLANKS, decimal_mark, is_ambiguous, parse_number

Kind = Literal["numbers", "dressed numbers", "flags", "lists", "text"]
_CELLS_SAMPLED = 100


class Measured(NamedTuple):
    """A column of results."""

    values: NDArray[np.float64]
    present: NDArray[np.bool_]  # a logged `nan` is; a gap in a sparse table, `OOM` and text are not
    bad: NDArray[np.bool_]  # text
    spreads: NDArray[np.float64] | None = None  # if any cell states one


@dataclass
class Sheet:
    """A table whose index is the line, or row, that each record came from."""

    origin: str
    frame: pd.DataFrame
    unit: str = "line"
    continental: bool = False  # saved with semicolons, so a point may separate thousands
    _by_folded: dict[str, str] = field(init=False)
    _taken: dict[str, tuple[pd.DataFrame, pd.Series]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        self._by_folded = {fold(name): name for name in reversed(self.columns)}

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, origin: str = "the DataFrame", unit: str = "row") -> Sheet:
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index()
        frame = frame.set_axis([_column_name(name) for name in frame.columns], axis="columns")
        frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
        for position, (_, cells) in enumerate(frame.items()):
            if cells.dtype == object and pd.api.types.infer_dtype(cells).startswith(("mixed", "unknown")):
                frame.isetitem(position, cells.map(_printed, na_action="ignore"))
        return cls(origin, frame, unit)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def _cells(self, column: str) -> pd.Series:
        """Taking a column out of a frame costs more than reading a short one, so it is done once for each frame."""
        if column not in self._taken or self._taken[column][0] is not self.frame:
            self._taken[column] = self.frame, self.frame[column]
        return self._taken[column][1]

    def find(self, *names: str) -> str | None:
        """The first of these columns that the table has, in any spelling."""
        for name in names:
            if name in self.frame.columns:
                return name
            if fold(name) in self._by_folded:
                return self._by_folded[fold(name)]
        return None

    def need(self, *names: str, fix: str = "Add or rename the column.") -> str:
        found = self.find(*names)
        if found is None:
            raise FiguresError(f"{self.origin}: no column {names[0]!r} among {listing(self.columns, 20)}. {fix}")
        return found

    def roles(self, usual: Mapping[str, Iterable[str]], chosen: Mapping[str, str]) -> dict[str, str]:
        """The column that plays each role: the user's choice, else one with a usual name."""
        found = {role: column for role, name in chosen.items() if role in usual and (column := self.find(name))}
        for role, names in usual.items():
            column = self.find(*(name for name in names if self.find(name) not in found.values()))
            if role not in found and column:
                found[role] = column
        return found

    def check_chosen(self, chosen: Mapping[str, str]) -> None:
        for name in chosen.values():
            if self.find(name) is None:
                raise unknown("column", name, self.columns, self.origin)

    def fail(self, position: int, column: str, problem: str) -> FiguresError:
        return FiguresError(f"{self.origin}, {self.unit} {self.frame.index[position]}, column {column!r}: {problem}")

    def refuse(self, wrong: Any, column: str, problem: str) -> None:
        """Raise for the first row that is `wrong`. `{}` in the problem stands for the cell."""
        rows = np.flatnonzero(wrong)
        if len(rows):
            raise self.fail(int(rows[0]), column, problem.replace("{}", repr(str(self.frame[column].iloc[rows[0]]))))

    def text(self, column: str, *, required: bool = False) -> pd.Categorical:
        codes, cells = _factorised(self.frame[column])
        names = [_as_text(cell) for cell in cells] + [""]
        distinct = {name: index for index, name in enumerate(dict.fromkeys(names))}
        places = np.array([distinct[name] for name in names], np.min_scalar_type(-len(names)))
        result = pd.Categorical.from_codes(places.take(codes), pd.Index(list(distinct), dtype=object))
        if required:
            self.refuse(result == "", column, "the cell is empty. Fill it in or remove the row.")
        return used_only(result)

    def names(self, column: str, *, required: bool = False) -> pd.Categorical:
        """Text that groups rows, with a notice when two groups look like one name typed twice."""
        result = self.text(column, required=required)
        notice_lookalikes(result.categories, f"{self.origin}, column {column!r}")
        return result

    def parse(self, column: str, *, whole: bool = False) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """A column's values, NaN where blank or missing, and which cells are not numbers."""
        measured = self._read(column, whole=whole)[0]
        return measured.values, measured.bad

    def measured(self, column: str, *, lenient: bool = False) -> Measured:
        """Results, with a notice for those that are missing. Text among them is refused, unless `lenient`."""
        measured, forms = self._read(column)
        if not lenient:
            self._refuse_text(measured, column)
        self._notice_forms(column, forms)
        return measured

    def _read(self, column: str, *, whole: bool = False) -> tuple[Measured, dict[Form, NDArray[np.bool_]]]:
        """Also the rows that have each form of cell which deserves a notice."""
        written, filled = self._cells(column), self.filled(column)
        if pd.api.types.is_numeric_dtype(written.dtype):
            return Measured(written.to_numpy(dtype="float64", na_value=np.nan), filled, np.zeros_like(filled)), {}
        codes, distinct = pd.factorize(written.astype(str).where(filled, ""))
        cells = [read_cell(text) for text in distinct.tolist()]
        mark = self._mark_of(column, cells, codes, whole=whole)
        parsed = [cell.value(mark) for cell in cells]
        bad = np.array([value is None for value in parsed], bool)[codes]
        noticed: tuple[Form, ...] = ("missing", "list", "annotated")
        forms = {form: np.array([cell.form == form for cell in cells], bool)[codes] & filled for form in noticed}
        spreads = None
        if any(cell.spread for cell in cells):
            spreads = np.array([parse_number(cell.spread, mark) for cell in cells], dtype="float64")[codes]
        present = filled & ~bad & ~forms["missing"]
        return Measured(np.array(parsed, dtype="float64")[codes], present, bad, spreads), forms

    def _mark_of(self, column: str, cells: list[Cell], codes: Any, *, whole: bool) -> str:
        """A column's decimal mark, from its own numbers or else from the whole table's."""
        amounts = [cell.amount if isinstance(cell.amount, str) else "" for cell in cells]
        if mark := decimal_mark(_numerals(cells)) or self._decimal_mark:
            return mark
        if whole:  # in a count, three digits after a mark are thousands
            return "," if any(is_ambiguous(amount, ".") for amount in amounts) else "."
        doubtful_marks = ",." if self.continental else ","
        self.refuse(
            np.array([is_ambiguous(amount, doubtful_marks) for amount in amounts], bool)[codes],
            column,
            "{} could have a decimal mark or a thousands separator. Write it as 1234, or as 1.2340.",
        )
        return "."

    def _refuse_text(self, measured: Measured, column: str) -> None:
        self.refuse(measured.bad, column, "{} is not a number. Correct the cell or remove the row.")

    def is_given_once(self, column: str) -> bool:
        """Whether only the first of several rows fills it, as with a setting beside a curve."""
        filled = self.filled(column)
        return bool(len(filled) > 1 and filled[0] and not filled[1:].any())

    def _notice_forms(self, column: str, forms: Mapping[Form, NDArray[np.bool_]]) -> None:
        found = {form: rows for form, rows in forms.items() if rows.any()}
        if "missing" in found:
            cells = self.frame[column][found["missing"]]
            spellings = listing(map(repr, cells.astype(str).unique()), 3)
            place = f"{self.origin}, {self.unit} {cells.index[0]}, column {column!r}"
            notify_of_several(f"{place}: {spellings} is read as missing", len(cells), "cell")
        if "list" in found:
            notify(f"{column!r}: a cell that lists several numbers is read as their mean.", doubtful=False)
        if "annotated" in found:
            cells = self.frame[column][found["annotated"]]
            place = f"{self.origin}, {self.unit} {cells.index[0]}, column {column!r}"
            notify(f"{place}: what stands in brackets after a number is left out. If it is a spread, write it after ±.")

    def numbers(self, column: str, *, required: bool = False, whole: bool = False) -> NDArray[np.float64]:
        measured, forms = self._read(column, whole=whole)
        self._refuse_text(measured, column)
        if "missing" in forms:  # here `N/A` is only one more way to leave a cell blank
            forms["missing"] &= ~self.frame[column].astype(str).str.strip().str.lower().isin(BLANKS).to_numpy()
        if not required:
            self._notice_forms(column, forms)
        values = measured.values
        if required:
            self.refuse(~np.isfinite(values), column, "a finite number is needed. Fill it in or remove the row.")
        if whole:
            self.refuse(np.isinf(values) | (np.floor(values) < values), column, "{} is not a whole number. Correct it.")
        return values

    def kind(self, column: str) -> Kind:
        """What most of a column's cells are. Those that are missing, as `OOM` and `none` are, have no say."""
        written = self._cells(column)
        if pd.api.types.is_numeric_dtype(written.dtype):
            return "flags" if pd.api.types.is_bool_dtype(written.dtype) else "numbers"
        cells = _sample(written.dropna())
        if all(cell.form == "missing" for cell in cells):
            cells = _sample(written.dropna().astype(str).drop_duplicates())
        cells = [cell for cell in cells if cell.form != "missing"]
        forms = [cell.form for cell in cells if cell.is_number]
        if not cells or 2 * len(forms) < len(cells):
            return "text"
        if "list" in forms:
            return "lists"
        if set(forms) == {"flag"}:
            return "flags"
        return "numbers" if set(forms) == {"plain"} else "dressed numbers"

    def looks_numeric(self, column: str) -> bool:
        """Whether a column is one of numbers, perhaps with some bad cells, and not one of text, flags or lists."""
        return self.kind(column) in ("numbers", "dressed numbers")

    def filled(self, column: str) -> NDArray[np.bool_]:
        """Which cells hold anything. A logged `nan` does; a gap in a sparse table does not."""
        return ~np.asarray(self._cells(column).array.isna())

    @cached_property
    def _decimal_mark(self) -> str | None:
        return decimal_mark(numeral for name in self.columns for numeral in self._first_numerals(name))

    def _first_numerals(self, column: str) -> Iterator[str]:
        cells = (read_cell(str(cell)) for cell in self.frame[column].dropna().iloc[:5000].drop_duplicates().tolist())
        return (numeral for numeral in _numerals(cells) if not numeral.endswith(".0"))

    def tidy(self, name: str) -> pd.DataFrame:
        """This sheet as one of the tidy tables, checked."""
        schema = TABLES[name]
        columns: dict[str, Any] = {}
        for column, kind in schema.columns.items():
            required = column in schema.required
            found = self.need(column) if required else self.find(column)
            if found and kind == "text":
                columns[column] = (self.names if required else self.text)(found, required=required)
            elif found:
                columns[column] = self.numbers(found, required=required, whole=kind == "whole")
        absent = [column for column in schema.columns if column not in columns]
        for column in (column for column in self.columns if fold(column) not in schema.columns):
            for meant in difflib.get_close_matches(fold(column), absent, n=1, cutoff=0.75):
                notify(f"{self.origin}: the column {column!r} is not one that we read. Did you mean {meant!r}?")
        table = typed(name, pd.DataFrame(columns))
        if schema.key:
            problem = f"an earlier row has the same {listing(schema.key)}. Remove one of the two."
            self.refuse(table.duplicated(list(schema.key)), self.need(schema.key[-1]), problem)
        return table


def _factorised(written: pd.Series) -> tuple[NDArray[np.integer[Any]], Iterable[object]]:
    """Each cell's place among the distinct cells, in order of appearance; -1 where it is blank."""
    if not isinstance(written.dtype, pd.CategoricalDtype):
        codes, distinct = pd.factorize(written)
        return codes, distinct
    cells = written.array
    seen = _distinct(cells.codes)
    cells = cells.set_categories(cells.categories[seen[seen >= 0]])
    return cells.codes, cells.categories


def _distinct(codes: NDArray[np.integer[Any]]) -> NDArray[np.integer[Any]]:
    """In order of appearance. Most rows repeat the name above them, and are not worth hashing."""
    changes = codes[1:][codes[1:] != codes[:-1]]
    return np.asarray(pd.unique(np.concatenate([codes[:1], changes])))


def _sample(written: pd.Series) -> list[Cell]:
    spaced = written.iloc[:: max(1, len(written) // _CELLS_SAMPLED)]
    return [read_cell(str(cell)) for cell in spaced.tolist()]


def _numerals(cells: Iterable[Cell]) -> Iterator[str]:
    return (part for cell in cells for part in (cell.amount, cell.spread) if isinstance(part, str))


def _column_name(name: object) -> str:
    """The levels of a MultiIndex are joined as those of a header of several rows are."""
    if not isinstance(name, tuple):
        return str(name)
    return "_".join(str(level) for level in name if level not in ("", "mean")) or "mean"


def _printed(cell: Any) -> Any:
    """An array or a tensor as the text of a list, with all its digits."""
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    return str(cell) if isinstance(cell, list | tuple | dict) else cell


def used_only(names: pd.Categorical) -> pd.Categorical:
    """Without unused categories. pandas' own way sorts every row."""
    used = np.zeros(len(names.categories), bool)
    used[_distinct(names.codes)] = True
    return (
        names if used.all() else pd.Categorical.from_codes((np.cumsum(used) - 1)[names.codes], names.categories[used])
    )


def notice_lookalikes(names: Iterable[str], place: str) -> None:
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), []).append(name)
    for alike in spellings.values():
        if len(alike) > 1 and all(alike):
            notify(
                f"{place}: {' and '.join(map(repr, alike))} differ only in letter case or punctuation, and are kept "
                "apart. Spell them alike if they are the same."
            )


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return unguard_cell(clean_text(str(cell)))
