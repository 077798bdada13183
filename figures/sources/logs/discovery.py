"""Finding log files and grouping them by run, without reading more than their first bytes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from figures.errors import FiguresError, listing, notify, unknown
from figures.files import walk
from figures.parallel import read_once
from figures.sources.games.columns import names_games
from figures.sources.header import fold, read_head
from figures.sources.logs.config import CONFIG_NAMES
from figures.sources.logs.formats import FALLBACK, all_formats, table

_NEVER_LOGS = (
    ".pt", ".pth", ".ckpt", ".pkl", ".pickle", ".safetensors", ".h5", ".npy", ".png", ".jpg", ".gif", ".mp4", ".pdf",
    ".svg", ".py", ".pyc", ".md", ".tex", ".html", ".toml", ".lock", "-caption.txt", "-table.csv",
)  # fmt: skip
_NEVER_FOLDERS = ("__pycache__", "node_modules", "site-packages", "self_play")


@dataclass
class Unit:
    """The files that make one run, or one file that holds several."""

    home: Path
    files: dict[str, list[Path]] = field(default_factory=dict)  # by format
    configs: list[Path] = field(default_factory=list)
    companions: list[Path] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        return [*(path for paths in self.files.values() for path in paths), *self.companions, *self.configs]


def format_of(path: Path, chosen: Mapping[str, str]) -> str | None:
    head = read_head(path)
    if chosen and {fold(name) for name in chosen.values()} <= table.column_names(path, head):
        return FALLBACK
    return next((name for name, module in all_formats().items() if module.recognises(path, head)), None)


@read_once
def discover(root: Path, columns: tuple[tuple[str, str], ...] = (), *, quiet: bool = False) -> list[Unit]:
    if not root.exists():
        raise FiguresError(f"{root} does not exist. Check the path.")
    files = [path for path in walk(root, _NEVER_FOLDERS) if path == root or not path.name.lower().endswith(_NEVER_LOGS)]
    formats: dict[Path, str] = {}
    for path in files:
        try:
            if name := format_of(path, dict(columns)) or (FALLBACK if path == root and not quiet else None):
                formats[path] = name
        except OSError as error:
            notify(f"{path}: cannot be read ({error.strerror or error}), so it is left out.")
    if columns and not quiet:
        # In a logger's own files, the step may be one of the metrics.
        named = {role: name for role, name in columns if role != "step" or set(formats.values()) <= {FALLBACK}}
        _check_columns(root, [path for path in files if path == root or table.is_table_name(path)], named)
    companions: dict[Path, list[Path]] = {
        path: getattr(all_formats()[name], "companions", lambda _: [])(path) for path, name in formats.items()
    }
    claimed = {path for paths in companions.values() for path in paths}
    # Whatever lies in a W&B run's own folder belongs to that run.
    wandb_homes = {path.parent for path, name in formats.items() if name == "wandb_file" and "run-" in path.parent.name}
    units: dict[Path, Unit] = {}
    for path, name in formats.items():
        if path not in claimed:
            home = getattr(all_formats()[name], "home", lambda own: own)(path)
            home = next((folder for folder in path.parents if folder in wandb_homes), home) if wandb_homes else home
            unit = units.setdefault(home, Unit(home))
            unit.files.setdefault(name, []).append(path)
            unit.companions += companions[path]
    _attach_configs(units, [path for path in files if path.name in CONFIG_NAMES and path not in formats], wandb_homes)
    strays = [path for path in files if table.is_table_name(path) and path not in formats and path not in claimed]
    strays = [path for path in strays if not _is_other_data(path)]
    if strays and not quiet:
        notify(
            f"Not read, since they have no step or score column that we know: {listing(strays, 4)}. "
            "If they are logs, name the columns with --column step=NAME, or name each file itself.",
            doubtful=False,
        )
    return list(units.values())


def _check_columns(root: Path, tables: list[Path], chosen: Mapping[str, str]) -> None:
    heads = {path: read_head(path) for path in tables}
    if heads and not any(head.startswith((b"PAR1", b"{")) for head in heads.values()):
        present = sorted({name for path, head in heads.items() for name in table.column_names(path, head)})
        for name in chosen.values():
            if fold(name) not in present:
                raise unknown("column", name, present, root)


def _is_other_data(path: Path) -> bool:
    head = read_head(path)
    return head.startswith((b"panel,series,", b"environment,species,")) or names_games(table.column_names(path, head))


def _attach_configs(units: dict[Path, Unit], configs: list[Path], wandb_homes: set[Path]) -> None:
    """A config serves the runs in its folder. RL Zoo and Hydra put it one folder down; others log one folder down."""
    below: dict[Path, list[Unit]] = {}
    for unit in units.values():
        below.setdefault(unit.home.parent, []).append(unit)
    for path in configs:
        folder = path.parent
        if folder in units:
            owners = [units[folder]]
        elif folder in below:
            owners = (
                below[folder] if len(below[folder]) == 1 or all(u.home.name in _PARTS for u in below[folder]) else []
            )
        else:
            owners = [units[folder.parent]] if folder.parent in units and folder.parent not in wandb_homes else []
            owners = [] if folder.name.startswith("checkpoint") else owners
        for unit in owners:
            unit.configs.append(path)
    for unit in units.values():
        unit.configs += [path for path in [unit.home / ".hydra/config.yaml"] if path.is_file()]


_PARTS = ("train", "validation", "eval", "test", "tb", "tensorboard", "logs")
