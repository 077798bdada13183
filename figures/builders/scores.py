"""What the statistics builders share: one score for each run, by a rule that the caption states."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from figures.builders.base import Builder
from figures.builders.logs import RunSelection
from figures.builders.options import option
from figures.builders.wording import interval_words, level_of
from figures.errors import FiguresError, counted, listing, notify
from figures.sources.logs.metrics import all_metrics, choose_metric, fitting, looks_like_a_loss, matching
from figures.sources.logs.run import NO_TASK, Run
from figures.sources.references import atari_file, task_key
from figures.stats.scoring import ScoreRule
from figures.tables.rounding import amount

if TYPE_CHECKING:
    from figures.builders.score_set import ScoreSet
    from figures.stats.stratified import Bootstrap

GROUP = "Scoring runs"


@dataclass(frozen=True, kw_only=True)
class Scoring(RunSelection):
    score: str = option("last", "A run's score: last, window:N, window:P%, best or auc.", metavar="RULE", group=GROUP)
    at: float | None = option(
        None, "The budget. Runs are scored up to it; shorter ones are left out.", metavar="STEP", group=GROUP
    )
    lower_is_better: tuple[str, ...] = option(
        (), "Alone: for every metric. With names or globs: for those.", metavar="[METRIC]", bare="*", group=GROUP
    )
    level: float = option(0.95, "The confidence level.", group=GROUP)

    def validate(self) -> None:
        super().validate()
        ScoreRule.parse(self.score)
        level_of(self.level)

    def is_lower_better(self, names: Sequence[str]) -> bool:
        """Of a quantity that has these names."""
        return any(fitting(wanted, names) for wanted in self.lower_is_better)

    def check_directions(self, runs: Sequence[Run]) -> None:
        """A mistyped name would judge a loss the wrong way round."""
        names = all_metrics(runs)
        for wanted in self.lower_is_better if names else ():
            matching(wanted, names, "metric for --lower-is-better")

    def notice_direction(self, names: Sequence[str]) -> None:
        if any(map(looks_like_a_loss, names)) and not self.is_lower_better(names):
            notify(f"Higher {names[0]} counts as better. If it is a loss, add --lower-is-better.", doubtful=False)

    def frozen_runs(self, runs: Sequence[Run]) -> dict[str, Any]:
        lower = [name for name in all_metrics(runs) if self.is_lower_better([name])]
        return super().frozen_runs(runs) | {"lower_is_better": lower or None}

    def diverged(self, run: Run, names: Sequence[str]) -> bool:
        """A run whose last value within the budget is not finite must not be scored by its last good one."""
        curve = run.curve(names)
        if curve is None:
            return False
        within = curve.take(curve.step <= (math.inf if self.at is None else self.at))
        return bool(len(within)) and not math.isfinite(within.value[len(within) - 1 - within.step[::-1].argmax()])

    def _notice_last_points(self, runs: Sequence[Run], names: Sequence[str]) -> None:
        repeated, early = [], []
        for run in runs:
            if (curve := run.curve(names)) is not None:
                last = curve.step[curve.step <= (math.inf if self.at is None else self.at)].max(initial=-math.inf)
                repeated += [run.name] * (len(set(curve.value[curve.step == last])) > 1)
                early += [f"{run.name} (at {amount(last)})"] if self.at and 0 <= last < 0.9 * self.at else []
        if repeated:
            notify(f"Several values at the last step are averaged into the score of {listing(repeated, 5)}.")
        if early:
            notify(f"The last point within --at is over 10% short of it in {listing(early, 5)}.", doubtful=False)

    def score_runs(
        self, runs: Sequence[Run], metric: str, names: Sequence[str], called: str = ""
    ) -> tuple[list[tuple[Run, float]], str]:
        """The runs that can be scored with their scores, and the caption's sentences on how."""
        from figures.builders.curve_estimates import curve_line
        from figures.sources.logs.audit import REACHED

        rule = ScoreRule.parse(self.score)
        lines = [curve_line(run, names) for run in runs]
        budgets: dict[tuple[str, str], float] = {}
        for run, line in zip(runs, lines, strict=True):
            if line:
                end = max(run.curves[name].step.max() for name in names if name in run.curves)
                budgets[run.task, run.method] = max(end, budgets.get((run.task, run.method), -math.inf))
        if not budgets and (self.at is not None or rule.kind != "last"):
            notify(f"{metric} has final scores and no steps, so --at and --score do not apply to it.")
        scored, short, unscored = [], [], []
        for run, line in zip(runs, lines, strict=True):
            budget = budgets.get((run.task, run.method), math.inf) if self.at is None else self.at
            if rule.kind != "best" and self.diverged(run, names):
                value = math.nan
            elif line is None:
                value = next((run.summary[name] for name in names if name in run.summary), math.nan)
            else:
                if line[0][-1] < REACHED * budget:
                    short.append(f"{run.name} (at {amount(line[0][-1])})")
                    if self.at is not None:
                        continue
                value = rule(*line, budget, lower_is_better=self.is_lower_better(names))
            scored += [(run, value)] * math.isfinite(value)
            unscored += [run.name] * (not math.isfinite(value))
        if short and self.at is not None:
            notify(f"Left out for ending over 2% short of step {amount(self.at)}: {listing(short, 20)}.")
        elif short:
            notify(
                f"Scored where they end, short of their method's other runs: {listing(short, 20)}. --at leaves them out."
            )
        if unscored:
            within = "" if self.at is None else f", up to step {amount(self.at)}"
            notify(
                f"Left out for lack of a finite {metric} where the rule {self.score!r} looks{within}: {listing(unscored, 20)}."
            )
        if rule.kind == "last":
            self._notice_last_points([run for run, _ in scored], names)
        if not budgets:
            return scored, "Scores are as given."
        rule_words = f"A run's score is {rule.words(called or metric)}"
        if self.at is not None:
            left_out = f" Left out for ending early: {counted(len(short), 'run')}." * bool(short)
            return scored, f"{rule_words}, up to step {amount(self.at)}.{left_out}"
        early = f" Scored where they ended early: {counted(len(short), 'run')}." * bool(short)
        return scored, f"{rule_words}.{early}{_budget_remark(budgets)}"


def _budget_remark(budgets: dict[tuple[str, str], float]) -> str:
    from figures.sources.logs.audit import REACHED

    for task in dict.fromkeys(task for task, _ in budgets):
        own = {method: budget for (other, method), budget in budgets.items() if other == task}
        if min(own.values()) < REACHED * max(own.values()):
            steps = listing(f"{method} {amount(budget)}" for method, budget in own.items())
            remark = f"Budgets differ between methods (in steps{f', on {task}' * (task != NO_TASK)}: {steps})."
            notify(f"{remark} Use --at to compare them at one budget.")
            return f" {remark}"
    return ""


def _under_one_spelling(runs: list[Run]) -> list[Run]:
    """Our `ALE/Pong-v5` meets a paper's `Pong`, unless one method has both."""
    spellings: dict[str, dict[str, set[str]]] = {}
    for run in runs:
        spellings.setdefault(task_key(run.task), {}).setdefault(run.task, set()).add(run.method)
    apart = (own for own in spellings.values() if sum(map(len, own.values())) == len(set().union(*own.values())))
    joined = {task: min(sorted(own), key=len) for own in apart for task in own}
    if renamed := [f"{task} as {name}" for task, name in joined.items() if task != name]:
        notify(f"Tasks with one reference row are compared as one: {listing(renamed, 3)}.", doubtful=False)
    return [replace(run, task=joined.get(run.task, run.task)) for run in runs]


@dataclass(frozen=True, kw_only=True)
class ScoreBuilder(Scoring, Builder):
    metric: tuple[str, ...] = option(
        (), "One name or glob. By default, the evaluation return or the score.", group=GROUP
    )
    normalize: str | None = option(
        None,
        "A table of task,random,human or task,min,max; or atari, minmax, or a baseline method's name.",
        metavar="HOW", aliases=("--normalise",), table=True, group=GROUP,
    )  # fmt: skip
    interval: Literal["calibrated", "percentile"] = option(
        "calibrated", "percentile reproduces rliable, and is too narrow with few seeds.", group=GROUP
    )
    reps: int = option(10_000, "Bootstrap repetitions.", minimum=100, maximum=1_000_000, group=GROUP)
    seed: int = option(0, "The bootstrap's seed.", minimum=0, group=GROUP)

    @property
    def bootstrap(self) -> Bootstrap:
        from figures.stats.stratified import Bootstrap

        return Bootstrap(self.interval, level_of(self.level), self.reps, self.seed)

    @property
    def interval_words(self) -> str:
        return interval_words(self.interval, level_of(self.level))

    def _reference(self) -> Any:
        """The file or DataFrame of reference scores, if there is one."""
        if not isinstance(self.normalize, str):
            return self.normalize
        if self.normalize.lower() in ("atari", "atari57", "atari100k", "human"):
            return atari_file()
        return Path(self.normalize) if Path(self.normalize).is_file() else None

    def inputs(self) -> list[Path]:
        references = [reference] if isinstance(reference := self._reference(), Path) else []
        return [*(path for path in self.log_files() if path not in references), *references]

    def metric_runs(self) -> tuple[list[Run], str, list[str]]:
        runs = self.runs() if self._reference() is None else _under_one_spelling(self.runs())
        self.check_directions(runs)
        metrics = choose_metric(runs, self.metric)
        self.notice_direction(*metrics.values())
        return self.with_metrics(runs, metrics), *next(iter(metrics.items()))

    def frozen(self) -> dict[str, Any]:
        named = self.normalize and Path(self.normalize).is_file()
        return self.frozen_runs(self.metric_runs()[0]) | ({"normalize": self._reference()} if named else {})

    def score_set(self, *, shared: bool = True) -> ScoreSet:
        runs, metric, names = self.metric_runs()
        scored, rule = self.score_runs(runs, metric, names)
        if not scored:
            furthest = max((curve.step.max() for run in runs for curve in run.curves.values()), default=0)
            raise FiguresError(
                f"No run is left to score; the longest reaches step {amount(furthest)}. Check --at and --score."
            )
        shown = {run.method for run, _ in scored}
        if lost := {run.method: None for run in runs if run.method not in shown}:
            notify(f"No run of {listing(lost)} is left, so it is not shown.")
        return self.prepared(scored, metric, names, rule, shared=shared)

    def prepared(
        self, scored: Sequence[tuple[Run, float]], metric: str, names: Sequence[str], rule: str, *, shared: bool = True
    ) -> ScoreSet:
        """Normalised as asked and, with `shared`, on the tasks that every method has."""
        from figures.builders.score_set import ScoreSet

        scores = ScoreSet.of(
            scored, self.task_order([run for run, _ in scored]), metric, rule, self.is_lower_better(names)
        )
        scores = scores.on_shared_tasks() if shared else scores
        how = self.normalize if isinstance(self.normalize, str) else ""
        return scores.normalised(how, self._reference()) if how or self._reference() is not None else scores
