"""Which files and sub-folders are parts of the run above them."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from figures.runs import Run, grouped
from figures.sources.logs.layout.gather import evaluation_part
from figures.sources.logs.layout.infer_file_metrics import is_unnamed
from figures.sources.logs.layout.infer_metric import is_a_score
from figures.sources.logs.layout.model import Part
from figures.sources.logs.layout.patterns import escaped
from figures.sources.logs.layout.tokens import HASH, TIME, WORDLESS, Role, tokenise, without_extension
from figures.sources.logs.layout.vocabulary import (
    EVALUATION_WORDS,
    SPLITS,
    algorithms_in,
    is_log_name,
    is_log_word,
    is_storage_word,
    names_task,
    squeezed,
    words_of,
)

_LAUNCH_FOLDER = re.compile(r"[A-Za-z][A-Za-z0-9]*_\d+")  # Stable-Baselines3's PPO_1
_PRINTED_LOGS = ("debug.log", "stdout.log", "stdout.txt", "console.log")  # a folder `debug` would be a try
_STAMPED_FOLDER = re.compile(rf"{HASH}|(?=[A-Z])(?:{TIME})_.*")


class _Claim(NamedTuple):
    """That a place is part of the run in the folder `home`."""

    home: str
    place: str
    reason: str
    prefix: str = ""  # for its metrics, where its name is no usual split's

    @property
    def relative(self) -> str:
        return self.place.removeprefix(self.home).lstrip("/")


def infer_parts(pieces: Sequence[Run], roots: Collection[str]) -> tuple[Part, ...]:
    """`roots` are the paths that the user named, which are never parts."""
    places = grouped((piece for piece in pieces if not piece.named), lambda piece: piece.place)
    folder = _Folder(places, roots)
    claims = {place: claim for place in places if (claim := folder.by_name(place))}
    homes: dict[str, set[str]] = {}
    for place, own in places.items():
        home = claims[place].home if place in claims else place
        homes.setdefault(home, set()).update(source for piece in own for source in piece.source.split("+"))
    claims |= folder.by_nesting(homes, claims)
    claims |= folder.below_seeds(claims)
    claims |= folder.by_metrics(claims)
    return _rules(folder, claims)


class _Folder:
    def __init__(self, places: dict[str, list[Run]], roots: Collection[str]) -> None:
        self.places, self.roots = places, roots
        self.children: dict[str, set[str]] = {}
        for place in places:
            while place:
                place, name = posixpath.split(place)
                self.children.setdefault(place, set()).add(name)
        self.folders_with = Counter(name for names in self.children.values() for name in names)
        self._lookalikes: dict[str, dict[str, list[str]]] = {}

    def by_name(self, place: str) -> _Claim | None:
        """Levels such as `tb`, `eval_logs` and `progress.csv` say what kind of log follows, and not whose."""
        home = place
        while home and home not in self.roots and self._names_a_log(home, self.places[place]):
            home = posixpath.dirname(home)
        return _Claim(home, place, "its name says what kind of log it is, not whose") if home != place else None

    def _names_a_log(self, path: str, pieces: Sequence[Run]) -> bool:
        parent, name = posixpath.split(path)
        stem = without_extension(name)
        if stem != name and any(map(is_unnamed, pieces)):
            return False  # the name is all that says what its numbers are
        if stem != name and self._has_rows_of_its_own(path):
            return False
        if name in _PRINTED_LOGS or (_is_a_seeded_evaluation(name) and _names_a_seed(parent)):
            return True
        if stem != name and (self._adds_metrics_to_a_seed(path, pieces) or self._is_a_seeds_side_file(path)):
            return True
        own_metric = stem != name and len(pieces) == 1 and self._is_named_after_its_metrics(name, pieces[0])
        if not own_metric and (not is_log_name(stem) or stem[-1].isdigit() or self._has_numbered_twin(parent, name)):
            return False
        if stem != name and self._is_one_of_several_variants(path):
            return False
        siblings = self.children[parent] - {name}
        if stem == name and not all(map(is_storage_word, words_of(stem))):
            # A folder called `test` beside one called `ppo`, with the same metrics, is a run like it.
            return not any(self._is_a_peer(posixpath.join(parent, other), pieces) for other in siblings)
        return True

    def _is_one_of_several_variants(self, path: str) -> bool:
        """As `log.csv` and `log_monitor.csv` are beside `log_faulty.csv`, if all three have the same columns."""
        kind = self._kind_of(path)
        return self._kinds[kind, True] > 1 and self._kinds[kind, False] > 0

    @cached_property
    def _kinds(self) -> Counter[tuple[tuple[str, ...], bool]]:
        """How many files of each kind are named as logs are, and how many are not."""
        return Counter(
            (self._kind_of(place), is_log_name(without_extension(posixpath.basename(place))))
            for place in filter(None, self.places)
        )

    def _kind_of(self, path: str) -> tuple[str, ...]:
        """A file's folder, its first word and its metrics."""
        parent, name = posixpath.split(path)
        pieces = self.places.get(path)
        return parent, *words_of(name)[:1], *(pieces[0].metrics if pieces else ())

    def _has_rows_of_its_own(self, path: str) -> bool:
        """Parts are matched by their runs' names, so rows that only have numbers fit only a table of the same rows."""
        return (
            len(_numbered_rows(self.places.get(path, []))) > 1 and posixpath.dirname(path) in self._with_unlike_tables
        )

    @cached_property
    def _with_unlike_tables(self) -> set[str]:
        tables = grouped((place for place, own in self.places.items() if len(own) > 1), posixpath.dirname)
        return {folder for folder, own in tables.items() if len({_numbered_rows(self.places[one]) for one in own}) > 1}

    def _adds_metrics_to_a_seed(self, path: str, pieces: Sequence[Run]) -> bool:
        """As `metrics_reeval.csv` does beside `metrics.csv`. Rivals in one seed's folder would log the same things."""
        parent, name = posixpath.split(path)
        stem = without_extension(name)
        if not _names_a_seed(posixpath.basename(parent)) or not any(map(is_log_word, words_of(stem))):
            return False
        if algorithms_in(stem) or any(token.role is not Role.WORD for token in tokenise(stem)):
            return False
        siblings = [self.places.get(posixpath.join(parent, other)) for other in self.children[parent] - {name}]
        own = set(pieces[0].metrics)
        shared = [len(own & set(other[0].metrics)) for other in siblings if other]
        return bool(shared) and 2 * max(shared) <= len(own)

    def _is_a_seeds_side_file(self, path: str) -> bool:
        """As `timings.jsonl` is beside `metrics.json`: several seeds' folders have one, and none holds a score."""
        parent, name = posixpath.split(path)
        if self.folders_with[name] < 2 or not _names_a_seed(posixpath.basename(parent)) or algorithms_in(name):
            return False
        logs = (other for other in self.children[parent] if is_log_name(without_extension(other)))
        places = (parent, *(posixpath.join(parent, log) for log in logs))  # a known logger's place is its folder
        lone_runs = (own[0] for place in places if len(own := self.places.get(place, [])) == 1)
        return name not in self._scored_files and any(any(map(is_a_score, run.curve_metrics)) for run in lone_runs)

    @cached_property
    def _scored_files(self) -> set[str]:
        scored = (place for place, own in self.places.items() if any(any(map(is_a_score, run.metrics)) for run in own))
        return set(map(posixpath.basename, scored))

    def _is_named_after_its_metrics(self, name: str, piece: Run) -> bool:
        """As `td_error_log.csv` is, in several runs' folders."""
        stem = without_extension(name)
        own = {word for metric in piece.metrics for word in words_of(metric)}
        spelled = all(word in own or is_log_word(word) for word in words_of(stem)) and not re.search(r"\d", stem)
        return piece.metrics == [stem] or (spelled and self.folders_with[name] > 1 and not algorithms_in(stem))

    def _has_numbered_twin(self, parent: str, name: str) -> bool:
        """As `train` has in `train2`, and `log_1_eval` in `log_2_eval`."""
        if parent not in self._lookalikes:
            self._lookalikes[parent] = grouped(self.children[parent], _without_numbers)
        return len(self._lookalikes[parent][_without_numbers(name)]) > 1

    def _is_a_peer(self, path: str, pieces: Sequence[Run]) -> bool:
        name = posixpath.basename(path)
        if path not in self.places or is_log_name(without_extension(name)) or _LAUNCH_FOLDER.fullmatch(name):
            return False
        other = self.places[path][0]
        return other.source == pieces[0].source and bool(set(other.metrics) & set(pieces[0].metrics))

    def by_nesting(self, homes: dict[str, set[str]], claims: dict[str, _Claim]) -> dict[str, _Claim]:
        """Inside a run's folder, a second logger makes folders of its own."""
        nested = []
        for place, pieces in self.places.items():
            own = claims[place].home if place in claims else place
            home = posixpath.dirname(own)
            while home and home not in homes:
                home = posixpath.dirname(home)
            if any(map(is_unnamed, pieces)):
                continue
            if own and home in homes and pieces[0].source not in homes[home] and own not in self.roots:
                claim = _Claim(home, place, "a second logger made it inside the run's folder")
                if all(_is_automatic(level, home) for level in claim.relative.split("/")):
                    nested.append(claim)
        accepted: dict[str, _Claim] = {}
        for own_claims in grouped(nested, lambda claim: (claim.home, self.places[claim.place][0].source)).values():
            launches = len({_with_stars(claim.relative) for claim in own_claims}) == 1
            if len(own_claims) == 1 or (launches and _names_a_seed(own_claims[0].home)):
                accepted |= {claim.place: claim for claim in own_claims}
        return accepted

    def below_seeds(self, claims: dict[str, _Claim]) -> dict[str, _Claim]:
        """A folder such as `sample`, in several seeds' folders that have logs of their own, measures each again."""
        found = []
        for place in (place for place in self.places if place not in claims and place not in self.roots):
            home, name = posixpath.split(place)
            is_a_plain_word = name.isalpha() and not algorithms_in(name) and not names_task(name)
            if is_a_plain_word and home in self.places and _names_a_seed(posixpath.basename(home)):
                found.append(_Claim(home, place, "it lies in one seed's folder, beside that run's own log", name))
        by_name = grouped(found, lambda claim: claim.prefix)
        return {claim.place: claim for own in by_name.values() if len(own) > 1 for claim in own}

    def by_metrics(self, claims: dict[str, _Claim]) -> dict[str, _Claim]:
        """A tracker exports a file for each chart. All name the same runs, and no two hold the same metric."""
        exports = [
            place
            for place, pieces in self.places.items()
            if place not in claims and len(pieces) > 1 and all(piece.title and piece.curves for piece in pieces)
        ]
        reason = "the files beside it hold other metrics of the same runs"
        found: dict[str, _Claim] = {}
        for home, files in grouped(exports, posixpath.dirname).items():
            titles = [{piece.title for piece in self.places[file]} for file in files]
            metrics = [{name for piece in self.places[file] for name in piece.metrics} for file in files]
            are_apart = len(files) > 1 and sum(map(len, metrics)) == len(set().union(*metrics))
            if are_apart and len(set.intersection(*titles)) > 1 and not any(map(_names_a_task, files)):
                found |= {file: _Claim(home, file, reason) for file in files}
        return found


def _is_a_seeded_evaluation(name: str) -> bool:
    """Inside a seed's folder, `eval_seed3.csv` evaluates that run on other episodes."""
    words = set(words_of(without_extension(name)))
    return "seed" in words and not words.isdisjoint(EVALUATION_WORDS) and all(map(is_log_word, words - {"seed"}))


def _without_numbers(name: str) -> str:
    return re.sub(r"\d+", "#", re.sub(r"[-_ ]?\d+$", "", without_extension(name)))


def _is_automatic(level: str, home: str) -> bool:
    stem = without_extension(level)
    repeats_the_run = len(stem) > 2 and squeezed(stem) in squeezed(home)
    numbered = _LAUNCH_FOLDER.fullmatch(level) and not WORDLESS.fullmatch(level)
    return bool(repeats_the_run or numbered or is_log_name(stem) or _STAMPED_FOLDER.fullmatch(level))


def _numbered_rows(pieces: Sequence[Run]) -> tuple[object, ...]:
    return tuple((piece.method, piece.task, *piece.fields.items()) for piece in pieces if piece.seed_is_a_row)


def _names_a_seed(path: str) -> bool:
    return any(token.role is Role.SEED for token in tokenise(path))


def _names_a_task(file: str) -> bool:
    return any(token.role is Role.TASK for token in tokenise(posixpath.basename(file)))


def _with_stars(relative: str) -> str:
    levels = []
    for level in relative.split("/"):
        if _STAMPED_FOLDER.fullmatch(level):
            levels.append(re.sub(r"^((?:offline-)?run-)?.*", r"\1*", level, count=1))
        elif _LAUNCH_FOLDER.fullmatch(level):
            levels.append(level.rpartition("_")[0] + "_*")
        else:
            levels.append(escaped(level))
    return "/".join(levels)


def _rules(folder: _Folder, claims: dict[str, _Claim]) -> tuple[Part, ...]:
    """One rule for all folders of a depth, unless it would take a run for a part."""
    shared_homes = {home for home, own in grouped(claims.values(), lambda one: one.home).items() if len(own) > 1}
    unclaimed = [place.split("/") for place in folder.places if place not in claims and place]
    others = grouped(unclaimed, len)
    parts = []
    for (depth, name), own in grouped(
        claims.values(), lambda one: (_depth(one.home), _with_stars(one.relative))
    ).items():
        alone = not any(claim.home in shared_homes or claim.home in folder.places for claim in own)
        if alone and not _is_plain(own[0].relative):
            continue  # the run keeps its own name
        spared = [
            levels
            for levels in others.get(depth + name.count("/") + 1, ())
            if _with_stars("/".join(levels[depth:])) == name and not _names_a_seed("/".join(levels[:depth]))
        ]
        homes = dict.fromkeys(escaped(claim.home) for claim in own) if spared else ["/".join("*" * depth)]
        parts += [Part(home, name, own[0].prefix or _prefix(folder, own), own[0].reason) for home in homes]
    return tuple(parts)


def _depth(path: str) -> int:
    return path.count("/") + 1 if path else 0


def _is_plain(relative: str) -> bool:
    """A table with a name such as `progress.csv`, or a folder such as `eval`, always stands for the folder above."""
    stem = without_extension(relative)
    if stem == relative:
        return SPLITS.fullmatch(stem) is not None
    return "/" not in stem and stem.isalpha()


def _evaluates_other_seeds(folder: _Folder, claim: _Claim) -> bool:
    """As `eval_results.csv` may beside `training.csv`. Under one metric's name, their seeds would be averaged."""
    parent, name = posixpath.split(claim.place)
    if not evaluation_part(name) or SPLITS.fullmatch(without_extension(name)):
        return False
    evaluated = folder.places[claim.place]
    seeds, metrics = {run.seed for run in evaluated}, set(evaluated[0].metrics)
    siblings = (other for other in folder.children[parent] if is_log_name(without_extension(other)))
    trained = (folder.places.get(posixpath.join(parent, other)) for other in siblings if not evaluation_part(other))
    return any(
        own and seeds.isdisjoint(run.seed for run in own) and not metrics.isdisjoint(own[0].metrics) for own in trained
    )


def _prefix(folder: _Folder, claims: Sequence[_Claim]) -> str:
    """A folder called `eval` prefixes its metrics. So does `eval.csv`, where `train.csv` stands beside it."""
    *folders, last = claims[0].relative.split("/")
    stem = without_extension(last)
    if _is_a_seeded_evaluation(last) or any(_evaluates_other_seeds(folder, claim) for claim in claims):
        return stem
    splits = [name for name in (*folders, last) if SPLITS.fullmatch(name)]
    if splits or not SPLITS.fullmatch(stem):
        return splits[0] if splits else ""
    siblings = (name for claim in claims for name in folder.children[posixpath.dirname(claim.place)] - {last})
    return stem.lower() if any(SPLITS.fullmatch(without_extension(name)) and "." in name for name in siblings) else ""
