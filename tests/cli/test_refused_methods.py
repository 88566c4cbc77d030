"""A file with one method that Wick can run, and one that it cannot."""

import pytest
import torch

from harness import without_sine


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    path = tmp_path_factory.mktemp("mixed") / "mixed.pte"
    path.write_bytes(without_sine({"back": torch.sin, "forward": torch.cos}))
    return path


@pytest.mark.parametrize("command", ["bench", "profile", "diff", "ir"])
def test_only_that_method_is_refused(cli, mixed, command):
    assert cli.prints(command, mixed, "--method", "forward")
    assert "demo::sin.out" in cli.refuses(command, mixed, "--method", "back")


def test_check_and_inspect_name_it(cli, mixed):
    result = cli.call("check", mixed)
    assert result.returncode == 1 and "back: Wick lacks 1" in result.stderr
    assert "cannot run all of this file: Wick lacks 1" in cli.prints("inspect", mixed)
