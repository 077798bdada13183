"""Lists of episodes in JSON, and series that only look like a header or a running mean. All inputs are synthetic."""

import numpy as np
import pytest

import figures
from tests.support.paths import grid, groups_in, said, write


def drawn(path, **options):
    output = figures.learning_curves(path, **options)
    (line, *_) = output.figure.axes[0].lines
    return list(line.get_xdata()), list(line.get_ydata()), said(output)


def test_records_with_a_rising_step_and_a_list_of_episodes_are_one_curve():
    episodes = np.arange(12)[:, None] + np.random.default_rng(0).normal(size=(12, 30))
    records = [{"EpisodeIndex": 10 * at, "EpisodeReward": list(row)} for at, row in enumerate(episodes)]
    steps, values, notices = drawn(write("maddpg.json", records))
    assert steps == list(range(0, 120, 10))
    assert values == pytest.approx(episodes.mean(axis=1))
    assert "averaged, as one evaluation's episodes" in notices


def test_numbered_records_that_each_hold_a_learning_curve_stay_runs():
    curves = np.arange(30) + np.random.default_rng(0).normal(size=(12, 30))
    write("ppo.json", {"all": [{"iteration": at, "rewards": list(row)} for at, row in enumerate(curves)]})
    assert sum(groups_in("ppo.json").values()) == 12


def test_lists_under_the_steps_of_a_sibling_curve_are_its_runs_episodes():
    document = {
        "ave_reward": {str(step): step / 2 for step in range(25)},
        "dialog_turns": {str(step): [step, step + 2] for step in range(25)},
        "sample": {"before": {"reward": -3}, "talk": [{"turn": 0}, {"turn": 1}, {"turn": 2}]},
    }
    path = write("k_5.json", document)
    assert groups_in(path) == grid("k_5")
    assert drawn(path, metric="dialog_turns")[1] == list(range(1, 26))


def test_a_files_own_curve_is_not_lost_with_it_for_having_no_seed():
    write("agent.json", {"reward": [1, 2, 3], "loss": {"seed_1": [3, 2, 1], "seed_2": [4, 2, 1]}})
    assert drawn("agent.json", metric="reward")[1] == [1, 2, 3]


@pytest.mark.parametrize(("first", "points"), [("0", 12), ('"0"', 12), ("0.0", 13)])
def test_the_header_that_pandas_gives_an_unnamed_column_is_no_point(first, points):
    _, values, notices = drawn(write("rewards.csv", first + "".join(f"\n{at}.5" for at in range(12)) + "\n"))
    assert len(values) == points
    assert ("header that pandas writes" in notices) == (points == 12)


@pytest.mark.parametrize("seed", range(5))
def test_two_seeds_cumulative_regrets_are_no_series_and_its_running_mean(seed):
    regrets = (np.random.default_rng(seed).random((2, 5000)) < 0.35).cumsum(axis=1)
    np.save("regret.npy", regrets[np.argsort(-regrets[:, -1])])
    assert sum(groups_in("regret.npy").values()) == 2


def test_files_with_the_same_finding_share_one_sentence():
    for method in ("ppo", "sac"):
        write(f"runs/{method}.csv", "0" + "".join(f"\n{at}.{len(method) + (method == 'sac')}" for at in range(12)))
    notices = drawn("runs")[2]
    assert "ppo.csv, sac.csv: its first line is read as the header" in notices
    assert notices.count("its first line") == 1
