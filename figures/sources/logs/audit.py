"""What is wrong with a set of runs."""

from __future__ import annotations

import posixpath
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

import numpy as np

from figures.errors import counted, listing, notify
from figures.runs import BASE_METHOD, REACHED, Curve, Finding, Run, grouped
from figures.runs.overlaps import Overlaps
from figures.sources.logs.endings import odd_endings
from figures.sources.logs.formats.shared.matrices import counts_up
from figures.sources.logs.layout.infer_derived import listed_episodes
from figures.sources.logs.layout.infer_metric import (
    is_a_return,
    is_a_score,
    is_from_an_evaluations_monitor,
    numbers_its_rows,
)
from figures.sources.logs.layout.model import INDEX
from figures.sources.logs.layout.settings import comparable_settings
from figures.sources.logs.layout.vocabulary import counts_progress, names_setting, names_the_run, unit_counted
from figures.sources.tabular.header import fold

HARMLESS = ("cut-off", "resumed", "relaunched", "grouped", "deleted", "stepless", "re-evaluated", "pruned", "unread")
_POINTS_SAMPLED = 1000
_FEWEST_POINTS_OF_A_COPY = 5
_TELLING_VALUES = 10  # fewer distinct values can agree by chance, as accuracies on a small set do
_TELLING_SWITCHES = 20  # between two values; fewer can fall on the same episodes by chance
_LONGEST_SETTING_SHOWN = 120
_UNSET = "unset"
_RESCALE = "convert them with --step-scale METHOD=N, or draw them apart"
_FAR_SHORTER = 10  # times; runs that count one thing end closer together
_USUAL_LINES = 8
_LONGEST_NOTICE = 600  # characters, unless its first finding needs more
_LINES_SHOWN = {"same-seed": 3, "relaunched": 3, "config": 3}  # these repeat for many runs

Curves = dict[str, Curve]
Found = Iterator[tuple[Run, Finding]]


def groups_of(runs: Sequence[Run]) -> dict[tuple[str, str], list[Run]]:
    return grouped(runs, lambda run: (run.method, run.task))


def audit(
    runs: Sequence[Run], metrics: Collection[str] | None = None, budget: float | None = None
) -> list[tuple[Run, Finding]]:
    """Everything, or with `metrics`, what bears on a figure of those."""
    found = []
    originals: dict[object, Run] = {}
    for run in runs:
        curves = {metric: curve for metric, curve in run.curves.items() if metrics is None or metric in metrics}
        found += [(run, finding) for finding in (*_own_findings(run, curves, metrics), *odd_endings(curves, budget))]
        compared = curves if metrics and _is_telling(curves) else _all_that_tell(run)
        fingerprint = _fingerprint(compared) if len(runs) > 1 else ()
        if fingerprint and originals.setdefault(fingerprint, run) is not run:
            found.append((run, Finding("copy", f"has the same values as {originals[fingerprint].name}")))
    found += _odd_ones_out(runs)
    found += _evaluations_episodes(runs, metrics)
    found += _other_units(runs)
    found += _episodes_called_steps(runs)
    for group in groups_of(runs).values():
        if metrics is None:
            found += _short_runs(group)
        found += _same_seeds(group)
        found += _odd_settings(group)
    return found


def notice_findings(runs: Sequence[Run], metrics: Collection[str], budget: float | None) -> None:
    """One notice for each kind of finding, in which runs with the same finding share a sentence."""
    by_kind: dict[str, dict[str, list[str]]] = {}
    for run, finding in audit(runs, metrics, budget):
        by_kind.setdefault(finding.kind, {}).setdefault(finding.text, []).append(run.name)
    for kind, names_by_text in by_kind.items():
        lines = [_with_names(text, list(dict.fromkeys(names))) for text, names in names_by_text.items()]
        fitting = sum(length <= _LONGEST_NOTICE for length in accumulate(map(len, lines)))
        shown = min(_LINES_SHOWN.get(kind, _USUAL_LINES), max(fitting, 1))
        if len(lines) > shown:
            lines = [*lines[:shown], f"and {len(lines) - shown} more, which `figures inspect` lists"]
        notify(
            f"{kind.capitalize()}: {'; '.join(line.removesuffix('.') for line in lines)}.",
            doubtful=kind not in HARMLESS,
        )


def _with_names(text: str, names: Sequence[str]) -> str:
    """A finding that begins with its run's whole path needs no name before it."""
    place = re.split(r": |, (?:line|row) ", text)[0]
    is_named = len(names) == 1 and place.endswith(f"/{names[0]}")
    return text if is_named else f"{listing(names, 8)}: {text}"


def _without_its_file(text: str, run: Run) -> str:
    """The run's name says which file it is, and then runs with the same finding can share a sentence."""
    file, separator, rest = text.partition(": ")
    is_its_own = file == posixpath.basename(run.place) or file.endswith(f"/{run.place}")
    return rest if separator and run.place and is_its_own and run.name.startswith(run.place) else text


def _own_findings(run: Run, curves: Curves, metrics: Collection[str] | None) -> Iterator[Finding]:
    everything = metrics is None
    shown = curves.keys() | (run.summary.keys() & set(metrics or ()))
    for finding in run.findings:
        is_about_others = bool(finding.metrics) and shown.isdisjoint(finding.metrics)
        if everything or (finding.kind != "unread" and not is_about_others):
            yield finding._replace(text=_without_its_file(finding.text, run))
    explained = any(finding.kind in ("unreadable", "deleted", "empty") for finding in run.findings)
    if not run.metrics and not explained:
        yield Finding("empty", "holds no numbers")
    if everything and run.state in ("failed", "unfinished"):
        yield Finding("unfinished", "exited with an error" if run.state == "failed" else "has no exit record")
    if run.state == "pruned":
        yield Finding("pruned", "stopped early by its study, so its last value is not that of a whole run")
    yield from _restarts(curves)
    for metric in () if everything else curves:
        if metric.endswith(("/r", "/l")) and is_from_an_evaluations_monitor(metric, run.metrics):
            yield Finding("units", f"{metric} counts the steps of its own evaluation episodes, not those of training")
    if stepless := [metric for metric, curve in curves.items() if curve.indexed]:
        yield Finding("stepless", f"no steps were logged with {listing(stepless, 4)}, so x is the order of logging")
    counts = {metric: int((~np.isfinite(curve.value)).sum()) for metric, curve in curves.items()}
    if affected := [f"{metric} ({count:,})" for metric, count in counts.items() if count]:
        yield Finding("non-finite", f"NaN or infinite values in {listing(affected, 4)}")


def _is_one_constant(curve: Curve) -> bool:
    """Lightning writes one constant at step 0 into each file, also when it only tests."""
    return not np.ptp(curve.step) and not np.ptp(curve.value)


def _restarts(curves: Curves) -> Iterator[Finding]:
    repeating = [curve for curve in curves.values() if curve.purges or (curve.restarts and not _is_one_constant(curve))]
    if not repeating:
        return
    found = [curve.overlaps() for curve in repeating]
    purge_steps = [step for curve in repeating for _, step in curve.purges]
    steps = purge_steps + [step for one in found for step in one.resumed_at]
    all_purged = bool(purge_steps) and min(purge_steps) <= 0
    starts_afresh = any(one.fresh_starts for one in found)
    if all_purged or starts_afresh:
        kind, event = "restarted", "starts again near its first step, so this may be a second run"
    elif any(one.passed_over for one in found):
        kind, event = "repeated", "goes back to an earlier step, and stops short of where it had got to"
    elif steps:
        kind, event = "resumed", f"resumed at step {min(steps):,.0f}"
    else:
        kind, event = "resumed", "goes back to earlier steps"
    remedy = "; --overlap split draws each start as a run" if starts_afresh else ""
    yield Finding(kind, f"{event}; {_what_was_left_out(found)}{remedy}")


def _what_was_left_out(found: Sequence[Overlaps]) -> str:
    losses = []
    if count := sum(one.passed_over for one in found):
        losses.append(f"the longer history is kept and {counted(count, 'later point')} left out")
    if count := sum(one.superseded for one in found):
        losses.append(f"{counted(count, 'earlier point')} superseded")
    if count := sum(one.purged for one in found):
        losses.append(f"{counted(count, 'earlier point')} withdrawn by a purge marker")
    if count := sum(one.strays for one in found):
        losses.append(f"{counted(count, 'stray point')} at step 0 left out")
    if not losses:
        return "every point is kept"
    return f"{', '.join(losses)} unless --overlap is keep"


def _distinct(values: np.ndarray) -> int:
    return len(np.unique(values[:_POINTS_SAMPLED]))


def _is_saturated(values: np.ndarray) -> bool:
    """Whether a curve sits at its highest or lowest for all but a few points, as a solved task's success does."""
    at_one_end = max((values == values.max()).sum(), (values == values.min()).sum())
    elsewhere = len(values) - at_one_end
    return bool(elsewhere < min(at_one_end, _TELLING_VALUES))


def _is_a_record_of_wins(metric: str, values: np.ndarray) -> bool:
    """Two runs do not win and lose in the same order, whereas a flag or a schedule switches alike in all."""
    return is_a_score(metric) and int(np.count_nonzero(np.diff(values))) >= _TELLING_SWITCHES


def _fingerprint(curves: Curves) -> tuple[tuple[str, int, int], ...]:
    """Of the curves that vary. Event files hold 32-bit floats, so a copy in another format matches at that width."""
    marks = []
    for metric, curve in sorted(curves.items()):
        with np.errstate(over="ignore"):
            values = curve.value.astype("float32")
        if len(values) < _FEWEST_POINTS_OF_A_COPY or _is_saturated(values):
            continue
        if _distinct(values) <= 2 and not _is_a_record_of_wins(metric, values):
            continue
        if not (counts_progress(metric) and counts_up(curve.value)):  # a counter is the same in every run
            marks.append((metric, len(values), zlib.crc32(values.tobytes())))
    return tuple(marks)


def _is_telling(curves: Curves) -> bool:
    return any(_distinct(curve.value) >= _TELLING_VALUES for curve in curves.values())


def _all_that_tell(run: Run) -> Curves:
    """Where most curves are unread, the rest may be schedules, which are the same in every run."""
    if run.unread and not _is_telling({name: curve for name, curve in run.curves.items() if is_a_return(name)}):
        return {}
    return run.curves


def _end_of(run: Run) -> float:
    """An index says nothing of how far a run got, if it has steps too."""
    with_steps = [curve for curve in run.curves.values() if not curve.indexed and curve.step.any()]
    return max(float(curve.resolved().step.max(initial=0)) for curve in with_steps or run.curves.values())


def _evaluations_episodes(runs: Sequence[Run], metrics: Collection[str] | None) -> Found:
    names = {name for run in runs for name in run.curves} if metrics is None else metrics
    for name, mean in listed_episodes(runs, sorted(filter(is_a_score, names))).items():
        text = f"{name} shows no learning, and may list one evaluation's episodes; --metric {mean} scores their mean"
        yield from ((run, Finding("episodes", text)) for run in runs if name in run.curves)


def _short_runs(group: Sequence[Run]) -> Found:
    ends = [(run, _end_of(run)) for run in group if run.curves and run.state != "pruned"]
    furthest = max((end for _, end in ends), default=0)
    for run, end in ends:
        if end < REACHED * furthest:
            yield run, Finding("short", f"ends at step {end:,.0f}, where its group reaches {furthest:,.0f}")


def _same_seeds(group: Sequence[Run]) -> Found:
    seeded = (run for run in group if run.seed and run.metrics)
    for first, *others in grouped(seeded, lambda run: (run.seed, *sorted(run.all_tags))).values():
        text = f"has seed {first.seed}, as {first.name} does; --exclude drops an abandoned attempt"
        yield from ((run, Finding("same-seed", text)) for run in others)


def _is_own_label(run: Run, key: str, value: object) -> bool:
    """Whether a setting only repeats the run's own name or seed, or is one of its results."""
    if key in run.curves or key in run.unread or names_the_run(key):
        return True
    marks = filter(None, [run.place.rpartition("/")[2], run.seed])
    return isinstance(value, str) and any(re.search(rf"(?<!\d){re.escape(mark)}(?!\d)", value) for mark in marks)


def _odd_settings(group: Sequence[Run]) -> Found:
    configured = [(run, comparable_settings(run)) for run in group if run.config and not run.named]
    if not configured:  # a table's settings are fields
        fields = ((run, comparable_settings(run).items()) for run in group if run.fields and not run.named)
        configured = [(run, {key: value for key, value in own if names_setting(key)}) for run, own in fields]
    usual = {}
    for key in dict.fromkeys(key for _, own in configured for key in own):
        values = Counter(own.get(key) for _, own in configured)
        if len(values) > 1 and not all(_is_own_label(run, key, own[key]) for run, own in configured if key in own):
            usual[key] = values.most_common(1)[0][0]
    for run, own in configured:
        odd = [
            f"{key}={own.get(key, _UNSET)} (others {_UNSET if value is None else value})"
            for key, value in usual.items()
            if own.get(key) != value
        ]
        if odd:
            shown = listing((text[:_LONGEST_SETTING_SHOWN] for text in odd), 3)
            yield run, Finding("config", f"differs from its group: {shown}; --method-key separates variants")


def _odd_ones_out(runs: Sequence[Run]) -> Found:
    """One run apart from many is likelier a slip than a variant."""
    split = (run for run in runs if run.named_by)
    for family in grouped(split, lambda run: (run.value(BASE_METHOD), run.task)).values():
        variants = sorted(grouped(family, lambda run: run.method).values(), key=len)
        if len(variants) == 2 and len(variants[0]) == 1 and len(variants[1]) > 2:
            odd, usual = variants[0][0], variants[1][0]
            if odd.seed not in {run.seed for run in variants[1]}:
                apart = f"alone differs from {usual.method}, and is kept apart as {odd.method}"
                yield odd, Finding("config", f"{apart}; --method-key method pools them")


def _episodes_called_steps(runs: Sequence[Run]) -> Found:
    """No agent finishes an episode at every step, whatever the column is called."""
    stepped = [run for run in runs if unit_counted(run.step_name) == "Steps" and any(map(is_a_return, run.curves))]

    def counts_rows(run: Run) -> bool:
        return all(numbers_its_rows(curve) for name, curve in run.curves.items() if is_a_return(name))

    for own in grouped(stepped, lambda run: (run.task, run.step_name, run.source)).values():
        kinds = grouped(own, counts_rows)
        if len(kinds) < 2:
            continue
        longest = max(kinds[False], key=_end_of)
        reach = _end_of(longest)
        for run in kinds[True]:
            if run.method != longest.method and _FAR_SHORTER * _end_of(run) < reach:
                text = f"has a return at every step, unlike {longest.name}; if it counts episodes, draw them apart"
                yield run, Finding("units", text)


def _other_units(runs: Sequence[Run]) -> Found:
    """Runs that count episodes, say, would stand on one axis with those that count steps."""
    timed = [run for run in runs if run.step_name != INDEX and any(curve.step.any() for curve in run.curves.values())]
    units = grouped(timed, lambda run: unit_counted(run.step_name))
    if len(units) < 2:
        return
    reach = {unit: max(map(_end_of, own)) for unit, own in units.items()}
    finest = max(reach, key=reach.__getitem__)
    for unit, own in units.items():
        # A logger that does not name its step may count the same thing.
        could_agree = "" in (unit, finest) and _FAR_SHORTER * reach[unit] > reach[finest]
        if unit == finest or could_agree or {unit, finest} == {"Steps", ""}:
            continue
        name, other = own[0].step_name, units[finest][0]
        all_have_it = all(fold(name) in map(fold, [run.step_name, *run.curves, *run.unread]) for run in timed)
        fix = f"--column step={name} uses that for all" if all_have_it else _RESCALE
        text = f"counts {name or 'its own steps'}, where {other.name} counts {other.step_name or 'steps'}; {fix}"
        yield from ((run, Finding("units", text)) for run in own)
