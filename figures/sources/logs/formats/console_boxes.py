"""The boxes of keys and values that Stable-Baselines3, OpenAI Baselines, Spinning Up, RLCard, rlkit and garage print."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from figures.errors import FiguresError, counted, listing
from figures.io.files import read_text
from figures.runs import Run
from figures.sources.logs.formats.shared.boxes import Box, boxes_in, rows_outside_boxes
from figures.sources.logs.formats.shared.rows import PointLog, mostly_rises
from figures.sources.logs.layout.model import INDEX
from figures.sources.logs.layout.vocabulary import step_names
from figures.sources.tabular.header import fold, head_text, is_binary

IS_GENERAL = True
IS_ROUNDED = True
_ENDINGS = (".log", ".txt", ".out", ".err", ".stdout", "")
_COUNTS = ("epochs", "iterations")  # in a table these would be settings
_FEWEST_BOXES = 10  # among fewer, a step that falls may show launches that each ended at once


def recognises(path: Path, head: bytes) -> bool:
    return False  # its numbers are rounded, so it is only read where there is no other log


def may_recognise(path: Path, head: bytes) -> bool:
    if Path(path.name.removesuffix(".gz")).suffix.lower() not in _ENDINGS or is_binary(head):
        return False
    return bool(_step_keys(boxes_in(head_text(head))))


def _step_keys(boxes: list[Box]) -> list[str]:
    """Those that are named like one, likeliest first. A section's name, as in `time/total_timesteps`, has no say."""
    counts = Counter(key for box in boxes for key in box)
    recurring = {fold(key.rpartition("/")[2]): key for key, count in reversed(counts.most_common()) if count > 1}
    return [recurring[name] for name in (*step_names(recurring), *_COUNTS) if name in recurring]


def _counts_on(boxes: list[Box], key: str) -> bool:
    """`Steps` may instead be the size of each batch."""
    values = [box[key] for box in boxes if key in box]
    return len(values) < _FEWEST_BOXES or mostly_rises(values)


def read(path: Path) -> list[Run]:
    text = read_text(path)
    boxes = boxes_in(text)
    named_so = _step_keys(boxes)
    if not named_so:
        keys = listing(dict.fromkeys(key for box in boxes for key in box))
        raise FiguresError(f"{path}: no key such as total_timesteps recurs among {keys}. Print one in each box.")
    step = next((key for key in named_so if _counts_on(boxes, key)), None)
    run, points = Run(step_name=step or INDEX), PointLog()
    if step is None:
        run.note("stepless", f"{named_so[0]!r} does not count up in {path.name}, so its boxes are numbered in order")
    if text.rstrip().rpartition("\n")[2].lstrip().startswith("|"):
        run.note("cut-off", f"{path.name} ends inside a box, as a live or killed run does")
    if lost := rows_outside_boxes(text):
        run.note("damaged", f"{path.name}: {counted(lost, 'row')} of garbled boxes left out")
    beside_the_step = {key for box in boxes if step in box for key in box}
    latest = None
    for number, box in enumerate(boxes):
        latest = box.get(step, latest) if step else number
        # An evaluation may have a box of its own, below that of its step.
        has_a_place = step in box or beside_the_step.isdisjoint(box)
        for key, value in box.items():
            if key != step:
                points.add(key, latest if has_a_place else None, value)
    return [points.into(run)]
