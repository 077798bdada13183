"""Patterns such as `{method}/{task}/seed{seed}`: the user's own, and a layout's."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from figures.errors import FiguresError, unknown
from figures.runs import grouped
from figures.sources.logs.layout.model import Family
from figures.sources.logs.layout.tokens import HASH, TIME, without_extension
from figures.sources.logs.layout.vocabulary import CONTROL_TASK, GYM_ID

MAX_FIELDS = 12
# These may stand several times in one pattern, each time for another value.
LOOSE_FIELDS = ("time", "id")
USUAL_ID = rf"{HASH}|[A-Za-z]*\d[A-Za-z0-9]*"
_PIECES = re.compile(r"(\{\{|\}\}|\{[^{}]*\}|\*+)")
_ESCAPES = {"{{": "{", "}}": "}", "{*}": "*"}
_ANY_NAME = "[^/]+?"
_NAME = r"\{(?:method\d*|task)\}"
_UNNAMED = r"(?:\{time\}|\{id\}|(?<!\{)\*)"
_UNNAMED_STRETCH = re.compile(rf"{_UNNAMED}(?:[-_ ]+{_UNNAMED})*")


def escaped(text: str) -> str:
    """Text that a pattern takes literally."""
    return text.replace("{", "{{").replace("}", "}}").replace("*", "{*}")


def compile_pattern(pattern: str, shapes: Mapping[str, str], *, only: Sequence[str] = ()) -> re.Pattern[str]:
    """`shapes` has the regular expressions of the fields that are not just any name."""
    pieces, seen = [], set[str]()
    for number, piece in enumerate(_PIECES.split(pattern.strip("/"))):
        name = piece[1:-1]
        if number % 2 == 0 or piece in _ESCAPES:
            pieces.append(re.escape(_ESCAPES.get(piece, piece)))
        elif piece == "**":
            pieces.append(".*")
        elif piece.startswith("*") or name in ("", "_"):
            pieces.append("[^/]*")
        elif only and name not in only:
            raise unknown("pattern field", name, only)
        elif not name.isidentifier():
            raise FiguresError(f"In the pattern {pattern!r}, {piece} is not a field's name. Use letters, digits and _.")
        elif name in seen and name not in LOOSE_FIELDS:
            pieces.append(f"(?P={name})")
        else:
            group = f"{name}__{number}" if name in LOOSE_FIELDS else name
            pieces.append(f"(?P<{group}>{shapes.get(name, _ANY_NAME)})")
            seen.add(name)
    # As in a shell, `/**/` also stands for no folder at all.
    return re.compile("".join(pieces).replace("/.*/", "/(?:.*/)?"))


def checked_pattern(pattern: str, shapes: Mapping[str, str], *, only: Sequence[str] = ()) -> re.Pattern[str]:
    """A pattern that the user typed."""
    regex = compile_pattern(pattern, shapes, only=only)
    if not regex.groupindex or len(_PIECES.findall(pattern)) > MAX_FIELDS:
        example = only[0] if only else "method"
        raise FiguresError(f"The pattern {pattern!r} needs from 1 to {MAX_FIELDS} fields, such as {{{example}}}.")
    return regex


def captured(match: re.Match[str]) -> dict[str, str]:
    """Each field's text. The several values of a loose field are joined."""
    values: dict[str, str] = {}
    for group, text in match.groupdict().items():
        name = re.sub(r"__\d+$", "", group)
        values[name] = f"{values[name]} {text}" if name in values else text
    return values


def has_own_text(pattern: str) -> bool:
    return bool(_PIECES.sub("", pattern).replace("/", ""))


def for_the_user(pattern: str, metric: str) -> str:
    """A layout's pattern as one would type it after --pattern, so that it fits the files of other metrics too."""
    plain = without_extension(pattern).replace("{run}", "{seed}")
    if metric:
        spelled = re.escape(metric)
        in_the_file_name = rf"(?<![A-Za-z{{]){spelled}(?![A-Za-z}}])(?=[^/]*$)"
        plain = re.sub(rf"(?<![^/]){spelled}(?=/[^/]*$)|{in_the_file_name}", "{metric}", plain, count=1)
        plain = re.sub(r"/[^/{]*\{metric\}[^/{]*$", "/*", plain)
    return _UNNAMED_STRETCH.sub(_as_a_wildcard, plain)


def _as_a_wildcard(stretch: re.Match[str]) -> str:
    """A `*` takes all that it can, so beside a name it would take that name's words too."""
    before, after = stretch.string[: stretch.start()], stretch.string[stretch.end() :]
    if re.search(rf"{_NAME}[-_ ]*$", before) or re.match(rf"[-_ ]*{_NAME}", after):
        return stretch[0].replace("*", "{id}")
    return "*"


class Matcher:
    """Finds a path's family. Methods and tasks that were seen before are tried first, as `a_b_c` splits in two ways."""

    def __init__(self, families: Sequence[Family], methods: Iterable[str], tasks: Iterable[str]) -> None:
        self._literal = {family.pattern: family for family in reversed(families) if not _has_fields(family.pattern)}
        self._by_depth = grouped(
            (family for family in families if _has_fields(family.pattern)), lambda family: family.pattern.count("/")
        )
        usual = {"time": TIME, "id": USUAL_ID, "seed": r"\d+", "run": r"\d+"}
        known_task = "|".join(filter(None, [any_of(tasks), GYM_ID, CONTROL_TASK]))
        known_method = any_of(methods) or _ANY_NAME
        self._attempts = [usual | {"task": known_task}, usual | {"method": known_method}, usual, {"time": TIME}]
        self._compiled: dict[tuple[str, int], re.Pattern[str]] = {}

    def match(self, path: str) -> tuple[Family, dict[str, str]] | None:
        if family := self._literal.get(escaped(path)):
            return family, {}
        for attempt, shapes in enumerate(self._attempts):
            for family in self._by_depth.get(path.count("/"), ()):
                key = family.pattern, attempt
                if key not in self._compiled:
                    self._compiled[key] = compile_pattern(family.pattern, shapes)
                if match := self._compiled[key].fullmatch(path):
                    return family, captured(match)
        return None


def _has_fields(pattern: str) -> bool:
    return any(piece not in _ESCAPES for piece in _PIECES.findall(pattern))


def any_of(names: Iterable[str]) -> str:
    """A regular expression that tries the longest first."""
    return "|".join(map(re.escape, sorted(names, key=lambda name: (-len(name), name))))


def path_name(pattern: str, values: Mapping[str, str]) -> str:
    """The name that `{method}`, `{method2}` and so on spell: joined by `_` within a level, and by `/` between levels."""
    levels = (re.findall(r"\{(method\d*)\}", level) for level in pattern.split("/"))
    return joined_name([values[field] for field in level] for level in levels)


def joined_name(levels: Iterable[Sequence[str]]) -> str:
    name = "/".join("_".join(phrases) for phrases in levels if phrases)
    # A dash before a digit may be a minus sign.
    return re.sub(r"[-_ ]*_(?:[_ ]|-(?!\d))*", "_", name)
