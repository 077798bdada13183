"""`--overlap split`. The numbers are synthetic."""

import figures
from tests.support.events import value, write_events
from tests.support.paths import said


def write_start(number, steps, score):
    points = [(step, [value("reward", score + step / 100)]) for step in steps]
    write_events(f"runs/sac/events.out.tfevents.{number}.host", points)


def last_point(**options):
    return figures.learning_curves("runs", **options).estimates.iloc[-1][["x", "y", "n"]].tolist()


def test_each_start_from_the_beginning_is_a_run_and_keeps_its_resumed_piece():
    write_start(1, [100, 200, 300, 400], 0)
    write_start(2, [100, 200, 300], 10)
    write_start(3, [300, 400], 20)
    assert last_point() == [400, 24, 1]
    assert "--overlap split" in said(figures.learning_curves("runs"))
    assert last_point(overlap="split") == [400, 14, 2]
    assert last_point(overlap="split", exclude="start2") == [400, 4, 1]


def test_a_start_whose_first_point_comes_a_little_later_is_still_a_start():
    write_start(1, [100, 200, 300, 400], 0)
    write_start(2, [120, 240, 400], 10)
    assert last_point(overlap="split") == [400, 9, 2]


def test_a_run_that_was_only_resumed_stays_one():
    write_start(1, [100, 200, 300], 0)
    write_start(2, [300, 400], 10)
    assert last_point(overlap="split") == [400, 14, 1]


def test_split_runs_are_stored_as_such():
    write_start(1, [100, 200, 300], 0)
    write_start(2, [100, 200, 300], 10)
    tables = figures.load_runs("runs", overlap="split")
    assert figures.learning_curves(tables).estimates.iloc[-1][["y", "n"]].tolist() == [8, 2]
