"""`wick bench`."""

import json
import os
import shutil

import numpy as np
import pytest


def bench(cli, *words, **options):
    return json.loads(cli.prints("bench", *words, "--json", **options))


def test_bench_as_text(cli, digits):
    lines = cli.prints("bench", digits[0], "--runs", 3, "--threads", 1).splitlines()
    assert ": forward on 1 thread, " in lines[0] and lines[0].endswith("made-up inputs")
    names = [line[:14].strip() for line in lines[1:]]
    assert names == ["load", "first result", "median", "spread", "peak memory"]
    assert lines[3].endswith("ms of 3 runs")


def test_bench_as_json(cli, digits):
    result = bench(cli, digits[0], "--threads", 1)
    times = [result[f"{name}_ms"] for name in ("min", "p10", "median", "p90", "max")]
    assert times == sorted(times) and 0 < times[0] < times[-1]
    assert 0 < result["load_ms"] < result["first_result_ms"]
    assert result["runs"] >= 10
    assert result["optimized"] and result["made_up_inputs"]


def test_bench_reports_its_settings(cli, digits):
    flags = ["--runs", 2, "--threads", 3, "--no-optimize", "--mean", 0.1]
    result = bench(cli, *digits, *flags, env={**os.environ, "WICK_CPU": "scalar"})
    settings = {"runs": 2, "threads": 3, "isa": "scalar", "optimized": False}
    assert result.items() >= {**settings, "made_up_inputs": False, "method": "forward"}.items()


def test_peak_memory_is_the_programs_own(cli, digits):
    ballast = np.ones(128 << 20, np.uint8)
    assert 1 << 19 < bench(cli, digits[0], "--runs", 1)["peak_memory_bytes"] < ballast.nbytes


@pytest.mark.parametrize("method", ["scalars", "channels_last", "bfloat16", "bool", "complex64"])
def test_inputs_of_any_kind_are_made_up(cli, model, method):
    assert bench(cli, model, "--method", method, "--runs", 1)["made_up_inputs"]


def test_made_up_inputs_that_fail_suggest_real_ones(cli, model):
    message = cli.refuses("bench", model, "--method=remainder")
    assert "division by zero" in message and message.endswith("so give real ones")


def test_bench_takes_all_inputs_or_none(cli, model):
    assert cli.refuses("bench", model, "x.npy") == "forward needs 2 inputs, but got 1"


def test_any_file_name_gives_valid_json(cli, digits):
    name = os.fsdecode(b'"\\\xff\x1b.pte')
    shutil.copy(digits[0], name)
    assert bench(cli, name, "--runs", 1)["model"] == '"\\??.pte'
