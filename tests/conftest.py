"""What all tests share. They import the package from the build folder that WICK_BUILD names."""

import collections
import importlib
import os
import sys
from pathlib import Path

import pytest
import torch

BUILD = Path(os.environ.get("WICK_BUILD", Path(__file__).parents[1] / "build" / "release"))
sys.path.insert(0, str(BUILD.resolve() / "python"))


@pytest.fixture(autouse=True)
def _seed():
    """Makes every test repeatable, and its exports cacheable."""
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def build_folder():
    return BUILD.resolve()


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


def pytest_addoption(parser):
    parser.addoption(
        "--all-samples",
        action="store_true",
        help="replay every OpInfo sample and build more random graphs, not a seeded share",
    )
    parser.addoption(
        "--seeds", type=Path, help="a folder in which to keep what the tests load and call"
    )
    parser.addoption(
        "--rounds",
        default="0:2",
        metavar="FIRST:END",
        help="the seeds of the tests of structured values and dynamic sizes",
    )


def pytest_generate_tests(metafunc):
    if "round_seed" in metafunc.fixturenames:
        first, end = map(int, metafunc.config.getoption("rounds").split(":"))
        metafunc.parametrize("round_seed", range(first, end))


def pytest_configure(config):
    if folder := config.getoption("seeds"):
        importlib.import_module("recorder").install(folder.resolve())


def pytest_terminal_summary(terminalreporter):
    """Adds up how the replayed OpInfo calls came out."""
    total = collections.Counter()
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        total.update(dict(report.user_properties).get("calls"))
    if total:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in total.most_common())
        terminalreporter.write_line(f"OpInfo calls: {counts}")
