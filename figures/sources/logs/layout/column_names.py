"""What a column's name, or a plain count in it, gives away."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from figures.sources.logs.layout import vocabulary

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SEED_LABEL = re.compile(r"(?:seed|run|trial|rep|repeat|repetition|replicate)[\W_]*(\d+)", re.IGNORECASE)
SEED_COLUMN = re.compile(rf"(?:(.+?)[\W_]+)?{SEED_LABEL.pattern}", re.IGNORECASE)
NUMBERED_COLUMN = re.compile(r"(.*?[^\W\d_])[\W_]*(\d+)")
_FEWEST_REPEATS = 3  # two numbered columns may be two settings
_RUN_ID = re.compile(r"[a-z0-9]{8}|[0-9a-f]{7,40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def are_a_plain_count(levels: NDArray[np.float64]) -> bool:
    """Whether these sorted values are 0, 1, 2… or 1, 2, 3…"""
    return len(levels) > 1 and levels[0] in (0, 1) and bool((levels[1:] - levels[:-1] == 1).all())


def is_unnamed(column: str) -> bool:
    return re.fullmatch(r"column \d+|Unnamed: \d+", column) is not None


def holds_for_most(test: Callable[[str], object], names: Sequence[str]) -> bool:
    return 2 * sum(bool(test(name)) for name in names) > len(names)


def are_run_ids(columns: Sequence[str]) -> bool:
    """Such as W&B's `3k9xq1ab`. Names such as `layer1_a` and `layer2_a` are not random: they begin alike."""
    if len(columns) < 2 or not all(map(_RUN_ID.fullmatch, columns)):
        return False
    begin_alike = len({name[:4] for name in columns}) < len(columns) / 2 + 1
    return not begin_alike and holds_for_most(re.compile(r"\d[a-z]").search, columns)


def are_numbered_repeats(columns: Sequence[str]) -> bool:
    """As `Training 1` to `Training 5` are, with no other results beside them. Numbered agents or layers are not."""
    found = [match for name in columns if (match := NUMBERED_COLUMN.fullmatch(name))]
    if len(found) < max(len(columns), _FEWEST_REPEATS) or len({match[1] for match in found}) > 1:
        return False
    numbers = [int(match[2]) for match in found]
    counts_up = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return counts_up and vocabulary.names_repeat(found[0][1])
