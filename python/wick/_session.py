"""One stream of runs on a model's weights."""

from collections.abc import Mapping, Sequence
from threading import Event
from typing import Any, Self, TypeAlias

from wick import _core
from wick._core import Error
from wick._turns import Turn
from wick._values import Method, to_buffers, to_input, to_inputs, with_buffers

Axes: TypeAlias = list[tuple[int, ...]]


class Session:
    """What `Model.session` returns. It has state of its own, and threads take turns on it."""

    def __init__(self, handle: _core.Session, methods: Mapping[str, Method]) -> None:
        self._handle: _core.Session | None = handle
        self._methods = methods
        self._turn = Turn()

    def run(
        self,
        *inputs: object,
        method: str = "forward",
        seed: int | None = None,
        cancel: Event | None = None,
        out: Sequence[object] = (),
    ) -> list[Any]:
        """As `Model.run`, with None in the place of each held input."""
        converted, buffers = to_inputs(inputs, self._methods.get(method)), to_buffers(out)
        with self._turn:
            return with_buffers(self._open().run(method, converted, seed, cancel, buffers), out)

    def state(self, name: str, method: str = "forward") -> Any:
        """A copy of the mutable buffer that has this name."""
        with self._turn:
            return self._open().state(method, name)

    def set_state(self, name: str, value: object, method: str = "forward") -> None:
        """Copies an array of the buffer's dtype and shape into it."""
        converted = to_input(value, 0, None)
        with self._turn:
            self._open().set_state(method, name, converted)

    def dynamic_axes(self, method: str = "forward") -> tuple[Axes, Axes]:
        """For each input, and then for each output, the axes that may be below their bounds."""
        found = self._methods.get(method, Method((), ()))
        count = len(found.inputs)
        with self._turn:
            masks = self._open().dynamic_sizes(method, count, len(found.outputs))
        axes = [tuple(d for d in range(mask.bit_length()) if mask >> d & 1) for mask in masks]
        return axes[:count], axes[count:]

    def hold(self, index: int, value: object, method: str = "forward") -> None:
        """Keeps a copy of a tensor input for the coming runs, or with None releases it.

        What depends only on held inputs is computed once.
        """
        wanted = self._methods.get(method, Method((), ())).inputs
        if index < 0:
            raise Error(f"{method} has no input {index} that is a tensor")
        # The runtime words the other refusals.
        converted = to_input(value, index, wanted[index]) if index < len(wanted) else None
        with self._turn:
            self._open().hold(method, index, converted)

    def reset(self) -> None:
        """Returns the mutable buffers to their first values. Held inputs stay."""
        with self._turn:
            self._open().reset()

    def close(self) -> None:
        """Frees the session's memory and threads now."""
        with self._turn:
            self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> _core.Session:
        if self._handle is None:
            raise Error("the session is closed")
        return self._handle
