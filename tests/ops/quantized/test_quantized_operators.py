"""The quantized operators, called by name. They give eager's very bytes, and refuse bad scales."""

import math

import pytest
import torch

import wick
from harness import assert_close, channels_last, name_of, sample, to_torch
from quantized_harness import INT8, decomposed

STORED = [torch.int8, torch.uint8, torch.int16, torch.uint16, torch.int32]
EXACT = {"rtol": 0, "atol": 0}


def call(name, *args):
    space = "torchao" if "affine" in name else "quantized_decomposed"
    outputs = wick.call(f"{space}::{name}" + ("" if "." in name else ".out"), *args)
    return [to_torch(x) for x in outputs]


def agree(name, *args, keywords=0, **tolerances):
    """The last `keywords` arguments are keywords in eager. Returns the outputs."""
    stem, _, overload = name.partition(".")
    packet = getattr(torch.ops.torchao if "affine" in name else decomposed, stem)
    op = getattr(packet, overload.removesuffix("_out").lower() or "default")
    names = [each.name for each in op._schema.arguments]
    split = len(args) - keywords
    expected = op(*args[:split], **dict(zip(names[split:], args[split:], strict=True)))
    outputs = call(name, *args)
    assert_close(outputs, expected, name, **(tolerances or EXACT))
    return outputs


def integers(dtype):
    return torch.iinfo(dtype).min, torch.iinfo(dtype).max, dtype


def with_ties(*shape, scale):
    """Half of these lie halfway between two steps, and some beyond the range of 8 bits."""
    halves = torch.randint(-600, 600, shape) / 2 * scale
    return torch.where(sample(*shape) > 0, halves, sample(*shape) * 90 * scale).float()


@pytest.mark.parametrize("dtype", STORED, ids=name_of)
@pytest.mark.parametrize("scale", [0.25, 0.1, 3e-5])
def test_per_tensor(dtype, scale):
    x = channels_last(with_ties(2, 9, 11, 13, scale=scale))
    if dtype != torch.int32:  # where eager's cast of the largest overflows
        x[0, :2, 0, 0] = torch.tensor([math.inf, -math.inf])
    for source in (x, x.half(), x.bfloat16(), x[:, ::2, 1], x[0, 5, 0, 0], x[:0]):
        (q,) = agree("quantize_per_tensor", source, scale, 3, *integers(dtype))
        for real in (None, torch.float16) if dtype.itemsize == 1 else (None,):
            agree("dequantize_per_tensor", q, scale, 3, *integers(dtype), real, keywords=1)
    given = torch.tensor([scale], dtype=torch.float64), torch.tensor([3])
    (q,) = agree("quantize_per_tensor.Tensor_out", x, *given, 2, 99, dtype)
    agree("dequantize_per_tensor.Tensor_out", q, *given, 2, 99, dtype, None, keywords=1)


def test_what_no_integer_holds():
    x = torch.tensor([math.nan, math.inf, -math.inf])
    assert call("quantize_per_tensor", x, 1.0, 5, *INT8)[0].tolist() == [0, 127, -128]
    (q,) = call("quantize_per_tensor", x, 1.0, 0, *integers(torch.int32))
    assert q.tolist() == [0, 2**31 - 128, -(2**31)]


@pytest.mark.parametrize("dtype", [torch.int8, torch.uint8, torch.int16, torch.int32], ids=name_of)
@pytest.mark.parametrize("scale_dtype", [torch.float32, torch.float64], ids=name_of)
def test_per_channel(dtype, scale_dtype):
    x = channels_last(with_ties(3, 5, 4, 7, scale=0.25))
    for axis, size in enumerate(x.shape):
        scales = torch.tensor([0.25, 0.1, 0.3, 1, 0.7, 2, 0.05], dtype=scale_dtype)[:size]
        zeros = torch.arange(2 * size)[::2] + 1
        (q,) = agree("quantize_per_channel", x, scales, zeros, axis, *integers(dtype))
        for each in (zeros, None):
            args = q, scales, each, axis, *integers(dtype), None
            agree("dequantize_per_channel", *args, keywords=1)


def test_per_token_and_group():
    x = with_ties(3, 4, 24, scale=0.25)
    x[0, 0], x[0, 1], x[0, 2] = 0, x[0, 1].abs(), -x[0, 2].abs()
    chosen = agree("choose_qparams_per_token_asymmetric", x, torch.int8)
    for parameters in (chosen, (torch.full((3, 4, 1), 0.25), torch.full((3, 4, 1), 3.0))):
        (q,) = agree("quantize_per_token", x, *parameters, *INT8)
        agree("dequantize_per_token", q, *parameters, *INT8, torch.float32)
    for groups, size in ((3, 8), (1, 128)):
        parameters = torch.rand(4, groups) + 9, torch.randint(-3, 3, (4, groups), dtype=torch.int32)
        (q,) = agree("quantize_per_channel_group", x[1], *parameters, -8, 7, torch.int8, size)
        agree("dequantize_per_channel_group", q, *parameters, -8, 7, torch.int8, size, torch.half)


@pytest.mark.parametrize("dtype", [torch.int8, torch.uint8], ids=name_of)
def test_choosing_for_a_tensor(dtype):
    x = sample(5, 300)
    for each in (x, x.abs() + 1, -x.abs(), x * 0, x.t()[::2], x[0, 0]):
        agree("choose_qparams.Tensor_out", each, *integers(dtype)[:2], 2**-12, dtype)


@pytest.mark.parametrize("mapping", ["ASYMMETRIC", "SYMMETRIC", "SYMMETRIC_NO_CLIPPING_ERR"])
@pytest.mark.parametrize("block", [(1, 1, 12), (1, 3, 4), (4, 6, 1), (4, 6, 12)], ids=str)
def test_affine_blocks(mapping, block):
    x = with_ties(4, 6, 12, scale=0.25)
    x[0] = 0
    for low, high, keeps_dims in ((None, None, False), (-8, 7, True)):
        stored = torch.int8, low, high
        options = None, None, torch.int32, keeps_dims
        chosen = agree("choose_qparams_affine", x, mapping, block, *stored, *options)
        (q,) = agree("quantize_affine", x, block, *chosen, *stored)
        agree("dequantize_affine", q, block, *chosen, *stored, torch.float32)


@pytest.mark.parametrize(("kind", "bits"), [("byte", 8), ("4bit", 4), ("2bit", 2)])
def test_embeddings(kind, bits):
    table = torch.randint(0, 256, (7, 24), dtype=torch.uint8)
    limits = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    ids = torch.tensor([[6, 0, 3], [3, 1, 5]]).t()
    for weight in (table, table.view(torch.int8)) if bits == 8 else (table,):
        for shape in ((7,), (7, 3)):
            scales = torch.rand(shape) + 0.1
            for zeros in (None, sample(*shape)):
                agree(f"embedding_{kind}", weight, scales, zeros, *limits, ids)
            args = weight, scales.half(), None, *limits, ids.int(), torch.float16
            agree(f"embedding_{kind}.dtype_out", *args, keywords=1)


def test_add():
    a, b = torch.randint(0, 256, (2, 4, 50), dtype=torch.uint8)
    uint8 = integers(torch.uint8)
    total = decomposed.dequantize_per_tensor(a, 0.3, 100, *uint8)
    total += decomposed.dequantize_per_tensor(b[0], 0.07, 3, *uint8)
    outputs = call("add", a, 0.3, 100, 0, 255, b[0], 0.07, 3, 0, 255, 0.25, 90, 5, 250)
    assert_close(outputs, decomposed.quantize_per_tensor(total, 0.25, 90, 5, 250, a.dtype), **EXACT)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=name_of)
def test_products_with_int8_weights(dtype):
    """Eager has no such operators. A row's last group may be short, as in ExecuTorch."""
    x, weight = sample(3, 10, dtype=dtype), torch.randint(-128, 128, (10, 10), dtype=torch.int8)
    for groups, size in ((1, 10), (2, 5), (3, 4)):
        scales, zeros = (
            (torch.rand(10, groups) / 99 + 1e-3).to(dtype),
            sample(10, groups, dtype=dtype),
        )
        each_scale, each_zero = (
            t.double().repeat_interleave(size, 1)[:, :10] for t in (scales, zeros)
        )
        expected = x.double() @ ((weight - each_zero) * each_scale).t()
        assert_close(call("mixed_linear", x, weight, scales, zeros, None), expected.to(dtype))
        assert_close(
            call("mixed_linear", x, weight, scales, zeros, torch.float32), expected.float()
        )
    expected = x.double() @ (weight * scales[:, :1].double())
    assert_close(call("mixed_mm", x, weight, scales[:, 0], None), expected.to(dtype))


def test_int_mm():
    a, b = torch.randint(-128, 128, (2, 37, 37), dtype=torch.int8)
    a[0], b[0] = -128, -128
    u = a.view(torch.uint8)
    for left, right in ((a[:5], b), (a.t(), b[:9].t()), (a[:, :0], b[:0]), (u, b), (u, b.t())):
        assert_close(wick.call("aten::_int_mm.out", left, right), left.int() @ right.int(), **EXACT)
    with pytest.raises(wick.Error, match="mat2 must be int8, not uint8"):
        wick.call("aten::_int_mm.out", u, u)


X, Q, IDS = torch.ones(2, 6), torch.ones(2, 6, dtype=torch.int8), torch.tensor([0])
ONES, ZEROS = torch.ones(2), torch.zeros(2, dtype=torch.int64)


@pytest.mark.parametrize("scale", [0.0, 1e-40, math.inf, math.nan])
def test_scales_at_the_ends_of_float32_give_what_eager_gives(scale):
    scales, q = torch.tensor([1, scale]), torch.arange(-6, 6, dtype=torch.int8).view(2, 6) - 3
    agree("dequantize_per_tensor", q, scale, 0, *INT8, None, keywords=1)
    agree("dequantize_per_channel", q, scales, None, 0, *INT8, None, keywords=1)
    agree("dequantize_per_token", q, scales[:, None], ZEROS[:, None], *INT8, torch.float32)
    agree("dequantize_per_channel_group", q, scales[:, None], None, *INT8, 6, torch.float32)
    agree("dequantize_affine", q, [1, 6], scales, None, torch.int8, None, None, torch.float32)
    for kind, high in (("byte", 127), ("4bit", 7), ("2bit", 1)):
        for each in (scales, torch.stack([scales, scales.flip(0)], 1)):
            table = q.view(torch.uint8)
            agree(f"embedding_{kind}", table, each, None, -high - 1, high, torch.tensor([1, 0]))
    if not math.isnan(scale):  # whose cast is undefined
        agree("quantize_per_channel", q.float(), scales.roll(1), ZEROS, 0, *INT8)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32], ids=name_of)
def test_choosing_and_quantizing_round_as_the_dtype_does(dtype):
    """The rows reach from below each floor of a scale to near the largest float16."""
    x = (sample(60, 300) + sample(60, 1)) * torch.logspace(-9, 3.5, 60)[:, None]
    x[::7], x[1::7], x[2] = x[::7].abs(), x[1::7, :1], 0
    x = x.to(dtype)
    for mapping in ("ASYMMETRIC", "SYMMETRIC", "SYMMETRIC_NO_CLIPPING_ERR"):
        for options in ((None, None, torch.int8), (1e-5, torch.float32, torch.int32)):
            stored = torch.int8, -128, 127
            chosen = agree("choose_qparams_affine", x, mapping, (1, 300), *stored, *options, False)
            for each in (x, x.float()):
                (q,) = agree("quantize_affine", each, (1, 300), *chosen, *stored)
            agree("dequantize_affine", q, (1, 300), *chosen, *stored, dtype)
    chosen = agree("choose_qparams_per_token_asymmetric", x, torch.int8)
    agree("quantize_per_token", x, *chosen, *INT8)
    scales, zeros = chosen[0].clamp(min=1e-4).to(dtype), chosen[1]
    for each in (zeros, zeros.to(dtype), zeros.float()):
        agree("quantize_per_token", x, scales, each, *INT8)
        agree("quantize_per_channel_group", x, scales, each, *INT8, 300)
    agree("quantize_per_channel", x, scales[:, 0], zeros[:, 0], 0, *INT8)
    for row in x:
        agree("choose_qparams.Tensor_out", row, -128, 127, 2**-12, torch.int8)


@pytest.mark.parametrize("scale", [0.0, 1e-60])
def test_a_whole_tensor_is_not_divided_by_zero(scale):
    with pytest.raises(wick.Error, match=f"a scale is {scale:g}, but must be positive"):
        call("quantize_per_tensor", X, scale, 0, *INT8)


def test_negative_scales_are_refused():
    scale = -0.5
    scales = torch.tensor([1, scale], dtype=torch.float64)
    for name, *args in [
        ("quantize_per_tensor", X, scale, 0, *INT8),
        ("dequantize_per_tensor", Q, scale, 0, *INT8, None),
        ("quantize_per_tensor.Tensor_out", X, scales[1], ZEROS[0], *INT8),
        ("dequantize_per_channel", Q, scales, None, 0, *INT8, None),
        ("quantize_per_token", X, scales, ZEROS, *INT8),
        ("dequantize_affine", Q, [1, 6], scales, None, torch.int8, None, None, torch.float32),
        ("embedding_byte", Q, scales, None, -128, 127, IDS + 1),
        ("mixed_linear", X, Q, scales, None, None),
        ("add", Q, 1.0, 0, -128, 127, Q, 1.0, 0, -128, 127, scale, 0, -128, 127),
    ]:
        with pytest.raises(wick.Error, match=f"{name}.*a scale is -0.5, but must be"):
            call(name, *args)


BAD_CALLS = {
    "zero point is 128, which is out of range for int8": (
        "quantize_per_tensor",
        X,
        1.0,
        128,
        *INT8,
    ),
    "zero point is -129": ("quantize_per_channel", X, ONES, ZEROS - 129, 0, *INT8),
    "zero point is nan": ("embedding_byte", Q, ONES, ONES * math.nan, -128, 127, IDS),
    "quant_min 0 and quant_max 255 are no range of int8": (
        *("quantize_per_tensor", X, 1.0, 0, 0, 255, torch.int8),
    ),
    "is int8, but is said to be uint8": (
        *("dequantize_per_tensor", Q, 1.0, 0, *integers(torch.uint8), None),
    ),
    r"2 scales, but a tensor of shape \[2, 6\] needs 6": (
        *("dequantize_per_channel", Q, ONES, None, 1, *INT8, None),
    ),
    "3 zero points for 2 scales": ("quantize_per_token", X, ONES, torch.zeros(3), *INT8),
    "group size 4 does not divide the rows": (
        "quantize_per_channel_group",
        X,
        ONES,
        ZEROS,
        *INT8,
        4,
    ),
    "group size 0 does not divide dimension 1": (
        *("quantize_affine", X, [1, 0], ONES, ZEROS, torch.int8, None, None),
    ),
    "5 groups do not divide": ("embedding_4bit", Q, torch.ones(2, 5), None, -8, 7, IDS),
    "4 groups do not divide": ("mixed_linear", X, Q, torch.ones(2, 4), None, None),
    "3 scales, but": ("embedding_2bit", Q, torch.ones(3), None, -2, 1, IDS),
    "index 2": ("embedding_byte", Q, ONES, None, -128, 127, IDS + 2),
    "an empty input has no range": ("choose_qparams_per_token_asymmetric", X[:, :0], torch.int8),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_what_does_not_fit_is_refused(message):
    with pytest.raises(wick.Error, match=message):
        call(*BAD_CALLS[message])
