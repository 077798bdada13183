"""What the builders that read training logs share: finding, naming and selecting runs."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from figures.builders.options import Data, Options, option, options_of, pairs, pattern_of, resolve_keys
from figures.errors import FiguresError, listing, notify, unknown
from figures.files import natural_key
from figures.sources.logs.run import Run

if TYPE_CHECKING:
    import pandas as pd

SHOWN_NAME = "shown_name"  # the one config key that freezing keeps, for an output that lists its runs
_GROUP = "Choosing runs"
_COLUMN_ROLES = ("method", "task", "seed", "run", "metric", "value", "step", "wall_time")
_STEP_LABELS = {"episode": "Episodes", "epoch": "Epochs", "iter": "Iterations", "itr": "Iterations", "frame": "Frames"}


@dataclass(frozen=True, kw_only=True)
class RunSelection(Options):
    paths: tuple[Data, ...] = option(
        (), "Folders or files of logs, collated tables, or wandb://ENTITY/PROJECT.", positional=True, metavar="PATH"
    )
    pattern: str | None = option(None, "How paths name runs, such as '{task}/{method}/{seed}'.", group=_GROUP)
    method_key: tuple[str, ...] = option((), "Config keys whose values name the method.", metavar="KEY", group=_GROUP)
    task_key: tuple[str, ...] = option((), "Config keys whose values name the task.", metavar="KEY", group=_GROUP)
    column: tuple[str, ...] = option(
        (), "A table's column for a role, such as method=Agent.", metavar="ROLE=NAME", group=_GROUP
    )
    method: tuple[str, ...] = option((), "Keep these methods, in this order; globs work.", metavar="NAME", group=_GROUP)
    task: tuple[str, ...] = option((), "Keep these tasks, in this order; globs work.", metavar="NAME", group=_GROUP)
    where: tuple[str, ...] = option((), "Keep runs with this config value or seed.", metavar="KEY=VALUE", group=_GROUP)
    match: str | None = option(None, "Keep runs whose name has this regular expression.", metavar="REGEX", group=_GROUP)
    exclude: str | None = option(
        None, "Drop runs whose name has this regular expression.", metavar="REGEX", group=_GROUP
    )
    tag: tuple[str, ...] = option((), "Keep runs with any of these W&B tags.", group=_GROUP)
    group: tuple[str, ...] = option((), "Keep runs in any of these W&B groups.", group=_GROUP)
    state: tuple[Literal["finished", "failed", "unfinished"], ...] = option(
        (), "Keep runs in these states.", group=_GROUP
    )
    relabel: tuple[str, ...] = option((), "Rename a method or task.", metavar="OLD=NEW", group=_GROUP)
    overlap: Literal["last", "keep"] = option(
        "last", "Where a resumed run repeats steps, the later start wins, or every point is kept.", group=_GROUP
    )

    column_roles: ClassVar[tuple[str, ...]] = _COLUMN_ROLES

    def validate(self) -> None:
        super().validate()
        for role, _ in self.columns:
            if role not in self.column_roles:
                raise unknown("--column role", role, self.column_roles)
        pairs(self.where, "where", "KEY=VALUE")
        pairs(self.relabel, "relabel", "OLD=NEW")
        for name in ("match", "exclude"):
            pattern_of(getattr(self, name) or "", name)

    @property
    def columns(self) -> tuple[tuple[str, str], ...]:
        return tuple(pairs(self.column, "column", "ROLE=NAME"))

    def log_sources(self) -> Sequence[Any]:
        if not self.paths:
            raise FiguresError("Name the logs to read: a folder of runs, a table, or wandb://ENTITY/PROJECT.")
        return self.paths

    def wanted_tags(self) -> Sequence[str]:
        return self.tag

    def _narrowed(self, sources: Sequence[Any]) -> list[Any]:
        """Hosted projects are filtered before they are fetched."""
        from figures.sources.hosted.address import narrowed

        return [narrowed(s, self.wanted_tags(), self.group) if isinstance(s, str) else s for s in sources]

    def log_files(self, sources: Sequence[Any] | None = None) -> list[Path]:
        from figures.sources.logs.loading import files_of

        return files_of(self._narrowed(self.log_sources() if sources is None else sources), self.columns)

    def all_runs(self, sources: Sequence[Any] | None = None, *, required: bool = True) -> list[Run]:
        """Named but not selected, with every logged point."""
        from figures.sources.logs.axes import recounted
        from figures.sources.logs.identity import identify
        from figures.sources.logs.loading import load, require_runs

        sources = self._narrowed(self.log_sources() if sources is None else sources)
        runs, base = load(sources, self.columns)
        if required or not runs:
            require_runs(runs, sources)
        identify(runs, base, self.pattern, self.method_key, self.task_key)
        step = dict(self.columns).get("step")
        return recounted(runs, step) if step else runs

    def selected(self, runs: list[Run]) -> list[Run]:
        names = {role: list(dict.fromkeys(getattr(run, role) for run in runs)) for role in ("method", "task")}
        renamed = dict(_rename(item, [*names["method"], *names["task"]]) for item in self.relabel)
        runs = self._filtered(runs)
        ranks = {role: _ranks(role, getattr(self, role), names[role], renamed) for role in names}
        runs = [run for run in runs if run.method in ranks["method"] and run.task in ranks["task"]]
        if not runs:
            raise FiguresError("No run passes all the filters. `figures inspect` shows the runs that there are.")
        runs.sort(key=lambda run: (ranks["method"][run.method], ranks["task"][run.task], natural_key(run.seed)))
        return [
            replace(run, method=renamed.get(run.method, run.method), task=renamed.get(run.task, run.task))
            for run in runs
        ]

    def _filtered(self, runs: list[Run]) -> list[Run]:
        from figures.sources.logs.config import lookup

        conditions: dict[str, list[str]] = {}
        for key, value in pairs(self.where, "where", "KEY=VALUE"):
            conditions.setdefault(key, []).append(value)
            if key != "seed" and all(lookup(run.config, key) is None for run in runs):
                raise unknown("config key", key, (name for run in runs for name in run.config))
        keep, drop = pattern_of(self.match or "", "match"), pattern_of(self.exclude or "(?!)", "exclude")

        def passes(run: Run) -> bool:
            values = {key: run.seed if key == "seed" else lookup(run.config, key) for key in conditions}
            return (
                all(any(_equal(values[key], one) for one in wanted) for key, wanted in conditions.items())
                and any(keep.search(name) for name in (run.name, run.title))
                and not any(drop.search(name) for name in filter(None, (run.name, run.title)))
                and (not self.tag or bool(run.all_tags & set(self.tag)))
                and (not self.group or run.config.get("wandb.group") in self.group)
                and (not self.state or (run.state or "finished") in self.state)
            )

        return list(filter(passes, runs))

    def runs(self) -> list[Run]:
        return self.selected(self.all_runs())

    def resolved(self, run: Run, metrics: Collection[str] | None = None) -> Run:
        """The run with only these metrics, and its overlaps dealt with."""
        curves = {
            m: c.resolved() if self.overlap == "last" else c
            for m, c in run.curves.items()
            if metrics is None or m in metrics
        }
        summary = {metric: value for metric, value in run.summary.items() if metrics is None or metric in metrics}
        return replace(run, curves=curves, summary=summary, started=start_of(run))

    def with_metrics(self, runs: Sequence[Run], metrics: Mapping[str, Sequence[str]]) -> list[Run]:
        """The runs that have any of these metrics, resolved, with a notice for all that is wrong with them."""
        from figures.sources.logs.audit import notice_findings
        from figures.sources.logs.axes import notice_better_axis

        names = {name for own in metrics.values() for name in own}
        having = [run for run in runs if names & {*run.metrics}]
        notice_findings([run for run in runs if names & {*run.metrics} or not run.metrics], names)
        notice_better_axis(having, sorted(names))
        if lacking := [run.name for run in runs if run.metrics and not names & {*run.metrics}]:
            notify(f"Left out for lack of {listing(metrics, 3)}: {listing(lacking)}.")
        return [self.resolved(run, names) for run in having]

    def frozen_runs(self, runs: Sequence[Run]) -> dict[str, Any]:
        """Options that read these runs, already selected, from tables with no path, config or host name in them."""
        from figures.sources.logs.tidy import tables_of

        bare = [
            replace(
                run,
                name=f"run{index}",
                title="",
                source="",
                config={key: value for key, value in run.config.items() if key == SHOWN_NAME},
            )
            for index, run in enumerate(runs, start=1)
        ]
        tables = {f"{name}.csv": table for name, table in tables_of(bare).items()}
        orders = {"method": list(dict.fromkeys(run.method for run in runs)), "task": self.task_order(runs)}
        return dict.fromkeys(options_of(RunSelection)) | {"paths": [tables], "overlap": self.overlap} | orders

    def task_order(self, runs: Sequence[Run]) -> list[str]:
        tasks = sorted({run.task for run in runs}, key=natural_key)
        renamed = dict(item.rpartition("=")[::2] for item in self.relabel)
        chosen = [
            task
            for wanted in self.task
            for task in tasks
            if task == renamed.get(wanted, wanted) or fnmatchcase(task, wanted)
        ]
        return list(dict.fromkeys([*chosen, *tasks]))


def _rename(item: str, names: Sequence[str]) -> tuple[str, str]:
    """Names can hold `=` themselves, as in `lr=0.1`."""
    old = next((name for name in sorted(names, key=len, reverse=True) if item.startswith(f"{name}=")), None)
    if old is None:
        raise unknown("method or task to relabel", item.partition("=")[0], names)
    return old, item[len(old) + 1 :]


def _ranks(role: str, wanted: Sequence[str], names: Sequence[str], renamed: Mapping[str, str]) -> dict[str, int]:
    names = sorted(names, key=natural_key)
    chosen: list[str] = [] if wanted else names
    for one in wanted:
        found = [name for name in names if one in (name, renamed.get(name))] or [
            name for name in names if fnmatchcase(name, one)
        ]
        if not found:
            raise unknown(role, one, names)
        chosen += found
    return {name: rank for rank, name in enumerate(dict.fromkeys(chosen))}


def _equal(value: Any, typed: str) -> bool:
    try:
        return float(value) == float(typed)
    except (TypeError, ValueError):
        return str(value).casefold() == typed.casefold()


def start_of(run: Run) -> float | None:
    import numpy as np

    times = [run.started, *(np.fmin.reduce(curve.wall_time) for curve in run.curves.values())]
    return min((float(time) for time in times if time is not None and time == time), default=None)


def step_label(runs: Sequence[Run]) -> str:
    """What the step column counts, if its name says so and all runs agree."""
    labels = {
        next((text for word, text in _STEP_LABELS.items() if word in run.step_name.lower()), "Steps") for run in runs
    }
    return labels.pop() if len(labels) == 1 else "Steps"


def collated(selection: RunSelection, metrics: Sequence[str] = ()) -> dict[str, pd.DataFrame]:
    from figures.sources.logs.metrics import all_metrics, matching
    from figures.sources.logs.tidy import tables_of

    runs = selection.runs()
    everything = all_metrics(runs)
    names = {name: [name] for wanted in metrics for name in matching(wanted, everything)} or {
        m: [m] for m in everything
    }
    selection.with_metrics(runs, names)
    return tables_of([selection.resolved(run, names) for run in runs])


def load_runs(*paths: Any, metric: str | Sequence[str] = (), **selection: Any) -> dict[str, pd.DataFrame]:
    """The `curves` and `runs` tables of any logs. Takes the options of `figures collate`, such as `pattern`."""
    chosen = RunSelection(paths=paths, **resolve_keys(RunSelection, selection))
    return collated(chosen, [metric] if isinstance(metric, str) else metric)
