"""ExecuTorch's Python runtime API, served by Wick. It needs PyTorch, and returns its tensors.

These names stand in for those of `executorch.runtime`, `executorch.extension.training` and
`executorch.extension.pybindings.portable_lib`.
"""

from wick.executorch._bindings import (
    BundledModule,
    ExecuTorchMethod,
    ExecuTorchModule,
    ExecuTorchProgram,
    Verification,
    _get_operator_names,
    _get_registered_backend_names,
    _is_available,
    _load_bundled_program_from_buffer,
    _load_for_executorch,
    _load_for_executorch_from_buffer,
    _load_for_executorch_from_bundled_program,
    _load_program,
    _load_program_from_buffer,
)
from wick.executorch._engine import _threadpool_get_thread_count, _unsafe_reset_threadpool
from wick.executorch._metadata import MethodMeta, TensorInfo
from wick.executorch._runtime import BackendRegistry, Method, OperatorRegistry, Program, Runtime
from wick.executorch._training import (
    ExecuTorchSGD,
    TrainingModule,
    _load_for_executorch_for_training,
    _load_for_executorch_for_training_from_buffer,
    get_sgd_optimizer,
    save_ptd,
)

__all__ = [
    "BackendRegistry",
    "BundledModule",
    "ExecuTorchMethod",
    "ExecuTorchModule",
    "ExecuTorchProgram",
    "ExecuTorchSGD",
    "Method",
    "MethodMeta",
    "OperatorRegistry",
    "Program",
    "Runtime",
    "TensorInfo",
    "TrainingModule",
    "Verification",
    "_get_operator_names",
    "_get_registered_backend_names",
    "_is_available",
    "_load_bundled_program_from_buffer",
    "_load_for_executorch",
    "_load_for_executorch_for_training",
    "_load_for_executorch_for_training_from_buffer",
    "_load_for_executorch_from_buffer",
    "_load_for_executorch_from_bundled_program",
    "_load_program",
    "_load_program_from_buffer",
    "_threadpool_get_thread_count",
    "_unsafe_reset_threadpool",
    "get_sgd_optimizer",
    "save_ptd",
]
