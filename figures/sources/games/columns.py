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
        for first, second in (("1", "2"), ("_1", "_2"), ("_a", "_b"))
    ),
    ("white_player", "black_player"),
    ("first_player", "second_player"),
)
OUTCOMES = {
    "result": ("result", "outcome", "winner", "score"),
    "wins": ("wins", "win", "won", "w"),
    "draws": ("draws", "draw", "drawn", "ties", "d"),
    "losses": ("losses", "loss", "lost", "l"),
    "games": ("games", "n", "count", "total", "played", "n_games", "num_games"),
}
ROLES = ("first", "second", *OUTCOMES)
PLAYER_NAMES = frozenset(name for pair in PLAYER_PAIRS for name in pair)
KNOWN = PLAYER_NAMES | {name for names in OUTCOMES.values() for name in names}


def names_games(names: Collection[str]) -> bool:
    pair = next((pair for pair in PLAYER_PAIRS if set(pair) <= set(names)), None)
    told = any(name in OUTCOMES["result"] or name.endswith("wins") or name.startswith("wins") for name in names)
    return pair is not None and told and not {"step", "panel"} & set(names)
