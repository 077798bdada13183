"""Files in general: bounded reads, whole-or-nothing writes, folder walks and the user's cache."""

from __future__ import annotations

import codecs
import contextlib
import hashlib
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from figures.errors import FiguresError, notify

MAX_TEXT_BYTES = 2 << 30
MAX_DOCUMENT_BYTES = 512 << 20
# Real logs compress 5 to 50 times; a bomb compresses about 1,000 times.
MAX_GZIP_RATIO = 200
GZIP_ALLOWANCE = 64 << 20
GZIP_MAGIC = b"\x1f\x8b"
_PARTIAL = re.compile(r"\..*\.\d+\.figures-partial")


def bundled(name: str) -> Path:
    """The shipped `styles` or `data` folder, installed or in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "_bundled" / name
    return installed if installed.is_dir() else package.parent / name


def open_binary(path: Path) -> IO[bytes]:
    """Open a file for reading, through gzip if its content is gzipped."""
    with path.open("rb") as stream:
        zipped = stream.read(2) == GZIP_MAGIC
    if zipped:
        import gzip

        return gzip.open(path, "rb")  # type: ignore[return-value]
    return path.open("rb")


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


def wide_encoding(head: bytes) -> str | None:
    """The UTF-16 flavour that Windows tools save, told by a byte-order mark or by alternating zeros."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if len(head) >= 8 and not any(head[1:8:2]) and all(head[0:8:2]):
        return "utf-16-le"
    return None


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """A text file's content with `\\n` line ends, whatever saved it."""
    raw = b"".join(read_blocks(path, limit))
    try:
        text = raw.decode(wide_encoding(raw) or "utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        notify(f"{path}, line {line}: not UTF-8, so it was read as Windows-1252. If names look wrong, save as UTF-8.")
        text = raw.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_json(path: Path) -> Any:
    text = read_text(path, MAX_DOCUMENT_BYTES)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise FiguresError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). "
            "If it is half-written, try again when its writer is done; otherwise repair or restore it."
        ) from error
    except (RecursionError, ValueError) as error:
        raise FiguresError(f"{path}: the JSON is nested too deeply or holds an endless number. Repair it.") from error


def write_all(contents: Mapping[Path, bytes | Iterable[bytes]], protect: Iterable[Path] = ()) -> None:
    """Write every file whole, or leave them all as they were. Files in `protect` are never replaced."""
    existing = {path.resolve(): path for path in contents if path.exists()}
    for source in protect if existing else ():
        if source.resolve() in existing:
            raise FiguresError(
                f"{source} is an input, and the output would replace it. Choose another --out or --name."
            )
    staged: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise FiguresError(f"{path} is a folder, so it cannot be written. Move it, or choose another name.")
            staged[path] = path.with_name(f".{path.name[:100]}.{os.getpid()}{len(staged):04d}.figures-partial")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with staged[path].open("wb") as stream:
                    stream.writelines([content] if isinstance(content, bytes) else content)
            except OSError as error:
                raise FiguresError(
                    f"{path}: cannot be written ({error.strerror}). Free some space or choose another folder."
                ) from error
        for path, partial in staged.items():
            partial.replace(path)
    finally:
        for partial in staged.values():
            with contextlib.suppress(OSError):
                partial.unlink()


def remove_partials(folder: Path) -> None:
    """Clear what a killed `write_all` left behind."""
    for path in folder.glob(".*.figures-partial"):
        if _PARTIAL.fullmatch(path.name):
            path.unlink(missing_ok=True)


def natural_key(text: object) -> list[tuple[int, str]]:
    """Sorts `seed2` before `seed10`."""
    parts = re.split(r"([0-9]{1,18})", str(text))
    return [(int(part), part) if index % 2 else (-1, part) for index, part in enumerate(parts)]


def walk(root: Path, skip: Iterable[str] = ()) -> list[Path]:
    """Every regular file below `root`, once, in a stable order. Links are followed last, so real names win."""
    skipped = frozenset(skip)
    found: list[Path] = []
    seen: set[tuple[int, int]] = set()
    pending, links = [root], list[Path]()
    while pending or links:
        path = pending.pop() if pending else links.pop(0)
        try:
            status = path.stat()
        except OSError:
            continue  # a dangling link, or a file that its writer has just removed
        if (status.st_dev, status.st_ino) in seen:
            continue
        seen.add((status.st_dev, status.st_ino))
        if path.is_file():
            found.append(path)
        elif path.is_dir() and (path == root or not root.resolve().is_relative_to(path.resolve())):
            try:
                entries = sorted(os.scandir(path), key=lambda entry: entry.name, reverse=True)
            except OSError as error:
                notify(f"{path}: cannot be listed ({error.strerror}), so it is left out.")
                continue
            for entry in entries:
                if not entry.name.startswith(".") and entry.name not in skipped:
                    (links if entry.is_symlink() else pending).append(path / entry.name)
    return sorted(found, key=natural_key)


def digest(value: object) -> str:
    """A short, stable hash of bytes or of anything that JSON can hold."""
    content = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True, default=str).encode()
    return hashlib.sha256(content).hexdigest()[:20]


def stamp(path: Path | os.DirEntry[str]) -> str:
    """Changes whenever the file does. The change time catches edits that restore the size and mtime."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def cache_folder() -> Path:
    if os.environ.get("FIGURES_CACHE"):
        return Path(os.environ["FIGURES_CACHE"])
    from platformdirs import user_cache_path

    return user_cache_path("figures")


def cache_read(kind: str, slot: str, version: str) -> bytes | None:
    """What `cache_write` stored in a slot, if it is whole and of this version."""
    try:
        head, _, content = (cache_folder() / kind / digest(slot)).read_bytes().partition(b"\n")
    except OSError:
        return None
    return content if head == _cache_head(version, content) else None


def cache_write(kind: str, slot: str, version: str, content: bytes) -> None:
    # A cache that cannot be written only costs time.
    with contextlib.suppress(OSError, FiguresError):
        write_all({cache_folder() / kind / digest(slot): [_cache_head(version, content), b"\n", content]})


def _cache_head(version: str, content: bytes) -> bytes:
    return f"{digest(version)} {zlib.crc32(content)}".encode()


def code_version(*folders: str) -> str:
    """A hash of this package's own source in the named sub-folders, or of all of it."""
    package = Path(__file__).parent
    sources = [path for folder in folders or (".",) for path in sorted((package / folder).rglob("*.py"))]
    return digest(b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in sources))


@contextlib.contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Wait until no other process of ours works in this folder. The system releases the hold if we are killed."""
    with contextlib.ExitStack() as stack:
        try:
            import fcntl

            handle = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, handle)
            fcntl.flock(handle, fcntl.LOCK_EX)
        except (ImportError, OSError):
            from filelock import FileLock

            # Windows and some network file systems cannot lock a folder.
            stack.enter_context(FileLock(cache_folder() / "locks" / digest(str(folder.resolve()))))
        yield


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
