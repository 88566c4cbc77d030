"""Times one runtime on one model, at batch 1 and in float32, with the transfers both ways."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from bench.runtimes import Inputs, Open, Run
from bench.worker import largest_error, median_ms, open_replies, read_eager


def wick(inputs: Inputs, index: int) -> Open:
    import wick

    def open_file(path: str) -> Run:
        model = wick.load(path, device=f"vulkan:{index}")
        return lambda: model.run(*inputs)

    return open_file


def ncnn(inputs: Inputs, index: int) -> Open:
    import ncnn

    given = [np.ascontiguousarray(x[0], np.int32 if x.dtype == np.int64 else None) for x in inputs]

    def open_file(stem: str) -> Run:
        net = ncnn.Net()
        net.opt.use_vulkan_compute = True
        for option in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
            setattr(net.opt, f"use_{option}", False)
        net.set_vulkan_device(index)
        if net.load_param(f"{stem}.param") or net.load_model(f"{stem}.bin"):
            raise RuntimeError("ncnn cannot load it")

        def run() -> list[Any]:
            with net.create_extractor() as extractor:
                for number, x in enumerate(given):
                    extractor.input(f"in{number}", ncnn.Mat(x))
                return [np.array(extractor.extract("out0")[1])[None]]

        return run

    return open_file


def onnxruntime(inputs: Inputs, index: int) -> Open:
    """It chooses its own GPU."""
    import onnxruntime

    def open_file(path: str) -> Run:
        session = onnxruntime.InferenceSession(path, providers=["WebGpuExecutionProvider"])
        if session.get_providers()[0] != "WebGpuExecutionProvider":
            raise RuntimeError("WebGPU has no device")
        feed = {port.name: x for port, x in zip(session.get_inputs(), inputs, strict=True)}
        return lambda: session.run(None, feed)

    return open_file


def eager(inputs: Inputs, index: int) -> Open:
    import torch

    from bench import models

    torch.set_grad_enabled(False)
    torch.backends.cudnn.allow_tf32 = False

    def open_model(name: str) -> Run:
        model = models.build(name)[0].cuda()
        return lambda: [model(*[torch.from_numpy(x).cuda() for x in inputs]).cpu().numpy()]

    return open_model


RUNTIMES: dict[str, Callable[[Inputs, int], Open]] = {
    "Wick": wick,
    "ncnn": ncnn,
    "ONNX Runtime": onnxruntime,
    "eager on CUDA": eager,
}


def main(runtime: str, file: str, answers: str, index: str) -> None:
    replies = open_replies()
    inputs, expected = read_eager(answers)
    open_file = RUNTIMES[runtime](inputs, int(index))
    start = time.perf_counter()
    run = open_file(file)
    error = largest_error(run(), expected)
    first_ms = (time.perf_counter() - start) * 1e3
    ms = min(median_ms(run) for _ in range(3))
    print(json.dumps({"ms": ms, "first_ms": first_ms, "error": error}), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
