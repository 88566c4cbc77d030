"""Cases of the quantization operators. In eager these are Python functions of several passes."""

from typing import Any

import torch

from bench.operators.case import F32, I8, I64, U8, Call, Calls, Data, Size, data


def _call(name: str, *args: Any) -> Call:
    space, _, rest = name.rpartition("::")
    space, stem = space or "quantized_decomposed", rest.partition(".")[0]

    def eager(*values: Any) -> Any:
        import executorch.exir.passes._quant_patterns_and_replacements  # noqa: F401

        packet = getattr(getattr(torch.ops, space), stem)
        if rest.endswith(".Tensor_out"):
            packet = packet.tensor
        if rest.endswith(".dtype_out"):
            return packet(*values[:-1], dtype=values[-1])
        if stem in ("dequantize_per_tensor", "dequantize_per_channel"):
            return packet(*values[:-1], out_dtype=values[-1])
        return packet(*values)

    return Call(f"{space}::{rest}", *args, eager=eager, levels=1)


def quantized(size: Size) -> Calls:
    side, x, q = size.side, size.matrix, size.matrix.to(I8).within(-128, 128)
    limits = -128, 127, I8

    def scaling(*shape: int) -> tuple[Data, Data]:
        return Data(shape).within(0.01, 0.02), Data(shape).to(I64).within(-5, 5)

    for verb, source, result in (("quantize", x, []), ("dequantize", q, [F32])):
        yield _call(f"{verb}_per_tensor", source, 0.02, 3, *limits, *result)
        yield _call(f"{verb}_per_tensor.Tensor_out", source, *scaling(1), *limits, *result)
        for axis in (0, 1):
            yield _call(f"{verb}_per_channel", source, *scaling(side), axis, *limits, *result)
        yield _call(f"{verb}_per_token", source, *scaling(side, 1), *limits, *result)
        groups = scaling(side, side // 32)
        yield _call(f"{verb}_per_channel_group", source, *groups, *limits, 32, *result)
        yield _call(f"torchao::{verb}_affine", source, [1, 32], *groups, I8, -128, 127, *result)
    yield _call("choose_qparams.Tensor_out", x, -128, 127, 1e-7, I8)
    yield _call("choose_qparams_per_token_asymmetric", x, I8)
    rest = I8, -128, 127, 1e-7, F32, I8, False
    yield _call("torchao::choose_qparams_affine", x, "ASYMMETRIC", [1, side], *rest)
    operand = x.to(U8), 0.02, 3, 0, 255
    yield Call(
        "quantized_decomposed::add",
        *(*operand, *operand, 0.04, 3, 0, 255),
        eager=lambda *args: ((args[0] - 3.0) * 0.5 + (args[5] - 3.0) * 0.5 + 3).round().to(U8),
        levels=1,
    )

    scales, picks = scaling(side)[0], size.row.indices(side)
    for name, bits in (("byte", 8), ("4bit", 4), ("2bit", 2)):
        table = q if bits == 8 else data(side, side * bits // 8).to(U8).within(0, 256)
        args = table, scaling(side, side // 32)[0], None, -(2**bits) // 2, 2**bits // 2 - 1, picks
        yield _call(f"embedding_{name}", *args)
        yield _call(f"embedding_{name}.dtype_out", *args, F32)
    for rows in (data(1, side), data(32, side)):
        yield Call(
            "quantized_decomposed::mixed_mm",
            *(rows, q, scales, None),
            inputs=1,
            eager=lambda x, weight, scales, _: (x * scales) @ weight.to(x.dtype),
        )
        yield Call(
            "quantized_decomposed::mixed_linear",
            *(rows, q, scales, None, None),
            inputs=1,
            eager=lambda x, weight, scales, *_: x @ weight.to(x.dtype).T * scales,
        )
