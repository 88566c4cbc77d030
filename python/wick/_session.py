"""One stream of runs on a model's weights."""

from collections.abc import Callable, Mapping, Sequence
from threading import Event
from typing import Any, Self

from wick import _core
from wick._core import Error
from wick._turns import Turn
from wick._values import Info, to_input


class Session:
    """What `Model.session` returns. It has state of its own, and threads take turns on it."""

    def __init__(
        self,
        handle: _core.Session,
        inputs: Mapping[str, Sequence[Info]],
        convert: Callable[[tuple[object, ...], str], tuple[object, ...]],
    ) -> None:
        self._handle: _core.Session | None = handle
        self._inputs, self._convert = inputs, convert
        self._turn = Turn()

    def run(
        self,
        *inputs: object,
        method: str = "forward",
        seed: int | None = None,
        cancel: Event | None = None,
    ) -> list[Any]:
        """As `Model.run`, with None in the place of each held input."""
        converted = self._convert(inputs, method)
        with self._turn:
            return self._open().run(method, converted, seed, cancel)

    def hold(self, index: int, value: object, method: str = "forward") -> None:
        """Keeps a copy of a tensor input for the coming runs, or with None releases it.

        What depends only on held inputs is computed once.
        """
        wanted = self._inputs.get(method, ())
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
