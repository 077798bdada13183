import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from figures.cli.main import run_cli
from tests.support.paths import DATA

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
_CORPUS = Path(os.environ["FIGURES_CORPUS"]).resolve() if os.environ.get("FIGURES_CORPUS") else None


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in an empty folder, with its own cache and none of the user's data."""
    monkeypatch.setenv("FIGURES_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("FIGURES_DATA", raising=False)
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "home")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def corpus():
    if _CORPUS is None:
        pytest.skip("FIGURES_CORPUS is not set")
    return _CORPUS


@pytest.fixture
def tree(tmp_path):
    """A copy of the example tree that a test may change."""
    return Path(shutil.copytree(DATA / "selfplay", tmp_path / "rl_data"))


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def call(*arguments, status=0):
        capsys.readouterr()
        code = run_cli([str(argument) for argument in arguments])
        outcome = Outcome(code, *capsys.readouterr())
        assert code == status, outcome.err
        assert "unexpected" not in outcome.err
        return outcome

    return call
