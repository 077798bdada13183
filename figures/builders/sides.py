"""Two sides of a comparison, control and experiment, and their verdicts. `compare` and `report` share this."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from figures.builders.base import Builder
from figures.builders.options import option
from figures.builders.scores import Scoring
from figures.builders.wording import level_of
from figures.errors import FiguresError, counted, listing, notify, unknown
from figures.files import natural_key
from figures.sources.logs.metrics import fitting
from figures.sources.logs.run import Run
from figures.tables.rounding import percent

if TYPE_CHECKING:
    import pandas as pd

SIDES = ("control", "experiment")
Sides = dict[str, list[Run]]
Samples = Mapping[tuple[str, str], Sequence[Sequence[float]]]  # by group and metric: each side's scores


@dataclass(frozen=True, kw_only=True)
class TwoSided(Scoring, Builder):
    control: tuple[str, ...] = option(
        (), "The control's tags, folders or methods.", metavar="TAG", aliases=("-c", "--wandb-control-tag"), greedy=True
    )
    experiment: tuple[str, ...] = option(
        (),
        "The experiment's tags, folders or methods.",
        metavar="TAG",
        aliases=("-e", "--wandb-experiment-tag"),
        greedy=True,
    )
    fail_on_regression: bool = option(False, "Fail if any verdict is worse, or if nothing can be judged.")

    def side_sources(self) -> dict[str, list[Any]] | None:
        """Each side's own logs, where folders stand in for tags."""
        if not self.control and not self.experiment:
            only = self.paths[0] if len(self.paths) == 1 else None
            inner = (
                sorted(p for p in only.iterdir() if p.is_dir() and p.name[0] != ".")
                if isinstance(only, Path) and only.is_dir()
                else []
            )
            if len(self.paths) == 2:
                return {side: [source] for side, source in zip(SIDES, self.paths, strict=True)}
            if len(inner) == 2 and (first := next((p for p in inner if p.name.lower() in _CONTROL_NAMES), None)):
                return {"control": [first], "experiment": [path for path in inner if path != first]}
        if not self.control or not self.experiment:
            raise FiguresError(
                "Name both sides: --control TAG and --experiment TAG, or two folders with the control first."
            )
        for base in [*(path for path in self.paths if isinstance(path, Path)), Path()]:
            folders = {side: [base / name for name in getattr(self, side)] for side in SIDES}
            if all(os.path.exists(path) for paths in folders.values() for path in paths):
                return folders
        return None

    def side_labels(self) -> dict[str, str]:
        sources = self.side_sources()
        if sources is None or self.control:
            return {
                side: listing(Path(name).name if sources else name for name in getattr(self, side)) for side in SIDES
            }
        names = {side: own[0].name if isinstance(own[0], Path) else side for side, own in sources.items()}
        return names if len(set(names.values()) - {""}) == 2 else {side: side for side in SIDES}

    def inputs(self) -> list[Path]:
        sources = self.side_sources()
        return (
            self.log_files() if sources is None else [path for own in sources.values() for path in self.log_files(own)]
        )

    def wanted_tags(self) -> Sequence[str]:
        return self.tag or (() if self.side_sources() else (*self.control, *self.experiment))

    def sides(self) -> Sides:
        """Finished runs only."""
        sources = self.side_sources()
        sides = (
            self._tagged() if sources is None else {side: self._own_runs(side, own) for side, own in sources.items()}
        )
        self.check_directions([run for runs in sides.values() for run in runs])
        methods = [{run.method for run in runs} for runs in sides.values()]
        if sources is not None and sources["control"] == sources["experiment"]:
            notify("Both sides are the same runs, so there can be no difference.", doubtful=False)
        if sources is not None and len(methods[0]) == len(methods[1]) == 1 and methods[0] != methods[1]:
            # Two folders of one method each are meant to meet, whatever the methods are called.
            sides = {side: [replace(run, method="") for run in runs] for side, runs in sides.items()}
        if stopped := [f"{run.name} ({run.state})" for runs in sides.values() for run in runs if not _finished(run)]:
            notify(f"Unfinished runs are left out: {listing(stopped, 20)}.")
        return {side: list(filter(_finished, runs)) for side, runs in sides.items()}

    def _own_runs(self, side: str, sources: list[Any]) -> list[Run]:
        return [replace(run, name=f"{side}/{run.name}") for run in self.selected(self.all_runs(sources))]

    def _tagged(self) -> Sides:
        runs = self.runs()
        known = sorted({tag for run in runs for tag in run.all_tags})
        methods = list(dict.fromkeys(run.method for run in runs))
        named = {*self.control, *self.experiment}
        if named <= set(methods) and not named & set(known):
            return {
                side: [replace(run, method="") for run in runs if run.method in getattr(self, side)] for side in SIDES
            }
        if named & set(methods) and not named & set(known):
            raise unknown("method", min(named - set(methods)), methods)
        for side in SIDES:
            absent = [tag for tag in getattr(self, side) if tag not in known]
            if len(absent) == len(getattr(self, side)):
                raise unknown(f"{side} tag (no such folder either)", absent[0], known or methods)
            if absent:
                notify(f"No run has the tag {listing(absent)}.")
        sides = {side: [run for run in runs if run.all_tags & set(getattr(self, side))] for side in SIDES}
        both = {run.name for run in sides["control"]} & {run.name for run in sides["experiment"]}
        if both:
            notify(f"Runs with both tags are left out: {listing(sorted(both), 20)}.")
        return {side: [run for run in own if run.name not in both] for side, own in sides.items()}

    def grouped(self, sides: Sides, group_of: Callable[[Run], str]) -> dict[str, Sides]:
        groups: dict[str, Sides] = {}
        for side, runs in sides.items():
            for run in runs:
                groups.setdefault(group_of(run), {name: [] for name in SIDES})[side].append(run)
        groups = dict(sorted(groups.items(), key=lambda item: natural_key(item[0])))
        lonely = [f"{name} (no {side} run)" for name, own in groups.items() for side in SIDES if not own[side]]
        if lonely:
            notify(f"One-sided groups cannot be judged: {listing(lonely, 20)}.")
        return groups

    def curve_scores(self, own: Sides, metric: str) -> tuple[list[list[float]], str]:
        """Each side's scores by the rule, with NaN for a run that diverged."""
        # A side stands in for the method, so that unequal budgets are noticed.
        runs = [replace(run, method=side) for side in SIDES for run in own[side] if metric in run.metrics]
        if lacking := [run.name for side in SIDES for run in own[side] if runs and metric not in run.metrics]:
            notify(f"Left out for lack of {metric}: {listing(lacking)}.")
        diverged = {run.name: run for run in runs if self.diverged(run, [metric])}
        if diverged:
            notify(f"{metric} ends in NaN or infinity in {listing(diverged)}.")
        sound = [run for run in runs if run.name not in diverged]
        scored, rule = self.score_runs(sound, metric, [metric], called="value") if sound else ([], "")
        scored += [(run, math.nan) for run in diverged.values()]
        return [[value for run, value in scored if run.method == side] for side in SIDES], rule

    def verdicts(self, samples: Samples) -> pd.DataFrame:
        """One row for each group and metric that both sides have. The intervals hold together (Bonferroni)."""
        import numpy as np
        import pandas as pd

        from figures.stats.differences import Change, change

        usable = {key: [np.array(side) for side in own] for key, own in samples.items() if all(own)}
        tested = sum(min(np.isfinite(side).sum() for side in own) > 1 for own in usable.values())
        level = 1 - (1 - level_of(self.level)) / max(tested, 1)
        rows = []
        for (group, metric), own in usable.items():
            self.notice_direction([metric])
            old, new = (side[np.isfinite(side)] for side in own)
            row = {"group": group, "metric": metric, "control_runs": len(old), "experiment_runs": len(new)}
            row |= {
                "diverged_runs": len(own[1]) - len(new),
                "control_diverged_runs": len(own[0]) - len(old),
                "verdict": "unclear",
            }
            if len(old) and len(new):
                row |= dataclasses.asdict(change(old, new, level, lower_is_better=self.is_lower_better([metric])))
            # Judging only the survivors would let a change that ends in NaN pass.
            if len(new) < len(own[1]) and len(old) == len(own[0]):
                row |= {"verdict": "worse", "score": -1.0}
            rows.append(row)
        columns = ["group", "metric", "control_runs", "experiment_runs", *(f.name for f in dataclasses.fields(Change))]
        table = pd.DataFrame(rows, columns=[*columns, "diverged_runs", "control_diverged_runs"])
        if single := list(dict.fromkeys(table["group"][without_evidence(table)])):
            notify(
                f"Fewer than two runs on a side give no interval, so the verdict is unclear: {listing(single)}.",
                doubtful=False,
            )
        exact = table[(table["difference_low"] == table["difference_high"]) & (table["verdict"] != "unclear")]
        if len(exact):
            notify(
                f"Seeds do not vary at all in {listing(dict.fromkeys(exact['group']))}; the verdict takes that at face value."
            )
        return table

    def interval_words(self, verdicts: pd.DataFrame) -> str:
        tested = int(verdicts["difference_low"].notna().sum())
        adjusted = f", Bonferroni-adjusted for {tested:,} comparisons" * (tested > 1)
        return f"{percent(level_of(self.level))} Welch interval{adjusted}"

    def direction_words(self, verdicts: pd.DataFrame) -> str:
        lower = [metric for metric in dict.fromkeys(verdicts["metric"]) if self.is_lower_better([metric])]
        return f" Lower is better for {listing(lower)}." * bool(lower)

    def gate(self, verdicts: pd.DataFrame, samples: Samples, named: Sequence[str]) -> str:
        """Why --fail-on-regression fails, if it does. It cannot pass because a branch lost a `named` metric."""
        if not self.fail_on_regression:
            return ""
        if worse := [f"{row.metric} in {row.group}" for row in verdicts.itertuples() if row.verdict == "worse"]:
            return f"Regression: {listing(worse)}."
        lost = [
            f"{metric} in {group} ({counted(len(old), 'run')} in the control, {len(new)} in the experiment)"
            for (group, metric), (old, new) in samples.items()
            if named and len(new) < min(2, len(old))
        ]
        if not lost and nothing_judged(verdicts):
            return (
                "There is nothing to judge: no metric has two finished runs on each side. Check --metric, or add seeds."
            )
        lost = lost or [wanted for wanted in named if not fitting(wanted, list(verdicts["metric"]))]
        return f"There is nothing to judge for {listing(lost)}. Check what the runs log." if lost else ""

    def frozen_sides(self, sides: Sides, keep: Callable[[Run], Run]) -> dict[str, Any]:
        """Tags replace the folders, under the labels that the outputs show."""
        labels = self.side_labels()
        tags = labels if labels["control"] != labels["experiment"] else {side: side for side in SIDES}
        runs = [
            replace(keep(run), tags=[tags[side]], method=run.method or UNNAMED) for side in SIDES for run in sides[side]
        ]
        return self.frozen_runs(runs) | {side: [tag] for side, tag in tags.items()}


UNNAMED = "(unnamed)"
_CONTROL_NAMES = ("control", "main", "master", "baseline", "base", "reference", "ref", "before", "old")


def without_evidence(verdicts: pd.DataFrame) -> pd.Series:
    return verdicts["difference_low"].isna() & (verdicts["verdict"] == "unclear")


def nothing_judged(verdicts: pd.DataFrame) -> bool:
    return bool(without_evidence(verdicts).all())


def _finished(run: Run) -> bool:
    return run.state in ("", "finished")
