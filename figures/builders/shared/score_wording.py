"""What notices and captions say about how runs were scored."""

from __future__ import annotations

import math
from collections.abc import Sequence

from figures.builders.shared.episodes import (
    are_swinging_lists,
    are_unordered_lists,
    lists_an_evaluation,
    logs_single_episodes,
    show_no_trend,
)
from figures.builders.shared.loss_wording import bridged_sentences, losses_in_words, runs_by_method
from figures.builders.shared.wording import in_a_sentence
from figures.errors import listing, notify
from figures.labels import shown_metric, shown_series, shown_task
from figures.runs import NO_TASK
from figures.sources.logs.layout.vocabulary import words_of
from figures.stats.budgets import Tolerance
from figures.stats.scoring import RunScore, ScoreRule, Scores, first_unequal_spans, last_points
from figures.tables.rounding import amount, percent

_STALE = 0.9  # a last point before this share of the budget says little of the run at the budget


def rule_words(rule: ScoreRule, metric: str) -> str:
    metric = in_a_sentence(shown_metric(metric))
    words = {
        "last": f"its last {metric}",
        "points": f"its mean {metric} over its last {rule.size:g} points",
        "share": f"its mean {metric} over the last {rule.size:g}% of the budget",
        "best": f"its best {metric}, which flatters noisy runs",
        "auc": f"the area under its {metric} curve, divided by the steps spanned",
    }[rule.kind]
    if rule.bin:
        words += f", after averaging within bins of {amount(rule.bin)} {rule.unit}"
    return words


def tolerance_words(tolerance: Tolerance, unit: str = "steps") -> str:
    if tolerance.one_interval:
        return f"{percent(tolerance.share)} or one logging interval"
    return percent(tolerance.share) if tolerance.share else f"{amount(tolerance.steps)} {unit}"


def scoring_sentences(scores: Scores, rule: ScoreRule, metric: str) -> list[str]:
    """For the caption: the rule, and the runs to which it applies with a reservation."""
    if not scores.own_budgets:
        return ["Each score is a final result, not read off a curve."]
    sentences = [
        f"A run's score is {rule_words(rule, metric)}{_how_far(scores, rule)}.",
        *reservations(scores.kept, rule),
    ]
    if scores.unequal_budgets is not None:
        sentences.append(_budgets_differ(*scores.unequal_budgets))
    if spans := spans_differ(scores, rule):
        sentences.append(spans)
    return sentences


def _how_far(scores: Scores, rule: ScoreRule) -> str:
    """The budget that was asked for, or else the step at which all runs end."""
    if scores.budget is not None:
        return f", up to step {amount(scores.budget)}"
    end, *others = {one.end for one in scores.kept} or {math.nan}
    if others or math.isnan(end):
        return ""
    return f", {'at' if rule.kind == 'last' and not rule.bin else 'up to'} step {amount(end)}"


def reservations(kept: Sequence[RunScore], rule: ScoreRule) -> list[str]:
    """On the runs that have a score of their own although something is amiss with them."""
    sentences = []
    if short := [one.run for one in kept if one.short and not one.diverged]:
        sentences.append(f"Scored where they ended early: {runs_by_method(short)}.")
    if tolerated := [one.run for one in kept if one.tolerated]:
        sentences.append(f"Scored where they ended, short of the budget: {runs_by_method(tolerated)}.")
    if diverged := [one.run for one in kept if one.diverged]:
        sentences.append(f"Scored by their best value before diverging: {runs_by_method(diverged)}.")
    if failed := [one.run for one in kept if one.run.state == "failed"]:
        sentences.append(f"Scored although they exited with an error: {runs_by_method(failed)}.")
    return [*sentences, *bridged_sentences([one.run for one in kept if one.bridged])]


def loss_sentences(scores: Scores, rule: ScoreRule) -> list[str]:
    """Each method's lost runs, and what became of them. Empty without any."""
    losses = losses_in_words(scores.tallies)
    if not losses:
        return []
    lost = [one for one in scores.outcomes if one.loss]
    left_out = [one.run for one in lost if not math.isfinite(one.value)]
    if len(left_out) == len(lost):
        return [f"{losses}.", "Lost runs are left out."]
    but = f", except that these are left out: {runs_by_method(left_out)}" if left_out else ""
    return [f"{losses}.", f"Lost runs are given {given_score(rule.lost_as)}{but}."]


def given_score(lost_as: float | str) -> str:
    if isinstance(lost_as, str):
        return "the worst score of any run on their task"
    return f"a raw score of {amount(lost_as)}"


def notice_scoring(scores: Scores, rule: ScoreRule, typed_rule: str, metric: str, names: Sequence[str]) -> None:
    """Report every run that was left out, and every score that is in doubt."""
    if not scores.own_budgets and (scores.budget is not None or rule.kind != "last"):
        notify(f"{metric} has final scores and no steps, so --at and --score do not apply to it.")
    if not scores.own_budgets and rule.bin:
        notify(f"{metric} has final scores and no steps, so --bin does not apply to it.")
    _notice_losses(scores, rule, typed_rule, metric)
    if short := [one for one in scores.kept if one.short and not one.diverged]:
        notify(f"Scored where they end, short of their method's other runs: {_with_ends(short)}. --at leaves them out.")
    if rule.kind == "last" and not rule.bin:
        _notice_last_points(scores, names)
    notice_single_episodes(scores.kept, rule, metric, names)
    if scores.unequal_budgets is not None:
        notify(f"{_budgets_differ(*scores.unequal_budgets)} Use --at to compare them at one budget.")
    if spans := spans_differ(scores, rule):
        notify(f"{spans} A curve that starts later misses its lowest part; a window does not depend on that.")


def _with_ends(outcomes: Sequence[RunScore]) -> str:
    names = (one.run.name if math.isnan(one.end) else f"{one.run.name} (at {amount(one.end)})" for one in outcomes)
    return listing(names, 20)


def _notice_losses(scores: Scores, rule: ScoreRule, typed_rule: str, metric: str) -> None:
    def left_out(outcomes: Sequence[RunScore]) -> list[RunScore]:
        return [one for one in outcomes if not math.isfinite(one.value)]

    if short := left_out(scores.lost("short")):
        assert scores.budget is not None
        notify(
            f"Left out for ending over {tolerance_words(rule.tolerance)} short of step {amount(scores.budget)}: "
            f"{_with_ends(short)}. See --tolerance."
        )
    if failed := left_out(scores.lost("failed")):
        notify(f"Left out for exiting with an error before the end: {_with_ends(failed)}. --diverged can score them.")
    if unscored := left_out(scores.lost("diverged", "late", "unscored")):
        where = f"where the rule {typed_rule!r} looks"
        if scores.budget is not None:
            where += f", up to step {amount(scores.budget)}"
        hint = " --diverged can score them." if rule.lost_as == "drop" and scores.lost("diverged") else ""
        runs = listing((one.run.name for one in unscored), 20)
        notify(f"Left out for lack of a finite {metric} {where}: {runs}.{hint}")
    notice_given_scores(scores.outcomes, rule)


def notice_given_scores(outcomes: Sequence[RunScore], rule: ScoreRule) -> None:
    if given := [one.run.name for one in outcomes if one.loss and math.isfinite(one.value)]:
        notify(f"Lost, and given {given_score(rule.lost_as)}: {listing(given, 20)}.", doubtful=False)


def notice_single_episodes(kept: Sequence[RunScore], rule: ScoreRule, metric: str, names: Sequence[str]) -> None:
    on_one_point = rule.kind in ("last", "best") or (rule.kind == "points" and rule.size == 1)
    if not on_one_point or rule.bin:
        return
    are_named_so = 2 * sum(lists_an_evaluation(one.run, names) for one in kept) > len(kept)
    if are_named_so or show_no_trend([one.run for one in kept], names):
        episodes = max(len(curve) for one in kept if (curve := one.run.curve(names)) is not None)
        notify(
            f"{metric} seems to list the episodes of one evaluation, so a score rests on one of them. "
            f"--score window:{episodes} averages them all."
        )
    elif are_unordered_lists([one.run for one in kept], names):
        notify(
            f"{metric} follows no trend, so a score rests on its last number alone. If each number is a run's final "
            "score, add --column seed=index. If they are episodes, --score window:100% averages them.",
            doubtful="final" in words_of(metric),
        )
    elif any(logs_single_episodes(one.run, names) for one in kept):
        notify(
            f"{metric} seems to be logged for each training episode, so a score rests on one episode. "
            "Average a window, as with --score window:100 or window:10%, or use --bin.",
            doubtful=False,
        )
    elif are_swinging_lists([one.run for one in kept], names):
        notify(
            f"{metric} swings widely up to its end, and a score rests on one of its numbers. "
            "--score window:10% averages the last tenth, and window:100% all.",
            doubtful=False,
        )


def _notice_last_points(scores: Scores, names: Sequence[str]) -> None:
    averaged, stale = [], []
    for run in (one.run for one in scores.kept):
        last = last_points(run, names, scores.budget)
        if last is None:
            continue
        if len(set(last.value)) > 1:
            averaged.append(run.name)
        step = last.step[0]
        if scores.budget is not None and 0 <= step < _STALE * scores.budget:
            stale.append(f"{run.name} (at {amount(step)})")
    if averaged:
        notify(f"Several values at the last step are averaged into the score of {listing(averaged, 5)}.")
    if stale:
        notify(f"The last point within --at is over 10% short of it in {listing(stale, 5)}.", doubtful=False)


def _on(task: str) -> str:
    return "" if task == NO_TASK else f", on {shown_task(task)}"


def _budgets_differ(task: str, budgets: dict[str, float]) -> str:
    steps = listing(f"{shown_series(method)} {amount(budget)}" for method, budget in budgets.items())
    return f"Budgets differ between methods (in steps{_on(task)}: {steps})."


def spans_differ(scores: Scores, rule: ScoreRule) -> str:
    """Blank unless the scores are areas over different steps."""
    unequal = first_unequal_spans(scores) if rule.kind == "auc" else None
    if unequal is None:
        return ""
    task, spans = unequal
    steps = " against ".join(f"{amount(start)} to {amount(end)}" for start, end in spans)
    return f"The areas cover different spans (in {rule.unit}{_on(task)}: {steps})."
