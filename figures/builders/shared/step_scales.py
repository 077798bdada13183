"""`--step-scale`: one factor and offset for every run, or one for each method."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from figures.builders.core.options import to_number
from figures.errors import FiguresError
from figures.runs import Run
from figures.sources.logs.selecting import Names, bases_of, chosen_names

_SMALLEST, _LARGEST = 1e-12, 1e12
_PLUS = re.compile(r"(?<=[^eE])\+")  # not the sign of a number or of its exponent


class Scale(NamedTuple):
    factor: float
    offset: float  # added after it


def _parse_scale(text: str) -> Scale:
    times, *plus = _PLUS.split(text, maxsplit=1)
    factor = to_number(times, "step-scale")
    if not _SMALLEST <= factor <= _LARGEST:
        raise FiguresError(f"step-scale must be between {_SMALLEST:g} and {_LARGEST:g}, not {times}.")
    return Scale(factor, to_number(plus[0], "What step-scale adds") if plus else 0.0)


def parse_scales(items: Sequence[str]) -> dict[str, Scale]:
    """Each scale by the method or glob that it was given for. The one for all other runs is under a blank name."""
    scales = {}
    for item in items:
        method, _, number = (part.strip() for part in item.rpartition("="))
        scale = _parse_scale(number)
        if method in scales:
            raise FiguresError(
                f"step-scale gives {method or 'every run'} two factors. Give one, with no comma in it, "
                "or one for each method, as in PPO=4,DQN=5k."
            )
        scales[method] = scale
    return scales


def scales_by_method(items: Sequence[str], runs: Sequence[Run]) -> dict[str, Scale]:
    """Methods are named as in `--method`. Of two items that fit one, the later counts."""
    scales = parse_scales(items)
    methods = list(dict.fromkeys(run.method for run in runs))
    former = {run.method: run.former_method for run in runs if run.former_method}
    by_method = dict.fromkeys(methods, scales.pop("")) if "" in scales else {}
    for name, scale in scales.items():
        fitting = chosen_names("method for --step-scale", methods, Names([name]), former, bases_of(runs))
        by_method |= dict.fromkeys(fitting, scale)
    return by_method
