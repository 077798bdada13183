"""The options that say how a run becomes one score."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from figures.builders.core.options import option, to_number
from figures.builders.shared.run_selection import RunSelection
from figures.builders.shared.wording import level_of
from figures.errors import FiguresError, notify
from figures.runs import Run
from figures.sources.logs.formulas import NEGATIVE, ranked_like
from figures.sources.logs.layout.vocabulary import looks_like_a_loss
from figures.sources.logs.metrics import all_metrics, fitting, matching
from figures.stats.budgets import Tolerance
from figures.stats.scoring import ScoreRule

GROUP = "Scoring runs"
_NARROWEST_BIN = 1e-12


@dataclass(frozen=True, kw_only=True)
class Scoring(RunSelection):
    score: str = option("last", "A run's score: last, window:N, window:P%, best or auc.", metavar="RULE", group=GROUP)
    at: float | None = option(
        None, "The budget. Runs are scored up to it; shorter ones are left out.", metavar="STEP", group=GROUP
    )
    tolerance: str | None = option(
        None,
        "How far short of the budget a run may end, such as 50k or 5%. By default 2%, or one logging interval.",
        metavar="STEPS|P%",
        group=GROUP,
    )
    diverged: str = option(
        "drop",
        "What a run scores that diverged, failed or fell short: nothing, its task's worst score, or a raw value.",
        metavar="drop|worst|VALUE",
        group=GROUP,
    )
    bin: float | None = option(
        None,
        "First average each run's points, such as episodes, within bins of this many steps.",
        metavar="STEPS",
        minimum=_NARROWEST_BIN,
        group=GROUP,
    )
    lower_is_better: tuple[str, ...] = option(
        (), "Alone: for every metric. With names or globs: for those.", metavar="[METRIC]", bare="*", group=GROUP
    )
    level: float = option(0.95, "The confidence level.", group=GROUP)

    def validate(self) -> None:
        super().validate()
        self.rule_for([])
        level_of(self.level)

    def is_lower_better(self, names: Sequence[str]) -> bool:
        """Of a quantity that has these names."""
        return any(turns(wanted, names) for wanted in self.lower_is_better)

    def rule_for(self, names: Sequence[str]) -> ScoreRule:
        return replace(
            ScoreRule.parse(self.score),
            lower_is_better=self.is_lower_better(names),
            bin=self.bin,
            tolerance=_tolerance_of(self.tolerance),
            lost_as=_lost_as(self.diverged),
        )

    def frozen_runs(self, runs: Sequence[Run]) -> dict[str, Any]:
        lower = [name for name in all_metrics(runs) if self.is_lower_better([name])]
        return super().frozen_runs(runs) | {"lower_is_better": lower or None}


def _tolerance_of(text: str | None) -> Tolerance:
    if text is None:
        return Tolerance()
    problem = FiguresError(f"tolerance {text!r} is not understood. Give steps, such as 50k, or 0% to 100%.")
    in_percent = text.strip().endswith("%")
    try:
        size = to_number(text.strip().removesuffix("%"), "tolerance")
    except FiguresError:
        raise problem from None
    if size < 0 or (in_percent and size > 100):
        raise problem
    if in_percent:
        return Tolerance(share=size / 100, one_interval=False)
    return Tolerance(share=0, steps=size, one_interval=False)


def _lost_as(text: str) -> Literal["drop", "worst"] | float:
    word = text.strip().lower()
    if word == "drop":
        return "drop"
    if word == "worst":
        return "worst"
    try:
        return to_number(text, "diverged")
    except FiguresError:
        raise FiguresError(f"diverged {text!r} is not understood. Give drop, worst, or a score such as 0.") from None


def turns(wanted: str, names: Sequence[str]) -> bool:
    """Whether one of --lower-is-better's names bears on these metrics, as `regret` does on `cumsum(regret)`."""
    return bool(fitting(wanted, [alike for name in names for alike in ranked_like(name)]))


def check_directions(lower_is_better: Sequence[str], runs: Sequence[Run]) -> None:
    """A mistyped name would judge a loss the wrong way round."""
    names = all_metrics(runs)
    if not names:
        return
    for wanted in lower_is_better:
        matching(wanted, names, "metric for --lower-is-better")


def notice_direction(names: Sequence[str], *, lower_is_better: bool) -> None:
    if not lower_is_better and any(looks_like_a_loss(name) and f"{NEGATIVE}(" not in name for name in names):
        notify(f"Higher {names[0]} counts as better. If it is a loss, add --lower-is-better.", doubtful=False)
