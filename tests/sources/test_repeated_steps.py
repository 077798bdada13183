"""Which points count where a logger's steps repeat, go back, or are missing."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboardX import SummaryWriter

import figures
from figures.runs import Run
from tests.support.events import value, write_curve, write_events
from tests.support.paths import CASES, groups_in, read_csv, write

READING = CASES / "reading"


def logged(path, metric, **options):
    """The first run's points, as step and value."""
    curves = figures.load_runs(path, **options)["curves"]
    own = curves[(curves["metric"] == metric) & (curves["run"] == curves["run"][0])]
    return list(zip(own["step"], own["value"], strict=True))


def steps(path, metric, **options):
    return [step for step, _ in logged(path, metric, **options)]


def scores():
    return read_csv("output/results-table.csv")["y"].tolist()


def curve_of(*blocks):
    """Each point's value is the number of its block."""
    curve = None
    for number, block in enumerate(blocks):
        run = Run()
        run.add("x", list(block), [number] * len(block))
        curve = curve.then(run.curves["x"]) if curve else run.curves["x"]
    return curve


def tens(first, last):
    return range(first, last + 1, 10)


# The blocks in the order logged, and the steps that each keeps.
HISTORIES = {
    "resumed": ([tens(10, 60), tens(40, 90)], [tens(10, 30), tens(40, 90)]),
    "resumed, and still running": ([tens(10, 90), tens(60, 80)], [tens(10, 50), tens(60, 80)]),
    "run again in full": ([tens(10, 60), tens(10, 60)], [[], tens(10, 60)]),
    "run again briefly": ([tens(10, 60), tens(10, 20)], [tens(10, 60), []]),
    "repeated in the middle": ([tens(10, 90), tens(40, 50)], [tens(10, 90), []]),
    "a checkpoint scored again": ([tens(10, 1000), [990]], [tens(10, 1000), []]),
    "a lone point at 0": ([tens(10, 60), [0]], [tens(10, 60), []]),
    "a check at 0, then on": ([tens(0, 60), [0, 70, 80]], [tens(0, 60), [70, 80]]),
    "a warm-up in both starts": ([[0, *tens(50, 80)], [0, *tens(50, 90)]], [[], [0, *tens(50, 90)]]),
    "a rerun in two parts": ([tens(10, 90), tens(10, 30), tens(40, 90)], [[], tens(10, 30), tens(40, 90)]),
    "resumed after a false start": ([tens(10, 90), tens(10, 20), tens(90, 120)], [tens(10, 80), [], tens(90, 120)]),
    "rolled back in two parts": (
        [tens(10, 90), tens(40, 50), tens(60, 90)],
        [tens(10, 30), tens(40, 50), tens(60, 90)],
    ),
    "out of order": ([tens(70, 90), tens(10, 30), tens(40, 60)], [tens(70, 90), tens(10, 30), tens(40, 60)]),
}


@pytest.mark.parametrize("name", HISTORIES)
def test_the_latest_history_that_gets_far_enough_counts(name):
    blocks, kept = HISTORIES[name]
    resolved = curve_of(*blocks).resolved()
    expected = sorted((step, number) for number, own in enumerate(kept) for step in own)
    assert list(zip(resolved.step, resolved.value, strict=True)) == expected


@given(st.lists(st.lists(st.integers(0, 200), min_size=1, max_size=8, unique=True).map(sorted), min_size=2, max_size=8))
def test_no_block_cuts_off_more_than_its_own_length_or_loses_a_point_uncounted(blocks):
    curve = curve_of(*blocks)
    found = curve.overlaps()
    kept = curve.step[found.kept]
    end_before = curve_of(*blocks[:-1]).resolved().step[-1]
    assert (np.diff(kept) > 0).all() and end_before - kept[-1] <= max(np.ptp(blocks[-1]), 0.02 * end_before)
    assert len(kept) + found.strays + found.passed_over + found.superseded == len(curve)


def test_a_validation_at_step_0_does_not_erase_the_run_that_it_resumes():
    assert steps(READING / "resume-validates-at-step-0/in", "val/loss") == list(range(100, 1501, 100))


def test_a_short_repeat_does_not_erase_the_full_run(cli):
    results = READING / "short-repeat-replaces-full-run/results"
    assert {method: runs for (method, _), runs in groups_in(results).items()} == {"ppo": 3, "sac": 3}
    assert steps(results, "reward") == list(range(1000, 6001, 1000))
    assert "the longer history is kept and 2 later points left out" in cli("collate", results).err


def test_a_rollback_that_stops_short_is_doubtful(cli):
    write_curve("run", tens(10, 90), range(9))
    write_curve("run", tens(40, 50), [7, 7], started=2000)
    assert "stops short of where it had got to" in cli("collate", "run", "--strict", status=1).err


def test_a_purge_marker_withdraws_the_abandoned_start():
    assert steps(READING / "purge-step", "eval/return") == [0, 20, 40, 90, 130]
    assert steps(READING / "purge-step", "eval/return", overlap="keep") == [0, 20, 40, 60, 80, 100, 90, 130]


@pytest.mark.parametrize(("scale", "factor", "offset"), [("4", 4, 0), ("0.5", 0.5, 0), ("1+1k", 1, 1000)])
def test_a_purge_marker_is_scaled_with_the_steps(scale, factor, offset):
    expected = [factor * step + offset for step in (0, 20, 40, 90, 130)]
    assert steps(READING / "purge-step", "eval/return", step_scale=scale) == expected


def write_purged(folder, launches):
    """Each launch is its purge step, and the steps of each metric."""
    for number, (purge_step, metrics) in enumerate(launches):
        with SummaryWriter(folder, purge_step=purge_step, filename_suffix=f".{number}") as writer:
            for metric, own in metrics.items():
                for step in own:
                    writer.add_scalar(metric, step + number / 4, step)


@pytest.mark.parametrize("one_file", [False, True])
def test_purges_agree_with_tensorboard_from_the_cache_too(one_file):
    write_purged("run", [(None, {"x": range(900)}), (500, {"x": range(510, 700)}), (600, {"x": range(600, 650)})])
    if one_file:
        content = b"".join(path.read_bytes() for path in sorted(Path("run").iterdir()))
        shutil.rmtree("run")
        write("run/events.out.tfevents.1.host", content)
    oracle = EventAccumulator("run", size_guidance={"scalars": 0}).Reload()
    expected = [(event.step, event.value) for event in oracle.Scalars("x")]
    assert len(expected) == 640 and logged("run", "x") == logged("run", "x") == expected


@pytest.mark.parametrize("command", ["learning-curves", "results-table"])
def test_a_metric_that_is_purged_whole_is_left_out(cli, command):
    write_purged("ppo/seed0", [(None, {"return": [60, 80], "loss": range(90)}), (50, {"loss": range(50, 90)})])
    write_purged("ppo/seed1", [(None, {"return": [60, 80], "loss": range(90)})])
    assert "lack of return: seed0" in cli(command, "ppo", "--metric", "return").err
    assert "return" in cli(command, "ppo/seed0", "--metric", "return", status=1).err
    assert "withdraws every point of return" in cli("inspect", "ppo").out


def test_each_piece_is_recounted_before_overlaps_are_resolved(cli):
    folder = READING / "wandb-offline-resume"
    cli("learning-curves", folder, "--column", "step=global_step", "--metric", "ret", "--strict")
    assert read_csv("output/learning-curves.csv")[["x", "y"]].values.tolist() == [[100 * n, n] for n in range(10)]


def test_recounted_pieces_overlap_on_the_new_axis():
    for launch, frames in enumerate([tens(0, 50), tens(30, 70)]):
        events = [(call, [value("frames", count), value("x", launch)]) for call, count in enumerate(frames)]
        write_events(f"run/events.out.tfevents.{launch}.host", events, started=1000 * launch)
    expected = [(step, step >= 30) for step in tens(0, 70)]
    assert logged("run", "x", column={"step": "frames"}) == expected


def test_a_metric_without_steps_is_a_curve_in_the_order_logged(cli):
    folder = READING / "mlflow-no-step/in"
    assert steps(folder, "eval_return") == list(range(10))
    assert "x is the order of logging" in cli("results-table", folder).err
    assert scores() == [101]


def test_a_metric_without_steps_goes_on_in_the_next_file_beside_one_with_steps(cli):
    for launch, returns in enumerate([[1, 2, 3], [4, 5]]):
        events = [(0, [value("return", number)]) for number in returns] + [(500 + launch, [value("loss", 1)])]
        write_events(f"run/events.out.tfevents.{launch}.host", events, started=1000 * launch)
    assert logged("run", "return") == list(enumerate([1, 2, 3, 4, 5]))
    cli("learning-curves", "run", "--metric", "return", "--format", "svg")
    assert "Index" in Path("output/learning-curves.svg").read_text()


def test_an_evaluation_after_training_is_scored_apart(cli):
    folder = READING / "hf-final-evaluate/in"
    assert "second value of eval_loss" in cli("results-table", folder, "--metric", "eval_loss", "--lower-is-better").err
    assert scores() == [1.105]
    cli("results-table", folder, "--metric", "after_training/eval_loss", "--lower-is-better")
    assert scores() == [0.505]


def test_the_episodes_of_one_evaluation_stay_together():
    write_curve("run", [10, 10, 20, 20], [1, 2, 3, 4], tag="eval/return")
    assert logged("run", "eval/return") == [(10, 1), (10, 2), (20, 3), (20, 4)]
