"""Sibling files of one shape are read one way, although each by itself could hold seeds or quantities."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from figures.runs import Run, grouped
from figures.sources.logs.layout.model import INDEX, UNNAMED_METRIC
from figures.sources.logs.layout.tokens import ends_like_a_seed, without_extension

_TELLING_SHARE = 0.25  # of the files; in fewer, columns of unlike scale are likelier a seed that failed


def read_alike(runs: Sequence[Run]) -> list[Run]:
    files = grouped(runs, lambda run: run.place)
    widths = {place: width for place, own in files.items() if (width := _columns_in(own))}
    for places in grouped(widths, lambda place: (posixpath.dirname(place), widths[place])).values():
        as_quantities = [place for place in places if len(files[place]) == 1]
        if len(as_quantities) >= _TELLING_SHARE * len(places):
            files |= {place: [_as_quantities(files[place])] for place in places if len(files[place]) > 1}
        else:
            files |= {place: _as_seeds(files[place][0]) for place in as_quantities}
    return [run for own in files.values() for run in own]


def _column_names(count: int) -> list[str]:
    return [f"column {number}" for number in range(1, count + 1)]


def _columns_in(runs: Sequence[Run]) -> int:
    """Of a matrix with no steps, in a file that is numbered as one seed's. Zero for any other file."""
    first = runs[0]
    if first.step_name != INDEX or first.alias or not ends_like_a_seed(without_extension(first.place)):
        return 0
    if len(runs) == 1:
        return len(first.curves) if list(first.curves) == _column_names(len(first.curves)) else 0
    are_its_lines = all(run.seed == str(at) and list(run.curves) == [UNNAMED_METRIC] for at, run in enumerate(runs))
    return len(runs) if are_its_lines else 0


def _as_quantities(seeds: Sequence[Run]) -> Run:
    curves = dict(zip(_column_names(len(seeds)), (run.curves[UNNAMED_METRIC] for run in seeds), strict=True))
    findings = [finding for finding in seeds[0].findings if finding.kind != "shape"]
    return replace(seeds[0], name=seeds[0].place, seed="", curves=curves, findings=findings)


def _as_seeds(run: Run) -> list[Run]:
    return [
        replace(run.copy(), name=f"{run.place}/{seed}", seed=str(seed), curves={UNNAMED_METRIC: curve})
        for seed, curve in enumerate(run.curves.values())
    ]
