"""Phrases that several captions share."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from figures.errors import FiguresError
from figures.labels import label_of
from figures.runs import NO_TASK
from figures.sources.logs import formulas
from figures.stats.across_tasks import STATISTICS
from figures.tables.rounding import percent

CENTER_NAMES = {name: statistic.words for name, statistic in STATISTICS.items()}
STATISTIC_TITLES = {name: statistic.title for name, statistic in STATISTICS.items()}
if TYPE_CHECKING:
    Statistic = str
else:
    Statistic = Literal[tuple(STATISTICS)]  # an option's choices are read from its type
_METRIC_LABELS = {"r": "Episode return", "l": "Episode length"}
_FUNCTION_WORDS = {formulas.SUM: "Cumulative", formulas.MEAN: "Running mean of", formulas.NEGATIVE: "Negative"}
# How labels begin. Any other word may be a name, as Elo and Bellman are.
_COMMON_WORDS = re.findall(
    r"\w+",
    """accuracy action actor average batch best budget buffer completion cost critic cumulative depth discount discounted
    distance entropy environment episode episodic error eval evaluation exploration final frames goal gradient hidden
    horizon human layers learning length loss max maximum mean median memory min minimum model network normalised
    normalized number parameters performance policy rate regret replay reset resets return returns reward rewards run
    sample score size speed steps success task temperature test throughput time total train training update updates
    validation value wall weight width win""",
)
_TASK_NAME = re.compile(
    r"(?P<prefix>ALE[/_-]|atari_|dmc_)?(?P<core>.+?)(?P<suffix>(?:NoFrameskip|Deterministic)?-v\d+)?"
)
_PANELS_WITH_FULL_TITLES = 12  # more are too narrow for them


def level_of(level: float) -> float:
    """Both 0.95 and 95 mean 95%."""
    share = level / 100 if level >= 50 else level
    if not 0 < share < 1:
        raise FiguresError(f"level must be between 0 and 1, such as 0.95, not {level:g}.")
    return share


def interval_words(interval: str, level: float) -> str:
    at_least = percent(math.floor(round(level * 1000, 6)) / 1000)  # a level that runs dictate is never rounded up
    calibrated = f"{percent(level)} calibrated interval, stratified bootstrap"
    return {
        "t": f"{percent(level)} Student-t interval",
        "trimmed": f"{percent(level)} Student-t interval about the IQM",
        "order": f"{at_least} order-statistic interval",
        "median": f"{at_least} beta-product interval",
        "welch": f"{percent(level)} Welch interval",
        "combined": f"{at_least} square-and-add interval",
        "bootstrap": f"{percent(level)} percentile bootstrap interval",
        "percentile": f"{percent(level)} percentile interval, stratified bootstrap",
        "calibrated": calibrated,
        "task_bounds": f"{calibrated}; for the median, widened by each task's t bounds",
        "wilson": f"{calibrated}; widened to Wilson's",
        "std": "±1 sample standard deviation",
        "sem": "±1 standard error of the mean",
        "bootstrap_error": "±1 standard error, stratified bootstrap",
        "minmax": "range from the lowest to the highest run",
        "none": "none",
    }[interval]


def statistic_caveats(statistics: Sequence[str], gamma: float, *, lower_is_better: bool) -> str:
    """To append to a caption; blank for most."""
    caveats = (STATISTICS[name](gamma, lower_is_better).caveat() for name in dict.fromkeys(statistics))
    return "".join(f" {caveat}" for caveat in caveats if caveat)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_a_sentence(label: str) -> str:
    """`Episode return` loses its capital. `Elo rating` and `Human Normalized Score` keep theirs."""
    first_word = re.split(r"[ -]", label)[0]
    if first_word.lower() in _COMMON_WORDS and not re.search(r"[ -][A-Z][a-z]", label):
        return label[:1].lower() + label[1:] if first_word.istitle() else label
    return label


def metric_label(metric: str) -> str:
    """A logged name as an axis label: `eval/mean_reward` is `Eval mean reward`."""
    if label := label_of("metrics", metric):
        return label
    if metric in _METRIC_LABELS:
        return _METRIC_LABELS[metric]
    if formula := formulas.as_formula(metric):
        return f"{_FUNCTION_WORDS[formula.function]} {in_a_sentence(metric_label(formula.argument))}"
    once = re.sub(r"^(.+)/\1$", r"\1", metric)
    words = re.sub(r"^charts/|[/_]+", " ", once).split()
    without_repeats = [next(own) for _, own in groupby(words, lambda word: word.removesuffix("s"))]
    return sentence(" ".join(without_repeats))


def task_titles(tasks: Sequence[str]) -> tuple[dict[str, str], str]:
    """Each task's panel title, and the note on it. A large grid has no room for what all the names repeat."""
    full_titles = {task: label_of("tasks", task) or ("" if task == NO_TASK else task) for task in tasks}
    if len(tasks) <= _PANELS_WITH_FULL_TITLES or any(label_of("tasks", task) for task in tasks):
        return full_titles, ""
    cores, affixes = {}, set()
    for task in tasks:
        match = _TASK_NAME.fullmatch(task)
        if match is None:
            return full_titles, ""
        cores[task] = match["core"]
        affixes.add((match["prefix"] or "", match["suffix"] or ""))
    if len(affixes) > 1:
        return full_titles, ""
    prefix, suffix = affixes.pop()
    first_words = {re.split(r"(?<=[-_/])", core)[0] for core in cores.values()}
    if len(first_words) == 1:
        word = first_words.pop()
        if all(core.removeprefix(word)[:1].isalpha() for core in cores.values()):
            prefix += word
            cores = {task: core.removeprefix(word) for task, core in cores.items()}
    if not suffix:
        return (cores, f" The prefix {prefix} is left out of the titles.") if prefix else (full_titles, "")
    return cores, f" Tasks: {prefix}…{suffix}."


def statistic_label(statistic: str, quantity: str) -> str:
    """`Mean episode return`. A gap is no such quantity itself, so a comma parts the two."""
    comma = "," if STATISTICS[statistic].is_a_gap else ""
    return f"{STATISTIC_TITLES[statistic]}{comma} {quantity[:1].lower()}{quantity[1:]}"
