"""A model shared by threads and by forked processes."""

import contextlib
import multiprocessing
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import wick
from harness import export, sample


@pytest.fixture
def model():
    layers = [torch.nn.Linear(256, 256), torch.nn.Tanh(), torch.nn.Linear(256, 256)]
    return wick.load(export(torch.nn.Sequential(*layers), sample(128, 256)), threads=2)


def test_threads_that_share_a_model_get_their_own_answers(model):
    inputs = [sample(128, 256).numpy() for _ in range(6)]
    expected = [model.run(x)[0] for x in inputs]
    with ThreadPoolExecutor(6) as pool:
        for index, (out,) in enumerate(pool.map(model.run, inputs * 30)):
            assert (out == expected[index % 6]).all()


@contextlib.contextmanager
def flushing(is_on):
    if not torch.set_flush_denormal(is_on):
        pytest.skip("this CPU does not flush subnormals")
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def test_workers_flush_subnormals_when_the_caller_does():
    x = np.full(2_000_000, 1e-20, np.float32)
    model = wick.load(export(lambda x: x * 1e-20, torch.from_numpy(x)), threads=3)
    for flushes in [False, True] * 5:
        with flushing(flushes):
            (out,) = model.run(x)
        assert np.count_nonzero(out.view(np.int32)) == (0 if flushes else x.size)


def test_the_mode_at_the_load_does_not_reach_a_run():
    x = torch.zeros(4)
    file = export(lambda x: x + torch.full((4,), 1e-20) * 1e-20, x)
    with flushing(True):
        model = wick.load(file)
        assert np.float32(1e-20) * np.float32(1e-20) == 0  # the caller has its mode back
    np.testing.assert_array_equal(model.run(x)[0], np.float32(1e-20) * np.float32(1e-20))


def test_a_run_releases_the_gil(model):
    x, go, seen = sample(128, 256).numpy(), threading.Event(), []
    other = threading.Thread(target=lambda: seen.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so only a release lets the other thread in
    try:
        other.start()
        go.set()
        deadline = time.monotonic() + 10
        while not seen and time.monotonic() < deadline:
            model.run(x)
        assert seen
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_can_run_a_model_that_was_running_at_the_fork(model):
    x, stop = sample(128, 256).numpy(), threading.Event()
    (expected,) = model.run(x)

    def keep_running():
        while not stop.is_set():
            model.run(x)

    def run_in_child():
        assert np.array_equal(model.run(x)[0], expected)

    def exit_code():
        child = multiprocessing.get_context("fork").Process(target=run_in_child, daemon=True)
        child.start()
        child.join(30)
        return child.exitcode

    assert exit_code() == 0
    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_running)
        try:
            assert [exit_code() for _ in range(3)] == [0, 0, 0]
        finally:
            stop.set()
