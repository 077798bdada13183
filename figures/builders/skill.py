"""Skill beside cost, one row a player."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from figures.builders.options import option
from figures.builders.selfplay import COST_LABELS, CostOptions, SelfPlayFigure
from figures.errors import unknown
from figures.sources.selfplay.store import Tables, Tree
from figures.sources.selfplay.tournaments import choose_tournament

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Skills:
    """`table` has series, generation, skill, sigma and a column for each of `costs`."""

    table: pd.DataFrame
    costs: list[str]
    scale: str


@dataclass(frozen=True, kw_only=True)
class SkillFigure(CostOptions, SelfPlayFigure):
    tournament: str = option(
        "latest",
        "An id, a unique part of one, a path, or latest.",
        positional=True,
    )

    def wanted_costs(self) -> Sequence[str]:
        """Empty for all that there are."""
        raise NotImplementedError

    def _tree_costs(self) -> dict[str, str]:
        names = [cost_name(name, list(COST_LABELS)) for name in self.wanted_costs()] or list(COST_LABELS)
        return {name: self.cost_column(name) for name in names}

    def _columns(self) -> list[str]:
        return [column for column in self._tree_costs().values() if column != "generation"]

    def inputs(self) -> list[Path]:
        store = self.store()
        if isinstance(store, Tables):
            named = (Path(name) for name in (self.environment, self.tournament) if name)
            return [*store.files("ratings"), *(path for path in named if path.is_file())]
        assert isinstance(store, Tree)
        chosen = choose_tournament(store, self.environment, self.tournament)
        return [*store.cost_files(chosen.members, self._columns()), *filter(None, [chosen.path])]

    def frozen(self) -> dict[str, Any]:
        store = self.store()
        chosen = choose_tournament(store, self.environment, self.tournament)
        tables = {"generations.csv": store.generations(chosen.members, self._columns()), "ratings.csv": chosen.table()}
        return {"data": tables, "monitor_db": None, "environment": chosen.environment, "tournament": "latest"}

    def skills(self) -> Skills:
        store = self.store()
        chosen = choose_tournament(store, self.environment, self.tournament)
        generations = store.generations(chosen.members, self._columns())
        table = generations.merge(chosen.table().drop(columns="environment"), on=["species", "generation"])
        costs = self._tree_costs()
        table = table.assign(series=table["species"].astype(str), **{name: table[own] for name, own in costs.items()})
        return Skills(table, list(costs), "TrueSkill")


def cost_name(name: str, choices: list[str]) -> str:
    """A cost by its name or by a unique word of it, such as `cpu`."""
    typed = name.lower().replace("-", "_")
    matches = [choice for choice in choices if typed == choice.lower()]
    matches = matches or [choice for choice in choices if typed in choice.lower().split("_")]
    if len(matches) != 1:
        raise unknown("cost", name, choices)
    return matches[0]
