"""Tensors that share a session's memory, as ExecuTorch's share a method's."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from wick._core import Session, state_outputs
from wick._values import describe, to_torch


class _StateView(np.ndarray[Any, Any]):
    owner: Session  # whose memory this is


class SharedMemory:
    """What one session has handed out: its state, and the gradients of its training methods."""

    def __init__(self) -> None:
        self._state: dict[str, dict[int, torch.Tensor]] = {}  # by method and output
        self._gradients: dict[str, dict[int, torch.Tensor]] = {}
        self._addresses = range(0)  # spans all views of the state, which is one block

    def view(self, session: Session, description: Any, memory: memoryview) -> torch.Tensor:
        """Of state, or else of a copy, since a constant's memory is read-only."""
        info: Any = describe(description)
        buffer = bytearray(memory) if memory.readonly else memory
        view = _StateView(info.shape, info.dtype, buffer, 0, description[2])
        view.owner = session
        if not memory.readonly and view.size:
            new = range(view.ctypes.data, view.ctypes.data + view.nbytes)
            old = self._addresses or new
            self._addresses = range(min(old.start, new.start), max(old.stop, new.stop))
        tensor: torch.Tensor = to_torch(view)
        return tensor

    def views(
        self, session: Session, found: Iterable[tuple[bytes, Any, memoryview]]
    ) -> dict[str, torch.Tensor]:
        return {name.decode(errors="replace"): self.view(session, *rest) for name, *rest in found}

    def set_apart(self, value: Any) -> Any:
        """Copies an input that lies in the state, which the run may write before it reads that."""
        if not self._addresses:
            return value
        if isinstance(value, torch.Tensor) and value.data_ptr() in self._addresses:
            return value.detach().clone()
        if isinstance(value, np.ndarray) and value.ctypes.data in self._addresses:
            return value.copy()
        return value

    def knows(self, method: str) -> bool:
        return method in self._state

    def add(
        self, method: str, session: Session, gradients: Iterable[int], outputs: list[Any]
    ) -> None:
        found = enumerate(state_outputs(session, method))
        self._state[method] = {i: self.view(session, *each[1:]) for i, each in found if each}
        self._gradients[method] = {i: outputs[i].clone() for i in gradients}

    def renew_gradients(self, method: str, outputs: list[Any]) -> None:
        """A loop may take the gradients once, as in `weight.grad = gradient`."""
        for i, gradient in self._gradients.get(method, {}).items():
            gradient.copy_(outputs[i])

    def substitute(self, method: str, outputs: list[Any]) -> list[Any]:
        # New objects, so that what a caller sets on one, such as `grad`, stays on it alone.
        shared = self._gradients[method] | self._state[method]
        return [shared[i].detach() if i in shared else each for i, each in enumerate(outputs)]
