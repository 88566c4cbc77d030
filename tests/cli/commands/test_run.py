import os
import resource
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import small_models

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture(autouse=True)
def matrix_file(cli):
    np.save("m.npy", MATRIX)


def test_prints_and_writes_every_output(cli, model):
    assert cli.prints("run", model, "m.npy", "m.npy", "--output", "new/folder/") == (
        "output 0: float32 [2, 3]\n  [[0, 2, 4],\n   [6, 8, 10]]\n"
        "output 1: float32 [2, 3]\n  [[0, 1, 4],\n   [9, 16, 25]]\n"
    )
    assert sorted(os.listdir("new/folder")) == ["output_0.npy", "output_1.npy"]
    assert_array_equal(np.load("new/folder/output_1.npy"), MATRIX**2, strict=True)
    assert os.stat("new/folder/output_0.npy").st_mode == os.stat("m.npy").st_mode


@pytest.mark.parametrize(
    ("dtype", "last", "text"),
    [
        ("float16", 0.5, "0.5"),
        ("int64", -(2**63), str(-(2**63))),
        ("uint32", 2**32 - 1, str(2**32 - 1)),
        ("complex64", 1 - 2j, "1-2j"),
        ("bool", True, "true"),
    ],
)
def test_elements_of_each_kind(cli, model, dtype, last, text):
    np.save("x.npy", np.array([0] * 23 + [last], dtype).reshape(2, 3, 4))
    assert cli.prints("run", model, "x.npy", "--method", dtype).endswith(f", {text}]]]\n")


def test_scalar_inputs(cli, model):
    words = [model, "--method", "scalars", "m.npy"]
    assert_array_equal(cli.outputs(*words, "-3", ".5", "True")[0], MATRIX * -3 + 0.5)
    assert cli.refuses("run", *words, "3.5", "0.5", "true") == (
        'input 1 is "3.5", but scalars needs int -3'
    )
    assert "exported for -3" in cli.refuses("run", *words, "4", "0.5", "true")
    assert "needs float 0.5" in cli.refuses("run", *words, "-3", "0,5", "true")
    assert "needs bool true" in cli.refuses("run", *words, "-3", "0.5", "yes")


@pytest.mark.parametrize(
    ("method", "text", "saved"),
    [
        ("count", "int 7", [np.int64(7)]),
        ("ratio", "float 0.25", [np.float64(0.25)]),
        ("flag", "bool true", [np.True_]),
        ("name", 'string "a?[2Jb"', []),
    ],
)
def test_scalar_outputs(cli, model, method, text, saved):
    assert cli.prints("run", model, "--method", method) == f"output 0: {text}\n"
    for output, expected in zip(cli.outputs(model, "--method", method), saved, strict=True):
        assert_array_equal(output, expected, strict=True)


def test_the_seed_fixes_random_numbers(cli, model):
    np.save("x.npy", np.ones(64, np.float32))
    seeds = [[], ["--seed", 0], ["--seed", 2**64 - 1]]
    unset, zero, other = (cli.outputs(model, "x.npy", "--method=noise", *s)[0] for s in seeds)
    assert_array_equal(unset, zero)
    assert (zero != other).any()


def test_no_optimize_gives_the_same_answer_by_other_sums(cli, digits):
    (fused,), (plain,) = cli.outputs(*digits), cli.outputs(*digits, "--no-optimize")
    assert 0 < np.abs(fused - plain).max() <= 1e-4 * np.abs(plain).max()


def test_weights_in_several_data_files(cli):
    folder = small_models.get("external")
    first, second = sorted(folder.glob("*.ptd"))
    np.save("x.npy", MATRIX[:1])
    words = [folder / "linear.pte", "x.npy", "--data", first]
    assert cli.outputs(*words, "--data", second)[0].tolist() == [[7]]
    assert "the data given does not hold it" in cli.refuses("run", *words)
    assert "cannot open absent.ptd" in cli.refuses("run", *words, "--data", "absent.ptd")


@pytest.mark.parametrize("command", ["run", "bench", "inspect"])
def test_bad_model_files(cli, digits, command):
    Path("empty.pte").touch()
    Path("cut.pte").write_bytes(digits[0].read_bytes()[:-100])
    assert cli.refuses(command, "no.pte") == "cannot open no.pte: No such file or directory"
    assert cli.refuses(command, ".") == "cannot open .: Is a directory"
    assert "is empty" in cli.refuses(command, "empty.pte")
    assert "cut off" in cli.refuses(command, "cut.pte")
    assert "not a .pte" in cli.refuses(command, digits[1])


def test_all_unknown_operators_are_named_at_once(cli, digits):
    data = digits[0].read_bytes().replace(b"aten::relu", b"mine::relu")
    Path("odd.pte").write_bytes(data.replace(b"aten::addmm", b"mine::addmm"))
    message = cli.refuses("run", "odd.pte", digits[1])
    assert "mine::relu.out" in message and "mine::addmm.out" in message
    assert "2  mine::relu.out  (unsupported)\n" in cli.prints("inspect", "odd.pte")


def test_an_unknown_back_end_is_refused_but_can_be_inspected(cli):
    data = small_models.get("xnnpack.pte").read_bytes()
    Path("odd.pte").write_bytes(data.replace(b"XnnpackBackend", b"UnknownBackend"))
    message = cli.refuses("run", "odd.pte")
    assert "UnknownBackend" in message and "export it for the CPU" in message
    listing = cli.prints("inspect", "odd.pte")
    assert "1  UnknownBackend  (unsupported)\n" in listing
    assert listing.splitlines()[-1].startswith("Wick cannot run this file: ")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "forward needs 2 inputs, but got 0"),
        ("m.npy m.npy m.npy", "forward needs 2 inputs, but got 3"),
        ("m.npy turned.npy", "input 1 has shape [3, 2], but forward needs [2, 3]"),
        ("double.npy m.npy", "input 0 has dtype float64, but forward needs float32"),
        ("m.npy --method nope", 'the model has no method "nope"; it has '),
        ("m.npy no.npy", "cannot open no.npy: No such file or directory"),
        ("m.npy empty.npy", "empty.npy is empty"),
        ("m.npy text.npy", "text.npy is not a .npy, .npz, safetensors, PNG, JPEG or WAV file"),
    ],
)
def test_bad_inputs(cli, model, words, message):
    np.save("turned.npy", MATRIX.T)
    np.save("double.npy", MATRIX.astype(np.float64))
    Path("empty.npy").touch()
    Path("text.npy").write_text("1,2,3\n")
    assert cli.refuses("run", model, *words.split(), "--output", "out").startswith(message)
    assert not Path("out").exists()


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_never_overwritten(cli, model, link):
    os.mkdir("out")
    link(cli.folder / "m.npy", "out/output_1.npy")
    message = cli.refuses("run", model, "m.npy", "m.npy", "--output", "out")
    assert message.startswith("out/output_1.npy is an input, and would be overwritten")
    assert os.listdir("out") == ["output_1.npy"]
    assert_array_equal(np.load("out/output_1.npy"), MATRIX)


def test_a_failed_write_leaves_the_old_outputs(cli, model):
    before = cli.outputs(model, "m.npy", "m.npy")
    np.save("m.npy", -MATRIX)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (140, 140))

    words = ["run", model, "m.npy", "m.npy", "--output", "out"]
    message = cli.refuses(*words, preexec_fn=limit_file_size)
    assert message == "cannot write out/output_0.npy: File too large"
    assert_array_equal([np.load(path) for path in sorted(Path("out").iterdir())], before)
    assert_array_equal(cli.outputs(model, "m.npy", "m.npy")[0], -2 * MATRIX)


def test_outputs_that_have_no_place(cli, digits):
    os.makedirs("out/output_0.npy")
    assert "not a regular file" in cli.refuses("run", *digits, "--output", "out")
    assert "Not a directory" in cli.refuses("run", *digits, "--output", "m.npy")
    assert "cannot make the folder" in cli.refuses("run", *digits, "--output", "m.npy/out")
