"""Depthwise and transposed layers of every geometry, and layers whose weights are inputs.

Weights and most inputs are whole numbers, so that a misplaced or missing term cannot hide.
"""

import random

import pytest
import torch
from torch import nn
from torch.export import Dim
from torch.nn import functional as F

import structured
from contract import check_contract
from harness import Cases, check, export, steps
from pass_harness import After, computed, weighted
from quantized_harness import Int8Weights, every_path, through_int8

PLAIN = nn.Conv1d, nn.Conv2d, nn.Conv3d
TRANSPOSED = nn.ConvTranspose1d, nn.ConvTranspose2d, nn.ConvTranspose3d
EXACT = {"rtol": 0, "atol": 0}


def whole(shape):
    return torch.randint(-4, 5, tuple(shape)).float()


def case(kinds, inputs, outputs, sizes, *geometry, images=1, **options):
    layer = kinds[len(sizes) - 1](inputs, outputs, *geometry, **options)
    return weighted(layer, whole), whole((images, inputs, *sizes))


def depthwise(channels, sizes, *geometry, multiplier=1, kinds=PLAIN, **options):
    return case(
        kinds, channels, channels * multiplier, sizes, *geometry, groups=channels, **options
    )


def transposed(*args, **options):
    return case(TRANSPOSED, *args, **options)


def random_case(pick, kinds, inputs, outputs, groups):
    rank = pick.randint(1, 3)

    def each(low, high):
        return [pick.randint(low, high) for _ in range(rank)]

    kernel, stride, dilation = each(1, (12, 6, 3)[rank - 1]), each(1, 4), each(1, 3)
    sizes = [*each(1, 9)[1:], pick.randint(1, (700, 150, 30)[rank - 1])]
    borders = [(k - 1) * d for k, d in zip(kernel, dilation, strict=True)]
    options = {"dilation": dilation, "groups": groups, "images": pick.randint(1, 3)}
    if kinds is TRANSPOSED:
        options["output_padding"] = [pick.randrange(s) for s in stride]
        padding = [pick.randint(0, border // 2) for border in borders]
    else:
        padding = [pick.randint((border + 1) // 2, border + 1) for border in borders]
    return case(kinds, inputs * groups, outputs * groups, sizes, kernel, stride, padding, **options)


def transposed_cases(pick):
    yield transposed(20, 1, [300], 80, 24)  # joined taps fill several panels
    yield transposed(9, 1, [20, 150], 9, 3, 4, 2)
    yield transposed(16, 3, [3, 2], 4, 2, 1, images=11)  # a tile holds several images
    yield transposed(6, 20, [5, 6], 2, 3, 0, 2)  # some outputs get no term
    yield transposed(800, 128, [2, 3], 2, 2)  # in pieces, and its weights leave the cache
    yield transposed(4, 6, [4, 5], 3, 2, (4, 3), 1)  # the padding crops whole taps
    yield transposed(3, 5, [2], 3, 30000)  # a stride is wider than a tile
    for outputs, groups in (1, 1), (2, 1), (7, 1), (32, 1), (64, 1), (1, 2), (3, 4), (70, 2):
        yield random_case(pick, TRANSPOSED, pick.randint(2, 9), outputs, groups)


def depthwise_cases(pick):
    yield depthwise(70, [250], 33, 1, 16)
    yield depthwise(19, [500], 33, 2, 16)
    yield depthwise(33, [400], 3, 1, 64, dilation=64)
    yield depthwise(20, [12, 20], 3, 1, 12, dilation=12)
    yield depthwise(24, [15, 17], 13, 1, 6)
    yield depthwise(200, [13, 240], 3, 1, 1)  # in strips
    yield depthwise(24, [4, 9, 16], 3, (1, 2, 2), 1)
    for channels in 1, 2, 3, 4, 5, 8:  # a vector holds several pixels
        yield depthwise(channels, [3, 170 - channels], (2, 7), 1, (1, 7), dilation=1 + channels % 2)
    yield depthwise(1, [9000], 31)
    yield depthwise(16, [5, 30], 4, 2, 1, kinds=TRANSPOSED)
    for kinds in PLAIN, TRANSPOSED:
        for multiplier, channels in (1, 3), (1, 16), (1, 37), (2, 9), (3, 2), (5, 6):
            yield random_case(pick, kinds, 1, multiplier, channels)


FAMILIES = {transposed_cases: "transposed_conv", depthwise_cases: "inverted_residual"}
each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)


def cases_of(family, seed):
    torch.manual_seed(seed)
    return list(family(random.Random(seed)))


@each_family
def test_sums_are_exact(family, round_seed):
    cases = cases_of(family, round_seed)
    assert computed(cases, **EXACT) == [FAMILIES[family]] * len(cases)


def test_square_filters():
    """These sweep along pairs of lines, and add up a volume's planes in the output."""
    torch.manual_seed(0)
    cases = [
        depthwise(channels, sizes, size, step, padding)
        for size in (3, 5)
        for step in (1, 2)
        for channels, sizes, padding in ((19, [37, 9], (0, size + 1)), (32, [2, 1], (size, 2)))
    ]
    cases += [
        depthwise(3, [9, 12], 3, 2, 0),
        depthwise(10, [200, 1], 3, 2, 1),  # a step has the most lines
        depthwise(20, [3, 6, 7], (4, 3, 3), 1, (5, 1, 1), dilation=(2, 1, 1)),
        depthwise(9, [4, 6, 7], 5, 2, 2, multiplier=2),
        depthwise(20, [9, 8], 3, (1, 2), 1),  # not square
    ]
    computed([(After(layer, F.relu6), x) for layer, x in cases] + cases[-3:], **EXACT)


def test_projections_to_few_channels():
    """With AVX-512 a vector holds two steps of the depth, if that is even and not too short."""
    torch.manual_seed(0)
    shapes = (
        (16, 1, 9),
        (18, 8, 2),
        (70, 13, 11),
        (24, 16, 8),
        (768, 23, 3),
        (30, 33, 1),
        (16, 40, 13),
    )
    near_misses = (17, 8, 9), (14, 24, 9), (770, 24, 3), (16, 25, 9)
    cases = [case(PLAIN, i, o, [3, width], 1) for i, o, width in shapes + near_misses]
    cases += [case(PLAIN, 16, 24, [5, 6], 1, *geometry) for geometry in ((2,), (1, 1))]
    layer, x = case(PLAIN, 20, 20, [2, 3, 5], 1, images=2)
    cases += [(After(layer, lambda y, z: F.relu6(y + z * 2)), x, whole(x.shape))]
    cases += [
        (
            nn.Sequential(case(PLAIN, 4, 20, [1, 1], 1)[0], block(2, 20, 48, 3, 1, 1)),
            whole((1, 4, 15, 9)),
        )
    ]
    computed(cases, **EXACT)


def test_signals_in_an_xnnpack_file():
    cases = [
        depthwise(20, [300], 33, 1, 16),
        depthwise(1, [500], 201),
        transposed(6, 1, [90], 16, 8),
    ]
    computed(cases, xnnpack=True, **EXACT)


class Quantized(nn.Module):
    """Scales are powers of two, so eager's floats are exact."""

    def __init__(self, layer, rounds):
        super().__init__()
        integers = layer.weight.data * 4
        layer.weight.data.fill_(127 / 4)
        self.layer, self.rounds = Int8Weights(layer, integers=integers), rounds

    def forward(self, x):
        y = self.layer(through_int8(x, 1 / 2, 9))
        return through_int8(y, 2, -3) if self.rounds else y


def check_integers(module, kernel):
    path = export(module, *module.inputs)
    assert steps(path, *module.inputs).count(f"wick::{kernel}") == len(module.parts)
    expected = [y.detach() for y in module(*module.inputs)]
    for where, outputs in every_path(path, module.inputs):
        for i, (got, wanted) in enumerate(zip(outputs, expected, strict=True)):
            assert torch.equal(torch.as_tensor(got), wanted), f"output {i} {where}"


@each_family
def test_integer_layers(family, round_seed):
    cases = enumerate(cases_of(family, round_seed))
    check_integers(
        Cases([(Quantized(layer, i % 3), x) for i, (layer, x) in cases]), FAMILIES[family]
    )


def test_short_integer_filters():
    """With VNNI these read bytes. Channels end within a vector, and rows within a word."""
    torch.manual_seed(0)
    cases = [
        depthwise(17, [9, 23], 3, 1, 1, images=2),
        depthwise(40, [11, 30], 5, 2, (3, 6)),
        depthwise(144, [6, 8], (4, 5), 1, 2, dilation=(2, 1)),
        depthwise(130, [29], 3, 2, 1),
        depthwise(24, [3, 5, 16], 3, (1, 2, 2), 1),
        depthwise(43, [9, 1], (3, 4), (3, 1), 2),
        depthwise(99, [190, 1], 3, 2, 1),
        depthwise(200, [13, 240], 3, 1, 1),
    ]
    cases = [(Quantized(layer, True), x) for layer, x in cases]
    for wide, sizes in (200, [13, 240]), (128, [3, 9]), (139, [3, 9]):
        expand, x = case(PLAIN, 3, wide, sizes, 1)
        filter_, _ = depthwise(wide, sizes, 3, 1, 1)
        block = Quantized(expand, False), Quantized(filter_, True)
        cases.append((nn.Sequential(*block), x))
    check_integers(Cases(cases), "inverted_residual")


def with_inputs_for_weights(layer, x):
    def convolve(x, weight, bias):
        return torch.func.functional_call(layer, {"weight": weight, "bias": bias}, x)

    return convolve, x, layer.weight.detach().clone(), layer.bias.detach().clone()


def test_weights_that_are_inputs():
    cases = [
        case(PLAIN, 5, 20, [9, 11], 3, 2, 1, images=2),
        case(PLAIN, 6, 4, [40], 5, 1, 4, dilation=2, groups=2),
        case(PLAIN, 3, 8, [4, 5, 6], 3, 1, 1),
        depthwise(20, [9, 11], 5, 1, 2),
        depthwise(1, [200], 15),
        depthwise(6, [30], 12, 2, kinds=TRANSPOSED, multiplier=2),
        transposed(10, 1, [12], 32, 8),
        transposed(10, 3, [6, 7], 4, 2, 1),
        transposed(6, 10, [2, 3, 4], 2, 2, groups=2),
    ]
    module = Cases([with_inputs_for_weights(*each) for each in cases])
    others = [whole(x.shape) for x in module.inputs]
    path = check(module, *module.inputs, also=[others], **EXACT)
    assert steps(path, *module.inputs).count("wick::repacked_conv") == len(cases)


def gradients(layer, x, mask):
    geometry = layer.stride, layer.padding, layer.dilation, layer.transposed, layer.output_padding

    def differentiate(gradient, x, weight):
        sizes = [layer.out_channels]
        backward = torch.ops.aten.convolution_backward
        results = backward(gradient, x, weight, sizes, *geometry, layer.groups, mask)
        return [each for each, is_wanted in zip(results, mask, strict=True) if is_wanted]

    return differentiate, whole(layer(x).shape), x, layer.weight.detach().clone()


def test_gradients_run_as_layers():
    everything = [True] * 3
    cases = [
        gradients(*case(PLAIN, 5, 7, [10, 12], 3, (2, 4), 1, images=3), everything),
        gradients(*case(PLAIN, 3, 4, [4, 5, 6], 2, 1, 1, dilation=2), everything),
        gradients(*transposed(4, 6, [9], 3, 1, 1, 2, dilation=3, images=2), everything),
        gradients(*depthwise(6, [7, 8], 3, 2, 1), [True, False, True]),
        gradients(*case(PLAIN, 6, 4, [7, 8], 3, 2, 1, groups=2), everything),
    ]
    names = computed(cases, **EXACT)
    assert (names.count("repacked_conv"), names.count("convolution_backward")) == (7, 1)


def test_gradients_of_pointwise_and_depthwise_weights():
    """In the last of each kind, some taps meet nothing but padding."""
    pointwise = [
        case(PLAIN, 5, 7, [6, 4], 1, images=3),
        case(PLAIN, 1, 3, [3, 8, 5], 1, (1, 2, 3), (0, 1, 2), images=2),
        case(PLAIN, 2, 3, [1], 1, 3, 1),
    ]
    filters = [
        depthwise(6, [7, 8], 3, 2, 1, images=2),
        depthwise(20, [9, 11], (2, 5), (3, 1), (0, 4), dilation=(1, 2)),
        depthwise(3, [4, 5, 6], 2, 1, 1),
        depthwise(4, [2], 7, 2, 3, images=3),
    ]
    names = computed([gradients(*each, [True] * 3) for each in pointwise + filters], **EXACT)
    assert "convolution_backward" not in names and names.count("mm") >= 2


def block(rank, inputs, wide, *geometry, kinds=PLAIN, **options):
    filter_ = kinds[rank - 1](wide, wide, *geometry, groups=wide, **options)
    layers = PLAIN[rank - 1](inputs, wide, 1), nn.ReLU(), filter_, PLAIN[rank - 1](wide, inputs, 1)
    return weighted(nn.Sequential(*layers), whole)


def beside_its_input(layer):
    return lambda x: torch.cat([x * 2, layer(x)], 1)


def test_what_the_layers_take_in():
    wide, volume = block(2, 3, 200, 3, 1, 1), block(3, 5, 20, (1, 3, 3), 1, (0, 1, 1))
    up, up_x = transposed(9, 5, [7, 40], 3, 2, 1, 1)
    ghost, ghost_x = depthwise(8, [14, 40], 3, 1, 1)
    pooled, pooled_x = depthwise(20, [4, 8, 16], 3, 1, 1)
    fused = [
        (lambda x: wide(x) + x, whole((1, 3, 13, 240))),
        (block(2, 3, 200, 5, 2, 2), whole((1, 3, 26, 340))),
        (block(1, 4, 40, 5, 1, 2), whole((2, 4, 900))),
        (block(2, 4, 6, 3, 1, 1), whole((1, 4, 14, 50))),
        (block(2, 4, 24, 4, 2, 1, kinds=TRANSPOSED), whole((1, 4, 9, 10))),
        (volume, whole((2, 5, 3, 6, 7))),
        (After(pooled, lambda y: (y, y.mean((2, 3, 4)))), pooled_x),
        (After(wide[:3], lambda y: y.mean((2, 3))), whole((1, 3, 16, 256))),
        (After(up, lambda y, z: (y + z).relu()), up_x, whole((1, 5, 14, 80))),
        (nn.Sequential(up, nn.PReLU(5)), -up_x),
    ]
    assert computed(fused) == ["inverted_residual"] * 8 + ["transposed_conv"] * 2
    same, same_x = transposed(9, 5, [7, 40], 3, 1, 1)
    parts = [(beside_its_input(same), same_x), (beside_its_input(ghost), ghost_x)]
    computed([(part, x.to(memory_format=torch.channels_last)) for part, x in parts], **EXACT)


def test_dynamic_sizes():
    parts = nn.Sequential(block(2, 4, 200, 3, 1, 1), transposed(4, 3, [1, 1], 3, 2, 1)[0])
    sizes = {0: Dim("n", max=3), 2: Dim("h", min=2, max=16), 3: Dim("w", min=2, max=300)}
    also = [(whole(shape),) for shape in ((1, 4, 2, 2), (3, 4, 16, 300), (1, 4, 3, 225))]
    check(parts, whole((2, 4, 9, 10)), dynamic_shapes=[sizes], also=also, **EXACT)


def with_a_nan_and_an_infinity(shape):
    x = structured.noise(shape)
    x.view(-1)[[x.numel() // 3, -2]] = torch.tensor([torch.nan, torch.inf])
    return x


def test_structured_values_keep_the_contract():
    cases = [
        transposed(9, 1, [40], 20, 8),
        transposed(12, 3, [6, 7], 3, 2, 1, 1),
        transposed(6, 20, [5, 6], 2, 3),
        depthwise(20, [90], 17, 1, 8),
        depthwise(3, [4, 60], 5, 1, 2),
        depthwise(20, [7, 9], 5, 2, 2),
        case(PLAIN, 32, 20, [5, 9], 1),
        depthwise(20, [3, 7, 9], 3, 1, 1),
        depthwise(9, [3, 5, 20], 3, 1, 2, dilation=2, multiplier=2),
        depthwise(16, [5, 9], 3, 2, 1, kinds=TRANSPOSED),
    ]
    for layer, _ in cases:
        layer.bias = None
    module = Cases([(After(weighted(layer), F.relu), x) for layer, x in cases])
    kinds = *structured.INPUTS, with_a_nan_and_an_infinity
    runs = ((kind.__name__, [kind(x.shape) for x in module.inputs]) for kind in kinds)
    check_contract(export(module, *module.inputs), module, runs)
