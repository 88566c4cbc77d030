"""Small files that ask for too much memory or time, and large ones that must work."""

import json
import pickle
import resource
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import listings
import wick

ONE = np.ones(1, np.float32)
PROGRAM = listings.BUILD / "cli" / "wick"
SPREAD = "aten::expand_copy.out { input float32 1 } [ 1048576 1048576 ] False"
TERABYTES = {
    "a result": [SPREAD, "aten::neg.out %0"],
    "a constant": ["aten::ones.out [ 1048576 1048576 ] -> float32", "aten::cumsum.out %0 0 None"],
    "state": ["let { shared float32 1048576 1048576 }", "aten::sum.IntList_out %0 None False None"],
}
ENDLESS_LOOP = ["aten::neg.out { input float32 1 }", "jump False 0"]
LONG_SUM = [SPREAD, "aten::sum.IntList_out %0 [ 1 ] False None"]


def capped(*words):
    """Runs the program with 2 GiB of addresses and 60 seconds of CPU, and gives its complaint."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    command = [PROGRAM, "bench", "--runs", "1", "--threads", "1", *words]
    result = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    assert result.returncode == 1, result.stderr
    return result.stderr


@pytest.mark.parametrize("name", TERABYTES)
def test_terabytes_are_refused(name, tmp_path):
    pte = listings.write(tmp_path, TERABYTES[name])
    assert pte.stat().st_size < 2000
    cause = "limit of 128 GiB" if name == "state" else "memory"
    assert cause in capped(pte)
    assert ("limit of 128 GiB" if name == "state" else "limit of 1048576") in capped(
        pte, "--memory-limit", "1"
    )


def test_made_up_inputs_count_toward_the_limit(tmp_path):
    pte = listings.write(tmp_path, ["aten::sym_numel { dynamic float32 65536 65536 }"])
    assert "inputs of 16384.0 MiB" in capped(pte, "--memory-limit", "100")


def test_an_endless_loop_is_stopped(tmp_path):
    assert "loops may repeat at most 10000000 times" in capped(
        listings.write(tmp_path, ENDLESS_LOOP)
    )


def test_the_memory_limit_holds_for_a_tensor_that_repeats_its_elements(tmp_path):
    model = wick.load(listings.write(tmp_path, LONG_SUM), memory_limit=1 << 24)
    for each in (model, pickle.loads(pickle.dumps(model))):
        with pytest.raises(wick.Error, match=r"\[1048576, 1048576\], and exceed the memory limit"):
            each.run(ONE)
    with pytest.raises(wick.Error, match="memory_limit is 0, but must be a number of bytes"):
        wick.load(b"", memory_limit=0)


def test_a_list_that_every_call_reads_is_refused(tmp_path):
    """Its graph would grow with the square of its size."""
    count = 1500
    lines = [f"let [ {' 1' * count} ]", "let { input float32 1 }"]
    pte = listings.write(
        tmp_path, [*lines, *["aten::roll.out %0 %1 %1 -> %0", "let %2", "let %1"] * count]
    )
    with pytest.raises(wick.Error, match="reuse their lists or blobs too often"):
        wick.load(pte)


def test_an_event_cancels_a_long_step_and_the_model_goes_on(tmp_path):
    spread = "aten::expand_copy.out { dynamic float32 1048576 1 } [ -1 1048576 ] False"
    model = wick.load(listings.write(tmp_path, [spread, LONG_SUM[1]]), threads=2)
    cancel = threading.Event()
    threading.Timer(0.2, cancel.set).start()
    with pytest.raises(wick.Error, match=r"sum.IntList_out\): cancelled by the caller"):
        model.run(np.ones((1 << 20, 1), np.float32), cancel=cancel)
    with pytest.raises(wick.Error, match="cancelled"):
        model.run(ONE[None], cancel=cancel)
    assert model.run(ONE[None], cancel=threading.Event())[0] == 1 << 20


@pytest.mark.parametrize(
    "call",
    [
        "wick.load(pte).run(one)",
        "wick.executorch.Runtime.get().load_program(pte).load_method('forward').execute([one])",
        "wick.call('aten::amax.out', np.broadcast_to(one, (2**20, 2**20)), [1], False)",
    ],
)
def test_ctrl_c_ends_a_run(call, tmp_path):
    script = f"""
import signal, sys
sys.path.insert(0, {str(listings.BUILD / "python")!r})
import numpy as np, wick, wick.executorch
pte, one = {str(listings.write(tmp_path, LONG_SUM))!r}, np.ones(1, np.float32)
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.5)
{call}
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=30
    )
    assert result.returncode == -signal.SIGINT and result.stderr.endswith("KeyboardInterrupt\n")


@pytest.mark.parametrize("shape", listings.SHAPES)
def test_memory_grows_in_proportion_to_the_operators(shape, tmp_path):
    def needed(count):
        command = [PROGRAM, "inspect", listings.write(tmp_path, shape(count)), "--json"]
        memory = json.loads(subprocess.check_output(command))["memory"]
        return memory["model_bytes"] + memory["session_bytes"]

    assert 8 < needed(10_000) / needed(1000) < 12


def test_a_million_runs_with_changing_shapes_keep_resident_memory_flat(tmp_path):
    lines = ["aten::relu.out { dynamic float32 64 8 }", "aten::cat.out [ %0 %0 ] 1"]
    model = wick.load(listings.write(tmp_path, lines), threads=2)
    inputs = [np.ones((rows, 8), np.float32) for rows in range(0, 64, 7)]

    def resident_pages_after(rounds):
        for _ in range(rounds):
            for x in inputs:
                model.run(x)
        with open("/proc/self/statm") as numbers:
            return int(numbers.read().split()[1])

    assert resident_pages_after(100) + 256 > resident_pages_after(100_000)
