"""Results that their source has already averaged: finding them, and pairing each mean with its stated spread."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeVar

from figures.errors import FiguresError, listing, notify
from figures.runs import SPREAD_MARK, Run, RunSet, grouped
from figures.sources.logs.formats import formats_of
from figures.sources.logs.layout.model import TableRoles
from figures.sources.logs.layout.vocabulary import looks_like_a_loss, names_diagnostic
from figures.sources.tabular.statistics import MEAN_WORDS, Words, as_spread, name_words, subject_of

AVERAGED = "already_averaged"  # the field that marks such a result, in stored tables too
COUNT = "n"  # `return ±n` holds the number of runs behind `return`, as `return ±std` holds their spread
BELOW, ABOVE = "below", "above"  # how far the two ends of a stated range lie from the mean
CI_BELOW, CI_ABOVE = "ci_below", "ci_above"  # and those of a confidence interval
UPPER_END = {BELOW: ABOVE, CI_BELOW: CI_ABOVE}
_OTHER_END = UPPER_END | {upper: lower for lower, upper in UPPER_END.items()}
_END_WORDS = dict.fromkeys(("low", "lower", "lo", "lb"), CI_BELOW) | dict.fromkeys(
    ("high", "upper", "hi", "ub"), CI_ABOVE
)

_COUNT_NAME = re.compile(r"n|count|(?:(?:n|num|no|number_of)_?)?(?:seeds|runs|trials)|(?:seed|run)_count")

T = TypeVar("T")


def companion(metric: str, kind: str) -> str:
    return f"{metric}{SPREAD_MARK}{kind}"


def metric_of(name: str) -> str:
    """The metric that a companion belongs to. Any other name is its own."""
    return name.partition(SPREAD_MARK)[0]


def other_end(name: str) -> str:
    """Where a scale is turned over, the two ends of a range change places. Any other name stays."""
    metric, _, kind = name.partition(SPREAD_MARK)
    return companion(metric, _OTHER_END[kind]) if kind in _OTHER_END else name


def is_averaged(run: Run) -> bool:
    return run.fields.get(AVERAGED) is True


@functools.lru_cache(maxsize=256)
def _paired(names: tuple[str, ...]) -> dict[str, str]:
    """For each companion that these metrics imply, the sibling that holds its values."""
    words = {name: name_words(name) for name in names}
    spreads = {name: spread for name in names if (spread := _spread_or_end(words[name]))}
    plain = [name for name in names if name not in spreads and not _is_a_count(name)]
    by_subject = grouped(plain, lambda name: subject_of(words[name]))
    siblings: dict[str, str] = {}
    for name, (kind, rest) in spreads.items():
        fitting = by_subject.get(subject_of(rest), [])
        if not fitting and not rest and len(plain) == 1:
            fitting = plain  # a bare `std` can only describe the one metric that there is
        means = [one for one in fitting if not MEAN_WORDS.isdisjoint(words[one])]
        for metric in means or fitting:
            siblings.setdefault(companion(metric, kind), name)
    for metric in plain:
        ends = [name for kind in (CI_BELOW, CI_ABOVE) if (name := companion(metric, kind)) in siblings]
        if len(ends) == 1:  # it gives no band
            del siblings[ends[0]]
    return siblings


def _spread_or_end(words: Words) -> tuple[str, Words] | None:
    """As `as_spread`, but `return_ci_low` is one end of an interval of `return`."""
    spread = as_spread(words)
    if spread is None or spread[0] != "ci":
        return spread
    ends = [word for word in spread[1] if word in _END_WORDS]
    return (_END_WORDS[ends[0]], tuple(word for word in spread[1] if word not in ends)) if len(ends) == 1 else spread


def _is_a_count(name: str) -> bool:
    return _COUNT_NAME.fullmatch("_".join(name_words(name))) is not None


def _count_of(metric: str, names: Sequence[str]) -> str | None:
    """Its own, as pandas' `return_count` is, or else the table's."""
    subject = subject_of(name_words(metric))
    own = (sorted((*subject, word)) for word in ("n", "count"))
    wanted = [tuple(words) for words in own]
    counts = [name for name in names if tuple(sorted(name_words(name))) in wanted]
    return next(iter(counts or filter(_is_a_count, names)), None)


def _companions(run: Run) -> list[str]:
    return [name for name in (*run.curves, *run.summary) if SPREAD_MARK in name]


def _siblings(run: Run) -> dict[str, str]:
    """The metrics that only describe others, each under its name as a companion."""
    names = run.metrics
    siblings = dict(_paired(tuple(names)))
    for metric in dict.fromkeys(map(metric_of, [*siblings, *_companions(run)])):
        count = _count_of(metric, names)
        if count is not None and count != metric:
            siblings[companion(metric, COUNT)] = count
    return siblings


def describing(names: tuple[str, ...], metrics: Collection[str]) -> set[str]:
    """Those of the names that would be these metrics' spreads and counts, if their run were already averaged."""
    spreads = {sibling for name, sibling in _paired(names).items() if metric_of(name) in metrics}
    return spreads | {count for metric in metrics if (count := _count_of(metric, names))}


def _is_a_trainers_log(run: Run) -> bool:
    """A trainer's spread is over one run's episodes. Its log may be a plain table, but then has losses and the like."""
    if not all(format.is_general for format in formats_of(run)):
        return True
    siblings = _siblings(run)
    described = {*siblings.values(), *map(metric_of, siblings)}
    others = [name for name in (*run.curves, *run.unread) if name not in described]
    # In a single row, `entropy_beta` is a setting.
    over_time = (name for name in others if name not in run.curves or len(run.curves[name]) > 1)
    return any(map(names_diagnostic, over_time)) or any(map(looks_like_a_loss, others))


def _states_a_spread(run: Run) -> bool:
    return bool(_companions(run)) or (bool(_paired(tuple(run.metrics))) and not _is_a_trainers_log(run))


def forget_row_numbers(runs: Sequence[Run], tables: Sequence[TableRoles], *, in_one_seeds_file: bool = False) -> None:
    """A table of final scores numbers its rows as seeds. A row that repeats no other has none if it states a spread,
    or if its path spells out a seed.
    """
    numbered = [table for table in tables if table.others != "seed" and not table.roles.keys() & {"seed", "run"}]
    if not numbered or len(numbered) < len(tables):
        return

    def identity(run: Run) -> tuple[object, ...]:
        return run.place, run.alias, run.method, run.task, str(run.config), *run.fields.items()

    for rows in grouped(runs, identity).values():
        row, *repeats = rows
        if not repeats and not row.curves and (in_one_seeds_file or _states_a_spread(row)):
            row.seed = ""


def with_averages_marked(runs: RunSet, is_used: Callable[[Run], bool]) -> RunSet:
    """A result is already averaged if it states a spread, has no seed, and is its method's only one in use on its task."""
    marked = {}
    mixed = []
    for group in grouped(filter(is_used, runs), lambda run: (run.method, run.task)).values():
        # Stored tables say which of their runs are averaged.
        stating = [run for run in group if not run.seed and not run.named and _states_a_spread(run)]
        if stating and len(group) == 1:
            marked[id(group[0])] = _as_averaged(group[0])
        elif len(stating) < len(group) or any(map(_states_a_count_of_seeds, stating)):
            mixed += stating
    if mixed:
        notify(
            f"{listing((run.name for run in mixed), 5)} may be already averaged, but has the method and task of other "
            "runs, so it counts as one more run. Give it a method name of its own, or drop it with --exclude."
        )
    return RunSet(marked.get(id(run), run) for run in runs)


def _states_a_count_of_seeds(run: Run) -> bool:
    return any(_is_a_count(name) and "seed" in name.lower() for name in (*run.summary, *run.fields))


def _as_averaged(run: Run) -> Run:
    siblings = _siblings(run)
    marked = run.copy()
    marked.curves = _with_copies(run.curves, siblings)
    marked.summary = _with_copies(run.summary, siblings)
    for name in siblings:
        if name.partition(SPREAD_MARK)[2] in (CI_BELOW, CI_ABOVE) and name not in _companions(run):
            _measure_from_the_mean(marked, name)
    marked.fields[AVERAGED] = True
    # A count that never changes within a run may have been read as a setting.
    settings = run.settings()
    count = next((value for key, value in settings.items() if _is_a_count(key) and type(value) is int), None)
    if count is not None:
        for metric in dict.fromkeys(map(metric_of, _companions(marked))):
            marked.summary.setdefault(companion(metric, COUNT), float(count))
    return marked


def _measure_from_the_mean(run: Run, end: str) -> None:
    """A table gives where an interval ends. Its companion holds how far that is, as all spreads do."""
    import numpy as np

    metric, sign = metric_of(end), -1 if end.endswith(CI_BELOW) else 1
    if end in run.summary:
        run.summary[end] = sign * (run.summary[end] - run.summary.get(metric, math.nan))
    if (ends := run.curves.pop(end, None)) is not None and (means := run.curves.get(metric)) is not None:
        ends, means = ends.resolved(), means.resolved()
        steps, of_ends, of_means = np.intersect1d(ends.step, means.step, return_indices=True)
        run.add(end, steps, sign * (ends.value[of_ends] - means.value[of_means]))


def _with_copies(stored: Mapping[str, T], siblings: Mapping[str, str]) -> dict[str, T]:
    """The siblings stay, since `--metric` may name them."""
    copies = {name: stored[sibling] for name, sibling in siblings.items() if sibling in stored}
    return {**stored, **copies, **stored}


def describing_metrics(run: Run) -> set[str]:
    """Those that are the spread or the count of an averaged result's means, and so no headline."""
    return set(_siblings(run).values()) if is_averaged(run) else set()


def refuse_pooling(runs: Sequence[Run]) -> None:
    """These runs are about to be taken as the seeds of one method on one task."""
    averaged = [run.name for run in runs if is_averaged(run)]
    if averaged and len(runs) > 1:
        others = listing((run.name for run in runs if run.name != averaged[0]), 3)
        raise FiguresError(
            f"{averaged[0]} is already averaged, so it cannot be pooled with {others} as if it were one run. "
            "Keep it under a method name of its own, or drop it with --exclude."
        )
