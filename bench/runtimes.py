"""How each runtime opens and runs a model. Each imports its package only when it is chosen."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Inputs = Sequence[NDArray[Any]]
Run = Callable[[], Any]  # gives the outputs, in order
# Opens a file. What a runtime's function does before it returns this is not timed.
Open = Callable[[str], Run]


def wick_program() -> Path:
    default = Path(__file__).parents[1] / "build/release"
    return Path(os.environ.get("WICK_BUILD", default)) / "cli/wick"


def wick(inputs: Inputs, threads: int) -> Open:
    import wick

    def open_file(path: str) -> Run:
        model = wick.load(path, threads=threads)
        return lambda: model.run(*inputs)

    return open_file


def executorch(inputs: Inputs, threads: int) -> Open:
    import torch
    from executorch.extension.pybindings import portable_lib

    torch.set_num_threads(1)  # PyTorch's own pool would spin beside ExecuTorch's
    portable_lib._unsafe_reset_threadpool(threads)
    tensors = [torch.from_numpy(x) for x in inputs]

    def open_file(path: str) -> Run:
        module = portable_lib._load_for_executorch(path)
        return lambda: module.forward(tensors)

    return open_file


def onnxruntime(inputs: Inputs, threads: int) -> Open:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1

    def open_file(path: str) -> Run:
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        feed = {port.name: x for port, x in zip(session.get_inputs(), inputs, strict=True)}
        return lambda: session.run(None, feed)

    return open_file


def openvino(inputs: Inputs, threads: int) -> Open:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or it reports usage
    import openvino

    core = openvino.Core()
    core.get_versions("CPU")  # loads the plugin, which belongs with the imports
    config = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
    }

    def open_file(path: str) -> Run:
        request = core.compile_model(path, "CPU", config).create_infer_request()
        return lambda: request.infer(list(inputs), share_inputs=True, share_outputs=True).values()

    return open_file


@dataclass(frozen=True)
class Runtime:
    prepare: Callable[[Inputs, int], Open]
    distribution: str
    file: str
    avx2_environment: Mapping[str, str]  # empty if nothing holds it to AVX2


WICK_FILES = ("Wick, plain", "Wick, XNNPACK")
EXECUTORCH = "ExecuTorch"
PEERS = (EXECUTORCH, "ONNX Runtime", "OpenVINO")

RUNTIMES = {
    WICK_FILES[0]: Runtime(wick, "wick-runtime", "plain.pte", {"WICK_CPU": "avx2"}),
    WICK_FILES[1]: Runtime(wick, "wick-runtime", "xnnpack.pte", {"WICK_CPU": "avx2"}),
    PEERS[0]: Runtime(executorch, "executorch", "xnnpack.pte", {}),
    PEERS[1]: Runtime(onnxruntime, "onnxruntime", "model.onnx", {}),
    PEERS[2]: Runtime(openvino, "openvino", "model.onnx", {"ONEDNN_MAX_CPU_ISA": "AVX2"}),
}
