"""Programs of one operator call, written directly: the exporter decomposes or refuses many."""

import pytest
import torch
from executorch.exir import schema
from executorch.exir._serialize._program import PTEFile, serialize_pte_binary
from torch.utils._pytree import tree_leaves, tree_map_only

import wick
from harness import compare

SCALARS = {bool: schema.Bool, int: schema.Int, float: schema.Double, str: schema.String}
NUMBER_LISTS = {bool: schema.BoolList, float: schema.DoubleList}
DTYPE_CODES = {name: code for code, name in enumerate(wick._core.DTYPE_NAMES)}


def _dtype_code(dtype):
    return DTYPE_CODES[str(dtype).removeprefix("torch.")]


class Writer:
    """A program of one method. Tensors past the first `input_limit` become constants."""

    def __init__(self, input_limit=99):
        self.input_limit = input_limit
        self.values, self.buffers, self.planned_bytes = [], [schema.Buffer(b"")], 0
        self.inputs, self.input_ids = [], []
        self.operators, self.instructions, self.output_ids = [], [], []

    def append(self, value):
        self.values.append(schema.EValue(value))
        return len(self.values) - 1

    def tensor(self, x, is_constant=False):
        order = sorted(range(x.dim()), key=lambda d: -x.stride(d))
        place, buffer = schema.AllocationDetails(1, self.planned_bytes, 0), 0
        if is_constant:
            dense = (
                x.detach().permute(order).reshape(-1).clone(memory_format=torch.contiguous_format)
            )
            place, buffer = None, len(self.buffers)
            self.buffers.append(schema.Buffer(dense.view(torch.uint8).numpy().tobytes()))
        self.planned_bytes += (x.nbytes // 16 + 1) * 16
        return self.append(
            schema.Tensor(_dtype_code(x.dtype), 0, list(x.shape), order, False, 0, buffer, place, 0)
        )

    def argument(self, value):
        if torch.is_tensor(value):
            if len(self.inputs) >= self.input_limit and value.numel() > 0:
                return self.tensor(value, is_constant=True)
            self.inputs.append(value)
            self.input_ids.append(self.tensor(value))
            return self.input_ids[-1]
        if isinstance(value, list | tuple):
            if value and type(value[0]) in NUMBER_LISTS:
                return self.append(NUMBER_LISTS[type(value[0])](list(value)))
            items = [-1 if item is None else self.argument(item) for item in value]
            kind = schema.TensorList if any(map(torch.is_tensor, value)) else schema.IntList
            return self.append((schema.OptionalTensorList if -1 in items else kind)(items))
        if isinstance(value, torch.dtype):
            value = _dtype_code(value)
        if value is None or isinstance(value, torch.memory_format):
            return self.append(schema.Null())
        return self.append(SCALARS[type(value)](value))

    def call(self, op, args, outputs, kept=None):
        """The first `kept` of its outputs, or all, become the method's."""
        ids = [self.argument(value) for value in args]
        outs = [self.tensor(x) for x in tree_leaves(outputs)]
        is_list = any("List" in str(each.type) for each in op._schema.arguments if each.is_out)
        is_alone = len(outs) == 1 and not is_list
        returned = outs[0] if is_alone else self.append(schema.TensorList(outs))
        ids += [returned] if is_list else outs
        self.instructions.append(
            schema.Instruction(schema.KernelCall(len(self.operators), [*ids, returned]))
        )
        self.operators.append(schema.Operator(op._schema.name, op._schema.overload_name))
        self.output_ids += outs[:kept]

    def serialize(self):
        plan = schema.ExecutionPlan(
            name="forward",
            container_meta_type=schema.ContainerMetadata("", ""),
            values=self.values,
            inputs=self.input_ids,
            outputs=self.output_ids,
            chains=[schema.Chain([], [], self.instructions, None)],
            operators=self.operators,
            delegates=[],
            non_const_buffer_sizes=[0, self.planned_bytes],
        )
        program = schema.Program(0, [plan], self.buffers, [], [], schema.SubsegmentOffsets(0, []))
        return bytes(serialize_pte_binary(PTEFile(program)))


def _positional(op, args, kwargs):
    """Every argument but the outputs, with defaults filled in."""
    rest = [each for each in op._schema.arguments[len(args) :] if not each.is_out]
    return [*args, *(kwargs.get(each.name, each.default_value) for each in rest)]


def write(op, args, outputs, kwargs=None, input_limit=99):
    """Returns a .pte that calls an out overload, such as aten.tril.out, and its inputs."""
    writer = Writer(input_limit)
    writer.call(op, _positional(op, args, kwargs or {}), outputs)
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
