"""The benchmark models against PyTorch eager."""

import numpy as np
import pytest

import wick
from bench.export import export
from bench.models import MODELS


@pytest.mark.parametrize("optimize", [True, False], ids=["passes", "no_passes"])
@pytest.mark.parametrize("file", ["plain.pte", "xnnpack.pte"])
@pytest.mark.parametrize("name", MODELS)
def test_model(name, file, optimize):
    eager = dict(np.load(export(name, "eager.npz")))
    expected = eager.pop("output")
    one, two = (
        wick.load(export(name, file), threads=threads, optimize=optimize).run(*eager.values())[0]
        for threads in (1, 2)
    )
    assert one.shape == expected.shape
    assert np.abs(one - expected).max() <= 1e-4 * np.abs(expected).max()
    assert one.tobytes() == two.tobytes()
