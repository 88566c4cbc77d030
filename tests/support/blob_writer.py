"""Writes programs and XNNPACK blobs through ExecuTorch's schema classes, with no export."""

import torch
from executorch.backends.xnnpack.serialization import xnnpack_graph_schema as xnn
from executorch.backends.xnnpack.serialization.xnnpack_graph_serialize import (
    serialize_xnnpack_binary,
)
from executorch.exir import schema
from executorch.exir._serialize._program import (
    PTEFile,
    deserialize_pte_binary,
    serialize_pte_binary,
)

from bench.operators.writer import Writer
from harness import compare, steps

DATATYPES = {torch.float32: 1, torch.float16: 2, torch.bfloat16: 14}


def program(writer, instruction, outputs, operators=(), blob=None, backend="XnnpackBackend"):
    reference = schema.BackendDelegateDataReference(schema.DataLocation.INLINE, 0)
    plan = schema.ExecutionPlan(
        "forward",
        schema.ContainerMetadata("", ""),
        writer.values,
        writer.input_ids,
        outputs,
        [schema.Chain([], [], [schema.Instruction(instruction)], None)],
        list(operators),
        [schema.BackendDelegate(backend, reference, [])] if blob else [],
        [0, writer.planned_bytes],
    )
    blobs = [schema.BackendDelegateInlineData(blob)] if blob else []
    whole = schema.Program(0, [plan], writer.buffers, blobs, [], schema.SubsegmentOffsets(0, []))
    return bytes(serialize_pte_binary(PTEFile(whole)))


def edited(source, edit):
    """The file, after `edit` has changed its first method."""
    whole = deserialize_pte_binary(source)
    edit(whole.program.execution_plan[0])
    return bytes(serialize_pte_binary(whole))


class Blob:
    """An XNNPACK graph. Its methods each add a value, and give its id."""

    def __init__(self):
        self.graph = xnn.XNNGraph("0", [], [], 0, [], [], [xnn.ConstantDataOffset(0, 0)])
        self.writer, self.data = Writer(99), bytearray()
        self.arguments, self.output_ids, self.expected = [], [], []

    def value(self, x, flags=0, constant=0):
        # The exporter declares indices as float32 too.
        datatype, index = xnn.XNNDatatype(DATATYPES.get(x.dtype, 1)), len(self.graph.xvalues)
        external = len(self.arguments) - 1 if flags else 2**32 - 1
        value = xnn.XNNTensorValue(datatype, x.dim(), [*x.shape], constant, external, flags, index)
        self.graph.xvalues.append(xnn.XValue(value))
        return index

    def input(self, x):
        self.arguments.append(self.writer.argument(x))
        return self.value(x, flags=1)

    def output(self, expected):
        self.expected.append(expected.contiguous())
        self.output_ids.append(self.writer.tensor(self.expected[-1]))
        self.arguments.append(self.output_ids[-1])
        return self.value(expected, flags=2)

    def constant(self, x):
        self.graph.constant_data.append(xnn.ConstantDataOffset(len(self.data), x.nbytes))
        self.data += x.view(torch.uint8).numpy().tobytes()
        return self.value(x, constant=len(self.graph.constant_data) - 1)

    def node(self, kind, *fields, flags=0):
        self.graph.xnodes.append(xnn.XNode(getattr(xnn, f"XNN{kind}")(*fields, flags), 0))

    def write(self):
        blob = serialize_xnnpack_binary(self.graph, self.data)
        call = schema.DelegateCall(0, self.arguments)
        return program(self.writer, call, self.output_ids, blob=blob)

    def check(self):
        source = self.write()
        compare(source, [(self.writer.inputs, self.expected)])
        return steps(source, *self.writer.inputs)
