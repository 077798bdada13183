"""Printed boxes: a key and a value on each line between two rules of dashes. A key with no value heads a section."""

from __future__ import annotations

import re

from figures.sources.tabular.numerals import parse_number

Box = dict[str, float]
_ROW = r" *\|[^|\n]+\|[^|\n]*\| *\n"
_OPEN_ROW = r"[^|\n]+\|[^|\n]+\n"  # RLCard draws no sides
_BOX = re.compile(rf"^ *-{{5,}} *\n((?:{_ROW})+|(?:{_OPEN_ROW})+)(?= *-{{5,}} *$)", re.MULTILINE)
_ROW_WITH_A_NUMBER = re.compile(r"^ *\|[^|\n]+\| *[-+]?\d[\d.e+-]* *\| *$", re.MULTILINE)
_TWO_RULES = re.compile(r"(?<!-)-{2,200}  -{1,200}$")  # `tabulate` draws one for each column
_LONGEST_LINE = 1000


def boxes_in(text: str) -> list[Box]:
    matches = _BOX.finditer(text) if "|" in text and "-----" in text else ()
    boxes = [box for match in matches if (box := _numbers_of(match[1]))]
    return _tabulated_boxes(text) if not boxes and "--  -" in text else boxes


def _tabulated_boxes(text: str) -> list[Box]:
    """As rllab, rlkit and garage print them. Their loggers begin each line with the time and the run's name."""
    boxes: list[Box] = []
    box: Box = {}
    rule: re.Match[str] | None = None
    for line in (line.rstrip() for line in text.splitlines() if len(line) <= _LONGEST_LINE):
        if line.endswith("-") and (found := _TWO_RULES.search(line)):
            closes = rule is not None and found[0] == rule[0] and bool(box)
            boxes += [box] if closes else []
            box, rule = {}, None if closes else found
        elif rule:
            values_start = rule.start() + rule[0].index(" ")
            key, value = line[rule.start() : values_start].strip(), line[values_start:].strip()
            if key and (number := parse_number(value, ".")) is not None:
                box[key] = number
    return boxes


def rows_outside_boxes(text: str) -> int:
    """As two writers leave them. Those after the last rule are only cut off."""
    return len(_ROW_WITH_A_NUMBER.findall(_BOX.sub("", text[: text.rfind("-----") + len("-----")])))


def _numbers_of(rows: str) -> Box:
    box, section = {}, ""
    for row in rows.splitlines():
        key, value = row.strip().removeprefix("|").split("|")[:2]
        if key.strip().endswith("/") and not value.strip():
            section = key.strip()
        elif (number := parse_number(value.strip(), ".")) is not None:
            box[section + key.strip()] = number
    return box
