"""Drawing rows of the estimates table: points with bars, lines with bands, and forests."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from figures.render.canvas import Canvas
from figures.render.text import LINE_SPACING, text_width, wrapped

if TYPE_CHECKING:
    import pandas as pd

FAINT_DOTS = (0, (1, 1.3))


def line_width(factor: float = 1.0) -> float:
    return float(matplotlib.rcParams["lines.linewidth"]) * factor


def marker_size(factor: float = 1.0) -> float:
    return float(matplotlib.rcParams["lines.markersize"]) * factor


def each_series(canvas: Canvas, rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    groups = dict(list(rows.groupby("series", observed=True, sort=False)))
    return ((name, groups[name]) for name in canvas.ordered(groups))


def series_style(canvas: Canvas, series: str, *, line: bool = True) -> dict[str, Any]:
    """matplotlib's keywords for a series. Also enters it in the legend."""
    look = canvas.look(series)
    style = {"color": look.color, "marker": look.marker, "linestyle": look.dash if line else "none"}
    style |= {"markeredgewidth": 0 if look.marker in Line2D.filled_markers else line_width(), "label": series}
    style["markersize"] = marker_size({"*": 1.6, "s": 1.0, "D": 0.95, "o": 1.1}.get(look.marker, 1.25))
    canvas.series_keys.setdefault(series, Line2D([], [], **style))
    return style


def reach_of(rows: pd.DataFrame) -> Any:
    return np.clip([rows["y"] - rows["low"], rows["high"] - rows["y"]], 0, None)


def points(canvas: Canvas, axes: Axes, rows: pd.DataFrame, *, x_unit: float = 1.0, line: bool = True) -> None:
    """Each series as joined points, with bars where there is an interval."""
    crowded = len(rows) > 60
    for series, own in each_series(canvas, rows):
        style = series_style(canvas, series, line=line)
        style["markersize"] *= 0.55 if len(own) > 30 else 0.8 if crowded else 1
        x, y = own["x"].to_numpy() / x_unit, own["y"].to_numpy()
        if own["low"].isna().all():
            axes.plot(x, y, **style)
            continue
        bars = axes.errorbar(x, y, yerr=reach_of(own), elinewidth=line_width(0.45 if crowded else 0.65), **style)
        bars.lines[0].set_zorder(3)
        for collection in bars.lines[2]:
            collection.set_alpha(0.4 if crowded else 0.7)


def bands(canvas: Canvas, axes: Axes, rows: pd.DataFrame, *, x_unit: float = 1.0, bars: bool = False) -> None:
    """Each series as a line with a band. Stretches where `complete` is false are dotted."""
    groups = list(each_series(canvas, rows))
    marks = max(3, min(7, round(canvas.width / canvas.columns / canvas.em / 4)))
    for index, (series, own) in enumerate(groups):
        style = series_style(canvas, series)
        x, y = own["x"].to_numpy() / x_unit, own["y"].to_numpy()
        # A few staggered markers tell the lines apart in grey print.
        targets = x[0] + (x[-1] - x[0]) * (np.arange(marks) + (index + 1) / (len(groups) + 1)) / marks
        marked = np.unique(np.searchsorted(x, targets).clip(max=len(x) - 1)) if len(x) > 12 else np.arange(len(x))
        thin = line_width(0.7 if len(x) > 250 or canvas.columns > 3 else 1)
        style["markersize"] *= 0.75 if canvas.columns > 3 else 1
        complete = own["complete"].to_numpy(bool) if "complete" in own else np.ones(len(x), bool)
        axes.plot(x, np.where(complete, y, np.nan), markevery=list(marked), linewidth=thin, **style)
        if not complete.all():
            reached = ~complete | np.r_[~complete[1:], False] | np.r_[False, ~complete[:-1]]
            axes.plot(x, np.where(reached, y, np.nan), color=style["color"], linestyle=FAINT_DOTS, linewidth=thin)
            canvas.key("Fewer runs", Line2D([], [], color=canvas.ink, linestyle=FAINT_DOTS))
        if own["low"].isna().all():
            continue
        if bars or len(x) == 1:
            at = np.arange(len(x)) if len(x) <= 30 else marked
            axes.errorbar(
                x[at], y[at], reach_of(own)[:, at], fmt="none", ecolor=style["color"], elinewidth=line_width(0.65)
            )
        else:
            opacity = 0.2 if len(groups) < 5 else 0.12
            axes.fill_between(x, own["low"], own["high"], color=style["color"], alpha=opacity, linewidth=0)


def crop_stray_bands(axes: Axes, rows: pd.DataFrame) -> bool:
    """Keep a few very wide intervals, as where two runs remain, from flattening every line. Says whether it did."""
    if rows["low"].count() < 20:
        return False
    low, high = min(rows["y"].min(), rows["low"].quantile(0.05)), max(rows["y"].max(), rows["high"].quantile(0.95))
    room = 0.15 * (high - low)
    if rows["high"].max() - rows["low"].min() <= 1.7 * (high - low) or not room:
        return False
    axes.set_ylim(low - room, high + room)
    return True


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Make the vertical axis a list, top to bottom."""
    wrapping: dict[str, Any] = {"linespacing": LINE_SPACING} if any("\n" in label for label in labels) else {}
    axes.set_yticks(range(len(labels)), labels, **wrapping)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")


def row_labels(canvas: Canvas, labels: Sequence[str], share: float = 0.42) -> tuple[list[str], float, float]:
    """Labels wrapped to a share of the width, the height of a row, and their width, both in ems."""
    font = canvas.small_font
    fitted = [wrapped(label, font, canvas.width * share, 3) for label in labels]
    lines = max(label.count("\n") + 1 for label in fitted)
    return fitted, 0.35 + 1.05 * lines, max(text_width(label, font) for label in fitted) / canvas.em


def forest_row(axes: Axes, position: float, row: Any, color: Any, marker: str = "o") -> None:
    """One estimate along the horizontal axis, with its interval."""
    reach = None if np.isnan(row.low) else np.clip([[row.y - row.low], [row.high - row.y]], 0, None)
    axes.errorbar(
        [row.y], [position], xerr=reach, color=color, marker=marker, linestyle="none", label=str(row.series),
        elinewidth=line_width(), capsize=marker_size(0.5), capthick=line_width(0.7), zorder=3,
    )  # fmt: skip


def guide(canvas: Canvas, axes: Axes, *, x: float | None = None, y: float | None = None, label: str = "") -> None:
    """A quiet reference line. Labelled ones enter the legend, each with its own dash."""
    dashes = ((0, (4, 2)), (0, (6, 1.5, 1, 1.5)), (0, (2, 2)), (0, (9, 2)))
    known = canvas.keys.get(label)
    style: dict[str, Any] = {"color": canvas.ink, "alpha": 0.6, "linewidth": line_width(0.65), "zorder": 1.5}
    number = list(canvas.keys).index(label) if known else len(canvas.keys) if label else 0
    style["linestyle"] = dashes[number % len(dashes)]
    if x is not None:
        axes.axvline(x, **style)
    if y is not None:
        axes.axhline(y, **style)
    if label:
        canvas.key(label, Line2D([], [], **style))


def forests(canvas: Canvas, count: int, labels: Sequence[str]) -> list[Axes]:
    """Panels that share a list of rows, for the caller to fill with `forest_row`."""
    fitted, row_height, label_width = row_labels(canvas, labels, 0.42 if count > 1 else 0.58)
    fitting = max(1, int((canvas.width / canvas.em - label_width) / 9))
    columns = math.ceil(count / math.ceil(count / fitting))
    grid = canvas.panels(count, columns=columns, sharey=True, height=row_height * (len(labels) + 0.2) + 5.4)
    for axes in grid:
        name_rows(axes, fitted)
        axes.margins(x=0.08)
    return grid
