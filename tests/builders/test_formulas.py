"""Metrics such as `cumsum(regret)`. All the data is synthetic."""

import numpy as np
import pandas as pd
import pytest

import figures
from tests.support.loaded import curves, means
from tests.support.paths import read_csv, said, write

REGRETS = {"ucb": ([3, 1, 0, 0], [1, 1, 2, 0]), "greedy": ([2, 2, 2, 2], [4, 0, 4, 2])}


@pytest.fixture
def bandits():
    for method, seeds in REGRETS.items():
        for seed, regrets in enumerate(seeds):
            rows = "".join(f"{step},{regret},{10 * step}\n" for step, regret in enumerate(regrets, start=1))
            write(f"runs/{method}_seed{seed}.csv", f"episode,regret,length\n{rows}")
    return "runs"


def line(output, series, column="y"):
    return output.estimates.loc[output.estimates["series"] == series, column].tolist()


def test_each_run_is_summed_before_the_band_is_taken(bandits):
    output = figures.learning_curves(bandits, metric="cumsum(regret)", interval="minmax")
    assert line(output, "ucb") == [2, 3, 4, 4]
    assert line(output, "ucb", "low") == [1, 2, 4, 4]
    assert output.figure.axes[0].get_ylabel() == "Cumulative regret"


def test_scores_take_formulas_too(bandits):
    assert means(bandits, metric="neg(cumsum(regret))", score="last") == {"ucb": (-4, 2), "greedy": (-9, 2)}
    assert means(bandits, metric="cummean(reg*)", score="last") == {"ucb": (1, 2), "greedy": (2.25, 2)}


def test_summed_lengths_can_be_the_axis(bandits):
    output = figures.learning_curves(bandits, metric="regret", x="cumsum(length)")
    assert line(output, "ucb", "x") == [10, 30, 60, 100]


@pytest.mark.parametrize("seed", range(5))
def test_running_sums_and_means_are_those_of_pandas(seed):
    rng = np.random.default_rng(seed)
    values = pd.Series(np.where(rng.random(40) < 0.2, np.nan, rng.normal(size=40)))
    write("ppo.csv", "step,cost\n" + "".join(f"{step},{value!r}\n" for step, value in enumerate(values.tolist())))
    for formula, expected in (("cumsum(cost)", values.cumsum()), ("cummean(cost)", values.expanding().mean())):
        found = pd.DataFrame(curves("ppo.csv", "step", "value", metric=formula)).dropna()
        assert found[0].tolist() == values.dropna().index.tolist()
        np.testing.assert_allclose(found[1], expected[values.notna()])


def test_steps_that_a_resumed_run_repeats_are_added_once():
    write("ppo.csv", "step,cost\n1,1\n2,1\n3,1\n4,50\n5,50\n4,1\n5,1\n")
    assert curves("ppo.csv", "value", metric="cumsum(cost)") == [[1], [2], [3], [4], [5]]


def test_a_sum_of_every_hundredth_value_says_so():
    write("ppo.csv", "step,cost\n100,1\n200,2\n300,4\n")
    assert "logs one in every 100 steps" in said(figures.learning_curves("ppo.csv", metric="cumsum(cost)"))


def test_a_logged_name_is_no_formula():
    write("ppo.csv", "step,cost,neg(cost)\n1,1,7\n2,2,8\n")
    assert curves("ppo.csv", "value", metric="neg(cost)") == [[7], [8]]


def test_a_stated_interval_turns_over_and_is_not_summed():
    write("paper.csv", "method,step,cost,cost_ci_low,cost_ci_high\nA,1,5,4,8\nA,2,6,4,7\n")
    negative = figures.learning_curves("paper.csv", metric="neg(cost)")
    assert (line(negative, "A", "low"), line(negative, "A", "high")) == ([-8, -7], [-4, -4])
    summed = figures.learning_curves("paper.csv", metric="cumsum(cost)")
    assert line(summed, "A") == [5, 11]
    assert np.isnan(line(summed, "A", "low")).all()
    assert "has no band" in said(summed)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("cumsum(cots)", "Did you mean 'cost'"),
        ("cumsum(cost)", "a final score"),
        ("neg(" * 5 + "cost" + ")" * 5, "nest at most 4"),
    ],
)
def test_a_formula_that_cannot_be_worked_out_says_why(cli, metric, message):
    write("scores.csv", "method,seed,cost\nA,0,1\nA,1,2\n")
    assert message in cli("final-scores", "scores.csv", "--metric", metric, status=1).err


def test_a_frozen_paper_keeps_its_formulas(bandits, cli):
    write("figures.toml", '[figures.sum]\nbuilder = "learning-curves"\npaths = "runs"\nmetric = "cumsum(regret)"')
    cli("freeze", "frozen")
    cli("build", "--manifest", "frozen/figures.toml")
    rows = read_csv("frozen/output/sum.csv")
    assert rows.loc[rows["series"] == "greedy", "y"].tolist() == [3, 4, 7, 9]


def test_a_sum_is_better_in_the_direction_of_its_parts(bandits):
    output = figures.results_table(bandits, metric="cumsum(regret)", lower_is_better="regret", score="last")
    assert "Higher" not in said(output)
    assert "lower is better" in output.caption.lower()
    assert "Higher" not in said(figures.results_table(bandits, metric="neg(regret)"))
