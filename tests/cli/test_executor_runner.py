"""wick-executor-runner, with the flags and files of ExecuTorch's executor_runner."""

from pathlib import Path

import numpy as np
import pytest
import torch
from executorch import devtools

import small_models
from bundles import write_bundle

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def runner(cli):
    MATRIX.tofile("m.bin")
    return type(cli)(cli.path.with_name("wick-executor-runner"), cli.folder)


def test_without_flags_it_runs_model_pte_on_ones(runner):
    Path("model.pte").write_bytes(small_models.get("xnnpack.pte").read_bytes())
    result = runner.call()
    assert (result.returncode, result.stdout) == (0, "OutputX 0: tensor(sizes=[1, 1], [7.])\n")
    assert "Model executed successfully 1 time(s)" in result.stderr


def test_raw_files_in_and_out(runner, model):
    flags = ["-method_name", "forward", "--inputs=m.bin,m.bin", "--output_file", "out"]
    result = runner.call("--model_path", model, *flags, "--print_output=all", "--cpu_threads=1")
    assert "Output[1][5]: (float) 25.000000\n" in result.stdout
    assert Path("out-0.bin").read_bytes() == (MATRIX * 2).tobytes()
    assert Path("out-1.bin").read_bytes() == (MATRIX**2).tobytes()


def test_server_mode_runs_once_for_each_line(runner, model):
    flags = [f"--model_path={model}", "--method_name=forward", "--inputs=m.bin,m.bin"]
    result = runner.call(*flags, "--server_mode", "--output_file=out", input="go\ngo\n")
    assert result.returncode == 0 and result.stderr.count("SERVER MODE DONE") == 2


@pytest.mark.parametrize(
    ("expected", "flags", "verdict"),
    [(7, [], "PASS"), (8, [], "FAIL"), (8, ["--bundleio_atol=1"], "PASS")],
)
def test_the_result_line_of_a_bundle(runner, expected, flags, verdict):
    case = ([torch.ones(1, 3)], [torch.full((1, 1), float(expected))])
    write_bundle(Path("a.bpte"), str(small_models.get("xnnpack.pte")), {"forward": [case]})
    result = runner.call("--model_path=a.bpte", *flags)
    assert f"TEST: BundleIO index[0] Test_result: {verdict}" in result.stderr
    assert result.returncode == (verdict == "FAIL")


def test_the_inspector_opens_both_programs_etdumps(cli, runner, digits):
    runner.call("--model_path", digits[0], "--num_executions=3", "--etdump_path=a.etdp")
    cli.prints("profile", *digits, "--runs", 3, "--etdump", "b.etdp")
    for path in ("a.etdp", "b.etdp"):
        table = devtools.Inspector(etdump_path=path).to_dataframe()
        steps = table[table.event_name.str.startswith("native_call_")]
        assert steps.event_name.str.contains("conv").sum() == 2
        assert all(len(times) == 3 and min(times) >= 0 for times in steps.raw)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--inputs=m.bin", "2 inputs"),
        ("--inputs=m.bin,short.bin", "short.bin"),
        ("--print_output=some", "none, summary or all"),
        ("--num_executions=x", "num_executions"),
        ("--unknown", "unknown"),
    ],
)
def test_refusals(runner, model, flags, message):
    MATRIX[0].tofile("short.bin")
    result = runner.call("--model_path", model, "--method_name=forward", "--output_file=out", flags)
    assert result.returncode == 1 and message in result.stderr
    assert not list(Path().glob("out*"))


def test_an_older_output_does_not_pass_for_a_new_one(runner, model):
    flags = ["--model_path", model, "--output_file=out"]
    assert runner.call(*flags, "--method_name=forward").returncode == 0
    before = Path("out-0.bin").read_bytes()
    result = runner.call(*flags, "--method_name=rank0")
    assert result.returncode == 1 and "out-1.bin would pass for an output" in result.stderr
    assert Path("out-0.bin").read_bytes() == before and Path("out-1.bin").exists()
