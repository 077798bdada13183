"""Markdown in which the user's text stays text."""

from __future__ import annotations

import re

from figures.tables.table import Table, written

# An underscore inside a word is already literal, and names are full of them.
_ACTIVE = re.compile(r"[\\`*|~$]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|\[(?![−\d?])|^[#+>-](?=\s)|@(?=\w)")


def escape(text: str) -> str:
    flat = " ".join(text.split())
    escaped = _ACTIVE.sub(lambda match: "\\" + match[0], flat)
    return re.sub(r"&(?=#?\w+;)", "&amp;", escaped).replace("<", "&lt;")


def markdown_table(table: Table) -> str:
    cells = [[written(cell, escape) for cell in row] for row in (table.header, *table.rows)]
    for row, column in table.bold:
        if row < len(table.rows):
            cells[row + 1][column] = f"**{cells[row + 1][column]}**"
    widths = [min(40, max(3, *(len(row[column]) for row in cells))) for column in range(len(table.header))]

    def line(row: list[str]) -> str:
        padded = (
            cell.ljust(width) if column < table.text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        return "| " + " | ".join(padded) + " |\n"

    rule = ["-" * w if column < table.text_columns else "-" * (w - 1) + ":" for column, w in enumerate(widths)]
    return "".join(map(line, [cells[0], rule, *cells[1:]])) + (f"\n{escape(table.note)}\n" if table.note else "")
