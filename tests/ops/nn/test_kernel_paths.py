"""Norms, pools, resizes, sampling and products, in layouts and sizes that reach each kernel."""

import itertools

import pytest
import torch
import torch.nn.functional as F

import harness
import structured
import wick
from harness import channels_last

LAYOUTS = [torch.Tensor.contiguous, channels_last]


def apart(cases):
    """The exporter takes inputs that are one tensor for one input."""
    return harness.Cases([(function, x.clone()) for function, x in cases])


def check(cases, *others, **tolerances):
    """Each case is (function, input). Each of `others` makes further inputs from their shapes."""
    module = apart(cases)
    also = [[torch.empty_like(x).copy_(make(x.shape)) for x in module.inputs] for make in others]
    return harness.check(module, *module.inputs, also=also, **tolerances)


def check_call(op, args, **tolerances):
    """One call on every instruction set, and on one and two threads."""
    expected = op.overloadpacket(*args)
    args = [*args, *(x.default_value for x in op._schema.arguments[len(args) :] if not x.is_out)]
    for isa in harness.isas():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("WICK_CPU", isa)
            one, two = (wick.call(op.name(), *args, threads=n) for n in (1, 2))
        shapes = [(x.shape, x.stride()) if torch.is_tensor(x) else x for x in args]
        harness.assert_close(one, expected, f"{op} {shapes} on {isa}", **tolerances)
        assert [y.tobytes() for y in one] == [y.tobytes() for y in two]


def spoiled(shape):
    x, dice = torch.randn(shape), torch.rand(shape)
    for i, value in enumerate([torch.nan, torch.inf, -torch.inf]):
        x[(dice * 200).floor() == i] = value
    return x


def one_nan(shape):
    x = torch.randn(shape)
    x.view(-1)[x.numel() // 3] = torch.nan
    return x


def affine(norm):
    with torch.no_grad():
        for parameter in norm.parameters():
            parameter.normal_()
    return norm


def test_channel_norms():
    shapes = [(1, 3, 150, 151), (2, 20, 9, 7), (1, 130, 5, 3), (2, 8, 3, 40, 41), (3, 6, 33)]
    cases = []
    for shape, layout in itertools.product(shapes, LAYOUTS):
        x, channels = layout(torch.randn(shape)), shape[1]
        instance = getattr(torch.nn, f"InstanceNorm{len(shape) - 2}d")(channels, affine=True)
        cases.append((affine(torch.nn.GroupNorm(2 - channels % 2, channels)), x))
        cases.append((affine(instance), x))
        cases.append((lambda x: F.batch_norm(x, None, None, training=True), x))
    module = apart(cases)
    path = harness.export(module, *module.inputs)
    module.double()
    for make in structured.noise, structured.outlier, structured.constant, one_nan:
        inputs = [torch.empty_like(x).copy_(make(x.shape)) for x in module.inputs]
        with torch.no_grad():
            exact = [y.float() for y in module(*(x.double().contiguous() for x in inputs))]
        harness.compare(path, [(inputs, exact)], rtol=1e-5, atol=1e-5)


def test_instance_norm_of_a_batch_is_not_copied():
    x = torch.randn(2, 3, 8, 8)
    model = torch.nn.Sequential(
        torch.nn.Conv2d(3, 8, 1), affine(torch.nn.InstanceNorm2d(8, affine=True))
    )
    steps = harness.steps(harness.check(model, x), x)
    assert "aten::native_group_norm.out" in steps
    assert "aten::view_copy.out" not in steps


def test_norm_of_merged_images_with_their_own_weights():
    weight = torch.randn(6)

    def norm(x):
        return F.batch_norm(x.reshape(1, 6, 4, 5), None, None, weight, training=True).view(x.shape)

    harness.check(norm, torch.randn(2, 3, 4, 5))


def test_layer_norm_of_short_rows():
    sizes = itertools.product([16, 37], [1, 3, 16, 60, 192])
    cases = [(affine(torch.nn.LayerNorm(n)), torch.randn(rows, n)) for rows, n in sizes]
    cases += [(torch.nn.RMSNorm(n, 1e-6), torch.randn(21, n)) for n in (5, 64)]
    check(cases, structured.outlier, structured.hole, one_nan, rtol=1e-4, atol=1e-4)
    x = structured.constant_rows((37, 60))
    harness.compare(
        harness.export(lambda x: F.layer_norm(x, [60]), x), [([x], 0 * x)], rtol=0, atol=0
    )


@pytest.mark.parametrize(("spread_dim", "is_norm"), [(1, True), (2, False)])
def test_layer_norm_over_channels(spread_dim, is_norm):
    weight, bias, by_column = torch.randn(3, 12, 1, 1)

    def norm(x):
        centered = x - x.mean(1, keepdim=True)
        normal = centered / (centered.pow(2).mean(spread_dim, keepdim=True) + 1e-6).sqrt()
        return (weight * normal + bias) * by_column.view(12)

    x = channels_last(torch.randn(2, 12, 12, 12))
    steps = harness.steps(harness.check(norm, x), x)
    assert ("aten::native_layer_norm.out" in steps) == is_norm


@pytest.mark.parametrize("layout", LAYOUTS)
def test_pools(layout):
    cases = []
    for shape in (1, 2, 9, 45), (2, 19, 7, 11), (1, 70, 5, 38):
        x = layout(torch.randn(shape))
        cases += [
            (lambda x: F.max_pool2d(x, 2), x),
            (lambda x: F.max_pool2d(x, 3, 1, 1, return_indices=True), x),
            (lambda x: F.max_pool2d(x, (2, 3), 2, 1, 2, ceil_mode=True, return_indices=True), x),
            (lambda x: F.avg_pool2d(x, 3, 1, 1, count_include_pad=False), x),
            (lambda x: F.avg_pool2d(x, 3, 2, 1, ceil_mode=True), x),
            (lambda x: F.adaptive_avg_pool2d(x, (3, 4)), x),
            (lambda x: F.adaptive_max_pool2d(x, (2, 3), return_indices=True), x),
            (lambda x: torch.cat([F.avg_pool2d(x, 2), F.max_pool2d(x, 2)], 1), x),
        ]
    x = layout(torch.randn(1, 5, 4, 5, 20))
    cases += [(lambda x: F.max_pool3d(x, 3, 1, 1, return_indices=True), x)]
    cases += [(lambda x: F.avg_pool3d(x, 3, 2, 1), x)]
    cases += [(lambda x: F.adaptive_avg_pool2d(x, 2), layout(torch.randn(1, 5, 41, 43)))]
    check(cases, structured.speckled_mask, spoiled)


def resize(size, mode, **options):
    return lambda x: F.interpolate(x, size, mode=mode, **options)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_resizes(layout):
    cases = []
    for shape in (2, 3, 37, 21), (1, 19, 9, 12):
        x = layout(torch.randn(shape))
        cases += [
            (resize(size, mode), x)
            for size in [(50, 47), (5, shape[3])]
            for mode in ("nearest", "bilinear")
        ]
        cases += [
            (resize((11, 7), "bicubic", antialias=True), x),
            (resize((1, 1), "nearest"), x),
            (lambda x: resize((20, 30), "bilinear")(x[:, 1:, 1:, ::2]), x),
            (lambda x: resize((80, 50), "bilinear")(x).contiguous(), x),
            (lambda x: torch.cat([resize((40, 33), m)(x) for m in ("nearest", "bilinear")], 1), x),
        ]
    check(cases, structured.hole, one_nan, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_resizes_that_the_exporter_takes_apart(layout):
    """These reach their own operators only as single calls."""
    aten, cases = torch.ops.aten, []
    for channels in 2, 9, 40:
        line, image, volume = (
            layout(torch.randn(2, channels, *size)) for size in [(50,), (19, 21), (3, 18, 5)]
        )
        pixels = layout(structured.pixel_levels((1, channels, 70, 45)).byte())
        cases += [
            (aten.upsample_linear1d, line, [77], False),
            (aten.upsample_nearest1d, line, [21]),
            (aten.upsample_bicubic2d, image, [40, 9], False),
            (aten.upsample_bilinear2d, pixels, [90, 50], False),
            (aten._upsample_bicubic2d_aa, pixels, [9, 13], False),
            (aten.upsample_trilinear3d, volume, [7, 20, 9], True),
            (aten.upsample_trilinear3d, volume, [2, 5, 5], False),
            (aten.upsample_nearest3d, volume, [5, 7, 11]),
        ]
    for op, *args in cases:
        check_call(op.out, args, rtol=0, atol=1e-4)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_grid_sampling(layout):
    def grid(*shape):
        points = torch.randn(shape)
        points.view(-1)[:4] = torch.tensor([-1, 1, 0, 7.25])
        return points

    for mode, padding, aligns in itertools.product(range(3), range(3), [False, True]):
        for shape in (3, 1, 4, 8), (1, 2, 1, 5), (2, 19, 6, 5):
            for make in structured.noise, one_nan:
                args = [layout(make(shape)), grid(shape[0], 9, 9, 2), mode, padding, aligns]
                check_call(torch.ops.aten.grid_sampler_2d.out, args, rtol=1e-4, atol=1e-4)
        if mode < 2:
            args = [layout(torch.randn(2, 5, 3, 4, 6)), grid(2, 3, 5, 5, 3), mode, padding, aligns]
            check_call(torch.ops.aten.grid_sampler_3d.out, args, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_pixel_shuffles_and_flips(layout):
    cases = []
    for factor, channels in (2, 1), (2, 40), (3, 9), (3, 3), (4, 3):
        deep = layout(torch.randn(2, channels * factor**2, 5, 19))
        wide = layout(torch.randn(2, channels, 5 * factor, 19 * factor))
        cases += [(torch.nn.PixelShuffle(factor), deep), (torch.nn.PixelUnshuffle(factor), wide)]
        cases += [(lambda x: x.flip(1), deep), (lambda x: x.byte().flip(3), wide.abs())]
        cases += [(lambda x: x.permute(0, 2, 3, 1).reshape(2, -1), wide)]
    check(cases, rtol=0, atol=0)


@pytest.mark.parametrize(("order", "is_shuffle"), [((4, 2, 5, 3), True), ((4, 3, 5, 2), False)])
def test_pixel_shuffle_is_put_back_together(order, is_shuffle):
    def shuffle(x):
        return x.reshape(1, 3, 2, 2, 4, 5).permute(0, 1, *order).reshape(1, 3, 8, 10)

    x = channels_last(torch.randn(1, 12, 4, 5))
    steps = harness.steps(harness.check(shuffle, x), x)
    assert ("aten::pixel_shuffle.out" in steps) == is_shuffle


@pytest.mark.parametrize(
    "dtype", [torch.float32, torch.float64, torch.int64, torch.complex64, torch.complex128]
)
def test_products(dtype):
    def whole(*shape):
        real, imaginary = torch.randint(-3, 4, (2, *shape))
        return (real + 1j * imaginary if dtype.is_complex else real).to(dtype)

    aten = torch.ops.aten
    for rows, depth, columns in (7, 300, 37), (1, 270, 530), (133, 2100, 1), (1, 19, 3), (5, 1, 1):
        a, b = whole(rows, depth), whole(depth, columns)
        if dtype in (torch.float32, torch.float64):
            a[-1, -1] = torch.inf
        for left, right in itertools.product([a, a.T.contiguous().T], [b, b.T.contiguous().T]):
            check_call(aten.mm.out, [left, right], rtol=0, atol=0)
        gapped = torch.stack([a, a], -1)[..., 0]
        for matrix in a, a.T.contiguous().T, gapped:
            check_call(aten.addmv.out, [whole(rows), matrix, b[:, 0]], rtol=0, atol=0)
    check_call(aten.addbmm.out, [whole(9, 1), whole(3, 9, 40), whole(3, 40, 1)], rtol=0, atol=0)
    check_call(aten.bmm.out, [whole(3, 9, 40), whole(3, 40, 1)], rtol=0, atol=0)


def test_int8_products():
    for rows, depth, columns in (29, 300, 70), (1, 5, 1), (13, 256, 16):
        a, b = (torch.randint(-128, 128, size).char() for size in [(rows, depth), (depth, columns)])
        a[0], b[:, 0] = -128, -128
        for right in b, b.T.contiguous().T:
            check_call(torch.ops.aten._int_mm.out, [a, right])


def test_bilinear():
    for rows, first, second in (50, 260, 70), (1, 3, 1):
        factors = map(
            structured.small_integers, [(rows, first), (3, first, second), (rows, second)]
        )
        args = [*factors, [1, 3], [0], [1, 2], [2, 3]]
        check_call(torch.ops.aten._trilinear.out, args, rtol=0, atol=0)
