"""Finishing a figure: the author's adjustments, the legend and notes outside the data, and a fixed layout."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator

from figures.errors import listing, notify
from figures.render.canvas import Canvas
from figures.render.export import PAD, Rect, StyledFigure, solve_layout
from figures.render.styles import LARGEST_SIDE, Style
from figures.render.text import LINE_SPACING, balanced, notice_missing_glyphs, text_width, wrap, wrapped
from figures.render.ticks import set_scale, thin_crowded_ticks

_TALLEST_PAGE = 9.25  # inches of text; styles with larger type are for slides
OUTSIDE = ("bottom", "top", "right", "none")


@dataclass(frozen=True)
class AxisSettings:
    label: str | None = None
    limits: tuple[float | None, float | None] | None = None
    scale: str | None = None


def adjust(canvas: Canvas, which: str, settings: AxisSettings) -> None:
    """Apply the author's label, scale and limits to one direction of every panel."""
    panels = canvas.axes or canvas.figure.axes
    axes_of = [getattr(axes, f"{which}axis") for axes in panels]
    if settings.label is not None:
        for axis in [axis for axis in axes_of if axis.get_label_text()] or axes_of[:1]:
            axis.set_label_text(settings.label)
    for axes, axis in zip(panels, axes_of, strict=True):
        if settings.scale:
            low, high = axis.get_data_interval()
            if settings.scale == "log" and low <= 0:
                notify(f"The log {which} axis cannot show values of zero or less. --{which}scale symlog can.")
                if high <= 0:
                    continue
            set_scale(axes, which, settings.scale)
            axes.autoscale(axis=which)  # type: ignore[arg-type]
        if settings.limits:
            low, high = sorted(getattr(axes, f"set_{which}lim")(*settings.limits))
            if axis.get_data_interval()[0] > high or axis.get_data_interval()[1] < low:
                notify(f"{which}lim hides all the data of a panel. Limits are in the units that the axis shows.")


def legend_entries(canvases: Sequence[Canvas]) -> dict[str, Artist]:
    first = canvases[0]
    series = {name: handle for canvas in reversed(canvases) for name, handle in canvas.series_keys.items()}
    order = first.ordered(
        name for canvas in canvases for name in (*canvas.series, *canvas.series_keys) if name in series
    )
    labels = [first.label(name) for name in order]
    # Trailing spaces keep two series with one label from sharing an entry.
    entries = {label + " " * labels[:at].count(label): series[order[at]] for at, label in enumerate(labels)}
    return entries | {label: handle for canvas in canvases for label, handle in canvas.keys.items()}


def add_legend(
    owner: Any, entries: dict[str, Artist], width: float, *, single_column: bool = False, **where: Any
) -> Any:
    """A legend with as many columns as fit in `width` inches."""
    rc = matplotlib.rcParams
    font = FontProperties(size=rc["legend.fontsize"])
    em = font.get_size_in_points() / 72
    handle, gap = (rc["legend.handlelength"] + rc["legend.handletextpad"]) * em, rc["legend.columnspacing"] * em
    labels = [wrapped(label, font, max(width - handle - em, 4 * em)) for label in entries]
    widths = [text_width(label, font) + handle for label in labels]

    def fits(columns: int) -> bool:
        short, extra = divmod(len(labels), columns)
        edges = [index * short + min(index, extra) for index in range(columns + 1)]
        return bool(sum(max(widths[edges[i] : edges[i + 1]]) + gap for i in range(columns)) - gap + em <= width)

    most = 1 if single_column else max((n for n in range(1, min(len(labels), 12) + 1) if fits(n)), default=1)
    even = math.ceil(len(labels) / math.ceil(len(labels) / most))
    # Labels are set afterwards because matplotlib drops those that start with an underscore.
    legend = owner.legend(list(entries.values()), ["x"] * len(labels), ncols=even if fits(even) else most, **where)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    return legend


def wrap_labels(canvas: Canvas) -> None:
    rows = math.ceil(len(canvas.axes) / canvas.columns) or 1
    room = canvas.width / canvas.columns - 2.2 * canvas.em
    for place, axes in enumerate(canvas.axes, start=1):
        # In a dense grid a title may reach over the next panel's ticks, but the last column has no next.
        wrap(axes.title, room + canvas.em * (canvas.columns > 3) * (1.4 if place % canvas.columns else 0))
        wrap(axes.xaxis.label, room)
        wrap(axes.yaxis.label, max(canvas.height / rows - 2 * canvas.em, 5 * canvas.em))


def finish(
    figure: StyledFigure,
    canvases: Sequence[Canvas],
    style: Style,
    *,
    title: str | None,
    legend: str,
    height: float | None,
) -> None:
    """Size the figure around its panels, title, legend and notes, and lay it out once and for all."""
    width, first = figure.get_figwidth(), canvases[0]
    above: list[Any] = []
    below: list[Any] = []
    if title:
        above.append(figure.text(0.5, 1, title, ha="center", va="top", in_layout=False))
        wrap(above[0], width - 2 * PAD)
    entries = legend_entries(canvases) if legend != "none" else {}
    side = None
    if entries and legend in ("bottom", "top"):
        (below if legend == "bottom" else above).append(
            add_legend(figure, entries, width, loc="upper center", borderaxespad=0)
        )
    elif entries and legend == "right":
        side = add_legend(figure, entries, width * 0.4, single_column=True, loc="center right", borderaxespad=0.2)
    elif entries:
        add_legend(first.figure.axes[0], entries, first.width / first.columns, single_column=True, loc=legend)
    notes = " ".join(dict.fromkeys(note for canvas in canvases for note in canvas.notes))
    if notes and legend != "none":
        content = balanced(notes, first.small_font, width - 4 * PAD)
        below.append(figure.text(0.5, 0, content, ha="center", va="top", fontproperties=first.small_font, alpha=0.85))
        below[-1].set_linespacing(LINE_SPACING * 1.1)

    def size(artist: Artist) -> Any:
        artist.set_in_layout(False)
        return [side / figure.dpi + PAD * 1.5 for side in artist.get_window_extent().size]

    heights = {artist: size(artist)[1] for artist in above + below}
    side_width, side_height = size(side) if side else (0, 0)
    wanted = max(side_height, *(canvas.height or canvas.width * 0.62 for canvas in canvases)) + sum(heights.values())
    total = height or min(round(wanted, 2), style.tallest or LARGEST_SIDE)
    if not height and total > _TALLEST_PAGE and first.em < 12 / 72:
        notify(f"The figure is {total:g}in tall, more than a page. Widen it, or draw less.", doubtful=False)
    figure.set_size_inches(width, total)
    top, bottom = total - sum(heights[a] for a in above), sum(heights[a] for a in below)
    for stack, start in ((above, total - PAD), (below, bottom - PAD / 2)):
        for artist in stack:
            anchor = (0.5, start / total)
            artist.set_position(anchor) if isinstance(artist, Text) else artist.set_bbox_to_anchor(anchor)
            start -= heights[artist]
    for canvas in canvases:
        canvas.width *= 1 - side_width / width
        canvas.height = top - bottom
        wrap_labels(canvas)
    rect = (0, bottom / total, 1 - side_width / width, max(top - bottom, 0.01) / total)
    _lay_out(figure, canvases, rect)
    if clipped_text(figure):
        # Ticks follow the panels' size, so the last pass may have brought new ones. Pin them, and make room.
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            if isinstance(axis.get_major_locator(), MaxNLocator):
                axis.set_major_locator(FixedLocator(list(axis.get_majorticklocs())))
        _lay_out(figure, canvases, rect)
        if clipped := clipped_text(figure):
            notify(f"Text is clipped: {listing(map(repr, clipped), 4)}. Shorten it or enlarge the figure.")
    for artist in [*heights, *filter(None, [side])]:
        artist.set_in_layout(True)
    for callback in (callback for canvas in canvases for callback in canvas.after_layout):
        callback()
    notice_missing_glyphs(figure.findobj(Text))
    figure.remember_layout(rect)


def settle(canvas: Canvas) -> None:
    """The touches that need the panels' final sizes."""
    for axes in canvas.axes:
        thin_crowded_ticks(axes)
        _keep_inside(canvas, axes.title, axes)
        _keep_inside(canvas, axes.xaxis.label, axes)


def _keep_inside(canvas: Canvas, text: Text, axes: Any) -> None:
    """Constrained layout ignores the width of titles and x labels, so slide one that would leave the page."""
    half = text_width(text.get_text(), text.get_fontproperties()) * axes.figure.dpi / 2 if text.get_text() else 0
    box, page = axes.bbox, canvas.figure.bbox
    excess = (box.x0 + box.x1) / 2 + half + 2 - page.x1
    if excess > 0 and text.get_horizontalalignment() == "center":
        text.set_x(0.5 - excess / box.width)


def _lay_out(figure: Figure, canvases: Sequence[Canvas], rect: Rect) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        solve_layout(figure, rect)
    if any("constrained_layout not applied" in str(warning.message) for warning in caught):
        notify("The figure is too small for its labels, so they may overlap. Raise --width or --height.")
    for canvas in canvases:
        settle(canvas)


def clipped_text(figure: Figure) -> list[str]:
    """Visible text that falls off the page."""
    unseen: set[int] = set()
    for axes in figure.findobj(Axes):
        if axes not in figure.axes:
            axes.get_tightbbox()  # an inset only takes its place when it is measured or drawn
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            axis.get_majorticklabels()  # brings the ticks up to date
            ticks = [*axis.majorTicks, *axis.minorTicks]
            shown = len(axis.get_majorticklocs()) if axes.axison and axis.get_visible() else 0
            for index, tick in enumerate(ticks):
                if index >= shown or not low <= tick.get_loc() <= high:
                    unseen |= {id(tick.label1), id(tick.label2)}
    for legend in figure.findobj(Legend):
        # A legend's texts only take their places when it is drawn.
        legend.draw(figure.canvas.get_renderer())  # type: ignore[attr-defined]
    page = figure.bbox.padded(1)
    boxes = (
        (text.get_text(), text.get_window_extent())
        for text in figure.findobj(Text)
        if text.get_visible() and text.get_text().strip() and id(text) not in unseen
    )
    return [text for text, box in boxes if not (page.contains(box.x0, box.y0) and page.contains(box.x1, box.y1))]
