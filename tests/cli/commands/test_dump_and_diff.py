"""Finding where an answer goes wrong: --dump, --stop-at-nan and `wick diff`."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import harness
import small_models

X = np.array([[4, 9, 16], [1, 0.25, 25]], np.float32)


def chain(x):
    return (x - 1).sqrt().cumsum(1).tanh()


@pytest.fixture
def pte(cli):
    np.save("x.npy", X)
    np.save("good.npy", X + 1)
    return harness.export(chain, torch.tensor(X))


def test_a_dump_has_each_steps_values(cli, pte):
    report = cli.prints("run", pte, "good.npy", "--no-optimize", "--dump", "steps", "--json")
    (run,) = json.loads(report)["runs"]
    files = sorted(Path("steps").iterdir())
    assert [step["file"] for step in run["dumped"]] == list(map(str, files))
    roots = np.sqrt(X)
    expected = [X, roots, roots.cumsum(1), np.tanh(roots.cumsum(1))]
    assert_allclose([np.load(file) for file in files[-4:]], expected, rtol=1e-6)
    assert "not empty" in cli.refuses("run", pte, "good.npy", "--dump", "steps")


def test_a_dump_of_an_optimised_model_ends_in_its_output(cli, digits):
    (scores,) = cli.outputs(*digits, "--dump", "steps")
    files = sorted(Path("steps").iterdir())
    assert np.array_equal(np.load(files[-1]), scores) and np.load(files[0]).ndim == 4


def test_the_first_nan(cli, pte):
    message = cli.refuses("run", pte, "x.npy", "--stop-at-nan", "--no-optimize")
    assert "aten::sqrt.out" in message and "element 4 of float32 [2, 3]" in message
    assert "sqrt" in cli.refuses("run", pte, "x.npy", "--stop-at-nan")
    result = cli.call("run", pte, "x.npy", "--stop-at-nan", "--no-optimize", "--json")
    assert json.loads(result.stdout)["runs"][0]["first_nan"]["operators"] == ["aten::sqrt.out"]
    assert "output 0" in cli.prints("run", pte, "good.npy", "--stop-at-nan")
    np.save("nan.npy", X * np.nan)
    assert "input 0 has a NaN" in cli.refuses("run", pte, "nan.npy", "--stop-at-nan")


def test_what_half_precision_costs(cli):
    pte = harness.export(torch.nn.Linear(400, 400), torch.randn(9, 400))
    report = json.loads(cli.prints("diff", pte, "--precision", "half", "--json"))
    assert report["agree"] and report["tolerance"] == 0.05
    assert 1e-5 < report["output_differences"][0] < 0.01
    strict = cli.call("diff", pte, "--precision", "half", "--tolerance", "1e-5")
    assert strict.returncode == 1 and "narrow_weights" in strict.stdout
    assert "exact or half" in cli.refuses("diff", pte, "--precision", "16", status=2)


def test_a_half_model_has_a_wider_tolerance(cli):
    pte = harness.export(chain, torch.ones(2, 3, dtype=torch.bfloat16))
    assert json.loads(cli.prints("diff", pte, "--json"))["tolerance"] == 0.05


@pytest.mark.parametrize("against", ["exported", "scalar"])
def test_runs_that_agree(cli, digits, against):
    report = json.loads(cli.prints("diff", *digits, "--against", against, "--json"))
    assert report["agree"] and report["results_compared"] >= 4 and report["first_step"] is None
    assert max(report["output_differences"]) < 1e-5
    assert "agree" in cli.prints("diff", small_models.get("xnnpack.pte"), "--against", against)


@pytest.mark.parametrize("xnnpack", [False, True])
def test_each_convolution_is_compared(cli, xnnpack):
    layers = [each for _ in range(6) for each in (torch.nn.Conv2d(8, 8, 3), torch.nn.ReLU())]
    pte = harness.export(torch.nn.Sequential(*layers), torch.zeros(1, 8, 16, 16), xnnpack=xnnpack)
    assert json.loads(cli.prints("diff", pte, "--json"))["results_compared"] >= 6


def test_the_step_at_which_runs_part(cli):
    """Folding the norm into the weights rounds otherwise, and no step before it does."""
    norm = torch.nn.BatchNorm2d(8).eval()
    norm.running_var.uniform_(0.5, 2), norm.running_mean.uniform_(-1, 1)
    layers = [torch.nn.MaxPool2d(2), torch.nn.Conv2d(8, 8, 3), norm, torch.nn.MaxPool2d(2)]
    pte = harness.export(torch.nn.Sequential(*layers), torch.zeros(1, 8, 16, 16))
    result = cli.call("diff", pte, "--tolerance", 0, "--json")
    report = json.loads(result.stdout)
    assert result.returncode == 1 and not report["agree"]
    assert "aten::convolution.out" in report["first_step"]["operators"]
    assert 0 < report["first_step"]["difference"] < 1e-5
    assert "they part at step" in cli.call("diff", pte, "--tolerance", 0).stdout


def test_the_pass_that_makes_runs_differ(cli):
    """Only the recognised GELU rounds otherwise than the operators that it is made of."""
    pte = harness.export(lambda x: x / 2 * (1 + torch.erf(x / 2**0.5)), torch.zeros(4096))
    words = ["diff", pte, "--tolerance", 0]
    assert json.loads(cli.call(*words, "--json").stdout)["pass"] == "recognize_gelu"
    assert "the pass that makes them differ is recognize_gelu" in cli.call(*words).stdout
    assert json.loads(cli.prints(*words, "--skip-pass", "recognize_gelu", "--json"))["pass"] is None


def test_a_comparison_that_cannot_be_made(cli, digits):
    assert "both runs" in cli.refuses("diff", *digits, "--no-optimize")
    assert "nonsense" in cli.refuses("diff", *digits, "--against", "nonsense")
