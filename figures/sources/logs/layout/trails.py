"""A path while its tokens are being given their roles, and the pattern that it ends up as."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from figures.runs import Run, grouped
from figures.sources.logs.layout.naming import ROOT, Placed
from figures.sources.logs.layout.patterns import joined_name
from figures.sources.logs.layout.tokens import NAME_ROLES, Role, Token, tokenise, unversioned, without_extension
from figures.sources.logs.layout.vocabulary import algorithms_in, names_task, names_variant

Phrase = list[Token]


@dataclass(eq=False)
class Trail:
    """One address, with the runs that are found there."""

    address: str
    tokens: list[Token]
    runs: list[Run]
    fixed: dict[str, str] = field(default_factory=dict)  # a method, task or seed that the path itself lacks
    reasons: dict[str, None] = field(default_factory=dict)

    def first(self, *roles: Role) -> Token | None:
        return next((token for token in self.tokens if token.role in roles), None)

    def text(self, tokens: Sequence[Token]) -> str:
        return self.address[tokens[0].start : tokens[-1].end]

    def phrases(self, roles: Sequence[Role] = NAME_ROLES) -> list[Phrase]:
        """Each unbroken stretch of such tokens within a level."""
        stretches = groupby(self.tokens, lambda token: (token.level, token.role in roles))
        return [list(tokens) for (_, wanted), tokens in stretches if wanted]

    def levels(self) -> dict[int, list[Phrase]]:
        """The phrases of each level that has a name left."""
        return grouped(self.phrases(), lambda phrase: phrase[0].level)

    def level_names(self) -> dict[int, str]:
        return {level: joined_name([list(map(self.text, own))]) for level, own in self.levels().items()}

    @property
    def name(self) -> str:
        return "/".join(self.level_names().values()) or self.fixed.get("method", "")

    @property
    def task(self) -> str:
        found = self.phrases([Role.TASK])
        return self.text(found[0]) if found else self.fixed.get("task", "")

    @property
    def has_task(self) -> bool:
        return bool(self.task) or any(run.task for run in self.runs)

    @property
    def stated_methods(self) -> frozenset[str]:
        return frozenset(run.method for run in self.runs if run.method)

    @property
    def has_numbers(self) -> bool:
        return any(run.metrics for run in self.runs)

    def assign(self, tokens: Sequence[Token], role: Role, reason: str = "") -> None:
        for token in tokens:
            token.role = role
        if reason:
            self.reasons[reason] = None

    def assign_level(self, level: int, role: Role, reason: str = "") -> None:
        self.assign([token for phrase in self.levels().get(level, []) for token in phrase], role, reason)


def trails_of(placed: Sequence[Placed]) -> list[Trail]:
    trails = []
    for address, members in grouped((one for one in placed if not one.run.named), lambda one: one.address).items():
        runs = [one.run for one in members]
        tasks = {run.task for run in runs} - {""}
        tokens = [] if address == ROOT else tokenise(address, tasks if len(tasks) == 1 else ())
        trails.append(Trail(address, tokens, runs))
    _unmark_second_versions(trails)
    own_tasks = {trail: {run.task or trail.task for run in trail.runs} - {""} for trail in trails}
    # With one task, `ppo_cartpole` is a fine name. With several, it would part a method from its other runs.
    if len(set().union(*own_tasks.values())) > 1:
        for trail, tasks in own_tasks.items():
            if len(tasks) == 1 and trail.tokens:
                trail.tokens = tokenise(trail.address, tasks, loosely=True)
    _complete_ids(trails)
    return trails


def _complete_ids(trails: Sequence[Trail]) -> None:
    """The folder `Hockey-One-v0` is one id, where `One-v0` never follows other words and the method stands elsewhere."""
    for task, own in grouped(trails, lambda trail: trail.task).items():
        levels = {trail: _level_ending_in_its_task(trail) for trail in own}
        texts = {trail.text(tokens) if tokens and len(trail.levels()) > 1 else "" for trail, tokens in levels.items()}
        whole, *others = texts
        lead = whole.removesuffix(task)
        is_an_id = re.fullmatch(r"[A-Z][A-Za-z\d-]*-v\d+", whole) and not names_task(unversioned(task))
        if is_an_id and not others and not algorithms_in(lead) and not names_variant(lead):
            for trail, tokens in levels.items():
                trail.assign(tokens, Role.TASK)


def _level_ending_in_its_task(trail: Trail) -> list[Token]:
    task = trail.first(Role.TASK)
    level = [token for token in trail.tokens if task and token.level == task.level]
    is_so = level and level[-1] is task and all(token.role in NAME_ROLES for token in level[:-1])
    return level if is_so and not trail.runs[0].task else []


def _unmark_second_versions(trails: Sequence[Trail]) -> None:
    """`linear-large-v2` is spelled like a Gym id, but beside `linear-large` it is a second try. So is `cnn-v2`."""
    addresses = {without_extension(trail.address) for trail in trails}
    for trail in trails:
        task = trail.first(Role.TASK)
        if task and not trail.runs[0].task and not names_task(stem := task.text.rpartition("-v")[0]):
            first_try = without_extension(trail.address.replace(task.text, stem))
            if task.text.islower() and (first_try in addresses or names_variant(stem)):
                task.role = Role.WORD
