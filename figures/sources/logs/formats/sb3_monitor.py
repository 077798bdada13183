"""Stable-Baselines3 monitor files: an episode a row, a worker a file."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from figures.errors import counted, notify
from figures.runs import Curve, Run
from figures.sources.logs.formats.shared.headers import folded_names
from figures.sources.logs.formats.shared.wide import read_wide
from figures.sources.logs.layout.vocabulary import SPLITS, algorithms_in, step_names
from figures.sources.tabular.header import fold, head_text, read_head
from figures.sources.tabular.numerals import as_number

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# OpenAI Baselines numbers a worker twice: by process, and within it. The ending is added even to `monitor.json`.
_WORKER = re.compile(
    r"((env|worker|rank|proc)?[_-]?\d+\.){0,2}((monitor|logs?)(\.json|\.txt)?\.)?monitor([_-]?\d+)?\.csv(\.gz)?",
    re.IGNORECASE,
)
_WORKERS_FOLDER = re.compile(r"((?:env|worker|rank|proc)[_-]?)(\d+)", re.IGNORECASE)
_WORKERS_START_WITHIN = 30  # seconds
_WORKERS_FILE = re.compile(r"((?:env|worker|rank|proc|r)[_-]?)(\d+)([._-]monitor\.csv)", re.IGNORECASE)
_SPELLED_OUT = {"r": ("reward", "return"), "l": ("len", "length"), "t": ("time",)}  # by forks of the monitor
_COLUMNS = tuple(_SPELLED_OUT)


def recognises(path: Path, head: bytes) -> bool:
    # A file that was only appended to has neither the JSON line nor the header.
    bare = path.name.lower().endswith("monitor.csv") and re.match(rb"-?\d[\d.e+-]*,\d+,", head) is not None
    names = folded_names(head)
    # Other loggers have taken over its first line, above steps and scores of their own.
    has_its_line = b'"t_start"' in head[:60] and b"#" in head[:5]
    has_other_columns = bool(step_names(names)) and names.isdisjoint(["l", *_SPELLED_OUT["l"]])
    return (has_its_line and not has_other_columns) or bare or names >= set(_COLUMNS)


def home(path: Path) -> Path:
    """`eval.monitor.csv` is part of its folder's run, as `eval/monitor.csv` would be."""
    split = re.split(r"[._-]", path.name)[0]
    if SPLITS.fullmatch(split) and _WORKER.fullmatch(path.name[len(split) + 1 :]):
        return path.with_name(split)
    if path.name == f"{path.parent.name}.monitor.csv" and split.isalpha() and not algorithms_in(split):
        return path.parent
    if not _WORKER.fullmatch(path.name):
        file = _WORKERS_FILE.fullmatch(path.name)
        is_a_worker = file and _began_together(path, path.with_name(_neighbour(file) + file[3]))
        return path.parent if is_a_worker else path
    folder = _WORKERS_FOLDER.fullmatch(path.parent.name)
    is_a_worker = folder and _began_together(path, path.parent.with_name(_neighbour(folder)) / path.name)
    return path.parent.parent if is_a_worker else path.parent


def _neighbour(numbered: re.Match[str]) -> str:
    return numbered[1] + ("1" if numbered[2] == "0" else "0")


def _began_together(path: Path, other: Path) -> bool:
    """`env1/monitor.csv` and `r1_monitor.csv` are workers if number 0 began with them, on the same task."""
    if not other.is_file():
        return False
    ours, theirs = _details(path), _details(other)
    first, second = (as_number(details.get("t_start")) for details in (ours, theirs))
    began_together = first is not None and second is not None and abs(first - second) < _WORKERS_START_WITHIN
    return began_together and ours.get("env_id") == theirs.get("env_id")


def _details(path: Path) -> dict[str, Any]:
    """The JSON on the first line."""
    first = head_text(read_head(path)).partition("\n")[0]
    try:
        return dict(json.loads(first[1:])) if first.startswith("#") else {}
    except (ValueError, TypeError, RecursionError):
        return {}


def _carried_on(clock: NDArray[np.float64]) -> NDArray[np.float64]:
    """After an append the clock starts again; carrying it on keeps the episodes in order."""
    import numpy as np

    lost = np.where(clock[1:] < clock[:-1], clock[:-1], 0)
    return np.asarray(clock + np.cumsum(np.r_[0, lost])[: len(clock)])


def read(path: Path) -> list[Run]:
    import numpy as np

    from figures.sources.tabular.delimited import read_sheet

    details = _details(path)
    known = [name for short, others in _SPELLED_OUT.items() for name in (short, *others)]
    sheet = read_sheet(path, known, live=True, headerless=_COLUMNS)
    reward_column, length_column, time_column = (sheet.need(short, *others) for short, others in _SPELLED_OUT.items())
    if fold(reward_column) != "r":
        notify(f"A monitor's {reward_column!r} and {length_column!r} are read as the metrics r and l.", doubtful=False)
    reward, bad_reward = sheet.parse(reward_column)
    length, _ = sheet.parse(length_column)
    elapsed, _ = sheet.parse(time_column)
    has_reward = sheet.filled(reward_column) & ~bad_reward
    whole = has_reward & (length > 0) & (np.floor(length) == length) & np.isfinite(elapsed)
    garbled = sheet.frame.index[~whole]
    started = as_number(details.get("t_start")) or 0.0
    renamed = sheet.frame.rename(columns={reward_column: "r", length_column: "l", time_column: "t"})
    sheet.frame = renamed[whole].assign(r=reward[whole], t=_carried_on(elapsed[whole]) + started)
    run = read_wide(path, ["t"], "t", sheet)
    if len(garbled):
        run.note("damaged", f"{path.name}: {counted(len(garbled), 'garbled row')} left out, from line {garbled[0]}")
    if isinstance(details.get("env_id"), str) and details["env_id"] != "None":
        run.config["monitor.env_id"] = details["env_id"]
    return [run]


def _by_episode(worker: Run, metric: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The metric's value in each of a worker's episodes, and which episodes have one."""
    import numpy as np

    episodes, curve = worker.curves["l"], worker.curves.get(metric)
    values, logged = np.full(len(episodes), np.nan), np.zeros(len(episodes), bool)
    if curve is not None:
        matching = np.isin(episodes.wall_time, curve.wall_time)
        if matching.sum() == len(curve):
            values[matching], logged = curve.value, matching
    return values, logged


def _repeats_the_workers(monitor: Run, workers: list[Run]) -> bool:
    """As `VecMonitor` does around environments that have monitors of their own. It sums rewards in single precision."""
    import numpy as np

    if not workers or not all("r" in run.curves for run in (monitor, *workers)):
        return False
    for metric in ("l", "r"):
        own = np.sort(monitor.curves[metric].value)
        theirs = np.sort(np.concatenate([run.curves[metric].value for run in workers]))
        if len(own) != len(theirs) or not np.allclose(own, theirs, rtol=1e-4, atol=1e-3):
            return False
    # Two workers may both fail in every episode.
    return len(workers) > 1 or len(np.unique(own)) > 2


def combine(runs: list[Run]) -> Run:
    """The step is the running sum of episode lengths over all workers, in time order."""
    import numpy as np

    merged = Run(config=runs[0].config, findings=[finding for run in runs for finding in run.findings])
    workers = [run for run in runs if "l" in run.curves]
    if not workers:
        return merged
    fullest = max(workers, key=lambda run: len(run.curves["l"]))
    if _repeats_the_workers(fullest, [run for run in workers if run is not fullest]):
        notify("A monitor that holds all its workers' episodes again is left out, so each counts once.", doubtful=False)
        workers = [run for run in workers if run is not fullest]
    times = np.concatenate([run.curves["l"].wall_time for run in workers])
    order = np.argsort(times, kind="stable")
    steps = np.cumsum(np.concatenate([run.curves["l"].value for run in workers])[order])
    for metric in dict.fromkeys(metric for run in workers for metric in run.curves):
        values, logged = zip(*(_by_episode(worker, metric) for worker in workers), strict=True)
        curve = Curve(steps, np.concatenate(values)[order], times[order]).take(np.concatenate(logged)[order])
        if len(curve):
            merged.curves[metric] = curve
    return merged
