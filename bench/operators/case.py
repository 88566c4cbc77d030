"""What a case is. Its tensors are described here, and made only when it runs."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

F32, F64, F16, BF16 = torch.float32, torch.float64, torch.float16, torch.bfloat16
I64, I32, I8, U8 = torch.int64, torch.int32, torch.int8, torch.uint8
BOOL, C64 = torch.bool, torch.complex64
HALVES = [F16, BF16]
FLOATS = [F32, F64, *HALVES]
INTEGERS = [I64, I32, U8]
NUMBERS = [*FLOATS, *INTEGERS]
ALL = [*NUMBERS, BOOL]
WIDTHS = [F32, I64, U8]  # enough for an operator that only moves elements

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Data:
    """A tensor of uniform random values, in [-2, 2) or, for integers, [0, 100) by default."""

    shape: Shape
    dtype: torch.dtype = F32
    bounds: tuple[float, float] | None = None
    layout: str = ""  # channels-last or transposed, if it is not contiguous
    make: Callable[[torch.Tensor], torch.Tensor] | None = None  # rearranges the random values

    def to(self, dtype: torch.dtype) -> "Data":
        return replace(self, dtype=dtype)

    def within(self, low: float, high: float) -> "Data":
        return replace(self, bounds=(low, high))

    def then(self, make: Callable[[torch.Tensor], torch.Tensor]) -> "Data":
        return replace(self, make=make)

    def indices(self, count: int) -> "Data":
        return self.to(I64).within(0, count)

    @property
    def channels_last(self) -> "Data":
        return replace(self, layout="channels-last")

    @property
    def transposed(self) -> "Data":
        return replace(self, layout="transposed")

    @property
    def both_layouts(self) -> list["Data"]:
        return [self, self.channels_last if len(self.shape) > 3 else self.transposed]

    def __repr__(self) -> str:
        sizes = "x".join(map(str, self.shape))
        return f"{describe(self.dtype)}[{sizes}]{self.layout and ':'}{self.layout}"


def data(*shape: int) -> Data:
    return Data(shape)


def ascending(x: torch.Tensor) -> torch.Tensor:
    return x.sort().values


def distinct(x: torch.Tensor) -> torch.Tensor:
    """For operators that may break ties in any way, and for indices that must not repeat."""
    return torch.randperm(x.numel()).reshape(x.shape).to(x.dtype)


@functools.lru_cache(maxsize=32)
def tensor(described: Data, seed: int) -> torch.Tensor:
    torch.manual_seed(seed)
    dtype, shape = described.dtype, described.shape
    if dtype.is_floating_point or dtype.is_complex:
        x = torch.empty(shape, dtype=dtype).uniform_(*described.bounds or (-2, 2))
    else:
        low, high = described.bounds or (0, 2 if dtype == BOOL else 100)
        x = torch.randint(math.ceil(low), math.ceil(high), shape, dtype=dtype)
    if described.make:
        x = described.make(x).contiguous()
    if described.layout == "channels-last":
        return x.movedim(1, -1).contiguous().movedim(-1, 1)
    return x.mT.contiguous().mT if described.layout else x


def describe(value: object) -> str:
    return repr(value).replace("torch.", "").replace(" ", "").replace("'", "")


@dataclass(frozen=True)
class Size:
    """The shapes that most cases use, with about a thousand elements or about a million."""

    name: str
    side: int  # of the matrix
    cube: Data
    signal: Data
    image: Data
    photo: Data
    volume: Data

    @property
    def count(self) -> int:
        return self.side**2

    @property
    def matrix(self) -> Data:
        return data(self.side, self.side)

    @property
    def row(self) -> Data:
        return data(self.side)

    def axes(self) -> list[tuple[Data, int]]:
        """Inner, middle and outer axes, short ones, and those of channels-last data."""
        return [
            (self.matrix, 1),
            *((self.cube, axis) for axis in (2, 1, 0)),
            (data(self.count // 2, 2), 1),
            (data(self.count // 3, 3), 0),
            (self.photo, 1),
            (self.image.channels_last, 1),
            (self.image.channels_last, 3),
        ]

    def main_axes(self) -> list[tuple[Data, int]]:
        return [(self.cube, 2), (self.cube, 1), (self.cube, 0), (data(self.count // 3, 3), 1)]


SMALL = Size(
    name="small",
    side=32,
    cube=data(8, 8, 16),
    signal=data(1, 16, 64),
    image=data(1, 16, 8, 8),
    photo=data(1, 3, 18, 18),
    volume=data(1, 4, 4, 8, 8),
)
LARGE = Size(
    name="large",
    side=1024,
    cube=data(64, 128, 128),
    signal=data(1, 64, 16384),
    image=data(1, 64, 128, 128),
    photo=data(1, 3, 576, 576),
    volume=data(1, 16, 16, 64, 64),
)


class Call:
    """An operator and the leading arguments of its schema.

    A bare name such as `add` stands for `aten::add.out`, and `sum.IntList_out` is in `aten` too.
    """

    def __init__(
        self,
        name: str,
        *args: Any,
        dtype: torch.dtype | None = None,  # the output's, for eager, where no argument gives it
        inputs: int = 99,  # the tensors after this many are the model's constants
        eager: Callable[..., Any] | None = None,  # stands in for an operator that ATen lacks
        outputs: int | None = None,  # how many of the results the model returns, if not all
        levels: int = 0,  # how far rounding may move an integer result
        is_random: bool = False,
    ) -> None:
        self.operator = ("" if "::" in name else "aten::") + name
        if "." not in name and name not in ("copy_", "index_put_"):
            self.operator += ".out"
        self.args, self.dtype, self.inputs, self.eager = args, dtype, inputs, eager
        self.outputs, self.levels, self.is_random = outputs, levels, is_random

    @property
    def is_16_bit(self) -> bool:
        leaves = tree_leaves([self.args, self.dtype])
        return any((x.dtype if isinstance(x, Data) else x) in HALVES for x in leaves)

    def __str__(self) -> str:
        words = [self.operator.removeprefix("aten::").removesuffix(".out")]
        words += map(describe, self.args)
        words += [f"to {describe(self.dtype)}"] if self.dtype else []
        words += ["constant"] * (self.inputs == 1) + ["first-output"] * (self.outputs == 1)
        return " ".join(words)


Calls = Iterator[Call]


@dataclass(frozen=True)
class Case:
    family: str
    size: str
    call: Call

    def __str__(self) -> str:
        return f"{self.family} {self.size} {self.call}"
