"""Times one case in Wick and in PyTorch eager, on one thread, and checks Wick's answer.

Wick runs a file of that one call, loaded as any model is, so its passes and packed weights count.
Its results stay in the session's memory, as they would between two steps. The time of a file with
the same inputs and no call is subtracted, which leaves out Python. Where the passes leave no step,
as for `arange`, they are switched off, so that the operator is timed as with dynamic sizes.

Eager's operator is called in a loop by TorchScript's interpreter with its optimizer off, which
leaves out Python too. What remains is dispatch, the kernel and the allocation of the result, and
the allocator is told to keep its pages, as Wick's session does. An operator that ATen lacks is
compared with a Python function, and so only at the large size.

The two take turns, and each one's time is the least of its turns, in CPU time of this thread.
"""

import contextlib
import ctypes
import functools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

import wick
from bench.operators.case import BF16, F16, F64, Call, Data, tensor
from bench.operators.writer import Writer
from conformance.overloads import find
from conformance.values import widen
from wick._core import Session
from wick._values import dtype_code, to_torch

Loop = Callable[[int], Any]  # makes a call so many times

TURN_SECONDS = 4e-4  # long enough to hide the clock's cost and the start of a loop
CASE_SECONDS = 0.05  # after which a case takes only the fewest turns
FEWEST_TURNS, MOST_TURNS = 3, 8
LEAST_SECONDS = 2e-8  # the noise of the subtraction
TOLERANCES = {F64: 1e-9, F16: 1e-2, BF16: 5e-2}  # shares of an element plus the mean magnitude


@dataclass(frozen=True)
class Timing:
    wick: float  # seconds
    eager: float
    steps: list[str]

    @property
    def ratio(self) -> float:
        return self.wick / self.eager


class WrongAnswer(Exception):
    pass


def keep_freed_memory() -> None:
    """Otherwise glibc returns each large result to the system, and eager pays for page faults."""
    trim_threshold, mmap_threshold = -1, -3
    with contextlib.suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _parameters(call: Call) -> list[Any]:
    return [each for each in find(call.operator)._schema.arguments if not each.is_out]


def _arguments(call: Call) -> list[Any]:
    leaves, structure = tree_flatten(list(call.args))
    made = [tensor(x, seed) if isinstance(x, Data) else x for seed, x in enumerate(leaves)]
    args: list[Any] = tree_unflatten(made, structure)
    if call.operator.endswith("_"):
        args[0] = args[0].clone()  # other cases share the tensor
    if call.eager:
        return args
    return args + [each.default_value for each in _parameters(call)[len(args) :]]


def _eager_loop(call: Call, args: list[Any]) -> Loop:
    if function := call.eager:
        return lambda count: [function(*args) for _ in range(count)][-1]
    declared, passed = ["count: int"], []
    values: list[Any] = []
    for parameter, value in zip(_parameters(call), args, strict=True):
        if value is None or isinstance(value, torch.dtype):
            text = str(value and dtype_code(value))
        else:
            text = f"arg{len(values)}"
            kind = parameter.type.annotation_str if isinstance(value, list) else None
            declared.append(f"{text}: {kind or type(value).__name__}")
            values.append(value)
        passed.append(f"{parameter.name}={text}" if parameter.kwarg_only else text)
    if call.dtype:
        passed.append(f"dtype={dtype_code(call.dtype)}")
    name = call.operator.partition(".")[0].replace("::", ".")
    loop = _compile(", ".join(declared), f"torch.ops.{name}({', '.join(passed)})")
    return lambda count: loop(count, *values)


@functools.cache
def _compile(parameters: str, expression: str) -> Any:
    return torch.jit.CompilationUnit(
        f"def loop({parameters}):\n"
        f"  result = {expression}\n"
        f"  for _ in range(count - 1):\n"
        f"    result = {expression}\n"
        f"  return result\n"
    ).loop


def _write(call: Call, args: list[Any], results: Any) -> tuple[bytes, list[torch.Tensor]]:
    writer = Writer(call.inputs)
    if call.operator.endswith("_"):
        ids = [writer.argument(value) for value in args]
        writer.instruction(call.operator, [*ids, ids[0]])
        writer.output_ids = ids[:1]
    else:
        writer.call(call.operator, args, results, call.outputs, isinstance(results, list))
    return writer.serialize(), writer.inputs


def _write_idle(inputs: list[torch.Tensor], outputs: list[torch.Tensor]) -> bytes:
    writer = Writer(len(inputs))
    for x in inputs:
        writer.argument(x)
    writer.output_ids = [
        writer.tensor(x.new_zeros([1] * x.dim()), is_constant=True) for x in outputs
    ]
    return writer.serialize()


def _to_inputs(tensors: list[torch.Tensor]) -> tuple[object, ...]:
    """As arrays, since a DLPack capsule serves one run."""
    views = [x.view(torch.int16) if x.dtype == BF16 else x for x in tensors]
    return tuple(
        (view.numpy(), dtype_code(x.dtype)) for view, x in zip(views, tensors, strict=True)
    )


def _wick_loop(model: wick.Model, inputs: tuple[object, ...]) -> Loop:
    nowhere = bytearray()  # an output is copied only as far as its array reaches
    run = Session(model._program, 1, lambda *_: nowhere).run

    def loop(count: int) -> None:
        for _ in range(count):
            run("forward", inputs)

    return loop


def _is_close(ours: torch.Tensor, theirs: torch.Tensor, levels: int) -> bool:
    if torch.equal(ours, theirs.to(ours.dtype)):
        return True
    if not (ours.is_floating_point() or ours.is_complex()):
        return int((ours.long() - theirs.long()).abs().max()) <= levels
    share = TOLERANCES.get(ours.dtype, 1e-4)
    typical = float(theirs.abs().nan_to_num(0, 0).mean(dtype=F64))
    return torch.allclose(ours, theirs.to(ours.dtype), share, share * typical, equal_nan=True)


def _is_drawn_alike(ours: torch.Tensor, theirs: torch.Tensor) -> bool:
    """Kolmogorov and Smirnov's test, at a level that chance does not reach."""
    a, b = (x.flatten()[:: x.numel() // 20000 + 1].double().sort().values for x in (ours, theirs))
    gaps = torch.searchsorted(a, b, right=True) - torch.searchsorted(b, b, right=True)
    return int(gaps.abs().max()) <= 5 * math.sqrt(len(a))


def check(call: Call, args: list[Any], answers: list[Any], expected: list[Any]) -> None:
    for index, (ours, theirs) in enumerate(zip(answers, expected, strict=True)):
        if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
            raise WrongAnswer(f"output {index} is {ours.dtype} of {list(ours.shape)}")
        if call.is_random:
            is_right = _is_drawn_alike(ours, theirs)
        else:  # in a long sum, eager may be the one that is off
            is_right = _is_close(ours, theirs, call.levels) or _is_close(
                ours, tree_leaves(_eager_loop(call, widen(args))(1))[index], call.levels
            )
        if not is_right:
            raise WrongAnswer(f"output {index} differs from eager's")


def _seconds(loop: Loop, count: int) -> float:
    start = time.thread_time()
    loop(count)
    return (time.thread_time() - start) / count


def _least_seconds(loops: list[Loop]) -> list[float]:
    end = time.thread_time() + CASE_SECONDS
    least = [_seconds(loop, 1) for loop in loops]
    for turn in range(1, MOST_TURNS):
        if turn >= FEWEST_TURNS and time.thread_time() > end:
            break
        for i, loop in enumerate(loops):
            count = math.ceil(TURN_SECONDS / max(least[i], LEAST_SECONDS))
            least[i] = min(least[i], _seconds(loop, count))
    return least


def measure(call: Call) -> Timing:
    """Raises WrongAnswer, or wick.Error if Wick refuses the call."""
    with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
        args = _arguments(call)
        eager = _eager_loop(call, args)
        results = _eager_loop(call, _arguments(call))(1)
        expected = tree_leaves(results)[: call.outputs]
        source, tensors = _write(call, args, results)
        inputs = _to_inputs(tensors)
        for optimize in (True, False):
            model = wick.load(source, threads=1, optimize=optimize)
            if steps := model._program.steps("forward", inputs):
                break
        check(call, args, [to_torch(x) for x in model.run(*tensors)], expected)
        idle = wick.load(_write_idle(tensors, expected), threads=1)
        loops = [_wick_loop(model, inputs), _wick_loop(idle, inputs), eager]
        ours, overhead, theirs = _least_seconds(loops)
    return Timing(max(ours - overhead, LEAST_SECONDS), theirs, steps)
