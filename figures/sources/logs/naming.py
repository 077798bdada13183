"""Reading a method, task and seed out of a run's path."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from figures.errors import FiguresError, unknown
from figures.sources.logs.columns import names_setting
from figures.sources.logs.merging import is_logger_folder

FIELDS = ("method", "task", "seed", "metric")
_EXTENSION = re.compile(r"(\.monitor)?\.(csv|tsv|txt|jsonl?|ndjson|parquet|npz|wandb)(\.gz)?$", re.IGNORECASE)
_GYM_ID = re.compile(
    r"(?:(?:ALE|MiniGrid|BabyAI|MiniWorld)[-_](?:[A-Za-z0-9]+-)*?)?[A-Z][A-Za-z0-9]*-v\d+|\b[a-z][a-z-]*-v\d+$"
)
_DMC = re.compile(
    r"(?<![a-z])(?:(?:dmc_)?(?:acrobot|ball_in_cup|cartpole|cheetah|dog|finger|fish|hopper|humanoid|pendulum|quadruped|"
    r"reacher|swimmer|walker)[-_](?:swingup|balance|catch|run|spin|turn|swim|hop|stand|walk|trot|easy|hard|swimmer\d+)"
    r"(?:[-_](?:easy|hard|sparse|back|backwards|front)(?![a-z]))?|atari_[a-z_]+[a-z])"
)
_NAMED_SEED = re.compile(r"(?<![a-z])seed[-_= ]?(\d+)", re.IGNORECASE)
_SEED = re.compile(r"(?:^|[-_.])s(\d+)(?![a-z0-9])|^(\d{1,9})$|__(\d+)__\d{9,}$", re.IGNORECASE)
_COUNTER = re.compile(
    r"^(?:version|run|trial|rep)[-_]?(\d+)$|[-_](?:run|trial|rep)[-_]?(\d+)$|(?<![a-z])[A-Z0-9]*_(\d{1,2})$"
)
_AMOUNT = re.compile(r"(?<![a-z])(?:depth|epochs|size|n?steps?|[kn])$", re.IGNORECASE)
_TIMESTAMP = re.compile(
    r"\d{4}[-_.]?\d\d[-_.]?\d\d[-_T]\d\d[-_:.]?\d\d(?:[-_:.]?\d\d)?|(?<!\d)\d{4,6}-\d{6}(?!\d)|(?<!\d)1\d{9}(?:\.\d+)?(?!\d)|"
    r"\d{4}([-.])\d\d\1\d\d(?!\d)|(?<![\d.])\d\d(?:[-_]\d\d){4,5}(?!\d)|^\d\d-\d\d-\d\d$|^\d{6}(?=_)|"
    r"^[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d_.*|^[0-9a-f]{32}$"
)
_FILLER = re.compile(r"(?:^|[-_,])(?:env|number_\d+|(?:env|env_id|task|game)=(?=_))(?=[-_]|$)|[{}]")
_ALGORITHM = re.compile(
    r"(?<![a-z])(a[23]c|c51|d?dqn|ddpg|dreamer\w*|drq\w*|fqf|impala|iqn|muzero|ppo|qrdqn|rainbow|redq|reinforce|sac|sarsa|"
    r"td3|tqc|trpo|q[-_]?learning|baseline|ours|random)(?![a-z])",
    re.IGNORECASE,
)


@dataclass
class Guess:
    words: list[str] = field(default_factory=list)  # what is left of each path component
    task: str = ""
    task_level: int | None = None  # of the folder that is named after the task alone
    seed: str = ""
    counter: str = ""  # numbered by a logger, and so not certainly a seed


def without_extension(name: str) -> str:
    return _EXTENSION.sub("", name)


def _take(pattern: re.Pattern[str], text: str) -> tuple[str, str]:
    match = pattern.search(text)
    if not match:
        return "", text
    return next(
        (group for group in match.groups() if group), match[0]
    ), f"{text[: match.start()]}_{text[match.end() :]}"


def guess(path: str, known_task: str = "") -> Guess:
    found, number = Guess(), ""
    for level, part in enumerate(path.split("/")):
        if re.fullmatch(r"(offline-)?run-\d{8}_\d{6}-.+|wandb|mlruns|tb|tensorboard", part):
            continue
        seed, text = _take(_NAMED_SEED if _NAMED_SEED.search(part) else _SEED, without_extension(part)[:300])
        text = _TIMESTAMP.sub("", text)
        own = re.compile(rf"(?<![A-Za-z0-9]){re.escape(known_task)}(?![A-Za-z0-9])") if known_task else None
        for pattern in filter(None, (own, _GYM_ID, _DMC)):
            task, rest = _take(pattern, text)
            # `ppo-v2` is spelled like a Gym id, and so may a second version of anything be.
            if pattern is own or (found.task in ("", task) and not _ALGORITHM.fullmatch(task.rpartition("-v")[0])):
                found.task, text = found.task or task, rest
        if not seed:
            numbered = found.task or _ALGORITHM.fullmatch(text.rpartition("_")[0].strip("_-"))
            counter = _COUNTER.search(text) or re.search(r"_-?(\d{1,2})$", text if numbered else "")
            before = text.rpartition("_")[0]
            counter = None if names_setting(before) or _AMOUNT.search(before) else counter
            found.counter = next(filter(None, counter.groups())) if counter else found.counter
            text = text[: counter.start()] + re.sub(r"[-_]?[a-z]*[-_]?\d+$", "", counter[0]) if counter else text
        if seed and number:  # a bare number above a seed is a setting, as in ppo/64/seed0
            found.words.append(number)
        found.seed, number = seed or found.seed, part if part.isdigit() else number
        if found.task == without_extension(part) and found.task_level is None:
            found.task_level = level
        word = re.sub(r"[-_ ]*_[-_ ]*", "_", _FILLER.sub("_", text)).strip("-_., ")
        if word and word.lower() not in (one.lower() for one in found.words):
            found.words.append(word)
    return found


def telling_words(guesses: Sequence[Guess], voting: Sequence[bool]) -> list[list[str]]:
    """Each run's words, less those that every voting run has and those that its next word repeats."""
    shared = set.intersection(
        *(set(one.words) for one, votes in zip(guesses, voting, strict=True) if votes or not any(voting))
    )
    own = [[word for word in one.words if word not in shared] for one in guesses]
    # Numbers alone say little, so they keep the word above them.
    own = [
        one.words[-len(words) - 1 :] if "".join(words).isdigit() else words
        for one, words in zip(guesses, own, strict=True)
    ]
    return [
        [w for at, w in enumerate(words) if not any(w.lower() in later.lower() for later in words[at + 1 :])]
        for words in own
    ]


def names_algorithm(word: str) -> bool:
    return _ALGORITHM.search(word) is not None


def compile_pattern(pattern: str, fields: Sequence[str] = FIELDS) -> re.Pattern[str]:
    pieces, seen = [], set()
    for piece in re.split(r"(\{[^{}]*\}|\*+)", pattern.strip("/")):
        name = piece[1:-1]
        if piece.startswith("*") or piece in ("{}", "{_}"):
            pieces.append(".*" if piece == "**" else "[^/]*")
        elif piece.startswith("{") and piece.endswith("}"):
            if name not in fields:
                raise unknown("pattern field", name, fields)
            pieces.append(
                f"(?P={name})" if name in seen else f"(?P<{name}>{'[0-9]+' if name == 'generation' else '[^/]+?'})"
            )
            seen.add(name)
        else:
            pieces.append(re.escape(piece))
    if not seen or len(pieces) > 25:
        raise FiguresError(f"The pattern {pattern!r} needs from 1 to 12 fields, such as {{{fields[0]}}}.")
    return re.compile("".join(pieces))


def match_pattern(pattern: str, names: Sequence[str], base: str) -> list[dict[str, str] | None]:
    """The fields of each name. The pattern is laid at one depth for all runs: the first at which it fits one whole."""
    regex = compile_pattern(pattern)
    above = [part for part in base.split("/") if part not in ("", ".", "..")]
    paths = [[*above, *filter(None, name.split("/"))] for name in names]

    def fit(parts: list[str], whole: bool) -> dict[str, str] | None:
        for end in range(len(parts), 0, -1):
            text = "/".join(parts[:end])
            if match := regex.fullmatch(without_extension(text)) or regex.fullmatch(text):
                return match.groupdict()
            last = guess(parts[end - 1])
            unmatched_seed = "seed" not in regex.groupindex and not last.words and not last.task
            if whole and not is_logger_folder(parts[end - 1]) and not unmatched_seed:
                break
        return None

    deepest = max(map(len, paths))
    shared = [depth for depth in range(len(above), deepest) if len({tuple(path[:depth]) for path in paths}) == 1]
    tries = [(depth, True) for depth in [*shared, *range(len(above) - 1, -1, -1)]]
    for depth, whole in tries + [(depth, False) for depth in range(len(above), deepest)]:
        if any(fit(path[depth:], whole) for path in paths):
            literal = re.search(r"[^/]", re.sub(r"\{[^{}]*\}|\*", "", pattern))
            # Literal text anchors a pattern, so it may also be looked for at other depths.
            depths = [depth, *range(deepest)] if literal else [depth]
            return [next(filter(None, (fit(path[at:], False) for at in depths)), None) for path in paths]
    return [None] * len(names)
