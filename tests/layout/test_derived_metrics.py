"""Metrics that only restate another. All the data is synthetic."""

import numpy as np
import pandas as pd
import pytest

import figures
from tests.support.loaded import means
from tests.support.paths import said, write

SMOOTHERS = {
    "window": lambda raw: raw.rolling(20).mean(),
    "growing window": lambda raw: raw.rolling(100, min_periods=1).mean().round(2),
    "so far": lambda raw: raw.expanding().mean(),
    "exponential": lambda raw: raw.ewm(alpha=0.05, adjust=False).mean(),
}


def returns(seed, points=150):
    return pd.Series(np.arange(points) + 20 * np.random.default_rng(seed).normal(size=points))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("smoother", SMOOTHERS)
def test_a_return_is_drawn_and_not_its_moving_average(smoother, seed):
    raw = returns(seed)
    write("ppo.csv", pd.DataFrame({"avg_score": SMOOTHERS[smoother](raw), "score": raw}).to_csv(index_label="episode"))
    assert figures.learning_curves("ppo.csv").estimates["y"].tolist() == pytest.approx(raw.tolist())


def test_a_moving_average_may_be_the_shorter_list():
    raw = returns(0)
    write("ppo.json", {"rewards": raw.tolist(), "rewards_smooth": raw.rolling(10).mean().dropna().tolist()})
    assert len(figures.learning_curves("ppo.json").estimates) == len(raw)


@pytest.mark.parametrize("seed", range(5))
def test_the_average_of_other_returns_is_no_twin(seed):
    table = pd.DataFrame({"avg_score": returns(seed + 10).rolling(20).mean(), "score": returns(seed)})
    write("ppo.csv", table.to_csv(index_label="episode"))
    with pytest.raises(figures.FiguresError, match="Choose a metric"):
        figures.learning_curves("ppo.csv")


def write_report(name, rewards):
    write(f"runs/{name}.json", {"mean_reward": np.mean(rewards), "rewards": rewards, "lengths": [9] * len(rewards)})


def test_an_evaluation_is_scored_by_its_mean_and_not_its_last_episodes():
    write_report("ppo", [9, 1, 8, 2, 7, 3, 9, 1, 10, 0])
    write_report("dqn", [1, 3, 1, 3, 1, 3, 1, 3, 1, 13])
    assert means("runs") == {"ppo": (5, 1), "dqn": (3, 1)}
    assert "--metric mean_reward scores their mean" in said(figures.final_scores("runs", metric="rewards"))


def test_a_flat_baseline_beside_a_learner_is_a_curve():
    write_report("ppo", list(range(20)))
    write_report("random", [1, 3] * 10)
    output = figures.results_table("runs", score="last")
    assert set(output.estimates["y"]) == {19, 3}
    assert "episodes" not in said(output)
