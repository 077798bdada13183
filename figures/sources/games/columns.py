"""The usual column names of a table of games."""

from __future__ import annotations

from collections.abc import Collection

# In the first two, the names say who moved first. In the others, the earlier column did.
NAMED_ORDER = (("first", "second"), ("winner", "loser"))
PLAYER_PAIRS = (
    *NAMED_ORDER,
    ("white", "black"),
    ("home", "away"),
    ("player", "opponent"),
    ("agent", "opponent"),
    ("a", "b"),
    ("p1", "p2"),
    *(
        (f"{noun}{first}", f"{noun}{second}")
        for noun in ("player", "agent", "engine", "model", "team", "bot")
        for first, second in (("1", "2"), ("_1", "_2"), ("0", "1"), ("_0", "_1"), ("_a", "_b"))
    ),
    ("white_player", "black_player"),
    ("first_player", "second_player"),
)


def _counts_of(*words: str) -> tuple[str, ...]:
    return tuple(form.format(word) for form in ("{}", "n_{}", "num_{}", "total_{}", "{}_count") for word in words)


OUTCOMES = {
    "result": ("result", "outcome", "winner", "score"),
    "wins": (*_counts_of("wins", "win", "won"), "w"),
    "draws": (*_counts_of("draws", "draw", "drawn", "ties", "tie", "tied"), "d"),
    "losses": (*_counts_of("losses", "loss", "lost"), "l"),
    "games": ("games", "n", "count", "total", "played", *_counts_of("games", "matches")[1:]),
}
ROLES = ("first", "second", *OUTCOMES)
PLAYER_NAMES = frozenset(name for pair in PLAYER_PAIRS for name in pair)
KNOWN = PLAYER_NAMES | {name for names in OUTCOMES.values() for name in names}


def score_names(player: str) -> list[str]:
    """What the column of one side's own points is called."""
    return [f"{player}_score", f"score_{player}", f"score{player[-1]}", f"score_{player[-1]}"]


def names_games(names: Collection[str]) -> bool:
    pair = next((pair for pair in PLAYER_PAIRS if set(pair) <= set(names)), None)
    told = any(name in OUTCOMES["result"] or name.endswith("wins") or name.startswith("wins") for name in names)
    told = told or (pair is not None and all(set(score_names(player)) & set(names) for player in pair))
    return pair is not None and told and not {"step", "panel"} & set(names)
