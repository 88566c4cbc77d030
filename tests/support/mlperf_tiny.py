"""The four MLPerf Tiny architectures with seeded weights, exported for Cortex-M in int8."""

import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

from bench import export as exporter

NAMES = ("ds_cnn", "resnet8", "mobilenet_v1_025", "deep_autoencoder")


def import_backend():
    """Defines ExecuTorch's cortex_m operators. Its backend imports tosa-tools, which gets a folder
    of its own: it pins an older NumPy, and has packages named `tests` and `conformance`."""
    package = "tosa-tools==2026.5.0"
    pip = [sys.executable, "-m", "pip", "install", "-q", "--disable-pip-version-check", "--no-deps"]
    folder = exporter.cached(
        exporter.CACHE / package.replace("==", "-"),
        lambda path: subprocess.run([*pip, "--target", path, package], check=True),
    )
    sys.path.append(str(folder))
    try:
        import executorch.backends.cortex_m.ops.operators  # noqa: F401
    finally:
        sys.path.remove(str(folder))


def reference(op, *args, **kwargs):
    """ExecuTorch's reference for an average rounds a tie to even, and CMSIS-NN away from zero."""
    if "avg_pool2d" not in str(op):
        return op(*args, **kwargs)
    x, *window = args[:5]
    axes = (-1, 1) if "nhwc" in str(op) else (1, 1)
    mean = torch.nn.functional.avg_pool2d(x.double().movedim(*axes), *window, False)
    return (mean + mean.sign() / 2).to(torch.int8).movedim(*axes[::-1])


class _References(torch.fx.Interpreter):
    def call_function(self, target, args, kwargs):
        return reference(target, *args, **kwargs)


def build(name):
    """Returns the model and one input. Its batch norms have seen data, so no output dies."""
    from executorch.examples.models import mlperf_tiny as tiny

    torch.manual_seed(0)
    makers = (
        tiny.DSCNNKWSModel,
        tiny.ResNet8Model,
        tiny.MobileNetV1025Model,
        tiny.DeepAutoEncoderModel,
    )
    maker = makers[NAMES.index(name)]()
    model = maker.get_eager_model()
    batch = torch.cat([maker.get_example_inputs()[0] for _ in range(8)])
    for norm in model.modules():
        if isinstance(norm, torch.nn.modules.batchnorm._BatchNorm):
            norm.train().momentum = 1.0
    with torch.no_grad():
        model(batch)
    x = batch[:1].clone()
    return model.eval(), x.to(memory_format=torch.channels_last) if x.dim() == 4 else x


def lower(model, inputs):
    """Quantizes and lowers. Returns the .pte, the int8 inputs that it takes, and the outputs that
    the references of its operators give for them."""
    import_backend()
    from executorch import exir
    from executorch.backends.cortex_m.edge_compile_config import cortex_m_edge_compile_config
    from executorch.backends.cortex_m.passes.cortex_m_pass_manager import CortexMPassManager
    from executorch.backends.cortex_m.quantizer.quantizer import CortexMQuantizer
    from executorch.exir.passes.quantize_io_pass import quantize_input, quantize_output
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    with torch.no_grad():
        quantizer = CortexMQuantizer()
        observed = prepare_pt2e(
            torch.export.export(model, inputs).module(check_guards=False), quantizer
        )
        observed(*inputs)
        program = torch.export.export(convert_pt2e(observed), inputs)
        edge = exir.to_edge(program, compile_config=cortex_m_edge_compile_config())
        program = edge.exported_program()
        levels = quantize_input(program, 0)
        inputs = (torch.ops.quantized_decomposed.quantize_per_tensor(inputs[0], *levels),)
        quantize_output(program, 0)  # which leaves the old name in the signature
        (result,) = program.graph.output_node().args[0]
        program.graph_signature.output_specs[0].arg.name = result.name
        edge = edge.transform(CortexMPassManager())
        outputs = _References(edge.exported_program().module(check_guards=False)).run(*inputs)
    return edge.to_executorch().buffer, inputs, torch.utils._pytree.tree_leaves(outputs)


def _archive(name):
    def write(path):
        model, x = build(name)
        pte, inputs, outputs = lower(model, (x,))
        np.savez(path, pte=np.frombuffer(pte, np.uint8), input=inputs[0], output=outputs[0])

    recipe = exporter.recipe_hash(*map(inspect.getsource, (reference, build, lower)))
    return exporter.cached(exporter.CACHE / "tiny" / recipe / f"{name}.npz", write)


def cortex_m_file(name) -> Path:
    """The .pte. As in the benchmark, it takes and gives int8, and an image is channels-last."""
    archive = _archive(name)
    return exporter.cached(
        archive.with_suffix(".pte"), lambda path: np.load(archive)["pte"].tofile(path)
    )


def cortex_m_sample(name):
    """An input of that file, and the reference implementations' output."""
    arrays = np.load(_archive(name))
    return arrays["input"], arrays["output"]
