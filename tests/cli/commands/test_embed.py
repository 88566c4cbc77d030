"""What `wick embed` refuses, and the files that it writes."""

import re
import resource
import shutil

import torch
from executorch.exir.passes import MemoryPlanningPass

import embedded_models as models
import firmware
from bench.export import to_pte
from firmware import build_library, run_methods

GENERIC = ("--target", "generic", "--output", "out")


def test_all_that_cannot_be_embedded_is_named_at_once(cli, model):
    message = cli.refuses("embed", models.operators().path, *GENERIC, "--method", "refused")
    for words in ("aten::sort", "aten::cumsum", "aten::remainder.Scalar_out on int32", "--ops"):
        assert words in message
    assert re.search(r"input 1 of float64[^;]*\(export the model in float32 or int8\)", message)
    message = cli.refuses("embed", model, *GENERIC, "--method", "rows")
    assert "input 0 (export with fixed shapes" in message
    assert not (cli.folder / "out").exists()


def test_max_ram_names_the_step_that_needs_most(cli, digits):
    arena = int(re.search(r"RAM +(\d+)", cli.prints("embed", digits[0], *GENERIC))[1])
    cli.prints("embed", digits[0], *GENERIC, "--max-ram", arena)
    shutil.rmtree("out")
    message = cli.refuses("embed", digits[0], *GENERIC, "--max-ram", arena - 1)
    assert re.search(rf"needs {arena} bytes .* step \d+ \(instruction \d+, aten::conv", message)
    assert not (cli.folder / "out").exists()


def test_only_its_own_unchanged_files_are_replaced(cli, digits):
    cli.prints("embed", digits[0], *GENERIC)
    header, source = (cli.folder / "out" / f"digits.{suffix}" for suffix in "hc")
    first = source.read_bytes()
    source.write_bytes(first.replace(b"\n", b"\r\n"))
    cli.prints("embed", digits[0], *GENERIC)
    assert source.read_bytes() == first
    header.unlink()
    for text in (first + b"// mine\n", b"int mine;\n", b""):
        source.write_bytes(text)
        assert "digits.c is not as wick embed wrote it" in cli.refuses("embed", digits[0], *GENERIC)
        assert source.read_bytes() == text and not header.exists()


def test_a_full_disk_leaves_no_file(cli, digits):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    assert "cannot write out/digits.c" in cli.refuses(
        "embed", digits[0], *GENERIC, preexec_fn=limit
    )
    assert not list((cli.folder / "out").iterdir())


def test_names_stay_text(cli, examples):
    """The file's name, and an operator's name in the model and in its library."""
    name, hostile = "demo::min_max", 'd*/"\\??/%s::x'
    pte = models.operators().path.read_bytes().replace(name.encode(), hostile.encode())
    (cli.folder / '3 "é*.pte').write_bytes(pte)
    escaped = "".join(f"\\{ord(c):03o}" for c in hostile)
    source = (examples / "min_max/min_max.c").read_text().replace(name, escaped)
    flags = "--method", "user", *build_library(cli.folder, source)
    assert "out/model_3_____.c" in cli.prints("embed", '3 "é*.pte', *GENERIC, *flags)
    export = models.Export(cli.folder / '3 "é*.pte', models.operators().methods)
    run_methods(export, cli.folder, ["user"], *flags[2:], sources=["own.c"])
    assert "--name needs" in cli.refuses("embed", export.path, *GENERIC, "--name", "a;b")


def test_the_header_is_cpp_too(cli, digits):
    cli.prints("embed", digits[0], *GENERIC)
    firmware.call("g++", *firmware.STRICT, "-fsyntax-only", "-x", "c++", "out/digits.h")


class Total(torch.nn.Module):
    def __init__(self, writes):
        super().__init__()
        self.writes = writes
        self.register_buffer("total", torch.zeros(2))

    def forward(self, x):
        return self.total.add_(x) * 2 if self.writes else self.total + x


def test_a_method_that_needs_anothers_state_is_refused(cli):
    methods = {
        name: torch.export.export(Total(name == "add"), (torch.ones(2),)) for name in ("add", "get")
    }
    plan = MemoryPlanningPass(share_mutable_buffers=True)
    shared = to_pte(methods, xnnpack=False, memory_planning_pass=plan)
    (cli.folder / "m.pte").write_bytes(shared.buffer)
    cli.prints("embed", "m.pte", *GENERIC, "--method=add")
    message = cli.refuses("embed", "m.pte", *GENERIC, "--method=get")
    assert "get reads a buffer that only other methods write" in message
