import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

import signscribe
from helpers import TINY
from signscribe.cli import main

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="Count a skipped test as a failure.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--fail-on-skip"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def private_dataset_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path_factory.getbasetemp() / "datasets")
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)


@pytest.fixture(scope="session")
def data():
    if "SIGNSCRIBE_TEST_DATA" not in os.environ:
        pytest.skip("needs real data, and SIGNSCRIBE_TEST_DATA is not set")
    return Path(os.environ["SIGNSCRIBE_TEST_DATA"]).resolve()


@pytest.fixture
def landmarker(data, monkeypatch):
    path = data / "landmarker" / "holistic_test.task"
    monkeypatch.setenv("SIGNSCRIBE_LANDMARKER", str(path))
    return path


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic") / "corpus"
    signscribe.prepare("synthetic", None, folder, clips=480, workers=1)
    return folder


@pytest.fixture(scope="session")
def model(corpus, tmp_path_factory):
    """Trained just enough to tell most of the synthetic sentences apart."""
    folder = tmp_path_factory.mktemp("trained") / "model"
    overrides = TINY | {"hidden_size": 64, "max_steps": 300, "batch_size": 16, "learning_rate": 4e-3, "dropout": 0}
    overrides |= {"mixup": 0}
    signscribe.train("keypoints", corpus, folder, overrides)
    return folder


class CommandLine:
    def __init__(self, capsys):
        self.capsys = capsys

    def _call(self, arguments):
        self.capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *self.capsys.readouterr()

    def __call__(self, *arguments):
        code, out, err = self._call(arguments)
        assert code == 0, err
        return out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def fails(self, *arguments):
        code, _, err = self._call(arguments)
        assert code != 0
        return err


@pytest.fixture
def cli(capsys):
    return CommandLine(capsys)
