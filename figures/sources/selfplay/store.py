"""One interface to self-play data, whether it is a raw tree or collated tables."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from figures.errors import FiguresError, listing, notify, unknown
from figures.files import natural_key, read_json
from figures.parallel import read_once
from figures.schema import joined, tidy
from figures.sources.numerals import as_number
from figures.sources.selfplay import layout
from figures.sources.selfplay.batches import COSTS, generations_of, read_batches, uncounted, unmetered

if TYPE_CHECKING:
    import pandas as pd

Member = tuple[str, str]  # environment and species
Entry = tuple[str, int, float, float]  # species, generation, skill and sigma


class Store(ABC):
    origin: str

    @abstractmethod
    def members(self) -> list[Member]: ...

    @abstractmethod
    def accepted(self, member: Member) -> Collection[int]:
        """The generations that a species has."""

    @abstractmethod
    def batches(self, members: Sequence[Member], costs: Collection[str] = ()) -> pd.DataFrame: ...

    @abstractmethod
    def losses(self, members: Sequence[Member]) -> pd.DataFrame: ...

    @abstractmethod
    def tournaments(self) -> list[str]: ...

    @abstractmethod
    def entries(self, tournament: str) -> dict[str, list[Entry]]:
        """A tournament's entries under the environment that it names, or under "" if it names none."""

    def generations(self, members: Sequence[Member], costs: Collection[str] = ()) -> pd.DataFrame:
        return generations_of(self.batches(members, costs), members)

    def environments(self) -> list[str]:
        return list(dict.fromkeys(environment for environment, _ in self.members() if environment))

    def select(self, environment: str | None, species: Sequence[str] = ()) -> list[Member]:
        """The named members. The environment's place may hold species, since it can be left out."""
        everyone = self.members()
        if environment and environment not in self.environments():
            names = [name.strip() for name in environment.split(",")]
            if not any(name in names for _, name in everyone):
                raise self.unknown_environment(environment)
            environment, species = None, [*names, *species]
        present = [member for member in everyone if environment in (None, member[0])]
        for name in species:
            if all(name != own for _, own in present):
                self.refuse_faults(f"{environment}_{name}")
                raise unknown("species", name, (own for _, own in present), self.origin)
        return [member for name in dict.fromkeys(species) for member in present if member[1] == name] or present

    def unknown_environment(self, environment: str) -> FiguresError:
        self.refuse_faults(environment)
        if os.sep in environment or os.path.isdir(environment):
            return FiguresError(
                f"{environment!r} is in the place of the environment. For a folder, write --data {environment}."
            )
        return unknown("environment", environment, self.environments(), self.origin)

    def refuse_faults(self, prefix: str = "") -> None:  # noqa: B027
        """Raise if a broken file may be what hides a name."""


class Tree(Store):
    def __init__(self, root: Path, monitor_db: Path | None = None) -> None:
        if monitor_db is not None and not monitor_db.is_file():
            raise FiguresError(f"{monitor_db}: no such monitoring database. Correct --monitor-db, or leave it out.")
        self.root, self.origin = root, str(root)
        places = [
            parent / "system_monitoring/monitoring.db" for parent in (root.absolute().parent, root.resolve().parent)
        ]
        self.database = monitor_db or next((place for place in places if place.exists()), places[0])
        self.lineages = layout.read_lineages(root)

    def members(self) -> list[Member]:
        return list(dict.fromkeys((lineage.environment, lineage.species) for lineage in self.lineages))

    def lineage(self, member: Member) -> layout.Lineage:
        found = [lineage for lineage in self.lineages if (lineage.environment, lineage.species) == member]
        if len(found) > 1:
            raise FiguresError(
                f"{found[0].info} and {found[1].info} both describe {member[1]!r} in {member[0]!r}. "
                "Move one folder away, or give its species another name."
            )
        if found[0].fault:
            raise FiguresError(found[0].fault)
        return found[0]

    def refuse_faults(self, prefix: str = "") -> None:
        for lineage in self.lineages:
            if lineage.fault and not lineage.environment and lineage.folder.name.startswith(prefix):
                raise FiguresError(lineage.fault)

    def accepted(self, member: Member) -> Collection[int]:
        return self.lineage(member).generations

    def batches(self, members: Sequence[Member], costs: Collection[str] = ()) -> pd.DataFrame:
        return read_batches(tuple(map(self.lineage, members)), tuple(sorted(costs)), self.database)

    def cost_files(self, members: Sequence[Member], costs: Collection[str] = ()) -> list[Path]:
        """The files that `batches` reads."""
        files = []
        for lineage in map(self.lineage, members):
            folders = [folder for batch in uncounted(lineage, costs) for folder in lineage.replay_folders(batch)]
            files += [lineage.info, *(path for folder in folders for path in sorted(folder.glob("*.json")))]
            if unmetered(lineage, costs):
                files += [path for path in (self.database, Path(f"{self.database}-wal")) if path.exists()]
        return files

    def losses(self, members: Sequence[Member]) -> pd.DataFrame:
        return joined("losses", (_read_losses(self.lineage(member)) for member in members))

    def tournaments(self) -> list[str]:
        return [path.stem for path in sorted(self.root.glob("tournaments/*.json")) if not path.name.startswith(".")]

    def tournament_file(self, tournament: str) -> Path:
        return self.root / "tournaments" / f"{tournament}.json"

    def entries(self, tournament: str) -> dict[str, list[Entry]]:
        return {"": read_tournament(self.tournament_file(tournament))}


def read_tournament(path: Path) -> list[Entry]:
    rows = read_json(path)
    if not isinstance(rows, list) or not rows:
        raise FiguresError(f"{path}: not a list of [species, generation, mu, sigma] entries. Run the tournament again.")
    entries: dict[tuple[str, int], Entry] = {}
    for index, row in enumerate(rows, start=1):
        shaped = isinstance(row, list) and len(row) == 4 and isinstance(row[0], str)
        numbers = [value for value in map(as_number, row[1:] if shaped else ()) if value is not None]
        if len(numbers) != 3 or not all(abs(value) < 1e30 for value in numbers) or numbers[0] % 1 or numbers[2] < 0:
            raise FiguresError(
                f"{path}, entry {index}: {row!r:.80} is not [species, generation, mu, sigma]. Correct it."
            )
        player = row[0], int(numbers[0])
        if player in entries:
            raise FiguresError(f"{path}, entry {index}: {player[0]}-{player[1]} is rated twice. Remove one entry.")
        entries[player] = (*player, numbers[1], numbers[2])
    return list(entries.values())


@read_once
def _read_losses(lineage: layout.Lineage) -> pd.DataFrame:
    rows = []
    files = lineage.model_files()
    for generation, model, path in files:
        record = read_json(path)
        if not isinstance(record, dict) or not isinstance(record.get("eval_stats"), list):
            raise FiguresError(f"{path}: 'eval_stats' is missing or not a list. Restore the trainer's file.")
        shared = {"environment": lineage.environment, "species": lineage.species, "generation": generation}
        shared |= {"model": model, "best_iteration": as_number(record.get("best_iteration"))}
        for index, stat in enumerate(record["eval_stats"], start=1):
            if not _is_evaluation(stat):
                raise FiguresError(
                    f"{path}, eval_stats entry {index}: not {{dataset, metric, iteration, value}}. Correct it."
                )
            rows.append(shared | {key: stat[key] for key in ("dataset", "metric", "iteration", "value")})
    have = {(generation, model) for generation, model, _ in files}
    missing = [f"{m} {g}" for g in lineage.generations[1:] for m in ("value", "policy") if (g, m) not in have]
    if missing:
        notify(f"{lineage.folder}/models has no file for these models and generations: {listing(missing)}.")
    return tidy("losses", rows)


def _is_evaluation(stat: Any) -> bool:
    return (
        isinstance(stat, dict)
        and all(isinstance(stat.get(key), str) for key in ("dataset", "metric"))
        and all(as_number(stat.get(key)) is not None for key in ("iteration", "value"))
    )


@read_once
def _read_table(name: str, path: Path) -> pd.DataFrame:
    from figures.sources.sheet import read_tidy

    return read_tidy(name, path)


class Tables(Store):
    """Collated tables, as files or DataFrames. Each is read when it is first needed."""

    def __init__(self, sources: Mapping[str, Path | pd.DataFrame], origin: str) -> None:
        self.sources, self.origin = sources, origin
        self._read: dict[str, pd.DataFrame] = {}

    def table(self, name: str) -> pd.DataFrame:
        from figures.sources.sheet import read_tidy

        if name not in self.sources:
            raise FiguresError(
                f"{self.origin}: there is no {name} table. Add {name}.csv; `figures collate` writes one."
            )
        if name not in self._read:
            source = self.sources[name]
            self._read[name] = _read_table(name, source) if isinstance(source, Path) else read_tidy(name, source)
        return self._read[name]

    def files(self, *names: str) -> list[Path]:
        sources = (self.sources.get(name) for name in (self._roster, *names))
        return [source for source in sources if isinstance(source, Path)]

    @cached_property
    def _roster(self) -> str:
        return next((name for name in ("generations", "batches", "losses") if name in self.sources), "generations")

    def _of(self, name: str, members: Sequence[Member]) -> pd.DataFrame:
        table = self.table(name)
        return joined(name, (table[(table["environment"] == e) & (table["species"] == s)] for e, s in members))

    def members(self) -> list[Member]:
        table = self.table(self._roster)
        if table.empty:
            raise FiguresError(f"{self.origin}: the {self._roster} table has no rows. Collate the tree again.")
        pairs = dict.fromkeys(zip(table["environment"], table["species"], strict=True))
        return sorted(pairs, key=lambda member: natural_key("\0".join(member)))

    def accepted(self, member: Member) -> Collection[int]:
        return [int(generation) for generation in self.generations([member])["generation"]]

    def batches(self, members: Sequence[Member], costs: Collection[str] = ()) -> pd.DataFrame:
        return self._of("batches", members)

    def generations(self, members: Sequence[Member], costs: Collection[str] = ()) -> pd.DataFrame:
        if "generations" not in self.sources and "batches" in self.sources:
            return super().generations(members, costs)
        table = self._of("generations", members)
        for cost in COSTS:
            if ((table[cost] < 0) | (table[cost] == float("inf"))).any():
                raise FiguresError(
                    f"{self.origin}: the generations table has a negative or endless {cost}. Correct it."
                )
            steps = table.sort_values("generation").groupby(["environment", "species"], observed=True)[cost].diff()
            for row in table.loc[steps.index[steps < 0][:1]].itertuples():
                notify(
                    f"{self.origin}: {cost} falls at generation {row.generation:.0f} of {row.species}, but must be cumulative."
                )
        return table

    def losses(self, members: Sequence[Member]) -> pd.DataFrame:
        return self._of("losses", members)

    def tournaments(self) -> list[str]:
        return sorted(set(self.table("ratings")["tournament"])) if "ratings" in self.sources else []

    def entries(self, tournament: str) -> dict[str, list[Entry]]:
        table = self.table("ratings")
        entries: dict[str, list[Entry]] = {}
        for row in table[table["tournament"] == tournament].itertuples():
            if row.sigma < 0:
                raise FiguresError(
                    f"{self.origin}: the ratings table has a negative sigma for {row.species}. Correct it."
                )
            entries.setdefault(row.environment, []).append((row.species, int(row.generation), row.skill, row.sigma))
        return entries


def open_store(data: Any = None, monitor_db: Path | None = None) -> Tree | Tables:
    """`data` is a folder, a mapping of table names to DataFrames, one DataFrame, or None for the default root."""
    if data is None or isinstance(data, str | Path):
        root = layout.locate_root(None if data is None else Path(data))
        if layout.holds_tree(root):
            return Tree(root, monitor_db)
        files = {name: path for name in layout.TABLE_NAMES if (path := layout.table_file(root, name))}
        return Tables(files, str(root))
    if isinstance(data, Mapping):
        for name in data:
            if name not in layout.TABLE_NAMES:
                raise unknown("table", name, layout.TABLE_NAMES)
        return Tables(data, "the tables given")
    telltales = {"batch": "batches", "iteration": "losses", "cpu_seconds": "generations", "skill": "ratings"}
    tables = {name: data for column, name in telltales.items() if column in data.columns}
    return Tables(tables or {"generations": data}, "the DataFrame")
