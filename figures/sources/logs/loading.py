"""From paths, addresses and DataFrames to named runs."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from figures.errors import FiguresError, listing, notify, unknown
from figures.files import natural_key
from figures.parallel import read_once
from figures.sources.hosted.mirror import fetched
from figures.sources.logs.discovery import Unit, discover
from figures.sources.logs.formats import all_formats
from figures.sources.logs.formats.mlflow import PARENT_KEY
from figures.sources.logs.merging import absorb, fold_subfolders, resumed
from figures.sources.logs.reading import Columns, read_units
from figures.sources.logs.run import Run


def _elsewhere(run: Run) -> Callable[[str], Iterable[str]]:
    return getattr(all_formats().get(run.source), "elsewhere", lambda _: ())


def _relative(home: Path, root: Path) -> str:
    """A file that was named directly, and a folder above the root, both count as the root."""
    return "" if home == root or not home.is_relative_to(root) else home.relative_to(root).as_posix()


def assemble(root: Path, units: Sequence[Unit], found: Sequence[list[Run]]) -> list[Run]:
    """Name each run by its place below the root, and join those that are one run."""
    runs: dict[str, Run] = {}
    collated = []
    for unit, own in zip(units, found, strict=True):
        folder = _relative(unit.home, root)
        for run in own:
            inner = run.name
            run.name = "/".join(filter(None, [folder, inner]))
            run.place = "/".join(filter(None, [folder, run.place]))
            if "collated" in unit.files and folder:
                collated.append((inner, run))
            elif run.name not in runs:
                runs[run.name] = run
            else:
                # A tianshou CSV only repeats, rounded, what the run's own files hold.
                first, second = sorted(
                    [runs[run.name], run], key=lambda one: (one.source == "tianshou", one.started is None)
                )
                absorb(first, second, _elsewhere(second))
                runs[run.name] = first
    by_uid: dict[tuple[str, str], list[Run]] = {}
    for run in runs.values():
        if run.uid:
            by_uid.setdefault((posixpath.dirname(run.name), run.uid), []).append(run)
    for parts in by_uid.values():
        for part in parts:
            del runs[part.name]
        whole = resumed(parts)
        runs[whole.name] = whole
    containers = {str(run.config[PARENT_KEY]) for run in runs.values() if PARENT_KEY in run.config}
    runs = {name: run for name, run in runs.items() if run.metrics or posixpath.basename(name) not in containers}
    fold_subfolders(runs, _elsewhere)
    if repeated := {run.place: None for inner, run in collated if inner in runs}:
        notify(f"The collated tables in {listing(repeated)} repeat the raw logs, and are left out.", doubtful=False)
    runs |= {run.name: run for _, run in collated if run.place not in repeated}
    return sorted(runs.values(), key=lambda run: natural_key(run.name))


@read_once
def _read_root(root: Path, columns: Columns) -> list[Run]:
    units = discover(root, columns)
    return assemble(root, units, read_units(units, columns))


def _read_frames(source: Any, columns: Columns) -> list[Run]:
    from figures.sources.logs.formats.collated import from_sheets
    from figures.sources.logs.tabular import runs_of
    from figures.sources.sheet import Sheet

    if not isinstance(source, Mapping):
        sheet = Sheet.of_frame(source)
        sheet.check_chosen(dict(columns))
        return runs_of(sheet, dict(columns))
    if not source.keys() & {"curves", "runs"}:
        raise unknown("table", next(iter(source)), ["curves", "runs"])
    curves, details = (
        Sheet.of_frame(source[n], f"the {n} DataFrame") if n in source else None for n in ("curves", "runs")
    )
    return from_sheets(curves, details)


def local_roots(sources: Sequence[Any]) -> list[Path]:
    """The paths among the sources, less those that another one already covers."""
    paths = list({os.path.abspath(source): source for source in reversed(sources) if isinstance(source, Path)}.items())[
        ::-1
    ]
    folders = {whole for whole, _ in paths}
    return [path for whole, path in paths if not any(str(parent) in folders for parent in Path(whole).parents)]


def files_of(sources: Sequence[Any], columns: Columns = ()) -> list[Path]:
    """The files that `load` reads."""
    roots = local_roots(sources)
    return [path for root in roots for unit in discover(root, columns) for path in unit.paths] + [
        path for source in sources if isinstance(source, str) for path in fetched(source)
    ]


def _read_hosted(address: str) -> list[Run]:
    files = fetched(address)
    units = [Unit(path, {"wandb_cache": [path]}) for path in files]
    return [replace(run, name=path.stem) for path, (run,) in zip(files, read_units(units), strict=True)]


def load(sources: Sequence[Any], columns: Columns = ()) -> tuple[list[Run], str]:
    """The runs, as copies that the caller may change, and the path that their names are relative to."""
    roots = local_roots(sources)
    groups: list[tuple[str, list[Run]]] = []
    base = Path(os.path.commonpath([os.path.abspath(root) for root in roots])) if roots else Path()
    for root in roots:
        groups.append((_relative(Path(os.path.abspath(root)), base), _read_root(root, columns)))
    for index, source in enumerate(sources, start=1):
        if isinstance(source, str):
            groups.append((source.partition("://")[2].partition("?")[0] * (len(sources) > 1), _read_hosted(source)))
        elif not isinstance(source, Path):
            groups.append((f"table{index}" * (len(sources) > 1), _read_frames(source, columns)))
    runs = {}
    for prefix, found in groups:
        for run in found:
            name, place = ("/".join(filter(None, [prefix, own])) for own in (run.name, run.place))
            runs[name] = replace(run, name=name, place=place, findings=list(run.findings))
    shown = (
        os.path.commonpath([os.path.normpath(root) for root in roots])
        if len({r.is_absolute() for r in roots}) == 1
        else ""
    )
    return list(runs.values()), Path(shown).as_posix()


def require_runs(runs: Sequence[Run], sources: Sequence[Any]) -> None:
    """Stop if nothing could be read, with the first cause."""
    if any(run.metrics for run in runs):
        return
    causes = [finding.text for run in runs for finding in run.findings if finding.kind == "unreadable"]
    if causes:
        raise FiguresError(causes[0] + (f" ({len(causes) - 1} more files cannot be read either.)" * (len(causes) > 1)))
    named = listing(source if isinstance(source, str | Path) else "the DataFrame" for source in sources)
    if runs:
        damage = "".join([f" ({f.text})" for run in runs for f in run.findings if f.kind == "damaged"][:1])
        raise FiguresError(
            f"{named}: the logs hold no numbers{damage or ' yet'}. `figures inspect` shows what is there."
        )
    raise FiguresError(
        f"{named}: no training logs were found. Name a folder of runs, or a table with a step or score column."
    )
