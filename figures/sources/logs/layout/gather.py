"""Applying a layout, first step: which pieces are one run."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from figures.errors import listing, notify
from figures.runs import Run, grouped
from figures.sources.logs.formats import format_rank
from figures.sources.logs.layout.infer_metric import is_a_score
from figures.sources.logs.layout.model import UNNAMED_METRIC, Layout, Part
from figures.sources.logs.layout.patterns import compile_pattern
from figures.sources.logs.layout.tokens import without_extension
from figures.sources.logs.layout.vocabulary import EVALUATION_WORDS, is_made_of_metric_words, words_of
from figures.sources.logs.pieces import absorb, one_launch, resumed


class PartFinder:
    def __init__(self, parts: Sequence[Part]) -> None:
        self._by_depth: dict[int, list[tuple[Part, re.Pattern[str]]]] = {}
        for part in parts:
            whole = posixpath.join(part.folder, part.name)
            self._by_depth.setdefault(whole.count("/"), []).append((part, compile_pattern(whole, {})))

    def find(self, place: str) -> tuple[str, Part | None]:
        """The folder of the run that a place belongs to, and the rule that says so."""
        for part, regex in self._by_depth.get(place.count("/"), ()) if place else ():
            if regex.fullmatch(place):
                return "/".join(place.split("/")[: -1 - part.name.count("/")]), part
        return place, None


def evaluation_part(name: str) -> str:
    """The name, if it says that a log is of an evaluation, which explains why it differs from the training log."""
    return without_extension(name) if {*EVALUATION_WORDS, "val", "valid", "validation"} & set(words_of(name)) else ""


def with_parts(pieces: Sequence[Run], parts: Sequence[Part]) -> list[Run]:
    """Copies of the pieces, with each run's parts joined."""
    finder = PartFinder(parts)
    members: dict[tuple[str, str], list[tuple[Part | None, Run]]] = {}
    for piece in pieces:
        home, part = (piece.place, None) if piece.named else finder.find(piece.place)
        inner = piece.name.removeprefix(piece.place).lstrip("/")
        members.setdefault((home, inner), []).append((part, piece.copy()))
    runs = []
    for (home, inner), own in members.items():
        run = _joined(own) if any(part for part, _ in own) else own[0][1]
        run.name, run.place = "/".join(filter(None, [home, inner])), home
        runs.append(run)
    _share_configs(runs)
    return runs


def _share_configs(runs: Sequence[Run]) -> None:
    """`losses.npy` has the settings that the log of its folder's run states."""
    folders = {run.place: run for run in runs if run.config and run.name == run.place}
    for run in runs:
        folder, name = posixpath.split(run.place)
        if folder not in folders or run.config or run.name != run.place:
            continue
        if run.metrics == [UNNAMED_METRIC] and is_made_of_metric_words(without_extension(name)):
            run.config = dict(folders[folder].config)


def _joined(members: Sequence[tuple[Part | None, Run]]) -> Run:
    records = []
    for (part, _), launches in grouped(members, lambda member: (member[0], member[1].source)).items():
        run = one_launch([run for _, run in launches])
        if part and part.prefix:
            run.curves = {_prefixed(metric, part.prefix): curve for metric, curve in run.curves.items()}
            run.unread = tuple(_prefixed(metric, part.prefix) for metric in run.unread)
        if part:
            run.alias = "" if run.alias.startswith("..") else run.alias
        records.append((evaluation_part(part.name) if part else "", run))
    return absorbed_in_order(records)


def absorbed_in_order(records: Sequence[tuple[str, Run]]) -> Run:
    """One run from its records, each with its `evaluation_part`. The most exact record of training comes first."""

    def rank(record: tuple[str, Run]) -> tuple[object, ...]:
        part, run = record
        return not run.curves, bool(part), format_rank(run), not any(map(is_a_score, run.curves))

    (_, first), *others = sorted(records, key=rank)
    for part, other in others:
        absorb(first, other, part)
    return first


def _prefixed(metric: str, prefix: str) -> str:
    return metric if metric.startswith(f"{prefix}/") else f"{prefix}/{metric}"


def without_repeats(runs: Sequence[Run], layout: Layout) -> list[Run]:
    """Less what the layout skips, and with what it joins absorbed."""
    skipped = {skip.path for skip in layout.skips}
    kept = {run.name: run for run in runs if (run.place or ".") not in skipped and run.name not in skipped}
    for join in layout.joins:
        if join.path not in kept or join.run not in kept or join.path == join.run:
            continue
        if join.resumes:
            _resume(kept[join.run], kept.pop(join.path), join.offset)
        else:
            absorb(kept[join.run], kept.pop(join.path))
    if resumes := [f"{join.path} resumes {join.run}" for join in layout.joins if join.resumes and join.run in kept]:
        notify(f"Joined as one curve: {listing(resumes, 3)}.", doubtful=False)
    return list(kept.values())


def _resume(run: Run, later: Run, offset: float) -> None:
    """The run keeps the config that it started with."""
    config = later.config | run.config
    later.curves = {metric: curve.moved(lambda steps: steps + offset) for metric, curve in later.curves.items()}
    later.started = run.started
    resumed([run, later])
    run.config = config
