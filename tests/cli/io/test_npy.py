import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from small_models import NUMPY_DTYPES


def sample(dtype):
    values = np.random.default_rng(0).uniform(0, 2 if dtype == "bool" else 120, (2, 3, 4))
    if dtype.startswith("complex"):
        return (values - 2j * values).astype(dtype)
    return (values if "float" in dtype else values.astype(int)).astype(dtype)


def write_raw(header, data=b""):
    text = header.encode()
    Path("x.npy").write_bytes(b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text + data)


def header_of(shape):
    return f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}\n"


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("byte_order", "<>")
def test_every_dtype_and_order(cli, model, dtype, order, byte_order):
    values = sample(dtype)
    np.save("x.npy", values.astype(values.dtype.newbyteorder(byte_order), order=order))
    assert_array_equal(cli.outputs(model, "x.npy", "--method", dtype)[0], values, strict=True)


def test_uint64_is_read_though_the_exporter_cannot_write_it(cli, model):
    np.save("x.npy", sample("uint64"))
    message = cli.refuses("run", model, "x.npy", "--method=int64")
    assert message == "input 0 has dtype uint64, but int64 needs int64"


@pytest.mark.parametrize("major", [1, 2, 3])
def test_every_header_version(cli, model, major):
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, sample("int32"), version=(major, 0))
    assert_array_equal(cli.outputs(model, "x.npy", "--method=int32")[0], sample("int32"))


@pytest.mark.parametrize(("method", "shape"), [("rank0", ()), ("rows", (0, 4)), ("rows", (5, 4))])
def test_rank_zero_empty_and_dynamic_shapes(cli, model, method, shape):
    values = np.full(shape, 3, np.float32)
    np.save("x.npy", values)
    assert_array_equal(cli.outputs(model, "x.npy", "--method", method)[0], values, strict=True)


def test_bfloat16_comes_from_ml_dtypes_and_leaves_as_float32(cli, model):
    values = sample("float32").astype(ml_dtypes.bfloat16)
    np.save("x.npy", values)
    (output,) = cli.outputs(model, "x.npy", "--method=bfloat16")
    assert_array_equal(output, values.astype(np.float32), strict=True)
    assert "which Wick lacks" in cli.refuses("run", model, "x.npy", "--method=float16")


def test_a_header_from_another_writer(cli, model):
    values = np.arange(4, dtype="<f4")
    write_raw('{"shape":(1L, 4L),"fortran_order":False,"descr":"<f4"}', values.tobytes())
    assert_array_equal(cli.outputs(model, "x.npy", "--method=rows")[0], [values])


def test_a_pipe_larger_than_one_read(cli, model):
    values = np.random.default_rng(0).random((1, 3, 100, 100), np.float32)
    np.save("x.npy", values)
    with subprocess.Popen(["cat", "x.npy"], stdout=subprocess.PIPE) as cat:
        (output,) = cli.outputs(model, "/dev/stdin", "--method=any_size", stdin=cat.stdout)
    assert_array_equal(output, values)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.array([{}, 1], object), "holds Python objects"),
        (np.zeros(2, [("a", "f4"), ("b", "i4")]), "holds a structured array"),
        (np.array(["one"]), "has NumPy dtype '<U3', which Wick lacks; save it as float32"),
        (np.zeros(1, "datetime64[s]"), "has NumPy dtype '<M8[s]'"),
        (np.zeros([1] * 17, "f4"), "has more than 16 dimensions"),
    ],
)
def test_arrays_that_are_no_tensors(cli, model, values, message):
    np.save("x.npy", values)
    assert cli.refuses("run", model, "x.npy", "--method=rows").startswith(f"x.npy {message}")


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (header_of((2**62, 4)), "has a shape too large"),
        (header_of((2**32, 2**32)), "has a shape too large"),
        (header_of((0, 10**30)), "has a shape too large"),
        (
            header_of((10**7, 4)),
            "is cut off: its shape needs 160000000 bytes of data, but it has 16",
        ),
        (header_of((3,)), "has 4 bytes after its array"),
        (header_of((-1, 4)), "has a damaged .npy header"),
        (header_of("(1 4)"), "has a damaged .npy header"),
        (header_of((1, 4)) + "x", "has a damaged .npy header"),
        ("{'descr': '<f4', 'shape': (1, 4)}", "has a damaged .npy header"),
        ("{'descr': '<f4", "has a damaged .npy header"),
    ],
)
def test_bad_headers(cli, model, header, message):
    write_raw(header, bytes(16))
    assert cli.refuses("run", model, "x.npy", "--method=rows").startswith(f"x.npy {message}")


def test_cut_off_files_and_unknown_versions(cli, model):
    np.save("x.npy", np.zeros((1, 4), np.float32))
    whole = Path("x.npy").read_bytes()
    for length in [*range(6, 14), 127, 128, len(whole) - 1]:
        Path("x.npy").write_bytes(whole[:length])
        assert "is cut off" in cli.refuses("run", model, "x.npy", "--method=rows")
    Path("x.npy").write_bytes(whole[:6] + b"\4" + whole[7:])
    assert "has .npy version 4.0" in cli.refuses("run", model, "x.npy", "--method=rows")
