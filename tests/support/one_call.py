"""Programs of one operator call, written directly: the exporter decomposes or refuses many."""

import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

import wick
from bench.operators.writer import Writer
from harness import compare


def positional(op, args, kwargs):
    """Every argument but the outputs, with defaults filled in."""
    rest = [each for each in op._schema.arguments[len(args) :] if not each.is_out]
    return [*args, *(kwargs.get(each.name, each.default_value) for each in rest)]


def add_call(writer, op, args, outputs, kept=None):
    is_list = any("List" in str(each.type) for each in op._schema.arguments if each.is_out)
    writer.call(op.name(), args, outputs, kept, is_list)


def write(op, args, outputs, kwargs=None, input_limit=99):
    """Returns a .pte that calls an out overload, such as aten.tril.out, and its inputs."""
    writer = Writer(input_limit)
    add_call(writer, op, positional(op, args, kwargs or {}), outputs)
    return writer.serialize(), writer.inputs


def check_result(op, args, kwargs, expected, input_limit=99, **tolerances):
    source, inputs = write(op, args, expected, kwargs, input_limit)
    try:
        compare(source, [(inputs, expected)], **tolerances)
    except (AssertionError, wick.Error) as error:
        brief = tree_map_only(torch.Tensor, lambda x: (x.dtype, x.shape, x.stride()), tuple(args))
        error.add_note(f"in {op}{brief} {kwargs}")
        raise


def check_call(op, *args, tolerances=None, input_limit=99, **kwargs):
    """Compares one call with eager."""
    expected = op.overloadpacket(*args, **kwargs)
    check_result(op, args, kwargs, expected, input_limit, **(tolerances or {}))


def check_exact(op, *args, **kwargs):
    check_call(op, *args, tolerances={"rtol": 0, "atol": 0}, **kwargs)


def check_refused(op, *args, match, like=None, **kwargs):
    """Checks that Wick gives the cause. `like` is the declared output; by default the input."""
    like = tree_leaves(args)[0] if like is None else like
    outputs = [like] * len(op._schema.returns) if torch.is_tensor(like) else like
    source, inputs = write(op, args, outputs, kwargs)
    for optimize in (False, True):
        with pytest.raises(wick.Error, match=match):
            wick.load(source, optimize=optimize).run(*inputs)


def check_both_refuse(op, *args, match, like=None, **kwargs):
    with pytest.raises((RuntimeError, IndexError, ValueError)):
        op.overloadpacket(*args, **kwargs)
    check_refused(op, *args, match=match, like=like, **kwargs)


def eager_allows(op, *args, **kwargs):
    try:
        op.overloadpacket(*args, **kwargs)
    except RuntimeError:
        return False
    return True
