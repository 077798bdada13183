"""Tables that only repeat rows or curves of other files."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from figures.runs import Run, grouped
from figures.sources.logs.layout.infer_metric import have_equal_values, is_a_score, likeliest_metric
from figures.sources.logs.layout.model import INDEX, Skip
from figures.sources.logs.layout.naming import ROOT, Placed
from figures.sources.logs.layout.tokens import without_extension
from figures.sources.logs.layout.vocabulary import is_log_word

_WIDTHS_WITH_AN_INDEX = range(4, 9)  # columns; fewer agree by chance, and more take long to leave out in turn
_FEWEST_PLACES = 3  # a table, and two that it pools


def infer_excerpts(placed: Sequence[Placed]) -> list[Skip]:
    """Tables such as `best_configs.csv`, whose rows are all in one longer table."""
    tables = {
        place: [one.run for one in own]
        for place, own in grouped(placed, lambda one: one.run.place).items()
        if len(own) > 1 and all(_is_a_telling_row(one) for one in own)
    }
    columns = {place: frozenset(name for run in runs for name in run.summary) for place, runs in tables.items()}
    skips: dict[str, Skip] = {}
    for own, places in grouped(tables, columns.__getitem__).items():
        # The longer table may have further columns too.
        fuller = {place: runs for place, runs in tables.items() if own <= columns[place]}
        # An index that is scaled within each table differs between them.
        may_have_an_index = len(own) in _WIDTHS_WITH_AN_INDEX and len({len(runs) for runs in fuller.values()}) > 1
        spare = sorted(own - {likeliest_metric(list(own))}) if may_have_an_index else []
        for left_out in ("", *spare):
            for place, whole in _wholes_of(places, fuller, own - {left_out}).items():
                reason = f"its rows are all in {whole}" + (f", but for their {left_out}" if left_out else "")
                skips.setdefault(place, Skip(place, reason))
    return list(skips.values())


def _wholes_of(places: Sequence[str], tables: Mapping[str, Sequence[Run]], columns: frozenset[str]) -> dict[str, str]:
    """For those of the places that have one, a longer table with all their rows, as far as these columns go."""
    rows = {place: {_row_of(run, columns) for run in runs} for place, runs in tables.items()}
    holders = grouped(((row, place) for place, own in rows.items() for row in own), lambda pair: pair[0])
    wholes = {}
    for place in (place for place in places if len(rows[place]) > 1):
        longer = (other for _, other in holders[next(iter(rows[place]))] if rows[place] < rows[other])
        if whole := next(longer, None):
            wholes[place] = whole
    return wholes


def infer_column_excerpts(placed: Sequence[Placed]) -> list[Skip]:
    """Files such as `lengths_ppo.csv`, which hold one column of `results_ppo.csv` again, without its steps."""
    files = [one.run for one in placed if one.run.curves and one.run.name == one.run.place]
    lists = [run for run in files if len(run.curves) == 1 and run.step_name == INDEX]
    tables = grouped((run for run in files if lists and len(run.curves) > 1), _without_log_words)
    skips = []
    for run in lists if tables else ():
        ((name, curve),) = run.curves.items()
        holders = (table for table in tables.get(_without_log_words(run), ()) if name in table.curves)
        if whole := next((table for table in holders if have_equal_values(curve, table.curves[name])), None):
            skips.append(Skip(run.place, f"it is a column of {whole.place}"))
    return skips


def _without_log_words(run: Run) -> tuple[str, ...]:
    return tuple(word for word in re.split(r"[-_/ ]", without_extension(run.place)) if not is_log_word(word))


def infer_pooled_tables(placed: Sequence[Placed]) -> list[Skip]:
    """Tables such as `evaluations_all.csv`, into which a script has copied the curves of runs that are here too."""
    seeded = [one.run for one in placed if one.run.curves and one.run.method and one.run.seed]
    tables = grouped(seeded, lambda run: run.place)
    with_several_runs = {place: rows for place, rows in tables.items() if len(rows) > 1}
    if len(tables) < _FEWEST_PLACES or not with_several_runs:
        return []
    # The shortest come first, so that a thousand tables of one size are not compared in pairs.
    seeded.sort(key=lambda run: len(tables[run.place]))
    marked = ((_ending(run, metric), run) for run in seeded for metric in run.curves)
    alike = grouped(marked, lambda pair: pair[0])

    def source_of(row: Run) -> str | None:
        candidates = (run for _, run in alike[_ending(row, likeliest_metric(list(row.curves)))])
        shorter = takewhile(lambda run: len(tables[run.place]) < len(tables[row.place]), candidates)
        return next((run.place for run in shorter if _repeats(row, run)), None)

    def is_pooled(rows: Sequence[Run]) -> bool:
        sources = list(takewhile(lambda source: source is not None, map(source_of, rows)))
        return len(sources) == len(rows) and len(set(sources)) > 1

    pooled = (place for place, rows in with_several_runs.items() if is_pooled(rows))
    return [Skip(place or ROOT, "it repeats the curves of runs that are here too") for place in pooled]


def _ending(run: Run, metric: str) -> tuple[object, ...]:
    """The same for a curve and its copy, and seldom for two others."""
    values = run.curves[metric].value
    return run.method, run.seed, metric, len(values), f"{values[-1]:.9g}"


def _repeats(row: Run, log: Run) -> bool:
    """In every score, and in most of what varies. A script adds settings as columns, which do not."""
    varying = {name for name, curve in row.curves.items() if is_a_score(name) or (curve.value != curve.value[0]).any()}
    equal = {name for name in varying & log.curves.keys() if have_equal_values(row.curves[name], log.curves[name])}
    return 2 * len(equal) >= len(varying) > 0 and not any(map(is_a_score, varying - equal))


def _is_a_telling_row(one: Placed) -> bool:
    """Two numbers, or a seed with its score, do not recur in another table by chance."""
    scores = one.run.summary.values()
    has_its_own_numbers = len(scores) > 1 or bool(scores and one.run.seed)
    return has_its_own_numbers and not one.run.curves and one.method_from == "column"


def _row_of(run: Run, columns: frozenset[str]) -> tuple[str, ...]:
    """A table that was read and saved again can differ in its last digits."""
    cells = (f"{name}={value:.9g}" for name, value in run.summary.items() if name in columns)
    return run.method, run.task, run.seed if len(columns) == 1 else "", *sorted(cells)
