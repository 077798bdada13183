"""Files that are named one by one, as a shell's `*.csv` names them, are read as their folder's would be."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from figures.runs import Run, grouped
from figures.sources.logs.alike_files import read_alike
from figures.sources.logs.formats import formats_of
from figures.sources.logs.pieces import absorbed


def read_as_siblings(runs: Sequence[Run], roots: Mapping[str, Path]) -> list[Run]:
    """`roots` are the paths that the user named, by their places."""
    return read_alike(_joined_by_home(runs, roots))


def _joined_by_home(runs: Sequence[Run], roots: Mapping[str, Path]) -> list[Run]:
    """As the downloads of one run's several tags are."""
    by_name = grouped(runs, lambda run: _name_of_home(run, roots))
    if len(by_name) == len({run.name for run in runs}):
        return list(runs)
    joined = []
    for name, (first, *others) in by_name.items():
        if name == first.name:
            joined += [first, *others]
            continue
        whole = replace(first.copy(), name=name, place=name, summary=dict(first.summary), config=dict(first.config))
        joined.append(absorbed([whole, *others]))
    return joined


def _name_of_home(run: Run, roots: Mapping[str, Path]) -> str:
    """Its own name, unless its format gathers it with other files under a name beside them."""
    file = roots.get(run.name)
    homes = [format.home(file) for format in formats_of(run)] if file else []
    if not file or not homes or homes[0].parent != file.parent or not run.name:
        return run.name
    return posixpath.join(posixpath.dirname(run.name), homes[0].name)
