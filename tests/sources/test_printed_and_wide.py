"""Printed logs, and tables with a column a seed, as small projects keep them."""

import numpy as np
import pytest

import figures
from figures.runs import Run
from figures.sources.logs.formats.bare_numbers import numbers_in
from tests.support.events import write_events
from tests.support.loaded import curves, means
from tests.support.paths import grid, groups_in, said, write


def tabulated(prefix, **rows):
    names = [name.replace("_", " ") for name in rows]
    widths = max(map(len, names)), max(len(str(value)) for value in rows.values())
    rule = "-" * widths[0] + "  " + "-" * widths[1]
    lines = [f"{name:{widths[0]}}  {value:>{widths[1]}}" for name, value in zip(names, rows.values(), strict=True)]
    return "".join(f"{prefix}{line}\n" for line in [rule, *lines, rule])


@pytest.mark.parametrize("prefix", ["", "2020-03-01 10:00:00.5 UTC | [sac-1] "])
def test_tabulated_boxes_are_read_and_an_evaluations_own_box_takes_the_latest_step(prefix):
    boxes = (
        tabulated(prefix, Epochs=20 * at, Critic_Loss=-at / 4) + "saved\n" + tabulated(prefix, Eval_Return=100 * at)
        for at in (1, 2, 3)
    )
    write("runs/sac/debug.log", "".join(boxes) + tabulated(prefix, Epochs=80, Critic_Loss=9)[:-30])
    assert curves("runs", "step", "value", metric="Eval Return") == [[20, 100], [40, 200], [60, 300]]
    assert curves("runs", "value", metric="Critic Loss") == [[-0.25], [-0.5], [-0.75]]


def test_a_debug_log_is_part_of_its_folders_run():
    for method in ("bc", "ql"):
        write(f"runs/{method}/debug.log", "".join(tabulated("", Epoch=at, Return=at + len(method)) for at in range(4)))
    assert groups_in("runs") == grid("bc|ql")


@pytest.mark.parametrize(
    "name", ["Goals last 100 episodes", "Average reward over the last 100 episodes", "mean score over 10 games"]
)
def test_a_window_in_a_printed_name_is_no_counter(name):
    values = [0, 7, 14, 16, 15, 22, 14, 30, 31, 29, 40, 44]
    write("runs/a.out", "Namespace(lr=0.1)\n" + "".join(f"{name}: {value}\n" for value in values))
    assert curves("runs", "metric", "value") == [[name, value] for value in values]


def test_a_counter_before_a_name_stays_a_counter():
    write("runs/a.log", "".join(f"Finished episode {at} steps: {9 - at % 2} reward: {at / 2}\n" for at in range(5)))
    assert curves("runs", "step", "value", metric="reward") == [[at, at / 2] for at in range(5)]


def test_a_last_column_that_counts_evenly_holds_the_steps():
    rng = np.random.default_rng(0)
    returns, steps = rng.normal(1000, 100, 25), np.arange(20, 501, 20)
    write("runs/ql/x", "")
    np.save("runs/ql/eval.npy", np.c_[returns, rng.random(25), steps])
    assert curves("runs/ql/eval.npy", "step", "value", metric="column 1") == np.c_[steps, returns].tolist()


def test_columns_of_repeats_are_seeds_beside_their_mean_and_settings():
    header = "timestep,curve_mean,curve_std,rep_1,rep_2,rep_3,n_repetitions,label\n"
    write("runs/A2C.csv", header + "10,2,1,1,2,3,3,my A2C\n20,4,2,2,4,6,,\n30,7,1,6,7,8,,\n")
    assert means("runs") == {"A2C": (7, 3)}


def test_in_many_named_runs_the_steps_are_a_result():
    rows = "".join(f"sarsa_try{at},sarsa,{at},{'' if at == 3 else 10 + at % 2}\n" for at in range(30))
    write("runs/grid.csv", "Name,algorithm,seed,Total_steps\n" + rows)
    assert means("runs") == {"sarsa": (pytest.approx((15 * 10 + 14 * 11) / 29), 29)}


def test_runs_that_only_times_tell_apart_are_doubted_where_their_budgets_differ():
    for day, last in ((1, 2), (2, 3), (3, 4), (4, 30)):
        write(f"runs/Mar0{day}_11_01_12/eval.csv", f"step,algo,return\n1,sac,0\n{last},sac,{day}\n")
    assert "as tries with other settings do" in said(figures.learning_curves("runs"))


def test_the_rows_that_many_files_lose_are_summed_in_one_notice():
    for seed in range(5):
        blanks = "".join(f"{2 + at},\n" for at in range(seed + 1))
        write(f"runs/ppo/seed{seed}.csv", f"step,reward\n1,0\n{blanks}9,{seed}\n")
    (notice,) = [str(one) for one in figures.learning_curves("runs").notices if "is empty" in str(one)]
    assert notice.endswith("and 2 more: 'reward' is empty, so the row is left out (15 rows in all).")


def test_a_short_list_of_pairs_whose_last_step_repeats_is_one_curve():
    history = [[1000, 5.5], [2000, 3.5], [3000, 8.5], [4000, 9.5], [4000, 7.5]]
    write("runs/td3_seed0.json", {"returns": history})
    assert groups_in("runs") == grid("td3")
    assert curves("runs", "step", "value")[:3] == history[:3]


def test_a_list_of_numbers_under_runs_holds_final_scores():
    write("runs.json", {"DQN": {"runs": [1, 5, 3]}, "PPO": {"runs": [8, 2, 5]}})
    assert sorted(means("runs.json").values()) == [(3, 3), (5, 3)]


def test_a_setting_with_one_rare_value_still_parts_averaged_rows():
    rows = [(agent, size) for agent in ("sac", "random") for size in (3, 10, 20)] + [("sac", 5)]
    write("runs.csv", "agent,slate size,clicks,clicks_std\n" + "".join(f"{a},{n},{2 * n},0.5\n" for a, n in rows))
    assert means("runs.csv", metric="clicks")["sac slate size=5"][0] == 10


def write_wide(name, first, second):
    write(f"runs/{name}.csv", f"env,PPO (μ),PPO (SEM),SAC (μ),SAC (SEM)\nAnt-v4,{first},0.5,{second},0.25\n")


def test_a_wide_tables_name_gives_its_metric_beside_its_twin():
    write_wide("main", 100, 200)
    write_wide("main_runtimes", 7, 9)
    for metric, expected in (("score", [100, 200]), ("runtimes", [7, 9])):
        estimates = figures.final_scores("runs", metric=metric).estimates
        assert estimates["y"].tolist() == expected
        assert (estimates["high"] - estimates["y"]).tolist() == [0.5, 0.25]


def test_two_final_scores_of_one_run_are_both_kept():
    write("runs/ppo/seed0/results.csv", "seed,reward\n0,5\n")
    write("runs/ppo/seed0/summary.csv", "seed,reward,steps_taken\n0,9,3\n")
    output = figures.final_scores("runs", metric="reward")
    assert "two of its files disagree about reward; the second is kept as table/reward" in said(output)
    assert [means("runs", metric=name)["ppo"][0] for name in ("reward", "table/reward")] == [5, 9]


def test_printed_names_may_be_padded_to_one_width():
    write("runs/a.log", "".join(f"iteration: {at}\nreward     = {at / 2}\nsuccess    : {at / 8}\n" for at in range(5)))
    assert curves("runs", "value", metric="reward") == [[at / 2] for at in range(5)]
    assert curves("runs", "value", metric="success") == [[at / 8] for at in range(5)]


def test_one_runs_metrics_with_their_spreads_are_no_methods():
    for method, seed in ((method, seed) for method in ("qmix", "vdn") for seed in (0, 1)):
        results = {"returns": {"mean": len(method) + seed, "std": 0.5}, "length": {"mean": 100, "std": 2}}
        write(f"runs/{method}_seed{seed}.json", results)
    assert means("runs") == {"qmix": (4.5, 2), "vdn": (3.5, 2)}


def test_nested_means_and_spreads_are_their_owners_averaged_results():
    described = {name: {"returns": {"mean": len(name), "std": 0.5, "n": 5}} for name in ("qmix", "noop_")}
    write("runs/summary.json", {"t_max": 5, "policies": described})
    estimates = figures.final_scores("runs").estimates
    assert sorted(estimates[["y", "high", "n"]].values.tolist()) == [[4, 4.5, 5], [5, 5.5, 5]]


def test_td3s_printed_totals_are_the_steps():
    episodes = (f"Total T: {40 * at} Episode Num: {at} Episode T: 40 Reward: {at / 2}\n" for at in range(1, 5))
    write("runs/td3.log", "".join(episodes) + "Evaluation over 10 episodes: 7.5\n" * 2)
    assert curves("runs", "step", "value", metric="Reward") == [[40 * at, at / 2] for at in range(1, 5)]
    assert curves("runs", "step", "value", metric="Evaluation*")[0] == [160, 7.5]


def test_a_comment_that_gives_the_budget_is_no_header():
    write("runs/dqn.csv", "# total_steps,10000\n# gamma,0.95\n\nepisode,reward,loss\n1,-34,1\n2,-25.5,2\n")
    assert curves("runs", "step", "value", metric="reward") == [[1, -34], [2, -25.5]]


@pytest.mark.parametrize("form", ["tensor({})", "tensor({}, device='cuda:0')", "np.float64({})"])
def test_a_printed_tensor_on_each_line_is_a_curve(form):
    write("runs/a.txt", "".join(form.format(value) + "\n" for value in (1.25, 0.5, 0.75)))
    assert curves("runs", "value") == [[1.25], [0.5], [0.75]]


def test_a_monitors_first_line_above_other_columns_makes_no_monitor():
    write("runs/td3/evaluator.csv", '# {"t_start": 1.5, "env_id": "Ant-v2"}\nmean_score,total_steps\n-1.5,0\n7,5000\n')
    assert curves("runs", "step", "value") == [[0, -1.5], [5000, 7]]


def test_printed_results_are_read_where_the_logger_wrote_nothing():
    write("runs/q5/log.txt", "".join(f"INFO: Average reward: {at}.50 +/- 0.00\n" for at in range(12)))
    write_events("runs/q5/events.out.tfevents.1.host", [])
    assert [value for (value,) in curves("runs", "value")] == [at + 0.5 for at in range(12)]


def test_a_method_that_took_no_steps_keeps_its_row():
    write("runs.csv", "algorithm,total_env_steps,eval_return\nVI,,9\nQ-learning,5000,7\n")
    assert means("runs.csv") == {"VI": (9, 1), "Q-learning": (7, 1)}


def test_a_mean_has_one_name_however_few_episodes_it_sums_up():
    for seed, episodes in enumerate([[1, 2, 9], [6]]):
        described = {"mean": sum(episodes) / len(episodes), "std": 0.5, "raw": episodes}
        write(f"runs/qmix_seed{seed}.json", {"seed": seed, "returns": described})
    write("runs/noop_seed0.json", {"seed": 0, "returns": {"mean": 2, "std": 0.5, "raw": [1, 2, 3]}})
    assert means("runs") == {"qmix": (5, 2), "noop": (2, 1)}


def test_a_final_score_beside_a_history_is_kept():
    for seed in (0, 1):
        write(f"runs/td3_seed{seed}.json", {"final_return": 7 + seed, "history": [[10, 1.5], [20, 5.5], [30, 3.5]]})
    assert means("runs", metric="final_return") == {"td3": (7.5, 2)}


def test_agents_lists_of_unequal_length_are_not_averaged():
    write("runs/mappo.json", {"agent_rewards": [[1.5, 2, 4, 3], [2.5, 1, 3]]})
    assert list(groups_in("runs").values()) == [2]


def test_one_seeds_steady_regret_is_no_step():
    regrets = np.cumsum([[0, 1, 0, 0] * 5, [1, 0, 0, 0] * 5, [1] * 20], axis=1)
    np.save("regret.npy", regrets)
    assert list(groups_in("regret.npy").values()) == [3]


def test_a_blank_cell_beside_a_dressed_one_keeps_its_column():
    rows = numbers_in(write("a.txt", "1,2,3\n4,,85%\n7,8,9\n"), Run()).rows
    np.testing.assert_array_equal(rows[1], [4, np.nan, 85])
