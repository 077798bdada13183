"""The usual names of a table's columns."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection

from figures.sources.header import Header, find_header, fold, head_text, heads_data


def _also_as_names(words: str) -> str:
    return " ".join([words, *(f"{word}{gap}name" for word in words.split() for gap in ("_", ""))])


_STEPS = (
    "step steps timestep timesteps time_step time_steps env_step env_steps environment_steps global_step total_steps "
    "total_timesteps total_env_steps num_steps num_timesteps frame frames total_frames"
)
_ROUNDS = "iteration iter itr epoch update episode episodes x"
# Such as TotalEnvSteps, TimestepsSoFar and train/steps, but not max_steps or episode_steps.
_OTHER_STEPS = re.compile(
    r"(?:(?:total|num|env|environment|global|train|trainer|training|actor|agent|cumulative|time|misc|expl|exploration)_?){0,4}"
    r"(?:steps?|frames|interacts|interactions)(?:_?(?:so_?far|total|sampled|count))?"
)
USUAL = {
    role: tuple(names.split())
    for role, names in {
        "method": _also_as_names("method algorithm algo alg agent variant model exp_name experiment"),
        "task": _also_as_names("task env env_id envid environment game env_key"),
        "seed": "seed random_seed trial rep repeat replicate",
        "run": "run run_id run_name",
        "metric": "metric tag key variable",
        "value": "value val y",
        "step": f"{_STEPS} {_ROUNDS}",
        "wall_time": "wall_time walltime timestamp",
    }.items()
}
IDENTITY = ("method", "task", "seed", "run")
SCORES = (
    "score",
    "return",
    "reward",
    "final_score",
    "final_return",
    "mean_return",
    "mean_reward",
    "gamescore",
    "value",
    "result",
)
_OUTCOMES = frozenset({*SCORES, "loss", "success", "accuracy", "acc", "runtime", "time", "length", "error"})
_SETTING = re.compile(
    r"(?:^|_)(?:lr|learning_rate|batch|bs|gamma|tau|clip|coef|decay|dropout|dim|envs|heads|hidden|horizon|layers?|seeds|"
    r"units|utd|width|workers|(?:batch|buffer|hidden|model)_size|(?:replay|utd)_ratio)$"
)
KNOWN = frozenset({*SCORES, *(name for names in USUAL.values() for name in names)})


def names_setting(name: str, *, alone: bool = False) -> bool:
    """`actor_lr` ends in a setting's name; `lr` is one `alone`."""
    return (_SETTING.fullmatch if alone else _SETTING.search)(fold(name)) is not None


def names_outcome(name: str) -> bool:
    return bool(set(fold(name).split("_")) & _OUTCOMES)


def counts_steps(name: str) -> bool:
    return name in _STEPS.split() or _OTHER_STEPS.fullmatch(name) is not None


def step_names(names: Collection[str]) -> list[str]:
    """Those of these folded names that could be the step, likeliest first."""
    ranked = [*_STEPS.split(), *sorted(filter(_OTHER_STEPS.fullmatch, names)), *_ROUNDS.split()]
    return [name for name in dict.fromkeys(ranked) if name in names]


@functools.lru_cache(maxsize=4)
def header_of(head: bytes) -> Header | None:
    text = head_text(head)
    header = None if "\0\0" in text[:500] or text.lstrip()[:1] in ("{", "[", "") else find_header(text, KNOWN)
    # A first row can be longer than the head.
    return header if header and (heads_data(text, header) or text.count("\n") == 1 == header.line + 1) else None


def folded_names(head: bytes) -> frozenset[str]:
    header = header_of(head)
    return header.folded if header else frozenset()


# A table with one of these columns holds several runs or metrics, whichever trainer its other columns come from.
NAMING = frozenset(name for role in (*IDENTITY, "metric") for name in USUAL[role])
