"""Logs as people's own scripts write them. Every value is synthetic."""

import json
import random

import numpy as np
import pytest

import figures
from tests.support.loaded import column, curves, identities, means
from tests.support.paths import grid, groups_in, said, write, write_logs


def test_a_table_that_counts_ep_is_a_log_beside_others():
    write("runs/dqn.csv", "Episodes,Score\n1,2\n2,3\n")
    write("runs/ddqn.csv", "ep,mean_score\n25,2\n50,3\n75,5\n")
    assert curves("runs", "step", "value", method="ddqn") == [[25, 2], [50, 3], [75, 5]]


def test_a_caption_above_numbers_is_no_header():
    write("runs/es.txt", "Seed 0:\n0 -500.5 \n1 -400.5 \n2 -80.5 \n")
    assert curves("runs", "step", "value") == [[0, -500.5], [1, -400.5], [2, -80.5]]


def test_one_line_of_a_budget_and_a_whole_score_is_one_point():
    for seed, score in enumerate([71.0, 58.0]):
        write(f"runs/iql_seed{seed}.txt", f"1000000 {score}\n")
    assert means("runs") == {"iql": (64.5, 2)}


def test_a_setting_between_settings_is_no_metric():
    for rate in ("0.1", "0.3"):
        write(f"runs/iql-actor_lr={rate}-value_lr={rate}-tau=1.txt", "1\n2\n3\n")
    assert groups_in("runs") == grid("iql-actor_lr=0.1-value_lr=0.1-tau=1|iql-actor_lr=0.3-value_lr=0.3-tau=1")


def launch(seed, comment="# gamma: 1"):
    scores = random.Random(seed).choices(range(50), k=30)
    return scores, column([comment, *(f"{score}, {max(scores[: at + 1])}" for at, score in enumerate(scores))])


def test_launches_under_one_comment_are_runs_and_the_best_so_far_is_none():
    scores, texts = zip(*map(launch, range(3)), strict=True)
    write("runs/sarsa.txt", "".join(texts))
    expected = [[f"sarsa.txt/{seed}", score] for seed, own in enumerate(scores) for score in own]
    assert curves("runs", "run", "value") == expected


def test_launches_under_other_comments_are_named():
    write("runs/sarsa.txt", launch(0)[1] + launch(1, "# gamma: 0.5")[1])
    assert "comments part its rows into 2 blocks" in said(figures.learning_curves("runs"))


def test_a_comment_that_is_repeated_within_one_run_parts_nothing():
    write("runs/dqn.txt", "".join("#\n" + column(f"{at} 0.5" for at in range(start, start + 10)) for start in (0, 10)))
    assert curves("runs", "step") == [[at] for at in range(20)]


def monitor(path, started, rows, header="r,l,t"):
    write(path, f"#{json.dumps({'t_start': started})}\n{header}\n{column(rows)}")


def test_numbered_monitors_that_began_together_are_workers_whatever_their_columns_are_called():
    for seed in range(2):
        for worker in range(2):
            rows = [f"{10 * seed + worker},5,{1 + worker}"]
            monitor(f"runs/ppo-seed_{seed}/r{worker}_monitor.csv", 1000 * seed, rows, "reward,len,time")
        monitor(f"runs/ppo-seed_{seed}/sample/sample.monitor.csv", 1000 * seed, ["7,5,1"])
    assert identities("runs") == [["ppo", "default", "0"], ["ppo", "default", "1"]]
    assert curves("runs", "step", "value", metric="r") == [[5, 0], [10, 1], [5, 10], [10, 11]]
    assert curves("runs", "value", metric="sample/r") == [[7], [7]]


def test_numbered_monitors_that_began_apart_are_runs():
    for number in range(2):
        monitor(f"runs/ppo/r{number}_monitor.csv", 1000 * number, [f"{number},5,1"])
    assert sum(groups_in("runs").values()) == 2


def test_a_table_at_the_top_adds_no_file_name_to_the_methods():
    for name in ("a/seed0", "a/seed1", "b/seed0"):
        write(f"runs/{name}/learning_curves.csv", f"step,coverage\n1,0\n2,{len(name) + ord(name[0]) + int(name[-1])}\n")
    write("runs/summary.csv", "agent,coverage_mean\nother,1\n")
    assert {method for method, _ in groups_in("runs")} == {"a", "b", "other"}


def test_a_searchs_table_of_trials_is_no_further_runs():
    rates = [0.1, 0.02, 0.003]
    write("runs/results.csv", "number,value,params_lr\n" + column(f"{at},{at},{lr}" for at, lr in enumerate(rates)))
    write_logs(*(f"trial_{at}" for at in range(3)))
    for at, rate in enumerate(rates):
        write(f"runs/trial_{at}/config.json", {"lr": rate})
    assert sum(groups_in("runs").values()) == 3


@pytest.mark.parametrize(("trend", "is_doubted"), [(0, True), (1, False)])
def test_iterations_with_no_trend_may_be_repeats(trend, is_doubted):
    draw = random.Random(0).random
    rows = (f"{method},{at},{trend * at + draw()}" for method in ("ppo", "a2c", "sac") for at in range(60))
    write("results.csv", "method,iteration,return\n" + column(rows))
    assert ("--column seed=iteration" in said(figures.learning_curves("results.csv"))) is is_doubted


def test_difficulties_are_tasks_but_a_hard_update_is_not():
    write_logs("pg/easy_lr0.1", "pg/hard_lr0.1", "sarsa/easy", "sarsa/hard")
    assert {task for _, task in groups_in("runs")} == {"easy", "hard"}
    for update in ("hard", "normal"):
        write(f"updates/dqn_{update}.csv", f"step,reward\n1,0\n2,{len(update)}\n")
    assert groups_in("updates") == grid("dqn_hard|dqn_normal")


def test_episodes_under_the_name_of_steps_are_named():
    write("runs/dqn.csv", "steps,reward\n" + column(f"{at},{at}" for at in range(30)))
    write("runs/rnd.csv", "steps,reward\n" + column(f"{at * 50 + at % 7},{at}.5" for at in range(30)))
    assert "if it counts episodes" in said(figures.learning_curves("runs"))


def test_a_curve_is_the_headline_before_a_single_point():
    write("runs/sac.csv", "step,Episode/Reward,final_avg_return\n0,1,9\n1,2,\n2,4,\n")
    assert figures.learning_curves("runs").estimates["y"].tolist() == [1, 2, 4]


@pytest.mark.parametrize("workers", [1, 3])
def test_a_monitor_around_monitors_counts_no_episode_twice(workers):
    episodes = [f"{at}.25,{at + 1},{at}" for at in range(6)]
    for worker in range(workers):
        monitor(f"runs/ppo/{worker}.monitor.csv", 0, episodes[worker::workers])
    monitor("runs/ppo/monitor.csv", 0, [row.replace(".25", ".25001") for row in episodes])
    assert curves("runs", "step", metric="r") == [[1], [3], [6], [10], [15], [21]]


def test_two_workers_that_always_fail_both_count():
    for worker in range(2):
        monitor(f"runs/ppo/{worker}.monitor.csv", 0, [f"-200,200,{at}" for at in range(3)])
    assert len(curves("runs", "step", metric="r")) == 6


def test_repeats_glued_to_algorithms_count_from_a_plain_first():
    write_logs("DQN", "DQN2", "DQN3", "a2c1", "a2c2", "a2c3")
    assert groups_in("runs") == grid("DQN|a2c", runs=3)


def test_a_launch_number_after_an_acronym_that_ends_in_a_digit():
    write_logs("A3C3-0", "A3C5-0", "DRL-0", "DRL-1")
    assert groups_in("runs") == grid("A3C3|A3C5") | grid("DRL", runs=2)


def test_a_table_with_a_row_for_each_of_an_algorithms_logs_is_their_summary():
    write_logs(*(f"dqn_logs/run{at}" for at in range(3)))
    write("runs/dqn_results.csv", "run_id,gamma,mean_reward\n" + column(f"{at},0.9{at},{at + 7}" for at in range(3)))
    assert sorted(curves("runs", "value")) == [[0], [0], [0], [0], [1], [2]]
    assert sum(groups_in("runs").values()) == 3


def test_files_in_an_algorithms_seed_are_its_metrics():
    for at, folder in enumerate(["mappo/seed_0", "mappo/seed_1", "macpo/seed_0", "macpo/seed_1"]):
        for agent in ("leader", "follower"):
            write(f"runs/{folder}/{agent}_reward.txt", column([1, at, len(agent)]))
    assert groups_in("runs") == grid("mappo|macpo", runs=2)
    assert {row[0] for row in curves("runs", "metric")} == {"leader_reward", "follower_reward"}


def test_a_q_table_is_no_run_whatever_else_its_name_says():
    write("runs/results_Qtable_G1.txt", "1 2 3\n4 1 2\n")
    write("runs/qtable_rewards_G1.txt", "1\n2\n5\n")
    assert curves("runs", "value") == [[1], [2], [5]]


@pytest.mark.parametrize(
    ("header", "step", "metric"),
    [
        ("gen,best_score", "gen", "best_score"),
        ("step,GameScore/Average,Return/Median,NonzeroRewards/Average", "step", "GameScore/Average"),
        ("step,Return/Average,DiscountedReturn/Average", "step", "Return/Average"),
    ],
)
def test_usual_steps_and_returns(header, step, metric, cli):
    further = header.count(",")
    write("log.csv", column([header, *(",".join(str(at * n) for n in range(1, further + 2)) for at in (1, 2, 3))]))
    assert f"headline metric {metric}, against {step}" in cli("inspect", "log.csv").out


def test_default_and_optimised_settings_are_no_tasks():
    for at, name in enumerate(["ppo_def", "ppo_opt", "dqn_def", "dqn_opt"]):
        write(f"runs/{name}.csv", f"step,reward\n1,0\n2,{100 * (at % 2) + at}\n")
    assert groups_in("runs") == grid("ppo_def|ppo_opt|dqn_def|dqn_opt")


def test_a_configurations_index_keeps_its_seeds_apart():
    rows = (f"{index},{seed},{10 * index + seed}" for index in range(2) for seed in range(2))
    write("ppo.csv", "config_idx,seed,score\n" + column(rows))
    assert sorted(means("ppo.csv").values()) == [(0.5, 2), (10.5, 2)]


def test_ml_agents_prints_its_pairs_as_sentences():
    line = "[INFO] Cube. Step: {0}0000. Time Elapsed: 4.5 s. Mean Reward: -{0}.5. Std of Reward: 1.2. Training."
    write("runs/ppo.txt", column(map(line.format, (1, 2, 3))))
    assert curves("runs", "step", "value", metric="Mean Reward") == [[10_000, -1.5], [20_000, -2.5], [30_000, -3.5]]


def test_an_abbreviation_ends_no_sentence():
    write("runs/ppo.txt", column(f"Episode: {at}. Avg. Reward: {at}.5" for at in range(3)))
    assert curves("runs", "metric", "value") == [["Avg. Reward", at + 0.5] for at in range(3)]


def test_rlcards_boxes_have_no_sides():
    rule = "-" * 40
    boxes = column(f"{rule}\n  episode      |  {at}00\n  reward       |  -0.{at}\n{rule}" for at in (1, 2, 3))
    write("runs/cfr/log.txt", boxes)
    expected = [[100, -0.1], [200, -0.2], [300, -0.3]]
    assert curves("runs", "step", "value") == expected
    write("runs/cfr/performance.csv", "episode,reward\n" + column(f"{step},{value}" for step, value in expected))
    assert curves("runs", "step", "value") == expected


def test_bandit_algorithms_are_no_metrics():
    methods = ("UCB", "KL-UCB", "epsilon-greedy", "Thompson-Sampling")
    for arms in (5, 25):
        for method in methods:
            write(f"runs/arms_{arms}_{method}.log", column(f"{10**at},{arms * at + len(method)}.5" for at in (1, 2, 3)))
    assert groups_in("runs") == grid("|".join(methods), "arms_5|arms_25")


def test_a_swept_epsilon_is_no_metric_but_one_beside_its_run_is():
    for at, name in enumerate(["lr-low", "lr-high", "width-low", "epsilon-start"]):
        write(f"runs/{name}.txt", column([1, at, 3]))
    assert {row[0] for row in curves("runs", "metric")} == {"value"}
    for at, name in enumerate(["ppo", "a2c", "dqn", "dqn_epsilon"]):
        write(f"logs/{name}.txt", column([1, at, 3]))
    assert groups_in("logs") == grid("ppo|a2c|dqn")


def test_a_table_that_was_merged_with_a_further_column_counts_once():
    rows = {method: [f"{method},{seed},{seed}.{len(method)}" for seed in range(3)] for method in ("iq", "firl")}
    write("runs/iq_results.csv", "algo,seed,mean_return\n" + column(rows["iq"]))
    write("runs/all.csv", "algo,seed,mean_return,best\n" + column(f"{row},9" for own in rows.values() for row in own))
    assert groups_in("runs") == grid("iq|firl", runs=3)


@pytest.mark.parametrize(("trend", "runs"), [(1, 1), (0, 30)])
def test_a_counter_of_any_name_is_the_step_if_the_results_drift_along_it(trend, runs):
    draw = random.Random(0).random
    rows = (f"{agent},{at},{trend * at + draw()}" for agent in ("sarsa", "dqn") for at in range(30))
    write("results.csv", "agent,training_index,test_performance\n" + column(rows))
    assert groups_in("results.csv") == grid("sarsa|dqn", runs=runs)


def test_a_number_that_each_task_has_for_itself_parts_no_method():
    names = ["CartPole/SAC-S0-T200", "CartPole/SAC-S0-T200-norm", "CartPole/RTAC-S0-T200", "LunarLander/SAC-S0-T600"]
    write_logs(*names, "LunarLander/RTAC-S0-T600")
    assert groups_in("runs") == grid("SAC|RTAC", "CartPole|LunarLander") | grid("SAC_norm", "CartPole")


def test_a_counter_that_two_writers_shared_is_no_seed():
    steps = [*range(60), *(step for at in range(10) for step in (at, 60 + at))]
    write("es.txt", column(f"{step} {100 + at}.5" for at, step in enumerate(steps)))
    assert len(identities("es.txt")) == 1
    assert {value for (value,) in curves("es.txt", "value", overlap="keep")} == {100.5 + at for at in range(80)}
    assert "superseded" in said(figures.learning_curves("es.txt"))


def test_bare_numbers_that_start_again_are_not_averaged():
    write("es.txt", column(f"{step} {1000 * launch + step}.5" for launch in range(2) for step in range(30)))
    assert curves("es.txt", "step", "value") == [[step, 1000.5 + step] for step in range(30)]


def test_seeds_glued_to_a_version_are_doubted_and_the_advice_parts_them():
    for seed in range(3):
        write(f"runs/es_Acrobot-v1{seed}.csv", f"step,reward\n1,0\n2,{seed}\n")
    pattern = "{method}_{task}-v{version}{seed}"
    assert pattern in said(figures.learning_curves("runs"))
    assert identities("runs", pattern=pattern) == [["es", "Acrobot", seed] for seed in "012"]


def test_actor_critic_is_a_name_and_no_part_of_the_metric():
    for name in ("ActorCritic", "sarsa"):
        write(f"runs/{name}_maxEpRet.txt", column([1, 2, len(name)]))
    assert groups_in("runs") == grid("ActorCritic|sarsa")


def test_an_evaluations_episodes_are_not_scored_by_the_last_in_silence():
    scores = [5, 1, 6, 0, 7, 2, 8, 1, 9, 1]
    write("runs/dqn.json", {"eval_rewards": scores})
    assert "--score window:10 " in said(figures.final_scores("runs"))
    assert means("runs", score="window:10") == {"dqn": (4, 1)}


def test_the_return_that_every_method_has_is_the_headline():
    write("runs/ppo/seed0.csv", "step,episode_reward_mean\n1,5\n2,6\n")
    write("runs/ppo/seed1.csv", "step,episode_reward_mean,score\n1,5,1\n2,7,2\n")
    write("runs/dqn/seed0.csv", "step,score\n1,3\n2,4\n")
    assert figures.learning_curves("runs").estimates["y"].tolist() == [3, 4, 1, 2]
    advice = said(figures.learning_curves("runs", metric="episode_reward_mean"))
    assert "--metric 'score'" in advice
    assert "takes both" not in advice


def test_a_row_of_dashes_does_not_beat_a_header_with_an_unnamed_index():
    write("dqn.csv", ",ep,mean_score\n-,-,-\n" + column(f"{at},{25 * at},{at}.5" for at in range(12)))
    with pytest.raises(figures.FiguresError, match="line 2, column 'ep'"):
        figures.load_runs("dqn.csv")


def test_a_hard_space_in_a_printed_line_loses_no_point():
    write("runs/ppo.txt", "Step: 1, Mean Reward: 2\nStep:\xa02, Mean\xa0Reward: 3\nStep: 3, Mean Reward: 4\n")
    assert curves("runs", "step", "value") == [[1, 2], [2, 3], [3, 4]]


def test_a_title_or_a_nan_leaves_appended_launches_as_they_are():
    first, second = launch(0)[1], launch(1)[1].split("\n")
    second[-2] = "nan, nan"
    write("runs/sarsa.txt", "# Exported results\n" + first + "\n".join(second))
    assert groups_in("runs") == grid("sarsa", runs=2)
    assert curves("runs", "step")[-1] == [29]


def test_a_seed_that_wrote_only_its_header_is_lost():
    for seed in range(2):
        write(f"runs/pg/seed{seed}.csv", column(["Returns", 1, 2, seed]))
    write("runs/pg/seed2.csv", "Returns\n")
    assert groups_in("runs") == grid("pg", runs=3)
    assert "seed2.csv: there are no rows" in said(figures.learning_curves("runs"))


def test_a_count_that_starts_again_can_be_put_end_to_end():
    write("es.txt", column(f"{at % 30} {at}.5" for at in range(60)))
    assert curves("es.txt", "step", "value", column="step=index") == [[at, at + 0.5] for at in range(60)]


@pytest.mark.parametrize("lead", [0, 10])
def test_a_middle_axis_holds_seeds_if_its_lines_keep_their_leads(lead):
    block = np.random.default_rng(0).normal(size=(3, 6, 200)) + lead * np.arange(6)[:, None]
    np.save("dqn.npy", block)
    if lead:
        assert curves("dqn.npy", "value", metric="slice 1") == block[1].reshape(-1, 1).tolist()
    else:
        assert np.ravel(curves("dqn.npy", "value")) == pytest.approx(block.mean(axis=1).ravel())
        assert "second axis averaged" in said(figures.learning_curves("dqn.npy"))


def test_rows_in_one_seeds_folder_are_doubted_as_runs():
    write("runs/mappo/seed_0/reward.txt", "3 1 2 4.5\n2 3 1 5.5\n")
    assert "its folder names one seed" in said(figures.learning_curves("runs"))


def test_two_stars_may_stand_for_no_folder():
    write_logs("ours/seed_0", "mappo/old/seed_1")
    expected = [["mappo", "default", "1"], ["ours", "default", "0"]]
    assert identities("runs", pattern="{method}/**/seed_{seed}") == expected


def test_the_column_that_names_the_methods_is_a_key_too():
    write("runs.csv", "agent,seed,score\nsarsa,0,1\ndqn,0,2\n")
    assert groups_in("runs.csv", method_key="agent") == grid("sarsa|dqn")


def test_a_stored_mean_beside_its_episodes_is_a_score():
    for method, mean in (("dqn", 4.0), ("ppo", 4.5)):
        write(f"runs/{method}.json", {"final_evaluation": {"rewards": [5, 1, 6, 4 * mean - 12], "mean": mean}})
    assert means("runs", metric="*mean") == {"dqn": (4, 1), "ppo": (4.5, 1)}


def test_bins_are_counted_as_the_axis_is():
    write("dqn.csv", "ep,reward\n" + column(f"{at},{at}" for at in range(20)))
    output = figures.learning_curves("dqn.csv", bin=5)
    assert "bins of 5 episodes" in output.caption.lower()
    assert output.figure.axes[0].get_xlabel() == "Episodes"


def test_runs_of_one_point_are_pointed_to_other_figures():
    write("runs/iql.txt", "1000000 71.5\n")
    assert "figures final-scores" in said(figures.learning_curves("runs"))


@pytest.mark.parametrize("seed", range(10))
def test_appended_launches_keep_their_own_points(seed):
    draw = random.Random(seed)
    launches = [[draw.random() for _ in range(draw.randint(10, 40))] for _ in range(draw.randint(2, 6))]
    blocks = ("# started\n" + column(f"{50 * at} {value}" for at, value in enumerate(own)) for own in launches)
    write("ppo.txt", "".join(blocks) + "# started\n0 0.5\n")
    expected = [[str(run), 50 * at, value] for run, own in enumerate(launches) for at, value in enumerate(own)]
    assert curves("ppo.txt", "run", "step", "value") == expected
    assert "a last block of 1 row is left out" in said(figures.learning_curves("ppo.txt"))


def test_a_launch_that_takes_up_the_steps_resumes_the_run():
    blocks = ("# started\n" + column(f"{at} {start}.5" for at in range(start, start + 30)) for start in (0, 28))
    write("ppo.txt", "".join(blocks))
    assert curves("ppo.txt", "step", "value") == [[at, 0.5 if at < 28 else 28.5] for at in range(58)]


def test_a_metric_is_offered_for_all_only_if_every_method_has_it():
    write("runs/ppo/seed0.csv", "step,episode_reward_mean,score\n1,5,1\n2,7,2\n")
    write("runs/a2c/seed0.csv", "step,score\n1,3\n2,4\n")
    write("runs/dqn/seed0.csv", "step,return\n1,8\n2,9\n")
    advice = said(figures.learning_curves("runs", metric="episode_reward_mean"))
    assert "every run of a2c, dqn" in advice
    assert "--metric 'score'" not in advice
