"""The options that correct a reading, where one shape, one factor or whole runs are not enough."""

import random

import pytest

import figures
from figures import FiguresError
from figures.sources.logs.layout.model import Join, Layout
from figures.sources.logs.layout.storage import layout_text, read_layout
from tests.support.loaded import column, curves, identities, means
from tests.support.paths import said, write, write_logs


@pytest.mark.parametrize(
    ("scale", "steps"),
    [
        ("5k+5k", [5000, 10000, 15000]),
        ("1e+3+5e+2", [500, 1500, 2500]),
        ("+2", [0, 2, 4]),
        ("1 + 100", [100, 101, 102]),
        ("a+b=2+1", [1, 3, 5]),
    ],
)
def test_an_offset_is_added_after_the_factor(scale, steps):
    write("runs/a+b/rewards.txt", column([1, 2, 3]))
    assert curves("runs/a+b", "step", step_scale=scale) == [[step] for step in steps]


def test_an_offset_must_be_a_number():
    write_logs("ppo")
    with pytest.raises(FiguresError, match="What step-scale adds must be a number"):
        figures.load_runs("runs", step_scale="5+x")


SHAPES = ("old/maze/blue/1", "old/maze/blue/2", "red_on_maze_7", "red_on_maze_8")


def test_each_path_takes_the_first_shape_that_fits_it():
    write_logs(*SHAPES)
    assert identities("runs", pattern="old/{task}/{method}/{seed}|{method}_on_{task}_{seed}") == [
        ["blue", "maze", "1"],
        ["blue", "maze", "2"],
        ["red", "maze", "7"],
        ["red", "maze", "8"],
    ]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("old/{task}/{method}/{seed}|{method}_at_{task}", "fits none of the remaining paths, such as red_on_maze_7"),
        ("{method}|{method}_on_{task}_{seed}", "no path is left"),
        ("old/{task}/{method}/{seed}|", "needs from 1 to"),
    ],
)
def test_a_shape_that_names_no_run_is_refused(pattern, message):
    write_logs(*SHAPES)
    with pytest.raises(FiguresError, match=message):
        figures.load_runs("runs", pattern=pattern)


def test_a_bar_that_the_paths_hold_is_their_own():
    write_logs("maze|blue", "maze|red")
    assert [row[:2] for row in identities("runs", pattern="{task}|{method}")] == [["blue", "maze"], ["red", "maze"]]


def test_exclude_reaches_a_log_within_a_run():
    for seed in (0, 1):
        write(f"runs/ppo/seed{seed}/train.csv", f"step,reward\n1,0\n2,{seed + 1}\n")
        write(f"runs/ppo/seed{seed}/eval.csv", f"step,success\n1,0\n2,0.{seed + 1}\n")
    assert len({metric for (metric,) in curves("runs", "metric")}) == 2
    assert [value for (value,) in curves("runs", "value", exclude="eval")] == [0, 1, 0, 2]


def test_a_copied_record_of_wins_is_no_independent_seed():
    wins = [random.Random(seed).choices([0, 1], k=200) for seed in (0, 1)]
    for seed, own in enumerate([*wins, wins[0]]):
        write(f"runs/ppo/seed{seed}.csv", "episode,reward\n" + "".join(f"{at},{won}\n" for at, won in enumerate(own)))
    assert "Copy: ppo/seed2.csv: has the same values as ppo/seed0.csv." in said(figures.learning_curves("runs"))


def test_episodes_that_are_taken_for_runs_have_no_budget():
    write("runs/dqn.csv", "Episode,Steps,Return\n1,40,30\n2,12,9\n3,40,33\n")
    write("runs/ppo.csv", "Episode,Steps,Return\n1,6,3\n2,40,27\n3,40,30\n")
    assert means("runs", column="seed=Episode") == {"dqn": (24, 3), "ppo": (20, 3)}
    assert means("runs", column="seed=Episode", metric="Steps")["ppo"] == (pytest.approx(86 / 3), 3)


def test_a_pattern_is_not_looked_for_in_the_folders_above_the_path():
    for name in ("ac-1/wood", "ac-2/wood", "dfp/wood"):
        write(f"home/first-last/runs/AC/{name}/progress.csv", f"step,reward\n1,0\n2,{len(name)}\n")
    found = identities("home/first-last/runs", pattern="{method}/{method2}-{seed}/{task}")
    assert "last" not in {seed for _, _, seed in found}


def test_an_exclude_that_fits_nothing_says_so():
    write_logs("ppo", "sac")
    assert "--exclude fits no run's name, so it has no effect" in said(figures.learning_curves("runs", exclude="td3"))


def test_a_name_that_is_glued_to_its_metric_is_still_a_name():
    for at, name in enumerate(["rewards", "rewardsDQN", "rewardsPPO"]):
        write(f"runs/{name}.txt", column([at, 5, 2, 7]))
    assert set(figures.learning_curves("runs", metric="rewards").estimates["series"]) == {"runs", "DQN", "PPO"}


def pinned_and_inferred(cli):
    cli("inspect", "runs", "--write-layout", "pinned.toml")
    fields = ("run", "metric", "step", "value")
    return curves("runs", *fields, layout="pinned.toml"), curves("runs", *fields)


def test_pinning_tables_that_only_might_be_logs_keeps_the_arrays_beside_them(cli):
    for method in ("ppo", "sac"):
        write(f"runs/{method}.csv", "gain,loss\n1,5\n2,4\n4,1\n")
    write("runs/td3.txt", column([3, 1, 2]))
    pinned, inferred = pinned_and_inferred(cli)
    assert pinned == inferred
    assert "td3.txt" in {run for run, *_ in pinned}


def test_pinning_keeps_each_reading_of_one_header(cli):
    header = "algo,seed,step,return,learning_rate\n"
    write("runs/a.csv", header + "dqn,0,1,5,0.1\ndqn,0,2,6,0.1\ndqn,0,3,7,0.1\n")
    write("runs/b.csv", header + "per,0,1,4,0.3\nper,0,2,8,0.2\nper,0,3,9,0.1\n")
    pinned, inferred = pinned_and_inferred(cli)
    assert pinned == inferred
    assert identities("runs", layout="pinned.toml") == [["dqn", "default", "0"], ["per", "default", "0"]]


def test_a_join_of_the_folder_itself_is_written_whole():
    layout = Layout(joins=(Join("", "ppo"),))
    assert read_layout(write("pinned.toml", layout_text(layout))) == layout


def test_no_pattern_is_offered_as_a_confirmation_that_would_cut_other_paths_elsewhere():
    write_logs(*(f"{method}_{task}" for method in ("ppo", "fast_sac") for task in ("north_wall", "gate", "far_pit")))
    assert {task for _, task, _ in identities("runs")} == {"north_wall", "gate", "far_pit"}
    advice = said(figures.learning_curves("runs"))
    assert "Confirm it with `figures inspect --write-layout FILE`" in advice
