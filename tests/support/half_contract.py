"""Judges each element of a float16 or bfloat16 layer's result.

A layer sums in float32 and rounds once, so an element may differ from float64's by what the
numerical contract allows and by half a unit of its own last place.
"""

import copy

import pytest
import torch

import structured
from contract import assert_kept, expectation
from harness import Cases, export, float_isas, load, name_of, steps
from wick._values import to_torch

each_half = pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=name_of)
KINDS = [
    *(structured.noise, structured.hole, structured.one_hot, structured.pixel_levels),
    *(structured.outlier, structured.wide_range),
]


def spoiled(shape):
    x = structured.noise(shape)
    x.view(-1)[torch.randint(x.numel(), (2,))] = torch.nan
    return x


def _within_one_rounding(function, inputs, dtype, roundings):
    info = torch.finfo(dtype)
    for wanted, tolerance in expectation(function, [x.double() for x in inputs]):
        last_place = info.eps * wanted.abs().clamp(min=info.tiny) * (wanted != 0)
        overflows = wanted.to(dtype).isinf()
        yield (
            wanted.where(~overflows, wanted.to(dtype).double()),
            tolerance + roundings * last_place.nan_to_num(0) / 2 * 1.001,
        )


def check_half_layers(cases, dtype, roundings=1, named_on=None, **options):
    """Checks (module, *shapes) on structured values, and names the steps that run.

    `named_on` is the value of WICK_CPU for those, if this machine has it.
    """
    module = Cases([(each, *map(torch.randn, shapes)) for each, *shapes in cases]).eval().to(dtype)
    examples = [x.to(dtype) for x in module.inputs]
    path = export(module, *examples, **options)
    wide = copy.deepcopy(module).double()
    models = {(isa, n): load(path, isa, threads=n) for isa in float_isas() for n in (1, 3)}
    for kind in [*KINDS, spoiled]:
        inputs = [kind(x.shape).clamp(-1e4, 1e4).to(dtype) for x in examples]
        expected = list(_within_one_rounding(wide, inputs, dtype, roundings))
        for isa in float_isas():
            one, three = (
                [to_torch(y).double() for y in models[isa, n].run(*inputs)] for n in (1, 3)
            )
            torch.testing.assert_close(one, three, rtol=0, atol=0, equal_nan=True)
            assert_kept(one, expected, f"on {kind.__name__} with {isa}")
    with pytest.MonkeyPatch.context() as patch:
        if named_on in float_isas():
            patch.setenv("WICK_CPU", named_on)
        names = steps(path, *examples)
    return [name.removeprefix("wick::") for name in names if name != "wick::layout"]
