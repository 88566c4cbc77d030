"""Cadence's operators against the reference implementations in ExecuTorch's wheel."""

import re
from pathlib import Path

import pytest
import torch
from executorch.backends.cadence.aot import ops_registrations, ref_implementations  # noqa: F401
from executorch.backends.cadence.aot.weight_packing import pack_rows

import cadence_model
import harness
import one_call
import wick
from conformance.overloads import find, registry
from harness import sample
from quantized_harness import every_path

NAMES = [name.removeprefix("cadence::") for name in registry() if name.startswith("cadence::")]
TYPED = {"8u": torch.uint8, "16s": torch.int16, "16u": torch.uint16, "32s": torch.int32}
PACKED = "quantized_fully_connected_packed.out"
BYTES = (torch.arange(360) * 37).char().view(10, 36)
NIBBLES = pack_rows(BYTES >> 4, 4)
AT_THE_ENDS = {"wick::recode", "wick::layout", "wick::pad_channels_last"}


def integers(dtype, *shape):
    limits = torch.iinfo(dtype)
    return torch.randint(limits.min, limits.max + 1, shape).to(dtype)


def ints(*values):
    return torch.tensor(values, dtype=torch.int32)


def schema_of(name):
    return find("cadence::" + name.replace("relu_per_tensor", "relu"))._schema


def layer_operands(name, dtype):
    """The input and the weight, and a convolution's geometry."""
    if "conv" not in name:
        rows = (1,) if "fully" in name else (2, 3)
        x, weight = integers(dtype, *rows, 36), integers(dtype, 10, 36)
        return (x, pack_rows(weight >> 2, 6), {}) if "packed" in name else (x, weight, {})
    if "transposed" in name:
        geometry = {"stride": [2, 3], "padding": [1, 0], "dilation": [1, 2], "groups": 2}
        return integers(dtype, 2, 6, 5, 4), integers(dtype, 5, 6, 3, 2), geometry
    axes = int(name[name.index("conv") + 4])
    groups, dilation = 5 if "depthwise" in name else 1, 2 if "dilated" in name else 1
    x = integers(dtype, 2, 5, *(9, 8, 7)[:axes])
    weight = integers(dtype, 10, 5 // groups, *(3, 2, 2)[:axes])
    if "nhwc" in name and groups > 1:
        x, weight = x.movedim(1, -1), weight[:, 0].movedim(0, -1)
    elif "nhwc" in name or "nlc" in name:
        x, weight = x.movedim(1, -1), weight.movedim(1, -1)
    geometry = {"stride": [2, 1, 1][:axes], "padding": [1, 2, 0][:axes], "groups": groups}
    return x.contiguous(), weight.contiguous(), geometry | {"dilation": [dilation] * axes}


def arguments(name):
    """For any of the operators, by the names and types in its schema."""
    dtype = next((each for word, each in TYPED.items() if "asym" + word in name), torch.int8)
    limits, middle = torch.iinfo(dtype), 128 * (dtype == torch.uint8)
    x, weight, geometry = layer_operands(name, dtype)
    is_layer = any(word in name for word in ("conv", "linear", "fully"))
    bias, shift = integers(torch.int16, 10).int(), -9
    if not is_layer:
        x, weight, bias = integers(dtype, 2, 6, 9, 8), sample(8), sample(8)
        geometry = {"stride": [2, 1], "padding": [1, 0], "dilation": [1, 2]}
    if not name.startswith(("quantized", "dequantize", "requantize")) and "im2row" not in name:
        x, weight, bias = x / 64, weight / 64, bias / 9999
    if "embedding" in name:
        weight = integers(dtype, 7, 12)
    values = geometry | {
        **dict.fromkeys(["input", "src", "X", "self"], x),
        **dict.fromkeys(["scale", "X_scale", "in_scale"], 0.031),
        **dict.fromkeys(["out_scale", "output_scale"], 0.047),
        **dict.fromkeys(["out_zero_point", "output_zero_point"], middle + 11),
        **dict.fromkeys(["dtype", "out_dtype"], dtype),
        "weight": weight,
        "weight_zero_point": middle - 23,
        "bias": None if "matmul" in name else bias,
        "bias_scale": 7.3e-5,
        "Y": integers(dtype, 2, 6, 9, 8),
        "Y_scale": 0.017,
        "Y_zero_point": middle - 40,
        "out_multiplier": 2**7 * 11_234_567,
        "out_shift": 1 if "relu" in name else shift,
        "quant_min": limits.min,
        "quant_max": limits.max,
        "kernel_size": [3, 2],
        "normalized_shape": [8],
        "output_padding": [1, 0],
        "in_dim": 36,
        "weight_bits": 6,
        "weight_scales": torch.rand(7, 3) + 0.1,
        "weight_zero_points": integers(torch.int8, 7, 3),
        "indices": torch.tensor([[6, 0], [3, 3]]),
        "pruned_weights": False,
        "mask_type": 0,
        "pos": torch.zeros(1, dtype=torch.int64),
        "eps": 1e-5,
        "dim": 1,
        "transposed": True,
        "ceil_mode": True,
        "count_include_pad": False,
        "channel_last": name == "im2row.out",
    }
    if "softmax" in name:
        values["out_scale"] = 0.003
    if "where" in name:
        values |= {"condition": x > 0, "self": 0.1, "other": -2.0}
    result = {}
    for parameter in schema_of(name).arguments[:-1]:
        is_zero = parameter.name.endswith("zero_point") and "avg_pool" not in name
        value = values.get(parameter.name, middle + 5 if is_zero else None)
        if "Tensor" in str(parameter.type) and isinstance(value, int | float):
            count = 10 if is_layer else 2 if "im2row" in name else 1
            step = {"out_multiplier": 2**25, "bias_scale": 1e-6}.get(parameter.name, 1)
            steps = torch.arange(count) * step * (parameter.name != "out_shift")
            value = (value + steps).to(torch.int32 if isinstance(value, int) else torch.float32)
        result[parameter.name] = value
    return result


def reference(name, given):
    """The references negate a multiplier, which the quantizer and the C++ kernels do not."""
    stem, overload = schema_of(name).name.removeprefix("cadence::"), name.split(".")[1]
    op = getattr(getattr(torch.ops.cadence, stem), overload.removesuffix("out")[:-1] or "default")
    result = op(*[-value if key == "out_multiplier" else value for key, value in given.items()])
    return result.to(given["input"].dtype) if "im2row" in name else result  # as files declare it


@pytest.mark.parametrize("name", NAMES)
def test_each_operator_gives_its_references_result(name):
    given = arguments(name)
    expected = reference(name, given)
    assert expected.unique().numel() > (1 if "where" in name else 8)
    harness.assert_close(wick.call("cadence::" + name, *given.values()), expected)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        (PACKED, {"weight": NIBBLES, "weight_bits": 4, "out_shift": ints(*[-6] * 10)}),
        (PACKED, {"weight": BYTES, "weight_bits": 8}),
        ("transposed_im2row.out", {"channel_last": True}),
        ("transposed_im2row.out", {"padding": [3, 4], "stride": [3, 2]}),
        ("im2row.out", {"input": BYTES.view(2, 9, 20), "padding": [0, 2], "kernel_size": [1, 3]}),
        ("quantized_linear.per_tensor_out", {"src": BYTES.short() * 99}),
        ("quantized_matmul.out", {"bias": ints(0, 0), "Y": BYTES.view(8, 45), "transposed": False}),
    ],
)
def test_other_forms_give_their_references_results(name, changes):
    given = arguments(name) | changes
    harness.assert_close(wick.call("cadence::" + name, *given.values()), reference(name, given))


def test_wick_has_every_operator_of_the_hifi_library():
    listing = Path(ops_registrations.__file__).with_name("functions_hifi.yaml").read_text()
    theirs = set(re.findall(r"func: cadence::([\w.]+)", listing))
    assert len(theirs) > 50
    assert theirs - set(NAMES) == set()


@pytest.mark.parametrize(
    ("name", "changes", "step"),
    [
        ("quantized_linear.per_tensor_out", {}, "linear"),
        ("quantized_linear.out", {"weight_zero_point": ints(-128)}, "linear"),
        (PACKED, {"weight_zero_point": None}, "linear"),
        ("quantized_conv2d_nchw.out", {"weight_zero_point": None}, "conv"),
        ("quantized_conv2d_nhwc_dilated_asym8uxsym8u_asym8u.per_tensor_out", {}, "conv"),
        ("quantized_conv1d_nlc.per_tensor_out", {"weight_zero_point": 127}, "conv"),
        ("quantized_conv2d_depthwise_nhwc.out", {}, "inverted_residual"),
        (
            "quantized_depthwise_conv1d_ncl.per_tensor_out",
            {"weight": torch.arange(-120, 120, 16).char().view(5, 1, 3), "bias": ints(*range(5))},
            "inverted_residual",
        ),
        ("quantized_matmul_asym8uxasym8u_asym8u.out", {}, "q8_matmul"),
        ("quantized_add.per_tensor_out", {}, "q8_add"),
        ("quantized_relu.out", {}, "rescale"),
        ("quantized_max_pool2d_nhwc.out", {"dilation": [1, 1]}, "q8_max_pool"),
    ],
)
def test_files_run_on_integer_steps(name, changes, step):
    given = arguments(name) | changes
    expected = reference(name, given)
    source, inputs = one_call.write(
        find("cadence::" + name), list(given.values()), expected, input_limit=1 + ("Y" in given)
    )
    for where, outputs in every_path(source, inputs):
        harness.assert_close(outputs, expected, where)
    assert set(harness.steps(source, *inputs)) - AT_THE_ENDS == {f"wick::{step}"}


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("quantized_linear.out", {"out_shift": ints(1, 2)}, "argument 6 needs one value, or one"),
        ("quantized_linear.out", {"out_multiplier": ints(-5)}, "negative or non-finite scale"),
        ("quantized_linear.out", {"weight": ints(1).char()}, "the second argument"),
        ("quantized_linear.out", {"weight_zero_point": ints(1, 2)}, "2 zero points for 10"),
        ("quantized_relu.per_tensor_out", {"out_multiplier": 0}, "a scale is inf"),
        ("quantized_relu.per_tensor_out", {"X": sample(3)}, "float32"),
        ("quantized_conv2d_nchw.per_tensor_out", {"input_zero_point": 128}, "zero point is 128"),
        ("im2row.per_tensor_out", {"stride": [0, 1]}, "argument 4 is no pair of sizes"),
        ("quantized_matmul.out", {"bias": ints(0, 3)}, "argument 4 is set"),
        ("quantized_softmax.per_tensor_out", {"mask_type": 1}, "argument 3 is set"),
        (PACKED, {"weight_bits": 5}, "argument 4 must be 4, 6 or 8"),
        (PACKED, {"in_dim": 40}, "argument 3 is not the number of values"),
        ("avg_pool2d.out", {"channel_last": True}, "argument 8 is set"),
    ],
)
def test_bad_arguments_are_named(name, changes, message):
    with pytest.raises(wick.Error, match=f"cadence::{name}.*{message}"):
        wick.call("cadence::" + name, *(arguments(name) | changes).values())


def test_a_scale_that_a_run_gives_is_refused():
    given = arguments("quantized_relu.out")
    source, _ = one_call.write(find("cadence::quantized_relu.out"), [*given.values()], given["X"])
    with pytest.raises(wick.Error, match="must be a constant"):
        wick.load(source)


def test_a_quantized_model_from_the_exporter():
    path, inputs, expected = cadence_model.exported("Classifier")
    for where, outputs in every_path(path, inputs):
        harness.assert_close(outputs, [torch.from_numpy(x) for x in expected], where)
    steps = harness.steps(path, *inputs)
    assert {"wick::conv", "wick::linear", "wick::q8_matmul"} <= set(steps)
    assert [step for step in steps if "quantize" in step] == [
        "wick::q8_quantize",
        "wick::q8_dequantize",
    ]


@pytest.mark.parametrize(
    ("network", "names"),
    [
        ("Encoder", ["quantized_layer_norm", "quantized_softmax", "quantized_add_asym8s"]),
        ("Floats", ["transposed_im2row", "transposed_conv", "where_S"]),
    ],
)
def test_other_models_from_the_exporter(network, names):
    path, inputs, expected = cadence_model.exported(network)
    assert [name for name in names if name.encode() not in path.read_bytes()] == []
    assert b"aten::cat" not in path.read_bytes() and b"aten::slice" not in path.read_bytes()
    harness.compare(path, [(inputs, [torch.from_numpy(x) for x in expected])])
