"""The metric that a paper would plot, and what its axis counts."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

from figures.io.files import natural_key
from figures.runs import Curve, Run, grouped
from figures.sources.logs.layout.infer_derived import listed_episodes, without_smoothed
from figures.sources.logs.layout.model import INDEX, UNNAMED_METRIC
from figures.sources.logs.layout.vocabulary import (
    EVALUATION_WORDS,
    RETURN_WORDS,
    SIDE_ISSUES,
    SPLITS,
    SUCCESS_WORDS,
    USUAL_RETURNS,
    counts_steps,
    words_of,
)
from figures.sources.tabular.statistics import as_spread, name_words, names_a_mean, subject_of

_COST_OF_A_WIN = re.compile(r"(?i)(?:steps|time|turns)[-_ ]?per[-_ ]?(?:win|success)")
_MOST_EPISODES_APART = 100  # between two points of a tag such as `Reward/episode`; wider gaps are in steps
_SPANS_TRAINING = 1 / 1000  # an evaluation that ends before this share of training counts steps of its own


@functools.lru_cache(maxsize=1 << 14)
def _words(name: str) -> frozenset[str]:
    return frozenset(words_of(name))


def is_a_return(name: str) -> bool:
    if name in USUAL_RETURNS:
        return True
    return bool(_words(name) & RETURN_WORDS) and not _words(name) & SIDE_ISSUES


def is_a_success(name: str) -> bool:
    return bool(_words(name) & SUCCESS_WORDS) and not _words(name) & SIDE_ISSUES and not _COST_OF_A_WIN.search(name)


def is_a_score(name: str) -> bool:
    return is_a_return(name) or is_a_success(name)


def results_among(names: Collection[str]) -> list[str]:
    """The scores, or where there is none, whatever is called a mean."""
    return list(filter(is_a_score, names)) or list(filter(names_a_mean, names))


def finding_kind(unreadable: Sequence[str]) -> str:
    """The finding for metrics that cannot be read. Only the loss of a score bears on every figure."""
    return "damaged" if any(map(is_a_score, unreadable)) else "unread"


def is_an_evaluation(name: str) -> bool:
    return bool(_words(name) & EVALUATION_WORDS)


def is_from_an_evaluations_monitor(name: str, names: Collection[str]) -> bool:
    """Such a monitor counts its own steps, not those of training."""
    return is_an_evaluation(name) and f"{name.rpartition('/')[0]}/r" in names


def likeliest_metric(names: Sequence[str]) -> str:
    """A quick choice among one run's metrics, the same for every run that logs them."""
    usual = next((name for name in USUAL_RETURNS if name in names), None)
    return usual or min(names, key=lambda name: (not is_a_return(name), not is_a_success(name), name), default="")


def one_in_each(runs: Sequence[Run], names: Sequence[str]) -> bool:
    return all(sum(name in run.curves or name in run.summary for name in names) <= 1 for run in runs)


def name_without_task(runs: Sequence[Run], names: Sequence[str]) -> str | None:
    """The shared name of tags that only differ in the task that they spell out."""
    bare = {name.replace(run.task, "").strip("/_- ") for run in runs for name in names if name in run.metrics}
    return bare.pop() if len(bare) == 1 else None


def numbers_its_rows(curve: Curve) -> bool:
    return len(curve) > 1 and curve.step[0] <= 1 and bool((curve.step[1:] - curve.step[:-1] == 1).all())


def _is_logged_every_few(curve: Curve) -> bool:
    gaps = set((curve.step[1:] - curve.step[:-1]).tolist())
    return 0 < len(gaps) <= 2 and max(gaps) <= _MOST_EPISODES_APART


def rising_share(curve: Curve) -> float:
    """Of its values after the first, those that exceed the one before."""
    return float((curve.value[1:] > curve.value[:-1]).mean()) if len(curve) > 1 else 0.0


def _spans_training(runs: Sequence[Run], evaluations: Sequence[str], returns: Sequence[str]) -> bool:
    """Some trainers evaluate once, at the end, and number those episodes from 0."""
    curves = [run.curves[name] for run in runs for name in evaluations if name in run.curves]
    reach = max((curve.step.max() for curve in curves), default=0.0)
    training = max((run.curves[name].step.max() for run in runs for name in returns if name in run.curves), default=0.0)
    if curves and all(map(numbers_its_rows, curves)):
        from figures.sources.logs.layout.trends import is_a_learning_curve

        taught = (
            run.curves[name] for run in runs for name in returns if name in run.curves and name not in evaluations
        )
        if reach >= 0.9 * training:
            # One test episode's trace may have many more rows than training has episodes.
            return bool(reach <= 2 * max((curve.step.max() for curve in taught), default=reach))
        return 2 * sum(is_a_learning_curve(curve.value) for curve in curves) > len(curves)
    return bool(reach >= _SPANS_TRAINING * training)


def _are_rare(runs: Sequence[Run], evaluations: Sequence[str], returns: Sequence[str]) -> bool:
    """Whether under half of the runs with a return were evaluated."""
    logged = [set(run.metrics) for run in runs]
    evaluated = sum(not own.isdisjoint(evaluations) for own in logged)
    return 2 * evaluated < sum(not own.isdisjoint(returns) for own in logged)


def _in_every(groups: Iterable[Sequence[Run]], names: Sequence[str]) -> list[str]:
    """Those of the names that every group logs. A group with none of them has no say."""
    logged = [set(names).intersection(name for run in own for name in run.metrics) for own in groups]
    return [name for name in names if all(name in own for own in logged if own)]


def candidates(runs: Sequence[Run], names: Sequence[str], is_fit: Callable[[str], bool] = is_a_return) -> list[str]:
    """The returns of an evaluation, or else of training. Of several, the one that its library usually plots."""
    fit = [name for name in names if is_fit(name)]
    # A logger may repeat a metric under a prefix of its own, as Ray does under `ray/tune/`.
    repeats = {name for name in fit for other in fit if "_" in other and name.endswith(f"/{other}")}
    fit = [name for name in fit if name not in repeats or is_an_evaluation(name.rpartition("/")[0])]
    fit = [name for name in fit if not is_from_an_evaluations_monitor(name, fit)] or fit
    evaluations = list(filter(is_an_evaluation, fit))
    if evaluations and _spans_training(runs, evaluations, fit) and not _are_rare(runs, evaluations, fit):
        fit = evaluations
    else:
        fit = [name for name in fit if name not in evaluations] or fit
    if len(fit) > 1 and not name_without_task(runs, fit):
        in_every_run = _in_every(([run] for run in runs), fit)
        fit = in_every_run or _in_every(grouped(runs, lambda run: run.method).values(), fit) or fit
        fit = [name for name in fit if any(len(run.curves.get(name, ())) > 1 for run in runs)] or fit
        return _the_usual_one(runs, fit) or fit
    return fit


def _the_usual_one(runs: Sequence[Run], names: Sequence[str]) -> list[str]:
    """Nothing, if another is in over twice as many runs."""
    counts = Counter(name for run in runs for name in set(names).intersection(run.metrics))
    most = max(counts.values(), default=0)
    return next(([name] for name in USUAL_RETURNS if name in names and 2 * counts[name] >= most), [])


def _without_bounds(names: Sequence[str]) -> list[str]:
    """Beside `value`, `upper` and `std` only describe it, as `cost_std` does `cost_mean`."""
    spreads = {name: spread[1] for name in names if (spread := as_spread(name_words(name)))}
    rest = [name for name in names if name not in spreads]
    if len(rest) == 1 and all(subject_of(words) == subject_of(name_words(rest[0])) for words in spreads.values()):
        return rest
    central = [name for name in names if not _words(name) <= SIDE_ISSUES]
    return central if central in (["value"], ["mean"], ["means"]) else list(names)


def have_equal_values(curve: Curve, other: Curve) -> bool:
    """Point for point, whatever their steps, and as closely as two loggers' floats agree."""
    import numpy as np

    return len(curve) == len(other) and bool(np.allclose(curve.value, other.value, rtol=1e-5, equal_nan=True))


def _without_twins(runs: Sequence[Run], names: list[str]) -> list[str]:
    """Two loggers may give one return two names, and then either will do."""

    def equals_the_first(run: Run, name: str) -> bool:
        first, other = run.curves.get(names[0]), run.curves.get(name)
        return first is not None and other is not None and have_equal_values(first, other)

    are_one = all(equals_the_first(run, name) for name in names[1:] for run in runs if run.metrics)
    return names[:1] if are_one else names


def _single_choice(runs: Sequence[Run], names: Sequence[str], *, or_success: bool) -> list[str] | None:
    found = candidates(runs, names) or (candidates(runs, names, is_a_success) if or_success else [])
    if not found and UNNAMED_METRIC in names and all(run.step_name == INDEX for run in runs):
        return [UNNAMED_METRIC]  # as `ppo.npy` is, beside `ppo_loss.npy`
    found = without_smoothed(runs, _without_twins(runs, found)) or _without_bounds(names)
    if all(map(SPLITS.fullmatch, found)):
        found = list(filter(is_an_evaluation, found)) or found
    return found if len(found) == 1 or (name_without_task(runs, found) and one_in_each(runs, found)) else None


def headline_metrics(runs: Sequence[Run], *, curves_only: bool = False) -> dict[str, tuple[str, ...]]:
    """The metric's names by task. A task is missing if nothing in it stands out."""

    def names_of(own: Sequence[Run]) -> list[str]:
        curves = {name for run in own for name in run.curve_metrics}
        finals = set() if curves_only else {name for run in own for name in run.metrics} - curves
        if not curves_only:
            curves -= listed_episodes(own, list(filter(is_a_score, curves))).keys()
        # Final scores serve only where most runs have nothing else, or no curve is a score.
        have_curves = 2 * sum(bool(run.curves) for run in own) > len(own)
        only_they_score = any(map(is_a_score, finals)) and not any(map(is_a_score, curves))
        finals_serve = not have_curves or only_they_score
        return sorted(curves | finals if finals_serve else curves, key=natural_key)

    overall = _single_choice(runs, names_of(runs), or_success=True)
    chosen = {}
    for task, own in grouped((run for run in runs if run.metrics), lambda run: run.task).items():
        names = names_of(own)
        choice = overall if overall and set(overall) & set(names) else _single_choice(own, names, or_success=True)
        if choice:
            chosen[task] = tuple(choice)
    return chosen


def step_unit(runs: Sequence[Run], names: Sequence[str]) -> tuple[str, str]:
    """What the axis counts where its logger does not say, and a metric that counts true steps. Either may be blank."""
    votes = Counter(_unit_of(run, names) for run in runs[:20])
    return votes.most_common(1)[0][0] if votes else ("", "")


def _outruns(counter: Curve, curve: Curve) -> bool:
    return rising_share(counter) > 0.9 and bool(counter.value.max() > 2 * curve.step.max())


def counts_episodes(name: str) -> bool:
    return words_of(name) in (["episode"], ["episodes"])


def episode_counter(run: Run, curve: Curve) -> str:
    """A logged count of episodes that shows the curve's own steps to count something coarser. Blank if there is none."""
    return next((name for name in filter(counts_episodes, run.curves) if _outruns(run.curves[name], curve)), "")


def _unit_of(run: Run, names: Sequence[str]) -> tuple[str, str]:
    metric = next((name for name in names if name in run.curves), None)
    if metric is None or run.step_name:
        return "", ""
    curve = run.curves[metric].resolved()
    for name, counter in run.curves.items():
        if counts_steps(name) and _outruns(counter, curve):
            return "iteration", name
    if numbers_its_rows(curve) and (episodes := episode_counter(run, curve)):
        return "iteration", episodes
    if metric in ("Train/mean_reward", "rewards/iter"):
        return "iteration", ""
    if metric.lower().endswith("/episode") and _is_logged_every_few(curve):
        return "episode", ""
    # No agent finishes an episode at every step, so returns at 0, 1, 2… are counted in something else.
    if is_a_return(metric) and len(curve) > 10 and numbers_its_rows(curve):
        single = _words(metric) & {"ep", "episode", "episodic"} and not _words(metric) & {"mean", "avg", "average"}
        return "episode" if single else "iteration", ""
    return "", ""
