"""Labelling points without one label landing on another, and clear of the lines where there is room."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from figures.errors import notify
from figures.render.canvas import Canvas
from figures.render.marks import marker_size
from figures.render.text import text_width

_DIRECTIONS = ((-1, 1), (1, -1), (1, 1), (-1, -1), (-1.3, 0), (1.3, 0), (0, 1.4), (0, -1.4))


def label_points(canvas: Canvas, axes: Axes, labels: Sequence[tuple[float, float, str, Any]]) -> None:
    """`labels` holds x, y, text and colour. They are placed once the layout is final."""
    canvas.after_layout.append(lambda: _place(canvas, axes, labels))


def _ink(axes: Axes, to_points: float) -> Any:
    """Points every so often along the lines and error bars."""
    paths = [line.get_xydata() for line in axes.lines if line.get_linestyle() != "None"]
    paths += [bar for bars in axes.collections if isinstance(bars, LineCollection) for bar in bars.get_segments()]
    dots = [np.empty((0, 2))]
    for path in paths:
        corners = axes.transData.transform(path) * to_points
        corners = corners[np.isfinite(corners).all(axis=1)]
        if len(corners) > 1:
            along = np.r_[0, np.hypot(*np.diff(corners, axis=0).T).cumsum()]
            stops = np.linspace(0, along[-1], int(min(along[-1], 2000)) + 2)
            dots.append(np.transpose([np.interp(stops, along, side) for side in corners.T]))
    return np.concatenate(dots)


def _place(canvas: Canvas, axes: Axes, labels: Sequence[tuple[float, float, str, Any]]) -> None:
    font, to_points = canvas.small_font, 72 / axes.figure.dpi
    anchors = axes.transData.transform([(x, y) for x, y, *_ in labels]) * to_points
    corners, ink = axes.bbox.get_points() * to_points, _ink(axes, to_points)
    # Each obstacle is a centre and half sizes; the markers come first.
    obstacles = np.hstack([anchors, np.full_like(anchors, marker_size(0.5))])
    hidden = 0
    for (x, y, text, color), anchor in zip(labels, anchors, strict=True):
        half = np.array([text_width(text, font) * 36 + 0.4, font.get_size_in_points() * 0.42])
        free = [
            centre
            for centre in anchor + np.array(_DIRECTIONS) * (half + marker_size(0.55))
            if (centre - half >= corners[0]).all()
            and (centre + half <= corners[1] + 2).all()
            and (np.abs(obstacles[:, :2] - centre) >= obstacles[:, 2:] + half).any(axis=1).all()
        ]
        if not free:
            hidden += 1
            continue
        centre = free[int(np.argmin([(np.abs(ink - centre) < half).all(axis=1).sum() for centre in free]))]
        obstacles = np.vstack([obstacles, np.r_[centre, half]])
        axes.annotate(
            text, (x, y), tuple(centre - anchor), textcoords="offset points", ha="center", va="center_baseline",
            color=color, fontproperties=font, zorder=5, in_layout=False,
        )  # fmt: skip
    if hidden:
        notify(
            "Some points are too close together to be labelled. A wider figure or fewer panels helps.", doubtful=False
        )
