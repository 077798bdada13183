"""A sweep's structure: which runs are one configuration, of which method, and with what settings."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from figures.errors import listing, notify, unknown
from figures.fields import Value, find_key, name_order, settings_label, typed_value
from figures.runs import BASE_METHOD, SETTINGS, Run, RunSet, grouped
from figures.sources.logs.averaged import AVERAGED
from figures.sources.logs.layout import vocabulary
from figures.sources.logs.layout.infer_method import UNNAMED, method_without_settings
from figures.sources.logs.layout.settings import comparable_settings, differing_keys

_ONLY_ONE = "default"  # the name of a configuration that nothing tells from another


@dataclass(frozen=True, eq=False)
class Configuration:
    """The runs of a method that differ only by seed, on any task."""

    method: str
    name: str
    settings: Mapping[str, Value]  # those that vary within the method, or were asked for

    @property
    def label(self) -> str:
        """What its runs have for a method."""
        return f"{self.method} {self.name}"

    @property
    def has_own_name(self) -> bool:
        """Such as an id, which says more than its settings do."""
        return self.name != (settings_label(self.settings.items()) or _ONLY_ONE)


def configurations_of(runs: Sequence[Run]) -> dict[str, Configuration]:
    """By label, of runs that are `as_configurations`. Methods keep their order."""
    found = []
    for label, (run, *_) in grouped(runs, lambda run: run.method).items():
        method, settings = str(run.value(BASE_METHOD)), json.loads(str(run.fields[SETTINGS]))
        found.append(Configuration(method, label.removeprefix(f"{method} "), settings))
    families = grouped(found, lambda one: one.method).values()
    return {one.label: one for own in families for one in sorted(own, key=lambda one: name_order(one.name))}


def by_method(runs: Sequence[Run]) -> list[Run]:
    """Runs that are `as_configurations`, each under its method's name."""
    return [replace(run, method=str(run.value(BASE_METHOD))) for run in runs]


@dataclass
class _Arm:
    """One configuration's runs on one task."""

    runs: list[Run]
    shared: dict[str, Value]  # the settings that all of them have
    origin: str  # what they were called

    @property
    def method(self) -> str:
        return str(self.runs[0].value(BASE_METHOD))

    @property
    def title(self) -> str:
        """The id that a column or a logger gives all of them; blank without one."""
        ids = [str(value) for key, value in self.shared.items() if vocabulary.names_configuration(key)]
        titles = {run.title for run in self.runs}
        return next(iter(ids), titles.pop() if len(titles) == 1 else "")


def as_configurations(
    runs: Sequence[Run], asked: Sequence[str] = (), naming: Collection[str] = (), *, is_a_sweep: bool = False
) -> list[Run]:
    """The runs, each with its configuration's label for a method. Doing it twice changes nothing.

    The `asked` fields are settings in any case. The `naming` ones were chosen to name the methods.
    """
    if all(SETTINGS in run.fields and run.method.startswith(f"{run.value(BASE_METHOD)} ") for run in runs):
        return list(runs)
    settings = {id(run): _candidates(run, asked) for run in runs}
    for key in asked:
        if not any(key in own for own in settings.values()):
            raise unknown("setting", key, RunSet(runs).field_names())
    pools = grouped(runs, lambda run: (run.method, run.task)).values()
    arms = [arm for pool in pools for arm in _arms(pool, settings, asked)]
    # Beside a method `acl`, the letters of `acl2` are a name, and no setting's.
    methods = {str(run.value(BASE_METHOD)) for run in runs}
    endings = {word for method in methods for word in re.findall(r"[A-Za-z]+$", method)} - set(asked)
    names = {*naming, *(word for word in endings if not vocabulary.names_amount(word))}
    spelled = [key for key in differing_keys([arm.shared for arm in arms]) if key not in names]

    # A name that has several values of a setting does not spell out any of them, except by chance.
    varying = {
        name: differing_keys([arm.shared for arm in own]) for name, own in grouped(arms, lambda arm: arm.method).items()
    }

    def method_of(arm: _Arm) -> str:
        values = {key: arm.shared[key] for key in spelled if key in arm.shared and key not in varying[arm.method]}
        return method_without_settings(arm.method, values, asked)

    families = _families(arms, method_of)
    if is_a_sweep and not naming and _are_one_sweep(families):
        notify(
            f"{listing(families, 4)} have one configuration each, so they are taken as configurations of one method. "
            "--method-key names the methods.",
            doubtful=False,
        )
        families = {UNNAMED: arms}
    marked = []
    for method, own in families.items():
        for configuration, members in _configurations(method, own, asked):
            stored = {BASE_METHOD: method, SETTINGS: json.dumps(configuration.settings, ensure_ascii=False)}
            for run in (run for arm in members for run in arm.runs):
                marked.append(
                    replace(run, method=configuration.label, fields=run.fields | stored, named_by=(SETTINGS,))
                )
    return marked


def _families(arms: Sequence[_Arm], method_of: Callable[[_Arm], str]) -> dict[str, list[_Arm]]:
    """Among `agent-0` to `agent-6`, one number may equal a setting by chance, and is still part of its name."""
    methods: dict[int, str] = {}
    for alike in grouped(arms, lambda arm: re.sub(r"\d+", "#", arm.method)).values():
        stems = [method_of(arm) for arm in alike]
        shortened = {arm.method for arm, stem in zip(alike, stems, strict=True) if stem != arm.method}
        by_chance = 2 * len(shortened) < len({arm.method for arm in alike})
        methods |= {id(arm): arm.method if by_chance else stem for arm, stem in zip(alike, stems, strict=True)}
    return grouped(arms, lambda arm: methods[id(arm)])


def _are_one_sweep(families: Mapping[str, Sequence[_Arm]]) -> bool:
    """Names such as `small` and `large`, where those of different algorithms would be a comparison."""
    one_each = all(len({arm.runs[0].task for arm in own}) == len(own) for own in families.values())
    return len(families) > 1 and one_each and len(set(map(vocabulary.algorithms_in, families))) == 1


def _candidates(run: Run, asked: Sequence[str]) -> dict[str, Value]:
    """A field that is asked for goes by that name, where `lr` stands for `optimizer.lr`."""
    own = comparable_settings(run)
    for key in (AVERAGED, SETTINGS):
        own.pop(key, None)
    for key in asked:
        own.pop(find_key(own, key) or key, None)
        value = run.asked_for(key)
        if value is None and key in run.summary:  # in a table of scores, any column of numbers reads as a metric
            value = typed_value(run.summary[key])
        if value is not None:
            own[key] = value
    return own


def _arms(pool: Sequence[Run], settings: Mapping[int, dict[str, Value]], asked: Sequence[str]) -> list[_Arm]:
    """The layout keeps configurations apart, but --method-key, --relabel or a pattern can pool them again."""
    differing = differing_keys([settings[id(run)] for run in pool])
    named = {key for run in pool for key in run.named_by}
    keys = [key for key in differing if key in asked or key in named or vocabulary.names_setting(key)]
    arms = []
    for alike in grouped(pool, lambda run: tuple(map(settings[id(run)].get, keys))).values():
        for origin, runs in _by_origin(alike).items():
            first, *others = (settings[id(run)] for run in runs)
            shared = {key: value for key, value in first.items() if all(one.get(key, value) == value for one in others)}
            arms.append(_Arm(runs, shared, origin))
    return arms


def _repeat_a_seed(runs: Sequence[Run]) -> bool:
    seeds = [run.seed for run in runs if run.seed]
    return len(set(seeds)) < len(seeds)


def _by_origin(runs: list[Run]) -> dict[str, list[Run]]:
    """Runs that repeat a seed are several configurations, if they had several names, or share ids across seeds."""
    if _repeat_a_seed(runs):
        by_name = grouped(runs, lambda run: run.former_method or run.method)
        if len(by_name) > 1:
            return by_name
        by_title = grouped(runs, lambda run: run.title)
        if 1 < len(by_title) < len(runs):
            return by_title
    return {runs[0].former_method or runs[0].method: runs}


def _is_a_setting(key: str, arms: Sequence[_Arm]) -> bool:
    """Of a key that differs between the arms. An id or a result differs too."""
    if vocabulary.names_the_run(key) or vocabulary.names_configuration(key):
        return False
    holders = [arm for arm in arms if key in arm.shared]
    first = holders[0].runs[0]
    if key in first.fields or key in first.named_by or vocabulary.names_setting(key):
        return True
    has_seeds = any(len(arm.runs) > 1 for arm in holders)
    if key in first.metrics:
        return has_seeds and not vocabulary.names_outcome(key)
    values = [arm.shared[key] for arm in holders]
    return has_seeds or len(set(values)) < len(values) or any(isinstance(value, float) for value in values)


def _configurations(method: str, arms: Sequence[_Arm], asked: Sequence[str]) -> list[tuple[Configuration, list[_Arm]]]:
    """Arms on different tasks are one configuration if they agree in all that varies within a task."""
    by_task = grouped(arms, lambda arm: arm.runs[0].task).values()
    varying = dict.fromkeys(key for own in by_task for key in differing_keys([arm.shared for arm in own]))
    keys = [*asked, *(key for key in varying if key not in asked and _is_a_setting(key, arms))]

    def values_of(arm: _Arm) -> tuple[Hashable, ...]:
        return tuple(map(arm.shared.get, keys))

    settings_suffice = all(len(set(map(values_of, own))) == len(own) for own in by_task)
    groups = list(grouped(arms, lambda arm: (values_of(arm), settings_suffice or arm.origin)).values())
    settings = [{key: first.shared[key] for key in keys if key in first.shared} for first, *_ in groups]
    labels = [settings_label(own.items()) or _ONLY_ONE for own in settings]
    origins = [first.origin.removeprefix(f"{method} ") for first, *_ in groups]
    titles = [own[0].title if len({arm.title for arm in own}) == 1 and len(groups) > 1 else "" for own in groups]
    numbered = [f"{number}" for number in range(1, len(groups) + 1)]
    names = next(own for own in (titles, labels, origins, numbered) if all(own) and len(set(own)) == len(groups))
    found = [Configuration(method, name, own) for name, own in zip(names, settings, strict=True)]
    return list(zip(found, groups, strict=True))
