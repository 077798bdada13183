"""Applying a layout, second step: each run's method, task, seed and settings."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import TypeVar

from figures.errors import FiguresError, collecting, listing, merged, notify, repeat
from figures.fields import NONE, Value, find_key, notice_spellings, settings_label, task_spelling_key, typed_value
from figures.runs import BASE_METHOD, NO_TASK, ROLES, Run, grouped
from figures.sources.logs.averaged import metric_of
from figures.sources.logs.layout.episodes import average_into_the_first, is_a_matrix_line, share_their_steps
from figures.sources.logs.layout.fitting import Fields, match_anywhere
from figures.sources.logs.layout.gather import evaluation_part
from figures.sources.logs.layout.model import (
    PATH_NAME,
    RUN_FOLDER,
    TABLED_SCORE,
    UNNAMED_METRIC,
    VAGUE_METRICS,
    Family,
    Layout,
    Variants,
)
from figures.sources.logs.layout.patterns import LOOSE_FIELDS, Matcher, path_name
from figures.sources.logs.layout.settings import spellings
from figures.sources.logs.layout.tokens import STAMP, without_extension
from figures.sources.logs.layout.vocabulary import lacks_its_point

T = TypeVar("T")
ROOT = "."
_NUMBER = r"\d+(?:\.\d+)?(?:e-?\d+)?"
SETTING_VALUE = rf"(?:=(-?{_NUMBER}(?![A-Za-z])|[^-_,/ ]+)|[-_]?({_NUMBER})(?![A-Za-z\d]))"
_NAME_FIELD = re.compile(r"method\d+")


@dataclass(eq=False)
class Placed:
    """A run, with what its path says of it."""

    run: Run
    address: str
    method_from: str = ""  # pattern, column, config or path
    family: Family | None = None
    path_name: str = ""
    path_seed: str = ""
    launch: str = ""  # its ids, times and counters
    has_stamp: bool = False  # its path has an id or a time
    is_only_counted: bool = False  # it has no seed, or only a count of launches, as in version_3
    shares_path: bool = False  # with runs of another method, as in a table

    def label_with(self, method: str, name: str) -> str:
        """A path's name stands by itself if it holds the method's, unless it names other methods' runs too."""
        stands_alone = not method or (method.lower() in name.lower() and not self.shares_path)
        return name if stands_alone else f"{method}/{name}"

    def field(self, name: str) -> Value | None:
        if name == PATH_NAME:
            return self.path_name
        if name == RUN_FOLDER:
            return without_extension(posixpath.basename(self.run.name))
        return self.run.value(name)


def address_of(run: Run) -> str:
    """The path that names a run: its place, continued or corrected by its alias."""
    levels = posixpath.normpath(posixpath.join(run.place, run.alias.lstrip("/"))).split("/")
    return "/".join(level for level in levels if level != "..") or ROOT


def config_name(config: Mapping[str, object], keys: Sequence[str], *, nested: bool = False) -> str:
    """The value of the first of these keys that has a plain one. `a+b` stands for both."""
    for key in keys:
        found = [find_key(config, one) if nested else one for one in key.split("+")]
        values = [config.get(name) if name else None for name in found]
        if all(map(_is_a_name, values)):
            return "-".join(value if isinstance(value, str) else str(typed_value(value)) for value in values)
    return ""


def _is_a_name(value: object) -> bool:
    if isinstance(value, str):
        return value not in ("", NONE) and "${" not in value
    return isinstance(value, int | float) and not isinstance(value, bool)


def with_stated_names(runs: Sequence[Run], layout: Layout, base: str) -> list[Placed]:
    """What the user's pattern, a column or a config says, in that order. `base` is what the runs' names are below."""
    for run in filter(_is_named_after_its_launch, runs):
        run.method = ""
    placed = [Placed(run, address_of(run), "column" if run.method else "") for run in runs]
    if layout.pattern and placed:
        lines = [one for one in placed if is_a_matrix_line(one.run)]  # before `{metric}` names their numbers
        _apply_pattern(placed, layout.pattern, base)
        with collecting() as notices:
            placed = _with_one_run_a_seed(placed, lines)
        repeat(merged(notices))
    for one in placed:
        run = one.run
        if not run.method and (method := config_name(run.config, layout.method_from)):
            run.method, one.method_from = method, "config"
        run.task = run.task or config_name(run.config, layout.task_from)
        run.seed = run.seed or config_name(run.config, layout.seed_from, nested=True)
    return placed


def _is_named_after_its_launch(run: Run) -> bool:
    """A `method` that only repeats its file's name, time and all, names the run. Its path says the rest."""
    is_the_files = run.method == without_extension(posixpath.basename(run.place))
    return is_the_files and not run.named and STAMP.search(run.method) is not None


def _apply_pattern(placed: Sequence[Placed], pattern: str, base: str) -> None:
    """Of shapes that `|` parts, the first that fits a path names its run."""
    is_literal = any("|" in name for name in (base, *(one.address for one in placed)))
    missed = list(placed)
    for shape in [pattern] if is_literal else pattern.split("|"):
        matches = _matches(missed, shape, base) if missed else []
        if not any(matches):
            raise _unfitting(shape, missed, base, is_the_first=len(missed) == len(placed))
        for one, values in zip(missed, matches, strict=True):
            if values is not None:
                _take_stated(one, shape, values)
        missed = [one for one, values in zip(missed, matches, strict=True) if values is None]
    for one in missed:
        one.run.note("inferred", "--pattern does not fit, so the method, task and seed are inferred")
    if "{metric}" in pattern:
        unfitted = set(missed)
        _notice_several_metrics(one.run for one in placed if one not in unfitted)
    if "{seed}" in pattern:
        _notice_seeds_with_words({one.run.seed for one in placed})


def _notice_several_metrics(runs: Iterable[Run]) -> None:
    if wide := next((run for run in runs if len(run.metrics) > 1), None):
        notify(
            f"{{metric}} in --pattern cannot name the several metrics of {wide.name}: {listing(wide.metrics, 3)}. "
            "If those are methods, add --column others=method.",
            doubtful=False,
        )


def _notice_seeds_with_words(seeds: Set[str]) -> None:
    worded = (seed for seed in seeds if (match := re.match(r"(\d+)[-_][A-Za-z]", seed)) and match[1] in seeds)
    if found := sorted(worded):
        notify(
            f"--pattern takes {listing(found, 3)} for seeds, beside the same numbers alone. If they are other logs of "
            "those runs, put a shape that ends in their last words first, as in '{method}_{seed}_eval|{method}_{seed}'."
        )


def _matches(placed: Sequence[Placed], pattern: str, base: str) -> list[Fields | None]:
    matches = match_anywhere(pattern, [one.run.name for one in placed], base)
    if not any(matches):
        matches = match_anywhere(pattern, [one.address for one in placed], base)
    folders, _, file = pattern.rpartition("/")
    names_a_log = file == "*" or ("{" not in file and without_extension(file) != file)
    if not any(matches) and "{" in folders and names_a_log:
        # A run that is a folder is named without its log's own name.
        matches = match_anywhere(folders, [one.run.name for one in placed], base)
    return matches


def _unfitting(shape: str, missed: Sequence[Placed], base: str, *, is_the_first: bool) -> FiguresError:
    names = listing((one.run.name or base for one in missed), 3)
    if is_the_first:
        return FiguresError(f"--pattern {shape!r} fits none of the runs' paths, such as {names}. Correct it.")
    if missed:
        return FiguresError(f"In --pattern, {shape!r} fits none of the remaining paths, such as {names}. Correct it.")
    return FiguresError(f"In --pattern, no path is left for {shape!r}. Put the more exact shape first.")


def _take_stated(one: Placed, pattern: str, values: Fields) -> None:
    if "method" in values or any(map(_NAME_FIELD.fullmatch, values)):
        values["method"], one.method_from = path_name(pattern, values), "pattern"
    for role in ROLES:
        setattr(one.run, role, values.get(role) or getattr(one.run, role))
    for name in (name for name, text in values.items() if lacks_its_point(name, text)):
        notify(
            f"--pattern reads {{{name}}} as a whole number, although its leading zero suggests a decimal with no point. "
            "To give the true values, keep it in {method} and list them with --fields FILE."
        )
    _take_fields(one.run, values)


def _with_one_run_a_seed(placed: Sequence[Placed], lines: Sequence[Placed]) -> list[Placed]:
    absorbed: set[Placed] = set()
    for own in grouped(lines, lambda one: (one.run.place, one.run.seed)).values():
        runs = [one.run for one in own]
        if len(runs) > 1 and share_their_steps(runs):
            average_into_the_first(runs)
            absorbed.update(own[1:])
    return [one for one in placed if one not in absorbed]


def _take_fields(run: Run, values: Mapping[str, str]) -> None:
    for name, text in values.items():
        if name == "metric":
            if run.curves:
                run.curves = _under_the_name(run.curves, text)
            else:
                run.summary = _under_the_name(run.summary, text)
        elif name not in (*ROLES, *LOOSE_FIELDS, "run") and not _NAME_FIELD.fullmatch(name):
            run.fields[name] = typed_value(text)


def _under_the_name(results: dict[str, T], metric: str) -> dict[str, T]:
    """A file's one metric, with its stated spread. Several keep their own names."""
    old, *others = set(map(metric_of, results)) or {""}
    return results if others else {metric + name.removeprefix(old): value for name, value in results.items()}


def with_path_names(placed: Sequence[Placed], layout: Layout) -> list[Placed]:
    """Fill in from each path what is not yet stated. A run that no pattern covers has no family."""
    matcher = Matcher(_with_evaluations_apart(layout.paths), layout.methods, layout.tasks)
    for address, members in grouped(placed, lambda one: one.address).items():
        if found := matcher.match(address):
            is_shared = len({one.run.method for one in members}) > 1
            for one in members:
                one.shares_path = is_shared
                _take_path(one, *found)
    return list(placed)


def _with_evaluations_apart(families: Sequence[Family]) -> list[Family]:
    """Beside `rewards.txt`, the metric of `test/rewards.txt` is `test/rewards`."""
    of_training = {family.metric for family in families if not evaluation_part(family.part)} - {""}
    apart = []
    for family in families:
        folder = next(filter(evaluation_part, family.part.split("/")), "")
        is_twin = folder and family.metric in of_training
        apart.append(replace(family, metric=f"{folder}/{family.metric}") if is_twin else family)
    return apart


def respell(placed: Sequence[Placed], layout: Layout) -> None:
    renamed = {}
    for role, names in (("method", layout.method_names), ("task", layout.task_names)):
        for run in (one.run for one in placed if not one.run.named):
            if (old := getattr(run, role)) in names:
                renamed[old] = names[old]
                setattr(run, role, names[old])
    if joined := {old: new for old, new in renamed.items() if task_spelling_key(old) == task_spelling_key(new)}:
        notice_spellings(joined)
    for one in placed:
        one.run.task = one.run.task or NO_TASK


def _take_path(one: Placed, family: Family, values: Mapping[str, str]) -> None:
    run = one.run
    one.family = family
    one.path_name = path_name(family.pattern, values) or family.method
    one.path_seed = values.get("seed", family.seed)
    one.launch = " ".join(values.get(name, "") for name in ("run", *LOOSE_FIELDS))
    one.has_stamp = any(name in values for name in LOOSE_FIELDS)
    if not run.method:
        run.method, one.method_from = one.path_name, "path"
    run.task = run.task or values.get("task", family.task)
    if not run.seed:
        run.seed = one.path_seed or _count_outside_its_name(one, values.get("run", ""))
        one.is_only_counted = not one.path_seed
    _take_fields(run, values)
    if family.metric and len(run.metrics) == 1 and run.metrics[0] in (UNNAMED_METRIC, TABLED_SCORE, *VAGUE_METRICS):
        _take_fields(run, {"metric": family.metric})


def _count_outside_its_name(one: Placed, count: str) -> str:
    """A number that the user's pattern has put in the method's name counts no repeats."""
    if one.method_from != "pattern" or not count:
        return count
    in_the_path, in_the_name = (re.findall(r"\d+", text).count(count) for text in (one.address, one.run.method))
    return count if in_the_path > in_the_name else ""


def name_variants(placed: Sequence[Placed], variants: Sequence[Variants], names: Mapping[str, str]) -> None:
    """A variant's label is made last, from its fields. Each entry refines the labels of those before it."""
    by_method = grouped(placed, lambda one: one.run.method)
    for entry in variants:
        members = [one for one in by_method.pop(entry.method, []) if not one.run.named]
        written = {key: spellings([one.run for one in members], key) for key in entry.fields}
        for one in members:
            label = _variant_label(one, entry, written)
            label = names.get(label, label)
            if label != entry.method:
                one.run.fields.setdefault(BASE_METHOD, entry.method)
                one.run.named_by = (*one.run.named_by, *entry.fields)
            one.run.method = label
            by_method.setdefault(label, []).append(one)


def _variant_label(one: Placed, entry: Variants, written: Mapping[str, Mapping[Value, str]]) -> str:
    label = "" if entry.replace else entry.method
    settings: list[tuple[str, Value]] = []
    endings = [key.rpartition(".")[2] for key in entry.fields]
    for key, ending in zip(entry.fields, endings, strict=True):
        value = one.field(key)
        if value is None or value == "":
            continue
        if key in (PATH_NAME, RUN_FOLDER):
            label = one.label_with(label, str(value))
        else:
            in_full = key in one.run.fields or endings.count(ending) > 1
            settings.append((key if in_full else ending, written[key].get(value, value)))
    return f"{label} {settings_label(settings)}".strip() or entry.method


def take_path_settings(placed: Sequence[Placed], words: Sequence[str]) -> None:
    """`lr0.1`, `hidden_64` and `optimiser=adam` in a path are fields too, unless a config has them."""
    for word in words:
        regex = re.compile(rf"(?<![A-Za-z]){re.escape(word)}{SETTING_VALUE}")
        for one in placed:
            match = regex.search(without_extension(one.address))
            if match and one.run.value(word) is None and not lacks_its_point(word, match[1] or match[2]):
                one.run.fields[word] = typed_value(match[1] or match[2])
