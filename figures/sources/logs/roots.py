"""The paths that the user named, and what their runs are called."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from figures.io.files import is_hidden
from figures.io.kinds import kind_of
from figures.io.locations import as_unpacked, is_remote
from figures.io.locations.store import is_archive_name


def whole_name(path: Path) -> Path:
    """To compare paths by, without touching the storage."""
    return Path(os.path.normpath(Path(path) if is_remote(path) else Path(path).absolute()))


def roots_of(sources: Sequence[Any]) -> list[Path]:
    """The paths among the sources, less those that another one already covers."""
    paths: dict[Path, Path] = {}
    for source in sources:
        if isinstance(source, Path):
            paths.setdefault(whole_name(source), source)

    def is_covered(whole: Path, path: Path) -> bool:
        # A folder does not cover the archives in it, which are read only if they are named.
        return any(type(paths[above]) is type(path) for above in whole.parents if above in paths)

    roots = [path for whole, path in paths.items() if not is_covered(whole, path)]
    if not _are_a_shells_star(roots):
        return roots
    return [Path(roots[0]).parent, *(root for root in roots if is_archive_name(root.name))]


def _are_a_shells_star(roots: Sequence[Path]) -> bool:
    """Whether they are all that one folder shows, with a picture or code among them, which nobody would name."""
    if len(roots) < 2 or any(map(is_remote, roots)) or len({Path(root).parent for root in roots}) > 1:
        return False
    if not any(map(_is_no_log, roots)):
        return False
    try:
        shown = {path.name for path in Path(roots[0]).parent.iterdir() if not is_hidden(path)}
    except OSError:  # as within an archive
        return False
    return shown == {root.name for root in roots}


def _is_no_log(path: Path) -> bool:
    could_be_a_table = path.suffix.lower() in (".md", ".tex") and path.stem.lower() != "readme"
    return bool(kind_of(path.name)) and not could_be_a_table and not is_archive_name(path.name)


def common_folder(roots: Sequence[Path]) -> Path:
    """What these paths have in common, as they were typed."""
    if len({(root.is_absolute(), root.parts[:2] if is_remote(root) else ()) for root in roots}) != 1:
        return Path()
    common = os.path.commonpath([os.path.normpath(Path(root)) for root in roots])
    return type(roots[0])(common)


def names_of(roots: Sequence[Path]) -> tuple[str, list[str]]:
    """The path that all runs' names are below, and each root's name below that. They are those of local folders."""
    if not roots:
        return ".", []
    spellings = (
        [as_unpacked(root) for root in roots],
        [as_unpacked(root, unwrapped=False) for root in roots],  # `old.zip` and `new.zip` may both hold `runs`
    )
    plain = next((own for own in spellings if len(set(map(whole_name, own))) == len(roots)), list(map(Path, roots)))
    wholes = [whole_name(path) for path in plain]
    common = Path(os.path.commonpath(wholes))
    return common_folder(plain).as_posix(), ["/".join(whole.relative_to(common).parts) for whole in wholes]
