"""Compares the outputs of an operator's calls with eager's."""

import collections
from fnmatch import fnmatchcase

import pytest
import torch
from torch.testing._comparison import default_tolerances
from torch.utils._pytree import tree_leaves, tree_map_only

import exceptions
import wick
from conformance.overloads import overload
from conformance.tolerances import tolerances
from conformance.values import widen
from harness import channels_last, float_isas, name_of


def listed(text, patterns):
    return next((pattern for pattern in patterns if fnmatchcase(text, pattern)), None)


def on_tensors(function, arguments):
    return tree_map_only(torch.Tensor, function, arguments)


def tensors(arguments):
    return [x for x in tree_leaves(arguments) if torch.is_tensor(x)]


def describe(arguments):
    brief = on_tensors(lambda x: f"{name_of(x.dtype)}{list(x.shape)}", arguments)
    return ", ".join(f"{name}={value}" for name, value in brief.items()).replace("'", "")


class Replay:
    """Compares calls of one operator, and gathers the faults."""

    def __init__(self, name):
        self.name, self.overload = name, overload(name)
        self.faults, self.counts = collections.defaultdict(list), collections.Counter()

    def fault(self, kind, arguments, detail):
        detail = " ".join(str(detail).split())[:300]
        self.faults[kind].append(f"{self.info.formatted_name}({describe(arguments)}): {detail}")

    def difference(self, actual, expected, arguments):
        if len(actual) != len(expected):
            return f"{len(actual)} outputs instead of {len(expected)}"
        if listed(self.name, exceptions.ANY_VALUES):
            actual, expected = on_tensors(torch.zeros_like, (actual, expected))
        if listed(self.name, exceptions.ANY_OF_TIES) and actual[1].shape == expected[1].shape:
            actual, expected = (
                [values, self.picked(arguments, indices)] for values, indices in (actual, expected)
            )
        if overflows := exceptions.EAGER_OVERFLOWS.get(self.name):
            mask = overflows(**arguments)
            actual, expected = on_tensors(lambda x: x.masked_fill(mask, 0), (actual, expected))
        for index, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
            if index > 0 and self.is_left_open(wanted):
                continue
            if not torch.is_tensor(wanted):
                got, wanted = torch.tensor(got), torch.tensor(wanted)
            if got.dtype == wanted.dtype != torch.complex32 and torch.equal(got, wanted):
                continue
            rtol, atol = tolerances(self.info, self.dtype, wanted.dtype)
            try:
                torch.testing.assert_close(got, wanted, rtol=rtol, atol=atol, equal_nan=True)
            except AssertionError as error:
                return f"output {index}: {error}"
        return None

    def is_left_open(self, extra_output):
        if listed(self.name, exceptions.EMPTY_UNLESS_ASKED):
            return extra_output.numel() == 0
        return listed(self.name, exceptions.FIRST_OUTPUT_ONLY)

    @staticmethod
    def picked(arguments, indices):
        x, dim = arguments["self"], arguments["dim"]
        indices = indices if indices.dim() == x.dim() else indices.unsqueeze(dim)
        assert (indices.sort(dim).values.reshape(indices.shape or 1).diff(dim=dim) != 0).all()
        return x.gather(dim, indices)

    def matches_float64(self, actual, expected, arguments):
        wide = widen(arguments)
        exact = [x.to(y.dtype) for x, y in zip(self.overload.eager(wide), expected, strict=True)]
        return not self.difference(actual, exact, arguments)

    def is_within_rounding_of_its_terms(self, actual, arguments):
        if self.dtype != torch.float32 or not listed(self.name, exceptions.TERMS_CANCEL):
            return False
        (exact,) = self.overload.eager(widen(arguments))
        (terms,) = self.overload.eager(on_tensors(torch.abs, widen(arguments)))
        rtol, _ = default_tolerances(torch.float32)
        (got,) = actual
        return got.shape == exact.shape and ((got - exact).abs() <= rtol * terms).all()

    def may_refuse(self, arguments, expected, message):
        is_complex = any(x.is_complex() for x in tensors([arguments, expected]))
        if is_complex and not listed(self.name, exceptions.TAKES_COMPLEX):
            return "complex"
        if self.dtype not in self.info.supported_dtypes("cpu") and "does not take" in message:
            return "dtype"  # the entry does not list it, but eager lets an empty tensor through
        return listed(message, exceptions.REFUSED) and "listed refusal"

    def compare(self, arguments, expected, how=""):
        dtypes = [x.dtype if torch.is_tensor(x) else None for x in expected]
        kind = f"{name_of(self.dtype)}{how}"
        try:
            actual = self.overload.wick(arguments, dtypes)
        except wick.Error as error:
            if excuse := self.may_refuse(arguments, expected, str(error)):
                self.counts[excuse] += 1
            else:
                self.fault(f"{kind}: refused", arguments, error)
            return
        if not (difference := self.difference(actual, expected, arguments)):
            self.counts["equal"] += 1
        elif self.is_within_rounding_of_its_terms(actual, arguments):
            self.counts["within the rounding of its terms"] += 1
        elif not self.matches_float64(actual, expected, arguments):
            self.fault(f"{kind}: wrong", arguments, difference)
        elif listed(self.name, exceptions.EAGER_ROUNDS):
            self.counts["equal to float64"] += 1
        else:
            self.fault(f"{kind}: equal only to eager in float64", arguments, difference)

    def expect_refusal(self, arguments, cause):
        try:
            self.overload.wick(arguments, arguments.get("dtype"))
        except wick.Error:
            self.counts["both refuse"] += 1
            return
        if listed(f"{self.name}: {cause}", exceptions.ACCEPTED):
            self.counts["listed acceptance"] += 1
        else:
            self.fault(f"{name_of(self.dtype)}: taken, but PyTorch refuses", arguments, cause)

    def check(self, info, dtype, arguments, monkeypatch):
        self.info, self.dtype = info, dtype
        reads_memory = listed(self.name, exceptions.READS_MEMORY)
        if reads_memory:
            dense = torch.contiguous_format
            arguments = on_tensors(lambda x: x.clone(memory_format=dense), arguments)
        try:
            expected = self.overload.eager(arguments)
        except (RuntimeError, IndexError, ValueError, TypeError) as cause:
            self.expect_refusal(arguments, cause)
            return
        self.compare(arguments, expected)
        if not reads_memory and any(x.dim() > 2 for x in tensors(arguments)):
            moved = on_tensors(lambda x: channels_last(x) if x.dim() > 2 else x, arguments)
            self.compare(moved, expected, ", channels last")
        for isa in float_isas()[:-1] if dtype == torch.float32 else ():
            with monkeypatch.context() as patch:
                patch.setenv("WICK_CPU", isa)
                self.compare(arguments, expected, f", {isa}")

    def finish(self, record_property):
        record_property("calls", dict(self.counts))
        lines = [f"{kind} ({len(found)}): {found[0]}" for kind, found in self.faults.items()]
        if lines:
            pytest.fail("\n".join(lines), pytrace=False)
