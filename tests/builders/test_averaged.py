"""Results that are already averaged, and `--step-scale`. All the data is synthetic."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import figures
from figures.builders.core.pipeline import computed
from figures.builders.core.registry import load_builder
from tests.support.paths import read_csv, said, write

STD = "±1 standard deviation, as stated by the source"
SEM = "±1 standard error of the mean, as stated by the source"
PAPER = "method,task,score,score_std,n\nTheirs,A,150,9,10\nTheirs,B,30,4,5\n"
PAPER_CURVE = "method,task,step,score,score_std\nTheirs,A,10,1,0.5\nTheirs,A,20,5,1\nTheirs,A,30,3,2\n"
OURS = {("Ours", "A"): [100, 101, 105], ("Ours", "B"): [10, 12, 17], ("Old", "A"): [1, 2, 3], ("Old", "B"): [1, 2, 4]}


def numbers(name, *paths, **options):
    return computed(load_builder(name)(paths=paths, **options))


def cells(result, series, columns=("y", "low", "high")):
    return result.rows.loc[result.rows["series"] == series, list(columns)].values.tolist()


@pytest.fixture
def scores():
    rows = [f"{method},{task},{seed},{x}" for (method, task), own in OURS.items() for seed, x in enumerate(own)]
    write("scores/ours.csv", "\n".join(["method,task,seed,score", *rows]))
    write("scores/paper.csv", PAPER)
    return "scores"


@pytest.fixture
def curves():
    for seed in range(3):
        write(f"curves/Ours/A/seed{seed}.csv", f"step,score\n10,{seed}\n20,{seed + 2}\n30,{2 * seed + 4}\n")
    write("curves/paper.csv", PAPER_CURVE)
    return "curves"


@pytest.mark.parametrize(
    ("mean", "spread", "words"),
    [
        pytest.param(mean, spread, words, id=f"{mean}-{spread}")
        for mean, spread, words in [
            ("mean", "std", STD),
            ("mean", "sem", SEM),
            ("return_mean", "return_std", STD),
            ("mean_return", "std_return", STD),
            ("mean_return", "return_sd", STD),
            ("score", "score_stderr", SEM),
            ("score", "std", STD),
            ("Mean Reward", "Std. Dev.", STD),
            ("avgReturn", "stdErrReturn", SEM),
            ("return", "return ±std", STD),
            ("return", "return ±", "± a spread of unnamed kind, as stated by the source"),
        ]
    ],
)
def test_a_mean_is_paired_with_its_spread(mean, spread, words):
    frame = pd.DataFrame({"method": ["P", "Q"], "task": "A", mean: [150, 20], spread: [9, 2]})
    result = numbers("final-scores", frame)
    assert cells(result, "P", ("y", "low", "high", "interval")) == [[150, 141, 159, words]]
    assert result.rows["n"].isna().all() and words in result.caption and words in result.extras["note"]


@pytest.mark.parametrize("column", ["n", "seeds", "runs", "num_seeds"])
@pytest.mark.parametrize("step", [{}, {"step": 7}], ids=["final", "curve"])
def test_a_stated_count_is_n(column, step):
    frame = pd.DataFrame({"method": ["P", "Q"], "task": "A", **step, "mean": [150, 20], "std": 2, column: [10, 3]})
    assert numbers("final-scores", frame).rows["n"].tolist() == [10, 3]


@pytest.mark.parametrize(
    ("name", "text", "count"),
    [
        pytest.param("t.csv", "method,seed,mean_return,std_return\nP,0,5,1\n", 1, id="seed-column"),
        pytest.param("P/seed0/eval.csv", "step,mean_return,std_return\n1,4,1\n2,5,1\n", 1, id="seed-in-path"),
        pytest.param("t.csv", "method,mean_return,std_return\nP,4,1\nP,6,1\n", 2, id="a-row-for-each-run"),
        pytest.param("log.csv", "step,return_mean,return_std,loss\n1,4,1,3\n2,5,1,2\n", 1, id="trainers-table"),
        pytest.param(
            "progress.txt",
            "Epoch\tAverageEpRet\tStdEpRet\tTotalEnvInteracts\n0\t4\t1\t10\n1\t5\t1\t20\n",
            1,
            id="spinning-up",
        ),
    ],
)
def test_a_spread_over_episodes_changes_nothing(name, text, count):
    write(f"logs/{name}", text)
    result = numbers("final-scores", "logs")
    assert result.rows[["y", "n"]].values.tolist() == [[5, count]] and "stated" not in result.caption


def test_final_scores_beside_runs(scores):
    output = figures.final_scores(scores)
    assert cells(output.result, "Theirs", ("y", "low", "high", "n")) == [[150, 141, 159, 10], [30, 26, 34, 5]]
    ours = OURS["Ours", "A"]
    expected = stats.t.interval(0.95, 2, np.mean(ours), stats.sem(ours))
    assert cells(output.result, "Ours", ("low", "high"))[0] == pytest.approx(expected)
    assert "Student-t interval; 2 tasks, 3 runs each" in output.caption and STD in output.caption
    assert set(output.result.extras["runs"]["series"]) == {"Ours", "Old"}
    bars = [bar.get_segments()[0][:, 1].tolist() for bar in output.figure.axes[0].collections]
    assert [141, 159] in bars


def test_the_table_never_bolds_or_resamples_them(scores):
    result = numbers("results-table", scores)
    theirs = result.rows[result.rows["series"] == "Theirs"].set_index("panel")
    assert not theirs["bold"].any() and result.rows.query("series == 'Ours'")["bold"].all()
    assert theirs.loc["mean", "y"] == 90 and theirs["interval"].tolist() == [STD, STD, "none", "none", "none"]
    assert "150.0 ± 9.0" in result.tables["table"].rows[0]


@pytest.mark.parametrize("name", ["aggregate", "performance-profile", "improvement"])
def test_across_tasks_there_is_no_interval(scores, name):
    # On a third task it has runs, which alone would give far too narrow an interval.
    rows = [f"{method},C,{seed},{seed}" for method in ("Ours", "Old", "Theirs") for seed in range(3)]
    write("scores/more.csv", "\n".join(["method,task,seed,score", *rows]))
    result = numbers(name, scores, reps=100)
    averaged = result.rows["series"].str.contains("Theirs")
    assert result.rows["low"][averaged].isna().all() and result.rows["low"][~averaged].notna().all()
    assert "Theirs is already averaged" in result.caption


def test_normalising_scales_the_spread(scores):
    result = numbers("final-scores", scores, normalize={"A": (50, 250), "B": (40, 20)})
    assert np.allclose(cells(result, "Theirs"), [[0.5, 0.455, 0.545], [0.5, 0.3, 0.7]])


def test_learning_curves_beside_runs(curves):
    output = figures.learning_curves(curves, show_runs=True)
    assert cells(output.result, "Theirs") == [[1, 0.5, 1.5], [5, 4, 6], [3, 1, 5]]
    assert cells(output.result, "Ours", ["n"]) == [[3]] * 3 and "of 3 runs" in output.result.extras["note"]
    assert STD in output.caption and len(output.figure.axes[0].collections) == 2
    assert cells(numbers("learning-curves", curves, smooth="window:2"), "Theirs")[2] == [4, 2.5, 5.5]
    assert numbers("learning-curves", curves, interval="none").rows["low"].isna().all()


def test_a_spread_is_no_metric_of_its_own():
    write("paper.csv", "method,step,top1,top1 ±std\nP,1,4,1\nP,2,5,2\n")
    for metric in ((), "top*"):
        assert cells(numbers("learning-curves", "paper.csv", metric=metric), "P") == [[4, 3, 5], [5, 3, 7]]


def test_a_missing_spread_is_not_filled_in():
    write("paper.csv", PAPER_CURVE.replace("5,1", "5,"))
    output = figures.learning_curves("paper.csv", show_runs=True)
    assert output.estimates["interval"].tolist() == [STD, "none", STD]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [3, 1, 5]),
        ({"at": 20}, [5, 4, 6]),
        ({"score": "best"}, [5, 4, 6]),
        ({"score": "window:2"}, [4, np.nan, np.nan]),
    ],
    ids=["last", "at", "best", "window"],
)
def test_a_score_has_the_spread_of_its_own_point(curves, options, expected):
    np.testing.assert_array_equal(cells(numbers("final-scores", curves, **options), "Theirs"), [expected])


def test_sample_efficiency(curves):
    result = numbers("sample-efficiency", curves)
    np.testing.assert_array_equal(cells(result, "Theirs", ("y", "low", "n")), [[y, np.nan, np.nan] for y in (1, 5, 3)])


def test_they_are_never_pooled_or_judged(scores):
    with pytest.raises(figures.FiguresError, match="already averaged, so it cannot be pooled"):
        numbers("final-scores", scores, relabel="Theirs=Ours")
    result = numbers("compare", scores, control="Old", experiment="Theirs")
    assert set(result.rows["verdict"]) == {"unclear"}


@pytest.mark.parametrize(("data", "name"), [("scores", "results-table"), ("curves", "learning-curves")])
def test_they_survive_collate_and_freeze(request, cli, data, name):
    folder = request.getfixturevalue(data)
    expected = numbers(name, folder, step_scale=4).rows
    cli("collate", folder, "--out", "tables", "--step-scale", 4)
    pd.testing.assert_frame_equal(numbers(name, "tables").rows, expected)
    pd.testing.assert_frame_equal(numbers(name, figures.load_runs(folder), step_scale=4).rows, expected)
    options = "normalize = {A = [0, 10], B = [0, 2]}" if data == "scores" else ""
    write(
        "figures.toml",
        f'[figures.f]\nbuilder = "{name}"\npaths = "{folder}"\nstep-scale = 4\nformat = "png"\n{options}',
    )
    cli("freeze", "frozen", "--strict")
    cli("build", "--manifest", "frozen")
    assert any(STD in path.read_text() for path in Path("frozen/output").glob("f*.csv"))


@pytest.mark.parametrize(
    ("column", "label"), [("episode", "Steps"), ("iteration", "Steps"), ("step", "Steps"), ("frames", "Frames")]
)
def test_step_scale_multiplies_the_axis_and_names_it(column, label):
    write("log.csv", f"{column},return\n1,5\n2,6\n3,8\n")
    result = numbers("learning-curves", "log.csv", step_scale="5k")
    assert result.rows["x"].tolist() == [5000, 10_000, 15_000] and result.extras["x_axis"][0] == label


def test_step_scale_comes_before_the_budget():
    write("log.csv", "step,return\n1,5\n3,6\n4,8\n")
    assert numbers("final-scores", "log.csv", step_scale=0.1, at=0.3).rows["y"].tolist() == [6]


def test_step_scale_in_merge_seeds(cli, curves):
    cli("merge-seeds", "--root-dir", "curves/Ours", "--step-scale", 4, "--out", "merged")
    assert read_csv("merged/test_reward_3seeds.csv")["env_step"].tolist() == [40, 80, 120]


@pytest.mark.parametrize("scale", [0, -1, "nan"])
def test_a_bad_step_scale_is_refused(scale):
    with pytest.raises(figures.FiguresError, match="step-scale must be"):
        numbers("learning-curves", "log.csv", step_scale=scale)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("method,task,score\nPPO,Ant-v4,150 ± 9\nSAC,Ant-v4,20 ± 2\n", id="long"),
        pytest.param("env,PPO,SAC\nAnt-v4,150 ± 9,20 ± 2\n", id="methods-across"),
        pytest.param("env,PPO,PPO_std,SAC,SAC_std\nAnt-v4,150,9,20,2\n", id="spread-columns"),
    ],
)
def test_a_papers_table_gives_its_spreads(text):
    write("paper.csv", text)
    result = numbers("final-scores", "paper.csv")
    assert cells(result, "PPO") + cells(result, "SAC") == [[150, 141, 159], [20, 18, 22]]


def write_unlike_axes():
    write("runs/ppo.csv", "step,return\n0,5\n100,6\n200,8\n")
    write("runs/own_a.csv", "iteration,return\n0,1\n1,2\n2,3\n")
    write("runs/own_b.csv", "iteration,return\n0,1\n2,2\n4,4\n")


@pytest.mark.parametrize(
    ("options", "ends"),
    [
        ({"step_scale": "own*=100"}, [200, 400, 200]),
        ({"step_scale": {"own_a": 100, "own_b": 50}}, [200, 200, 200]),
        ({"step_scale": ["own*=100", "own_b=50", 4]}, [200, 200, 800]),
        ({"step_scale": "own_a=100,B=50", "relabel": "own_a=A,own_b=B"}, [200, 200, 200]),
    ],
)
def test_step_scale_puts_some_methods_on_the_others_axis(options, ends):
    write_unlike_axes()
    output = figures.learning_curves("runs", **options)
    assert output.estimates.groupby("series", sort=False)["x"].max().tolist() == ends
    assert output.figure.axes[0].get_xlabel() == "Steps" and "counts iteration" not in said(output)


def test_unlike_axes_name_the_option_that_converts_them():
    write_unlike_axes()
    assert "--step-scale METHOD=N" in said(figures.learning_curves("runs"))


@pytest.mark.parametrize(("scale", "message"), [("sac=4", "method for --step-scale"), ("2,500", "two factors")])
def test_a_step_scale_that_fits_nothing_or_twice_is_refused(scale, message):
    write_unlike_axes()
    with pytest.raises(figures.FiguresError, match=message):
        figures.learning_curves("runs", step_scale=scale)


RANGE = "the range from minimum to maximum, as stated by the source"


@pytest.fixture
def grouped_export():
    names = [f'"Group: {group} - return{end}"' for group in ("many", "one") for end in ("", "__MIN", "__MAX")]
    return write("export.csv", f'"Step",{",".join(names)}\n0,2,1,6,3,3,3\n10,5,4,9,7,7,7\n')


def test_a_groups_export_from_wandb_has_its_charts_band(grouped_export):
    result = numbers("learning-curves", grouped_export)
    assert cells(result, "many", ("y", "low", "high", "interval")) == [[2, 1, 6, RANGE], [5, 4, 9, RANGE]]
    assert cells(result, "one", ("y", "interval")) == [[3, "none"], [7, "none"]]
    assert cells(numbers("final-scores", grouped_export), "many") == [[5, 4, 9]]


def test_a_range_is_stored_in_collated_tables(cli, grouped_export):
    cli("collate", grouped_export, "--out", "tables")
    assert cells(numbers("final-scores", "tables"), "many") == [[5, 4, 9]]


@pytest.mark.parametrize("name", ["learning-curves", "final-scores"])
@pytest.mark.parametrize(("bounds", "expected"), [((0, 10), [0.5, 0.4, 0.9]), ((10, 0), [0.5, 0.1, 0.6])])
def test_a_range_is_normalised_with_its_mean(grouped_export, name, bounds, expected):
    result = numbers(name, grouped_export, normalize={"default": bounds})
    assert cells(result, "many")[-1] == pytest.approx(expected)


def test_a_setting_that_is_named_like_a_diagnostic_costs_no_row_its_spread():
    write("scores.csv", "algo,timesteps,mean_reward,std_reward,entropy_beta\nppo,1000,5,2,0.05\nsac,1000,7,1,0.01\n")
    assert figures.final_scores("scores.csv").estimates["low"].tolist() == [3, 6]


def test_named_records_in_a_list_keep_their_spreads_and_counts():
    write(
        "scores.json", [{"name": name, "mean_reward": 5, "std_reward": 2, "n_seeds": 20} for name in ("idle", "greedy")]
    )
    estimates = figures.final_scores("scores.json").estimates
    assert estimates[["low", "n"]].to_numpy().tolist() == [[3, 20], [3, 20]]


def test_single_runs_beside_averaged_results_are_described_apart():
    write("runs/published.csv", "algo,reward_mean,reward_std\nsac,5,2\n")
    write("runs/ours.csv", "algo,seed,reward_mean\nppo,1,7\n")
    caption = figures.final_scores("runs").caption
    assert "The others are one run each" in caption and "No intervals" not in caption


def test_the_best_configuration_keeps_its_stated_spread():
    rows = [f"{algo},sweep_0{at},{10 * at},{at},0.9{at}\n" for algo in ("dqn", "ppo") for at in (1, 2, 3)]
    write("sweep.csv", "algo,run_name,mean_reward,std_reward,gamma\n" + "".join(rows))
    estimates = figures.final_scores("sweep.csv", method_key="algo", select="best").estimates
    assert estimates[["y", "low", "high"]].to_numpy().tolist() == [[30, 27, 33]] * 2


@pytest.mark.parametrize(
    ("published", "bold", "is_said"), [(9, "best-and-tied", True), (1, "tied", False), (9, "best", False)]
)
def test_an_averaged_result_that_beats_the_bold_cell_gets_a_notice(published, bold, is_said):
    write("runs.csv", "method,seed,return\nppo,0,4\nppo,1,5\nsac,0,1\nsac,1,2\n")
    write("paper.csv", f"method,return,return_std\nRainbow,{published},1\n")
    output = figures.results_table("runs.csv", "paper.csv", bold=bold)
    assert ("Some bold cells are behind Rainbow" in said(output)) == is_said
