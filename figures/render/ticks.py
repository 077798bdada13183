"""Axes that read well: `200k` and `1M`, whole numbers, time units and log scales."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, Formatter, FuncFormatter, Locator, MaxNLocator, NullLocator

SECONDS_IN = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


def compact(value: float, *, thousands: bool = True) -> str:
    size = abs(value)
    if size >= 1e15 or 0 < size < 1e-4:
        mantissa, exponent = f"{value:.5e}".split("e")
        return f"{float(mantissa):g}e{int(exponent)}".replace("-", "−")
    scale, suffix = next(((s, x) for s, x in _SUFFIXES if size >= s and thousands), (1, ""))
    return f"{value / scale + 0.0:.10g}{suffix}".replace("-", "−")


class CompactFormatter(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return compact(x)

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        step = min((abs(b - a) for a, b in pairwise(values)), default=0)
        low, high = sorted(self.axis.get_view_interval()) if self.axis else (-math.inf, math.inf)
        largest = max((abs(value) for value in values if low <= value <= high), default=1)
        if not step:
            return [compact(value) for value in values]
        rounded = [round(float(value), 2 - math.floor(math.log10(step))) + 0.0 for value in values]
        if largest >= 1e4 or largest < 1e-3:
            return [compact(value, thousands=step >= 100) for value in rounded]
        decimals = max(len(f"{value:.12f}".rstrip("0").partition(".")[2]) for value in rounded)
        return [f"{value:.{decimals}f}".replace("-", "−") for value in rounded]


class _LogLocator(Locator):
    """Round values on a log axis, as many as its span has room for."""

    def __init__(self, floor: float = 0.0) -> None:
        self.floor = floor  # of the log part, where a linear stretch reaches down to zero

    def __call__(self) -> Any:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        low = max(low, self.floor, 1e-300)
        high = max(high, low)
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks: list[float] = []
        for mantissas, fewest in (((1,), 3), ((1, 3), 4), ((1, 2, 5), 4), ((1, 2, 3, 5), 3)):
            ticks = [tick for d in decades for m in mantissas if low <= (tick := float(f"{m}e{d}")) <= high]
            if len(ticks) >= fewest:
                break
        else:
            linear = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
            ticks = [tick for tick in linear if low <= tick <= high]
        return [0.0] * bool(self.floor) + ticks[:: max(1, math.ceil(len(ticks) / 7))]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if not np.isfinite([v0, v1]).all() or max(v0, v1) <= 0:
            return 1, 10
        return (v0 / 2, v1 * 2) if v0 == v1 else (v0, v1)


class _WholeLocator(MaxNLocator):
    """Whole numbers only, and three of them where the view holds as many."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        in_view = math.floor(max(vmin, vmax)) - math.ceil(min(vmin, vmax)) + 1
        self.set_params(integer=True, min_n_ticks=min(3, max(1, in_view)))
        return super().tick_values(vmin, vmax)


def tidy_axis(axis: Axis, *, whole: bool = False) -> None:
    axis.set_major_locator((_WholeLocator if whole else MaxNLocator)("auto", steps=[1, 2, 5, 10], min_n_ticks=3))
    axis.set_major_formatter(CompactFormatter())


def set_scale(axes: Axes, which: str, scale: str, values: Any = None) -> None:
    """Given `values` that include zero, a log axis gets a short linear stretch that reaches it."""
    axis, setter = (axes.xaxis, axes.set_xscale) if which == "x" else (axes.yaxis, axes.set_yscale)
    if scale == axis.get_scale() == "linear":
        return
    positive = np.asarray([] if values is None else values, float)
    positive = positive[positive > 0]
    floor = 0.0
    if scale == "log" and 0 < len(positive) < len(values):
        decade = 10.0 ** math.floor(math.log10(positive.min()))
        floor = decade * (3 if positive.min() >= 3 * decade else 1)
        setter("symlog", linthresh=floor, linscale=max(0.25, math.log10(positive.max() / floor) / 5))
    else:
        setter(scale)
    if scale == "linear":
        tidy_axis(axis)
        return
    if scale == "log":
        axis.set_major_locator(_LogLocator(floor))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: compact(value)))


def time_unit(longest_seconds: float, wanted: str = "auto") -> tuple[str, float]:
    """The largest unit of which the longest time is at least three."""
    if wanted == "auto":
        wanted = next((unit for unit, size in reversed(SECONDS_IN.items()) if longest_seconds >= 3 * size), "seconds")
    return wanted, SECONDS_IN[wanted]


def thin_crowded_ticks(axes: Axes) -> None:
    """Drop every other x tick until the labels stop touching."""
    from figures.render.text import text_width

    axis = axes.xaxis
    if isinstance(axis.get_major_locator(), FixedLocator | NullLocator):
        return
    low, high = sorted(axis.get_view_interval())
    slack = (high - low) * 1e-9
    ticks = [tick for tick in axis.get_majorticklocs() if low - slack <= tick <= high + slack]
    font = axis.majorTicks[0].label1.get_fontproperties()
    widths = np.array([text_width(label, font) for label in axis.get_major_formatter().format_ticks(ticks)])
    places = np.array([axes.get_xaxis_transform().transform((tick, 0))[0] for tick in ticks]) / axes.figure.dpi
    for stride in range(1, len(ticks)):
        room = np.abs(np.diff(places[::stride])) - (widths[::stride][1:] + widths[::stride][:-1]) / 2
        if (room > font.get_size_in_points() / 72 * 0.4).all():
            if stride > 1:
                axis.set_major_locator(FixedLocator(ticks[::stride]))
            return
