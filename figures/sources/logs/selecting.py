"""Choosing, ordering and renaming runs by what the user types."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from figures.errors import FiguresError, listing, notify, unknown
from figures.fields import Condition, name_order, spelling_key
from figures.io.files import natural_key
from figures.runs import BASE_METHOD, Run, RunSet
from figures.sources.logs.layout.vocabulary import DIFFICULTIES, names_difficulty


class Names(NamedTuple):
    """Methods or tasks, as names or globs."""

    wanted: Sequence[str] = ()
    unwanted: Sequence[str] = ()


class Renamings(NamedTuple):
    """New names by old ones."""

    methods: dict[str, str]  # also those that stand for all their variants
    tasks: dict[str, str]


class Filters(NamedTuple):
    where: Sequence[Condition]
    match: re.Pattern[str] | None
    exclude: re.Pattern[str] | None
    tags: Sequence[str]
    groups: Sequence[str]
    states: Sequence[str]

    def admit(self, run: Run) -> bool:
        if self.match and not is_named_like(run, self.match):
            return False
        if self.exclude and is_named_like(run, self.exclude):
            return False
        if self.tags and run.all_tags.isdisjoint(self.tags):
            return False
        if self.groups and run.config.get("wandb.group") not in self.groups:
            return False
        return not self.states or (run.state or "finished") in self.states


def is_named_like(run: Run, pattern: re.Pattern[str]) -> bool:
    names = [run.name, run.title] if run.title else [run.name]
    return any(map(pattern.search, names))


def select(runs: RunSet, methods: Names, tasks: Names, filters: Filters, relabel: Sequence[str]) -> list[Run]:
    """The runs that pass, renamed, and in order of method, task and seed."""
    all_methods = list(dict.fromkeys(run.method for run in runs))
    all_tasks = list(dict.fromkeys(run.task for run in runs))
    for condition in filters.where:
        if not runs.has_field(condition.key):
            raise unknown("field", condition.key, runs.field_names())
    bases = bases_of(runs)
    renamed = renamings(relabel, all_methods, all_tasks, bases)
    renamed_bases = {method: renamed.methods[base] for method, base in bases.items() if base in renamed.methods}
    method_rank = _ranks(chosen_names("method", all_methods, methods, renamed.methods, bases, renamed_bases))
    task_rank = _ranks(chosen_names("task", all_tasks, tasks, renamed.tasks))
    passing = filter(filters.admit, runs.where(filters.where))
    kept = [run for run in passing if run.method in method_rank and run.task in task_rank]
    if not kept:
        raise FiguresError("No run passes all the filters. `figures inspect` shows the runs that there are.")
    kept.sort(key=lambda run: (method_rank[run.method], task_rank[run.task], natural_key(run.seed)))
    return [_relabelled(run, renamed, bases.get(run.method)) for run in kept]


def bases_of(runs: Sequence[Run]) -> dict[str, str]:
    """Each variant's method. `ppo` stands for all its variants, unless one of them has that very name."""
    bases = {run.method: str(run.value(BASE_METHOD)) for run in runs}
    return {method: base for method, base in bases.items() if base not in bases}


def _relabelled(run: Run, renamed: Renamings, base: str | None) -> Run:
    """A variant with a name of its own is a method of its own. Renaming `ppo` renames `ppo lr=0.1` too."""
    method, fields, former = run.method, run.fields, run.former_method
    if run.method in renamed.methods:
        method, former = renamed.methods[run.method], former or run.method
        fields = {key: value for key, value in fields.items() if key != BASE_METHOD}
    elif base is not None and base in renamed.methods:
        rest = run.method.removeprefix(base) if run.method.startswith(base) else f" {run.method}"
        method, fields = renamed.methods[base] + rest, fields | {BASE_METHOD: renamed.methods[base]}
    return replace(run, method=method, task=renamed.tasks.get(run.task, run.task), fields=fields, former_method=former)


def _ranks(names: Sequence[str]) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(names)}


def tasks_in_order(runs: Sequence[Run], wanted: Sequence[str], relabel: Sequence[str]) -> list[str]:
    """The tasks of runs that have been renamed: those that were asked for first, as they were asked for."""
    tasks = sorted({run.task for run in runs}, key=name_order)
    if all(map(names_difficulty, tasks)):
        tasks.sort(key=lambda task: DIFFICULTIES.index(task.lower()))
    renamed = {old: new for old, _, new in (item.rpartition("=") for item in relabel)}
    first = [task for name in wanted for task in names_fitting(renamed.get(name, name), tasks)]
    return list(dict.fromkeys([*first, *tasks]))


def names_fitting(wanted: str, names: Sequence[str], *others: Mapping[str, str]) -> list[str]:
    """The name itself, or one of the `others` that it goes by; else a glob's matches; else its other spellings."""
    tests = (
        lambda name: wanted == name or any(own.get(name) == wanted for own in others),
        lambda name: fnmatchcase(name, wanted),
        lambda name: fnmatchcase(name, wanted.replace("[", "[[]")),  # a name may hold brackets of its own
        lambda name: spelling_key(name) == spelling_key(wanted),
    )
    for test in tests:
        if found := list(filter(test, names)):
            return found
    return []


def chosen_names(role: str, names: Sequence[str], typed: Names, *others: Mapping[str, str]) -> list[str]:
    """In the order asked for, and otherwise with numbers in numeric order."""
    names = sorted(names, key=name_order)

    def each_fitting(wanted: Sequence[str]) -> list[str]:
        found = []
        for one in wanted:
            if not (own := names_fitting(one, names, *others)):
                raise unknown(role, one, [*names, *(name for known in others for name in known.values())])
            found += own
        return list(dict.fromkeys(found))

    excluded = set(each_fitting(typed.unwanted))
    chosen = each_fitting(typed.wanted) if typed.wanted else names
    return [name for name in chosen if name not in excluded]


def renamings(
    items: Sequence[str], methods: Sequence[str], tasks: Sequence[str], bases: Mapping[str, str]
) -> Renamings:
    """`bases` holds the method of each variant, which can be renamed too, though not by a glob."""
    renamed: dict[str, str] = {}
    changes: dict[str, dict[str, str]] = {}
    for item in items:
        old, _, new = item.partition("=")
        found = {old: new} if old in bases.values() else _renaming(item, [*methods, *tasks])
        # `*=DQN` fits the tasks too, and would pool them under a method's name.
        given = {found[name] for name in methods if name in found}
        changes[item] = {name: label for name, label in found.items() if name in methods or label not in given}
        renamed |= changes[item]
    for item, own in changes.items():
        if own and all(renamed[name] != label for name, label in own.items()):
            notify(f"--relabel {item} has no effect, since a later one fits {listing(own, 3)} too. Put it last.")
    of_methods = {*methods, *bases.values()}
    # Tasks that are spelled as methods are would be pooled under a method's new name.
    of_tasks = set(tasks).difference(methods)
    return Renamings(*({old: new for old, new in renamed.items() if old in own} for own in (of_methods, of_tasks)))


def _renaming(item: str, names: Sequence[str]) -> dict[str, str]:
    """Names can hold `=` themselves, as in `lr=0.1`, so the longest OLD that fits is meant."""
    splits = [(item[:at], item[at + 1 :]) for at in reversed(range(len(item))) if item[at] == "="]
    for old, new in sorted(splits, key=lambda split: split[0] not in names):
        if found := names_fitting(old, names):
            return {name: _substituted(name, old, new) for name in found}
    raise unknown("method or task to relabel", item.partition("=")[0], names)


def _substituted(name: str, old: str, new: str) -> str:
    """With one `*` on each side, the new name keeps what the old one's matched."""
    if name == old or "*" not in old or "*" not in new:
        return new
    if old.count("*") == new.count("*") == 1:
        ends = (re.escape(end).replace(r"\?", ".") for end in old.split("*"))
        if match := re.fullmatch("(.*)".join(ends), name):
            return new.replace("*", match[1])
    notify(
        f"--relabel {old}={new} gives all that it matches the one name {new!r}. "
        "To keep what `*` matched, write one `*` on each side, and no [a-z] sets."
    )
    return new
