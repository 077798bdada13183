"""A run in memory. Plain arrays, so that reading and auditing logs needs no pandas."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

NO_TASK = "default"


def with_configured_tags(tags: Iterable[str], config: Mapping[str, Any]) -> set[str]:
    """Some trainers keep their tags in the config."""
    configured = config.get("wandb_tags") or []
    return {*tags, *map(str, configured if isinstance(configured, list) else [configured])}


class Finding(NamedTuple):
    kind: str
    text: str


@dataclass(frozen=True)
class Curve:
    """One metric's points in the order logged. `restarts` holds the positions at which a resumed run began again."""

    step: NDArray[np.float64]
    value: NDArray[np.float64]
    wall_time: NDArray[np.float64]
    restarts: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.step)

    def take(self, which: Any) -> Curve:
        return Curve(self.step[which], self.value[which], self.wall_time[which])

    def then(self, later: Curve) -> Curve:
        import numpy as np

        return Curve(
            np.r_[self.step, later.step],
            np.r_[self.value, later.value],
            np.r_[self.wall_time, later.wall_time],
            (*self.restarts, len(self), *(len(self) + position for position in later.restarts)),
        )

    def resolved(self) -> Curve:
        """From its first step on, the later start wins."""
        if not self.restarts:
            return self
        import numpy as np

        keep, cutoff = np.ones(len(self), bool), np.inf
        for start, end in reversed(list(pairwise([0, *self.restarts, len(self)]))):
            keep[start:end] = self.step[start:end] < cutoff
            cutoff = min(cutoff, self.step[start])
        return self.take(keep)


@dataclass
class Run:
    """What a source found. It may leave method, task and seed blank, to be inferred from the config and the path."""

    name: str = ""  # a source sets this only where one file holds several runs
    method: str = ""
    task: str = ""
    seed: str = ""
    state: str = ""  # finished, failed, unfinished, or blank where the format does not say
    title: str = ""  # the name that the run's logger shows
    tags: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    summary: dict[str, float] = field(default_factory=dict)
    curves: dict[str, Curve] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    source: str = ""
    step_name: str = ""
    started: float | None = None
    place: str = ""  # the part of the name that is a path
    uid: str = ""  # shared by the folders of a resumed run

    def add(
        self,
        metric: str,
        steps: ArrayLike,
        values: ArrayLike,
        wall_times: ArrayLike | None = None,
        *,
        appended: bool = False,
    ) -> None:
        """Add a metric. In an `appended` log, a step that goes back means that the run was resumed."""
        import numpy as np

        step = np.asarray(steps, "float64")
        if len(step):
            times = np.full(len(step), np.nan) if wall_times is None else np.asarray(wall_times, "float64")
            restarts = tuple((np.flatnonzero(step[1:] < step[:-1]) + 1).tolist()) if appended else ()
            self.curves[metric] = Curve(step, np.asarray(values, "float64"), times, restarts)

    def curve(self, names: Iterable[str]) -> Curve | None:
        """The curve under the first of a quantity's names that this run logs."""
        return next((self.curves[name] for name in names if name in self.curves), None)

    def note(self, kind: str, text: str) -> None:
        self.findings.append(Finding(kind, text))

    @property
    def all_tags(self) -> set[str]:
        return with_configured_tags(self.tags, self.config)

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys([*self.curves, *self.summary]))
