"""Wick's operators as PyTorch's schemas describe them, to call both with the same arguments."""

import functools
from dataclasses import dataclass
from typing import Any, TypeAlias

import executorch.exir.passes.dim_order_ops_registry  # noqa: F401  # defines those operators
import torch
from torch.utils._pytree import tree_leaves

import wick
from wick._values import to_torch

Arguments: TypeAlias = dict[str, Any]  # by the schema's names

# A file has no such arguments. A dtype among them is that of its output.
OPTIONS = {"dtype", "layout", "device", "pin_memory"}
# Eager never calls these, but their twins take the same arguments.
SIBLINGS = {
    "native_batch_norm_legit": "native_batch_norm",
    "native_batch_norm_legit_no_training": "native_batch_norm",
    "to_dim_order": "to",
    "clone_dim_order": "clone",
}
NUMBERS = {"int": int, "float": int | float, "bool": int, "number": int | float}


def registry() -> list[str]:
    return sorted(name for name, *_ in wick._core.operators())


def find(name: str) -> Any:
    """PyTorch's operator of a name such as aten::add.out."""
    space, _, rest = name.partition("::")
    packet, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, space), packet), overload or "default")


def family(name: str) -> str:
    """What aten::view, aten::view_copy.out and an entry such as view_copy have in common."""
    stem = name.partition("::")[2].partition(".")[0] or name.rpartition(".")[2]
    stem = stem.strip("_").removesuffix("_copy")
    return SIBLINGS.get(stem, stem)


def _parameters(op: Any) -> list[Any]:
    return [each for each in op._schema.arguments if not each.is_out]


def _signature(op: Any) -> list[tuple[str, str]]:
    return [(each.name, str(each.type)) for each in _parameters(op) if each.name not in OPTIONS]


def by_name(op: Any, args: Any, kwargs: Any) -> Arguments:
    return {each.name: x for each, x in zip(op._schema.arguments, args, strict=False)} | dict(
        kwargs
    )


def _fit(kind: str, value: Any) -> Any:
    """Returns the value as a parameter of this kind takes it, or raises TypeError."""
    if value is None and kind.startswith("Optional"):
        return None
    if kind.startswith("Optional"):
        return _fit(kind[len("Optional[") : -1], value)
    if kind.startswith("List") and isinstance(value, list | tuple):
        return [_fit(kind[len("List[") : -1], item) for item in value]
    # A number and a 0-dim tensor stand for each other, so that a sample suits both overloads.
    if kind == "number" and torch.is_tensor(value) and value.dim() == 0:
        value = value.item()
    if kind == "Tensor" and isinstance(value, int | float):
        value = torch.tensor(value)
    if kind == "Tensor" and torch.is_tensor(value) and value.layout == torch.strided:
        return value
    if kind == "int" and isinstance(value, torch.dtype | torch.memory_format | torch.layout):
        return value
    if isinstance(value, str if kind == "str" else NUMBERS.get(kind, ())):
        return value
    raise TypeError


@dataclass(frozen=True)
class Overload:
    """An operator of Wick's, and the twin that returns its outputs instead of writing them."""

    name: str
    op: Any
    twin: Any

    def bind(self, given: Arguments) -> Arguments | None:
        """Completes the arguments of a call in the same family, if this overload takes them."""
        parameters = {each.name: each for each in _parameters(self.op)}
        others = (x for name, x in given.items() if name not in {*parameters, *OPTIONS})
        if any(x is not None and x is not False for x in others):
            return None
        if any(name not in given and not p.has_default_value() for name, p in parameters.items()):
            return None
        try:
            bound = {
                name: _fit(str(each.type), given.get(name, each.default_value))
                for name, each in parameters.items()
            }
        except TypeError:
            return None
        takes_dtype = any(each.name == "dtype" for each in _parameters(self.twin))
        return bound | ({"dtype": given["dtype"]} if takes_dtype and "dtype" in given else {})

    def eager(self, arguments: Arguments) -> list[Any]:
        return tree_leaves(self.twin(**arguments))

    def positional(self, arguments: Arguments) -> list[Any]:
        return [arguments[each.name] for each in _parameters(self.op)]

    def wick(self, arguments: Arguments, dtypes: Any, threads: int = 1) -> list[Any]:
        args = self.positional(arguments)
        return [to_torch(x) for x in wick.call(self.name, *args, dtype=dtypes, threads=threads)]


@functools.cache
def overload(name: str) -> Overload | None:
    """None if PyTorch has no such operator."""
    if name.startswith(("executorch_prim::", "cadence::", "cortex_m::")):
        return None
    try:
        op = find(name)
    except AttributeError:
        return None
    space, _, stem = op._schema.name.partition("::")
    if not stem.endswith("__"):
        stem = stem.removesuffix("_")  # the twin of an update in place makes a copy
    packet = getattr(getattr(torch.ops, space), stem)
    for twin in (getattr(packet, each) for each in packet.overloads()):
        has_outs = any(each.is_out for each in twin._schema.arguments)
        if not has_outs and _signature(twin) == _signature(op):
            return Overload(name, op, twin)
    return None
