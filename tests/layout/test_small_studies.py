"""Shapes that small projects' own scripts leave. The numbers are synthetic."""

import numpy as np

import figures
from tests.support.loaded import identities
from tests.support.paths import write


def column(values):
    return "".join(f"{value}\n" for value in values)


def last_points(output, *columns):
    last = output.estimates.groupby("series").last()
    return {series: row[list(columns)].tolist() for series, row in last.iterrows()}


def save(path, **arrays):
    np.savez(write(path, ""), **arrays)


def test_means_beside_stds_are_an_averaged_curve():
    save("runs/ppo_reward_data.npz", means=[1, 2, 4], stds=[1, 1, 0.5])
    save("runs/td3_reward_data.npz", means=[1, 3, 7], stds=[1, 1, 2])
    assert last_points(figures.learning_curves("runs"), "low", "y", "high") == {"ppo": [3.5, 4, 4.5], "td3": [5, 7, 9]}


def test_an_array_of_epochs_called_ep_is_the_step():
    for name, best in (("one_cpu", 0.25), ("eight_cpus", 0.75)):
        save(f"runs/{name}/rewards.npz", ep=[10, 20, 30], suc=[0, 0.1, best])
    assert last_points(figures.learning_curves("runs"), "x", "y") == {"one_cpu": [30, 0.25], "eight_cpus": [30, 0.75]}


def test_files_of_x_hold_the_steps_of_files_of_y_and_their_average_is_no_run():
    for method, lead in (("plain", 0), ("bonus", 10)):
        for run in range(2):
            write(f"runs/{method}/x_run{run}.txt", column([0, 5, 10, 15]))
            write(f"runs/{method}/y_run{run}.txt", column(lead + 2 * run + value for value in (1, 3, 2, 4)))
        write(f"runs/{method}/avg_y.txt", column(lead + value for value in (2, 4, 3, 5)))
        write(f"runs/{method}/sd_y.txt", column([1, 1, 1, 1]))
    assert last_points(figures.learning_curves("runs"), "x", "y", "n") == {"plain": [15, 5, 2], "bonus": [15, 15, 2]}


def test_files_that_say_more_than_their_header_are_variants():
    for at, name in enumerate(["sac", "sac_reduced", "sac_ext"]):
        write(f"runs/{name}.csv", f",SAC\n0,1\n1,{at}\n2,5\n")
    assert sorted(method for method, _, _ in identities("runs")) == ["SAC", "sac_ext", "sac_reduced"]


def test_settings_after_the_results_keep_their_rows_apart():
    rows = [(0.1, 0.9, 64, 0.2), (0.1, 0.9, 64, 0.1), (0.2, 0.9, 32, 0.2), (0.1, 0.8, 64, 0.2)]
    lines = (f"{run},{lr},{gamma},{run + 10},{batch},{reach}" for run, (lr, gamma, batch, reach) in enumerate(rows))
    write("ppo.csv", column(["run,lr,gamma,mean_reward,batch_size,clip_range", *lines]))
    assert len({method for method, _, _ in identities("ppo.csv")}) == 4
