"""Labelling points without one label landing on another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from figures.errors import notify
from figures.render.canvas import Canvas
from figures.render.marks import marker_size
from figures.render.text import text_width

_DIRECTIONS = ((-1, 1), (1, -1), (1, 1), (-1, -1), (-1.3, 0), (1.3, 0), (0, 1.4), (0, -1.4))


def label_points(canvas: Canvas, axes: Axes, labels: Sequence[tuple[float, float, str, Any]]) -> None:
    """`labels` holds x, y, text and colour. They are placed once the layout is final."""
    canvas.after_layout.append(lambda: _place(canvas, axes, labels))


def _place(canvas: Canvas, axes: Axes, labels: Sequence[tuple[float, float, str, Any]]) -> None:
    font, to_points = canvas.small_font, 72 / axes.figure.dpi
    anchors = axes.transData.transform([(x, y) for x, y, *_ in labels]) * to_points
    corners = axes.bbox.get_points() * to_points
    # Each obstacle is a centre and half sizes; the markers come first.
    obstacles = np.hstack([anchors, np.full_like(anchors, marker_size(0.5))])
    hidden = 0
    for (x, y, text, color), anchor in zip(labels, anchors, strict=True):
        half = np.array([text_width(text, font) * 36 + 0.4, font.get_size_in_points() * 0.42])
        for direction in _DIRECTIONS:
            offset = np.array(direction) * (half + marker_size(0.55))
            centre = anchor + offset
            inside = (centre - half >= corners[0]).all() and (centre + half <= corners[1] + 2).all()
            if inside and (np.abs(obstacles[:, :2] - centre) >= obstacles[:, 2:] + half).any(axis=1).all():
                obstacles = np.vstack([obstacles, np.r_[centre, half]])
                axes.annotate(
                    text, (x, y), tuple(offset), textcoords="offset points", ha="center", va="center_baseline",
                    color=color, fontproperties=font, zorder=5, in_layout=False,
                )  # fmt: skip
                break
        else:
            hidden += 1
    if hidden:
        notify(
            "Some points are too close together to be labelled. A wider figure or fewer panels helps.", doubtful=False
        )
