"""Files that Wick refuses, and weights that lie outside the .pte."""

import pytest
import torch
from executorch.exir.passes.external_constants_pass import delegate_external_constants_pass_unlifted
from torch import nn
from torch.utils._pytree import tree_leaves

import wick
from bench.export import to_pte
from harness import channels_last, compare, export, sample, to_torch, trace


@pytest.mark.parametrize(
    ("contents", "message"),
    [(None, "No such file"), (b"", "empty"), (b"PK\3\4" + bytes(100), r"not a \.pte")],
)
def test_a_file_that_is_no_model(tmp_path, contents, message):
    path = tmp_path / "model.pte"
    if contents is not None:
        path.write_bytes(contents)
    with pytest.raises(wick.Error, match=f"model.pte.*{message}"):
        wick.load(path)


def test_a_path_is_not_cut_at_a_null_character():
    with pytest.raises(wick.Error, match="null character"):
        wick.load(f"{export(torch.relu, torch.zeros(1))}\0.txt")


@pytest.mark.parametrize("xnnpack", [False, True])
def test_a_file_cut_off_anywhere(xnnpack):
    contents = export(nn.Linear(4, 4), sample(1, 4), xnnpack=xnnpack).read_bytes()
    for length in range(8, len(contents.rstrip(b"\0"))):
        with pytest.raises(wick.Error, match="cut off"):
            wick.load(contents[:length])


def test_all_missing_operators_are_named_at_once():
    contents = export(lambda x: x.relu().tanh().sigmoid(), sample(2, 2)).read_bytes()
    contents = contents.replace(b"aten::relu", b"acme::relu").replace(b"aten::tanh", b"acme::tanh")
    with pytest.raises(wick.Error, match=r"lacks 2 .*: acme::relu\.out, acme::tanh\.out$"):
        wick.load(contents)


def test_an_unknown_back_end_is_named_with_the_remedy():
    contents = export(torch.tanh, sample(2), xnnpack=True).read_bytes()
    with pytest.raises(wick.Error, match=r"lowered to UnknownBackend.*export it for the CPU"):
        wick.load(contents.replace(b"XnnpackBackend", b"UnknownBackend"))


def split_weights(model, x, folder, xnnpack):
    """Gives a .pte, and a .ptd for the weights and another for the biases."""

    def file_of(node):
        return "bias" if "bias" in node.name else "weight"

    program = trace(model, (x,))
    if xnnpack:
        module = program.module()
        delegate_external_constants_pass_unlifted(module, file_of)
        program = torch.export.export(module, (x,))
    lowered = to_pte(program, xnnpack=xnnpack, external_constants=file_of)
    lowered.write_tensor_data_to_file(folder)
    return lowered.buffer, folder / "weight.ptd", folder / "bias.ptd"


@pytest.mark.parametrize("xnnpack", [False, True])
def test_external_weights(tmp_path, xnnpack):
    model, x = nn.Sequential(nn.Conv2d(2, 4, 3), nn.ReLU(), nn.Linear(4, 5)), sample(1, 2, 6, 6)
    source, weight, bias = split_weights(model, x, tmp_path, xnnpack)
    for data in ([weight, bias], (bias.read_bytes(), str(weight))):
        compare(source, [((x,), model(x))], data=data)
    with pytest.raises(wick.Error, match=r"\.ptd"):
        wick.load(source)
    for data in (weight, bias.read_bytes()):
        with pytest.raises(wick.Error, match="the data given does not hold it"):
            wick.load(source, data=data)
    with pytest.raises(wick.Error, match=r"not a \.pte"):
        wick.load(weight)
    with pytest.raises(wick.Error, match=r'bias\.ptd: ".*" is in an earlier \.ptd file too'):
        wick.load(source, data=[bias, weight, bias])
    with pytest.raises(wick.Error, match=r"not a \.ptd"):
        wick.load(source, data=[weight, source])


def test_external_weights_of_another_model(tmp_path):
    x = sample(1, 4)
    source, *data = split_weights(nn.Linear(4, 5), x, tmp_path, xnnpack=False)
    split_weights(nn.Linear(4, 6), x, tmp_path, xnnpack=False)
    with pytest.raises(wick.Error, match=r"in the data, but the model needs float32 \[5"):
        wick.load(source, data=data)


def test_constant_methods_of_every_kind():
    from executorch import exir

    matrix, image = sample(2, 3), channels_last(sample(1, 3, 2, 2))
    constants = {
        "integer": -(2**63),
        "real": 1e-300,
        "flag": False,
        "text": "naïve",
        "no_text": "",
        "dtype": torch.float16,
        "matrix": matrix,
        "image": image,
        "rank_0": torch.tensor(3),
        "empty": torch.zeros(0, 2),
        "tensors": [sample(2, dtype=dtype) for dtype in (torch.bool, torch.bfloat16, torch.int8)],
        "nested": [1, (2.5, "a"), {"b": matrix}],
        "no_items": [],
    }
    edge = exir.to_edge(trace(torch.relu, (matrix,)), constant_methods=constants)
    source = edge.to_executorch().buffer
    for optimize in (False, True):
        model = wick.load(source, optimize=optimize)
        for name, value in {**constants, "dtype": 5}.items():
            outputs = model.run(method=name)
            for got, wanted in zip(map(to_torch, outputs), tree_leaves(value), strict=True):
                assert type(got) is type(wanted), name
                if torch.is_tensor(wanted):
                    torch.testing.assert_close(got, wanted, rtol=0, atol=0)
                else:
                    assert got == wanted, name
