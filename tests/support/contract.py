"""Judges each element of a result by the numerical contract of docs/operators.md.

The model runs in float64, and then again with each operator's result moved by the error that the
contract allows it: a multiple of rounding on the terms of each element. How far an output element
moves is its tolerance. So that of a zero or of a sum of whole numbers is 0, and a huge value widens
only those of the outputs that read it.
"""

import itertools

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from harness import float_isas, load

aten = torch.ops.aten

# Of an element's terms. A sum of 768 equal ones loses up to 96 of these steps, and eager's of 1,700
# up to 208.
ALLOWED = 128 * 2.0**-23
UNDERFLOW = 1e-30
TRIALS = 5  # each of which is tried with both signs

PRODUCTS = {aten.convolution: 0, aten.mm: 0, aten.bmm: 0, aten.addmm: 1}  # and where the input is
SUMS = {aten.add, aten.sum, aten.cumsum}
MEANS = {aten.mean, aten.avg_pool2d, aten._adaptive_avg_pool2d}
NORMS = {aten.native_layer_norm, aten.native_group_norm, aten.native_batch_norm}


def _widened(tree):
    return tree_map_only(torch.Tensor, lambda x: x.double() if x.is_floating_point() else x, tree)


def _magnitudes(tree, numbers_too):
    return tree_map_only((torch.Tensor, float, int) if numbers_too else torch.Tensor, abs, tree)


def _are_whole(tree):
    numbers = (x for x in tree_leaves(tree) if torch.is_tensor(x) or isinstance(x, float))
    return all((torch.as_tensor(x) % 1 == 0).all() for x in numbers)


def _norm_terms(packet, args, y):
    """An element and the mean of its group, over the deviation; a constant group is exact."""
    x, weight = args[0], args[2 if packet is aten.native_layer_norm else 1]
    if weight is not None and packet is not aten.native_layer_norm:
        weight = weight.reshape(-1, *[1] * (x.dim() - 2))
    if packet is aten.native_batch_norm and not args[5]:
        mean, variance = (each.reshape(-1, *[1] * (x.dim() - 2)) for each in args[3:5])
        spread = (x.abs() + mean.abs()) / (variance + args[-1]).sqrt()
    else:
        if packet is aten.native_layer_norm:
            rows = x.flatten(-len(args[1]))
        else:  # instance norm is a batch norm of one image
            rows = x.reshape(
                len(x), args[6] if packet is aten.native_group_norm else x.shape[1], -1
            )
        deviation = (rows.var(-1, correction=0, keepdim=True) + args[-1]).sqrt()
        varies = rows.amax(-1, keepdim=True) > rows.amin(-1, keepdim=True)
        spread = (rows.abs() + rows.abs().mean(-1, keepdim=True)) / deviation
        spread = spread.where(varies, spread * 2.0**-29)  # this reference's own rounding
    return spread.reshape(x.shape) * (1 if weight is None else weight.abs()) + y.abs()


def _terms(op, args, kwargs, y):
    name = op.overloadpacket.__name__
    packet = aten.add if name in ("add_", "sub", "sub_") else op.overloadpacket
    if packet in {*PRODUCTS, *SUMS, *MEANS}:
        terms = packet(
            *_magnitudes(args, packet is aten.add), **_magnitudes(kwargs, packet is aten.add)
        )
        if packet in PRODUCTS and _are_whole(args[PRODUCTS[packet]]):  # some filters may be whole
            return terms * ((terms >= 2**24) | (terms % 1 != 0) | (y % 1 != 0))
        return terms * (terms >= 2**24) if packet in SUMS and _are_whole([args, kwargs]) else terms
    if packet in NORMS:
        return _norm_terms(packet, args, y)
    if packet is aten.gelu:  # x / 2 + x erf / 2
        return args[0].abs()
    if packet in (aten._softmax, aten._safe_softmax):  # whose exponents are rounded
        return y * (1 - y.log())
    return y.abs() if packet is aten.hardswish else y.abs() * (y != y.float())


class InFloat64(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        return _widened(function(*_widened(args), **_widened(kwargs or {})))


class Rounding(TorchDispatchMode):
    """Moves each result up or down by half to all of its allowed error, times `sign`.

    With seed 0 all move the same way, so that the errors of a chain cannot cancel in every trial.
    """

    def __init__(self, seed=0, sign=0):
        super().__init__()
        self.generator = torch.Generator().manual_seed(seed) if seed else None
        self.sign = sign

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if op.is_view:
            return op(*args, **kwargs)
        # Eager computes with the float32 that is nearest to a number.
        args = tree_map_only(float, lambda x: float(np.float32(x)), args)
        before = tree_map_only(torch.Tensor, torch.clone, args) if op._schema.is_mutable else args
        results = op(*args, **kwargs)
        y = tree_leaves(results)[0]
        if self.sign and torch.is_tensor(y) and y.is_floating_point():
            share = 1
            if self.generator:
                draws = torch.rand(y.shape, generator=self.generator) - 0.5
                share = draws + draws.sign() / 2
            terms = _terms(op, before, kwargs, y).nan_to_num(0, 0, 0)
            y.add_(terms * share * (self.sign * ALLOWED))
        return results


def expectation(function, inputs):
    """Each output's value and tolerance."""

    def run(*rounding):
        with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), InFloat64(), Rounding(*rounding):
            return [y.double() for y in tree_leaves(function(*inputs))]

    exact = run()
    moved = [run(seed, sign) for seed in range(TRIALS) for sign in (1, -1)]
    for i, y in enumerate(exact):
        farthest = torch.stack([(trial[i] - y).abs() for trial in moved]).nan_to_num(0).amax(0)
        yield y, farthest + UNDERFLOW * (y != 0)


def assert_kept(outputs, expected, where=""):
    for index, (got, (wanted, tolerance)) in enumerate(zip(outputs, expected, strict=True)):
        assert got.shape == wanted.shape, f"output {index} {where}"
        got = torch.from_numpy(np.asarray(got, np.float64))
        is_same = (got == wanted) | (got.isnan() & wanted.isnan())
        wrong = ~(is_same | ((got - wanted).abs() <= tolerance))
        if wrong.any():
            at = tuple(wrong.nonzero()[0].tolist())
            raise AssertionError(
                f"output {index} {where}: {int(wrong.sum())} elements are wrong; {at} is "
                f"{got[at]:.9g}, not {wanted[at]:.9g} within {tolerance[at]:.3g}"
            )


def check_contract(path, function, runs):
    """Judges each (label, inputs) on each instruction set, with and without the passes."""
    models = {
        f"WICK_CPU={isa}, optimize={optimize}": load(path, isa, threads=2, optimize=optimize)
        for isa, optimize in itertools.product(float_isas(), (True, False))
    }
    for label, inputs in runs:
        expected = list(expectation(function, inputs))
        for way, model in models.items():
            assert_kept(model.run(*inputs), expected, f"on {label} ({way})")
