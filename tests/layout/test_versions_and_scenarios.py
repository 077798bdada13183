"""Names and columns that only look like seeds or tasks, and those that are tasks without saying so."""

import pytest

import figures
from tests.support.loaded import curves, identities, means
from tests.support.paths import grid, groups_in, said, write, write_logs


def test_numbers_of_which_some_are_negative_are_no_repeats():
    names = [f"goal_reward_{value}" for value in (-10, 0, 1, 5, 10)]
    write_logs(*names)
    assert groups_in("runs") == grid("|".join(names))


def test_many_versions_of_one_task_are_versions_of_the_method():
    names = [f"dqn_cartpole_v{version}" for version in range(1, 5)]
    write_logs(*names)
    assert groups_in("runs") == grid("|".join(names))


def test_a_seed_that_is_spelled_twice_is_one_seed():
    write_logs("noop_seed0_seed0", "noop_seed1", "qmix_seed0", "qmix_seed1_seed1")
    assert groups_in("runs") == grid("noop|qmix", runs=2)


def test_a_printed_time_tuple_names_nothing():
    write_logs("ppo/Ant-v2(10, 9, 15, 46, 26)", "vpg/Ant-v2(2020, 10, 9, 15, 46, 2)")
    assert groups_in("runs") == grid("ppo|vpg", "Ant-v2")


def write_scenarios(methods):
    rows = (
        f"{method},{scenario},{seed},{10 * len(scenario) + seed}\n"
        for method in methods
        for scenario in ("calm", "stormy")
        for seed in (0, 2)
    )
    return write("runs/study_seed_results.csv", "algorithm,scenario,seed,cost\n" + "".join(rows))


def test_scenarios_in_which_methods_are_compared_are_tasks():
    path = write_scenarios(["bc", "cql"])
    assert groups_in(path) == grid("bc|cql", "calm|stormy", 2)
    assert means(path, where="scenario=calm") == {"bc": (41, 2), "cql": (41, 2)}
    assert {task for _, task in groups_in(path, column="setting=scenario")} == {"default"}


def test_one_methods_scenarios_stay_its_variants():
    assert groups_in(write_scenarios(["bc"])) == grid("bc scenario=calm|bc scenario=stormy", runs=2)


def test_tables_that_measure_different_things_are_no_tasks():
    rows = [(method, seed) for method in ("bc", "cql") for seed in (0, 1)]
    write("runs/study_seed.csv", "algorithm,seed,cost\n" + "".join(f"{m},{seed},{seed + 3}\n" for m, seed in rows))
    points = "".join(f"{m},{seed},{step},{step + seed}\n" for m, seed in rows for step in (1, 2))
    write("runs/study_learning.csv", "algorithm,seed,step,loss\n" + points)
    assert {task for _, task, _ in identities("runs", metric="cost")} == {"default"}


@pytest.mark.parametrize("names", [("SAC", "Mine"), ("SARSA", "HRS", "RRS")])
def test_means_beside_a_known_algorithms_are_methods(names):
    header = ",".join(f"{name}-{part}" for name in names for part in ("mean", "se", "upper", "lower"))
    rows = (f"{step}," + ",".join(f"{step * at},1,99,-99" for at in range(len(names))) for step in (1, 2))
    write("runs.csv", "\n".join([f"step,{header}", *rows]) + "\n")
    last = figures.learning_curves("runs.csv").estimates.groupby("series").last()
    assert last[["y", "high"]].to_dict("index") == {n: {"y": 2 * at, "high": 2 * at + 1} for at, n in enumerate(names)}


def described(items):
    return {"mean": sum(items) / len(items), "std": 1.0, "min": min(items), "max": max(items), "raw": items}


def test_one_seeds_episodes_beside_their_mean_are_no_curve():
    for seed, episodes in enumerate([[1, 2, 9], [6, 9, 3]]):
        write(f"runs/qmix_seed{seed}.json", {"seed": seed, "returns": described(episodes)})
    assert means("runs") == {"qmix": (5, 2)}


def test_with_no_seed_the_numbers_beside_their_mean_are_doubted_as_seeds():
    write("runs.json", {"ppo": {"return": described([1, 2, 9])}, "sac": {"return": described([6, 9, 3])}})
    assert means("runs.json") == {"ppo": (4, 3), "sac": (6, 3)}
    assert "read as seeds' final scores" in said(figures.final_scores("runs.json"))


def test_a_list_that_the_mean_does_not_sum_up_stays_a_curve():
    write("runs/ppo.json", {"returns": {"mean": 9, "raw": [1, 2, 9]}})
    assert [value for (value,) in curves("runs", "value")][:3] == [1, 2, 9]


def test_a_budget_that_only_one_tasks_names_give_parts_no_method():
    names = [f"{task}_{method}" for task in ("fourrooms", "connectfour") for method in ("equi", "regular")]
    write_logs(*(f"{name}_run1" for name in [*names, "maze_equi_250000", "maze_regular_250000"]))
    assert groups_in("runs") == grid("equi|regular", "fourrooms|connectfour|maze")


def test_minigrid_ids_with_underscores_are_whole_tasks():
    tasks = ["MiniGrid_FourRooms_v0", "MiniGrid_MultiRoom_N2_S4_v0", "MiniGrid_MultiRoom_N4_S5_v0"]
    write_logs(*(f"{method}_{task}" for method in ("a2c", "ppo") for task in tasks))
    assert groups_in("runs") == grid("a2c|ppo", "|".join(tasks))


def test_seeds_that_are_launched_again_below_another_time_count_once():
    write_logs(*(f"pg_Ant-v2_14-01-2019_{hour}-15-35/{seed}" for hour in (14, 19) for seed in (1, 11, 21)))
    assert identities("runs") == [["pg", "Ant-v2", seed] for seed in ("1", "11", "21")]


def test_a_summary_with_a_row_for_each_logs_seed_is_no_method():
    write_logs("q_seed_42", "q_seed_101")
    write("runs/summary_statistics.csv", "seed,score\n42,0.5\n101,0.7\n")
    assert groups_in("runs") == grid("q", runs=2)
    assert means("runs", metric="score") == {"summary_statistics": (pytest.approx(0.6), 2)}


@pytest.mark.parametrize("name", ["run#{}", "seed#{}"])
def test_a_number_sign_before_a_seed_changes_nothing(name):
    write_logs(*(f"{method}/{name.format(seed)}" for method in ("slow", "fast") for seed in (1, 2, 3)))
    assert groups_in("runs") == grid("slow|fast", runs=3)
