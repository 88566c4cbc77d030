"""State by name, dynamic axes, output buffers, closing, and methods that cannot run."""

import pickle

import numpy as np
import pytest
import torch
from executorch.exir import ExecutorchBackendConfig, to_edge
from torch import nn
from torch.export import Dim

import wick
from harness import assert_close, export, sample, without_sine


class Totals(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(2, 3))
        self.register_buffer("calls", torch.zeros(1, dtype=torch.int64))

    def forward(self, x):
        return self.total.add_(x) * self.calls.add_(1)


@pytest.fixture(scope="module")
def totals():
    config = ExecutorchBackendConfig(emit_mutable_buffer_names=True)
    return to_edge(torch.export.export(Totals(), (sample(2, 3),))).to_executorch(config).buffer


@pytest.mark.parametrize("optimize", [True, False])
def test_state_moves_from_one_session_to_another(totals, optimize):
    model, eager, x = wick.load(totals, optimize=optimize), Totals(), sample(2, 3)
    assert sorted(model.methods["forward"].state) == ["calls", "total"]
    first, second = model.session(), model.session()
    for _ in range(3):
        assert_close(first.run(x), eager(x))
    assert_close([first.state("total"), first.state("calls")], [eager.total, eager.calls])
    second.set_state("total", np.asfortranarray(first.state("total")))
    second.set_state("calls", eager.calls)
    assert_close(second.run(x), eager(x))
    assert first.state("calls") == 3


def test_a_wrong_name_or_value_leaves_the_state(totals):
    session = wick.load(totals).session()
    session.run(torch.ones(2, 3))
    with pytest.raises(wick.Error, match=r'no buffer named "sum".*emit_mutable_buffer_names'):
        session.state("sum")
    with pytest.raises(wick.Error, match=r"has shape \[3\], but total needs \[2, 3\]"):
        session.set_state("total", np.zeros(3, np.float32))
    with pytest.raises(wick.Error, match="has dtype float64, but total needs float32"):
        session.set_state("total", np.zeros((2, 3)))
    assert (session.state("total") == 1).all()


def picture_case():
    net = nn.Sequential(nn.Conv2d(3, 4, 3, 2, 1), nn.ReLU())
    sizes = {2: Dim("h", min=8, max=64), 3: Dim("w", min=8, max=48)}
    return lambda x: net(x - torch.ones(3, 1, 1)), [sample(1, 3, 16, 16)], [sizes]


def mask_case():
    layer, length = nn.Linear(8, 8), Dim("length", max=32)
    inputs = [sample(1, 5, 8), sample(1, 5), sample(8)]
    shapes = [{1: length}, {1: length}, None]
    return lambda x, m, b: (layer(x) * m[..., None], layer(x).sum(1) + b), inputs, shapes


def attention_case():
    layer, length = nn.Linear(8, 8), Dim("length", max=8)  # the width too
    inputs = [sample(3, 5, 8), sample(3, 5, 8), sample(5, 5)]
    shapes = [{0: (batch := Dim("batch", max=4)), 1: length}, {0: batch, 1: length}]
    return lambda q, k, mask: layer(q) @ k.mT + mask, inputs, [*shapes, {0: length, 1: length}]


def square_case():
    side = Dim("side", max=16)
    return lambda x: x @ x, [sample(4, 4)], [{0: side, 1: side}]


def stride_case():
    layer = nn.Linear(4, 2)
    return lambda x: layer(x.view(-1, 4)), [sample(12)], [{0: 4 * Dim("rows", max=25)}]


@pytest.mark.parametrize("xnnpack", [False, True])
@pytest.mark.parametrize(
    ("case", "inputs", "outputs"),
    [
        (picture_case, [(2, 3)], [(2, 3)]),
        (mask_case, [(1,), (1,), ()], [(1,), ()]),
        (attention_case, [(0, 1)] * 3, [(0, 1, 2)]),
        (square_case, [(0, 1)], [(0, 1)]),
        (stride_case, [(0,)], [(0,)]),
        (lambda: (lambda x: x[x > 0], [sample(6)], None), [()], [(0,)]),
    ],
)
def test_dynamic_axes_are_the_exported_ones(case, inputs, outputs, xnnpack):
    torch.manual_seed(0)
    function, example, shapes = case()
    path = export(function, *example, xnnpack=xnnpack, dynamic_shapes=shapes)
    session = wick.load(path).session()
    assert session.dynamic_axes() == (inputs, outputs)
    assert_close(session.run(*example), function(*example), atol=1e-5, rtol=1e-4)


@pytest.fixture(params=["model", "session"])
def runner(request):
    model = wick.load(export(lambda x: (x + 1, x * 2), sample(2, 3)))
    return model if request.param == "model" else model.session()


def test_outputs_go_to_buffers_of_any_layout(runner):
    x = sample(2, 3)
    array, tensor = np.zeros((3, 4), np.float32)[::-1, ::2].T, torch.zeros(3, 2).T
    first, second = runner.run(x, out=[array, tensor])
    assert first is array and second is tensor
    assert_close([array.copy(), tensor], (x + 1, x * 2))
    own = x.numpy().copy()
    assert_close(runner.run(own, out=[None, own]), (x + 1, x * 2))
    assert_close([own], x * 2)


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (np.zeros((2, 3)), "output buffer 1 has dtype float64"),
        (np.zeros(6, np.float32), r"output buffer 1 has shape \[6\]"),
        (torch.empty(0), r"output buffer 1 has shape \[0\]"),
        (np.zeros((2, 3), ">f4"), "native byte order"),
        (np.zeros(25, np.uint8)[1:].view(np.float32).reshape(2, 3), "aligned"),
        (np.broadcast_to(np.float32(0), (2, 3)), "writable"),
        (torch.zeros(3).expand(2, 3), "stride of 0"),
        (torch.zeros(2, 3, requires_grad=True), "needs no gradient"),
        ([0.0], "must be a NumPy array"),
    ],
)
def test_a_bad_buffer_leaves_the_others(runner, second, words):
    first = np.zeros((2, 3), np.float32)
    with pytest.raises(wick.Error, match=words):
        runner.run(sample(2, 3), out=[first, second])
    assert not first.any()


def test_an_empty_output_fits_an_empty_buffer():
    model, buffer = wick.load(export(lambda x: x[:, :0] + 1, sample(3, 2))), torch.empty(3, 0)
    assert model.run(sample(3, 2), out=[buffer])[0] is buffer


def test_out_is_a_list_that_fits(runner):
    with pytest.raises(wick.Error, match="must be a list"):
        runner.run(sample(2, 3), out=np.zeros((2, 3), np.float32))
    with pytest.raises(wick.Error, match="3 output buffers do not fit the 2 outputs"):
        runner.run(sample(2, 3), out=[None] * 3)


def test_a_closed_model_refuses_but_its_sessions_go_on(totals):
    with wick.load(totals) as model:
        session = model.session()
    model.close()
    for use in (lambda: model.run(sample(2, 3)), model.session, lambda: pickle.dumps(model)):
        with pytest.raises(wick.Error, match="the model is closed"):
            use()
    assert_close(session.run(torch.ones(2, 3)), torch.ones(2, 3))


def test_a_method_that_cannot_run_leaves_the_others():
    model, x = wick.load(without_sine({"back": torch.sin, "forward": torch.cos})), sample(4)
    sentence = "back: Wick lacks 1 of the model's operators: demo::sin.out"
    assert [model.methods[name].refusal for name in ("back", "forward")] == [sentence, None]
    session = model.session()
    for use in (lambda: model.run(x, method="back"), lambda: session.hold(0, x, "back")):
        with pytest.raises(wick.Error, match=sentence):
            use()
    assert_close(model.run(x), x.cos())


class Shifted(Totals):
    def __init__(self):
        super().__init__()
        self.register_buffer("earlier", torch.zeros(2, 3))

    def forward(self, x):
        oldest = self.earlier.clone()
        self.earlier.copy_(self.total)  # a write that the exporter loses
        self.total.copy_(oldest + x)
        return oldest


def test_a_method_that_was_exported_wrongly_leaves_the_others():
    x = sample(2, 3)
    modules = {"shift": Shifted(), "forward": Totals()}
    programs = {name: torch.export.export(module, (x,)) for name, module in modules.items()}
    model = wick.load(to_edge(programs).to_executorch().buffer)
    assert "no stored contents and nothing writes it" in model.methods["shift"].refusal
    assert_close(model.run(x), x)


def test_constants_alone_do_not_load():
    with pytest.raises(wick.Error, match="Wick lacks 1 of the model's operators"):
        wick.load(without_sine({"forward": torch.sin}))
