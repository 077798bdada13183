"""`figures inspect` and `figures collate`."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from figures.builders.options import option
from figures.builders.survey import Survey
from figures.cli.declare import Command, Strictness
from figures.cli.printing import columns, say, tell_notices
from figures.errors import Notice, collecting, counted, listing, refuse_doubts
from figures.parallel import sharing
from figures.tables.rounding import amount


@dataclass(frozen=True, kw_only=True)
class Inspection(Strictness):
    json: bool = option(False, "Print JSON, for scripts.")


@dataclass(frozen=True, kw_only=True)
class Collation(Strictness):
    out: Path = option(Path("output"), "Where the tables go.", metavar="DIR")


def _rejected(numbers: list[int]) -> str:
    return f"{len(numbers)} (batch {listing(numbers)})" if numbers else "0"


def _show_selfplay(tree: dict[str, Any]) -> None:
    rows = [
        (one["environment"], one["species"], one["generations"], one["batches"], _rejected(one["rejected_batches"]))
        for one in tree["species"]
    ]
    say(f"Self-play data in {tree['root']}")
    say(columns([("environment", "species", "generations", "batches", "rejected batches"), *rows]))
    if tree["tournaments"]:
        played = [(one["id"], f"{one['players']} players", listing(one["environments"])) for one in tree["tournaments"]]
        say("\nTournaments, latest first", columns(played))
    say("\nMissing", *(f"  {line}" for line in tree["missing"] or ["nothing"]))


def _steps(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f"{amount(low)} to {amount(high)}"


def _show_logs(logs: dict[str, Any]) -> None:
    groups = [
        (
            g["method"],
            g["task"],
            len(g["runs"]),
            listing(filter(None, g["seeds"]), 6) * any(g["seeds"]),
            _steps(*g["steps"]),
        )
        for g in logs["groups"]
    ]
    formats = listing(dict.fromkeys(name for run in logs["runs"] for name in run["source"].split("+")))
    say(
        f"{counted(len(logs['runs']), 'run')} ({formats})",
        columns([("method", "task", "runs", "seeds", "steps"), *groups]),
    )
    metrics = [
        (m["name"], m["runs"], f"{m['points']:,}", _steps(*m["steps"]) or "summary only") for m in logs["metrics"]
    ]
    say("\nMetrics", columns([("metric", "runs", "points", "steps"), *metrics]))
    findings = [f"  {one['kind']}: {one['run']}: {one['detail']}" for one in logs["findings"]]
    say("\nFindings", *findings or ["  none"])


def _show_games(games: dict[str, Any]) -> None:
    totals = f"{counted(games['games'], 'game')} between {counted(len(games['players']), 'player')}"
    say(f"\n{totals} in {listing(games['files'], 3)}")
    say(f"  {counted(games['draws'], 'draw')}; the first player scores {games['first_player_score']:.1%}")
    if len(games["groups"]) > 1:
        say(f"  Groups that never met: {'; '.join(listing(group, 3) for group in games['groups'])}")
    say(
        columns([("player", "games", "wins", "draws", "losses", ""), *(list(one.values()) for one in games["players"])])
    )


def _inspect(survey: Survey, settings: Inspection) -> None:
    with collecting() as notices, sharing():
        report = survey.describe()
    tell_notices(notices)
    if settings.json:
        say(json.dumps(report, indent=2))
    else:
        for tree in report["selfplay"]:
            _show_selfplay(tree)
        if report["logs"]:
            _show_logs(report["logs"])
        if report["games"]:
            _show_games(report["games"])
    if settings.strict:
        refuse_doubts([*notices, *map(Notice, survey.problems(report))])


def _collate(survey: Survey, settings: Collation) -> None:
    with collecting() as notices, sharing():
        tables = survey.tables()
    if settings.strict:
        refuse_doubts(notices)
    tell_notices(notices)
    with collecting() as notices:
        say(*survey.write(tables, settings.out))
    tell_notices(notices)


INSPECT = Command("Show what a folder holds, and what is missing or wrong.", [Survey, Inspection], _inspect)
COLLATE = Command(
    "Write tidy tables that every command accepts in place of the raw files.", [Survey, Collation], _collate
)
