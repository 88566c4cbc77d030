"""`wick embed --target generic`, built for this machine under the sanitizers."""

import re

import numpy as np
import pytest

import embedded_models as models
import firmware
import listings
import wick
from firmware import HOST, RESET, Model, build_library, run_methods


def test_float_operators_and_a_transformer(tmp_path):
    run_methods(models.operators(), tmp_path, ["forward", "encoder"])


def test_pads_and_activations_around_layers(tmp_path):
    run_methods(models.padded_layers(), tmp_path, ["forward"])


def test_long_sums_and_constant_rows_keep_the_contract(tmp_path):
    export = models.long_sums()
    model = Model(export.path, tmp_path, HOST)
    ([result],) = firmware.run(HOST, [(model, [export.methods["forward"][0]])], level="-O0")
    mean, softmax, linear, product, norm, variance = result.outputs
    tenth, share = float(np.float32(0.1)), 1 / (1 + 29999 * np.exp(-17.0))
    for got, wanted in [(mean, tenth), (softmax[0], share), (product, 4096 * 0.3**2)]:
        np.testing.assert_allclose(got, wanted, rtol=128 * 2**-23)
    np.testing.assert_allclose(linear, 16384 * tenth**2, rtol=128 * 2**-23)
    assert not norm.any()
    assert not variance.any()


def test_layers_in_bands_and_line_buffered_groups(tmp_path):
    made = run_methods(models.stacks(), tmp_path, list(models.stacks().methods))
    stages = re.findall(
        r"band_rows = (\d+).*flags = (\d+)", "".join(model.source.read_text() for model in made)
    )
    feeds, is_fed, backwards = 2, 1, 4
    kinds = {(int(rows) > 0, int(flags)) for rows, flags in stages}
    assert {(True, 0), (True, backwards), (True, is_fed), (True, is_fed | backwards)} <= kinds
    assert (False, is_fed | feeds) in kinds


@pytest.mark.parametrize("xnnpack", [False, True])
def test_int8_has_the_desktops_bytes(tmp_path, xnnpack):
    export = models.int8_network(xnnpack)
    [x], _ = export.methods["forward"]
    floats = Model(export.path, tmp_path, HOST)
    quantized = Model(export.path, tmp_path, HOST, "--quantized-io", name="quantized")
    scales = map(np.float32, re.findall(r"_SCALE (\S+)f", quantized.header))
    zeros = map(int, re.findall(r"_ZERO_POINT \((\S+)\)", quantized.header))
    (scale, zero), *codings = zip(scales, zeros, strict=True)
    integers = np.clip(np.rint(x / scale) + zero, -128, 127).astype(np.int8)
    x = (integers.astype(np.float32) - zero) * scale
    [plain], [coded] = firmware.run(HOST, [(floats, [[x]]), (quantized, [[integers]])], level="-O0")
    results = zip(wick.load(export.path).run(x), plain.outputs, coded.outputs, codings, strict=True)
    for wanted, got, stored, (scale, zero) in results:
        np.testing.assert_array_equal(got, wanted, strict=True)
        np.testing.assert_array_equal((stored.astype(np.float32) - zero) * scale, wanted)
    assert quantized.arena < 20 * 20 * 48, "the block's widest tensor is never whole"


def test_state(tmp_path):
    export, rng = models.stateful(), np.random.default_rng(0)
    model, desktop = Model(export.path, tmp_path, HOST), wick.load(export.path)
    runs = [[rng.normal(size=(1, 8)).astype(np.float32), np.array([at])] for at in (0, 5, -1, 5)]
    beyond = [runs[0][0], np.array([64])]
    [results] = firmware.run(HOST, [(model, [*runs, RESET, runs[0], beyond])], level="-O0")
    wanted = [desktop.run(*inputs) for inputs in runs]
    for result, outputs in zip(results, [*wanted, wanted[0]], strict=False):
        assert result.status == 0
        for got, each in zip(result.outputs, outputs, strict=True):
            np.testing.assert_allclose(got, each, atol=1e-6)
    assert f"step {results[-1].status} (instruction" in model.source.read_text()
    assert model.state == 4 * (2 * 64 * 8 + 5 * 8)
    assert model.arena < model.state + 512, "the cache is updated where it lies"


def test_more_tensors_at_once_than_the_search_can_place(tmp_path):
    count, x = 1500, np.arange(16, dtype=np.float32).reshape(4, 4)
    model = Model(listings.write(tmp_path, listings.wide(count + 1)), tmp_path, HOST)
    [[result]] = firmware.run(HOST, [(model, [[x]])], level="-O0")
    np.testing.assert_array_equal(result.outputs[0], [x + i for i in reversed(range(count))])
    assert model.arena <= (2 * count + 1) * x.nbytes


def test_a_line_buffered_group_among_too_many_tensors(tmp_path):
    def conv(x, sizes, padding, groups):
        weight = f"{{ constant float32 {sizes} ~ -0.5 0.5 }}"
        rest = f"None [ 1 1 ] [ {padding} {padding} ] [ 1 1 ] False [ 0 0 ] {groups}"
        return f"aten::convolution.out {x} {weight} {rest}"

    block = [
        conv("{ input float32 1 4 48 48 }", "32 4 1 1", 0, 1),
        conv("%0", "32 1 3 3", 1, 32),
        conv("%0", "4 32 1 1", 0, 1),
    ]
    path, rng = listings.write(tmp_path, listings.wide(1500, block)), np.random.default_rng(0)
    model = Model(path, tmp_path, HOST)
    inputs = [rng.normal(size=port.shape).astype(np.float32) for port in model.inputs]
    [[result]] = firmware.run(HOST, [(model, [inputs])], level="-O0")
    for got, wanted in zip(result.outputs, wick.load(path).run(*inputs), strict=True):
        np.testing.assert_allclose(got, wanted, 1e-5, 2e-6, strict=True)
    assert model.arena < 4 * 32 * 48 * 48, "the block's widest tensor is never whole"


def test_a_users_operator(tmp_path, build_folder, examples):
    flags = "--ops", build_folder / "examples/min_max.so"
    sources = [examples / "min_max/min_max.c"]
    run_methods(models.operators(), tmp_path, ["user"], *flags, sources=sources)


NO_BROADCAST = """
#include <math.h>
#include <wick/op.h>
static wick_status shape(const wick_operator_call *call) {
  return call->arg(call, 1).rank == 2 ? WICK_OK : WICK_DECLINED;
}
static wick_status run(const wick_operator_call *call) {
  const float *a = call->arg(call, 0).data, *b = call->arg(call, 1).data;
  float *y = call->output(call, 0).data;
  for (int i = 0; i < 24; i++) y[i] = a[i] - floorf(a[i] / b[i]) * b[i];
  return WICK_OK;
}
const wick_operator *const *wick_operators(void) {
  static const wick_operator op = {.size = sizeof op, .schema = "aten::remainder.Tensor_out",
                                   .flags = WICK_ANY_STRIDES, .shape = shape, .run = run};
  static const wick_operator *const list[] = {&op, NULL};
  return list;
}
"""


def test_wicks_own_operator_takes_what_the_users_declines(tmp_path):
    flags = build_library(tmp_path, NO_BROADCAST)
    [model] = run_methods(models.operators(), tmp_path, ["declined"], *flags, sources=["own.c"])
    text = model.source.read_text()
    assert (text.count("if (wick_user_"), text.count("fmodf(a, b)")) == (1, 1)
