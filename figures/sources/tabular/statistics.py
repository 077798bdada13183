"""How a header names a mean, and the statistics that go with it."""

from __future__ import annotations

import re
from collections.abc import Collection

MEAN_WORDS = frozenset({"mean", "avg", "average", "means", "avgs", "averages", "μ"})
STATISTICS = MEAN_WORDS | {"std", "sd", "sem", "var", "median", "min", "max", "count", "size", "sum"}
_MEAN = "|".join(sorted(MEAN_WORDS))
_MEAN_AT_AN_END = re.compile(rf"^(?:{_MEAN})[\W_]+|[\W_]+(?:{_MEAN})\W*$", re.IGNORECASE)
_SPELLINGS = {
    "std": "standard_deviation std_deviation std_dev st_dev stddev stddevs stdev stdevs std stds sd",
    "sem": "standard_error_of_the_mean standard_error std_error std_err stderror stderr stderrs sterr sem sems ste se",
    "ci": "ci_95 95_ci ci95 ci",
}

Words = tuple[str, ...]


def name_words(name: str) -> Words:
    """Digits count, so that `top1_std` is not the spread of `top5`."""
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def without_mean(name: str) -> str:
    """`PPO`, of `PPO mean` and of `avg_PPO`."""
    return _MEAN_AT_AN_END.sub("", name)


def as_spread(words: Words) -> tuple[str, Words] | None:
    """The kind of spread that a name spells, and its other words."""
    text = f"_{'_'.join(words)}_"
    spelled = [(one, kind) for kind, own in _SPELLINGS.items() for one in own.split() if f"_{one}_" in text]
    if not spelled:
        return None
    spelling, kind = max(spelled, key=lambda pair: len(pair[0]))  # `std_error` is no `std`
    return kind, name_words(text.replace(f"_{spelling}_", "_", 1))


def names_a_mean(name: str) -> bool:
    return not MEAN_WORDS.isdisjoint(name_words(name))


def names_a_spread(name: str) -> bool:
    return as_spread(name_words(name)) is not None


def is_only_a_spread(name: str) -> bool:
    spread = as_spread(name_words(name))
    return spread is not None and not spread[1]


def are_statistics(names: Collection[str]) -> bool:
    """Whether they are a mean and what describes it, and nothing else."""
    describing = all(name in STATISTICS or name == "n" or is_only_a_spread(name) for name in names)
    return describing and not MEAN_WORDS.isdisjoint(names)


def subject_of(words: Words) -> Words:
    """What a name measures: the same for `return`, `return_mean` and `mean_return`."""
    return tuple(sorted(word for word in words if word not in MEAN_WORDS))
