"""Telling the return of a single training episode from an average of several, and counting episodes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from figures.runs import Curve, Run
from figures.sources.logs.axes import positions_on
from figures.sources.logs.layout.infer_metric import is_a_return, numbers_its_rows
from figures.sources.logs.layout.model import INDEX
from figures.sources.logs.layout.vocabulary import EVALUATION_WORDS, words_of

if TYPE_CHECKING:
    from figures.stats.centers import Floats

EPISODE_SOURCE = "episodes_counted_by"  # the field that holds a run's `episode_source`, since a cut curve may not tell
_COUNT_WORDS = {
    "episode", "episodes", "ep", "total", "num", "n", "number", "count", "idx", "index", "so", "far", "lifetime",
    "global", "time", "train", "training", "charts", "env", "runners", "misc",
}  # fmt: skip
_ONE_FOR_EACH_CASE = re.compile(r"(?i)_(?:per|by)_(?:env|environment|task|level|scenario)$")
_AVERAGE_WORDS = {"mean", "avg", "average", "median", "rolling", "running", "moving", "smoothed", "best", "ema"}
_EPISODE_WORDS = {"ep", "episode", "episodic"}
_TRAINING_WORDS = {"train", "training", "charts", "episodic"}
_OF_ONE_EPISODE = ("r", "episode/score")  # Stable-Baselines3's monitor, and DreamerV3
_FEWEST_EPISODES, _MOST_EVALUATED = 10, 100
_FEWEST_LISTED = 20  # numbers, among which the lack of a trend is no accident
_LONG_LIST = 100  # numbers, whose last tenth shows how far they swing
_FEWEST_GAPS = 20  # fewer can be uneven by design, as evaluations at 1k, 10k and 100k are
_UNEVEN_GAP, _UNEVEN_SHARE = 0.1, 0.2  # a gap this far from the usual one is uneven, and this share of them is telling


def logs_single_episodes(run: Run, names: Sequence[str]) -> bool:
    """By the metric's name or, where that is silent, by an axis that counts episodes or steps as uneven as they are."""
    name = next((name for name in names if name in run.curves), None)
    if name is None:
        return False
    if name in _OF_ONE_EPISODE:
        return True
    words = set(words_of(name))
    if not is_a_return(name) or words & EVALUATION_WORDS or words & _AVERAGE_WORDS:
        return False
    if words & _EPISODE_WORDS and words & _TRAINING_WORDS:
        return True
    return steps_are_episodes(run) or _is_uneven(run.curves[name])


def lists_an_evaluation(run: Run, names: Sequence[str]) -> bool:
    """Whether the points are the episodes of one evaluation, which follow no trend, and no curve."""
    from figures.sources.logs.layout.trends import are_unordered

    name = next((name for name in names if name in run.curves), "")
    words = set(words_of(name))
    if not is_a_return(name):
        return False
    curve = run.curves[name]
    if _ONE_FOR_EACH_CASE.search(name):
        return numbers_its_rows(curve)
    in_the_file_name = words_of((run.place or run.name).rpartition("/")[2])
    is_named_so = words & {*EVALUATION_WORDS, "final"} or EVALUATION_WORDS.intersection(in_the_file_name)
    if not is_named_so or words & _AVERAGE_WORDS:
        return False
    return len(curve) >= _FEWEST_EPISODES and numbers_its_rows(curve) and are_unordered([curve.value])


def show_no_trend(runs: Sequence[Run], names: Sequence[str]) -> bool:
    """Whether several runs each count a few episodes, along which none of them learns."""
    from figures.sources.logs.layout.trends import are_unordered

    curves = [curve for run in runs if steps_are_episodes(run) and (curve := run.curve(names)) is not None]
    are_short = all(_FEWEST_EPISODES <= len(curve) <= _MOST_EVALUATED and numbers_its_rows(curve) for curve in curves)
    return len(curves) == len(runs) > 2 and are_short and are_unordered(curve.value for curve in curves)


def are_unordered_lists(runs: Sequence[Run], names: Sequence[str]) -> bool:
    """Whether each run is a file's one list of numbers, with no steps and no trend."""
    from figures.sources.logs.layout.trends import are_unordered

    lists = [run for run in runs if run.step_name == INDEX and not run.seed]
    curves = [curve for run in lists if (curve := run.curve(names)) is not None and len(curve) >= _FEWEST_LISTED]
    return len(curves) == len(runs) > 0 and all(are_unordered([curve.value]) for curve in curves)


def are_swinging_lists(runs: Sequence[Run], names: Sequence[str]) -> bool:
    """Whether most runs are long lists with no steps, whose last tenth still covers a third of their range."""
    import numpy as np

    curves = (curve for run in runs if run.step_name == INDEX and (curve := run.curve(names)) is not None)
    long_ones = (curve.value for curve in curves if len(curve) >= _LONG_LIST and np.isfinite(curve.value).all())
    swing = (3 * np.ptp(values[-(len(values) // 10) :]) > np.ptp(values) for values in long_ones)
    return 2 * sum(map(bool, swing)) > len(runs)


def _is_uneven(curve: Curve) -> bool:
    import numpy as np

    gaps = np.diff(curve.step)
    gaps = gaps[gaps > 0]
    if len(gaps) < _FEWEST_GAPS:
        return False
    if gaps.min() > 1 and not (gaps % gaps.min()).any():  # evaluations on a grid, of which some are missing
        return False
    usual = np.median(gaps)
    return bool((abs(gaps - usual) > _UNEVEN_GAP * usual).mean() > _UNEVEN_SHARE)


def steps_are_episodes(run: Run) -> bool:
    return "episode" in run.step_name.lower()


def _names_a_count(name: str) -> bool:
    words = set(words_of(name))
    return words <= _COUNT_WORDS and not words.isdisjoint({"episode", "episodes", "ep"})


def _counts_up(curve: Curve) -> bool:
    """The number of episodes in each iteration does not."""
    values = curve.resolved().value
    return len(values) > 0 and bool(values[-1] > values[0] and not (values[1:] < values[:-1]).any())


def may_count_episodes(name: str) -> bool:
    return _names_a_count(name) or is_a_return(name) or name in _OF_ONE_EPISODE


def episode_source(run: Run) -> str:
    """The metric that counts its episodes, or else one with a point for each. Blank if it has or needs none."""
    if steps_are_episodes(run):
        return ""
    names = sorted(run.curves.keys() & run.curve_metrics)
    counts = [name for name in names if _names_a_count(name) and _counts_up(run.curves[name])]
    if counts:
        return min(counts, key=len)
    return next((name for name in names if logs_single_episodes(run, [name])), "")


def episodes_at(run: Run, curve: Curve) -> Floats | None:
    """How many episodes the run had finished at each of a curve's points. None if its logs do not say."""
    import numpy as np

    if steps_are_episodes(run):
        return curve.step
    name = str(run.fields.get(EPISODE_SOURCE))
    if name not in run.curves:
        return None
    source = run.curves[name]
    if _names_a_count(name):
        return positions_on(source, curve)
    if curve.step.max() < source.step.min():
        return None  # the two count their steps in different things
    # Parallel environments end several episodes at one step, and each has a number of its own.
    if np.array_equal(source.step, curve.step):
        return np.asarray(np.argsort(np.argsort(curve.step, kind="stable")) + 1, float)
    return np.searchsorted(np.sort(source.step), curve.step, side="right").astype(float)
