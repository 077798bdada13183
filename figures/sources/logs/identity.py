"""Giving each run a method, task and seed: from the user's word, else its columns, its config or its path."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from figures.errors import FiguresError, listing, notify, unknown
from figures.sources.logs.columns import names_setting
from figures.sources.logs.config import lookup
from figures.sources.logs.merging import SPLITS
from figures.sources.logs.naming import Guess, guess, match_pattern, names_algorithm, telling_words, without_extension
from figures.sources.logs.run import NO_TASK, Run

_METHOD_KEYS = ("algo", "algorithm", "alg", "method", "algo_name", "agent", "agent.name", "algo.name", "algorithm.name")
_TASK_KEYS = ("env_id", "env", "env_name", "task", "environment", "game", "env.id", "env.name", "task_name", "gym_id")
# Settings that rightly differ between the seeds of one method.
_INCIDENTAL = re.compile(
    r"seed|(^|[._])(dir|path|folder|file|name|id|uuid|tags|host|hostname|device|gpu|port|pid|rank|time|timestamp|date|"
    r"log|logdir|output|out|run|group|commit|notes?)s?$",
    re.IGNORECASE,
)


def settings_of(run: Run) -> dict[str, str]:
    return {key: json.dumps(value, default=str) for key, value in run.config.items() if not _INCIDENTAL.search(key)}


def as_label(value: Any) -> str:
    return "" if value is None else str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _from_config(run: Run, keys: Sequence[str], nested: bool) -> str:
    value = lookup(run.config if nested else {key: run.config.get(key) for key in keys}, *keys)
    return as_label(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else ""


def _apply_keys(runs: Sequence[Run], role: str, keys: Sequence[str]) -> None:
    for key in keys:
        lacking = [run.name for run in runs if lookup(run.config, key) is None]
        if len(lacking) == len(runs):
            raise unknown(f"--{role}-key", key, (name for run in runs for name in run.config))
        if lacking:
            notify(f"These runs have no {key!r} in their config: {listing(lacking, 5)}.")
    for run in runs if keys else ():
        values = [(key, value) for key in keys if (value := lookup(run.config, key)) is not None]
        labels = (value if isinstance(value, str) else f"{key}={as_label(value)}" for key, value in values)
        setattr(run, role, " ".join(labels) or getattr(run, role))


def _apply_pattern(runs: Sequence[Run], pattern: str, base: str) -> None:
    matches = match_pattern(pattern, [run.name for run in runs], base)
    missed = [run.name or base for run, fields in zip(runs, matches, strict=True) if fields is None]
    if len(missed) == len(runs):
        raise FiguresError(
            f"--pattern {pattern!r} fits none of the runs' paths, such as {listing(missed, 3)}. Correct it."
        )
    if missed:
        notify(f"--pattern does not fit {listing(missed, 5)}, so their method, task and seed are guessed.")
    for run, fields in zip(runs, matches, strict=True):
        for role, value in (fields or {}).items():
            if role != "metric":
                setattr(run, role, value)
            elif len(run.curves) == 1:
                run.curves = {value: next(iter(run.curves.values()))}


def identify(
    runs: Sequence[Run], base: str, pattern: str | None, method_keys: Sequence[str], task_keys: Sequence[str]
) -> None:
    """Fill in every run's identity, in place. `base` is the path that their names are relative to."""
    if not runs:
        return
    if pattern:
        _apply_pattern(runs, pattern, base)
    if sum(run.source == "tensorboard_export" and "Value" in run.curves for run in runs) > 1:
        notify(
            "These TensorBoard downloads do not say which metric they hold. If it differs, name it in --pattern, as in "
            "'{method}_{metric}'.",
            doubtful=False,
        )
    _apply_keys(runs, "method", method_keys)
    _apply_keys(runs, "task", task_keys)
    root = base.rpartition("/")[2].strip(".")
    settled = [bool(run.method) for run in runs]
    for run in runs:
        run.task = run.task or _from_config(run, _TASK_KEYS, nested=False)
    guesses = [guess(_path_of(run) or root, run.task) for run in runs]
    guesses = _tasks_by_level(runs, guesses)
    words = telling_words(guesses, [bool(run.metrics) for run in runs])
    _tasks_from_folders(runs, guesses, words)
    for run, found, own in zip(runs, guesses, words, strict=True):
        run.task = (
            run.task or found.task or _from_config(run, _TASK_KEYS[:3], nested=True) or guess(root).task or NO_TASK
        )
        run.seed = run.seed or _from_config(run, ("seed", "random_seed"), nested=True) or found.seed
        fallback = next(iter(found.words[::-1] or guess(root).words), "") or run.title or "run"
        run.method = run.method or _from_config(run, _METHOD_KEYS, nested=False) or "/".join(own) or fallback
    _separate_variants([(r, g, w) for r, g, w, given in zip(runs, guesses, words, settled, strict=True) if not given])
    for run, found in zip(runs, guesses, strict=True):
        run.seed = run.seed or found.counter
        run.name = run.name or without_extension(root) or "run"


def _path_of(run: Run) -> str:
    """W&B and MLflow name folders by ids, so there the run's title stands in for the last part."""
    if run.source == "mlflow" and run.title:
        return f"{run.config.get('experiment', '')}/{run.title}".removeprefix("Default/").lstrip("/")
    if run.source == "wandb_cache":
        return run.config.get("wandb.group") or run.title
    if "wandb_file" in run.source and not guess(run.name).words:
        return f"{run.name}/{run.config.get('wandb.group') or run.title}"
    return run.name


def _tasks_by_level(runs: Sequence[Run], guesses: list[Guess]) -> list[Guess]:
    """Where the known tasks all have folders at one level, the other folders at that level are tasks too."""
    shapes = {(found.task_level, run.name.count("/")) for run, found in zip(runs, guesses, strict=True) if found.task}
    level, depth = shapes.pop() if len(shapes) == 1 else (None, 0)
    return [
        guess(run.name, without_extension(run.name.split("/")[level]))
        if level is not None
        and not (found.task or run.task)
        and run.name.count("/") == depth
        and _path_of(run) == run.name
        else found
        for run, found in zip(runs, guesses, strict=True)
    ]


def _is_never_a_task(folder: str) -> bool:
    setting = re.sub(r"[-_=]?\d[\d.e-]*$", "", folder)
    return (
        not setting
        or (setting != folder and names_setting(setting, alone=True))
        or SPLITS.fullmatch(folder) is not None
    )


def _tasks_from_folders(runs: Sequence[Run], guesses: Sequence[Guess], words: list[list[str]]) -> None:
    """With two levels of folders and no task in sight, one level is the task."""
    if any(run.method or run.task or found.task for run, found in zip(runs, guesses, strict=True)):
        return
    levels = [own for run, own in zip(runs, words, strict=True) if run.metrics]
    if not levels or any(len(own) != 2 or any(map(_is_never_a_task, own)) for own in levels):
        return
    votes = [sum(names_algorithm(own[level]) for own in words if len(own) == 2) for level in (0, 1)]
    task_level = int(votes[0] > votes[1])
    if votes[0] == votes[1]:
        notify("Folders are read as '{task}/{method}'. If that is wrong, give --pattern.", doubtful=False)
    for run, own in zip(runs, words, strict=True):
        run.task = own.pop(task_level) if len(own) == 2 else ""


def _separate_variants(guessed: Sequence[tuple[Run, Guess, list[str]]]) -> None:
    """Do not pool runs as seeds of one method when their folders or their settings say that they are not."""
    groups: dict[tuple[str, str], list[tuple[Run, Guess, list[str]]]] = {}
    for item in guessed:
        groups.setdefault((item[0].method, item[0].task), []).append(item)
    telling: dict[str, list[str]] = {}
    for (method, _), group in groups.items():
        # Two tagged sides of a comparison rightly repeat their seeds.
        if max(Counter((run.seed, *sorted(run.all_tags)) for run, *_ in group).values()) < 2:
            continue
        runs = [run for run, *_ in group]
        settings = [settings_of(run) for run in runs]
        keys = [
            key
            for key in dict.fromkeys(key for own in settings for key in own)
            if len({own.get(key) for own in settings}) > 1
        ]
        seeded = all(run.seed for run in runs)
        by_folder = all(_path_of(run) == run.name for run in runs)
        if by_folder and len({tuple(own) for *_, own in group}) > 1 and (keys or seeded):
            for run, _, own in group:
                label = "/".join(own)
                run.method = (
                    label if run.method.lower() in label.lower() else "/".join(filter(None, [run.method, label]))
                )
        elif seeded and 0 < len(keys) <= 2 and all(key in own for key in keys for own in settings):
            telling[method] = list(dict.fromkeys([*telling.get(method, ()), *keys]))
        elif keys and not seeded and all(found.counter for _, found, _ in group):
            labels: dict[str, str] = {}
            for run, own_settings in zip(runs, settings, strict=True):
                run.method = labels.setdefault(json.dumps(own_settings, sort_keys=True), run.name.rpartition("/")[2])
    # On every task, so that a variant is the same method also where it ran alone.
    for run, *_ in guessed:
        keys = [key for key in telling.get(run.method, ()) if key in run.config]
        run.method += "".join(f" {key.rpartition('.')[2]}={as_label(run.config[key])}" for key in keys)
