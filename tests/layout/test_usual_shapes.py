"""The shapes and folder layouts that common tools leave. Every value is synthetic."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import figures
from tests.support.events import value, write_curve, write_events
from tests.support.loaded import curves, identities
from tests.support.paths import groups_in, said, write, write_logs
from tests.support.reading import scores
from tests.support.wandb_offline import write_runs


@pytest.mark.parametrize(
    "content",
    [
        "Epoch,TotalEnvSteps,return\n0,10,1\n1,20,2\n2,30,3\n",
        "max_steps,train/steps,return\n9,10,1\n9,20,2\n9,30,3\n",
        "episode,steps,return\n10,200,1\n20,150,2\n30,200,3\n",
        "episode,steps,return\n10,200,1\n20,200,2\n30,200,3\n",
        "episode,steps,return\n10,20,1\n20,500,2\n30,500,3\n",
        "episode,steps,return\n1,10,1\n2,20,2\n3,30,3\n",
        "episode,steps,return\n3,30,3\n2,20,2\n1,10,1\n",
    ],
)
def test_the_step_is_the_column_that_counts_progress(content):
    write("run/log.csv", content)
    assert sorted(curves("run", "step", "value", metric="return")) == [[10, 1], [20, 2], [30, 3]]


@pytest.mark.parametrize(
    ("content", "steps", "step_name"),
    [
        ("EpRewMean\n5\n6\n7\n", [0, 1, 2], "index"),
        ("Mean return\n5\n6\n7\n", [0, 1, 2], "index"),
        (",return\n0,5\n1,6\n2,7\n", [0, 1, 2], "index"),
        ("return,loss\n5,3\n6,2\n7,1\n", [0, 1, 2], "index"),
        ("date,return\n2024-01-01,5\n2024-01-02,6\n2024-01-03,7\n", [0, 1, 2], "index"),
        ("samples,return\n10,5\n20,6\n30,7\n", [10, 20, 30], "samples"),
        (",return\n10,5\n20,6\n30,7\n", [10, 20, 30], "column 1"),
        ("# step return\n1.0e+01 5\n2.0e+01 6\n3.0e+01 7\n", [10, 20, 30], "step"),
        ("# step, return\n10 5\n20 6\n30 7\n", [10, 20, 30], "step"),
        ("  step   return\n    10   5\n    20 \t 6\n    30   7 \n", [10, 20, 30], "step"),
    ],
    ids=[
        "one column",
        "two words",
        "index",
        "two metrics",
        "dates",
        "counter",
        "unnamed counter",
        "savetxt",
        "commas above",
        "aligned",
    ],
)
def test_a_table_that_names_no_runs_is_one_curve(content, steps, step_name):
    write("runs/ppo/seed0.csv", content)
    tables = figures.load_runs("runs", metric="*re[tw]*")
    assert tables["curves"][["step", "value"]].values.tolist() == [[step, 5 + row] for row, step in enumerate(steps)]
    assert tables["runs"]["step_name"].tolist() == [step_name]


@pytest.mark.parametrize("name", ["score", "final_return"])
def test_rows_are_final_scores_where_the_header_says_so(name):
    output = figures.results_table(write("ppo.csv", f"{name}\n1\n2\n6\n"), aggregates=[])
    assert output.estimates[["y", "n"]].values.tolist() == [[3, 3]] and "final score a row" in said(output)


@pytest.mark.parametrize("first", ["task", ""], ids=["named", "index"])
def test_a_wide_table_of_scores_is_found_in_a_folder(first):
    write("results/scores.csv", f"{first},PPO,SAC\nAnt-v4,1,2\nPong-v5,3,4\n")
    table = figures.results_table("results", aggregates=[]).estimates
    assert table[["panel", "series", "y"]].values.tolist() == [
        ["Ant-v4", "PPO", 1], ["Ant-v4", "SAC", 2], ["Pong-v5", "PPO", 3], ["Pong-v5", "SAC", 4],
    ]  # fmt: skip


def test_columns_of_run_ids_are_seeds():
    write("runs/ppo.csv", "3k9xq1ab,zt04mmc2,qwhfkzpa\n1,2,6\n2,3,7\n")
    assert figures.learning_curves("runs").estimates[["x", "y", "n"]].values.tolist() == [[0, 3, 3], [1, 4, 3]]


@pytest.mark.parametrize(
    "content",
    [
        "env,seed,ppo,sac\nAnt-v4,0,1,3\nAnt-v4,1,2,4\nPong-v5,0,5,7\nPong-v5,1,6,8\n",
        "algo,seed,Ant-v4,Pong-v5\nppo,0,1,5\nppo,1,2,6\nsac,0,3,7\nsac,1,4,8\n",
        "algo,env,0,1\nppo,Ant-v4,1,2\nsac,Ant-v4,3,4\nppo,Pong-v5,5,6\nsac,Pong-v5,7,8\n",
        "GameName,ppo_seed0,ppo_seed1,sac_seed0,sac_seed1\nAnt-v4,1,2,3,4\nPong-v5,5,6,7,8\n",
        "|env|ppo|sac|All|\n|---|--:|--:|--:|\n|Ant-v4|1.5|3.5|2.5|\n|Pong-v5|5.5|7.5|6.5|\n|All|3.5|5.5|4.5|\n",
    ],
)
def test_pivoted_scores(content):
    table = figures.results_table(write("scores.csv", content), aggregates=[]).estimates
    assert table[["panel", "series", "y"]].values.tolist() == [
        ["Ant-v4", "ppo", 1.5], ["Ant-v4", "sac", 3.5], ["Pong-v5", "ppo", 5.5], ["Pong-v5", "sac", 7.5],
    ]  # fmt: skip


def test_a_column_for_each_methods_curve_or_each_seeds_metric():
    assert curves(write("a.csv", "step,PPO,SAC\n1,5,6\n"), "method", "value") == [["PPO", 5], ["SAC", 6]]
    write("ppo.csv", "step,return_seed1,loss_seed1,return_seed2,loss_seed2\n1,5,0.1,6,0.2\n")
    assert curves("ppo.csv", "metric", "value") == [["return", 5], ["loss", 0.1], ["return", 6], ["loss", 0.2]]
    assert identities("ppo.csv") == [["ppo", "default", "1"], ["ppo", "default", "2"]]


def test_runs_that_share_their_names_are_not_taken_for_restarts():
    rows = "".join(f"ppo,0,{rate},{step},{rate * step}\n" for rate in (1, 2) for step in range(9))
    write("sweep.csv", f"algo,seed,lr,step,return\n{rows}")
    assert curves("sweep.csv", "method", "value")[8::9] == [["ppo lr=1", 8], ["ppo lr=2", 16]]
    assert identities("sweep.csv", where="lr=2") == [["ppo lr=2", "default", "0"]]
    write("sweep.csv", Path("sweep.csv").read_text() + "".join(f"sac,0,,{step},1\n" for step in range(40)))
    assert [method for method, *_ in identities("sweep.csv")] == ["ppo lr=1", "ppo lr=2", "sac"]
    rows = "".join(f"ppo,{step},{step + 100 * run}\n" for run in range(3) for step in range(20))
    output = figures.learning_curves(write("plain.csv", f"algo,step,return\n{rows}"))
    assert output.estimates[["y", "n"]].iloc[0].tolist() == [100, 3] and "no column names the seed" in said(output)


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["ppo/Ant-v2-1/progress.csv", "sac/Ant-v2-1/progress.csv"], [["ppo", "Ant-v2", "1"], ["sac", "Ant-v2", "1"]]),
        (
            ["Ant-v2_ppo_seed1_21-03-01-10-11-12/log.csv", "Ant-v2_sac_seed1_21-03-02-10-11-12/log.csv"],
            [["ppo", "Ant-v2", "1"], ["sac", "Ant-v2", "1"]],
        ),
        (
            ["2021.07.01/121455_seed=1,task=walker_walk/eval.csv", "2021.07.02/093000_seed=2,task=walker_walk/eval.csv"],
            [["runs", "walker_walk", "1"], ["runs", "walker_walk", "2"]],
        ),
        (
            ["sac/cheetah-run.csv", "sac/cheetah-run-back.csv", "td3/mw-push.csv"],
            [["sac", "cheetah-run", ""], ["sac", "cheetah-run-back", ""], ["td3", "mw-push", ""]],
        ),
        (["Ours-v1/Ant-v4/seed0.csv", "ppo-v2/Ant-v4/seed0.csv"], [["Ours-v1", "Ant-v4", "0"], ["ppo-v2", "Ant-v4", "0"]]),
        (["Ant-v4/s4_seed0.csv", "Ant-v4/s5_seed0.csv"], [["s4", "Ant-v4", "0"], ["s5", "Ant-v4", "0"]]),
        (["qa/bert-lr0.1/log.csv", "nli/bert-lr0.2/log.csv"], [["bert-lr0.1", "qa", ""], ["bert-lr0.2", "nli", ""]]),
        (["a/lr0.1/log.csv", "b/lr0.2/log.csv"], [["a/lr0.1", "default", ""], ["b/lr0.2", "default", ""]]),
        (["a/0.1/seed0/log.csv", "b/0.2/seed0/log.csv"], [["a/0.1", "default", "0"], ["b/0.2", "default", "0"]]),
        (["ppo/seed0/train.csv", "ppo/seed0/test.csv", "ppo/seed0/losses.csv"], [["ppo", "default", "0"]]),
        (
            ["Ant-v2/ppo_hidden_64/log.csv", "Ant-v2/ppo_hidden_128/log.csv"],
            [["ppo_hidden_128", "Ant-v2", ""], ["ppo_hidden_64", "Ant-v2", ""]],
        ),
    ],
)  # fmt: skip
def test_names_from_paths(paths, expected):
    for path in paths:
        write(f"runs/{path}", "step,return\n1,1\n")
    assert identities("runs") == expected


def test_the_folders_of_one_stable_baselines_run_are_one_run():
    for seed in (0, 1):
        home = Path(f"runs/ppo/seed_{seed}")
        write_curve(home / "PPO_1", [10, 20], [seed, 5], "eval/mean_reward")
        write(home / "eval/monitor.csv", "r,l,t\n9,9,1\n")
        np.savez(home / "eval/evaluations.npz", timesteps=[10, 20], results=[[seed], [5]])
        write(f"monitors/ppo/seed_{seed}/train.monitor.csv", "r,l,t\n1,10,1\n")
        write(f"monitors/ppo/seed_{seed}/eval.monitor.csv", "r,l,t\n9,9,1\n")
    assert figures.learning_curves("runs").estimates[["y", "n"]].values.tolist() == [[0.5, 2], [5, 2]]
    assert figures.learning_curves("monitors").estimates[["series", "y", "n"]].values.tolist() == [["ppo", 1, 2]]


def test_cleanrl_settings_tell_a_sweep_apart_and_its_last_evaluation_is_not_the_curve(cli):
    from tensorboardX import SummaryWriter

    for number, (task, rate) in enumerate([("Ant-v4", 1), ("Ant-v4", 2), ("Pong-v5", 2)]):
        with SummaryWriter(f"runs/{task}__ppo__1__170000000{number}") as writer:
            writer.add_text("hyperparameters", f"|param|value|\n|-|-|\n|seed|1|\n|env_id|{task}|\n|lr|{rate}|")
            writer.add_scalar("charts/episodic_return", rate, 1_000_000)
            writer.add_scalar("eval/episodic_return", rate, 9)
    assert identities("runs") == [
        ["ppo lr=1", "Ant-v4", "1"],
        ["ppo lr=2", "Ant-v4", "1"],
        ["ppo lr=2", "Pong-v5", "1"],
    ]
    assert "Using the metric charts/episodic_return" in cli("learning-curves", "runs").err


def test_mlflow_experiments_name_tasks_and_parents_lend_their_parameters():
    write("mlruns/7/meta.yaml", "experiment_id: '7'\nname: Ant-v4\n")
    parent, child = Path("mlruns/7", "a" * 32), Path("mlruns/7", "b" * 32)
    write(parent / "meta.yaml", "run_id: a\nrun_name: sweep\nstatus: 3\n")
    write(parent / "params/algo", "ppo")
    write(child / "meta.yaml", "run_id: b\nrun_name: seed3\nstatus: 3\n")
    write(child / "tags/mlflow.parentRunId", parent.name)
    write(child / "metrics/return", "1000 1.5 10\n")
    assert identities("mlruns") == [["ppo", "Ant-v4", "3"]]


def test_a_logged_count_can_be_the_step(tmp_path, cli):
    rows = [{"global_step": step, "return": step / 100} for step in (100, 300)]
    write_runs(tmp_path / "both", [{"rows": rows}, {"rows": rows, "axes": {"*": "global_step"}}])
    assert "--column step=global_step" in cli("results-table", "both").err
    for options in ({"x": "global_step"}, {"column": "step=global_step"}):
        drawn = figures.learning_curves("both", **options).estimates
        assert set(map(tuple, drawn[["x", "y"]].values)) == {(100, 1), (300, 3)} and drawn["n"].sum() == 4
    assert "Did you mean 'global_step'" in cli("results-table", "both", "--column", "step=globalstep", status=1).err


def test_ordinary_runs_raise_no_doubts(cli):
    for seed in (0, 1):
        for started in (1000, 2000):
            write_curve(f"runs/seed{seed}", [0], [-1], "hp_metric", started)
        write_curve(f"runs/seed{seed}", range(5), [0.5, 0.6, 0.7, 0.7, 0.8], "accuracy", 1001)
        write_curve(f"runs/seed{seed}", range(5), np.arange(5) + seed, "loss", 1002)
    cli("inspect", "runs", "--strict")
    cli("results-table", "runs", "--metric", "accuracy", "--strict")


@pytest.mark.parametrize(
    ("column", "rows", "methods"),
    [
        ("arm", [(0, arm, step + arm / 10) for arm in (1, 2) for step in range(9)], ["ppo arm=1", "ppo arm=2"]),
        ("arm", [(0, arm, step * arm + arm) for arm in (1, 4) for step in range(9)], ["ppo arm=1", "ppo arm=4"]),
        ("lr", [(seed, 1 + seed // 2, step) for seed in range(4) for step in range(9)], ["ppo lr=1", "ppo lr=2"]),
        ("mode", [(0, ("train", "eval")[step % 2], step) for step in range(9)], ["ppo mode=eval", "ppo mode=train"]),
        ("lr", [(0, 3 - step // 3, step) for step in range(9)], ["ppo"]),
        ("kl_coef", [(0, value, step) for step, value in enumerate([1, 1, 1, 2, 2, 4, 2, 1, 4, 2])], ["ppo"]),
        ("solved", [(0, step % 2, step) for step in range(9)], ["ppo"]),
        ("eval_episode", [(0, episode, step) for step in range(9) for episode in range(3)], ["ppo"]),
    ],
)
def test_a_sweeps_arms_are_kept_apart_but_not_a_schedules_or_an_outcomes(column, rows, methods):
    write("log.csv", f"algo,seed,{column},step,return\n" + "".join(f"ppo,{a},{b},{c},1\n" for a, b, c in rows))
    assert sorted({method for method, *_ in identities("log.csv")}) == methods


def test_spreads_and_settings_are_not_methods_but_a_method_called_mean_is():
    write("wide.csv", "env,lr,max,max_std,mean\nAnt-v4,0.1,1,0.5,7\nPong-v5,0.2,2,0.5,9\n")
    assert sorted({method for method, *_ in identities("wide.csv")}) == ["max", "mean"]


def test_a_column_that_is_constant_in_each_run_is_a_metric_and_a_setting():
    rows = "".join(f"ppo,{seed},{step},{seed % 2},{step}\n" for seed in range(4) for step in (1, 2))
    write("log.csv", f"algo,seed,step,kl,return\n{rows}")
    assert curves("log.csv", "value", metric="kl", where="kl=1") == [[1]] * 4


def test_a_file_with_other_metrics_in_a_seeds_folder_is_part_of_that_run():
    for seed in (1, 2):
        write(f"runs/ppo/seed{seed}/metrics.csv", "checkpoint,mean_reward\n100,1\n200,2\n300,3\n")
        write(f"runs/ppo/seed{seed}/metrics_reeval.csv", "checkpoint,win_rate\n100,0\n200,1\n300,1\n")
    assert identities("runs") == [["ppo", "default", "1"], ["ppo", "default", "2"]]
    assert curves("runs", "step", metric="win_rate") == [[100], [200], [300]] * 2


def test_files_with_the_same_metrics_in_a_seeds_folder_are_rivals():
    for seed in (1, 2):
        for name in ("heron", "ibis"):
            write(f"runs/seed{seed}/{name}_log.csv", f"step,return\n1,{seed}\n2,{len(name)}\n")
    assert len(identities("runs")) == 4


def test_runs_appended_to_one_log_are_told_apart_by_their_settings():
    rows = [f"{episode},{episode + seed},{gamma}" for gamma in (0.8, 0.9) for seed in range(4) for episode in range(9)]
    write("runs/CartPole-v0.csv", "\n".join(["episode,return,gamma", *rows]))
    runs = figures.load_runs("runs")["runs"]
    assert runs.groupby("gamma").size().to_dict() == {0.8: 4, 0.9: 4}


def test_a_glued_count_that_could_be_the_seed_is_asked_about():
    for name in ("heron1", "heron2", "heron3", "ibis"):
        write(f"runs/{name}/progress.csv", f"step,return\n1,{ord(name[-1])}\n2,2\n")
    with pytest.warns(UserWarning, match="If they are seeds"):
        figures.load_runs("runs")


def test_named_scores_beside_nested_settings_are_a_table():
    write("scores.json", '{"heron": {"mean_reward": 4, "params": {"lr": 0.1}}, "ibis": {"mean_reward": 6}}')
    assert scores("scores.json", "mean_reward") == {("heron", "default"): [4], ("ibis", "default"): [6]}


def test_a_few_numbers_under_each_task_are_its_seeds_scores():
    write("ours.json", '{"Alien": [694, 607, 593], "Pong": [20, 21, 18, 19]}')
    assert scores("ours.json", "value") == {("ours", "Alien"): [694, 607, 593], ("ours", "Pong"): [20, 21, 18, 19]}


def test_a_lone_column_named_after_an_algorithm_is_its_curve():
    write("runs/a.csv", ",Double DQN\n0,1\n1,5\n2,3\n")
    write("runs/b.csv", ",PPO\n0,2\n1,6\n2,4\n")
    assert [row[0] for row in identities("runs")] == ["Double DQN", "PPO"]
    assert curves("runs", "value", metric="value") == [[1], [5], [3], [2], [6], [4]]


@pytest.mark.parametrize("label", ["", "name"], ids=["bare", "labelled"])
def test_rows_of_settings_and_scores_are_configurations(label):
    rows = ["lr,gamma,mean_reward", "0.1,0.9,5", "0.2,0.8,6", "0.1,0.8,7", "0.2,0.9,8"]
    if label:
        rows = [f"{name},{row}" for name, row in zip([label, *"abcd"], rows, strict=True)]
    write("ppo.csv", "\n".join(rows))
    assert sorted(scores("ppo.csv", "mean_reward").values()) == [[5], [6], [7], [8]]


def test_an_episodes_length_at_its_limit_is_no_step():
    lengths = [500, 492, *[500] * 20, 481, 500]
    write("dqn.txt", "".join(f"Episode {at + 1}: reward: {n}.0, steps: {n}\n" for at, n in enumerate(lengths)))
    write("ppo.txt", "".join(f"Episode {at + 1}: reward: 9.0, steps: 9\n" for at in range(24)))
    assert curves(".", "step", metric="reward") == [[step] for step in range(1, 25)] * 2


def test_a_table_of_scores_saved_as_csv_and_json_counts_once():
    rows = [{"name": f"c{at}", "lr": 0.1, "gamma": 0.9, "window": at // 2, "mean_reward": at + 0.5} for at in range(4)]
    write("runs/ppo.json", json.dumps(rows))
    write("runs/ppo.csv", "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]))
    assert figures.load_runs("runs")["runs"]["window"].tolist() == [0, 0, 1, 1]


def test_numbered_columns_beside_their_mean_and_range_are_seeds():
    write("runs/a2c.csv", "Training 1,Training 2,Training 3,Average,Min,Max\n4,2,6,4,2,6\n1,9,5,5,1,9\n7,8,3,6,3,8\n")
    assert identities("runs") == [["a2c", "default", seed] for seed in "123"]


def test_numbered_agents_are_metrics():
    write("runs/mappo.csv", "step,agent_0,agent_1,agent_2\n1,4,2,6\n2,1,9,5\n")
    assert len(identities("runs")) == 1


def test_a_number_beside_curves_is_a_result_or_a_swept_setting():
    cells = [(reach, seed) for reach in (1.5, 2.5) for seed in range(2)]
    records = [
        {"algorithm_name": "iql", "rewards": [1, 2, seed], "radius": reach, "final_score": reach + seed, "fps": at}
        for at, (reach, seed) in enumerate(cells)
    ]
    write("sweep.json", json.dumps({"results": records}))
    assert scores("sweep.json", "final_score") == {
        ("iql radius=1.5", "default"): [1.5, 2.5],
        ("iql radius=2.5", "default"): [2.5, 3.5],
    }


def write_named_curves(*names):
    for at, name in enumerate(names):
        write(f"runs/{name}/progress.csv", f"step,return\n1,{at}\n2,{at + 3}\n")


def test_the_label_before_a_task_is_no_part_of_a_name():
    write_named_curves(
        *(f"{method}_env_name_{task}" for method in ("sac", "redq") for task in ("fish-swim", "dog-run"))
    )
    assert {method for method, *_ in identities("runs")} == {"sac", "redq"}


def test_names_that_differ_in_train_and_test_get_a_notice():
    write_named_curves("Train_PPO", "Test_PPO", "Train_DQN")
    assert "Test_PPO, Train_PPO are read as different methods" in said(figures.learning_curves("runs"))


def test_one_name_that_says_run_does_not_hide_the_doubt_about_others_numbers():
    write_named_curves("a_fancy_1", "a_fancy_2", "a_plain_1", "a_plain_2", "b_run1")
    output = figures.learning_curves("runs")
    assert output.estimates["n"].max() == 2 or "If they are seeds" in said(output)


def test_columns_of_one_name_are_seeds():
    write("runs/ant.csv", "Step,eval_return,eval_return,eval_return\n5,1,2,6\n10,4,5,9\n")
    output = figures.learning_curves("runs", metric="eval_return")
    assert output.estimates[["y", "n"]].values.tolist() == [[3, 3], [6, 3]] and "read as seeds" in said(output)


def test_a_word_for_a_quantity_can_be_part_of_a_methods_name():
    Path("runs").mkdir()
    for at, name in enumerate(["DQN_PER", "DQN_PER_N_steps", "DQN_Noisy_N_steps"]):
        for seed in range(2):
            np.save(f"runs/{name}_seed_{seed}.npy", [at, seed, 3.5])
    assert {method for method, *_ in identities("runs")} == {"DQN_PER", "DQN_PER_N_steps", "DQN_Noisy_N_steps"}


def test_each_suite_names_its_tasks_in_its_own_way():
    for at, arguments in enumerate([{"map_name": "MMM"}, {"map_name": "2s3z"}, {"key": "spread"}]):
        write(f"runs/{at}/config.json", {"algo": "qmix", "env": "gymma" if at == 2 else "sc2", "env_args": arguments})
        write(f"runs/{at}/progress.csv", f"step,return\n1,{at}\n2,9\n")
    assert [own[:2] for own in identities("runs")] == [["qmix", "2s3z"], ["qmix", "MMM"], ["qmix", "spread"]]


def test_a_task_that_a_folder_names_is_no_part_of_the_names_below_it():
    tasks, cameras = ("door-v0", "pen-v0"), ("top", "side")
    write_named_curves(*(f"{task}/{task}_{camera}_seed1" for task in tasks for camera in cameras))
    assert {(method, task) for method, task, _ in identities("runs")} == {(c, t) for c in cameras for t in tasks}


def test_a_configured_task_is_found_in_a_path_without_its_version():
    for task in ("Hopper", "Walker2d"):
        for at, name in enumerate([f"{prefix}{task.lower()}-{seed}" for prefix in ("new", "old") for seed in (0, 1)]):
            write(f"runs/{name}/0.monitor.csv", f'#{{"t_start": 1, "env_id": "{task}-v2"}}\nr,l,t\n{at},10,1\n2,10,2\n')
    assert {(method, task) for method, task, _ in identities("runs")} == {
        (method, task) for method in ("new", "old") for task in ("Hopper-v2", "Walker2d-v2")
    }


def test_two_loggers_that_start_together_are_one_run_although_all_runs_look_alike():
    for seed in range(3):
        write(f"runs/sacred/{seed}/config.json", {"name": "qmix", "env": "pond", "seed": seed})
        write(f"runs/sacred/{seed}/run.json", {"status": "COMPLETED", "start_time": f"1970-01-01T0{seed + 1}:00:00"})
        write(f"runs/sacred/{seed}/info.json", {"return_mean": [1.5, 2.5], "return_mean_T": [10, 20]})
        write_curve(
            f"runs/tb_logs/qmix__2020-01-01_0{seed}-00-00", [10, 20], [1.5, 2.5], "return_mean", 3600 * (seed + 1)
        )
    assert identities("runs") == [["qmix", "pond", seed] for seed in "012"]


def test_returns_under_two_names_get_the_option_that_takes_both():
    write("runs/a.csv", "step,ep_reward\n1,2\n2,3\n")
    write("runs/b.csv", "step,mean_return\n1,4\n2,5\n")
    with pytest.raises(figures.FiguresError, match=r"--metric 'ep_reward\|mean_return'"):
        figures.learning_curves("runs")


def test_a_setting_in_a_folders_name_is_not_the_metric_of_its_files():
    for ratio in (8, 32):
        for seed in range(2):
            write(
                f"runs/sac_max_steps_2000_updates_per_step_{ratio}/{seed}.txt", f"10 {seed}.5\n20 {ratio}.5\n30 1.5\n"
            )
    tables = figures.load_runs("runs")
    assert set(tables["curves"]["metric"]) == {"value"}
    assert tables["runs"]["updates_per_step"].tolist() == [8, 8, 32, 32]


def test_seeds_after_a_name_that_ends_in_a_digit():
    for seed in range(3):
        write(f"runs/Ant-v2_SD3_{seed}_scores.csv", f"step,reward\n1,{seed}\n2,7\n")
    assert [own[1:] for own in identities("runs")] == [["Ant-v2", seed] for seed in "012"]


def test_a_map_of_marines_beside_one_of_two_armies():
    write_named_curves("mappo/3m", "mappo/10m_vs_11m")
    assert [own[:2] for own in identities("runs")] == [["mappo", "10m_vs_11m"], ["mappo", "3m"]]


def test_one_list_of_steps_serves_all_that_lies_below_it():
    write("ours.json", {"steps": [10, 20, 30], "score": {"alien": [[1, 2, 3], [4, 5, 7]], "boxing": [[9, 8, 6]]}})
    assert curves("ours.json", "step", "value", task="boxing") == [[10, 9], [20, 8], [30, 6]]


def test_a_task_that_only_a_saved_object_names():
    write_named_curves("ppo_hopper", "ppo_cartpole", "td3")
    write("runs/td3/config.json", {"env": {"<TimeLimit<HopperEnv<Hopper-v2>>>": {"steps": 3}}})
    assert ["td3", "hopper"] in [own[:2] for own in identities("runs")]


@pytest.mark.parametrize(
    ("tasks", "methods"),
    [(["Ant-v4"], {"ppo_ant", "sac_ant"}), (["Ant-v4", "Hopper-v4"], {"ppo", "sac"})],
    ids=["one-task", "two-tasks"],
)
def test_a_task_leaves_a_name_only_where_there_are_several(tasks, methods):
    write_named_curves(*(f"{method}_{task[:-3].lower()}/{task}" for method in ("ppo", "sac") for task in tasks))
    assert {method for method, *_ in identities("runs")} == methods


def test_a_budget_that_follows_the_task_parts_no_method():
    budgets = {"walker-run": 2000, "fish-swim": 500, "dog-run": 500}
    write_named_curves(
        *(f"steps_{steps}_{arm}/{task}" for task, steps in budgets.items() for arm in ("plain", "reset"))
    )
    assert len({method for method, *_ in identities("runs")}) == 2


def test_a_long_column_of_scores_is_a_curve():
    write("runs/dqn.csv", ",scores\n" + "".join(f"{at},{at % 7}\n" for at in range(300)))
    assert curves("runs", "step", "value")[-1] == [299, 5]


RUNS_AS_ROWS = [
    {"method": "ours", "seed": seed, "layers": [64, 64], "steps": [10, 20, 30], "success": [0, seed / 2, 1]}
    for seed in range(2)
]


@pytest.mark.parametrize("ending", ["json", "jsonl", "csv"])
def test_a_row_whose_steps_are_a_list_is_a_whole_curve(ending):
    table = pd.DataFrame(RUNS_AS_ROWS)
    text = table.to_csv(index=False) if ending == "csv" else table.to_json(orient="records", lines=ending == "jsonl")
    points = curves(write(f"scores.{ending}", text), "step", "value", metric="success")
    assert points == [[10, 0], [20, 0], [30, 1], [10, 0], [20, 0.5], [30, 1]]


def test_a_list_of_values_must_be_as_long_as_its_steps():
    write("scores.json", [RUNS_AS_ROWS[0], RUNS_AS_ROWS[1] | {"success": [0, 1]}])
    with pytest.raises(figures.FiguresError, match="entry 2, column 'success': the list is not as long"):
        figures.load_runs("scores.json")


def test_short_hashes_are_ids():
    hashes = {"ppo": ["8bd22", "8c88d", "af006"], "a2c": ["1593c", "13c25", "70412"]}
    write_named_curves(*(f"{method}/curve_{one}" for method, own in hashes.items() for one in own))
    assert [own[:2] for own in identities("runs")] == [["a2c", "default"]] * 3 + [["ppo", "default"]] * 3


def test_a_suites_name_parts_no_method():
    suites = {"Atari": ("pong", "breakout"), "Mujoco": ("hopper", "ant")}
    write_named_curves(
        *(f"{suite}_{m}_{task}" for suite, own in suites.items() for task in own for m in ("A3C", "PPO"))
    )
    assert {method for method, *_ in identities("runs")} == {"A3C", "PPO"}


def test_a_folder_that_the_names_below_repeat_is_the_task():
    tasks = ("pass_and_shoot", "run_pass_and_shoot")
    write_named_curves(*(f"{task}/{method}_gru_{task}" for task in tasks for method in ("a2c", "qmix")))
    assert [own[:2] for own in identities("runs")] == [[m, task] for m in ("a2c_gru", "qmix_gru") for task in tasks]


GAMES = ("alien", "time_pilot")


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")], ids=["commas", "semicolons"])
def test_lines_of_a_name_and_values_are_curves(separator, mark):
    lines = [[game, *(f"{at * factor}{mark}5" for at in range(12))] for game in GAMES for factor in (1, 2)]
    write("runs/dqn_returns.csv", "".join(separator.join(line) + "\n" for line in lines))
    assert identities("runs") == [["dqn", game, seed] for game in GAMES for seed in "01"]
    assert curves("runs", "step", "value")[-1] == [11, 22.5]


def test_a_suites_folder_is_no_method_beside_a_known_algorithm():
    write_named_curves("dmc/cheetah-run/sac", "dmc/hopper-hop/sac", "mujoco/Ant-v2/sac")
    assert {method for method, *_ in identities("runs")} == {"sac"}


def test_a_seed_of_64_bits():
    seeds = ["12523832068533519525", "17496291509061089551"]
    write_named_curves(*(f"{method}_3x3_{seed}" for method in ("ac", "ppo") for seed in seeds))
    assert identities("runs") == [[method, "default", seed] for method in ("ac_3x3", "ppo_3x3") for seed in seeds]


def test_a_flag_in_a_files_name_is_not_its_metric():
    for flag in ("True", "False"):
        write(f"runs/pg_with_entropy={flag}.txt", "1.5\n0.5\n2.5\n")
    assert set(figures.load_runs("runs")["curves"]["metric"]) == {"value"}


@pytest.mark.parametrize("interleaved", [False, True], ids=["blocks", "interleaved"])
@pytest.mark.parametrize(("column", "labels"), [("policy", ("fancy", "plain")), ("epsilon", (0.1, 0.5))])
def test_a_label_of_any_name_parts_a_tables_curves(column, labels, interleaved):
    rows = [(episode, label, 10 * at + episode) for at, label in enumerate(labels) for episode in range(3)]
    pd.DataFrame(sorted(rows) if interleaved else rows, columns=["episode", column, "return"]).to_csv("all.csv")
    assert curves("all.csv", "method", "step", "value") == [
        [f"{column}={label}", episode, score] for episode, label, score in rows
    ]


def test_words_that_recur_within_a_step_part_nothing():
    rows = [(episode, action, 1) for episode in range(5) for action in ("left", "right", "left")]
    pd.DataFrame(rows, columns=["episode", "action", "reward"]).to_csv("ppo.csv")
    assert len(identities("ppo.csv")) == 1


@pytest.mark.parametrize("seeds", [(1234, 706201447, 4209510580), (0, 1, 2), (1, 2, 3), (42, 7, 99)], ids=str)
@pytest.mark.parametrize("launches", [(1, 1, 1), (6, 2, 4)], ids=str)
def test_sb3_appends_a_count_to_a_seed(seeds, launches):
    for method, counts in (("ppo_clip", (1, 1, 1)), ("rppo", launches)):
        for seed, count in zip(seeds, counts, strict=True):
            points = [(step, [value("time/fps", 9), value("rollout/ep_rew_mean", seed + step)]) for step in (1, 2)]
            write_events(f"runs/{method}_{seed}_{count}/events.out.tfevents.1.host", points)
    assert identities("runs") == sorted([m, "default", str(seed)] for m in ("ppo_clip", "rppo") for seed in seeds)


def test_the_count_of_launches_after_a_seed_is_no_part_of_a_name():
    for method in ("dqn", "ppo"):
        points = [(step, [value("time/fps", 9), value("rollout/ep_rew_mean", step)]) for step in (1, 2)]
        write_events(f"runs/{method}_seed10_1/events.out.tfevents.1.host", points)
    assert identities("runs") == [["dqn", "default", "10"], ["ppo", "default", "10"]]


def test_the_q_of_q_learning_is_no_metric():
    for name in ("Q-learning", "Random"):
        write(f"runs/{name}.txt", "1.5\n0.5\n2.5\n")
        write(f"runs/times/{name}.txt", "9.5\n7.5\n8.5\n")
    assert [method for method, *_ in identities("runs")] == ["Q-learning", "Random"]
    assert "Using the metric value" in said(figures.learning_curves("runs"))


@pytest.mark.parametrize("theirs", [{"Alien": [8.5], "Pong": [2]}, {"Alien": 8.5, "Pong": 2}], ids=["lists", "numbers"])
def test_a_baseline_with_one_score_a_task(theirs):
    write("scores/ours.json", json.dumps({"Alien": [1, 2, 3], "Pong": [4, 5, 6]}))
    write("scores/theirs.json", json.dumps(theirs))
    assert scores("scores", "value") == {
        ("ours", "Alien"): [1, 2, 3],
        ("ours", "Pong"): [4, 5, 6],
        ("theirs", "Alien"): [8.5],
        ("theirs", "Pong"): [2],
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("arguments.txt", "algo: PPO\nenv: Ant-v4\nexp_name: try{run}\nlayers: {layers}\n"),
        ("args.txt", "Namespace(algo='PPO', env='Ant-v4', exp_name='try{run}', layers={layers}, sizes=[64, 64])"),
        ("opt.txt", "------ Options ------\r\n--algo = PPO\r\n--layers = {layers}\r\n"),
        ("settings.txt", "{{'algo': 'PPO', 'net': {{'depth': 2}}, 'layers': {layers}}}"),
        ("Hyperparameters.json", '{{"algo": "PPO", "env": "Ant-v4", "layers": {layers}}}'),
    ],
    ids=["colons", "namespace", "flags", "dict", "json"],
)
def test_settings_under_other_names_part_runs_and_rename_none(name, text):
    for run, (method, layers) in enumerate([("mine", 3), ("mine", 3), ("mine", 5), ("base", 3), ("base", 3)]):
        write(f"runs/{method}/2024-04-28_17-51-0{run}/progress.csv", f"step,return\n1,{run}\n2,7\n")
        write(f"runs/{method}/2024-04-28_17-51-0{run}/{name}", text.format(run=run, layers=layers))
    methods = ["base", "base", "mine layers=3", "mine layers=3", "mine layers=5"]
    assert [own[:2] for own in identities("runs")] == [[method, "default"] for method in methods]


@pytest.mark.parametrize("column", ["group", "device"])
@pytest.mark.parametrize("seeds", [["seed"], []], ids=["seeds", "no seeds"])
def test_an_incidental_column_that_alone_parts_runs_is_their_label(column, seeds):
    index = pd.MultiIndex.from_product([["aa", "bb"], *([[0, 1]] if seeds else []), [1, 2, 3]])
    pd.DataFrame({"return": range(len(index))}, index.set_names([column, *seeds, "step"])).to_csv("all.csv")
    assert {method for method, *_ in identities("all.csv")} == {f"{column}=aa", f"{column}=bb"}


def test_a_checkpoints_path_parts_no_seeds():
    rows = [("iql", alpha, seed, f"iql_{alpha}_{seed}.pt", seed) for alpha in (0.1, 0.3) for seed in range(3)]
    pd.DataFrame(rows, columns=["method", "alpha", "seed", "ckpt", "score"]).to_csv("all.csv", index=False)
    assert scores("all.csv") == {("iql alpha=0.1", "default"): [0, 1, 2], ("iql alpha=0.3", "default"): [0, 1, 2]}


def test_rlkit_ends_a_name_in_a_job_and_a_seed():
    seeds = (7, 918, 1829)
    methods = ("sac", "td3-new")
    write_named_curves(
        *(f"{m}/{m}_2020_09_21_20_07_3{at}_000{at}--s-{s}" for m in methods for at, s in enumerate(seeds))
    )
    assert identities("runs") == sorted([method, "default", str(seed)] for method in methods for seed in seeds)


def test_an_rlkit_ending_that_all_share_stays_in_the_released_name():
    write_named_curves(*(f"{m}/{m}_2020_09_21_20_07_3{at}_0000--s-0" for m in ("sac", "td3") for at in range(2)))
    assert [method for method, *_ in identities("runs")] == ["sac_0000--s-0"] * 2 + ["td3_0000--s-0"] * 2


def test_numbers_that_lead_a_name_are_no_seeds():
    write_named_curves("3-256-wide", "4-256-wide", "4-256-deep")
    for folder in list(Path("runs").iterdir()):
        write(folder / "configuration.yaml", "env_settings:\n  seed: -1\n")
    assert [method for method, *_ in identities("runs")] == ["3-256-wide", "4-256-deep", "4-256-wide"]


def test_notes_and_an_editors_sidecars_are_no_logs():
    write_curve("runs/ppo", [1, 2], [3, 4], started=1)
    write("runs/ppo/events.out.tfevents.1.host.meta", "fileFormatVersion: 2\n")
    write("runs/ppo/Notes.txt", "13/02\nReward:\n1\nConfig:\n")
    assert "amaged" not in said(figures.learning_curves("runs"))
    assert len(identities("runs")) == 1


SEEDS_BY_STEPS = np.random.default_rng(0).normal(size=(4, 12))


@pytest.mark.parametrize("turned", [False, True], ids=["wide", "tall"])
@pytest.mark.parametrize("index", [True, False], ids=["index", "no index"])
@pytest.mark.parametrize("header", [True, False], ids=["header", "no header"])
def test_a_matrix_that_pandas_saved(turned, index, header):
    pd.DataFrame(SEEDS_BY_STEPS.T if turned else SEEDS_BY_STEPS).to_csv("ppo.csv", index=index, header=header)
    assert curves("ppo.csv", "step", "value") == [[at, one] for row in SEEDS_BY_STEPS for at, one in enumerate(row)]


@pytest.mark.parametrize("lengths", [(4, 4), (4, 3)], ids=["even", "ragged"])
def test_each_seed_has_its_own_list_of_steps(lengths):
    steps = [[100 * at + seed for at in range(1, length + 1)] for seed, length in enumerate(lengths)]
    returns = [[step / 8 for step in own] for own in steps]
    write("ppo.json", json.dumps({"steps_per_run": steps, "returns_per_run": returns, "training_time": 9.5}))
    assert len(identities("ppo.json")) == 2
    assert curves("ppo.json", "step", "value") == [[step, step / 8] for own in steps for step in own]


def test_one_garbled_row_costs_only_itself():
    write("runs/dqn.txt", "0 0 0 9.0\n" + "".join(f"{at} {at * 100} {at % 7}.5\n" for at in range(1, 100)))
    assert curves("runs", "step", "value") == [[at * 100, at % 7 + 0.5] for at in range(1, 100)]
    assert "rows with other than 3 values left out, at 1" in said(figures.learning_curves("runs"))


@pytest.mark.parametrize(
    "stamp", ["Wed Sep 25 20:17:1{} 2019", "Fri Nov  1 14:01:5{} 2019", "Tue_Oct_22_22-38-0{}_2019"]
)
def test_a_time_as_ctime_prints_it(stamp):
    write_named_curves(*(f"{method}/Ant-v2_{stamp.format(at)}" for method in ("a2c", "td3") for at in range(2)))
    assert [own[:2] for own in identities("runs")] == [["a2c", "Ant-v2"]] * 2 + [["td3", "Ant-v2"]] * 2


def test_two_levels_of_numbers_get_a_question():
    write_named_curves(*(f"{seed}/{setting}" for seed in range(2) for setting in range(3)))
    assert "If it is the other way round, add --pattern '{seed}/{method}'" in said(figures.learning_curves("runs"))
    assert {method for method, *_ in identities("runs", pattern="{seed}/{method}")} == {"0", "1", "2"}


def test_json_in_a_text_file():
    write("runs/ppo.txt", json.dumps({"scores": [1.5, 2.5, 0.5]}))
    assert curves("runs", "value") == [[1.5], [2.5], [0.5]]


def test_text_in_a_side_column_costs_only_that_column():
    write("all.csv", "method,seed,score,batches\nppo,0,1.5,7\nppo,1,2.5,8\nppo,2,3.5,f00\n")
    assert scores("all.csv") == {("ppo", "default"): [1.5, 2.5, 3.5]}
    assert "line 4: the column 'batches' is not read, since 'f00'" in said(figures.final_scores("all.csv"))
    with pytest.raises(figures.FiguresError, match=r"unknown metric 'batches'(?s:.*)since 'f00' is not a number"):
        figures.final_scores("all.csv", metric="batches")


def test_a_setting_tells_apart_rows_that_repeat_a_runs_id():
    rows = [("g0", 0.1, 1, 5), ("g1", 0.1, 2, 6), ("g0", 0.2, 1, 7), ("g1", 0.3, 1, 8)]
    columns = ["run_id", "env_parameters.wind", "env_parameters.try", "score"]
    pd.DataFrame(rows, columns=columns).to_csv("all.csv", index=False)
    assert sorted(scores("all.csv").values()) == [[5, 6], [7], [8]]


@pytest.mark.parametrize(
    ("column", "cells"),
    [("LogPath", ["a/x", "a/x", "b/x", "b/y", "c/x"]), ("ActionCounts", ["", "", "up 1", "up 2", "up 3"])],
    ids=["a path, in camel case", "each run's own, where it is filled"],
)
def test_what_a_run_left_behind_is_no_setting(column, cells):
    table = pd.DataFrame({"algo": "ppo", "seed": range(5), "score": [1, 2, 3, 4, 5], column: cells})
    table.to_csv("all.csv", index=False)
    assert scores("all.csv") == {("ppo", "default"): [1, 2, 3, 4, 5]}


@pytest.mark.parametrize(("line", "axis"), [("[{}/9] reward:[{}]", "iteration"), ("Epoch [{}/9], reward: {}", "Epoch")])
def test_a_printed_fraction_counts_progress(line, axis):
    write("runs/ddpg.txt", "Text name: ddpg.txt\n" + "".join(line.format(at, at + 0.5) + "\n" for at in range(3)))
    assert curves("runs", "step", "value") == [[0, 0.5], [1, 1.5], [2, 2.5]]
    assert figures.load_runs("runs")["runs"]["step_name"].tolist() == [axis]


@pytest.mark.parametrize(("numbers", "methods"), [((2, 4, 6), 4), ((1, 2, 3), 1)])
def test_numbers_after_a_name_that_also_stands_alone_are_repeats_only_if_they_count(numbers, methods):
    for at, ending in enumerate(["", *(f"_{number}" for number in numbers)]):
        write(f"runs/DDPG_PER{ending}.csv", f"step,reward\n1,0\n2,{at}\n")
    assert len({method for method, *_ in identities("runs")}) == methods


def test_an_algorithm_before_a_lower_case_gym_id_is_no_part_of_it():
    for name in ("her-parking-v0", "sac-Hopper-v3"):
        write(f"runs/{name}/log.csv", "step,reward\n1,0\n2,1\n")
    assert identities("runs") == [["her", "parking-v0", ""], ["sac", "Hopper-v3", ""]]


@pytest.mark.parametrize(
    ("column", "values", "runs"),
    [("length_scale", (0.5, 2, 3, 4), 2), ("i", (0, 1, 2), 6), ("random_state", (7, 42, 99), 6)],
)
def test_numbers_that_every_method_has_are_conditions_unless_they_number_repeats(column, values, runs):
    cells = [(value, method) for value in values * 2 for method in ("ts", "ucb")]
    write("all.csv", f"regret,{column},method\n" + "".join(f"{at}.5,{a},{b}\n" for at, (a, b) in enumerate(cells)))
    assert set(figures.final_scores("all.csv", metric="regret").estimates["n"]) == {runs}


def test_a_row_for_each_metric_with_its_mean_and_spread_is_an_averaged_result():
    write("results/dqn.csv", "metric,mean,std\nreward,3.5,0.5\ncapacity,4,1\n")
    write("results/sac.csv", "metric,mean,std\nreward,5,1\ncapacity,6,1\n")
    estimates = figures.final_scores("results").estimates
    assert sorted(estimates[["y", "low", "high"]].values.tolist()) == [[3.5, 3, 4], [5, 4, 6]]


def test_a_control_task_keeps_its_domain_before_a_version():
    write_logs("ac/dm_control__cartpole-swingup-v0/seed_1", "ac/dm_control__acrobot-swingup-v0/seed_1")
    assert identities("runs") == [["ac", f"dm_control__{domain}-swingup-v0", "1"] for domain in ("acrobot", "cartpole")]


def test_workers_with_seeds_of_their_own_are_one_method():
    write_logs(*(f"trpo/worker{worker}_seed{100 * launch + worker}" for worker in range(3) for launch in range(2)))
    assert len({method for method, *_ in identities("runs")}) == 1


def test_an_evaluation_that_few_runs_have_is_not_the_headline():
    for seed in range(3):
        write(f"runs/ppo/seed{seed}.csv", f"step,train_return\n1,0\n2,{seed}\n")
    write("runs/sac/seed0.csv", "step,train_return,eval_return\n1,0,1\n2,7,9\n")
    assert list(figures.learning_curves("runs").estimates["y"]) == [0, 1, 0, 7]


def test_a_task_is_one_whether_it_is_spelled_with_a_slash_or_as_a_folder():
    write("runs/ppo/ALE_Pong-v5/seed0/progress.csv", "step,reward\n1,0\n2,1\n")
    for seed in (0, 1):
        write(f"runs/dqn/ALE_Pong-v5/seed{seed}/progress.csv", f"step,reward\n1,0\n2,{seed + 5}\n")
        write(f"runs/dqn/ALE_Pong-v5/seed{seed}/config.json", {"env_id": "ALE/Pong-v5", "seed": seed})
    assert groups_in("runs") == {("dqn", "ALE/Pong-v5"): 2, ("ppo", "ALE/Pong-v5"): 1}


def test_a_machines_address_is_not_taken_for_an_unread_result():
    for seed in range(2):
        write(f"runs/ppo/seed{seed}.csv", f"step,reward,node_ip\n1,0,192.168.1.10\n2,{seed},192.168.1.10\n")
    assert "node_ip" not in said(figures.learning_curves("runs"))


def test_one_known_task_is_named_where_it_has_a_folder_and_a_round_number_counts_no_runs():
    methods = ["easy-run-200", "easy-run-all", "hard-run-500"]
    write_logs(*(f"procgen/starpilot/ppo/{method}" for method in methods))
    assert groups_in("runs") == {(method, "starpilot"): 1 for method in methods}


def test_a_return_that_has_two_names_needs_no_choice():
    write("runs/ppo.csv", "step,mean_rewards,Rewards/mean\n1,2,2\n2,5,5\n")
    assert list(figures.learning_curves("runs").estimates["y"]) == [2, 5]
    write("runs/ppo.csv", "step,mean_rewards,Rewards/mean\n1,2,2\n2,5,6\n")
    with pytest.raises(figures.FiguresError, match="Choose a metric"):
        figures.learning_curves("runs")
