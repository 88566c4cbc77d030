"""Files and tensors past 2 GiB and 4 GiB. Their zeros take no disk."""

import itertools
import struct

import numpy as np
import pytest
import torch

import listings
import wick
from harness import export, sample

HEADER_SEGMENT_BASE_AT = 24


@pytest.mark.parametrize(
    ("gap", "xnnpack", "mmap"),
    [*itertools.product([2**31, 2**32], [False, True], [True]), (2**32, False, False)],
)
def test_weights_that_lie_far_into_a_file(gap, xnnpack, mmap, tmp_path):
    layer, x = torch.nn.Linear(8, 4), sample(3, 8)
    contents = bytearray(export(layer, x, xnnpack=xnnpack).read_bytes())
    (base,) = struct.unpack_from("<Q", contents, HEADER_SEGMENT_BASE_AT)
    struct.pack_into("<Q", contents, HEADER_SEGMENT_BASE_AT, base + gap)
    with (tmp_path / "far.pte").open("wb") as file:
        file.write(contents[:base])
        file.seek(base + gap)
        file.write(contents[base:])
    model = wick.load(tmp_path / "far.pte", mmap=mmap)
    np.testing.assert_allclose(model.run(x)[0], layer(x).detach(), atol=1e-6)


@pytest.mark.parametrize("optimize", [False, True])
def test_a_tensor_past_4_gib_is_read_written_and_indexed(optimize, tmp_path):
    rows, columns = 2**16 + 8, 2**14
    lines = [
        f"aten::add.Scalar_out {{ input float32 {rows} {columns} }} 1 1",
        "aten::amax.out %0 [ 1 ] False",
        "aten::embedding.out %1 { input int64 2 } -1 False False",
        "aten::slice_copy.Tensor_out %2 0 -1 None 1",
        f"aten::mm.out %3 {{ constant float32 {columns} 1 = 1.0 }}",
    ]
    x, marked = np.zeros((rows, columns), np.float32), [2**15 + 1, rows - 1]
    x[marked, -1] = [2, 4]
    largest, picked, last, sums = wick.load(listings.write(tmp_path, lines), optimize=optimize).run(
        x, np.array(marked)
    )
    np.testing.assert_array_equal(picked, x[marked] + 1)
    np.testing.assert_array_equal(last, x[-1:] + 1)
    assert (
        np.flatnonzero(largest != 1).tolist() == marked == np.flatnonzero(sums != columns).tolist()
    )
    assert largest[marked].tolist() == [3, 5]
