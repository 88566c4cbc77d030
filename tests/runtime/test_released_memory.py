"""What a large input took goes back to the system. tests/c/runtime/test_memory.c has the rules."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.export import Dim

import wick
from harness import export, resident_bytes

LARGE, MUCH = 6000, 100 << 20


@pytest.fixture
def model():
    shapes = [{0: Dim("length", max=LARGE)}]
    file = export(
        lambda x: (x[:, None] * x).cumsum(0).amax(1), torch.ones(4), dynamic_shapes=shapes
    )
    return wick.load(file, threads=1)


def run(model, length):
    return model.run(np.ones(length, np.float32))[0]


def test_small_runs_release_a_large_one_s_memory_and_leave_its_output(model):
    before = resident_bytes()
    large = run(model, LARGE)
    assert resident_bytes() - before > MUCH
    for _ in range(5):
        assert run(model, 3).tolist() == [1, 2, 3]
    assert resident_bytes() - before < MUCH / 4
    assert large.tolist() == list(range(1, LARGE + 1))


def test_the_memory_of_overlapping_runs_goes_too(model):
    before, start = resident_bytes(), threading.Barrier(3)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: (start.wait(), run(model, LARGE)), range(3)))
    for _ in range(70):
        run(model, 3)
    assert resident_bytes() - before < MUCH / 2
