"""A number in a path, and the values that sibling paths have in its place."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from figures.sources.logs.layout.settings import comparable_settings
from figures.sources.logs.layout.tokens import NAME_ROLES, Role, Token
from figures.sources.logs.layout.trails import Trail
from figures.sources.logs.layout.vocabulary import (
    COUNTERS,
    FAVOURITE_SEEDS,
    is_algorithm,
    is_task_noun,
    names_a_tuner,
    names_countables,
    names_participant,
    takes_whole_numbers,
)

_MANY_LAUNCHES = 3
SMALL = 100  # counters stay below this


@dataclass(eq=False)
class Number:
    trail: Trail
    token: Token

    @property
    def value(self) -> int:
        return int(self.token.text)

    @cached_property
    def neighbours(self) -> tuple[Token | None, Token | None]:
        """The tokens before and after it in its level."""
        level = [None, *(token for token in self.trail.tokens if token.level == self.token.level), None]
        at = level.index(self.token)
        return level[at - 1], level[at + 1]

    @property
    def word(self) -> Token | None:
        """The word that it goes with, as in `depth_3` and `3_step`."""
        before, after = self.neighbours
        if before is None and after is not None and after.role is Role.WORD:
            return after
        return before if before is not None and (before.role is Role.WORD or self._ends_a_word(before)) else None

    def _ends_a_word(self, token: Token) -> bool:
        """As the 3 of `SD3` does."""
        glued = any(other.end == token.start and other.role is Role.WORD for other in self.trail.tokens)
        return glued and token.role is Role.NUMBER

    @property
    def follows_an_acronym(self) -> bool:
        """As in `SAC_2` and `SD3_2`."""
        word = self.word
        if word and word.role is Role.NUMBER:
            word = Number(self.trail, word).word
        return word is not None and word.text.isupper()

    @property
    def follows_an_algorithm(self) -> bool:
        """Whose name may have two words, as in `q_learning_2`."""
        before = self.word and Number(self.trail, self.word).neighbours[0]
        return is_algorithm(self.label) or bool(before and is_algorithm(f"{before.text}_{self.label}"))

    @property
    def label(self) -> str:
        return self.word.text.lower().removesuffix("#") if self.word else ""

    @property
    def leads(self) -> bool:
        return self.word is not None and self.word is self.neighbours[1]

    @property
    def is_negative(self) -> bool:
        return self.trail.address[: self.token.start].endswith(("_-", "=-"))

    @property
    def is_glued(self) -> bool:
        return self.word is not None and self.word.end == self.token.start

    @property
    def ends_its_phrase(self) -> bool:
        after = self.neighbours[1]
        return after is None or after.role not in NAME_ROLES

    @property
    def precedes_the_time(self) -> bool:
        """CleanRL and d3rlpy put the seed there. A time already tells launches apart, so no counter needs to."""
        times = [token for token in self.trail.tokens if token.role is Role.TIME]
        return bool(times) and times[0] is self.neighbours[1]

    @property
    def follows_the_time(self) -> bool:
        before = self.neighbours[0]
        return before is not None and before.role is Role.TIME

    @property
    def stands_alone(self) -> bool:
        """Not as the numbers of `net_64_64` and `3-256-wide` do."""
        before, after = self.neighbours
        if self.word is not None or (before is not None and before.role is Role.NUMBER):
            return False
        if before is not None or after is None or after.role is not Role.NUMBER:
            return True
        further = Number(self.trail, after).neighbours[1]
        return further is None or further.role is not Role.WORD

    @property
    def leads_a_row_of_numbers(self) -> bool:
        """As the 2 of `2_0.001_0.05_100` does, where a script wrote one setting after another."""
        later = (
            token for token in self.trail.tokens if token.level == self.token.level and token.start > self.token.start
        )
        return len(list(takewhile(lambda token: token.role in NAME_ROLES and token.text[0].isdigit(), later))) > 1

    @property
    def counts_what_follows(self) -> bool:
        """As in `ppo_2_layers`. In `ppo_2_layers_3`, the next number does."""
        after = self.neighbours[1]
        if after is None or not names_countables(after.text):
            return False
        further = Number(self.trail, after).neighbours[1]
        return further is None or further.role is not Role.NUMBER

    @property
    def is_marked(self) -> bool:
        return self.label in COUNTERS and not self.leads and not self.numbers_a_tuners_trial

    @property
    def numbers_a_tuners_trial(self) -> bool:
        return self.label == "trial" and names_a_tuner(self.trail.address[: self.token.start])

    @property
    def seed_token(self) -> Token | None:
        return self.trail.first(Role.SEED, Role.RUN)

    @property
    def seeds(self) -> list[tuple[str, str]]:
        """The task and seed of each of its runs that has a seed."""
        in_path = self.seed_token.text if self.seed_token else ""
        return [(run.task or self.trail.task, in_path or run.seed) for run in self.trail.runs if in_path or run.seed]

    def skeleton(self) -> tuple[object, ...]:
        """The same for paths that differ only in this number, a task, a seed, an id or a time."""
        names = (token for token in self.trail.tokens if token.role in NAME_ROLES)
        words = [(token.level, "#" if token is self.token else token.text.casefold()) for token in names]
        return self.trail.stated_methods, bool(self.seeds), *words

    def position(self) -> tuple[object, ...]:
        """The same for numbers that stand alike in the paths of other methods."""
        depth = self.trail.address.count("/")
        return depth, self.token.level, self.leads, self.is_glued, self.ends_its_phrase, bool(self.seeds)


class NumberSlot:
    """One number of sibling paths. `peers` are the slots in the same position of other paths, and this one."""

    def __init__(self, numbers: list[Number]) -> None:
        self.numbers, self.first = numbers, numbers[0]
        self.values = frozenset(number.value for number in numbers)
        self.peers = Peers([self])

    def assign(self, role: Role, reason: str) -> None:
        for number in self.numbers:
            number.trail.assign([number.token], role, reason)
            is_an_initial = number.is_glued and number.label in ("r", "i", "id")  # as in `ppo_r0`
            if number.word and (number.is_marked or is_an_initial):
                number.trail.assign([number.word], Role.FIXED)

    @property
    def is_a_setting(self) -> bool:
        label = self.first.label
        if takes_whole_numbers(label) or is_task_noun(label) or names_participant(label):
            return True
        if self.first.numbers_a_tuners_trial:
            return True
        if self.first.is_marked:
            return False
        if self.first.counts_what_follows or self._are_stated_amounts():
            return True
        if 0 < sum(number.is_negative for number in self.numbers) < len(self.numbers):
            return True
        return grows_by_factors(self.values) or self._are_decimals() or self._equals_a_setting()

    @property
    def is_a_round_hundred(self) -> bool:
        return len(self.values) == 1 and _is_in_whole_hundreds(self.first.value)

    @property
    def is_a_lone_amount(self) -> bool:
        """As the 200 of `easy-run-200` is. No count reaches a round hundred without leaving other numbers about."""
        return len(self.values) == 1 and all(map(_is_in_whole_hundreds, self.peers.values))

    def _are_stated_amounts(self) -> bool:
        """As in `nsamples=199`. Seeds would follow their own label, or count up, or hold a favourite."""
        follows_a_key = self.first.word is not None and self.first.trail.address[self.first.token.start - 1] == "="
        values = self.peers.values
        return follows_a_key and not is_a_count(values) and FAVOURITE_SEEDS.isdisjoint(values)

    def _are_decimals(self) -> bool:
        """As `001` and `0005` are, with their points left out. A count is padded to one width."""
        texts = {number.token.text for number in self.numbers}
        return len({len(text) for text in texts if len(text) > 1 and text.startswith("0")}) > 1

    def _equals_a_setting(self) -> bool:
        if len(self.values) < 2 or not all(number.trail.runs[0].config for number in self.numbers):
            return False
        holding = (
            {key for key, value in comparable_settings(number.trail.runs[0]).items() if value == number.value}
            for number in self.numbers
        )
        return bool(set.intersection(*holding))

    @property
    def seeds_repeat(self) -> bool:
        """Whether one seed occurs under two of its values."""
        pairs = {(seed, number.value) for number in self.numbers for seed in number.seeds}
        return len({seed for seed, _ in pairs}) < len(pairs)

    @property
    def has_many_launches_a_value(self) -> bool:
        """As a configuration's folder has. Seldom is every seed launched three times."""
        launches: dict[tuple[str, int], set[str]] = {}
        for one in self.numbers:
            times = launches.setdefault((one.trail.task or one.trail.runs[0].task, one.value), set())
            time = one.trail.first(Role.TIME)
            if time and time.level > one.token.level and one.trail.has_numbers:
                times.add(time.text)
        return len(self.values) > 1 and min(map(len, launches.values())) >= _MANY_LAUNCHES

    @property
    def has_one_seed(self) -> bool:
        """For a count of several values."""
        seeds = {seed for number in self.numbers for _, seed in number.seeds}
        return len(seeds) == 1 and len(self.values) > 2 and is_a_count(self.values)

    @property
    def has_one_run_a_value(self) -> bool:
        runs = [(task, number.value) for number in self.numbers for task, _ in number.seeds]
        return len(set(runs)) == len(runs)


class Peers:
    def __init__(self, slots: Sequence[NumberSlot]) -> None:
        self.values = frozenset(value for slot in slots for value in slot.values)
        self.slots_with = Counter(value for slot in slots for value in slot.values)
        self.labels = {slot.first.label for slot in slots if len(slot.values) > 1}
        self.accepted: set[int] = set()
        self.accepted_labels: set[str] = set()

    def repeat(self, values: Collection[int]) -> bool:
        """Whether most of these values occur in other slots too."""
        return len(values) > 1 and 3 * sum(self.slots_with[value] > 1 for value in values) >= 2 * len(values)


def _is_in_whole_hundreds(value: int) -> bool:
    return value > 0 and value % SMALL == 0


def grows_by_factors(values: Collection[int]) -> bool:
    """As 64, 128 and 512 do, or 10, 100 and 1000."""
    powers_of_two = all(value > 0 and value & (value - 1) == 0 for value in values) and max(values) >= 8
    powers_of_ten = all(re.fullmatch("[15]0*", str(value)) for value in values) and max(values) >= SMALL
    return len(values) > 1 and (powers_of_two or powers_of_ten)


def is_a_count(values: Collection[int]) -> bool:
    """From 0 or 1, with a gap or two where runs are missing."""
    if len(values) < 2 or min(values) > 1:
        return False
    missing = max(values) - min(values) + 1 - len(values)
    return missing <= (len(values) if min(values) == 0 else len(values) // 3)


def are_seeds(values: Collection[int]) -> bool:
    return len(values) > 1 and not FAVOURITE_SEEDS.isdisjoint(values)
