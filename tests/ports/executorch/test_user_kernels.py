"""ExecuTorch's C++ kernels in a shared library, against what eager computes."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from probe_models import METHODS, Cache, export_all, probe

import wick
from cpp import compile_cpp
from harness import assert_close, channels_last, export, sample
from manual import blocks

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def library(build_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("kernels") / "probes.so"
    compile_cpp(build_folder, "-shared", "-fPIC", *HERE.glob("*probes.cpp"), "-o", path)
    return path


@pytest.fixture(scope="module")
def source():
    return export_all()


@pytest.fixture(params=[True, False], ids=["optimized", "plain"])
def model(request, source, library):
    return wick.load(source, ops=library, optimize=request.param, threads=2)


def run(model, method, *inputs):
    return model.run(*inputs, method=method)


def check(model, method, *inputs):
    expected = METHODS[method][0](*(x.clone() for x in inputs))
    kept = [x.clone() for x in inputs]
    assert_close(run(model, method, *inputs), expected)
    assert all(map(torch.equal, inputs, kept))


def test_later_steps_follow_the_sizes_that_a_kernel_gives(model):
    for rows in (5, 1, 9, 9, 2):
        check(model, "forward", sample(rows, 2))
        check(model, "in_branch", sample(rows))


def test_sizes_may_depend_on_elements(model):
    for count in (3, 0, 6, 1):
        check(model, "data_dependent", count - 0.5 - torch.randperm(8))
    with pytest.raises(wick.Error, match=r"positives.out\): .*room for 6 elements .* to 8"):
        run(model, "data_dependent", torch.ones(8))


def test_every_type_of_argument_arrives(model):
    for rows in (3, 8):
        check(model, "described", sample(rows), sample(3))


def test_dtypes_dim_orders_and_lists_of_outputs(model):
    check(model, "dtypes", *(sample(3, dtype=x.dtype) for x in METHODS["dtypes"][1]))
    for arrange in (channels_last, torch.clone):
        images = arrange(sample(2, 3, 4, 5)), arrange(sample(2, 3, 1, 1))
        check(model, "layouts", *images, sample(3, 3))
    check(model, "rows", sample(3, 3), sample(1, 2))


def test_a_kernel_writes_mutable_buffers(model):
    for _ in range(2):
        eager = Cache()
        for _ in range(3):
            x = sample(3)
            assert_close(run(model, "cache", x), eager(x))
        model.reset()


def test_buffers_are_written_where_they_lie(source, library):
    """A copy would lie in the workspace, where the second takes the place of the first."""
    model = wick.load(source, ops=library)
    total, peak = (int(x) for x in run(model, "cache_address", sample(3)))
    assert abs(total - peak) == 64


def test_later_instructions_see_written_arguments_and_the_caller_does_not(model):
    check(model, "written_values", sample(3), sample(3))
    inputs = [sample(3) for _ in range(3)]
    total, peak, x = (x.clone() for x in inputs)
    kept = [x.clone() for x in inputs]
    assert_close(
        run(model, "written_inputs", *inputs), [total, peak, probe.gather_up(total, peak, x)]
    )
    assert all(map(torch.equal, inputs, kept))


def test_constants_and_inputs_survive_a_kernel_that_writes_them(model):
    for _ in range(2):
        x = sample(3)
        assert_close(run(model, "scribble", x), x + torch.arange(1.0, 4.0))


def test_each_call_runs_once_and_in_order(model):
    tickets = [int(x) for rows in (3, 3, 5, 1) for x in run(model, "tickets", sample(rows))]
    assert tickets == list(range(tickets[0], tickets[0] + 16))


def test_parallel_for_covers_its_range_and_reports_a_failed_check(model):
    x = sample(1000)
    check(model, "squares", x)
    x[900] = torch.nan
    with pytest.raises(wick.Error, match="element 900 is NaN"):
        run(model, "squares", x)


FAILURES = [
    r"Check failed \(way != 1\); the kernel failed with Error::InvalidArgument",
    "way 2 is.+shut",
    r"misbehave\(\), assert failed \(way != 3\): way 3 is fatal",
    "threw an exception: way 4 throws",
    "threw what is no std::exception",
    "misbehave.out does not take the dtype Long",
    "room for 2 elements cannot be resized to 3",
    r"output 0 is int64 \[1\], but was exported as int64 \[2\]",
    r"the shapes \(1\) and \(2\) differ",
    "temporary bytes",
]


def test_a_failure_is_an_error_with_its_sentence(model, capfd):
    for way, sentence in enumerate(FAILURES, 1):
        with pytest.raises((wick.Error, MemoryError), match=rf"misbehave.out\): .*{sentence}"):
            run(model, "misbehave", torch.tensor([way]))
        check(model, "misbehave", torch.tensor([0]))
    with pytest.raises(wick.Error, match="takes 2 arguments and outputs, but the call has 3"):
        run(model, "too_few", sample(3))
    with pytest.raises(wick.Error, match="the EValue is Int"):
        run(model, "mistyped", sample(3))
    assert capfd.readouterr().err == ""


def test_kernels_replace_built_in_operators_for_their_keys(model):
    x, y = sample(3), sample(3, dtype=torch.int32)
    assert_close(run(model, "replaced", x, y), [(x.relu() + 100) * 2, 100 - x, -y])


def test_blobs_keep_their_own_operators(library):
    x = sample(3)
    model = wick.load(export(torch.relu, x, xnnpack=True), ops=library)
    assert_close(run(model, "forward", x), x.relu())


def test_what_needs_a_schema_says_so(library, build_folder, tmp_path):
    with pytest.raises(wick.Error, match="it has no schema, so only a model can call it"):
        wick.call("probe::squares.out", sample(3), ops=library)
    command = [build_folder / "cli/wick", "embed", export(torch.relu, sample(3)), "--ops", library]
    command += ["--target", "generic", "--output", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0 and "your operator has no schema" in done.stderr


def test_the_command_loads_the_library(library, source, build_folder, tmp_path):
    x = sample(4, 2)
    np.save(tmp_path / "x.npy", x.numpy())
    command = [build_folder / "cli/wick", "run", source, "x.npy", "--ops", library]
    subprocess.run([*command, "--output", "."], cwd=tmp_path, check=True)
    outputs = [np.load(tmp_path / f"output_{i}.npy") for i in range(2)]
    assert_close(outputs, METHODS["forward"][0](x))


APP = """
#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>
#include <cstdio>
int main(int, char **argv) {
  executorch::extension::Module module(argv[1]);
  for (int64_t way : {3, 0}) {
    auto result = module.execute("misbehave", executorch::extension::make_tensor_ptr({way}));
    std::printf("%s ", to_string(result.error()));
  }
}
"""


def test_an_app_finds_the_kernels_of_a_shared_library(library, source, build_folder, tmp_path):
    """Each has its own copy of the static library, and the two must share one registry."""
    (tmp_path / "app.cpp").write_text(APP)
    app = tmp_path / "app"
    compile_cpp(build_folder, tmp_path / "app.cpp", "-Wl,--no-as-needed", library, "-o", app)
    done = subprocess.run([app, source], capture_output=True, text=True, check=True)
    assert done.stdout == "Error::InvalidArgument Error::Ok "
    assert "way 3 is fatal" in done.stderr


def test_the_manuals_kernel_without_exceptions(build_folder, tmp_path):
    text = blocks("docs/executorch-kernels.md", "cpp")[0].replace("(demo,", "(probe,")
    text = text.replace("  ET_SWITCH", "  ET_CHECK(by != 5);\n  ET_SWITCH")
    (tmp_path / "scale.cpp").write_text(text)
    flags = ["-shared", "-fPIC", "-fno-exceptions", "-fno-rtti", "-fvisibility=hidden"]
    compile_cpp(build_folder, *flags, tmp_path / "scale.cpp", "-o", tmp_path / "scale.so")
    x = sample(3)
    sources = [export(lambda x, by=by: probe.scale(x, by), x) for by in (2.5, 5.0)]
    good, bad = (wick.load(source, ops=tmp_path / "scale.so") for source in sources)
    assert_close(good.run(x), x * 2.5)
    with pytest.raises(wick.Error, match="assert failed: by != 5"):
        bad.run(x)
