"""precision="half" lets a float32 file take the 16-bit paths."""

import pickle

import numpy as np
import pytest
import torch
from torch import nn

import structured
import wick
from harness import Cases, export, isas, load, resident_bytes
from pass_harness import After, batch_norm, weighted

# Of the sum of an element's terms: bfloat16's rounding of a weight and of an input.
ALLOWED = 2 * 2.0**-8


def magnitudes(layer, x):
    parameters = {name: value.double().abs() for name, value in layer.named_parameters()}
    return torch.func.functional_call(layer, parameters, x.double().abs())


def layers():
    return [
        (nn.Linear(300, 333), (1, 300)),
        (nn.Linear(301, 400), (70, 301)),
        (nn.Conv2d(130, 260, 3, 2, 1), (1, 130, 9, 10)),
        (nn.Conv2d(200, 256, 3, 1, 1), (1, 200, 12, 12)),
        (nn.Conv2d(300, 290, 1), (2, 300, 5, 6)),
        (weighted(nn.Linear(300, 300), lambda shape: torch.randn(shape) * 1e6), (9, 300)),
        (weighted(nn.Linear(300, 300), lambda shape: torch.randn(shape) * 1e-9), (9, 300)),
    ]


@pytest.mark.parametrize("size", [1e-25, 1, 1e5, 1e28])
@torch.no_grad()
def test_layers_round_but_keep_float32s_range(size):
    torch.manual_seed(0)
    cases = [(layer, torch.randn(shape)) for layer, shape in layers()]
    module = Cases(cases)
    path = export(module, *module.inputs)
    for isa in isas():
        one, three = (load(path, isa, threads=n, precision="half") for n in (1, 3))
        for kind in structured.noise, structured.outlier, structured.hole:
            inputs = [kind(x.shape).clamp(-1e3, 1e3) * size for x in module.inputs]
            outputs = one.run(*inputs)
            assert [y.tobytes() for y in three.run(*inputs)] == [y.tobytes() for y in outputs]
            for (layer, _), x, y in zip(cases, inputs, outputs, strict=True):
                wide = {name: value.double() for name, value in layer.named_parameters()}
                wanted = torch.func.functional_call(layer, wide, x.double())
                errors = (torch.from_numpy(y) - wanted).abs()
                assert (errors <= ALLOWED * magnitudes(layer, x)).all(), (isa, layer)


def test_the_largest_float32_stays_finite():
    layer = weighted(nn.Linear(400, 400, bias=False), lambda shape: torch.randn(shape) / 1e4)
    x = torch.zeros(40, 400)
    x[:, 7] = torch.finfo(torch.float32).max
    (y,) = wick.load(export(layer, x), precision="half").run(x)
    np.testing.assert_allclose(y, layer(x).detach(), rtol=ALLOWED)


def test_the_default_is_exact_and_weights_on_a_grid_stay_so():
    counting = weighted(
        nn.Linear(400, 400, bias=False), lambda shape: torch.randint(2, shape) * 1.0
    )
    module = Cases([(nn.Linear(400, 400), torch.randn(9, 400)), (counting, torch.randn(9, 400))])
    path = export(module, *module.inputs)
    default, exact, half = (
        wick.load(path, **options).run(*module.inputs)
        for options in ({}, {"precision": "exact"}, {"precision": "half"})
    )
    assert np.array_equal(default[0], exact[0])
    assert 1e-5 < np.abs(half[0] - exact[0]).max() < 0.02
    assert np.array_equal(half[1], exact[1])


def test_epilogues_and_groups_of_layers():
    def gated(y, z):
        return (y + z).relu()

    module = Cases(
        [
            (After(nn.Linear(300, 300), gated), torch.randn(50, 300), torch.randn(50, 300)),
            (
                nn.Sequential(nn.Conv2d(96, 128, 3, 1, 1), batch_norm(128), nn.SiLU()),
                torch.randn(1, 96, 20, 20),
            ),
            (nn.TransformerEncoderLayer(288, 4, 400, 0, batch_first=True), torch.randn(1, 40, 288)),
        ]
    ).eval()
    path = export(module, *module.inputs)
    for difference in wick.compare(module, path, module.inputs, precision="half"):
        assert difference.relative_error < 0.01


def test_weights_take_half_the_memory():
    layers, x = nn.Sequential(*(nn.Linear(2048, 2048) for _ in range(4))), torch.randn(1, 2048)
    path = export(layers, x)
    before = resident_bytes()
    model = wick.load(path, threads=1, precision="half")
    model.run(x)
    assert resident_bytes() - before < 0.7 * path.stat().st_size


def test_a_pickle_keeps_the_precision():
    x = torch.randn(9, 400)
    model = wick.load(export(nn.Linear(400, 400), x), precision="half")
    copy = pickle.loads(pickle.dumps(model))
    assert copy.precision == "half"
    assert np.array_equal(copy.run(x)[0], model.run(x)[0])


def test_another_precision_is_refused():
    path = export(torch.relu, torch.zeros(1))
    with pytest.raises(wick.Error, match="precision is 'fp16', but must be 'exact' or 'half'"):
        wick.load(path, precision="fp16")
    with pytest.raises(wick.Error, match="the model was loaded with 'exact'"):
        wick.compare(nn.ReLU(), wick.load(path), [torch.zeros(1)], precision="half")
