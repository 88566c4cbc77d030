"""A fixed buffer is planned at the bounds, so no step may need more scratch for smaller sizes."""

import os
import subprocess

import pytest

import listings
from harness import isas

BATCH, HEIGHT, WIDTH, LENGTH = DYNAMIC = (5, 45, 130, 2100)


def tensor(role, *sizes, dtype="float32"):
    return f"{{ {role} {dtype} {' '.join(map(str, sizes))} ~ -0.5 0.5 }}"


def image(channels, height=HEIGHT, width=WIDTH, **dtype):
    return tensor("dynamic", BATCH, channels, height, width, **dtype)


def conv(x, *weight, stride=1, pad=0, dilation=1, transposed=False, groups=1, role="constant"):
    window = " ".join(f"[ {n} {n} ]" for n in (stride, pad, dilation))
    filters = tensor(role, *weight)
    return f"aten::convolution.out {x} {filters} None {window} {transposed} [ 0 0 ] {groups}"


def resize(kind, x, size):
    return f"aten::{kind}.out {x} [ {size} ] False None None"


QUERIES, KEYS = tensor("dynamic", BATCH, WIDTH, 2, 24), tensor("dynamic", BATCH, LENGTH, 2, 24)
CASES = {
    "conv": [conv(image(16), 32, 16, 2, 2, stride=2, pad=1)],
    "winograd_1d": [conv(image(16), 32, 16, 5, 5, stride=2, pad=2)],
    "planar_conv": [conv(image(4), 2, 4, 3, 3, pad=2, dilation=2)],
    "clipped_conv": [conv(image(32), 32, 32, 3, 3, pad=40, dilation=40)],
    "winograd": [conv(image(32), 32, 32, 3, 3, pad=1)],
    "transposed_conv": [conv(image(8), 8, 6, 4, 4, stride=2, pad=1, transposed=True)],
    "repacked_conv": [conv(image(8), 8, 8, 3, 3, pad=1, role="input")],
    "inverted_residual": [
        conv(image(8), 256, 8, 1, 1),
        conv("%0", 256, 1, 3, 3, pad=1, groups=256),
        conv("%0", 8, 256, 1, 1),
    ],
    "linear": [
        f"aten::linear.out {tensor('dynamic', LENGTH, 128)} {tensor('constant', 384, 128)} None"
    ],
    "sdpa": [f"llama::custom_sdpa.out {QUERIES} {KEYS} {KEYS} 0 None 0.0 False None"],
    "batch_norm": [
        f"aten::_native_batch_norm_legit.no_stats_out {image(6)} None None True 0.1 0.00001"
    ],
    "upsample": [
        resize("upsample_bilinear2d", image(3), f"{HEIGHT} {WIDTH}"),
        resize("upsample_bicubic2d", image(WIDTH, width=9), "7 9"),
        resize("_upsample_bilinear2d_aa", image(3), "7 9"),
        resize("_upsample_bicubic2d_aa", image(3, dtype="float64"), f"{HEIGHT} {WIDTH}"),
    ],
    "softmax": [f"aten::_softmax.out {image(3)} 2 False"],
}


@pytest.mark.parametrize("name", CASES)
def test_smaller_sizes_need_no_more_scratch(name, tmp_path):
    pte = listings.write(tmp_path, CASES[name])
    steps = ""
    for isa in isas():
        for threads in (1, 3):
            steps += subprocess.run(
                [listings.BUILD / "tests" / "shrink_sizes", pte, *map(str, (threads, *DYNAMIC))],
                env={**os.environ, "WICK_CPU": isa},
                stdout=subprocess.PIPE,
                text=True,
                check=True,
            ).stdout
    assert name in steps
