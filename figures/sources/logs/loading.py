"""From paths, addresses, DataFrames and arrays to the pieces of runs."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from figures.errors import FiguresError, Notice, listing, merged, notify, repeat, unknown
from figures.io.cluster import reading_here
from figures.io.files import natural_key
from figures.io.locations import is_remote
from figures.io.parallel import read_once
from figures.runs import Run, grouped
from figures.sources.hosted.mirror import fetched
from figures.sources.logs.alike_files import read_alike
from figures.sources.logs.averaged import forget_row_numbers
from figures.sources.logs.find import Passed, Unit, find, possible_logs
from figures.sources.logs.formats import formats_of
from figures.sources.logs.formats.mlflow import PARENT_KEY
from figures.sources.logs.layout.model import Columns, TableRoles
from figures.sources.logs.layout.tokens import seed_in
from figures.sources.logs.pieces import absorb, resumed
from figures.sources.logs.reading import read_units
from figures.sources.logs.roots import names_of, roots_of, whole_name
from figures.sources.logs.siblings import read_as_siblings
from figures.sources.logs.wanted import Logged, Wanted, kept_alike, too_many_to_hold


@dataclass
class Pieces:
    """All that was read. Callers must not change the runs, which are shared."""

    runs: list[Run] = field(default_factory=list)
    tables: list[TableRoles] = field(default_factory=list)
    passed: list[Passed] = field(default_factory=list)
    files: int = 0
    base: str = ""  # the path that the runs' names are below
    roots: list[str] = field(default_factory=list)  # those below it that the user named
    folders: dict[str, Path] = field(default_factory=dict)  # where those of them lie that are paths
    notices: list[tuple[str, Notice]] = field(default_factory=list)  # with their places, and not yet reported

    def add(self, other: Pieces, prefix: str) -> None:
        self.runs += [
            replace(run, name=_joined(prefix, run.name), place=_joined(prefix, run.place)) for run in other.runs
        ]
        self.tables += other.tables
        self.passed += other.passed
        self.notices += [(_joined(prefix, place), notice) for place, notice in other.notices]
        self.files += other.files
        self.roots.append(prefix)

    def report_notices(self, unused: Collection[str] = ()) -> None:
        """What reading found, except at or below the places that are `unused`."""

        def is_used(place: str) -> bool:
            levels = place.split("/")
            return not any("/".join(levels[:count]) in unused for count in range(1, len(levels) + 1))

        repeat(merged(notice for place, notice in self.notices if is_used(place)))

    def without(self, file: Path) -> Pieces:
        """Less a file that lies among the logs, and is something else."""
        whole = whole_name(file)
        runs = [run for run in self.runs if not run.place or whole_name(self.path_of(run)) != whole]
        return replace(self, runs=runs, passed=[one for one in self.passed if whole_name(one.path) != whole])

    def without_places(self, places: Collection[str]) -> Pieces:
        runs = [run for run in self.runs if run.place not in places]
        return replace(self, runs=runs, notices=[item for item in self.notices if item[0] not in places])

    def path_of(self, run: Run) -> Path:
        """Its file or folder."""
        levels = run.place.split("/")
        for count in range(len(levels), -1, -1):
            if folder := self.folders.get("/".join(levels[:count])):
                return folder.joinpath(*levels[count:])
        return Path(self.base, run.place)


def _joined(*levels: str) -> str:
    return "/".join(filter(None, levels))


def _relative(home: Path, root: Path) -> str:
    """A file that was named directly, and a folder above the root, both count as the root."""
    return "" if home == root or not home.is_relative_to(root) else home.relative_to(root).as_posix()


def read_pieces(
    root: Path, units: Sequence[Unit], columns: Columns, wanted: Wanted | None = None, *, refresh: bool = False
) -> Pieces:
    """Name each piece by its place below the root, and join those that their format says are one."""
    outcomes = read_units(units, columns, wanted, refresh=refresh)
    runs: dict[str, Run] = {}
    collated = []
    for unit, outcome in zip(units, outcomes, strict=True):
        folder = _relative(unit.home, root)
        forget_row_numbers(outcome.runs, outcome.tables, in_one_seeds_file=seed_in(folder) is not None)
        for run in outcome.runs:
            inner = run.name
            run.name, run.place = _joined(folder, inner), _joined(folder, run.place)
            if folder and _is_a_collation(unit, run):
                collated.append((inner, run))
            else:
                runs[run.name] = _as_one(runs[run.name], run) if run.name in runs else run
    _join_resumed(runs)
    _join_subfolders(runs)
    containers = {str(run.config[PARENT_KEY]) for run in runs.values() if PARENT_KEY in run.config}
    kept = [run for name, run in runs.items() if run.metrics or posixpath.basename(name) not in containers]
    kept = read_alike(kept)
    kept += _new_in_collated(collated, kept)
    tables = [table for outcome in outcomes for table in outcome.tables]
    files = sum(len(paths) for unit in units for paths in unit.files.values())
    notices = [
        (_relative(unit.home, root), notice)
        for unit, outcome in zip(units, outcomes, strict=True)
        for notice in outcome.notices
    ]
    return Pieces(sorted(kept, key=lambda run: natural_key(run.name)), tables, files=files, notices=notices)


def _is_a_collation(unit: Unit, run: Run) -> bool:
    """Whether a derived file holds the run under a name that is not a place of its own below that file."""
    return run.name != run.place and any(format.is_derived for format in unit.formats)


def _as_one(one: Run, other: Run) -> Run:
    def rank(run: Run) -> tuple[bool, bool]:
        return all(format.is_derived for format in formats_of(run)), run.started is None

    first, second = sorted([one, other], key=rank)
    absorb(first, second)
    return first


def _join_resumed(runs: dict[str, Run]) -> None:
    identified = (run for run in runs.values() if run.uid)
    for launches in grouped(identified, lambda run: (posixpath.dirname(run.name), run.uid)).values():
        for launch in launches:
            del runs[launch.name]
        whole = resumed(launches)
        runs[whole.name] = whole


def _join_subfolders(runs: dict[str, Run]) -> None:
    names_of_parts: set[str] = set()
    empty: list[tuple[Run, str, str]] = []
    for name in sorted(filter(None, runs), key=lambda name: -name.count("/")):
        child, above = runs[name], posixpath.dirname(name)
        while above and above not in runs:
            above = posixpath.dirname(above)
        if above not in runs:
            continue
        parent, relative = runs[above], name.removeprefix(above).lstrip("/")
        shared_formats = [format for format in formats_of(child) if format in formats_of(parent)]
        names = shared_formats[0].as_part(parent, child, relative) if shared_formats else None
        if names:
            child.curves = {names[metric]: curve for metric, curve in child.curves.items()}
            child.unread = tuple(names[metric] for metric in child.unread)
            absorb(parent, runs.pop(name))
            names_of_parts.add(relative)
        elif shared_formats and not child.metrics:
            empty.append((parent, name, relative))
    # A launch that crashed early has the same sub-folders, with nothing in them to show what they are.
    for parent, name, relative in empty:
        if relative in names_of_parts:
            absorb(parent, runs.pop(name))


def _new_in_collated(collated: Sequence[tuple[str, Run]], raw: Sequence[Run]) -> list[Run]:
    """Each collated run comes with the name that it had when it was collated."""
    names = {run.name for run in raw} if collated else set()
    names |= {str(folder) for name in names for folder in Path(name).parents}
    if repeated := {run.place: None for inner, run in collated if inner in names}:
        notify(f"The collated tables in {listing(repeated)} repeat the raw logs, and are left out.", doubtful=False)
    return [run for _, run in collated if run.place not in repeated]


@read_once
def _read_root(root: Path, columns: Columns, wanted: Wanted | None) -> Pieces:
    found = find(root, columns)
    return replace(read_pieces(root, found.units, columns, wanted), passed=found.passed)


@read_once
def _readings(root: Path, columns: Columns) -> dict[Wanted | None, set[Logged]]:
    """A build's record of what has been asked of this root, with the metrics of its runs that are not small."""
    return {}


def _read_or_shared(root: Path, columns: Columns, wanted: Wanted | None) -> Pieces:
    """Figures share a reading if each would have kept the same metrics, as all do where runs have few."""
    readings = _readings(root, columns)
    for earlier, many in readings.items():
        if all(kept_alike(wanted, earlier, logged) for logged in many):
            return _read_root(root, columns, earlier)
    pieces = _read_root(root, columns, wanted)
    readings[wanted] = too_many_to_hold(pieces.runs)
    return pieces


def _read_in_memory(source: Any, columns: Columns) -> Pieces:
    from figures.sources.logs.arrays import runs_of_arrays
    from figures.sources.logs.formats.collated import from_sheets
    from figures.sources.logs.formats.table.runs import runs_of
    from figures.sources.tabular.sheet import Sheet

    if not isinstance(source, Mapping):
        sheet = Sheet.of_frame(source)
        sheet.check_chosen(columns.among(sheet.columns).required)
        runs, roles = runs_of(sheet, columns)
        forget_row_numbers(runs, [roles])
        return Pieces(runs, [roles])
    if not all(hasattr(table, "columns") for table in source.values()):
        return Pieces(runs_of_arrays(source))
    if not source.keys() & {"curves", "runs"}:
        raise unknown("table", next(iter(source)), ["curves", "runs"])
    curves, details = (
        Sheet.of_frame(source[n], f"the {n} DataFrame") if n in source else None for n in ("curves", "runs")
    )
    return Pieces(from_sheets(curves, details))


def _read_hosted(address: str, wanted: Wanted | None) -> Pieces:
    files = fetched(address)
    with reading_here():
        units = [unit for path in files for unit in find(path, quiet=True).units]
        outcomes = read_units(units, Columns(), wanted)
    runs = [replace(one.runs[0], name=path.stem, place=path.stem) for path, one in zip(files, outcomes, strict=True)]
    repeat(notice for one in outcomes for notice in one.notices)
    return Pieces(runs, files=len(files))


def files_of(sources: Sequence[Any], columns: Columns) -> list[Path]:
    """The files that `load` reads. Of remote ones it may read fewer, but telling which would fetch them."""
    files = []
    for root in roots_of(sources):
        if is_remote(root):
            files += possible_logs(root)
        else:
            files += [path for unit in find(root, columns).units for path in unit.paths]
    return files + [path for source in sources if isinstance(source, str) for path in fetched(source)]


def load(sources: Sequence[Any], columns: Columns, wanted: Wanted | None = None) -> Pieces:
    roots = roots_of(sources)
    base, names = names_of(roots)
    pieces = Pieces(base=base, folders=dict(zip(names, roots, strict=True)))
    for name, root in pieces.folders.items():
        pieces.add(_read_or_shared(root, columns, wanted), name)
    if len(roots) > 1:
        pieces.runs = read_as_siblings(pieces.runs, pieces.folders)
    several = len(sources) > 1
    for number, source in enumerate(sources, start=1):
        if isinstance(source, str):
            pieces.add(_read_hosted(source, wanted), source.partition("://")[2].partition("?")[0] if several else "")
        elif not isinstance(source, Path):
            pieces.add(_read_in_memory(source, columns), f"table{number}" if several else "")
    return pieces


def require_numbers(pieces: Pieces, sources: Sequence[Any]) -> None:
    """Stop if nothing could be read, with the first cause."""
    if any(run.metrics for run in pieces.runs):
        return
    findings = [finding for run in pieces.runs for finding in run.findings]
    if causes := [finding.text for finding in findings if finding.kind == "unreadable"]:
        more = f" ({len(causes) - 1} more files cannot be read either.)" if len(causes) > 1 else ""
        raise FiguresError(causes[0] + more)
    named = listing(source if isinstance(source, str | Path) else "the DataFrame" for source in sources)
    if pieces.runs:
        damage = next((f" ({finding.text})" for finding in findings if finding.kind == "damaged"), " yet")
        raise FiguresError(f"{named}: the logs hold no numbers{damage}. `figures inspect` shows what is there.")
    seen = "".join(
        f"\n  {listing((one.path for one in own), 3)}: {reason}"
        for reason, own in grouped(pieces.passed, lambda one: one.reason).items()
    )
    raise FiguresError(
        f"{named}: no training logs were found. Name a folder of runs, or a table with a step or score column; "
        f"--column step=NAME names an unusual one.{seen}"
    )
