"""`sweep`, `tuning` and `--select`, on synthetic sweeps whose answers can be read off."""

import contextlib
import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import figures
from figures.errors import FiguresError
from figures.render.setting_axes import grows_by_factors
from figures.sources.logs.layout.infer_method import method_without_settings
from tests.support.paths import read_csv, said, snapshot, write

RATES = (0.0001, 0.001, 0.01)
# By optimiser and rate. On `hard`, the rates are the other way round, and count double.
MEANS = {"adam": (1, 5, 2), "sgd": (3, 4, 0)}
T_2 = 4.302652729749462  # Student's 97.5% point for two degrees of freedom


def grid(methods=("ppo",), tasks=("easy",)):
    rows = []
    for method, task, optimiser, at, seed in product(methods, tasks, MEANS, range(3), range(3)):
        mean = MEANS[optimiser][at] if task == "easy" else 2 * (at + (optimiser == "sgd"))
        rows.append((method, task, optimiser, RATES[at], seed, mean + 10 * (method == "sac") + seed - 1))
    return pd.DataFrame(rows, columns=["method", "task", "optimiser", "lr", "seed", "score"])


def search(count=40):
    rng = np.random.default_rng(0)
    settings = pd.DataFrame({"lr": 10 ** rng.uniform(-5, -1, count), "batch_size": rng.choice([32, 64, 128], count)})
    table = settings.merge(pd.DataFrame({"seed": [0, 1]}), how="cross")
    return table.assign(score=-((np.log10(table["lr"]) + 3) ** 2) + table["seed"])


def ys(output, panel=None, series=None):
    rows = output.estimates
    rows = rows[rows["panel"] == panel] if panel else rows
    return (rows[rows["series"] == series] if series else rows)["y"].tolist()


def ticks(axes):
    return [label.get_text() for label in axes.get_xticklabels()]


@pytest.mark.parametrize(
    ("others", "expected", "words"),
    [
        (None, [3, 5, 2], "best of 2 configurations over the other settings (optimiser)"),
        ("slice", [1, 5, 2], "ppo: optimiser=adam"),
        ("pool", [2, 4.5, 1], "pools the runs of 2 configurations"),
    ],
)
def test_what_becomes_of_other_settings_is_stated(others, expected, words):
    output = figures.sweep(grid(), x="lr", others=others)
    assert output.estimates["x"].tolist() == list(RATES) and ys(output) == expected
    assert words in output.caption


def test_a_line_has_t_intervals_and_ticks_at_the_values_on_a_log_axis():
    output = figures.sweep(grid(["ppo", "sac"]), x="lr")
    assert output.estimates["series"].unique().tolist() == ["ppo", "sac"]
    assert (output.estimates["high"] - output.estimates["y"]).tolist() == pytest.approx([T_2 / 3**0.5] * 6)
    (axes,) = output.figure.axes
    assert axes.get_xscale() == "log" and list(axes.get_xticks()) == list(RATES)
    assert ticks(axes) == ["1e−4", "1e−3", "1e−2"]
    assert [list(line.get_ydata()) for line in axes.lines] == [[3, 5, 2], [13, 15, 12]]


@pytest.mark.parametrize(
    ("values", "is_log"),
    [([1, 2, 4, 8], True), ([0, 0.001, 0.01, 0.1], True), ([1, 2, 3, 4, 5], False), ([0.9, 0.95, 0.99], False)],
)
def test_only_values_that_grow_by_factors_get_a_log_axis(values, is_log):
    assert grows_by_factors(values) == is_log


def test_text_settings_are_categories_in_the_figure_and_the_csv():
    output = figures.sweep(grid(), x="optimiser")
    output.save("out")
    assert read_csv("out/sweep.csv")[["x", "y"]].values.tolist() == [["adam", 5], ["sgd", 4]]
    assert ticks(output.figure.axes[0]) == ["adam", "sgd"]


def test_without_x_every_setting_that_varies_has_a_panel():
    assert figures.sweep(grid().assign(gamma=0.99)).estimates["panel"].unique().tolist() == ["optimiser", "lr"]


def test_tasks_weigh_equally_or_get_their_own_panels():
    table = grid(tasks=["easy", "hard"])
    assert ys(figures.sweep(table, x="lr")) == pytest.approx([2.5, 4, 3])
    faceted = figures.sweep(table, x="lr", facet="task")
    assert ys(faceted, "easy") == [3, 5, 2] and ys(faceted, "hard") == [2, 4, 6]


def test_a_configuration_that_lacks_a_task_cannot_win_on_the_other():
    table = grid(tasks=["easy", "hard"]).query("not (task == 'hard' and optimiser == 'adam' and lr == 0.001)")
    output = figures.sweep(table.assign(score=table["score"] + 100 * (table["task"] == "easy")), x="lr")
    assert ys(output) == pytest.approx([52.5, 54, 53])
    assert "1 of 6 configurations of ppo" in output.caption and "--facet task" in said(output)


def test_settings_that_were_varied_one_at_a_time_are_sliced():
    table = grid().query("optimiser == 'adam' or lr == 0.0001")
    assert ys(figures.sweep(table, x="lr")) == [1, 5, 2]


def test_two_settings_are_a_heat_map_for_each_method():
    output = figures.sweep(grid(["ppo", "sac"]), x="lr,optimiser")
    meshes = [axes.collections[0].get_array().tolist() for axes in output.figure.axes]
    assert meshes == [[[1, 5, 2], [3, 4, 0]], [[11, 15, 12], [13, 14, 10]]]
    assert output.estimates[["x", "x2", "y"]].values.tolist()[1] == [0.0001, "sgd", 3]


def landscape(pairs):
    rows = [(round(0.1 * width, 1), depth, 0, -((width - 20) ** 2) - (depth - 10) ** 2) for width, depth in pairs]
    return pd.DataFrame(rows, columns=["tau", "batch_size", "seed", "score"])


def test_a_fine_grid_ticks_only_some_of_its_values():
    axes = figures.sweep(landscape(product(range(36), range(3))), x="tau,batch_size").figure.axes[0]
    assert axes.collections[0].get_array().shape == (3, 36)
    assert ticks(axes)[:3] == ["0", "0.3", "0.6"] and len(ticks(axes)) == 12


def test_a_grid_that_is_mostly_untried_is_dots_at_the_values():
    pairs = [(width, (7 * width + turn) % 30) for width in range(30) for turn in range(3)]
    axes = figures.sweep(landscape(pairs), x="tau,batch_size").figure.axes[0]
    dots = {tuple(place) for place in axes.collections[0].get_offsets().tolist()}
    assert dots == {(round(0.1 * width, 1), depth) for width, depth in pairs}


def test_a_random_search_is_a_scatter_and_has_no_slices():
    table = search()
    output = figures.sweep(table)
    means = table.groupby("lr")["score"].mean()
    assert ys(output, "lr") == pytest.approx(means.tolist()) and len(ys(output, "batch_size")) == 40
    assert all(line.get_linestyle() == "None" for axes in output.figure.axes for line in axes.lines)
    assert len(ys(figures.sweep(table, x="batch_size", others="pool"))) == 3
    with pytest.raises(FiguresError, match="no slice"):
        figures.sweep(table, x="lr", others="slice")


def test_mistakes_get_one_clear_error():
    with pytest.raises(FiguresError, match="Did you mean 'optimiser'"):
        figures.sweep(grid(), x="optimizer")
    with pytest.raises(FiguresError, match="two different"):
        figures.sweep(grid(), x="lr,lr")
    plain = grid(["ppo", "sac"]).query("optimiser == 'adam' and lr == 0.01")
    with pytest.raises(FiguresError, match="No setting varies"):
        figures.sweep(plain)
    with pytest.raises(FiguresError, match="nothing to tune"):
        figures.tuning(plain)


def test_tuning_names_its_panels_by_task_and_measures_sensitivity():
    output = figures.tuning(grid(tasks=["easy", "hard"]))
    assert ys(output, "easy/budget")[::5] == [2.5, 5]
    assert ys(output, "hard/best") == ys(output, "hard/held_out") == [6]
    assert ys(output, "sensitivity") == [(5 + 6) / 2 - 4]
    assert output.estimates["low"].isna().all()
    winners = output.tables["table"].query("rank == 1")[["task", "optimiser", "lr", "wins"]].values.tolist()
    assert winners == [["easy", "adam", 0.001, 1], ["hard", "sgd", 0.01, 1], ["all tasks", "sgd", 0.001, 1]]


def test_lower_can_be_better():
    output = figures.tuning(grid(), lower_is_better=True)
    assert ys(output, "budget")[::5] == [2.5, 0] and ys(output, "best") == ys(output, "held_out") == [0]
    assert ys(figures.sweep(grid(), x="lr", lower_is_better=True)) == [1, 4, 0]
    assert ys(figures.final_scores(grid(), select="best", lower_is_better=True)) == [0]


def test_a_winner_that_lost_runs_is_reported_and_can_be_penalised():
    table = grid().astype({"score": float})
    table.loc[(table["score"] == 4) & (table["optimiser"] == "adam"), "score"] = np.inf
    output = figures.tuning(table)
    assert ys(output, "best") == [5.5] and "wins without the runs that it lost" in said(output)
    assert "ppo lost 1 of 18 runs" in output.caption
    assert ys(figures.tuning(table, diverged="worst"), "best") == [4]


@pytest.mark.parametrize("column", ["run_id", "config_id"])
def test_an_id_that_recurs_with_each_seed_names_a_configuration(column):
    rows = [(number, seed, number + seed) for number in range(60) for seed in range(2)]
    output = figures.tuning(pd.DataFrame(rows, columns=[column, "seed", "score"]))
    assert output.estimates["series"].nunique() == 1 and len(ys(output, "budget")) == 60
    assert output.tables["table"]["configuration"][0] == "59"


@pytest.mark.parametrize(
    ("name", "settings", "method"),
    [
        ("ppo_lr3e-4_bs64", {"optim.learning_rate": 0.0003, "batch_size": 64}, "ppo"),
        ("simbaV2_utd2_reset", {"utd": 2}, "simbaV2_reset"),
        ("simba_cwidth128", {"width": 128}, "simba"),
        ("td3_0.1", {"noise": 0.1, "layers": 3}, "td3"),
        ("dqn_config12", {}, "dqn"),
        ("lr=0.1", {"lr": 0.1}, "sweep"),
        ("dreamer_v3", {"layers": 3}, "dreamer_v3"),
    ],
)
def test_a_method_is_its_name_less_the_settings_in_it(name, settings, method):
    assert method_without_settings(name, settings, ()) == method


def write_folders():
    for row in grid(["ppo", "sac"]).query("optimiser == 'adam'").itertuples():
        write(f"runs/{row.method}_lr{row.lr}/seed{row.seed}/progress.csv", f"step,return\n10,0\n20,{row.score}\n")


def test_settings_in_folder_names_make_a_sweep():
    write_folders()
    output = figures.sweep("runs")
    assert ys(output, "lr", "ppo") == [1, 5, 2] and ys(output, "lr", "sac") == [11, 15, 12]


def test_learning_curves_show_the_selected_configuration():
    table = grid(["ppo", "sac"]).assign(step=20)
    table = pd.concat([table.assign(step=10, score=-3 * table["score"]), table])
    output = figures.learning_curves(table, select="best")
    assert ys(output, series="ppo") == [-15, 5] and "sac is the best of 6 configurations" in output.caption
    for rule in ({"score": "auc"}, {"at": 10}, {"lower_is_better": True}):
        assert ys(figures.learning_curves(table, select="best", **rule), series="sac")[0] == -30


def test_select_best_keeps_one_configuration_and_says_among_how_many():
    table = grid(["ppo", "sac"], ["easy", "hard"])
    output = figures.final_scores(table, select="best", relabel="ppo=PPO")
    assert ys(output, series="PPO") == [4, 4]
    assert "PPO is the best of 6 configurations (optimiser=sgd lr=0.001)" in output.caption
    assert ys(figures.final_scores(table, select="best-per-task"), series="ppo") == [5, 6]
    figures.results_table(table, select="best").save("out")
    assert "best of 6 configurations" in Path("out/results-table-table.md").read_text()


def test_select_best_chooses_on_the_normalised_scale():
    scales = {"easy": (0, 100), "hard": (0, 1)}
    output = figures.final_scores(grid(tasks=["easy", "hard"]), select="best", normalize=scales)
    assert ys(output, "hard") == [6]


@pytest.mark.end_to_end
def test_manifests_quote_and_freeze_them_by_suite(cli):
    grid(["ppo", "sac"], ["easy", "hard", "harder"]).assign(step=1).to_csv("sweep.csv", index=False)
    write("suites.csv", "task,suite\neasy,one\nhard,two\nharder,two\n")
    entries = {
        "lines": {"builder": "sweep", "x": "optimiser"},
        "map": {"builder": "sweep", "x": "lr,optimiser"},
        "tuned": {"builder": "tuning"},
        "chosen": {"builder": "aggregate", "select": "best", "panels": "mean", "reps": 100},
        "curves": {"builder": "learning-curves", "select": "best", "lower-is-better": True, "task": "easy"},
    }
    manifest = 'version = 1\nformat = "png"\nout = "out"\n'
    for key, options in entries.items():
        options |= {"paths": ["sweep.csv"], "suites": "suites.csv"}
        manifest += f"[figures.{key}]\n" + "".join(f"{name} = {json.dumps(own)}\n" for name, own in options.items())
    write("figures.toml", manifest)
    cli("build")
    quotes = Path("out/figures.tex").read_text()
    assert "optimiser/ppo/sgd}" in quotes and "/ppo/0.001,sgd}" in quotes and "hard/held\\_out/sac/}" in quotes
    chosen = read_csv("out/chosen.csv").query("series == 'ppo'")["y"].tolist()
    assert chosen == pytest.approx([5, 6])
    assert "different" not in cli("freeze", "frozen").err
    with contextlib.chdir("frozen"):
        cli("build")
    numbers = {name: own for name, own in snapshot("out").items() if name.endswith((".csv", ".txt", ".md"))}
    (built,) = Path("frozen").rglob("tuned.csv")
    assert numbers.items() <= snapshot(built.parent).items()


def test_a_names_number_that_equals_a_setting_by_chance_stays():
    arms = [("sac", 1), ("sac", 3), *((f"mosac-{number}", 3) for number in range(1, 5))]
    rows = (f"{name},{seed},{size},{size + seed}\n" for name, size in arms for seed in (0, 1))
    write("runs.csv", "method,seed,batch_size,return\n" + "".join(rows))
    assert set(figures.sweep("runs.csv", x="batch_size").estimates["series"]) == {name for name, _ in arms}


def test_a_number_in_a_methods_name_may_equal_a_swept_value_by_chance():
    names = ("decay; lambda = 0.1", "decay; lambda = 0.2")
    rows = [f"{name},{rate},{at + rate}" for at, name in enumerate(names) for rate in (0.1, 0.2, 0.3)]
    write("long.csv", "\n".join(["method,learning_rate,return", *rows]))
    estimates = figures.sweep("long.csv", x="learning_rate").estimates
    assert estimates.groupby("series").size().to_dict() == dict.fromkeys(names, 3)
