"""What the builders that read training logs share: finding, naming and selecting runs."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, get_args

from figures.builders.core.options import Data, Options, option, options_of, pairs, pattern_of, resolve_keys
from figures.builders.shared.step_scales import Scale, parse_scales, scales_by_method
from figures.builders.shared.wording import metric_label
from figures.errors import FiguresError, Notice, notify, report, unknown
from figures.fields import Condition
from figures.io.cluster import reading_on
from figures.labels import meet
from figures.runs import Run, RunSet, grouped
from figures.sources.logs.averaged import refuse_pooling, with_averages_marked
from figures.sources.logs.formulas import as_logged, with_formulas
from figures.sources.logs.layout.infer_metric import is_a_score
from figures.sources.logs.layout.model import INDEX, ColumnMeaning, Layout
from figures.sources.logs.layout.vocabulary import IDENTITY, STEP_UNITS, unit_counted
from figures.sources.logs.measuring import Measured as Measured
from figures.sources.logs.measuring import measure, only_metrics, runs_with, with_scaled_steps
from figures.sources.logs.selecting import Filters, Names, select, tasks_in_order
from figures.sources.logs.starts import with_starts_apart

if TYPE_CHECKING:
    import pandas as pd

    from figures.sources.logs.understanding import Logs, Request
    from figures.sources.logs.wanted import Wanted

SHOWN_NAME = "shown_name"  # the one config key that freezing keeps, for an output that lists its runs
_NAMING, _CHOOSING = "Naming runs", "Choosing runs"
_COLUMN_ROLES = (*IDENTITY, "episode", "metric", "value", "step", "wall_time", "setting", "std", "sem", "others")
# These count something that lasts a number of steps, so `--step-scale` makes steps of them.
_COUNTS = frozenset(STEP_UNITS.values()) - {"Frames", "Steps"}
_EVERY_NAME = "*"  # as a bare --lower-is-better is, which asks for no metric


@dataclass(frozen=True, kw_only=True)
class RunSelection(Options):
    paths: tuple[Data, ...] = option(
        (),
        "Logs or collated tables: folders, files, archives, URLs such as s3://BUCKET/runs, or wandb://ENTITY/PROJECT.",
        positional=True,
        metavar="PATH",
        arrays=True,
    )
    pattern: str | None = option(
        None, "How paths name runs, such as '{task}/{method}_lr{lr}/{seed}'; | parts several shapes.", group=_NAMING
    )
    layout: Path | None = option(
        None, "A layout that `figures inspect --write-layout` saved.", metavar="FILE", group=_NAMING
    )
    fields: Data | None = option(
        None, "A table of further fields; its first column names methods, tasks or runs.", metavar="FILE", group=_NAMING
    )
    method_key: tuple[str, ...] = option((), "Fields whose values name the method.", metavar="FIELD", group=_NAMING)
    task_key: tuple[str, ...] = option((), "Fields whose values name the task.", metavar="FIELD", group=_NAMING)
    column: tuple[str, ...] = option(
        (), "A table's column for a role, such as method=Agent.", metavar="ROLE=NAME", group=_NAMING
    )
    relabel: tuple[str, ...] = option((), "Rename a method or task; globs work.", metavar="OLD=NEW", group=_NAMING)
    method: tuple[str, ...] = option(
        (), "Keep these methods, in this order; globs work.", metavar="NAME", group=_CHOOSING
    )
    task: tuple[str, ...] = option((), "Keep these tasks, in this order; globs work.", metavar="NAME", group=_CHOOSING)
    exclude_method: tuple[str, ...] = option((), "Drop these methods; globs work.", metavar="NAME", group=_CHOOSING)
    exclude_task: tuple[str, ...] = option((), "Drop these tasks; globs work.", metavar="NAME", group=_CHOOSING)
    where: tuple[str, ...] = option(
        (), "Keep runs whose field passes this, such as seed=1 or 'lr<1e-3'.", metavar="FIELD=VALUE", group=_CHOOSING
    )
    match: str | None = option(
        None, "Keep runs whose name has this regular expression.", metavar="REGEX", group=_CHOOSING
    )
    exclude: str | None = option(
        None,
        "Drop runs whose name has this regular expression, or else such files within runs.",
        metavar="REGEX",
        group=_CHOOSING,
    )
    tag: tuple[str, ...] = option((), "Keep runs with any of these W&B tags.", group=_CHOOSING)
    group: tuple[str, ...] = option((), "Keep runs in any of these W&B groups.", group=_CHOOSING)
    state: tuple[Literal["finished", "failed", "unfinished", "pruned"], ...] = option(
        (), "Keep runs in these states.", group=_CHOOSING
    )
    overlap: Literal["last", "keep", "split"] = option(
        "last",
        "Where a run repeats steps, the later start wins, every point is kept, or each start from the beginning is a run.",
        group=_CHOOSING,
    )
    step_scale: tuple[str, ...] = option(
        (),
        "Multiply every step by N, such as the steps between evaluations; N+M then adds M, and METHOD=N scales one method.",
        metavar="N",
        group=_NAMING,
    )

    column_roles: ClassVar[tuple[str, ...]] = _COLUMN_ROLES
    defaults_to_the_headline: ClassVar[bool] = False  # without `metric`, it uses that one and not all

    def validate(self) -> None:
        super().validate()
        for role, name in self.named_columns:
            if role not in self.column_roles:
                raise unknown("--column role", role, self.column_roles)
            if role == "others" and name not in get_args(ColumnMeaning):
                raise unknown("meaning for --column others", name, get_args(ColumnMeaning))
        for condition in self.where:
            Condition.parse(condition)
        pairs(self.relabel, "relabel", "OLD=NEW")
        parse_scales(self.step_scale)
        for name in ("match", "exclude"):
            pattern_of(getattr(self, name) or "", name)

    @property
    def named_columns(self) -> tuple[tuple[str, str], ...]:
        return tuple(pairs(self.column, "column", "ROLE=NAME"))

    def log_sources(self) -> Sequence[Any]:
        if not self.paths:
            raise FiguresError("Name the logs to read: a folder of runs, a table, or wandb://ENTITY/PROJECT.")
        return self.paths

    def wanted_tags(self) -> Sequence[str]:
        return self.tag

    def side_tags(self) -> Sequence[str]:
        """Those of a comparison's sides, whose runs are meant to differ."""
        return ()

    def _narrowed(self, sources: Sequence[Any] | None) -> list[Any]:
        """Hosted projects are filtered before they are fetched."""
        from figures.sources.hosted.address import narrowed

        sources = self.log_sources() if sources is None else sources
        return [narrowed(one, self.wanted_tags(), self.group) if isinstance(one, str) else one for one in sources]

    def _request(self) -> Request:
        from figures.sources.logs.understanding import Request

        given = Layout(self.pattern or "", self.column, self.method_key, self.task_key)
        request = Request(given, self.layout, self.fields, sides=self.side_tags())
        if not self.exclude or self.overlap == "split":  # it may name one start of a run, which has no name yet
            return request
        return replace(request, exclude=pattern_of(self.exclude, "exclude"))

    def log_files(self, sources: Sequence[Any] | None = None) -> list[Path]:
        return self._request().files(self._narrowed(sources))

    def wanted_metrics(self) -> Wanted | None:
        """The curves to hold in memory, or None for all. Any option of a builder's own may name one, as `x` does."""
        from figures.sources.logs.wanted import Wanted

        metrics = getattr(self, "metric", ())
        if not metrics and not self.defaults_to_the_headline:
            return None
        texts = []
        for name in options_of(type(self)).keys() - options_of(RunSelection).keys():
            value = getattr(self, name)
            texts += [one for one in (value if isinstance(value, tuple) else [value]) if isinstance(one, str)]
        return Wanted(tuple(sorted({*metrics, *set(texts) - {_EVERY_NAME}})), headline=not metrics)

    def typed_metrics(self) -> tuple[str, ...]:
        """Those that may be formulas."""
        return getattr(self, "metric", ())

    def logs(self, sources: Sequence[Any] | None = None, *, required: bool = True) -> Logs:
        """Named but not selected, with every logged point of the wanted metrics."""
        return self.logs_with(self.wanted_metrics(), sources, required=required)

    def logs_with(self, wanted: Wanted | None, sources: Sequence[Any] | None = None, *, required: bool = True) -> Logs:
        from figures.sources.logs.understanding import understand

        # `load_runs` has no option of its own for the metrics, which settle what is read and how.
        metrics = getattr(self, "metric", wanted.patterns if wanted else ())
        if wanted:
            wanted = replace(wanted, patterns=tuple(sorted({*wanted.patterns, *map(as_logged, wanted.patterns)})))
        logged = tuple(map(as_logged, metrics))
        request = replace(self._request(), metrics=logged, wanted=wanted, choose=self._filtered)
        return understand(self._narrowed(sources), request, required=required)

    def runs(self, sources: Sequence[Any] | None = None) -> list[Run]:
        return self.runs_of(self.logs(sources))

    def runs_of(self, logs: Logs) -> list[Run]:
        logs.ask_of_the_folder()
        runs = self.selected(logs.runs)
        logs.ask_of(runs, tasks_are_chosen=bool(self.task))
        meet("tasks", (run.task for run in runs))  # an aggregate shows none of them
        report(Notice(logs.headline(runs), doubtful=False, kind="reading"))
        if "episode" in logs.layout.columns.names:
            notify("A run's value at an evaluation is the mean of its episodes.", doubtful=False, kind="caption")
        return runs

    def selected(self, found: RunSet) -> list[Run]:
        runs = self._filtered(found)
        for group in grouped(runs, lambda run: (run.method, run.task)).values():
            refuse_pooling(group)
        return self.scaled(with_formulas(runs, self.typed_metrics()))

    def _filtered(self, found: RunSet) -> list[Run]:
        filters = Filters(
            tuple(map(Condition.parse, self.where)),
            pattern_of(self.match, "match") if self.match else None,
            pattern_of(self.exclude, "exclude") if self.exclude else None,
            self.tag,
            self.group,
            self.state,
        )
        if self.overlap == "split":
            found = with_starts_apart(found, as_methods="run" in self.method_key)
        methods, tasks = Names(self.method, self.exclude_method), Names(self.task, self.exclude_task)
        return select(with_averages_marked(found, filters.admit), methods, tasks, filters, self.relabel)

    def scaled(self, runs: Sequence[Run]) -> list[Run]:
        scales = scales_by_method(self.step_scale, runs)
        return [_scaled(run, scales[run.method]) if run.method in scales else run for run in runs]

    def measured(self, runs: Sequence[Run], wanted: Sequence[str], *, curves_only: bool = False) -> Measured:
        """The metrics that were asked for, or else each task's headline metric."""
        pinned = self._request().starting_layout(self.paths)
        return measure(runs, wanted, pinned.metrics, curves_only=curves_only)

    def resolved(self, run: Run, metrics: Collection[str] | None = None) -> Run:
        return only_metrics(run, metrics, keep_overlaps=self.overlap == "keep")

    def with_metrics(self, runs: Sequence[Run], metrics: Mapping[str, Sequence[str]]) -> list[Run]:
        """The runs that have any of these metrics, resolved, with a notice for all that is wrong with them."""
        layout = self._request().starting_layout(self.paths)
        if self.step_scale:
            layout = replace(layout, step="")  # it names the axis as it was logged
        return runs_with(runs, metrics, layout, keep_overlaps=self.overlap == "keep", budget=getattr(self, "at", None))

    def frozen_runs(self, runs: Sequence[Run]) -> dict[str, Any]:
        """Options that read these runs, already selected, from tables with no path, config or host name in them."""
        from figures.sources.logs.tidy import anonymous_tables

        asked = [*self.method_key, *self.task_key, *(Condition.parse(text).key for text in self.where)]
        tables = anonymous_tables(runs, fields=asked, config=[SHOWN_NAME])
        has_episodes = "episode" in self._request().starting_layout(self.paths).columns.names
        return dict.fromkeys(options_of(RunSelection)) | {
            "column": [f"episode={INDEX}"] if has_episodes else None,  # for the caption; the tables hold the means
            "paths": [{f"{name}.csv": table for name, table in tables.items()}],
            "overlap": self.overlap,
            "method": list(dict.fromkeys(run.method for run in runs)),
            "task": self.task_order(runs),
        }

    def task_order(self, runs: Sequence[Run]) -> list[str]:
        return tasks_in_order(runs, self.task, self.relabel)


def _scaled(run: Run, scale: Scale) -> Run:
    becomes_steps = not run.step_name or _step_label(run.step_name) in _COUNTS
    return with_scaled_steps(replace(run, step_name="step") if becomes_steps else run, *scale)


def with_lost_runs(having: Sequence[Run], launched: Sequence[Run]) -> list[Run]:
    """The runs that have a metric, then those that should have it too, emptied, so that they can be counted.

    A run, a task or a method that logs only other metrics measures something else, and an attempt whose seed was
    run again is no loss.
    """
    names, seeds = {run.name for run in having}, {(run.method, run.task, run.seed) for run in having if run.seed}
    methods, tasks = {run.method for run in having}, {run.task for run in having}
    usual = {metric for run in launched if run.name in names for metric in run.metrics}
    groups, end = {(run.method, run.task) for run in having}, max((run.last_step for run in having), default=0)
    lost = []
    for run in launched:
        if run.name in names or (run.method, run.task, run.seed) in seeds:
            continue
        if (run.method, run.task) not in groups and run.state != "failed" and 0 < end <= run.last_step:
            continue  # it ran to the end, and none of its group has the metric
        known = run.method in methods, run.task in tasks
        # One seed among others may have got no further than logging a loss.
        could_be_lost = bool(run.seed and seeds) and not any(map(is_a_score, run.metrics))
        measures_otherwise = bool(run.metrics) and usual.isdisjoint(run.metrics) and not could_be_lost
        if run.state == "failed" or (all(known) and not measures_otherwise) or (any(known) and not run.metrics):
            lost.append(replace(run, curves={}, summary={}))
    return [*having, *lost]


def step_label(runs: Sequence[Run]) -> str:
    """What the step column counts, if its name says so and all runs agree."""
    labels = {_step_label(name) for name in {run.step_name for run in runs}}
    return labels.pop() if len(labels) == 1 else "Steps"


def counted_unit(runs: Sequence[Run]) -> str:
    """As in "bins of 10 episodes"."""
    label = step_label(runs)
    return label.lower() if label in STEP_UNITS.values() and label.endswith("s") else "steps"


def _step_label(name: str) -> str:
    return (unit_counted(name) or metric_label(name)) if name else "Steps"


def collated(selection: RunSelection, metrics: Sequence[str] = ()) -> dict[str, pd.DataFrame]:
    from figures.sources.logs.metrics import all_metrics, matching
    from figures.sources.logs.tidy import tables_of
    from figures.sources.logs.wanted import Wanted

    runs = selection.runs_of(selection.logs_with(Wanted(tuple(metrics)) if metrics else None))
    runs = with_formulas(runs, metrics)
    names = all_metrics(runs)
    if metrics:
        names = [name for wanted in metrics for name in matching(wanted, names)]
    selection.with_metrics(runs, {name: [name] for name in names})  # for its notices
    return tables_of([selection.resolved(run, names) for run in runs])


def load_runs(
    *paths: Any, metric: str | Sequence[str] = (), executor: Any = None, cluster: Any = None, **selection: Any
) -> dict[str, pd.DataFrame]:
    """The `curves` and `runs` tables of any logs. Takes the options of `figures collate`, such as `pattern`."""
    chosen = RunSelection(paths=paths, **resolve_keys(RunSelection, selection))
    with reading_on(executor), reading_on(cluster):
        return collated(chosen, [metric] if isinstance(metric, str) else metric)
