"""Writes a .pte of operator calls directly: the exporter is slow, and decomposes many."""

from typing import Any

import torch
from executorch.exir import schema
from executorch.exir._serialize._program import PTEFile, serialize_pte_binary
from torch.utils._pytree import tree_leaves

from wick._values import dtype_code

SCALARS = {bool: schema.Bool, int: schema.Int, float: schema.Double, str: schema.String}
NUMBER_LISTS = {bool: schema.BoolList, float: schema.DoubleList}


class Writer:
    """A program of one method. Tensors past the first `input_limit` become constants."""

    def __init__(self, input_limit: int = 99) -> None:
        self.input_limit = input_limit
        self.values: list[Any] = []
        self.buffers, self.planned_bytes = [schema.Buffer(b"")], 0
        self.inputs: list[torch.Tensor] = []
        self.input_ids: list[int] = []
        self.output_ids: list[int] = []
        self.operators: list[Any] = []
        self.instructions: list[Any] = []

    def append(self, value: Any) -> int:
        self.values.append(schema.EValue(value))
        return len(self.values) - 1

    def tensor(self, x: torch.Tensor, is_constant: bool = False) -> int:
        order = sorted(range(x.dim()), key=lambda d: -x.stride()[d])
        place, buffer = schema.AllocationDetails(1, self.planned_bytes, 0), 0
        if is_constant:
            dense = (
                x.detach().permute(order).reshape(-1).clone(memory_format=torch.contiguous_format)
            )
            place, buffer = None, len(self.buffers)
            self.buffers.append(schema.Buffer(dense.view(torch.uint8).numpy().tobytes()))
        self.planned_bytes += (x.nbytes // 16 + 1) * 16
        return self.append(
            schema.Tensor(dtype_code(x.dtype), 0, list(x.shape), order, False, 0, buffer, place, 0)
        )

    def argument(self, value: Any) -> int:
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
            value = dtype_code(value)
        if value is None or isinstance(value, torch.memory_format):
            return self.append(schema.Null())
        return self.append(SCALARS[type(value)](value))

    def instruction(self, name: str, ids: list[int]) -> None:
        """Calls an operator, such as aten::add.out, on these values."""
        self.instructions.append(schema.Instruction(schema.KernelCall(len(self.operators), ids)))
        self.operators.append(schema.Operator(*name.partition(".")[::2]))

    def call(
        self,
        name: str,
        args: list[Any],
        outputs: Any,
        kept: int | None = None,
        is_list: bool = False,
    ) -> None:
        """The first `kept` outputs, or all, become the method's. `is_list` passes them as one."""
        ids = [self.argument(value) for value in args]
        outs = [self.tensor(x) for x in tree_leaves(outputs)]
        is_alone = len(outs) == 1 and not is_list
        returned = outs[0] if is_alone else self.append(schema.TensorList(outs))
        self.instruction(name, [*ids, *([returned] if is_list else outs), returned])
        self.output_ids += outs[:kept]

    def serialize(self) -> bytes:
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
