"""The number in a cell, under what a paper or a careless `print` puts around it."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from figures.sources.tabular.numerals import BLANKS, parse_number

Form = Literal[
    "plain",  # a number as it stands, or else text
    "dressed",  # one number in bold, in a tensor, as a percentage, or with a spread
    "annotated",  # one number with others after it in brackets, which could be anything
    "list",
    "flag",
    "missing",
]

# What people write where a run gave no result, and a spreadsheet's errors.
_FAILURES = re.compile(
    r"unknown|oom|oot|out[ -]of[ -](memory|time)|dn[fs]|t/o|time[ -]?out|timed out|fail(ed|ure)?|crash(ed)?|killed|diverged|"
    r"err(or)?|missing|pending|running|tb[ad]|todo|n\.\s?a\.?|n/?[dr]|not (run|available|reported|applicable)|nil|"
    r"[-–—?/✗✘×]+|#(div/0!|value!|ref!|num!|name\?|null!)"
)
DATE_OR_TIME = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?:\d\d")
_FLAGS = {"true": 1.0, "false": 0.0}

_PLUS_MINUS = re.compile(r"\\(?:text)?pm(?![a-z])|\+/-|(?<=[\d\s%])\+-|&plusmn;")
_FOOTNOTE = re.compile(r"\^\{?(?:\*+|\\(?:dagger|ddagger|star|ast))\}?")
_MARKUP = re.compile(
    r"\\(?:text(?:bf|it|rm)?|math(?:bf|it|rm)|bm|bf|boldsymbol|underline|emph|small|tiny|footnotesize|script(?:size|style))"
    r"(?![a-z])|\\[,;! \\]|</?(?:b|i|u|em|strong|sub|small)>|[_^](?=\{?\s*±)|\A_+|_+\Z|[*`${}~†‡]"
)
# Markup becomes a tab, so that two numbers with only markup between them are never read as one.
_NUMERAL = r"[+\-−]?(?:\.?\d(?:[\d.,]|[ '’](?=\d{3}))*(?:[eE][+-]?\d+)?|(?i:nan|inf))"
_AMOUNT = rf"({_NUMERAL})\s*(?:\\?%\s*)?"
_DRESSED = re.compile(rf"{_AMOUNT}(?:(?:\(\s*)?±\s*{_AMOUNT}(?:\)\s*)?)?([(\[][-+−–\d\s.,;%n=]+[)\]])?")
_LONGEST_DRESSED = 200

_CONSTRUCTOR = re.compile(r"(?:\w{1,9}\.)?(?:[tT]ensor|(?:Device)?[aA]rray|b?float\d*|u?int\d*|bool_?|Decimal)\(")
_KEYWORD = re.compile(r",\s*(?:device|dtype|grad_fn|requires_grad|shape|weak_type)=(?:<[^<>]*>|\([^()]*\)|[\w.:']+)")
_EAGER_TENSOR = re.compile(r"<tf\.Tensor: .*numpy=(.*)>", re.DOTALL)
_BETWEEN_MEMBERS = re.compile(r"[\s,\[\]()']+")


class Cell(NamedTuple):
    form: Form
    # Text is still to be read with its column's decimal mark.
    amount: str | float
    spread: str = ""

    def value(self, mark: str = ".") -> float | None:
        """NaN if it is missing, and None if it is text."""
        return parse_number(self.amount, mark) if isinstance(self.amount, str) else self.amount

    @property
    def is_number(self) -> bool:
        return self.form != "missing" and (self.value(".") is not None or self.value(",") is not None)


_MISSING = Cell("missing", "")


def read_cell(cell: str) -> Cell:
    text = cell.strip()
    if text[:1].isdigit() and text.replace(".", "", 1).isdigit():
        return Cell("plain", text)
    if text.startswith(("[", "(", "<tf.")) or _CONSTRUCTOR.match(text):
        return _printed(text)
    if len(text) > _LONGEST_DRESSED:
        return Cell("plain", text)
    bare = _without_markup(text)
    word = bare.lower()
    if word in BLANKS or _FAILURES.fullmatch(word):
        return _MISSING
    if word in _FLAGS:
        return Cell("flag", _FLAGS[word])
    match = _DRESSED.fullmatch(bare)
    if match is None or match[1] == text:
        return Cell("plain", text)
    return Cell("annotated" if match[3] else "dressed", match[1], match[2] or "")


def _without_markup(text: str) -> str:
    text = _PLUS_MINUS.sub("±", text.replace("{,}", ","))
    return _MARKUP.sub("\t", _FOOTNOTE.sub("", text)).strip()


def without_keywords(text: str) -> str:
    """`tensor(1.5, device='cuda:0')` becomes `tensor(1.5)`."""
    return _KEYWORD.sub("", text)


def _printed(text: str) -> Cell:
    """A list, an array or a tensor, as Python prints it."""
    eager = _EAGER_TENSOR.fullmatch(text)
    inner = eager[1] if eager else text
    is_an_aside = text.startswith("(") and "," not in text  # accountants write a negative number so
    if is_an_aside or not (eager or text.endswith(("]", ")"))):
        return Cell("plain", text)
    if "(" in inner:
        inner = _CONSTRUCTOR.sub("(", without_keywords(inner))
    words = [word for word in _BETWEEN_MEMBERS.split(inner.lower()) if word]
    try:
        members = [_FLAGS[word] if word in _FLAGS else float(word) for word in words]
    except ValueError:
        return Cell("plain", text)
    if not members:
        return _MISSING
    return Cell("list" if len(members) > 1 else "dressed", sum(members) / len(members))
