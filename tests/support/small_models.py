"""The models of the program's tests. Most give their input back, which shows what was read."""

from pathlib import Path

import torch

from bench import export

NUMPY_DTYPES = [
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32"),
    *("float16", "float32", "float64", "complex64", "complex128"),
]
LARGEST_PICTURE = 300


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def trace(function, *inputs, dynamic=None):
    return torch.export.export(Function(function), inputs, dynamic_shapes=dynamic and (dynamic,))


def echo(*shape, dtype=torch.float32, bounded=(), layout=torch.contiguous_format):
    dims = {d: torch.export.Dim(f"size{d}", min=0, max=shape[d]) for d in bounded}
    example = torch.zeros(shape, dtype=dtype).contiguous(memory_format=layout)
    return trace(torch.clone, example, dynamic=(dims,) if dims else None)


def methods():
    matrix = torch.zeros(2, 3)
    return {
        **{name: echo(2, 3, 4, dtype=getattr(torch, name)) for name in [*NUMPY_DTYPES, "bfloat16"]},
        "forward": trace(lambda a, b: (a + b, a * b), matrix, matrix.clone()),
        "scalars": trace(lambda x, n, r, b: x * n + r if b else x, matrix, -3, 0.5, True),
        "rank0": echo(),
        "rows": echo(9, 4, bounded=[0]),
        "noise": trace(lambda x: torch.native_dropout(x, 0.5, True)[0], torch.ones(64)),
        "remainder": trace(lambda x: torch.remainder(x, x + -1), torch.ones(2, dtype=torch.int64)),
        "rgb": echo(1, 3, 24, 32),
        "grey": echo(1, 1, 24, 32),
        "rgba": echo(4, 24, 32),
        "nhwc_bytes": echo(1, 24, 32, 3, dtype=torch.uint8),
        "channels_last": echo(1, 3, 24, 32, layout=torch.channels_last),
        "wave": echo(1, 4000, bounded=[1]),
        "stereo": echo(1, 2, 8, dtype=torch.int16),
        "precise_wave": echo(64, dtype=torch.float64),
        "whole_wave": echo(1, 4000, dtype=torch.int16, bounded=[1]),
        "any_size": echo(1, 3, LARGEST_PICTURE, LARGEST_PICTURE, bounded=[2, 3]),
    }


def write_methods(path):
    from executorch import exir

    constants = {"count": 7, "ratio": 0.25, "flag": True, "name": "a\x1b[2Jb"}
    config = exir.EdgeCompileConfig(_check_ir_validity=False)
    edge = exir.to_edge(methods(), constant_methods=constants, compile_config=config)
    path.write_bytes(edge.to_executorch().buffer)


def linear():
    """Gives 2 * (a + b + c) + 1."""
    layer = torch.nn.Linear(3, 1)
    torch.nn.init.constant_(layer.weight, 2)
    torch.nn.init.constant_(layer.bias, 1)
    return torch.export.export(layer, (torch.zeros(1, 3),))


def write_xnnpack(path):
    path.write_bytes(export.to_pte(linear(), xnnpack=True).buffer)


def write_external(folder):
    """Puts each of the two weights in a .ptd file of its own."""
    folder.mkdir()
    program = export.to_pte(linear(), xnnpack=False, external_constants=lambda node: node.name)
    (folder / "linear.pte").write_bytes(program.buffer)
    program.write_tensor_data_to_file(str(folder))


WRITERS = {"methods.pte": write_methods, "xnnpack.pte": write_xnnpack, "external": write_external}


def get(name):
    recipe = export.recipe_hash(Path(__file__).read_text())
    return export.cached(export.CACHE / "program" / recipe / name, WRITERS[name])
