"""Runs such as `PPO_1` and `PPO_2`, which only a number tells apart, may be tries with other settings, and no seeds."""

from __future__ import annotations

import math
import posixpath
import re
import shlex
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from figures.errors import listing
from figures.io.files import natural_key
from figures.runs import NO_TASK, Run, grouped
from figures.sources.logs.layout.contrast import contrast_of, outline_of
from figures.sources.logs.layout.infer_metric import is_a_return, is_a_score
from figures.sources.logs.layout.infer_repeats import CURVES_COMPARED
from figures.sources.logs.layout.model import RUN_FOLDER, Question, Variants
from figures.sources.logs.layout.naming import Placed
from figures.sources.logs.layout.patterns import for_the_user
from figures.sources.logs.layout.settings import comparable_settings
from figures.sources.logs.layout.tokens import without_extension
from figures.sources.logs.layout.vocabulary import algorithms_in, logs_a_setting, names_repeat, words_of

_FEWEST_TRIES = 3  # of two runs, one may just have crashed
_JOB_DIGITS = 5  # or more; seeds seldom all have so many
_ROUND = 5  # people choose amounts that it divides
_SEEDS_FOR_ONE_LUCKY = 4
_FAR_LONGER = 2  # times; seeds of one method stop closer together


def _numbered_pools(placed: Sequence[Placed]) -> Iterator[list[Placed]]:
    """The runs that would be averaged on the strength of their numbers alone."""
    for pool in grouped(placed, lambda one: (one.run.method, one.run.task)).values():
        only_counted = all(one.run.seed and one.is_only_counted for one in pool)
        if only_counted and len({one.run.seed for one in pool}) > 1:
            yield pool


def _timed_pools(placed: Sequence[Placed]) -> Iterator[list[Placed]]:
    """Those that would be averaged because only a time or an id tells them apart, and no config vouches for them."""
    for pool in grouped(placed, lambda one: (one.run.method, one.run.task)).values():
        are_timed = sum(not one.has_stamp for one in pool) <= 1  # a first try may be older than the habit
        if are_timed and not any(one.run.seed or comparable_settings(one.run) for one in pool):
            yield pool


def _logged_settings(run: Run) -> dict[str, float]:
    """A trainer without a config may still log its learning rate. One that changes may be adapted to each seed."""
    curves = ((name, curve.value) for name, curve in run.curves.items() if logs_a_setting(name))
    return {name: float(values[0]) for name, values in curves if len(values) > 1 and values.min() == values.max()}


def _differing_settings(pool: Sequence[Placed]) -> list[str]:
    logged = grouped((pair for one in pool for pair in _logged_settings(one.run).items()), lambda pair: pair[0])
    values = {name: [value for _, value in own] for name, own in logged.items()}
    return [name for name, own in values.items() if not math.isclose(min(own), max(own), rel_tol=1e-4)]


def _tables_of_tries(listed: Sequence[Run]) -> dict[tuple[object, ...], str]:
    """Those whose rows each have settings of their own, by the algorithms that they name and their rows' numbers."""
    tables: dict[tuple[object, ...], str] = {}
    for place, rows in grouped(listed, lambda row: row.place).items():
        if len({frozenset(comparable_settings(row).items()) for row in rows}) == len(rows) > 1:
            tables[algorithms_in(place), *sorted(row.seed or row.title for row in rows)] = place
    return tables


def infer_tries(placed: Sequence[Placed], listed: Sequence[Run]) -> tuple[list[Variants], dict[str, str]]:
    """The methods to split by their runs' folders, and the labels to join again. `listed` are summaries' rows."""
    variants: dict[str, Variants] = {}
    names: dict[str, str] = {}
    for pool in _numbered_pools(placed):
        method, keys = pool[0].run.method, _differing_settings(pool)
        if keys and len(set(map(_folder_of, pool))) == len(pool):
            variants[method] = Variants(method, (RUN_FOLDER,), reason=f"its runs log different {listing(keys, 4)}")
            names |= _names_of_tries(pool, keys)
    tables = _tables_of_tries(listed)
    for (method, _), pool in grouped(placed if tables else (), lambda one: (one.run.method, one.run.task)).items():
        table = tables.get((algorithms_in(pool[0].address), *sorted(one.run.seed for one in pool)))
        if table and method not in variants and len(set(map(_folder_of, pool))) == len(pool):
            variants[method] = Variants(method, (RUN_FOLDER,), reason=f"{table} gives each run other settings")
    return list(variants.values()), names


def _names_of_tries(pool: Sequence[Placed], keys: Sequence[str]) -> dict[str, str]:
    """A try goes by the name of its first launch. Where each setting was run equally often, those runs are one try."""
    tries = list(grouped(pool, lambda one: tuple(map(_logged_settings(one.run).get, keys))).values())
    if len(set(map(len, tries))) > 1:
        tries = list(grouped(pool, lambda one: one.run.seed).values())
    method = pool[0].run.method
    above, last = posixpath.split(method)
    names: dict[str, str] = {}
    for own in tries:
        name = posixpath.join(above, own[0].label_with(last, _folder_of(own[0])))
        names |= {label: name for one in own if (label := one.label_with(method, _folder_of(one))) != name}
    return names


def _folder_of(one: Placed) -> str:
    return str(one.field(RUN_FOLDER))


def _share_a_budget(pool: Sequence[Placed]) -> bool:
    """Seeds finish different numbers of episodes within one budget, but then have equally many evaluations."""
    ends: dict[str, list[float]] = {}
    for one in pool:
        for name in filter(is_a_score, one.run.curves):
            ends.setdefault(name, []).append(one.run.curves[name].step.max())
    seeds = len({one.run.seed or one.run.name for one in pool})
    return any(len(own) >= seeds and 0 < min(own) == max(own) for own in ends.values())


def job_numbers_question(placed: Sequence[Placed]) -> list[Question]:
    """Where nothing but long numbers names a folder's runs, a script elsewhere may know which method each one was."""
    names = [without_extension(one.run.name) for one in placed]
    if len(names) < _FEWEST_TRIES or not all(name.isdigit() and len(name) >= _JOB_DIGITS for name in names):
        return []
    if any(one.run.config or one.method_from != "path" for one in placed):
        return []
    text = f"{listing((one.run.name for one in placed), 3)} are averaged as repeats, since only numbers name them."
    return [Question(text, ("If they are several methods, list them in --fields FILE, and add --method-key COLUMN",))]


def round_numbers_question(placed: Sequence[Placed]) -> list[Question]:
    """Folders `5`, `10` and `20`, with no word to say what they count, are as likely a setting's values as seeds."""
    seeds = {one.run.seed for one in placed}
    are_bare = all(one.run.seed == one.address.partition("/")[0] for one in placed)
    if len(seeds) < 2 or not are_bare or any(one.run.config for one in placed):
        return []
    if not all(seed.isdecimal() and int(seed) > 0 and int(seed) % _ROUND == 0 for seed in seeds):
        return []
    below = min(one.address.count("/") for one in placed)
    text = f"The folders {listing(sorted(seeds, key=int), 4)} are averaged as seeds, although their numbers are round."
    return [Question(text, (f"If they are a setting's values, add --pattern '{{method}}{'/*' * below}'",))]


def numbered_tasks_question(placed: Sequence[Placed]) -> list[Question]:
    """Where `sarsa_2` is far more like `qlearning_2` than like `sarsa_1`, the number may be a task."""
    pools = list(_numbered_pools(placed))
    numbers = {frozenset(one.run.seed for one in pool) for pool in pools}
    if len(pools) < 2 or len(numbers) > 1 or any(pool[0].run.task not in ("", NO_TASK) for pool in pools):
        return []
    cells = {(one.run.seed, one.run.method): outline_of([one.run]) for pool in pools for one in pool}
    family, contrast = pools[0][0].family, contrast_of(cells)
    # Methods that score exactly alike under each number are likelier one program under the same seeds.
    if family is None or "{run}" not in family.pattern or not contrast.is_decisive or not contrast.within:
        return []
    text = (
        f"{listing((one.run.name for one in pools[0]), 3)} are averaged as seeds, although their numbers change the "
        "scores far more than the methods do."
    )
    pattern = for_the_user(family.pattern, family.metric).replace("{seed}", "{task}")
    return [Question(text, (f"If they number tasks, add --pattern {shlex.quote(pattern)}",))]


def numbers_among_words_question(placed: Sequence[Placed]) -> list[Question]:
    """In `diff_0` and `diff_1` beside `diff_mixed`, the numbers are likelier two more values than two seeds."""
    seedless = sorted(one.address for one in placed if not one.run.seed and one.method_from == "path")
    for pool in grouped(placed if seedless else (), lambda one: (one.run.method, one.run.task)).values():
        numbered = max(pool, key=lambda one: one.run.seed)
        if len({one.run.seed for one in pool}) != 2 or numbered.method_from != "path":
            continue
        if other := _with_a_word_for_its_number(numbered, seedless):
            text = f"{numbered.address} is read as a seed of {numbered.run.method}, although {other} has a word there."
            return [Question(text, ("If the number is a setting or a task, say so with --pattern",))]
    return []


def _with_a_word_for_its_number(numbered: Placed, addresses: Sequence[str]) -> str | None:
    """The first such of these sorted addresses. None too if the word before the number says that it counts repeats."""
    before, _, after = numbered.address.partition(numbered.run.seed)
    label = "".join(words_of(before)[-1:])
    if not label or label in ("s", "seed") or names_repeat(label) or before[-1] not in "-_ /=":
        return None
    in_its_place = re.compile(rf"{re.escape(before)}[A-Za-z][^/]*(?:/[^/]*){{{after.count('/')}}}")
    begin_alike = addresses[bisect_left(addresses, f"{before}A") : bisect_left(addresses, f"{before}zz")]
    return next(filter(in_its_place.fullmatch, begin_alike), None)


def seedless_question(placed: Sequence[Placed]) -> list[Question]:
    """Tables name their methods, but only their paths could say whether the files are repeats or settings."""
    for pool in grouped(placed, lambda one: (one.run.method, one.run.task)).values():
        if all(one.method_from == "column" and not one.run.seed and not one.has_stamp for one in pool):
            names = list({one.path_name: one.path_name or one.run.name for one in pool}.values())
            if len(names) > 1:
                text = f"{listing(names, 2)} are averaged as repeats of {pool[0].run.method}, although none has a seed."
                return [Question(text, ("Say what differs in their paths with --pattern, as {seed} or a setting",))]
    return []


def loose_files_question(placed: Sequence[Placed]) -> list[Question]:
    """`td-0412.txt` beside the folder `td` may be a try that its author never moved into it."""
    for pool in grouped(placed, lambda one: (one.run.method, one.run.task)).values():
        if any(one.run.seed or one.method_from != "path" for one in pool):
            continue
        depths = grouped(pool, lambda one: one.address.count("/"))
        loose, kept = depths[min(depths)], depths[max(depths)]
        if len(loose) < len(kept) and all(one.has_stamp for one in loose):
            names, folder = listing((one.run.name for one in loose), 3), posixpath.dirname(kept[0].address)
            return [
                Question(
                    f"{names} are averaged with the runs in {folder}, and lie outside it.", ("--exclude drops them",)
                )
            ]
    return []


def tries_question(placed: Sequence[Placed]) -> list[Question]:
    """Seeds of one method are given one budget. Tries are stopped whenever their author has seen enough."""
    for pool in (*_numbered_pools(placed), *_timed_pools(placed)):
        ends = sorted(one.run.last_step for one in pool if one.run.curves)
        if len(ends) >= _FEWEST_TRIES and ends[-1] >= _FAR_LONGER * median(ends) > 0 and not _share_a_budget(pool):
            text = (
                f"{listing((one.run.name for one in pool), 3)} are averaged as repeats of {pool[0].run.method}, although "
                f"they end anywhere from step {ends[0]:,.0f} to {ends[-1]:,.0f}, as tries with other settings do."
            )
            return [Question(text, ("To keep them apart, add --method-key run",))]
    return []


def continuations_question(placed: Sequence[Placed]) -> list[Question]:
    """A run that loads an earlier one's weights may count its steps from 0 again. Every seed starts untrained."""
    for pool in (*_numbered_pools(placed), *_timed_pools(placed)):
        runs = sorted((one.run for one in pool if one.run.curves), key=lambda run: natural_key(run.name))
        kinds = list(grouped(runs, lambda run: frozenset(filter(is_a_return, run.curves))).values())
        continuing = [pair for own in kinds for pair in pairwise(own) if _continues(*pair)]
        # Among many seeds, one may start well by luck.
        if continuing and _SEEDS_FOR_ONE_LUCKY * len(continuing) >= max(map(len, kinds)):
            earlier, later = continuing[0]
            text = f"{later.name} is averaged with {earlier.name} as a repeat, although it starts where that one ends."
            return [Question(text, ("If it continues it, add a [[joins]] entry to the layout, or --method-key run",))]
    return []


def _continues(earlier: Run, later: Run) -> bool:
    from figures.sources.logs.layout.trends import starts_where_it_ends  # which loads numpy

    shared = [name for name in filter(is_a_return, earlier.curves) if name in later.curves][:CURVES_COMPARED]
    return any(starts_where_it_ends(earlier.curves[name].value, later.curves[name].value) for name in shared)
