"""Folders that each hold one metric of every run, as `ep_reward/` and `policy_loss/` do."""

from __future__ import annotations

from collections.abc import Sequence

from figures.runs import grouped
from figures.sources.logs.layout.infer_metric import is_a_return
from figures.sources.logs.layout.slots import Word, words_in
from figures.sources.logs.layout.trails import Trail
from figures.sources.logs.layout.vocabulary import (
    RETURN_WORDS,
    algorithms_in,
    names_metric,
    names_task,
    qualifies_metric,
    words_of,
)

_MOST = 0.7  # of the folders' names


def metric_folders(trails: Sequence[Trail]) -> dict[Trail, list[Word]]:
    """All the words of each file's own folder, where the folders of that depth are named after metrics."""
    found: dict[Trail, list[Word]] = {}
    for depth, own in grouped(trails, lambda trail: trail.address.count("/")).items():
        if depth and _are_metrics({trail.address.split("/")[-2] for trail in own}):
            folders = {trail: [word for word in words_in(trail) if word.level == depth - 1] for trail in own}
            found |= {trail: words for trail, words in folders.items() if words}
    return found


def _are_metrics(names: set[str]) -> bool:
    """`dense_reward` and `sparse_reward` may be two methods, so it takes a return and another quantity."""
    if any(algorithms_in(name) or names_task(name) for name in names) or not any(map(is_a_return, names)):
        return False
    telling = [name for name in names if any(names_metric(word) or qualifies_metric(word) for word in words_of(name))]
    return len(telling) >= _MOST * len(names) and any(RETURN_WORDS.isdisjoint(words_of(name)) for name in telling)
