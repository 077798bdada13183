"""One interface to self-play data, whether it is a raw tree or collated tables."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from figures.errors import FiguresError, unknown
from figures.sources.selfplay.batches import generations_of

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
        error = unknown("environment", environment, self.environments(), self.origin)
        hint = " If it is an option's second value, join the two with a comma." * ("Did you mean" not in str(error))
        return FiguresError(f"{error}{hint}")

    def refuse_faults(self, prefix: str = "") -> None:  # noqa: B027
        """Raise if a broken file may be what hides a name."""
