"""`--column` says what a row of bare numbers is. The numbers are synthetic."""

import numpy as np
import pandas as pd
import pytest

import figures
from tests.support.loaded import last_points
from tests.support.paths import said, write

MATRIX = np.random.default_rng(0).random((4, 6))


def save(path, numbers):
    if path.endswith(".json"):
        write(path, {"returns": numbers.tolist()})
    elif path.endswith(".xlsx"):
        pd.DataFrame(numbers).to_excel(path, header=False, index=False)
    else:
        (np.save if path.endswith(".npy") else np.savetxt)(write(path, ""), numbers)


@pytest.mark.parametrize("path", ["ppo.npy", "ppo.txt", "ppo.json", "ppo.xlsx"])
def test_each_number_of_a_list_is_a_run(path):
    scores = np.random.default_rng(0).random(150)
    save(path, scores)
    drawn = last_points(figures.final_scores(path, column="seed=index"), "y", "n")
    assert drawn == {"ppo": [pytest.approx(scores.mean()), 150]}


@pytest.mark.parametrize("path", ["ppo.npy", "ppo.txt", "ppo.json", "ppo.xlsx"])
@pytest.mark.parametrize("matrix", [MATRIX, MATRIX.T], ids=["wide", "tall"])
@pytest.mark.parametrize(("role", "axis"), [("seed", 0), ("step", 1)])
def test_a_matrix_is_turned_as_the_user_says(path, matrix, role, axis):
    save(path, matrix)
    drawn = figures.learning_curves(path, column=f"{role}=index").estimates
    assert drawn["y"].tolist() == pytest.approx(matrix.mean(axis=axis))
    assert set(drawn["n"]) == {matrix.shape[axis]}


@pytest.mark.parametrize(("role", "shape"), [("seed", (1001,)), ("step", (3, 1001))])
def test_too_many_seeds_are_refused(role, shape):
    save("ppo.npy", np.ones(shape))
    with pytest.raises(figures.FiguresError, match=f"limit of 1,000 seeds. Drop --column {role}=index"):
        figures.final_scores("ppo.npy", column=f"{role}=index")


def test_seeds_whose_means_follow_a_trend_are_doubted():
    save("ppo.npy", np.add.outer(np.arange(12), np.arange(30) // 15))
    assert "--column seed=index or step=index" in said(figures.learning_curves("ppo.npy"))


def test_a_pattern_with_a_seed_and_a_metric_averages_the_episodes():
    for seed in (1, 2):
        save(f"runs/ppo_{seed}/test_data.txt", MATRIX + seed)
    output = figures.learning_curves("runs", pattern="{method}_{seed}/{metric}_data.txt", column="step=index")
    assert last_points(output, "x", "y", "n") == {"ppo": [3, pytest.approx(MATRIX[-1].mean() + 1.5), 2]}


def test_a_list_of_another_quantity_is_no_lost_run():
    save("runs/td3_all_perfs.txt", MATRIX)
    save("runs/td3_final_perfs.txt", MATRIX[:, -1])
    assert "lost" not in figures.learning_curves("runs", metric="all_perfs").caption
    assert "lost" not in figures.final_scores("runs", metric="final_perfs").caption


def test_a_pattern_for_the_method_leaves_the_files_names_to_the_metrics():
    save("runs/base/test_data.txt", MATRIX)
    save("runs/base/train_data.txt", MATRIX + 1)
    output = figures.learning_curves("runs", pattern="{method}/*", metric="test")
    assert output.estimates["y"].tolist() == pytest.approx(MATRIX.mean(axis=0))


def test_two_columns_in_one_seeds_file_are_two_metrics():
    for seed in (100, 200):
        save(f"runs/trpo_seed-{seed}.txt", np.column_stack([np.arange(6), MATRIX[0], MATRIX[1] + seed / 100]))
    drawn = last_points(figures.learning_curves("runs", metric="column 3"), "x", "y", "n")
    assert drawn == {"trpo": [5, pytest.approx(MATRIX[1, -1] + 1.5), 2]}


@pytest.mark.parametrize("learns", [False, True])
def test_scoring_a_list_with_no_trend_names_the_option(learns):
    scores = np.random.default_rng(1).random(190)
    save("sac_final_perfs.txt", np.sort(scores) if learns else scores)
    assert ("add --column seed=index" in said(figures.final_scores("sac_final_perfs.txt"))) != learns


@pytest.mark.parametrize(("name", "is_doubted"), [("agent_rewards", True), ("ppo_agent_rewards", False)])
def test_the_rows_of_a_matrix_that_is_named_after_agents_are_doubted(name, is_doubted):
    save(f"runs/{name}.npy", MATRIX)
    assert ("one run's agents" in said(figures.learning_curves("runs"))) == is_doubted
    assert "agents" not in said(figures.learning_curves("runs", column="seed=index"))
    first = figures.learning_curves("runs", column="seed=index", where="seed=0")
    assert first.estimates["y"].tolist() == pytest.approx(MATRIX[0])


@pytest.mark.parametrize(("name", "runs"), [("agent_rewards", 1), ("my_agent_rewards", len(MATRIX))])
def test_one_runs_agents_are_averaged_and_give_no_interval(name, runs):
    save(f"runs/{name}.npy", MATRIX)
    estimates = figures.learning_curves("runs").estimates
    assert estimates["y"].tolist() == pytest.approx(np.mean(MATRIX, axis=0))
    assert set(estimates["n"]) == {runs}


def test_scores_beside_their_lowest_and_highest_are_no_seeds():
    scores = pd.Series(np.random.default_rng(0).integers(10, 200, 300), dtype=float)
    window = scores.rolling(20, min_periods=1)
    save("dqn.txt", np.c_[scores, window.min(), window.mean(), window.max()])
    figure = figures.learning_curves("dqn.txt", metric="column 1", smooth=0)
    assert "a minimum and a maximum" in said(figure)
    assert last_points(figure, "y", "n") == {"dqn": [scores.iloc[-1], 1]}


@pytest.mark.parametrize("apart", [0, 3, 5])
def test_seeds_that_keep_apart_are_still_seeds(apart):
    save("dqn.txt", np.random.default_rng(0).normal(size=(300, 3)) + apart * np.arange(3))
    assert last_points(figures.learning_curves("dqn.txt"), "n") == {"dqn": [3]}
