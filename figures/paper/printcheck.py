"""The camera-ready check of any PDF figure: width, fonts and text size."""

from __future__ import annotations

import io
import logging
import math
import re
from collections.abc import Sequence
from typing import Any

from pdfminer.pdfdevice import PDFTextDevice
from pdfminer.pdffont import PDFCIDFont, PDFFont, PDFType3Font
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import PDFStream, resolve1

from figures.errors import FiguresError, listing
from figures.render.styles import Style

WIDTH_TOLERANCE = 0.01  # inches
MAX_PAGES = 200
_PATH_SEGMENTS = re.compile(rb"^(?:[-\d. ]+ [mlc]\r?\n)+", re.MULTILINE)


class _TextSurvey(PDFTextDevice):
    def __init__(self, resources: PDFResourceManager) -> None:
        super().__init__(resources)
        self.fonts: dict[PDFFont, None] = {}
        self.text_by_size: dict[float, str] = {}

    def render_char(
        self, matrix: Any, font: PDFFont, fontsize: float, scaling: float, rise: float, cid: int, *_: Any, **__: Any
    ) -> float:
        self.fonts[font] = None
        try:
            character = font.to_unichr(cid)
        except Exception:  # pdfminer raises its own errors for glyphs with no known character
            character = "?"
        size = round(abs(fontsize) * math.hypot(matrix[2], matrix[3]), 2)
        if character.strip():
            self.text_by_size[size] = (self.text_by_size.get(size, "") + character)[:24]
        return float(font.char_width(cid) * fontsize * scaling)


class _Interpreter(PDFPageInterpreter):
    def execute(self, streams: Sequence[object]) -> None:
        """Plots are mostly line segments, which are slow to parse and say nothing about text."""
        lean = []
        for stream in map(resolve1, streams):
            copy = PDFStream({}, _PATH_SEGMENTS.sub(b"", stream.get_data()))
            copy.set_objid(stream.objid, stream.genno)
            lean.append(copy)
        super().execute(lean)


def _survey(content: bytes) -> tuple[list[tuple[float, float]], _TextSurvey]:
    logging.getLogger("pdfminer").setLevel(logging.CRITICAL)
    resources = PDFResourceManager()
    survey = _TextSurvey(resources)
    sizes = []
    for page in PDFPage.get_pages(io.BytesIO(content), maxpages=MAX_PAGES + 1):
        left, bottom, right, top = page.cropbox
        size = abs(right - left) / 72, abs(top - bottom) / 72
        sizes.append(size[::-1] if page.rotate % 180 else size)
        _Interpreter(resources, survey).process_page(page)
    if not 1 <= len(sizes) <= MAX_PAGES:
        raise ValueError(f"it must have from 1 to {MAX_PAGES} pages")
    return sizes, survey


def findings(content: bytes, name: object, style: Style, width: float | None = None) -> list[str]:
    """What a venue would object to. `width` is the one intended, if it is neither the column's nor the page's."""
    try:
        sizes, survey = _survey(content)
    except Exception as error:  # a damaged PDF surfaces as almost any error
        raise FiguresError(
            f"{name}: cannot be read as a PDF ({error or type(error).__name__}). Export it again."
        ) from error
    found = []
    allowed = sorted({width} if width else {style.column, style.page})
    for page_width, page_height in dict.fromkeys(sizes):
        if all(abs(page_width - one) > WIDTH_TOLERANCE for one in allowed):
            wanted = " or ".join(f"{one:.4g}in" for one in allowed)
            found.append(
                f"width is {page_width:.4g}in, not {wanted}, so LaTeX would rescale its text. Draw it at size."
            )
        elif page_width > style.page + WIDTH_TOLERANCE and style.name != style.source != "matplotlib":
            found.append(f"width is {page_width:.4g}in, more than the {style.page:.4g}in page. Draw it narrower.")
        if style.tallest and page_height > style.tallest + WIDTH_TOLERANCE:
            found.append(f"height is {page_height:.4g}in, more than the {style.tallest:.4g}in allowed. Draw it lower.")
    type3 = [font for font in survey.fonts if isinstance(font, PDFType3Font)]
    loose = [f for f in survey.fonts if f not in type3 and not any(key.startswith("FontFile") for key in f.descriptor)]
    composite = [font for font in survey.fonts if isinstance(font, PDFCIDFont) and style.text == "outlines"]
    for fonts, problem in (
        (type3, "Type 3 font: {}. In matplotlib, set pdf.fonttype to 42."),
        (loose, "font not embedded: {}. Export it with fonts embedded."),
        (composite, "Identity-H font, which this venue rejects: {}. Draw the text as outlines."),
    ):
        if fonts:
            found.append(problem.format(listing(dict.fromkeys(font.fontname for font in fonts))))
    smallest = min(survey.text_by_size, default=math.inf)
    if style.smallest and smallest < style.smallest - 0.05:
        sample = survey.text_by_size[smallest]
        found.append(
            f"text as small as {smallest:g}pt ({sample!r}) is below the {style.smallest:g}pt minimum. Enlarge it."
        )
    return found
