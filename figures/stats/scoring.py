"""From a run's curve to one score."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from figures.errors import FiguresError

if TYPE_CHECKING:
    from figures.stats.centers import Floats


@dataclass(frozen=True)
class ScoreRule:
    kind: str  # last, points, share, best or auc
    size: float = 0

    @classmethod
    def parse(cls, text: str) -> ScoreRule:
        rule = text.strip().lower()
        if rule in ("last", "best", "auc"):
            return cls(rule)
        if (match := re.fullmatch(r"window:(\d{1,9})", rule)) and int(match[1]):
            return cls("points", int(match[1]))
        if (match := re.fullmatch(r"window:(\d+\.?\d*)%", rule)) and 0 < float(match[1]) <= 100:
            return cls("share", float(match[1]))
        raise FiguresError(f"score {text!r} is not understood. Give last, window:10 (points), window:10%, best or auc.")

    def words(self, metric: str) -> str:
        return {
            "last": f"its last {metric}",
            "points": f"its mean {metric} over its last {self.size:g} points",
            "share": f"its mean {metric} over the last {self.size:g}% of the budget",
            "best": f"its best {metric}, which flatters noisy runs",
            "auc": f"the area under its {metric} curve, divided by the steps spanned",
        }[self.kind]

    def __call__(self, steps: Floats, values: Floats, budget: float, *, lower_is_better: bool = False) -> float:
        """Of the points up to the budget, which are in order of step. NaN if the rule finds none."""
        import numpy as np

        end = int(np.searchsorted(steps, budget, side="right"))
        steps, values = steps[:end], values[:end]
        if self.kind == "share":
            values = values[steps > budget - budget * self.size / 100]
        if not len(values):
            return math.nan
        if self.kind == "best":
            return float(values.min() if lower_is_better else values.max())
        if self.kind == "auc" and len(values) > 1:
            return float(np.trapezoid(values, steps) / (steps[-1] - steps[0]))
        return float(values.mean() if self.kind == "share" else values[-int(self.size or 1) :].mean())
