"""Many inputs in one call: folders, .npz and safetensors."""

import json
import os
import pty
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from numpy.testing import assert_array_equal

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)
STACK = np.stack([MATRIX + i for i in range(3)])


def saved(folder="out"):
    return {path.parent.name: np.load(path) for path in Path(folder).glob("*/output_0.npy")}


def assert_saved(expected):
    assert saved().keys() == expected.keys()
    for name, values in saved().items():
        assert_array_equal(values, expected[name])


@pytest.fixture
def photos(cli, digits):
    Path("my phötos").mkdir()
    for name in ("b é.PNG", "a.png", "._a.png"):
        shutil.copy(digits[1], Path("my phötos", name))
    return Path("my phötos")


def test_a_folder_gives_what_each_file_does(cli, digits, photos):
    (alone,) = cli.outputs(*digits)
    shutil.rmtree("out")
    printed = cli.prints("run", digits[0], photos, "--output", "out", "--top", 1)
    assert [line for line in printed.splitlines() if line.endswith(":")] == ["a.png:", "b é.PNG:"]
    assert_saved({"a.png": alone, "b é.PNG": alone})


def test_a_bad_file_does_not_stop_the_others(cli, digits, photos):
    (photos / "a\x1b[2J.png").write_text("no picture")
    (photos / "Thumbs.db").touch()
    result = cli.call("run", digits[0], photos, "--json", "--top", 1, "--output", "out")
    assert result.returncode == 1 and "\x1b" not in result.stderr
    assert "left out 1 of the 4" in result.stderr and "1 of 3 runs failed" in result.stderr
    runs = json.loads(result.stdout)["runs"]
    assert sorted(run["passed"] for run in runs) == [False, True, True]
    assert saved().keys() == {"a.png", "b é.PNG"}


def test_a_terminal_gets_a_progress_bar(cli, digits, photos):
    reader, terminal = pty.openpty()
    assert cli.call("run", digits[0], photos, stderr=terminal).returncode == 0
    shown = os.read(reader, 4096).decode()
    os.close(reader), os.close(terminal)
    assert f"[{'#' * 15:30}] 1 of 2" in shown and shown.endswith("\r\x1b[K")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_each_array_or_row_of_an_npz_is_a_run(cli, model, save):
    save("x.npz", one=np.asfortranarray(MATRIX), stack=STACK, **{"../up": MATRIX.astype(">f4")})
    np.save("m.npy", MATRIX)
    cli.prints("run", model, "x.npz", "m.npy", "--output", "out")
    rows = {f"stack_{i}": row + MATRIX for i, row in enumerate(STACK)}
    assert_saved({"one": 2 * MATRIX, ".._up": 2 * MATRIX, **rows})


def test_one_npz_gives_all_inputs_in_its_order(cli, model):
    np.savez("x.npz", z=STACK, a=STACK * 10)
    cli.prints("run", model, "x.npz", "--output", "out")
    assert_saved({f"z_{i}": 11 * row for i, row in enumerate(STACK)})


def test_safetensors_by_name_and_in_bfloat16(cli, model):
    tensors = {"a": torch.tensor(MATRIX), "b:c": torch.ones(2, 3)}
    safetensors.torch.save_file(tensors, "x.safetensors", metadata={"by": "a test"})
    outputs = cli.outputs(model, "x.safetensors:a", "x.safetensors:b:c")
    assert_array_equal(outputs, [MATRIX + 1, MATRIX])
    assert "name one for each" in cli.refuses("run", model, "x.safetensors")
    narrow = torch.randn(2, 3, 4).bfloat16()
    safetensors.torch.save_file({"x": narrow}, "x.safetensors")
    shutil.rmtree("out")
    assert_array_equal(cli.outputs(model, "x.safetensors", "--method=bfloat16"), [narrow.float()])


def test_each_run_is_as_if_alone(cli, model):
    np.savez("x.npz", np.ones((2, 64), np.float32))
    cli.prints("run", model, "x.npz", "--method=noise", "--output", "out")
    assert_array_equal(*saved().values())


def write_safetensors(path, entry, data=bytes(24)):
    header = json.dumps({"x": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]} | entry})
    Path(path).write_bytes(struct.pack("<Q", len(header)) + header.encode() + data)


@pytest.mark.parametrize(
    ("operand", "message"),
    [
        ("empty", "holds no .png"),
        ("none.npz", "is empty"),
        ("x.npz:other", 'no array named "other"'),
        ("x.npz", "input 1 has 3 samples, but input 0 has 2"),
        ("cut.npz", "cut off or damaged"),
        ("flipped.npz", "damaged"),
        ("tensor.pt", "but no .npz"),
        ("huge.npz", "unpacks to more than 2 GiB"),
        ("short.safetensors", "cut off"),
        ("odd.safetensors", "dtype F4"),
        ("vast.safetensors", "vast.safetensors"),
    ],
)
def test_bad_archives(cli, model, operand, message):
    Path("empty").mkdir()
    np.savez("none.npz")
    np.savez("x.npz", STACK)
    np.savez("two.npz", STACK[:2])
    whole = Path("x.npz").read_bytes()
    Path("cut.npz").write_bytes(whole[:-30])
    Path("flipped.npz").write_bytes(whole.replace(STACK.tobytes(), (STACK + 1).tobytes()))
    torch.save(torch.ones(2), "tensor.pt")
    with zipfile.ZipFile("huge.npz", "w") as archive:
        archive.writestr("x.npy", "small")
        archive.getinfo("x.npy").file_size = 5 << 30
    write_safetensors("short.safetensors", {}, bytes(20))
    write_safetensors("odd.safetensors", {"dtype": "F4"})
    write_safetensors("vast.safetensors", {"shape": [2**40, 2**40]})
    assert message in cli.refuses("run", model, "two.npz", operand, "--output", "out")
    assert not Path("out").exists()


def test_rows_without_elements_are_not_runs(cli, digits):
    np.savez("x.npz", np.zeros((2**40, 1, 0, 0), np.float32))
    assert "input 0" in cli.refuses("run", digits[0], "x.npz")


def test_two_runs_never_share_a_folder(cli, model):
    np.savez("x.npz", **{"a/b": MATRIX, "a_b": MATRIX})
    assert "folder a_b" in cli.refuses("run", model, "x.npz", "x.npz", "--output", "out")
