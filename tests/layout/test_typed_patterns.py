"""A --pattern splits a name as its siblings show, so that one which we print can be typed back."""

import re

import pytest

import figures
from tests.support.loaded import identities
from tests.support.paths import write, write_logs

STAMP = "18-09-2018_00-30-2"


def groups(**options):
    return {(method, task) for method, task, _ in identities("runs", **options)}


def shown_pattern(cli):
    return re.search(r"from '([^']*)'", cli("inspect", "runs").out)[1]


@pytest.mark.parametrize(
    "names",
    [
        [f"{task}-{method}-seed=1" for task in ("CartPole-v0", "Ant-v4") for method in ("baseline", "no_baseline")],
        [f"{method}_CartPole-v0_{STAMP}{at}" for at, method in enumerate(["q1_lb_rtg", "q1_lb_no_rtg", "q1_sb_rtg"])],
        [f"{method}_{seed}" for method in ("ppo", "ppo_big") for seed in range(3)],
        [f"{method}{seed}" for method in ("naf", "bnaf") for seed in range(3)],
        [f"{STAMP}{at}_{method}" for at, method in enumerate(["ppo_big", "sac_big"])],
        [f"{task}_{method}" for task in ("space_invaders", "pong") for method in ("lstm", "ff")],
    ],
)
def test_the_shown_pattern_gives_the_same_runs_when_it_is_typed(cli, names):
    write_logs(*names)
    assert identities("runs", pattern=shown_pattern(cli)) == identities("runs")


@pytest.mark.parametrize(
    "name",
    ["{method}_{metric}_{seed}", "{metric}_{method}_{seed}", "{method}_{seed}/{metric}", "{metric}/{method}_{seed}"],
)
def test_the_shown_pattern_keeps_a_runs_files_together(cli, name):
    for method in ("ppo", "ppo_big"):
        for seed in range(2):
            for metric in ("mean_rewards", "losses"):
                write(
                    f"runs/{name.format(method=method, metric=metric, seed=seed)}.txt", f"{seed}\n5\n3\n{len(method)}\n"
                )
    pattern = shown_pattern(cli)
    assert identities("runs", pattern=pattern) == identities("runs")
    lines = figures.learning_curves("runs", pattern=pattern).estimates.groupby("series").last()
    assert lines["y"].to_dict() == {"ppo": 3, "ppo_big": 7}
    assert lines["n"].tolist() == [2, 2]


def test_unknown_tasks_of_several_words_are_found_by_crossing():
    expected = {(method, task) for method in ("flat", "tree") for task in ("fill_form", "search_pages")}
    write_logs(*(f"{task}_{method}" for method, task in expected))
    assert groups(pattern="{task}_{method}") == expected


def test_a_split_that_fills_its_grid_stands():
    write_logs(*(f"yard_{method}_{size}" for method in ("ppo", "sac") for size in ("big", "small")))
    assert {task for _, task in groups(pattern="{task}_{method}")} == {"yard"}


def test_a_qualified_gym_id_is_a_task_where_the_methods_cross_it():
    expected = {(method, task) for method in ("ppo", "sac") for task in ("Ant-v4", "noisy_Ant-v4")}
    write_logs(*(f"{method}_{task}" for method, task in expected))
    assert groups(pattern="{method}_{task}") == expected


def test_a_seed_keeps_words_that_differ_in_every_run():
    write_logs("ppo_red_1", "ppo_blue_2", "ppo_green_3")
    assert groups(pattern="{method}_{seed}") == {("ppo", "default")}


def test_a_pattern_with_a_metric_and_no_method_leaves_one_method():
    for metric in ("eval_returns", "train_returns"):
        for seed in range(2):
            write(f"runs/{metric}_seed{seed}.txt", f"{seed}\n5\n{len(metric)}\n")
    assert identities("runs", pattern="{metric}_seed{seed}") == identities("runs")


def test_a_run_stays_one_where_the_pattern_fits_only_some_of_its_files():
    for method in ("ppo", "sac"):
        write(f"runs/{method}_seed1/scores.txt", f"1\n5\n{len(method)}\n")
        write(f"runs/{method}_seed1/progress.csv", "step,loss\n1,2\n2,1\n3,0.5\n")
    output = figures.learning_curves("runs", metric=["scores", "loss"], pattern="{method}_seed{seed}/*")
    assert set(output.estimates["n"]) == {1}
    assert output.estimates.groupby("series")["panel"].nunique().to_dict() == {"ppo": 2, "sac": 2}
