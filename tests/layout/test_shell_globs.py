"""Paths as a shell's `*` gives them. All the data is synthetic."""

import zipfile
from pathlib import Path

import numpy as np

import figures
from tests.support.paths import grid, groups_in, write, write_download, write_rise


def test_all_that_a_folder_holds_is_read_as_the_folder():
    for name in ("ppo", "dqn"):
        write_rise(f"runs/{name}.csv", len(name))
    write("runs/plot.py", "step = 1\nreward = 2\n")
    write("runs/counts.txt", "1\n2\n4\n")
    assert groups_in(*Path("runs").iterdir()) == groups_in("runs") == grid("ppo|dqn")
    assert ("counts", "default") in groups_in("runs/ppo.csv", "runs/dqn.csv", "runs/counts.txt")


def test_one_runs_downloads_are_joined():
    for at, name in enumerate(f"run-{run}-tag-{tag}" for run in ("ppo", "dqn") for tag in ("reward", "loss")):
        write_download(f"runs/{name}.csv", at)
    named, whole = (figures.load_runs(*paths)["curves"] for paths in (sorted(Path("runs").iterdir()), ["runs"]))
    assert sorted(named[["method", "metric", "value"]].values.tolist()) == sorted(
        whole[["method", "metric", "value"]].values.tolist()
    )
    assert set(named["method"]) == {"ppo", "dqn"}


def test_matrices_of_one_shape_are_turned_alike():
    rng = np.random.default_rng(0)
    Path("runs").mkdir()
    for name, slope in (("ppo", 9), ("dqn", 0)):
        np.save(f"runs/{name}.npy", slope * np.arange(20) + rng.normal(size=(30, 20)))
    assert groups_in("runs/ppo.npy", "runs/dqn.npy") == grid("ppo|dqn", runs=30)


def test_an_archive_among_them_is_still_read():
    write_rise("runs/ppo.csv", 1)
    write("runs/plot.png", b"\x89PNG")
    with zipfile.ZipFile("runs/dqn.zip", "w") as archive:
        archive.writestr("progress.csv", "step,score\n0,1\n1,5\n")
    assert groups_in(*Path("runs").iterdir()) == grid("ppo|dqn")
