"""Text on a figure: keeping data's text literal, wrapping it, and noticing glyphs that no font has."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from figures.errors import listing, notices_so_far, notify
from figures.labels import Typed

if TYPE_CHECKING:
    from matplotlib.font_manager import FontProperties
    from matplotlib.text import Text

POINTS_PER_INCH = 72
_FONT_SETTINGS: tuple[Any, ...] = ("font.serif", "font.sans-serif", "font.monospace", "mathtext.default")
_MAX_LINES = 4
_LONGEST_MEASURED = 2000  # characters; measuring is slow, and no label has room for more
_BALANCE_SLACK = 1.15  # lines break at words, so each needs a little more than its equal share
LINE_SPACING = 1.1  # the fonts' own is set for mathematics, and is far too loose for labels


def plain(text: object) -> str:
    """Text from data, safe from mathtext and free of control characters."""
    if isinstance(text, Typed):
        return text
    spaced = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in str(text))
    return spaced.replace("$", r"\$")


def text_width(text: str, font: FontProperties) -> float:
    """In inches."""
    import matplotlib

    # The font is copied, since it can change. The settings say which fonts its family and any math stand for.
    settings = repr([matplotlib.rcParams[key] for key in _FONT_SETTINGS])
    return _measured_width(text, font.copy(), settings)


@functools.lru_cache(maxsize=4096)
def _measured_width(text: str, font: FontProperties, settings: str) -> float:
    from matplotlib.cbook import is_math_text
    from matplotlib.textpath import text_to_path

    widths = (
        text_to_path.get_text_width_height_descent(line, font, is_math_text(line))[0] for line in text.split("\n")
    )
    return float(max(widths)) / POINTS_PER_INCH


def _pieces(text: str, font: FontProperties, width: float, *, math: bool) -> Iterator[str]:
    """The parts that stay on one line: words, else the humps of CamelCase, else characters. Math stays whole."""
    if math:
        yield from re.findall(r"(?:\\.|\$(?:\\.|[^$\\])*\$|\S)+ *| +", text)
        return
    for word in re.findall(r"[^ _/-]+[ _/-]*|[ _/-]+", text):
        if text_width(word.rstrip(), font) <= width:
            yield word
            continue
        for hump in re.split(r"(?<=[a-z])(?=[A-Z])", word):
            if text_width(hump.rstrip(), font) <= width:
                yield hump
            else:
                yield from re.findall(r"\\\$|.", hump)


def wrapped(text: str, font: FontProperties, width: float, max_lines: int = _MAX_LINES) -> str:
    """Break lines to fit `width` inches: at spaces and punctuation if possible, anywhere if not."""
    from matplotlib.cbook import is_math_text

    math = is_math_text(text)
    measured = text if math else text[:_LONGEST_MEASURED]
    if not text or "\n" in text or text_width(measured, font) <= width:
        return text
    lines = [""]
    for piece in _pieces(measured, font, width, math=math):
        if lines[-1] and text_width((lines[-1] + piece).rstrip(), font) > width:
            lines.append("")
        lines[-1] += piece
    if len(lines) > max_lines:
        if not any(notice.kind == "long-label" for notice in notices_so_far()):
            shortened = f"Labels that are too long are shortened, such as {text[:60]!r}…. Give them shorter ones."
            notify(shortened, doubtful=False, kind="long-label")
        ending = lines[-1] if math else lines[-1][1:]  # the ellipsis takes a character's room, but never a $
        lines = [*lines[: max_lines - 1], "…" + ending]
    return "\n".join(line.rstrip() for line in lines)


def balanced(text: str, font: FontProperties, width: float) -> str:
    """Wrapped into lines of about equal length, so that no word is left alone on the last."""
    widest = wrapped(text, font, width, max_lines=20)
    lines = widest.count("\n") + 1
    if lines == 1:
        return widest
    share = _BALANCE_SLACK * text_width(text, font) / lines
    even = wrapped(text, font, min(width, share), max_lines=40)
    return even if even.count("\n") < lines else widest


def wrap(text: Text, width: float) -> None:
    text.set_text(wrapped(text.get_text(), text.get_fontproperties(), width))
    if "\n" in text.get_text():
        text.set_linespacing(LINE_SPACING)


def _lacks_glyphs(text: Text) -> bool:
    from matplotlib.font_manager import findfont, get_font

    content = text.get_text().replace("\n", "")
    if content.replace("−", "").isascii():
        return False
    missing = set(content)
    for family in text.get_fontfamily():
        properties = text.get_fontproperties().copy()
        properties.set_family(family)
        font = get_font(findfont(properties))
        missing = {character for character in missing if not font.get_char_index(ord(character))}
    return bool(missing)


def notice_missing_glyphs(texts: Iterable[Text]) -> None:
    lacking = dict.fromkeys(repr(text.get_text()) for text in texts if _lacks_glyphs(text))
    if lacking:
        notify(
            f"The style's fonts lack some characters of {listing(lacking)}, which show as boxes. "
            "Relabel them, or use a style file whose font.family has them."
        )
