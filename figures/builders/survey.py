"""Whatever the given paths hold, described or collated."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from figures.builders.options import Options, option
from figures.files import write_all
from figures.sources.selfplay.store import open_store
from figures.sources.selfplay.survey import describe, load_selfplay
from figures.tables.delimited import tidy_csv

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Survey(Options):
    path: Path | None = option(None, "A training tree or collated tables.", positional=True)
    data: Path | None = option(None, "The same as PATH.", metavar="DIR")
    monitor_db: Path | None = option(None, "The monitoring database, if it is not beside the root.", metavar="FILE")

    def describe(self) -> dict[str, Any]:
        return {"selfplay": [describe(open_store(self.path or self.data, self.monitor_db))]}

    def problems(self, report: dict[str, Any]) -> list[str]:
        return [line for tree in report["selfplay"] for line in tree["missing"]]

    def tables(self) -> dict[str, pd.DataFrame]:
        return load_selfplay(self.path or self.data, monitor_db=self.monitor_db)

    def write(self, tables: dict[str, pd.DataFrame], out: Path) -> list[Path]:
        contents = {out / f"{name}.csv": tidy_csv(name, table) for name, table in tables.items()}
        write_all(contents)
        return list(contents)
