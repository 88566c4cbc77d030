"""Float models that were lowered to VulkanBackend."""

import copy

import pytest
import torch
from torch import nn
from torch.export import Dim
from torch.nn import functional

import harness
import wick
from harness import channels_last, sample
from vulkan_harness import check, check_cases, lower, own_operators

INF = float("inf")


def with_edges(*shape):
    x = sample(*shape)
    x.view(-1)[:8] = torch.tensor([0, -0.0, 0.5, -0.5, 2.5, 3, -3, 20])
    return x


def test_elementwise_operators():
    def unary(x):
        plain = (torch.abs, torch.cos, torch.exp, torch.neg, torch.relu, torch.sigmoid, torch.sin)
        more = (torch.tanh, torch.round, functional.gelu, functional.hardswish)
        return [
            *(f(x) for f in (*plain, *more, functional.hardshrink, functional.relu6)),
            *(f(x.abs() + 1) for f in (torch.sqrt, torch.rsqrt, torch.log10)),
            functional.gelu(x, approximate="tanh"),
            functional.leaky_relu(x, 0.2),
            x.clamp(min=0.1),
            x.clamp(-1, 2),
            x**2,
            torch.ops.aten.mul.Scalar(x, 3),
        ]

    def binary(x, y):
        low, high = x < y, x >= 0.5
        return [
            *(x.add(y, alpha=2), x - y, x * y, x / y, x.abs() ** y, torch.minimum(x, y)),
            *(x.div(y, rounding_mode="floor"), functional.silu(x) * (x + y)),
            *(x == y, x <= y, x > y, x >= y, x == 0, x != 0, x < 0, x <= 0, x > 0),
            *(low & high, low | high, ~low, low.logical_and(high), low.logical_or(high)),
            *(high.logical_not(), torch.where(low, x, y), x.masked_fill(high, -INF), low.float()),
        ]

    cases = [(unary, with_edges(2, 1, 3, 5)), (binary, with_edges(3, 5), sample(5))]
    check_cases(cases, calls="aten.hardswish aten.div aten.where aten.bitwise_not et_vk.swiglu")


def test_operators_that_move_or_make_elements():
    table = nn.Embedding(9, 4)

    def moves(x):
        return [
            *(x.permute(2, 0, 1), x.reshape(4, -1), x[None].squeeze(0) + 1, x[:, 1], x[..., 1::2]),
            *(x[:, :1].expand(2, 5, 4), x.flip(0, 2), x.repeat(2, 1, 2), x.unfold(2, 2, 1)),
            *(torch.cat([x, x * 2], 1), *x.split([1, 2], 1), x[0].t(), x.clone()),
            functional.pad(x, (1, 2, 0, 1), value=1.5),
            functional.pixel_shuffle(x.view(1, 4, 2, 3), 2),
        ]

    def makes(x):
        return [
            x + torch.arange(1, 9, 2) + torch.full((4,), 0.5) + torch.ones(4) - torch.zeros(4),
            torch.full_like(x, 3) * torch.ones_like(x) + torch.zeros_like(x),
            torch.where(x > 0, x, 2.0),
            torch.arange(0.5, 2, 0.25),
        ]

    class Picks(nn.Module):
        def __init__(self):
            super().__init__()
            self.table = table
            self.register_buffer("fixed", torch.tensor([2, 0]))

        def forward(self, x, i):
            return [
                *(self.table(i), x.index_select(1, i), x[i], x[0][i], x[:, self.fixed]),
                *(x.gather(1, i.expand(3, 4)), self.table(self.fixed) + x[0]),
            ]

    indices = torch.tensor([2, 0, 1, 2])
    cases = [(moves, sample(2, 3, 4)), (makes, sample(3, 4)), (Picks(), sample(3, 4), indices)]
    check_cases(cases, calls="aten.cat aten.split_with_sizes_copy aten.embedding aten.arange")


def test_integers_keep_their_64_bits():
    def integers(i, j, x):
        return [
            *(i + i, i * 3 - i, i.view(2, 2).t() + 1, i > 2, i.float(), (x * 4).long() + i),
            *(j + j, j.long() * i, x.argmax(0) + i, x.argmin(1, keepdim=True), i.int() + j),
            *(torch.cat([i, torch.arange(2)]), torch.where(i > 2, i, i * i), i.clamp(0, 3)),
        ]

    small = torch.tensor([5, -7, 0, 2])
    inputs = (small, small.int(), sample(3, 4))
    check(integers, *inputs, also=[(small * 100_000, *inputs[1:])], calls="aten.add aten.argmin")


def test_float64_is_computed_in_float32_as_the_blob_says():
    x = sample(2, 3, dtype=torch.float64)
    path, _ = lower(lambda x: (x * x + x).view(-1), x)
    single = x.float()
    harness.compare(path, [((x,), (single * single + single).view(-1).double())])


def test_reductions_products_and_norms():
    def reductions(x):
        return [
            *(x.sum(1), x.sum((1, 2), keepdim=True), x.mean(-1, keepdim=True), x.mean((0, 1))),
            *(x.amax(2), x.amin(0, keepdim=True), (x > 1).any(2), x.sum(), x.softmax(1)),
            x.log_softmax(-1),
        ]

    def products(a, b):
        return a @ b, a[0] @ b[0], torch.addmm(b[1, 0], a[0], b[0], beta=0.5, alpha=2)

    batch_norm = nn.BatchNorm2d(4).eval()
    batch_norm.running_mean.normal_()
    image, weight = sample(2, 4, 5, 8), sample(8)

    def rms_norm(x):
        return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-5) * weight

    cases = [
        (reductions, with_edges(3, 4, 5)),
        (products, sample(2, 3, 4), sample(2, 4, 5)),
        *((layer, image + 1) for layer in (batch_norm, rms_norm, nn.LayerNorm(8), nn.Linear(8, 3))),
        (nn.GroupNorm(2, 4), image[:1] + 2),
        (nn.Linear(8, 3, bias=False), sample(2, 8)),
    ]
    check_cases(cases, calls="aten.sum aten.bmm aten.native_layer_norm et_vk.rms_norm")


def test_windows_and_resizing():
    def pools(x):
        return [
            *(functional.max_pool2d(x, 2), functional.avg_pool2d(x, 3, 2, 1, ceil_mode=True)),
            *functional.max_pool2d(x, 3, 1, 1, return_indices=True),
            functional.adaptive_avg_pool2d(x, 1),
            functional.interpolate(x, scale_factor=2.0),
            functional.interpolate(x, size=(5, 9), mode="bilinear", align_corners=True),
            functional.grid_sample(
                x, x[:, :2].permute(0, 2, 3, 1), padding_mode="border", align_corners=True
            ),
        ]

    layers = [
        nn.Sequential(nn.Conv2d(4, 6, 3, 2, 1), nn.BatchNorm2d(6), nn.ReLU()).eval(),
        nn.Sequential(nn.Conv2d(4, 4, 3, dilation=2, groups=4, bias=False), nn.Hardtanh(-0.2, 0.3)),
        nn.ConvTranspose2d(4, 2, 3, 2, 1, 1),
    ]
    cases = [
        *((f, sample(1, 4, 7, 8)) for f in (pools, *layers)),
        *((nn.Conv1d(3, width, 3, 2, 1), sample(1, 3, 9)) for width in (4, 128)),
        (nn.Conv2d(4, 2, 1), channels_last(sample(1, 4, 3, 5))),
    ]
    check_cases(cases, calls="et_vk.conv_with_clamp aten.upsample_nearest2d aten.avg_pool2d")


def test_a_fused_relu_passes_infinity_and_nan():
    layer = nn.Sequential(nn.Conv2d(1, 2, 1), nn.ReLU())
    x = torch.tensor([INF, -INF, torch.nan, 1]).view(1, 1, 2, 2)
    check(layer, x, calls="et_vk.conv_with_clamp")


def test_rotary_embeddings_and_the_operators_that_models_call_by_name():
    from executorch.backends.vulkan import patterns

    own = own_operators()
    queries, keys = sample(1, 3, 4, 16), sample(1, 3, 2, 16)
    heads = [sample(1, 2, length, 8) for length in (3, 5, 5)]
    mask = torch.zeros(3, 5).masked_fill(torch.ones(3, 5).triu(2) > 0, -INF)

    def rotations(pattern, width):
        return (pattern, queries.clone(), keys.clone(), sample(3, width), sample(3, width))

    cases = [
        rotations(patterns.RotaryEmbeddingPattern(), 8),
        rotations(patterns.HfRotaryEmbeddingPattern(), 16),
        rotations(patterns.HfRotaryEmbeddingPattern(), 12),
        (own.apply_rotary_emb_interleaved, sample(2, 3, 8), sample(1, 3, 4, 2)),
        (lambda q, k, v, m: (own.sdpa(q, k, v), own.sdpa(q, k, v, m, 0.7)), *heads, mask),
        (lambda x: own.grid_priors(x, 8, 0.5), sample(1, 2, 3, 4)),
    ]
    calls = "rotary_emb rotary_emb_hf rotary_emb_interleaved et_vk.sdpa et_vk.grid_priors"
    check_cases(cases, calls=calls)


def cnn():
    return nn.Sequential(
        *(nn.Conv2d(3, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 16, 3, padding=1, groups=16), nn.ReLU6(), nn.Conv2d(16, 8, 1)),
        *(nn.Hardswish(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 5)),
    ).eval()


def encoder():
    return nn.TransformerEncoderLayer(16, 2, 32, 0, "gelu", batch_first=True).train()


def fused_steps(path, *inputs):
    return [name for name in harness.steps(path, *inputs) if name != "wick::layout"]


@pytest.mark.parametrize(("build", "shape"), [(cnn, (1, 3, 8, 12)), (encoder, (2, 6, 16))])
def test_a_model_comes_to_the_steps_of_its_plain_file(build, shape):
    model, x = build(), sample(*shape)
    assert fused_steps(check(model, x), x) == fused_steps(harness.export(model, x), x)


@pytest.mark.parametrize(("build", "shape"), [(cnn, (1, 3, 8, 12)), (encoder, (2, 6, 16))])
def test_force_fp16_rounds_the_weights_and_nothing_else(build, shape):
    model, x = build(), sample(*shape)
    if build is cnn:
        del model[1]  # which the exporter would fold before it rounds
    rounded = copy.deepcopy(model).half().float()
    path, _ = lower(model, x, force_fp16=True)
    with torch.no_grad():
        harness.compare(path, [((x,), rounded(x))])
    assert fused_steps(path, x) == fused_steps(lower(rounded, x)[0], x)


def test_a_half_model_stays_one():
    model = nn.Sequential(nn.Linear(8, 4), nn.ReLU()).half()
    check(model, sample(3, 8, dtype=torch.float16), calls="aten.linear")


def test_dynamic_sizes():
    length, side = Dim("length", min=2, max=9), Dim("side", min=2, max=6)
    smaller = [(sample(2, 2, 16),), (sample(2, 9, 16),)]
    check(encoder(), sample(2, 6, 16), dynamic_shapes=[{1: length}], also=smaller)
    shapes = [{2: 2 * side}]
    check(cnn(), sample(1, 3, 8, 6), dynamic_shapes=shapes, also=[(sample(1, 3, 4, 6),)])

    def sizes(x):
        n = x.shape[0]
        steps = torch.arange(n)[:, None] + torch.full((n, 1), 2.0)
        return x.reshape(2 * n, 2).cumsum(0).view(n, 4) * steps, x.repeat(2, 1)[1 : n + 1].relu()

    check(sizes, sample(5, 4), dynamic_shapes=[{0: length}], also=[(sample(2, 4),)])


def test_a_position_that_is_read_from_an_input():
    table = sample(12, 4)

    def window(x, position):
        start = position[0].item()
        torch._check(start >= 0)
        torch._check(start <= 9)
        return x * table.narrow(0, start, 3)

    x = sample(3, 4)
    check(window, x, torch.tensor([2]), also=[(x, torch.tensor([9]))], calls="select_as_symint")


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.tensor([1.0, 2, 3, 4]))
        self.register_buffer("last", torch.zeros(4))

    def forward(self, x):
        before = self.last * 2
        self.total.add_(x)
        self.last.copy_(x.relu())
        return self.total * x + before


BUFFERS = {"initializes": ["total", "last"]}


def test_mutable_buffers_last_between_runs():
    inputs = [(sample(4),) for _ in range(3)]
    path, _ = lower(Counter(), *inputs[0], alias_buffer_mutations=True, **BUFFERS)
    eager = Counter()
    harness.compare(path, [(x, eager(*x)) for x in inputs])


def test_a_buffer_whose_update_the_exporter_has_lost_is_refused():
    path, _ = lower(Counter(), sample(4), alias_buffer_mutations=False, **BUFFERS)
    with pytest.raises(wick.Error, match="mutable buffer, but was lowered without alias_buffer"):
        wick.load(path)


class Delay(Counter):
    def forward(self, x):
        new = x.relu()
        both = new + self.last
        self.last.copy_(new)
        return both


def test_a_buffer_that_the_exporter_overwrites_too_early_is_refused():
    path, _ = lower(Delay(), sample(4), alias_buffer_mutations=True)
    with pytest.raises(wick.Error, match="overwrites before it is read"):
        wick.load(path)


def test_weights_in_a_ptd_file():
    model, x = nn.Linear(8, 4), sample(2, 8)
    path = check(model, x, external_constants_max_data_bytes=1 << 20)
    with pytest.raises(wick.Error, match=r"stored outside the model, so give its \.ptd"):
        wick.load(path)


def test_operators_for_training():
    own = own_operators()
    cases = [
        (own.linear_dW, sample(2, 3, 4), sample(2, 3, 8)),
        (lambda x, y: own.fused_ce(x, y, 3.0), with_edges(4, 6), torch.tensor([5, -100, 0, 2])),
    ]
    check_cases(cases, calls="linear_dW fused_ce")
