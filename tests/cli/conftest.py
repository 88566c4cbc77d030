"""Runs the `wick` command from outside, on small models that are exported once and cached."""

import subprocess

import numpy as np
import pytest

import small_models


class Cli:
    """Runs `wick` in a test's own folder."""

    def __init__(self, path, folder):
        self.path, self.folder = path, folder

    def call(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [self.path, *map(str, words)]
        return subprocess.run(command, cwd=self.folder, encoding="utf-8", timeout=120, **options)

    def prints(self, *words, **options):
        result = self.call(*words, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def refuses(self, *words, status=1, **options):
        """Returns the message, which must be one line and the only thing printed."""
        result = self.call(*words, **options)
        assert result.returncode == status, result.stderr
        assert not result.stdout
        assert result.stderr.startswith("wick: ") and result.stderr.count("\n") == 1
        return result.stderr.removeprefix("wick: ").rstrip("\n")

    def outputs(self, *words, **options):
        self.prints("run", *words, "--output", "out", **options)
        return [np.load(path) for path in sorted((self.folder / "out").iterdir())]


@pytest.fixture
def cli(build_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli(build_folder / "cli" / "wick", tmp_path)


@pytest.fixture(scope="session")
def model():
    """One file with a method for each thing that the tests need."""
    return small_models.get("methods.pte")


@pytest.fixture(scope="session")
def digits(examples):
    """The arguments that classify the example's digit."""
    return [examples / "digits" / "digits.pte", examples / "digits" / "seven.png"]
