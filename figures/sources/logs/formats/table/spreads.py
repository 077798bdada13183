"""The columns of a wide table that give another column's spread, as `PPO_std` does beside `PPO`."""

from __future__ import annotations

from collections.abc import Sequence

from figures.runs import SPREAD_MARK, Run
from figures.sources.tabular.statistics import as_spread, name_words, subject_of, without_mean

MARKS = tuple(SPREAD_MARK + kind for kind in ("", "std", "sem", "ci", "n"))


def stated_spreads(columns: Sequence[str]) -> dict[str, tuple[str, str]]:
    """For each column that is another's spread, or the count beside one, that column and the kind."""
    words = {name: name_words(name) for name in columns}
    spreads = {name: spread for name in columns if (spread := as_spread(words[name]))}
    means = {subject_of(words[name]): name for name in columns if name not in spreads}
    found: dict[tuple[str, str], str] = {}
    for name, (kind, rest) in spreads.items():
        # `SE-Net` beside `Net` is a method of its own.
        if rest and subject_of(rest) in means and not name.startswith(("SE-", "SD-", "CI-")):
            found.setdefault((means[subject_of(rest)], kind), name)
    for mean, _ in list(found):
        for word in ("count", "n"):
            if count := means.get(subject_of((*words[mean], word))):
                found.setdefault((mean, "n"), count)
    return {name: described for described, name in found.items()}


def attach_spreads(runs: Sequence[Run], spreads: dict[str, tuple[str, str]], columns: Sequence[str]) -> list[str]:
    """Make each spread its mean's companion. Gives the `columns` as they are now called: `PPO mean` is `PPO`."""
    names = {mean: without_mean(mean) for mean, _ in spreads.values()}
    names |= {column: f"{names[mean]}{SPREAD_MARK}{kind}" for column, (mean, kind) in spreads.items()}
    for run in runs:
        run.curves = {names.get(name, name): curve for name, curve in run.curves.items()}
        run.summary = {names.get(name, name): score for name, score in run.summary.items()}
    return [names.get(name, name) for name in columns]
