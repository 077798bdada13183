"""Reading files within limits, and walking folders."""

from __future__ import annotations

import json
import os
import re
import stat
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from figures.errors import FiguresError, listing, notify
from figures.io.locations import lookup
from figures.io.text import text_blocks

MAX_TEXT_BYTES = 2 << 30
MAX_DOCUMENT_BYTES = 512 << 20
# Real logs compress 5 to 50 times; a bomb compresses about 1,000 times.
MAX_GZIP_RATIO = 200
GZIP_ALLOWANCE = 64 << 20
GZIP_MAGIC = b"\x1f\x8b"


def bundled(name: str) -> Path:
    """The shipped `styles` or `data` folder, installed or in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_bundled" / name
    return installed if installed.is_dir() else package.parent / name


def open_binary(path: Path) -> IO[bytes]:
    """Open a file for reading, through gzip if its content is gzipped."""
    stream = path.open("rb")
    try:
        zipped = stream.read(2) == GZIP_MAGIC
        stream.seek(0)
    except BaseException:
        stream.close()
        raise
    if not zipped:
        return stream
    import gzip

    unzipped = gzip.GzipFile(fileobj=stream)
    unzipped.myfileobj = stream  # type: ignore[assignment]  # so that it is closed too
    return unzipped  # type: ignore[return-value]


def read_blocks(path: Path, limit: int = MAX_TEXT_BYTES, size: int = 1 << 20) -> Iterator[bytes]:
    stored = path.stat().st_size
    allowed = min(limit, max(GZIP_ALLOWANCE, stored * MAX_GZIP_RATIO))
    too_large = FiguresError(
        f"{path}: holds more than the limit of {allowed >> 20:,} MB for this file. "
        "Split it, or unpack it first if it is gzipped."
    )
    if stored > limit:
        raise too_large
    total = 0
    try:
        with open_binary(path) as stream:
            while block := stream.read(size):
                total += len(block)
                if total > allowed:
                    raise too_large
                yield block
    except (EOFError, zlib.error) as error:
        raise FiguresError(f"{path}: the gzip stream is damaged or cut short ({error}). Copy it again.") from error


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """A text file's content with `\\n` line ends, whatever saved it."""
    return "".join(read_lines(path, limit))


def read_lines(path: Path, limit: int = MAX_TEXT_BYTES) -> Iterator[str]:
    """The same, in blocks of whole lines."""
    return text_blocks(read_blocks(path, limit), path, limit)


def read_json(path: Path) -> Any:
    return json_in(read_text(path, MAX_DOCUMENT_BYTES), path)


def json_in(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        fix = "If it is half-written, try again when its writer is done; otherwise repair or restore it."
        if error.msg == "Extra data" and error.colno == 1:
            fix = 'A second value follows the first. For a log, write one object a line, such as {"step": 1, "return": 2}.'
        raise FiguresError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). {fix}"
        ) from error
    except (RecursionError, ValueError) as error:
        raise FiguresError(f"{path}: the JSON is nested too deeply or holds an endless number. Repair it.") from error


def with_ending(path: Path, ending: str) -> Path:
    """The file beside it whose name goes on with this."""
    return path.with_name(path.name + ending)


def file_uri(path: Path) -> str:
    """For SQLite, which needs a file on this machine's disk."""
    return Path(os.fspath(path)).resolve().as_uri()


def natural_key(text: object) -> list[tuple[int, str]]:
    """Sorts `seed2` before `seed10`."""
    parts = re.split(r"([0-9]{1,18})", str(text))
    return [(int(part), part) if index % 2 else (-1, part) for index, part in enumerate(parts)]


def is_hidden(path: Path) -> bool:
    return path.name.startswith(".")


def walk(root: Path, leave_out: Callable[[Path], bool] = is_hidden) -> list[Path]:
    """Every regular file below `root`, once, in a stable order. Links are followed last, so real names win."""
    found: list[Path] = []
    seen: set[tuple[int, int]] = set()
    pending, links = [root], list[Path]()
    _notice_left_out(root)
    while pending or links:
        path = pending.pop() if pending else links.pop(0)
        try:
            status = path.stat()
        except OSError:
            continue  # a dangling link, or a file that its writer has just removed
        if (status.st_dev, status.st_ino) in seen:
            continue
        seen.add((status.st_dev, status.st_ino))
        if stat.S_ISREG(status.st_mode):
            found.append(path)
        elif stat.S_ISDIR(status.st_mode) and not _leads_back_above(root, path):
            for entry in _entries(path):
                if leave_out(path / entry.name):
                    continue
                queue = links if entry.is_symlink() else pending
                queue.append(path / entry.name)
    return sorted(found, key=natural_key)


def _leads_back_above(root: Path, folder: Path) -> bool:
    return folder != root and folder.is_symlink() and root.resolve().is_relative_to(folder.resolve())


def _notice_left_out(root: Path) -> None:
    place = lookup(root)
    if place and place.member and (left_out := place.store.left_out(place.name)):
        notify(f"{root}: left out are {listing((f'{name} ({why})' for name, why in left_out.items()), 3)}.")


def _entries(folder: Path) -> Sequence[os.DirEntry[str] | Path]:
    if lookup(folder):
        return list(folder.iterdir())[::-1]
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name, reverse=True)
    except OSError as error:
        notify(f"{folder}: cannot be listed ({error.strerror}), so it is left out.")
        return []


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_text(path, 16 << 20))
    except tomllib.TOMLDecodeError as error:
        raise FiguresError(
            f"{path}: not valid TOML: {error}. Text needs straight quotes, and backslashes need 'single' ones."
        ) from error
    except RecursionError as error:
        raise FiguresError(f"{path}: nested too deeply. Flatten it.") from error
