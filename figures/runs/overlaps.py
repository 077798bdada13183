"""Which points of a curve count, where its steps were logged more than once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from figures.runs import Curve

_NEAR_THE_START = 0.01  # of the steps so far
_STRAY_GAP = 1.5  # logging intervals; a longer gap after step 0 is a jump to a checkpoint
_FOLLOWS_ON = 2  # logging intervals that may lie between one block's end and the start of the next


@dataclass
class Overlaps:
    """The outcome for one curve. Points are counted under the first reason that leaves them out."""

    kept: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))
    resumed_at: list[float] = field(default_factory=list)
    fresh_starts: list[int] = field(default_factory=list)  # the positions at which it goes back to its beginning
    purged: int = 0
    strays: int = 0  # at step 0 of a later start
    passed_over: int = 0  # later points that lost to a longer history
    superseded: int = 0  # earlier points that lost to later ones


def overlaps_of(curve: Curve, reached: float) -> Overlaps:
    """A later start wins from its first step on, if it gets far enough.

    That is the share `reached` of the history before it. For a resumed run, it is also enough to be no shorter than
    the end that it would cut off.
    """
    alive = np.ones(len(curve), bool)
    for position, step in curve.purges:
        alive[:position] &= curve.step[:position] < step
    blocks = [np.arange(piece.start, piece.stop)[alive[piece]] for piece in curve.pieces()]
    blocks = [positions for positions in blocks if len(positions)]
    if not blocks:
        return Overlaps(purged=len(curve))
    chooser = _Chooser(curve.step, blocks[0], reached)
    for positions in blocks[1:]:
        chooser.add(positions)

    found = chooser.found
    found.kept = _points_of(chooser.best, curve.step)
    found.purged = int((~alive).sum())
    found.strays = len(chooser.strays)
    alive[found.kept] = False
    alive[chooser.strays] = False
    found.passed_over = int(alive[found.kept.max(initial=0) :].sum())
    found.superseded = int(alive.sum()) - found.passed_over
    return found


@dataclass(frozen=True, eq=False)
class _Block:
    """The points of one start. With the blocks that it continues, it stands for a history of the run."""

    positions: NDArray[np.intp]
    first: float
    last: float
    origin: float  # the history's first step
    before: _Block | None = None

    @property
    def is_lone(self) -> bool:
        return len(self.positions) == 1

    @property
    def interval(self) -> float:
        return (self.last - self.first) / max(1, len(self.positions) - 1)

    def backwards(self) -> Iterator[_Block]:
        block: _Block | None = self
        while block:
            yield block
            block = block.before

    def under_way_at(self, step: float) -> _Block | None:
        """The last block of this history that began before the step."""
        return next((block for block in self.backwards() if block.first < step), None)

    def after(self, history: _Block | None) -> _Block:
        before = history.under_way_at(self.first) if history else None
        return _Block(self.positions, self.first, self.last, before.origin if before else self.first, before)

    def follows_on(self, history: _Block) -> bool:
        before = history.under_way_at(self.first)
        return before is not None and self.first <= before.last + _FOLLOWS_ON * max(before.interval, self.interval)


class _Chooser:
    """Follows the latest history, and the best: the latest that got far enough."""

    def __init__(self, steps: NDArray[np.float64], first_positions: NDArray[np.intp], reached: float) -> None:
        self.steps, self.reached = steps, reached
        self.found = Overlaps()
        self.strays: list[int] = []
        self.best = self.latest = self._block(first_positions)

    def add(self, positions: NDArray[np.intp]) -> None:
        strays = self._leading_strays(positions)
        self.strays += positions[:strays].tolist()
        if strays == len(positions):
            return
        block = self._block(positions[strays:])
        if filled := _with_gap_filled(self.best, block):
            self.best = self.latest = filled
            return
        end = self.best.last
        # A lone point near the end is likelier the score of a checkpoint than a run that ended there.
        far_enough = block.last >= end or (block.last >= self.reached * end and not block.is_lone)
        if self._starts_afresh(block):
            self.found.fresh_starts.append(int(block.positions[0]))
            self.latest = block.after(self.best)
        else:
            self.found.resumed_at.append(block.first)
            self.latest = block.after(self._resumed_by(block))
            far_enough |= block.last - block.first >= end - block.last
        if far_enough:
            self.best = self.latest

    def _starts_afresh(self, block: _Block) -> bool:
        """Near the first step. Where points are few, that is within half of the gap between two."""
        history = self.best
        slack = max(_NEAR_THE_START * (history.last - history.origin), min(history.interval, block.interval) / 2)
        return block.first <= history.origin + slack

    def _block(self, positions: NDArray[np.intp]) -> _Block:
        steps = self.steps[positions]
        return _Block(positions, first=float(steps[0]), last=float(steps.max()), origin=float(steps[0]))

    def _resumed_by(self, block: _Block) -> _Block:
        return self.latest if block.follows_on(self.latest) else self.best

    def _leading_strays(self, positions: NDArray[np.intp]) -> int:
        """A resumed trainer may validate once, at step 0, before it learns what its step is."""
        steps = self.steps[positions]
        if steps[0] != 0 or self.best.last <= 0:
            return 0
        if not steps.any():
            return len(steps)
        count = int(np.argmax(steps != 0))
        following = np.unique(steps[count:])
        if len(following) > 1:
            jumps = following[0] > _STRAY_GAP * np.median(np.diff(following))
        else:
            jumps = following[0] >= self.best.last
        if not jumps:
            return 0
        # A warm-up leaves the same gap in every start.
        earlier = (self.steps[block.positions] for block in self.best.backwards())
        gap_was_logged = any(((own > 0) & (own < following[0])).any() for own in earlier)
        return count if gap_was_logged else 0


def _with_gap_filled(history: _Block, block: _Block) -> _Block | None:
    """The history with the block in its place, if they share no steps and were only read out of order."""
    if block.is_lone or block.last >= history.first:
        return None
    later = []
    for one in history.backwards():
        if one.last < block.first:
            break
        if one.first <= block.last:
            return None
        later.append(one)
    filled = block.after(history)
    for one in reversed(later):
        filled = one.after(filled)
    return filled


def _points_of(history: _Block, steps: NDArray[np.float64]) -> NDArray[np.intp]:
    """Each block counts up to the first step of the next."""
    kept = []
    cutoff = np.inf
    for block in history.backwards():
        kept.append(block.positions[steps[block.positions] < cutoff])
        cutoff = block.first
    return np.concatenate(kept[::-1])
