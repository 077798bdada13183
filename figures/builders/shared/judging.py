"""Judging the sides of a comparison, and the gate: the one rule of `compare`, `report` and `reference`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from figures.builders.shared.scoring_options import Scoring, notice_direction, turns
from figures.builders.shared.verdict_wording import NOT_JUDGED, place_of, why_not_judged
from figures.builders.shared.wording import level_of
from figures.errors import listing, notify
from figures.sources.logs.metrics import fitting

if TYPE_CHECKING:
    from figures.stats.samples import Samples
    from figures.stats.verdicts import GroupVerdict, Verdicts

_WORSE_WITH_LOSSES = "Worse, with runs lost:"


@dataclass(frozen=True)
class Judgement:
    verdicts: Verdicts
    level: float
    direction: str  # the caption's sentence on metrics of which lower is better, after a space; blank without any

    @property
    def regressions(self) -> list[str]:
        overall = [f"{one.metric} overall" for one in self.verdicts.overall if one.verdict == "worse"]
        return [*overall, *(place_of(one) for one in self.verdicts.groups if one.change.verdict == "worse")]

    @property
    def obstructed(self) -> list[GroupVerdict]:
        """Where the experiment has runs that cannot be judged."""
        return [one for one in self.verdicts.groups if one.sample.obstacle]

    @property
    def is_empty(self) -> bool:
        """Whether no group had a test, and nothing was found worse without one."""
        return not self.regressions and all(one.test == "none" for one in self.verdicts.groups)


def judgement_of(options: Scoring, samples: Samples) -> Judgement:
    from figures.stats.verdicts import judge

    metrics = list(dict.fromkeys(metric for _, metric in samples))
    idle = [wanted for wanted in options.lower_is_better if not turns(wanted, metrics)]
    if metrics and idle:
        notify(f"--lower-is-better names {listing(idle)}, which is not judged. Add it to --metric.", doubtful=False)

    level = level_of(options.level)
    lower = [metric for metric in metrics if options.is_lower_better([metric])]
    verdicts = judge(samples, level, lower)
    for metric in metrics:
        notice_direction([metric], lower_is_better=metric in lower)
    _notice_weak_verdicts(verdicts.groups)
    return Judgement(verdicts, level, f" Lower is better for {listing(lower)}." if lower else "")


def _notice_weak_verdicts(verdicts: Sequence[GroupVerdict]) -> None:
    single = dict.fromkeys(one.group for one in verdicts if one.test == "none" and one.change.verdict == "unclear")
    if single:
        notify(f"Fewer than two runs on a side give no interval, so {NOT_JUDGED}: {listing(single)}.", doubtful=False)
    exact = dict.fromkeys(one.group for one in verdicts if one.test == "equal runs" and one.change.verdict != "unclear")
    if exact:
        notify(f"Seeds do not vary at all in {listing(exact)}; the verdict takes that at face value.")


def _with_reasons(lead: str, obstructed: Sequence[GroupVerdict], limit: int = 10) -> str:
    reasons = [f"{place_of(one)} ({why_not_judged(one)})" for one in obstructed]
    return f"{lead} {listing(reasons, limit)}." if reasons else ""


def _by_verdict(obstructed: Sequence[GroupVerdict]) -> tuple[list[GroupVerdict], list[GroupVerdict]]:
    """Those that are worse, and so were judged after all, then the rest."""
    worse = [one for one in obstructed if one.change.verdict == "worse"]
    return worse, [one for one in obstructed if one.change.verdict != "worse"]


def obstacles_in_words(judgement: Judgement, limit: int) -> str:
    """Blank if all of the experiment's runs can be judged."""
    worse, open_ = _by_verdict(judgement.obstructed)
    sentences = _with_reasons(_WORSE_WITH_LOSSES, worse, limit), _with_reasons("Not judged in full:", open_, limit)
    return " ".join(filter(None, sentences))


def gate_failure(judgement: Judgement, named: Sequence[str]) -> str:
    """Why --fail-on-regression fails; blank if it passes. `named` are the metrics that the user asked for."""
    worse, obstructed = _by_verdict(judgement.obstructed)
    reasons = [
        f"Regression: {listing(judgement.regressions)}." if judgement.regressions else "",
        _with_reasons(_WORSE_WITH_LOSSES, worse),
        _with_reasons("There is nothing to judge for", [one for one in obstructed if one.test == "none"]),
        _with_reasons("Too many runs were lost to judge", [one for one in obstructed if one.test != "none"]),
    ]
    if any(reasons):
        return " ".join(filter(None, reasons))
    tested = [one.metric for one in judgement.verdicts.groups if one.test != "none"]
    if not tested:
        return "There is nothing to judge: no group has a chosen metric in finished runs on both sides. Check --metric."
    absent = [wanted for wanted in named if not fitting(wanted, tested)]
    if absent:
        return f"There is nothing to judge for {listing(absent)}. Check what the runs log."
    return ""
