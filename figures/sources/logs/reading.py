"""Reading units into runs: spread over the cores, and cached until a file changes."""

from __future__ import annotations

import dataclasses
import functools
import json
from collections.abc import Sequence
from pathlib import Path

from figures.cache import cache_read, cache_write, code_version, stamp
from figures.errors import FiguresError, Notice, collecting, explain, repeat
from figures.parallel import spread
from figures.sources.logs.config import read_config
from figures.sources.logs.discovery import Unit
from figures.sources.logs.formats import BUILT_IN, FALLBACK, all_formats
from figures.sources.logs.merging import absorb, resumed
from figures.sources.logs.run import Curve, Finding, Run

Columns = tuple[tuple[str, str], ...]
Outcome = tuple[list[Run], list[Notice]]
_CACHED_FROM_BYTES = 16 << 10
_SPREAD_FROM_BYTES = 2 << 20


def _read_file(name: str, path: Path, columns: Columns) -> list[Run]:
    module = all_formats()[name]
    try:
        runs: list[Run] = module.read(path, dict(columns)) if name == FALLBACK else module.read(path)
    except (FiguresError, OSError) as error:
        runs = [Run(findings=[Finding("unreadable", explain(error))])]
    except Exception as error:  # a reader's own fault must not stop the other runs either
        runs = [Run(findings=[Finding("unreadable", f"{path}: cannot be read as {name} ({error!r}). Check the file.")])]
    for run in runs:
        run.source = run.source or name
    return runs


def _read_unit(unit: Unit, columns: Columns) -> Outcome:
    """A pure function of the unit's files."""
    runs: dict[str, Run] = {}
    with collecting() as notices:
        for name, module in all_formats().items():
            by_name: dict[str, list[Run]] = {}
            for path in unit.files.get(name, ()):
                for run in _read_file(name, path, columns):
                    by_name.setdefault(run.name, []).append(run)
            for key, parts in by_name.items():
                run = getattr(module, "combine", resumed)(parts)
                run.source = parts[0].source
                if runs.setdefault(key, run) is not run:
                    absorb(runs[key], run, getattr(module, "elsewhere", lambda _: ()))
        for path in unit.configs:
            for run in runs.values():
                try:
                    run.config = read_config(path) | run.config
                except (FiguresError, OSError) as error:
                    run.note("damaged", explain(error))
    return list(runs.values()), list(notices)


def _packed(outcome: Outcome) -> bytes:
    runs, notices = outcome
    details = [vars(run) | {"curves": {m: [len(c), c.restarts] for m, c in run.curves.items()}} for run in runs]
    head = json.dumps([details, [dataclasses.astuple(notice) for notice in notices]], default=str).encode()
    arrays = (a.tobytes() for run in runs for c in run.curves.values() for a in (c.step, c.value, c.wall_time))
    return b"".join([head.ljust(len(head) // 8 * 8 + 15), b"\n", *arrays])


def _unpacked(content: bytes) -> Outcome:
    import numpy as np

    start = content.index(b"\n") + 1
    details, notices = json.loads(content[:start])
    numbers = np.frombuffer(content, "float64", offset=start)
    runs, at = [], 0
    for stored in details:
        run = Run(**stored | {"curves": {}, "findings": [Finding(*finding) for finding in stored["findings"]]})
        for metric, (count, restarts) in stored["curves"].items():
            step, value, wall_time = numbers[at : at + 3 * count].reshape(3, count)
            run.curves[metric] = Curve(step, value, wall_time, tuple(restarts))
            at += 3 * count
        runs.append(run)
    return runs, [Notice(*notice) for notice in notices]


def _size(unit: Unit) -> int:
    return sum(path.stat().st_size for path in unit.paths if path.exists())


def _cached_unit(unit: Unit, columns: Columns, code: str, refresh: bool) -> Outcome:
    # Another package's reader can change without our knowing, so its runs are not cached.
    if _size(unit) < _CACHED_FROM_BYTES or unit.files.keys() - {*BUILT_IN, FALLBACK}:
        return _read_unit(unit, columns)
    slot = str([unit.home.absolute(), unit.paths[0], columns])
    version = str([code, [(path, stamp(path)) for path in unit.paths if path.exists()]])
    if not refresh and (content := cache_read("runs", slot, version)):
        return _unpacked(content)
    outcome = _read_unit(unit, columns)
    if not any(finding.kind == "unreadable" for run in outcome[0] for finding in run.findings):
        cache_write("runs", slot, version, _packed(outcome))
    return outcome


def read_units(units: Sequence[Unit], columns: Columns = (), *, refresh: bool = False) -> list[list[Run]]:
    worthwhile = len(units) > 50 or sum(map(_size, units)) > _SPREAD_FROM_BYTES
    if worthwhile:
        import numpy  # noqa: F401  (once here, not once in each worker)
    reader = functools.partial(_cached_unit, columns=columns, code=code_version("sources"), refresh=refresh)
    outcomes = spread(reader, units, "Reading runs", worthwhile=worthwhile)
    repeat(notice for _, notices in outcomes for notice in notices)
    return [runs for runs, _ in outcomes]
