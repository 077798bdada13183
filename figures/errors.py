"""The one user-facing error, notices, and the phrasing that both share."""

from __future__ import annotations

import difflib
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Literal

# Code decides on a notice's kind, never on its words.
NoticeKind = Literal[
    "remark",
    "reading",  # the one line that says how the logs were understood; only the command line shows it
    "caption",  # it ends the caption too
    "unknown-cost",  # why a self-play cost cannot be told
    "unread-column",  # a table's column holds text, and so gives no metric
    "long-label",  # the first label that is shortened stands for all
    "unavailable",  # never shown: it makes `collecting` raise, should a reader have passed over the error
]


class FiguresError(Exception):
    """Bad input. The message names the file, the place, the cause and the fix."""

    def __init__(self, message: object = "") -> None:
        # A message may quote a URL that was typed where none belongs.
        super().__init__(re.sub(r"(?<=://)[^/\s:@]+:(?!\d*/)[^\s@]+@", "", str(message)))


class UnavailableError(FiguresError):
    """The storage failed, and the file may be fine. Unlike a damaged file, this one must not be left out."""


class DataWarning(UserWarning):
    """How a notice reaches a caller that is not collecting notices."""


@dataclass(frozen=True)
class Notice:
    """Something the user should know. `--strict` fails on the doubtful ones."""

    text: str
    doubtful: bool = True
    kind: NoticeKind = "remark"
    tally: tuple[int, str] | None = None  # how many of what the text counts, so that several files' can be summed

    def __str__(self) -> str:
        return self.text


_FILES_NAMED = 3
_LONG_NAME = 70  # characters; three of them would bury the message
_collected: ContextVar[dict[Notice, None] | None] = ContextVar("notices", default=None)


def notify(text: str, *, doubtful: bool = True, kind: NoticeKind = "remark") -> None:
    """Report data that was dropped or is in doubt; pass `doubtful=False` for plain information."""
    report(Notice(text, doubtful, kind))


def notify_of_several(text: str, count: int, noun: str) -> None:
    """Of the first of these, with their number."""
    report(Notice(text + _in_all(count, noun), tally=(count, noun)))


def _in_all(count: int, noun: str) -> str:
    return f" ({counted(count, noun)} in all)."


def report(notice: Notice) -> None:
    collected = _collected.get()
    if collected is not None:
        collected[notice] = None
    elif notice.kind != "reading":
        warnings.warn(notice.text, DataWarning, stacklevel=3)


def notices_so_far() -> list[Notice]:
    return list(_collected.get() or ())


def repeat(notices: Iterable[Notice]) -> None:
    for notice in notices:
        report(notice)


@contextmanager
def collecting() -> Iterator[dict[Notice, None]]:
    """Gather the notices of a block, in order and without repeats."""
    collected: dict[Notice, None] = {}
    token = _collected.set(collected)
    try:
        yield collected
    except UnavailableError:
        raise
    except FiguresError:
        _raise_if_unavailable(collected)  # the true cause
        raise
    finally:
        _collected.reset(token)
    _raise_if_unavailable(collected)


def merged(notices: Iterable[Notice]) -> Iterator[Notice]:
    """One thing that is said of many files, as `FILE: text`, is said once."""
    alike: dict[Notice, list[Notice]] = {}
    for notice in dict.fromkeys(notices):
        text = notice.text.removesuffix(_in_all(*notice.tally)) if notice.tally else notice.text
        alike.setdefault(replace(notice, text=text.partition(": ")[2] or text, tally=None), []).append(notice)
    for shared, own in alike.items():
        if len(own) <= _FILES_NAMED:
            yield from own
            continue
        files = [notice.text.partition(": ")[0] for notice in own]
        named = _FILES_NAMED if len(files[0]) <= _LONG_NAME else 1
        tallies = [notice.tally for notice in own if notice.tally]
        total = _in_all(sum(count for count, _ in tallies), tallies[0][1]) if tallies else ""
        yield replace(shared, text=f"{listing(files, named)}: {shared.text}{total}")


def unavailable(text: str) -> UnavailableError:
    """The error to raise. If it is caught, the enclosing `collecting` block raises it again."""
    if _collected.get() is not None:
        notify(text, kind="unavailable")
    return UnavailableError(text)


def _raise_if_unavailable(notices: Iterable[Notice]) -> None:
    for notice in notices:
        if notice.kind == "unavailable":
            raise UnavailableError(notice.text)


def refuse_doubts(notices: Iterable[Notice]) -> None:
    doubts = [notice.text for notice in notices if notice.doubtful]
    if doubts:
        raise FiguresError(refusal(doubts))


def refusal(doubts: Iterable[str]) -> str:
    lines = "".join(f"\n  - {text}" for text in doubts)
    return f"--strict refuses dropped or doubtful data. Fix it, or leave --strict out:{lines}"


def explain(error: BaseException) -> str:
    """One line for an error, whoever raised it."""
    if isinstance(error, FiguresError):
        return str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path, its permissions and the free space."
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    ours = (os.path.dirname(__file__), sys.prefix, sys.base_prefix, "<")
    theirs = [f"{frame.filename}, line {frame.lineno}: " for frame in frames if not frame.filename.startswith(ours)]
    return f"{''.join(theirs[-1:])}unexpected {type(error).__name__}: {error}. Run again with --debug to see where."


def listing(names: Iterable[object], limit: int = 10) -> str:
    shown = [str(name) for name in names]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest if shown else "none"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def span(numbers: Iterable[float], noun: str) -> str:
    """`3 runs` or `2–5 runs`."""
    values = [int(number) for number in numbers]
    low, high = min(values), max(values)
    return counted(low, noun) if low == high else f"{low:,}–{high:,} {noun}s"


def near_matches(value: object, choices: Iterable[str]) -> list[str]:
    """Up to three choices that are spelled like the value, or else hold it."""
    by_folded = {choice.casefold(): choice for choice in choices}
    typed = str(value).casefold()
    near = difflib.get_close_matches(typed, list(by_folded), n=3, cutoff=0.6)
    if not near and typed:
        near = [folded for folded in by_folded if typed in folded][:3]
    return [by_folded[folded] for folded in near]


def unknown(kind: str, value: object, choices: Iterable[str], where: object = "") -> FiguresError:
    """The error for a mistyped name, with the near matches."""
    options = list(dict.fromkeys(choices))
    near = near_matches(value, options)
    hint = f" Did you mean {' or '.join(repr(name) for name in near)}?" if near else ""
    place = f"{where}: " if where else ""
    return FiguresError(f"{place}unknown {kind} {str(value)!r}.{hint} Choices: {listing(options, 30)}.")


def doubts_so_far() -> str:
    """The doubtful notices, for the end of an error that they explain."""
    return "".join(f" {notice}" for notice in notices_so_far() if notice.doubtful)
