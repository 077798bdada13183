"""Files that hold one run's final results. Every value is synthetic."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import figures
from figures.errors import FiguresError
from figures.sources.logs.formats import final_results
from tests.support.loaded import means
from tests.support.paths import write
from tests.support.reading import scores

TEXTS = {
    "json": ("eval.json", '{{\n "mean reward": {},\n "std": 2,\n "lr": 0.1\n}}'),
    "colons": ("results.txt", "Results\n=======\nmean reward: {}\nstd: 2\n"),
    "equals, CRLF and BOM": ("results.txt", "\ufeffmean reward = {}\r\n\r\nstd = 2\r\n"),
    "words": ("results.txt", " mean reward {}\n std 2"),
}
EXPECTED = {("ppo", "default"): [0.5, 1.5], ("sac", "default"): [10.5, 11.5]}


def write_results(name, text):
    for (method, _), own in EXPECTED.items():
        for seed, score in enumerate(own):
            write(f"runs/{method}/seed{seed}/{name}", text.format(score))


@pytest.mark.parametrize(("name", "text"), TEXTS.values(), ids=TEXTS)
def test_a_file_a_run(name, text):
    write_results(name, text)
    assert scores("runs", "mean reward") == EXPECTED


def test_the_file_may_name_its_own_run():
    for at, (algo, seed) in enumerate([("ppo", 7), ("ppo", 8), ("sac", 7)]):
        record = {"Algorithm": algo, "seed": seed, "config": {"env": "Ant-v4", "gamma": 0.9}, "eval": {"return": at}}
        write(f"runs/{at}.json", json.dumps(record))
    assert scores("runs", "eval/return") == {("ppo", "Ant-v4"): [0, 1], ("sac", "Ant-v4"): [2]}


def test_beside_curves_they_are_read_only_for_their_own_metric():
    write_results(*TEXTS["json"])
    for folder in list(Path("runs").glob("*/*")):
        write(folder / "progress.csv", "step,return\n1,2\n2,3\n")
    assert scores("runs", "mean reward") == {}
    assert figures.final_scores("runs", metric="mean reward").estimates["y"].tolist() == [1, 11]
    with pytest.raises(FiguresError, match="a final score with no steps"):
        figures.learning_curves("runs", metric="mean reward")


@pytest.mark.parametrize(
    "text",
    ["reward: 1\nreward: 2\n", "We tried a few things.\nNothing helped much.\nreward: 3\n", '{"lr": 0.1}'],
    ids=["a curve", "prose", "settings"],
)
def test_other_text_is_none(text):
    assert not final_results.may_recognise(Path("a.txt"), text.encode())


@given(st.sampled_from(list(TEXTS.values())), st.integers(0, 60), st.binary(max_size=4))
def test_a_cut_or_garbled_file_is_read_or_refused_by_name(sample, place, noise):
    name, text = sample
    raw = text.format(1.5).encode()
    for damaged in (raw[:place], raw[:place] + noise + raw[place:]):
        Path(name).write_bytes(damaged)
        try:
            assert final_results.read(Path(name))[0].summary
        except FiguresError as error:
            assert name in str(error)


def test_nested_yaml_reads_as_json_does():
    for seed in (0, 1):
        write(f"runs/seed{seed}/results.yaml", f"ppo:\n  mean_reward: {seed}\nsac:\n  mean_reward: {4 + seed}\n")
    assert means("runs") == {"ppo": (0.5, 2), "sac": (4.5, 2)}


def test_broken_yaml_results_name_their_line():
    write("runs/results.yaml", "ppo:\n\tmean_reward: 1\n")
    with pytest.raises(FiguresError, match="line 2: not usable YAML"):
        figures.load_runs("runs")
