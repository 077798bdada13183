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
    is_log_word,
    is_made_of_metric_words,
    names_metric,
    names_task,
    names_variant,
    qualifies_metric,
    words_of,
)

_MOST = 0.7  # of the folders' names


def metric_folders(trails: Sequence[Trail]) -> dict[Trail, list[Word]]:
    """All the words of each file's own folder, where the folders of that depth are named after metrics."""
    found: dict[Trail, list[Word]] = {}
    for depth, own in grouped(trails, lambda trail: trail.address.count("/")).items():
        names = {trail.address.split("/")[-2] for trail in own} if depth else set()
        if _are_metrics(names) and (all(map(is_made_of_metric_words, names)) or _name_only_runs(own)):
            folders = {trail: [word for word in words_in(trail) if word.level == depth - 1] for trail in own}
            found |= {trail: words for trail, words in folders.items() if words}
    return found


def _name_only_runs(trails: Sequence[Trail]) -> bool:
    """Whether the rest of the paths gives several methods, and no return of its own. Otherwise the folders are the methods."""
    names = set()
    for trail in trails:
        level, words = trail.address.count("/") - 1, words_in(trail)
        in_the_folder = {word.text for word in words if word.level == level}
        names.add(tuple(word.text for word in words if word.text not in in_the_folder))
    return len(names) > 1 and not any(is_a_return(word) and len(word) > 1 for name in names for word in name)


def _are_metrics(names: set[str]) -> bool:
    """`dense_reward` and `sparse_reward` may be two methods, so it takes a return and another quantity."""
    if any(algorithms_in(name) or names_task(name) for name in names) or not any(map(is_a_return, names)):
        return False
    if any(is_a_return(name) and any(map(_is_a_kind_of_reward, words_of(name))) for name in names):
        return False
    telling = [name for name in names if any(names_metric(word) or qualifies_metric(word) for word in words_of(name))]
    return len(telling) >= _MOST * len(names) and any(RETURN_WORDS.isdisjoint(words_of(name)) for name in telling)


def _is_a_kind_of_reward(word: str) -> bool:
    """As `sparse` is."""
    return names_variant(word) and not is_log_word(word) and not qualifies_metric(word)
