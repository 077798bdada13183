"""Which of a run's files of bare numbers holds the others' steps."""

from __future__ import annotations

from collections.abc import Sequence

from figures.errors import listing, notify
from figures.runs import Run
from figures.sources.logs.layout.infer_metric import rising_share
from figures.sources.logs.layout.model import INDEX
from figures.sources.logs.layout.vocabulary import (
    counts_steps,
    words_of,
)

RISING = 0.98  # of the steps, since a resumed run goes back
_RISING_IF_DOUBLED = 0.45  # of the steps, where each is logged twice
_FEW = 0.25  # of the runs
_ROUNDS = ("episode", "episodes", "epoch", "epochs", "iteration", "iterations")
HORIZONTAL = ("x", "xs")


def step_metric(runs: Sequence[Run]) -> str:
    """A file of steps that lies beside each run's files of values, as `timesteps.npy` does."""
    indexed = [run for run in runs if run.step_name == INDEX and len(run.curves) > 1]
    names = indexed[0].curves if len(indexed) == len(runs) > 0 else ()
    for name in sorted(names, key=_ROUNDS.__contains__):
        is_named_so = (
            counts_steps(name) or any(map(counts_steps, words_of(name))) or name.lower() in (*_ROUNDS, *HORIZONTAL)
        )
        if not is_named_so:
            continue
        misfits = [run.name for run in indexed if not _counts_the_others(run, name)]
        if not misfits:
            return name
        if len(misfits) <= _FEW * len(indexed):
            notify(
                f"The points are only numbered, although {name!r} holds most runs' steps: in {listing(misfits, 4)} it does "
                f"not count up, or is not as long as the values. --exclude those, and add --column step={name}."
            )
    return ""


def _counts_the_others(run: Run, name: str) -> bool:
    steps = run.curves.get(name)
    if steps is None or len(steps) < 2:
        return False
    # A point may be logged twice, where lengths that stay at a limit hardly ever rise.
    falls = (steps.value[1:] < steps.value[:-1]).mean()
    if falls > 1 - RISING or rising_share(steps) < _RISING_IF_DOUBLED:
        return False
    return all(len(curve) == len(steps) for curve in run.curves.values())
