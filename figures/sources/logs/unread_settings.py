"""Numbered runs, beside a table that was passed over and lists other settings for each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from figures.errors import FiguresError, collecting, listing
from figures.runs import grouped
from figures.sources.logs.find import MIGHT_BE_A_LOG
from figures.sources.logs.layout.model import Question
from figures.sources.logs.layout.naming import Placed
from figures.sources.logs.layout.vocabulary import is_setting_column
from figures.sources.logs.loading import Pieces

_FEWEST_TRIES = 3
_TABLES_TRIED = 5  # in one folder
_MOST_BYTES = 1 << 20  # a table with a row a run is small


def unread_settings_question(pieces: Pieces, placed: Sequence[Placed]) -> list[Question]:
    """Only where a folder holds one group, since the rows could otherwise be its methods."""
    unread = (one.path for one in pieces.passed if one.reason == MIGHT_BE_A_LOG and one.path.suffix == ".csv")
    tables = grouped(unread, lambda path: path.parent)
    for folder, own in grouped(placed if tables else (), lambda one: pieces.path_of(one.run).parent).items():
        is_one_group = len({(one.run.method, one.run.task) for one in own}) == 1
        if len(own) < _FEWEST_TRIES or not is_one_group or any(one.run.seed and not one.is_only_counted for one in own):
            continue
        for table in tables.get(folder, [])[:_TABLES_TRIED]:
            if _configurations_in(table) >= _FEWEST_TRIES:
                return _question(own, table)
    return []


def _question(pool: Sequence[Placed], table: Path) -> list[Question]:
    names = [one.run.name for one in pool]
    text = f"{listing(names, 3)} are averaged as seeds, although {table.name} beside them lists different settings."
    question = Question(text, ("To keep them apart, add --method-key run",))

    def while_in_use(placed: Sequence[Placed]) -> list[Question]:
        return [question] if len({one.run.name for one in placed}.intersection(names)) > 1 else []

    return [replace(question, again=while_in_use)]


def _configurations_in(table: Path) -> int:
    from figures.sources.tabular.delimited import read_sheet

    if table.stat().st_size > _MOST_BYTES:
        return 0
    try:
        with collecting():  # it is no input
            sheet = read_sheet(table)
    except FiguresError:
        return 0
    settings = [name for name in sheet.columns if is_setting_column(name) and "seed" not in name.lower()]
    return len(sheet.frame[settings].drop_duplicates()) if settings else 0
