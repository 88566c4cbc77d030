"""The commands and snippets of the pages on Python, the command line and ExecuTorch."""

import shutil
import threading

import numpy as np
import pytest
import torch

import wick
from harness import export
from manual import ROOT, blocks, run_python, run_shell


@pytest.fixture
def names(tmp_path):
    module, x = torch.nn.Linear(4, 3).requires_grad_(False), torch.randn(2, 4)
    shutil.copy(export(module, x, xnnpack=True), tmp_path / "model.pte")
    x.numpy().tofile(tmp_path / "input.bin")
    return {"module": module, "example_inputs": (x,)}


def test_python(names, tmp_path):
    found = run_python("docs/python.md", tmp_path, **names)
    np.testing.assert_allclose(found["scores"], names["module"].bias.expand(2, 3))
    assert found["difference"].max_error < 1e-6
    assert found["indices"].tolist() == [7, 6, 5, 4, 3] and found["halves"].dtype == np.float16


def test_half_precision(names, tmp_path):
    found = run_python("docs/half-precision.md", tmp_path, wick=wick, **names)
    assert found["model"].precision == "half" and found["difference"].relative_error < 0.01


def test_a_file_that_is_not_trusted(names, tmp_path):
    (x,) = names["example_inputs"]
    found = run_python("docs/safety.md", tmp_path, wick=wick, threading=threading, x=x)
    np.testing.assert_allclose(found["scores"], names["module"](x), atol=1e-6)


def test_coming_from_executorch(names, tmp_path):
    page, expected = "docs/from-executorch.md", names["module"](*names["example_inputs"])
    run_shell("".join(blocks(page, "sh")), tmp_path)
    found = run_python(page, tmp_path, **names)
    raw = torch.tensor(np.fromfile(tmp_path / "result-0.bin", np.float32)).reshape(2, 3)
    torch.testing.assert_close([*found["outputs"], *found["same_outputs"], raw], [expected] * 3)
    assert "Method::execute" in set(found["table"].event_name)


def test_the_command_line(tmp_path):
    folder = shutil.copytree(ROOT / "examples/digits", tmp_path / "digits")
    (commands,) = blocks("docs/command-line.md", "sh")
    assert "seven" in run_shell(commands, folder)
    assert np.load(folder / "results/output_0.npy").argmax() == 7
