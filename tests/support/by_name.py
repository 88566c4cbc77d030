"""Calls an out overload through wick.call, and compares it with eager."""

import pytest
import torch
from torch.utils._pytree import tree_leaves

import wick
from harness import assert_close, to_torch

EXACT = {"rtol": 0, "atol": 0}


def call(op, *args, **options):
    """`args` are the leading ones, and the schema's defaults follow."""
    rest = [each.default_value for each in op._schema.arguments[len(args) :] if not each.is_out]
    outputs = [to_torch(x) for x in wick.call(op.name(), *args, *rest, **options)]
    return outputs[0] if len(outputs) == 1 else outputs


def expect(op, args, expected, **tolerances):
    assert_close(tree_leaves(call(op, *args)), expected, f"of {op}", **tolerances)


def agree(op, *args, **tolerances):
    expect(op, args, op.overloadpacket(*args), **tolerances)


def agree_wide(op, *args, **tolerances):
    """Compares with eager's answer in double precision, rounded to the dtype that eager gives."""
    wide = [
        x.to(torch.promote_types(x.dtype, torch.float64)) if torch.is_tensor(x) else x for x in args
    ]
    expect(op, args, op.overloadpacket(*wide).to(op.overloadpacket(*args).dtype), **tolerances)


def refuse(op, *args, match, **options):
    with pytest.raises(wick.Error, match=match):
        call(op, *args, **options)
