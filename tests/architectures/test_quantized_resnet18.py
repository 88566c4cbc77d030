"""The example's pretrained ResNet-18, on real photos."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wick
from bench import export, runtimes

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "examples/quantize/export.py"


@pytest.fixture(scope="module")
def folder():
    def write(path):
        environment = {**os.environ, "PYTHONPATH": str(Path(wick.__file__).parents[1])}
        subprocess.check_call([sys.executable, SCRIPT, path], env=environment)

    recipe = export.recipe_hash(SCRIPT.read_text())
    return export.cached(export.CACHE / "program" / recipe / "quantize", write)


@pytest.fixture(scope="module")
def executorch_scores(folder):
    inputs = np.load(folder / "eager.npz")["inputs"]
    x = inputs[0].copy()
    run = runtimes.executorch([x], 1)(str(folder / "xnnpack.pte"))
    scores = []
    for x[:] in inputs:
        scores.append(run()[0].numpy())
    return np.concatenate(scores)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="XNNPACK rounds otherwise")
@pytest.mark.parametrize("file", ["plain.pte", "xnnpack.pte"])
def test_it_names_eagers_class_and_is_as_exact_as_executorch(folder, executorch_scores, file):
    eager, model = np.load(folder / "eager.npz"), wick.load(folder / file)
    expected = eager["scores"][:, 0]
    scores = np.concatenate([model.run(x)[0] for x in eager["inputs"]])

    second, best = np.sort(expected)[:, -2:].T
    is_clear = best - second > 1  # and not a near tie, such as that between two kinds of cat
    assert is_clear.sum() >= 20
    assert (scores.argmax(1) == expected.argmax(1))[is_clear].all()

    ours, theirs = (np.abs(each - expected).mean() for each in (scores, executorch_scores))
    assert ours <= theirs
    if file == "xnnpack.pte":
        np.testing.assert_array_equal(scores, executorch_scores)


def test_the_guide_shows_the_examples_code():
    function = SCRIPT.read_text().partition("def quantize")[2].partition("\n\n\n")[0]
    assert function in (ROOT / "docs/quantization.md").read_text()
