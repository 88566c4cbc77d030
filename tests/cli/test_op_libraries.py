"""Shared libraries of operators, from the `wick` command and from Python, with the two examples."""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import torch

import wick
from bench import export
from examples.min_max import export as example


@pytest.fixture
def relu(build_folder):
    return build_folder / "examples/relu.so"


@pytest.fixture
def min_max(build_folder):
    return build_folder / "examples/min_max.so"


@pytest.fixture(scope="module")
def rescale(examples):
    recipe = export.recipe_hash((examples / "min_max/export.py").read_text())
    return export.cached(export.CACHE / "tests" / f"{recipe}.pte", example.export)


@pytest.mark.parametrize("name", ["cnn.pte", "cnn_xnnpack.pte"])
def test_the_relu_example(cli, examples, relu, name):
    fixtures = examples.parent / "tests/c/fixtures"
    x, answer = np.split(np.fromfile(fixtures / "cnn.f32", "<f4"), [-5])
    np.save("x.npy", x.reshape(1, 3, 24, 24))
    shutil.copy(relu, "bare_name.so")
    result = cli.call("run", fixtures / name, "x.npy", "--ops", "bare_name.so", "--output", ".")
    assert (result.returncode, result.stderr) == (0, "my relu ran on 4608 elements\n")
    np.testing.assert_allclose(np.load("output_0.npy")[0], answer, rtol=0, atol=2e-6)


def test_the_relu_example_declines_other_dtypes(relu, capfd):
    for dtype, printed in [(np.float32, "my relu ran on 2 elements\n"), (np.int8, "")]:
        assert wick.call("aten::relu.out", np.array([-1, 2], dtype), ops=relu)[0].tolist() == [0, 2]
        assert capfd.readouterr().err == printed


def test_the_min_max_example(cli, rescale, relu, min_max):
    model = wick.load(rescale, ops=[relu, min_max])
    for rows in (2, 64, 5):
        x = torch.randn(rows, 4, generator=torch.Generator().manual_seed(rows))
        np.save("x.npy", x.numpy())
        for (scaled,) in (model.run(x), cli.outputs(rescale, "x.npy", "--ops", min_max)):
            torch.testing.assert_close(torch.from_numpy(scaled), example.Rescale()(x))
    x[1, 2] = torch.nan
    np.testing.assert_equal(
        wick.call("demo::min_max.out", x.T, ops=min_max), [y.numpy() for y in example.min_max(x.T)]
    )
    with pytest.raises(wick.Error, match=r"^demo::min_max.out: x must be a float32 matrix"):
        wick.call("demo::min_max.out", x[0], ops=min_max)


def test_every_command_takes_libraries(cli, rescale, min_max):
    assert "demo::min_max.out" in cli.refuses("bench", rescale)
    assert "demo::min_max.out  (unsupported)" in cli.prints("inspect", rescale)
    assert "unsupported" not in cli.prints("inspect", rescale, "--ops", min_max)
    assert "median" in cli.prints("bench", rescale, "--ops", min_max, "--runs", 1)
    assert "demo::min_max.out" in cli.prints("profile", rescale, "--ops", min_max, "--runs", 1)
    shutil.copy(min_max, "mine.so")
    assert "overwritten" in cli.refuses(
        "profile", rescale, "--ops", "mine.so", "--runs", 1, "--trace", "mine.so"
    )


@pytest.mark.parametrize("suffix", ["c", "cpp"])
def test_the_guides_operator(examples, tmp_path, suffix):
    guide = (examples.parent / "docs/custom-operators.md").read_text()
    source = re.search(r"```c\n(.*?)```", guide, re.DOTALL)[1]
    library = build_library(examples, tmp_path / f"guide.{suffix}", source)
    assert wick.call("aten::neg.out", np.float32([1, -2]), ops=library)[0].tolist() == [-1, 2]


def build_library(examples, source, text):
    source.write_text(text)
    library = source.with_suffix(".so")
    flags = ["-shared", "-fPIC", "-fvisibility=hidden", "-Wall", "-Werror"]
    subprocess.run(
        ["cc", *flags, f"-I{examples.parent}/include", source, "-o", library], check=True
    )
    return library


ENTRY = "#include <wick/op.h>\nconst wick_operator *const *wick_operators(void) { %s }"
NO_RUN = """static const wick_operator op = {sizeof op, "aten::relu.out"}, *list[] = {&op, 0};
return list;"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int other;", "it does not export the function wick_operators"),
        (ENTRY % "return 0;", "its wick_operators gave NULL"),
        (ENTRY % NO_RUN, 'operator "aten::relu.out": its run is NULL'),
        (
            "int absent(void); int f(void) { return absent(); }",
            "cannot load it as a shared library",
        ),
        (None, "cannot open it: No such file"),
    ],
)
def test_bad_libraries(cli, examples, digits, tmp_path, text, message):
    path = build_library(examples, tmp_path / "bad.c", text) if text else tmp_path / "none.so"
    assert cli.refuses("run", *digits, "--ops", path).startswith(f"{path}: {message}")
    with pytest.raises(wick.Error, match=re.escape(f"{os.fspath(path)}: {message}")):
        wick.load(digits[0], ops=[path])
