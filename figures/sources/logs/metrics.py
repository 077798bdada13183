"""Choosing metrics by name, by glob, or by what a paper usually plots."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from figures.errors import FiguresError, listing, notices_so_far, notify, unknown
from figures.io.files import natural_key
from figures.runs import Run, grouped
from figures.sources.logs.layout.infer_metric import candidates, headline_metrics, name_without_task, one_in_each
from figures.sources.logs.layout.model import TABLED_SCORE
from figures.sources.logs.layout.vocabulary import NOT_SHARES, PERCENT_WORDS, SHARE_WORDS, unit_counted, words_of

Quantities = dict[str, list[str]]  # each quantity's label, and the names that it is logged under
EVERY_TASK = "*"


def all_metrics(runs: Sequence[Run]) -> list[str]:
    return sorted({metric for run in runs for metric in run.metrics}, key=natural_key)


def fitting(wanted: str, names: Sequence[str]) -> list[str]:
    """What a typed name means: itself, a glob, either in another letter case, or several joined by `|`."""
    if wanted in names:
        return [wanted]
    tests = (
        lambda name: fnmatchcase(name, wanted),
        lambda name: fnmatchcase(name.casefold(), wanted.casefold()),
        lambda name: name.casefold() == wanted.casefold(),  # a name with [ in it is no glob
        lambda name: name == wanted.lstrip("# ").rstrip(),  # as a commented header, or a careless tag, spells it
        lambda name: name == f"{wanted}/{wanted}",  # as `add_scalars(name, {name: value})` logs it
    )
    for test in tests:
        if found := list(filter(test, names)):
            return found
    if "|" not in wanted:
        return []
    return list(dict.fromkeys(name for one in wanted.split("|") for name in fitting(one, names)))


def absent_from(wanted: str, names: Sequence[str]) -> list[str]:
    """Of the names that `|` joins, those that mean none of these."""
    return [] if wanted in names else [one for one in wanted.split("|") if not fitting(one, names)]


def matching(wanted: str, names: Sequence[str], kind: str = "metric") -> list[str]:
    found = fitting(wanted, names)
    if not found:
        raise unknown(kind, wanted, names)
    if absent := absent_from(wanted, names):
        notify(f"No run has the metric {listing(absent)}.")
    return found


def _logged_names(runs: Sequence[Run], *, curves_only: bool) -> list[str]:
    logged = {name for run in runs for name in (run.curve_metrics if curves_only else run.metrics)}
    names = sorted(logged, key=natural_key)
    if not names:
        raise FiguresError(
            "These runs have final scores but no steps. `figures final-scores` and `figures aggregate` draw those, "
            "and `figures sweep` draws them along a setting. "
            "If a column holds the steps, name it with --column step=NAME."
        )
    return names


def _why_missing(runs: Sequence[Run], pattern: str) -> str:
    """A further line for the error, if the metric may be in something that was not taken."""
    if any(fitting(pattern, list(run.summary)) for run in runs):
        return "\n  It is a final score with no steps, which `figures final-scores` draws."
    if any(run.method == pattern and run.metrics == [TABLED_SCORE] for run in runs):
        return "\n  It is read as a method. If such columns are metrics, add --column others=metric."
    unread_columns = (notice.text for notice in notices_so_far() if notice.kind == "unread-column")
    about_it = (text for text in unread_columns if repr(pattern) in text)
    unreadable = (finding.text for run in runs for finding in run.findings if finding.kind == "unreadable")
    cause = next(about_it, None) or next(unreadable, None)
    return f"\n  It may be in this, which was not read: {cause}" if cause else ""


def named_metrics(runs: Sequence[Run], wanted: Sequence[str], *, curves_only: bool = False) -> Quantities:
    """A glob is one quantity if no run has two of its matches."""
    names = _logged_names(runs, curves_only=curves_only)
    chosen = {}
    for pattern in wanted:
        try:
            found = matching(pattern, names)
        except FiguresError as error:
            raise FiguresError(f"{error}{_why_missing(runs, pattern)}") from None
        if len(found) > 1 and one_in_each(runs, found):
            chosen[name_without_task(runs, found) or re.sub(r"[*?]|\|.*", "", pattern).strip("/_- ") or "value"] = found
        else:
            chosen |= {name: [name] for name in found}
    return chosen


class Headline(NamedTuple):
    label: str
    names: tuple[str, ...]


def default_metrics(
    runs: Sequence[Run], pinned: Mapping[str, Sequence[str]], *, curves_only: bool = False
) -> dict[str, Headline]:
    """Each task's one quantity: the layout's, or else what a paper would plot."""
    logged = _logged_names(runs, curves_only=curves_only)
    names_by_task = headline_metrics(runs, curves_only=curves_only)
    for task in {run.task for run in runs}:
        wanted = pinned.get(task) or pinned.get(EVERY_TASK, ())
        if present := tuple(name for name in wanted if name in logged):
            names_by_task[task] = present
    usable = [run for run in runs if run.curves or (run.summary and not curves_only)]
    having = [run for run in usable if not set(run.metrics).isdisjoint(names_by_task.get(run.task, ()))]
    if 2 * len(having) < len(usable):
        likely = candidates(runs, logged)
        hint = f"Likely: {listing(likely)}. " if likely and likely != logged else ""
        units = {run.step_name for run in runs if not set(likely).isdisjoint(run.curves)} - {""}
        if len(likely) > 1 and one_in_each(runs, likely) and len(set(map(unit_counted, units))) < 2:
            hint += f"If they are the same quantity, --metric {'|'.join(likely)!r} takes them all. "
        raise FiguresError(f"Choose a metric with --metric. {hint}All: {listing(logged, 40)}.")
    labels = {names: _label(runs, names) for names in set(names_by_task.values())}
    headlines = {task: Headline(labels[names], names) for task, names in sorted(names_by_task.items())}
    _notice_choice(headlines, logged)
    return headlines


def _label(runs: Sequence[Run], names: Sequence[str]) -> str:
    shared = name_without_task(runs, names) if len(names) > 1 else None
    return shared or names[0]


def _notice_choice(headlines: Mapping[str, Headline], logged: Sequence[str]) -> None:
    tasks = grouped(headlines, headlines.__getitem__)
    if len(tasks) > 1:
        uses = sorted(f"{headline.label} on {own[0]}" for headline, own in tasks.items())
        notify(f"Each task has its own metric, such as {listing(uses, 4)}. Choose one with --metric.", doubtful=False)
        return
    (headline,) = tasks
    if len(logged) > len(headline.names):
        notify(f"Using the metric {headline.label}. Choose another with --metric.", doubtful=False)


def require_one(metrics: Quantities) -> None:
    if len(metrics) > 1:
        raise FiguresError(
            f"This takes one metric at a time, but --metric gives {listing(metrics)}. Name one. "
            "Several names are one quantity only if no run has two of them."
        )


def tops_as_a_rate(name: str) -> tuple[float, ...]:
    """The most that the metric can be if it is the rate that its name suggests: 1, or 100 in percent."""
    words = words_of(name.replace("%", " percent "))
    if not NOT_SHARES.isdisjoint(words):
        return ()
    if not PERCENT_WORDS.isdisjoint(words):
        return (100,)
    if not SHARE_WORDS.isdisjoint(words):
        return (1, 100)
    return (1,) if "rate" in words else ()  # a frame rate of 60 is no percentage
