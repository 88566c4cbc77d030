"""The values that `wick run` prints, and the names that it gives to class ids."""

import ast
import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import answer_models
from small_models import NUMPY_DTYPES


@pytest.fixture
def words(cli):
    Path("labels").write_text('ant\nbee\n"cat"\ndog\n')

    def make(method, values, dtype):
        np.save("x.npy", np.array(values, dtype))
        return ["run", answer_models.get(), "x.npy", "--method", method]

    return make


def runs(cli, *words):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(cli.prints(*words, "--json"), parse_constant=refuse)["runs"]


@pytest.mark.parametrize("name", [*NUMPY_DTYPES, "bfloat16"])
def test_json_has_every_bit_of_every_dtype(cli, model, name):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    noise = np.random.default_rng(0).bytes(24 * dtype.itemsize)
    values = np.frombuffer(noise, np.uint8) > 127 if name == "bool" else np.frombuffer(noise, dtype)
    values = values.reshape(2, 3, 4).copy()
    if "float" in name or "complex" in name:
        values[0, 0] = [np.nan, np.inf, -np.inf, -0.0]
    np.save("x.npy", values)
    (output,) = runs(cli, "run", model, "x.npy", "--method", name)[0]["outputs"]
    assert (output["type"], output["shape"]) == (name, [2, 3, 4])
    if "complex" in name:
        values = np.stack([values.real, values.imag], -1)
    if "int" in name or name == "bool":
        assert json.dumps(output["values"]) == json.dumps(values.tolist())
        return
    found = np.array(output["values"], np.float64)
    with np.errstate(invalid="ignore"):
        assert_array_equal(found, values.astype(np.float64))
    assert np.signbit(found[0, 0, 3]).any()


def test_json_follows_the_shape_and_not_the_layout(cli, model):
    values = np.random.default_rng(0).random((1, 3, 24, 32), np.float32)
    np.save("x.npy", values)
    (run,) = runs(cli, "run", model, "x.npy", "--method=channels_last")
    assert run["outputs"][0]["values"] == values.tolist()


def test_json_of_scalars_and_of_empty_and_large_tensors(cli, model, words):
    def output(*words):
        return runs(cli, *words)[0]["outputs"][0]

    assert output(*words("floats", [], "f4"))["values"] == []
    assert output(*words("floats", [1] * 16384, "f4"))["values"] == [1] * 16384
    assert output(*words("floats", [1] * 16385, "f4"))["values"] is None
    assert output("run", answer_models.get(), "--method=infinite")["value"] == "Infinity"
    np.save("x.npy", np.float32(0.1))
    assert output("run", model, "x.npy", "--method=rank0")["values"] == float(np.float32(0.1))


def test_each_run_of_a_batch_has_its_values(cli):
    np.savez("x.npz", a=np.float32([1, 2]), b=np.float64([0]), c=np.float32([3]))
    result = cli.call("run", answer_models.get(), "x.npz", "--method=floats", "--json")
    found = [[x["values"] for x in run["outputs"]] for run in json.loads(result.stdout)["runs"]]
    assert (result.returncode, found) == (1, [[[1, 2]], [], [[3]]])


def test_small_tensors_print_whole(cli, model, words):
    values = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
    np.save("x.npy", values)
    lines = cli.prints("run", model, "x.npy", "--method=int32").splitlines()[1:]
    assert (len(lines), ast.literal_eval("".join(lines).strip())) == (6, values.tolist())
    lines = cli.prints(*words("floats", range(2048), "f4")).splitlines()[1:]
    assert ast.literal_eval("".join(lines).strip()) == list(range(2048))
    assert max(map(len, lines)) <= 100


def test_large_tensors_print_in_brief(cli, words):
    printed = cli.prints(*words("floats", range(2049), "f4"))
    assert printed.splitlines()[1:] == ["  [0, 1, 2, 3, ..., 2045, 2046, 2047, 2048]"]


def test_a_detectors_ids_are_named_but_not_its_count(cli, words):
    command = [*words("detect", [3, 0, -1], "i8"), "--labels=labels"]
    assert cli.prints(*command).splitlines()[3:] == [
        "output 1: int64 [3]",
        '  [3 "dog", 0 "ant", -1]',
        "output 2: int64 []",
        "  [52]",
    ]
    (run,) = runs(cli, *command)
    assert [x.get("labels") for x in run["outputs"]] == [None, ["dog", "ant", None], None]
    assert run["top"] is None


def test_scores_are_ranked_beside_their_argmax(cli, words):
    (run,) = runs(cli, *words("argmax", [[0, 1, 5, 2]], "f4"), "--labels=labels")
    assert [run["top"][0][0]["label"]] == run["outputs"][1]["labels"] == ['"cat"']


@pytest.mark.parametrize(
    ("method", "dtype", "values", "flags", "is_ranked"),
    [
        ("ids", "i8", [3, 1, 1, 0], [], False),
        ("ids", "i8", [3, 1, 1, 0], ["--top=1"], True),
        ("ids", "i8", [30, 1, 1, 0], [], True),
        ("bytes", "u1", [3, 1, 1, 0], [], True),
        ("bytes", "u1", [3, 1, 1], [], False),
    ],
)
def test_integers_that_could_be_scores(cli, words, method, dtype, values, flags, is_ranked):
    (run,) = runs(cli, *words(method, values, dtype), "--labels=labels", *flags)
    assert (run["top"] is not None, "labels" in run["outputs"][0]) == (is_ranked, not is_ranked)


def test_a_scalar_id(cli, words):
    printed = cli.prints("run", answer_models.get(), "--method=id", "--labels=labels")
    assert printed == 'output 0: int 2\n  2 ""cat""\n'


def test_many_ids_are_counted(cli, words):
    command = [*words("ids", [1] * 17000 + [3, -1], "i8"), "--labels=labels"]
    rows = [line.split() for line in cli.prints(*command).splitlines()[2:]]
    assert rows == [["1", "17000", "bee"], ["3", "1", "dog"]]
    counts = runs(cli, *command)[0]["outputs"][0]["label_counts"]
    assert [list(row.values()) for row in counts] == [[1, 17000, "bee"], [3, 1, "dog"]]


@pytest.mark.parametrize("stray", [4, -2])
def test_an_id_without_a_label_is_refused(cli, words, stray):
    message = cli.refuses(*words("detect", [1, stray, 0], "i8"), "--labels=labels", "--output=out")
    assert message.startswith(f"labels has 4 labels, but output 1 holds the id {stray};")
    assert not Path("out").exists()
