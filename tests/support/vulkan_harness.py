"""Lowers functions and modules with VulkanPartitioner, and compares Wick with PyTorch eager."""

import inspect

import torch

import harness
from bench import export as exporter


def own_operators():
    from executorch.backends.vulkan import custom_ops_lib

    return getattr(torch.ops, custom_ops_lib.namespace)


def _write(folder, program, options, initializes):
    from executorch import exir
    from executorch.backends.vulkan.partitioner.vulkan_partitioner import VulkanPartitioner
    from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass

    lowered = exir.to_edge_transform_and_lower(
        program,
        partitioner=[VulkanPartitioner(options)],
        compile_config=exir.EdgeCompileConfig(_check_ir_validity=False),
    ).to_executorch(
        exir.ExecutorchBackendConfig(passes=[InitializedMutableBufferPass(initializes)])
    )
    folder.mkdir()
    (folder / "model.pte").write_bytes(lowered.buffer)
    lowered.write_tensor_data_to_file(folder)


def lower(function, *inputs, dynamic_shapes=None, initializes=(), **options):
    """Gives the .pte file, and the .ptd files. `options` are the partitioner's."""
    program = harness.trace(function, inputs, dynamic_shapes)
    recipe = [inspect.getsource(_write), repr((options, initializes))]
    folder = exporter.cached(
        exporter.CACHE / "tests" / exporter.recipe_hash(*recipe, *harness._fingerprint(program)),
        lambda path: _write(path, program, options, list(initializes)),
    )
    return folder / "model.pte", list(folder.glob("*.ptd"))


def assert_in_blobs(path, calls):
    """`calls` names operators, such as et_vk.swiglu, that the exporter must have put in blobs."""
    file = path.read_bytes()
    assert b"VH00" in file
    assert [name for name in calls.split() if f"{name}.".encode() not in file] == []


@torch.no_grad()
def check(function, *inputs, calls="", also=(), tolerance=None, **options):
    path, data = lower(function, *inputs, **options)
    assert_in_blobs(path, calls)
    limits = {"rtol": tolerance, "atol": tolerance}
    harness.compare(path, [(x, function(*x)) for x in (inputs, *also)], data=data, **limits)
    return path


def check_cases(cases, **options):
    module = harness.Cases(cases)
    return check(module, *module.inputs, **options)
