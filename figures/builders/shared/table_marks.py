"""Which cells of a results table are bold or underlined, and the sentences that say so."""

from __future__ import annotations

from collections.abc import Sequence, Set
from typing import TYPE_CHECKING, Literal

from figures.builders.shared.table_lines import Line
from figures.errors import listing, notify
from figures.tables.rounding import percent

if TYPE_CHECKING:
    from figures.stats.ties import Test

BoldRule = Literal["best-and-tied", "tied", "best", "best-and-second", "none"]
TESTING_RULES = ("best-and-tied", "tied")


def marks_of(line: Line, rule: BoldRule, level: float) -> tuple[dict[str, str], Set[Test]]:
    """By method, with the tests that were run."""
    from figures.stats.ties import ties_with_the_best

    rivals = line.tested if rule in TESTING_RULES else line.estimates
    if rule == "none" or len(rivals) < 2:
        return {}, set()
    values = {method: line.notation.as_read(estimate.value) for method, estimate in rivals.items()}
    ranked = sorted(set(values.values()), reverse=not line.lower_is_better)
    marks = {method: "best" for method, value in values.items() if value == ranked[0]}
    tests: Set[Test] = set()
    if rule in TESTING_RULES:
        ties = ties_with_the_best(rivals, line.run_counts, level, lower_is_better=line.lower_is_better)
        marks, tests = dict.fromkeys(ties.names, "tied") | marks, ties.tests
    elif rule == "best-and-second" and len(marks) == 1 and len(rivals) > 2:
        marks |= {method: "second" for method, value in values.items() if value == ranked[1]}
    # Survivors flatter a method. They still compete, so that a rival does not become best by default.
    return {method: mark for method, mark in marks.items() if not line.tally(method).lost}, tests


def notice_better_averages(lines: Sequence[Line]) -> None:
    """A reader takes the bold cell for the best, whatever the caption goes on to say."""
    ahead: dict[str, None] = {}
    for line in (line for line in lines if line.marks):
        sign = -1 if line.lower_is_better else 1
        scores = {method: sign * float(estimate.value) for method, estimate in line.estimates.items()}
        bold = max(scores[method] for method in line.marks)
        ahead |= {method: None for method, score in scores.items() if score > bold and method not in line.tested}
    if ahead:
        notify(
            f"Some bold cells are behind {listing(ahead, 3)}, which cannot be tested as already averaged. "
            "--bold best lets such results compete.",
            doubtful=False,
        )


def bold_and_underlined(line: Line, rule: BoldRule) -> tuple[set[str], set[str]]:
    bold = {method for method, mark in line.marks.items() if mark == "best" or rule == "tied"}
    return bold, set(line.marks) - bold


def unbolded_sentences(lines: Sequence[Line], rule: BoldRule, along: str) -> list[str]:
    """On the lines that have underlining and no bold, since their best cell lost runs."""
    marked = (bold_and_underlined(line, rule) for line in lines)
    if not any(underlined and not bold for bold, underlined in marked):
        return []
    return [f"In a {along} with nothing bold, the best cell lost runs, and the other marks still refer to it."]


def mark_sentences(rule: BoldRule, tests: Set[Test], level: float, along: str) -> list[str]:
    """`along` is row or column. Only the tests that were run are cited."""
    best = f"Bold marks the best in a {along}"
    if rule == "best-and-second":
        return [f"{best}, and underlining the second best."]
    if tests <= {"none"}:
        return [f"{best}."]
    name = "Welch" if "welch" in tests else "Student-t"
    tied = f"those that a two-sided {name} test at the {percent(1 - level)} level cannot tell from it"
    sentences = [f"{best}, and {tied}." if rule == "tied" else f"{best}, and underlining {tied}."]
    if "borrowed" in tests:
        sentences.append("A single run is taken to vary as the runs that it is compared with do.")
    if "none" in tests:
        sentences.append("Where neither side shows variation there is no test, and only the best is marked.")
    return sentences
