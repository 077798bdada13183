"""A layout as commented, versioned TOML."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from figures.errors import FiguresError, unknown
from figures.io.files import read_toml
from figures.sources.logs.layout.model import Family, Join, Layout, Part, Skip, TableRoles, Variants
from figures.sources.logs.layout.patterns import MAX_FIELDS, compile_pattern

LAYOUT_VERSION = 1
_HEADING = """\
# How these files become runs. Edit it freely: `figures inspect` shows the result.
# With this file in use nothing is inferred, and a run that it does not cover gets a notice.
"""
_HELP = {
    "pattern": "As --pattern, which overrides all below.",
    "column": "As --column.",
    "method_key": "As --method-key.",
    "task_key": "As --task-key.",
    "method_from": "The config key that names the method: the first of these that a run has.",
    "task_from": "The same for the task. a+b joins two keys.",
    "seed_from": "The same for the seed.",
    "methods": "Names seen so far. They only settle where a name with - or _ in it ends.",
    "tasks": "The same for tasks.",
    "settings": "Words in the paths that a value follows. Each becomes a field.",
    "plain_files": "Whether arrays, bare numbers, nested JSON and console output are read even beside other logs.",
    "final_results": "Whether files that hold only a run's final results are read even beside other logs.",
    "step_from": "The metric that holds the other metrics' steps.",
    "relaunches": 'Launches with one method, task, seed and settings count "once", or we "keep" them all.',
    "step": "What the headline metric's axis counts.",
    "metrics": 'The headline metric of each task, or of all under "*".',
    "method_names": "Methods to rename. Two with one name are one method.",
    "task_names": "The same for tasks.",
    "paths": (
        "The first pattern that fits a path names its run. {method2} continues {method}; {run} counts repeats;\n"
        "# {time}, {id} and * name nothing; any other {name} is a field.\n"
        "# `method`, `task`, `seed` and `metric` are fixed values."
    ),
    "parts": "Inside any `folder`, `name` is part of that folder's run, and `prefix` goes before its metrics.",
    "tables": (
        "What the columns are in tables with this header. `others` is metric, method, task or seed.\n"
        "# Where a header has several entries, each file's contents decide. Leave one to read them all its way."
    ),
    "variants": "Fields that join a method's name, so that its variants are not pooled.",
    "joins": "`path` is another record of the run `run`, or `resumes` it, with `offset` added to its steps.",
    "skips": "Logs that are no runs.",
}
_REQUIRED = ("folder", "method", "header", "path", "run")  # these are written even where they are blank
_ENTRIES = {"paths": Family, "parts": Part, "tables": TableRoles, "variants": Variants, "joins": Join, "skips": Skip}


def toml_value(value: Any) -> str:
    import tomli_w

    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {toml_value(item)}' for key, item in value.items())} }}"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").strip()


def _comment(text: str) -> str:
    """On one line, whatever a file's name holds."""
    return "# " + "".join(character if character.isprintable() else " " for character in text)


def layout_text(layout: Layout) -> str:
    lines = [_HEADING + f"version = {LAYOUT_VERSION}"]
    for name, explanation in _HELP.items():
        value = getattr(layout, name)
        if not value:
            continue
        lines += ["", f"# {explanation}"]
        if name in _ENTRIES:
            for entry in value:
                lines += [f"[[{name}]]", *([_comment(f"Why: {entry.reason}.")] if entry.reason else [])]
                given = {key: item for key, item in vars(entry).items() if item or key in _REQUIRED}
                given = {key: item for key, item in given.items() if key != "reason" and (item or name != "paths")}
                lines += [f"{key} = {toml_value(item)}" for key, item in given.items()]
        elif isinstance(value, dict):
            lines += [f"[{name}]", *(f"{toml_value(key)} = {toml_value(item)}" for key, item in value.items())]
        else:
            lines.append(f"{name} = {toml_value(value)}")
    return "\n".join(lines) + "\n"


def read_layout(path: Path) -> Layout:
    import msgspec

    if not path.is_file():
        raise FiguresError(f"{path} does not exist. Write a layout with `figures inspect PATH --write-layout FILE`.")
    document = {key.replace("-", "_"): value for key, value in read_toml(path).items()}
    version = document.pop("version", LAYOUT_VERSION)
    if version != LAYOUT_VERSION:
        raise FiguresError(
            f"{path} has format version {version!r}, and this release reads {LAYOUT_VERSION}. Upgrade rl-figures."
        )
    _check_keys(path, document)
    try:
        layout = msgspec.convert(document, Layout)
        for family in layout.paths:
            if len(compile_pattern(family.pattern, {}).groupindex) > 2 * MAX_FIELDS:
                raise FiguresError(f"The pattern {family.pattern!r} has more than {2 * MAX_FIELDS} fields.")
    except msgspec.ValidationError as error:
        raise FiguresError(f"{path}: {error}. Correct it.") from error
    except FiguresError as error:
        raise FiguresError(f"{path}: {error}") from error
    return layout


def _check_keys(path: Path, document: dict[str, Any]) -> None:
    """A mistyped key would otherwise be ignored."""
    for name, value in document.items():
        if name not in _HELP:
            raise unknown("key", name, _HELP, path)
        entries = value if name in _ENTRIES and isinstance(value, list) else []
        for key in (key for entry in entries if isinstance(entry, dict) for key in entry):
            if key not in _ENTRIES[name].__annotations__:
                raise unknown("key", key, _ENTRIES[name].__annotations__, f"{path}, [[{name}]]")
