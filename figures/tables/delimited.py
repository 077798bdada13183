"""CSV at full precision, safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from figures.schema import guard_cell

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 100_000


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return (
            ""
            if value != value
            else str(int(value))
            if value.is_integer() and abs(value) < 1e15
            else repr(float(value))
        )
    return "" if value is None else guard_cell(value) if isinstance(value, str) else str(value)


def rows_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")


def csv_chunks(frame: pd.DataFrame, nan_in: str = "") -> Iterator[bytes]:
    """Unknown values are blank, except in the column `nan_in`, where NaN is itself the data."""
    import numpy as np
    import pandas as pd

    yield rows_bytes([[_cell(str(name)) for name in frame.columns]])
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        columns = []
        for name, values in frame.iloc[start : start + _ROWS_AT_ONCE].items():
            # In a column of mixed types, True and 1 would count as one value.
            codes, distinct = (np.arange(len(values)), values) if values.dtype == object else pd.factorize(values)
            cells = [*map(_cell, distinct.tolist()), "nan" if name == nan_in else ""]
            columns.append(np.array(cells, dtype=object)[codes])
        yield rows_bytes(zip(*columns, strict=True))


def csv_bytes(frame: pd.DataFrame) -> bytes:
    return b"".join(csv_chunks(frame))


def tidy_csv(name: str, frame: pd.DataFrame) -> Iterator[bytes]:
    return csv_chunks(frame, nan_in="value" if name == "curves" else "")
