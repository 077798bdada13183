"""Which builders suit the data in the working directory."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figures.sources.selfplay.layout import holds_tables, holds_tree, locate_root
from figures.sources.selfplay.store import open_store

Suggestion = tuple[str, dict[str, Any]]
_NOT_DATA = ("output", "venv", "node_modules", "__pycache__", "site-packages")


def _subfolders(folder: Path) -> list[Path]:
    return [
        p for p in sorted(folder.iterdir()) if p.is_dir() and not p.name.startswith(".") and p.name not in _NOT_DATA
    ]


def _selfplay(root: Path, named: dict[str, Any]) -> Iterator[Suggestion]:
    for environment in open_store(root).environments():
        for builder in ("training-efficiency", "generation-loss", "generation-timing"):
            yield builder, named | {"environment": environment}


def suggest() -> list[Suggestion]:
    near = _subfolders(Path())
    folders = [Path(), *near, *(inner for folder in near for inner in _subfolders(folder)[:50])]
    trees = [folder for folder in folders if holds_tree(folder) or holds_tables(folder)]
    found = [one for tree in trees for one in _selfplay(tree, {"data": tree.as_posix()})]
    return found or list(_selfplay(locate_root(None), {}))
