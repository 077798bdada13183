"""Text on a figure: keeping data's text literal, wrapping it, and noticing glyphs that no font has."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from figures.errors import listing, notify

if TYPE_CHECKING:
    from matplotlib.font_manager import FontProperties
    from matplotlib.text import Text

_MAX_LINES = 4
LINE_SPACING = 1.1  # the fonts' own is set for mathematics, and is far too loose for labels


def plain(text: object) -> str:
    """Text from data, safe from mathtext and free of control characters."""
    spaced = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in str(text))
    return spaced.replace("$", r"\$")


def text_width(text: str, font: FontProperties) -> float:
    """In inches."""
    from matplotlib.cbook import is_math_text
    from matplotlib.textpath import text_to_path

    widths = (
        text_to_path.get_text_width_height_descent(line, font, is_math_text(line))[0] for line in text.split("\n")
    )
    return float(max(widths)) / 72


def _pieces(text: str, font: FontProperties, width: float, *, math: bool) -> Iterator[str]:
    """The parts that stay on one line: words, else the humps of CamelCase, else characters. Math stays whole."""
    if math:
        yield from re.findall(r"(?:\\.|\$(?:\\.|[^$\\])*\$|\S)+ *| +", text)
        return
    for word in re.findall(r"[^ _/-]+[ _/-]*|[ _/-]+", text):
        humps = [word] if text_width(word.rstrip(), font) <= width else re.split(r"(?<=[a-z])(?=[A-Z])", word)
        for hump in humps:
            yield from [hump] if text_width(hump.rstrip(), font) <= width else re.findall(r"\\\$|.", hump)


def wrapped(text: str, font: FontProperties, width: float, max_lines: int = _MAX_LINES) -> str:
    """Break lines to fit `width` inches: at spaces and punctuation if possible, anywhere if not."""
    from matplotlib.cbook import is_math_text

    math = is_math_text(text)
    measured = text if math else text[:2000]
    if not text or "\n" in text or text_width(measured, font) <= width:
        return text
    lines = [""]
    for piece in _pieces(measured, font, width, math=math):
        if lines[-1] and text_width((lines[-1] + piece).rstrip(), font) > width:
            lines.append("")
        lines[-1] += piece
    if len(lines) > max_lines:
        notify(f"The label {text[:60]!r}… is too long and is shortened. Give it a shorter one.", doubtful=False)
        lines = [*lines[: max_lines - 1], "…" + lines[-1][0 if math else 1 :]]
    return "\n".join(line.rstrip() for line in lines)


def balanced(text: str, font: FontProperties, width: float) -> str:
    """Wrapped into lines of about equal length, so that no word is left alone on the last."""
    widest = wrapped(text, font, width, max_lines=20)
    lines = widest.count("\n") + 1
    even = wrapped(text, font, min(width, 1.15 * text_width(text, font) / lines), max_lines=40) if lines > 1 else widest
    return even if even.count("\n") < lines else widest


def wrap(text: Text, width: float) -> None:
    text.set_text(wrapped(text.get_text(), text.get_fontproperties(), width))
    if "\n" in text.get_text():
        text.set_linespacing(LINE_SPACING)


def notice_missing_glyphs(texts: Iterable[Text]) -> None:
    from matplotlib.font_manager import findfont, get_font

    lacking: dict[str, None] = {}
    for text in texts:
        content = text.get_text()
        if content.replace("−", "").isascii():
            continue
        fonts = []
        for family in text.get_fontfamily():
            properties = text.get_fontproperties().copy()
            properties.set_family(family)
            fonts.append(get_font(findfont(properties)))
        if any(c != "\n" and not any(font.get_char_index(ord(c)) for font in fonts) for c in content):
            lacking[repr(content)] = None
    if lacking:
        notify(
            f"The style's fonts lack some characters of {listing(lacking)}, which show as boxes. "
            "Relabel them, or use a style file whose font.family has them."
        )
