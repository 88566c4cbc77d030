"""Seeds for the program fuzzer that are large enough for each fast path, with structured values.

In some the inputs are dynamic, and run below their bounds too.
"""

from collections import namedtuple
from dataclasses import dataclass, field

from cpu_model import paired

ORDINARY = "-1 1"
# What follows the `~` of a tensor (program/elements.h).
INPUTS = [
    *("1 1 hole", "0 1 whole", "1 1 onehot", "0 255 whole"),
    *(f"-1 1 {each}" for each in ("hole", "sparse", "same", "rows", "outlier", "pixel", "wide")),
]
WEIGHTS = [f"-1 1 {each}" for each in ("taps", "channels", "blocks", "outlier")]
MIXTURES = [
    *((each, ORDINARY) for each in (ORDINARY, *INPUTS)),
    *(("-1 1 pixel", each) for each in WEIGHTS),
    *(("1 1 hole", "1 1"), ("0 255 whole", "-3 3 whole")),
]


@dataclass
class Value:
    place: int


@dataclass
class Listing:
    """Counts the results, so that a call can name any of them."""

    inputs: str
    weights: str
    is_dynamic: bool
    lines: list = field(default_factory=list)
    count: int = 0

    def word(self, arg):
        if isinstance(arg, list):
            return " ".join(["[", *map(self.word, arg), "]"])
        return f"%{self.count - 1 - arg.place}" if isinstance(arg, Value) else str(arg)

    def state(self, *words, results=0):
        self.lines.append(" ".join(map(self.word, words)))
        self.count += results
        return Value(self.count - results)

    def call(self, name, *args, results=1):
        return self.state(f"aten::{name}{'' if '.' in name else '.out'}", *args, results=results)

    def tensor(self, role, sizes, elements, dtype="float32"):
        return self.state("let {", role, dtype, *sizes, "~", elements, "}", results=1)

    def input(self, *sizes):
        return self.tensor("dynamic" if self.is_dynamic else "input", sizes, self.inputs)

    def weight(self, *sizes):
        return self.tensor("constant", sizes, self.weights)

    def resize(self, *runs):
        for changes in runs if self.is_dynamic else ():
            self.state("resize", changes)

    def conv(self, x, shape, stride=1, groups=1, bias=None, transposed=False):
        strides, padding = [stride] * 2, [(shape[-1] - 1) // 2] * 2
        options = strides, padding, [1, 1], transposed, [0, 0], groups
        return self.call("convolution", x, self.weight(*shape), bias, *options)

    def add(self, a, b):
        return self.call("add", a, b, 1)

    def mul(self, a, b):
        return self.call("mul", a, b)

    def slice(self, x, begin, end):
        return self.call("slice_copy.Tensor_out", x, -1, begin, end, 1)

    def mean(self, x, *dims):
        return self.call("mean", x, list(dims), True, None)

    def batch_norm(self, x, channels):
        terms = [self.tensor("constant", [channels], "0.5 2") for _ in range(4)]
        y = self.call("_native_batch_norm_legit_no_training", x, *terms, 0.1, 1e-5, results=3)
        for extra in (
            1,
            2,
        ):  # which would be returned if nothing read them, and then prevent fusion
            self.state("let", Value(y.place + extra), results=1)
        return y


Path = namedtuple("Path", "write kernels multiply_adds")
PATHS = {}


def takes(*kernels, multiply_adds=None):
    """What `wick profile` lists on ordinary values, but for copies. The work tells the tiles."""

    def register(write):
        PATHS[write.__name__] = Path(write, kernels, multiply_adds)
        return write

    return register


@takes("winograd", multiply_adds=5 * 5 * 16 * 32 * 32)
def winograd_in_tiles_of_2(s):
    s.conv(s.input(1, 32, 10, 10), (32, 32, 3, 3))
    s.resize("10 7 0 2")


@takes("winograd", multiply_adds=4 * 4 * 36 * 16 * 16)
def winograd_in_tiles_of_4(s):
    s.conv(s.input(1, 16, 16, 16), (16, 16, 3, 3))
    s.resize("16 13 0 2 16 6 0 3")


@takes("winograd")
def winograd_in_groups(s):
    s.conv(s.input(1, 48, 16, 16), (64, 24, 3, 3), groups=2)
    s.resize("16 9 0 3")


@takes("winograd_1d")
def winograd_along_one_axis(s):
    s.conv(s.input(1, 64, 11, 24), (64, 64, 1, 5))
    s.resize("24 9 0 3")


@takes("winograd")
def batch_norm_and_residual(s):
    x = s.input(1, 16, 16, 16)
    y = s.batch_norm(s.conv(x, (16, 16, 3, 3), bias=s.weight(16)), 16)
    s.call("relu", s.add(y, x))
    s.resize("16 9 0 3")


@takes("inverted_residual")
def inverted_residual(s):
    x = s.input(1, 8, 12, 10)
    wide = s.call("hardtanh", s.conv(x, (24, 8, 1, 1)), 0, 6)
    s.add(s.conv(s.call("relu", s.conv(wide, (24, 1, 3, 3), groups=24)), (8, 24, 1, 1)), x)
    s.resize("12 5 0 2")


@takes("inverted_residual", "conv", "excited_conv")
def squeeze_and_excite(s):
    x = s.conv(s.input(2, 16, 11, 9), (16, 1, 5, 5), stride=2, groups=16)
    gate = s.call("sigmoid", s.conv(s.mean(x, 2, 3), (16, 16, 1, 1)))
    s.conv(s.mul(x, gate), (8, 16, 1, 1))
    s.resize("11 6")


@takes("excited_conv")
def gate_of_its_own_size(s):
    s.conv(s.mul(s.input(3, 16, 9, 8), s.input(3, 16, 1, 1)), (8, 16, 1, 1))
    s.resize("3 2", "3 1 1")


@takes("linear")
def deep_linear(s):
    y = s.call("linear", s.input(7, 800), s.weight(9, 800), s.weight(9))
    s.call("relu", s.add(y, s.input(7, 9)))
    s.resize("7 2")


@takes(paired("linear"))
def large_linear(s):
    y = s.call("linear", s.input(33, 201), s.weight(210, 201), s.weight(210))
    s.call("relu", s.add(y, s.input(33, 210)))
    s.resize("33 2")


@takes(paired("conv"))
def large_convolution(s):
    s.conv(s.input(1, 24, 13, 11), (260, 24, 3, 3), stride=2)
    s.resize("13 4")


@takes("conv")
def deep_convolution(s):
    s.conv(s.input(1, 96, 7, 5), (8, 96, 3, 3), stride=2)
    s.resize("7 4")


@takes("conv")
def convolution_of_a_volume(s):
    options = [1, 2, 1], [1, 2, 1], [1, 2, 1], False, [0, 0, 0], 1
    x = s.call("leaky_relu", s.input(1, 3, 4, 7, 6), 0.1)
    s.call("convolution", x, s.weight(32, 3, 3, 3, 2), None, *options)
    s.resize("7 4")


@takes("planar_conv")
def reflected_convolution_to_few_channels(s):
    x = s.call("reflection_pad2d", s.input(1, 6, 12, 23), [2, 1, 0, 3])
    options = [1, 1], [0, 0], [1, 1], False, [0, 0], 1
    s.call("leaky_relu", s.call("convolution", x, s.weight(1, 6, 5, 5), None, *options), 0.2)
    s.resize("23 9")


@takes("clipped_conv")
def widely_dilated_convolution(s):
    options = [1, 1], [5, 5], [5, 5], False, [0, 0], 1
    s.call("convolution", s.input(1, 32, 7, 8), s.weight(20, 32, 3, 3), None, *options)
    s.resize("8 3")


@takes("transposed_conv")
def transposed_convolution(s):
    s.conv(s.input(1, 8, 7, 6), (8, 12, 4, 4), stride=2, bias=s.weight(12), transposed=True)
    s.resize("7 3")


@takes("transposed_conv", "inverted_residual")
def transposed_convolutions_with_groups(s):
    x = s.conv(s.input(1, 8, 5, 6), (8, 3, 3, 3), stride=2, groups=2, transposed=True)
    s.conv(x, (6, 2, 4, 4), stride=2, groups=6, transposed=True)
    s.resize("5 3")


@takes("inverted_residual")
def long_filter_of_few_channels(s):
    s.conv(s.input(1, 3, 4, 40), (3, 1, 2, 9), groups=3)
    s.resize("40 11")


@takes("repacked_conv")
def weights_that_are_inputs(s):
    weight = s.tensor("input", (12, 8, 3, 3), s.weights)
    s.call(
        "convolution", s.input(1, 8, 7, 6), weight, None, [1, 1], [1, 1], [1, 1], False, [0, 0], 1
    )
    s.resize("7 3")


@takes("linear", "add")
def epilogue_of_constants(s):
    y = s.mul(s.call("linear", s.input(5, 24), s.weight(20, 24), None), s.weight(20))
    s.add(s.add(y, 12582912.0), -12582912.0)
    s.resize("5 2")


@takes("native_layer_norm")
def layer_norm(s):
    x = s.input(5, 100)
    x = s.call("sub", x, s.mean(x, -1), 1)
    y = s.call("div", x, s.call("sqrt", s.add(s.mean(s.mul(x, x), -1), 1e-12)))
    s.add(s.mul(y, s.weight(100)), s.weight(100))
    s.resize("5 2")


@takes("rms_norm")
def rms_norm(s):
    x = s.input(5, 100)
    s.mul(x, s.call("rsqrt", s.add(s.mean(s.mul(x, x), -1), 1e-6)))
    s.resize("100 37")


@takes("native_group_norm", "_native_batch_norm_legit")
def group_and_instance_norm(s):
    x, parameters = s.input(2, 8, 6, 7), [s.weight(8), s.weight(8)]
    s.call("native_group_norm", x, *parameters, 2, 8, 42, 4, 1e-5, results=3)
    s.call("_native_batch_norm_legit.no_stats_out", x, *parameters, True, 0.1, 1e-5, results=3)


def _scores(s, queries, keys):
    k = s.call("permute_copy", keys, [0, 2, 1])
    return s.mul(s.call("bmm", queries, k), 0.25)


def _attend(s, scores, values):
    s.call("bmm", s.call("_softmax", scores, -1, False), values)


@takes("attention")
def attention_of_few_queries(s):
    q, k, v = s.input(2, 2, 16), s.input(2, 70, 16), s.input(2, 70, 16)
    _attend(s, _scores(s, q, k), v)
    s.resize("70 33")


@takes("attention")
def attention_of_many_queries(s):
    q, k, v = s.input(1, 40, 8), s.input(1, 40, 8), s.input(1, 40, 8)
    _attend(s, _scores(s, q, k), v)
    s.resize("40 19 0 1 40 33")


@takes("attention")
def attention_with_several_terms(s):
    q, k, v = s.input(2, 17, 16), s.input(2, 21, 16), s.input(2, 21, 16)
    scores = s.add(s.mul(_scores(s, q, k), s.weight(2, 1, 1)), s.weight(17, 21))
    _attend(s, s.add(s.call("tanh", scores), s.input(2, 17, 21)), v)
    s.resize("17 9 21 100")


@takes("where", "attention")
def attention_with_a_mask(s):
    q, k, v = s.input(1, 20, 8), s.input(1, 36, 8), s.input(1, 36, 8)
    seen = s.tensor("dynamic" if s.is_dynamic else "input", (20, 36), "1 1 hole", "bool")
    mask = s.call("where.self_out", seen, "{ constant float32 = 0 }", "{ constant float32 = -inf }")
    _attend(s, s.add(_scores(s, q, k), mask), v)
    s.resize("20 3", "36 25")


@takes("attention")
def attention_with_its_scores_reshaped(s):
    q, k = s.input(2, 16, 8), s.input(2, 16, 8)
    sizes = [s.call("sym_size.int", each, 1) for each in (k, q)]
    _attend(s, s.call("view_copy", _scores(s, q, k), [2, *sizes]), q)
    s.resize("16 7 0 1 16 9 1 1")


def _rotate_halves(s, x, cosines, sines):
    turned = s.call("cat", [s.call("neg", s.slice(x, 8, None)), s.slice(x, 0, 8)], -1)
    s.add(s.mul(x, cosines), s.mul(turned, sines))


@takes("rotary")
def rotary_halves(s):
    _rotate_halves(s, s.input(2, 9, 16), s.input(9, 16), s.input(9, 16))
    s.resize("9 4", "16 12")


@takes("rotary_pairs")
def rotary_pairs(s):
    x, cosines, sines = s.input(2, 9, 8, 2), s.input(9, 8), s.input(9, 8)
    a, b = (s.call("select_copy.int_out", x, -1, i) for i in range(2))
    first = s.call("sub", s.mul(a, cosines), s.mul(b, sines), 1)
    second = s.add(s.mul(a, sines), s.mul(b, cosines))
    s.call("cat", [s.call("unsqueeze_copy", each, -1) for each in (first, second)], -1)
    s.resize("9 4", "8 5", "8 1 1 1 8 1 2 1")


@takes("sum_rows")
def row_sums(s):
    at = s.tensor("dynamic" if s.is_dynamic else "input", (5, 70), "0 8", "int64")
    rows = s.call("embedding", s.weight(9, 37), at, -1, False, False)
    s.call("mean", rows, [1], False, None)
    s.resize("5 2", "70 3")


@takes("elementwise")
def chain(s):
    x, y = s.input(9, 37), s.input(9, 37)
    s.mul(s.call("tanh", s.add(s.mul(x, s.weight(37)), y)), s.call("sub", x, y, 1))
    s.resize("9 4", "9 1 1")


@takes("conv", "upsample_bilinear2d", "upsample_nearest2d", "upsample_bicubic2d")
def resizing(s):
    x = s.conv(s.input(1, 4, 6, 7), (17, 4, 1, 1))
    s.call("upsample_bilinear2d.vec_out", x, None, False, [2.0, 2.0])
    s.call("upsample_bilinear2d.vec_out", x, [6, 7], False, None)
    s.call("upsample_nearest2d.vec_out", x, [9, 5], None)
    s.call("upsample_bicubic2d", x, [6, 10], True, None, None)
    s.resize("6 3")


def lines(name, inputs=ORDINARY, weights=ORDINARY, is_dynamic=False):
    listing = Listing(inputs, weights, is_dynamic)
    PATHS[name].write(listing)
    return listing.lines


def listings():
    """Each path with every mixture of values, and with dynamic sizes for some of those."""
    for name in PATHS:
        for index, mixture in enumerate(MIXTURES):
            yield "\n".join(lines(name, *mixture, is_dynamic=index % 4 == 0)) + "\n"
