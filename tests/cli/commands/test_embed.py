"""`wick embed --target generic`, built for this machine under the sanitizers."""

import re
import resource
import shutil

import numpy as np
import pytest
import torch
from executorch.exir.passes import MemoryPlanningPass

import embedded_models as models
import firmware
import listings
import wick
from bench.export import to_pte
from firmware import HOST, RESET, Model

GENERIC = ("--target", "generic", "--output", "out")


def run_methods(export, folder, names, *flags, **options):
    """Gives each model, and checks it against eager."""
    made = [Model(export.path, folder, HOST, "--method", n, *flags, name=n) for n in names]
    jobs = [(model, [export.methods[model.name][0]]) for model in made]
    for model, [result] in zip(made, firmware.run(HOST, jobs, level="-O0", **options), strict=True):
        assert result.status == 0
        pairs = zip(result.outputs, export.methods[model.name][1], strict=True)
        for index, (got, wanted) in enumerate(pairs):
            label = f"output {index} of {model.name}"
            np.testing.assert_allclose(got, wanted, 1e-5, 2e-6, err_msg=label, strict=True)
    return made


def test_float_operators_and_a_transformer(tmp_path):
    run_methods(models.operators(), tmp_path, ["forward", "encoder"])


def test_long_sums_and_constant_rows_keep_the_contract(tmp_path):
    export = models.long_sums()
    model = Model(export.path, tmp_path, HOST)
    ([result],) = firmware.run(HOST, [(model, [export.methods["forward"][0]])], level="-O0")
    mean, softmax, linear, product, norm, variance = result.outputs
    tenth, share = float(np.float32(0.1)), 1 / (1 + 29999 * np.exp(-17.0))
    for got, wanted in [(mean, tenth), (softmax[0], share), (product, 4096 * 0.3**2)]:
        np.testing.assert_allclose(got, wanted, rtol=128 * 2**-23)
    np.testing.assert_allclose(linear, 16384 * tenth**2, rtol=128 * 2**-23)
    assert not norm.any()
    assert not variance.any()


def test_layers_in_bands_and_chains(tmp_path):
    made = run_methods(models.stacks(), tmp_path, list(models.stacks().methods))
    stages = re.findall(
        r"band_rows = (\d+).*flags = (\d+)", "".join(model.source.read_text() for model in made)
    )
    feeds, is_fed, backwards = 2, 1, 4
    kinds = {(int(rows) > 0, int(flags)) for rows, flags in stages}
    assert {(True, 0), (True, backwards), (True, is_fed), (True, is_fed | backwards)} <= kinds
    assert (False, is_fed | feeds) in kinds


@pytest.mark.parametrize("xnnpack", [False, True])
def test_int8_has_the_desktops_bytes(tmp_path, xnnpack):
    export = models.int8_network(xnnpack)
    [x], _ = export.methods["forward"]
    floats = Model(export.path, tmp_path, HOST)
    levels = Model(export.path, tmp_path, HOST, "--quantized-io", name="levels")
    scales = map(np.float32, re.findall(r"_SCALE (\S+)f", levels.header))
    zeros = map(int, re.findall(r"_ZERO_POINT \((\S+)\)", levels.header))
    (scale, zero), *codings = zip(scales, zeros, strict=True)
    integers = np.clip(np.rint(x / scale) + zero, -128, 127).astype(np.int8)
    x = (integers.astype(np.float32) - zero) * scale
    [plain], [coded] = firmware.run(HOST, [(floats, [[x]]), (levels, [[integers]])], level="-O0")
    results = zip(wick.load(export.path).run(x), plain.outputs, coded.outputs, codings, strict=True)
    for wanted, got, stored, (scale, zero) in results:
        np.testing.assert_array_equal(got, wanted, strict=True)
        np.testing.assert_array_equal((stored.astype(np.float32) - zero) * scale, wanted)
    assert levels.arena < 20 * 20 * 48, "the block's widest tensor is never whole"


def test_state(tmp_path):
    export, rng = models.stateful(), np.random.default_rng(0)
    model, desktop = Model(export.path, tmp_path, HOST), wick.load(export.path)
    runs = [[rng.normal(size=(1, 8)).astype(np.float32), np.array([at])] for at in (0, 5, -1, 5)]
    beyond = [runs[0][0], np.array([64])]
    [results] = firmware.run(HOST, [(model, [*runs, RESET, runs[0], beyond])], level="-O0")
    wanted = [desktop.run(*inputs) for inputs in runs]
    for result, outputs in zip(results, [*wanted, wanted[0]], strict=False):
        assert result.status == 0
        for got, each in zip(result.outputs, outputs, strict=True):
            np.testing.assert_allclose(got, each, atol=1e-6)
    assert f"step {results[-1].status} (instruction" in model.source.read_text()
    assert model.state == 4 * (2 * 64 * 8 + 5 * 8)
    assert model.arena < model.state + 512, "the cache is updated where it lies"


def test_more_tensors_at_once_than_the_search_can_place(tmp_path):
    count, x = 1500, np.arange(16, dtype=np.float32).reshape(4, 4)
    model = Model(listings.write(tmp_path, listings.wide(count + 1)), tmp_path, HOST)
    [[result]] = firmware.run(HOST, [(model, [[x]])], level="-O0")
    np.testing.assert_array_equal(result.outputs[0], [x + i for i in reversed(range(count))])
    assert model.arena <= (2 * count + 1) * x.nbytes


def test_a_chain_of_layers_among_too_many_tensors(tmp_path):
    def conv(x, sizes, padding, groups):
        weight = f"{{ constant float32 {sizes} ~ -0.5 0.5 }}"
        rest = f"None [ 1 1 ] [ {padding} {padding} ] [ 1 1 ] False [ 0 0 ] {groups}"
        return f"aten::convolution.out {x} {weight} {rest}"

    block = [
        conv("{ input float32 1 4 48 48 }", "32 4 1 1", 0, 1),
        conv("%0", "32 1 3 3", 1, 32),
        conv("%0", "4 32 1 1", 0, 1),
    ]
    path, rng = listings.write(tmp_path, listings.wide(1500, block)), np.random.default_rng(0)
    model = Model(path, tmp_path, HOST)
    inputs = [rng.normal(size=port.shape).astype(np.float32) for port in model.inputs]
    [[result]] = firmware.run(HOST, [(model, [inputs])], level="-O0")
    for got, wanted in zip(result.outputs, wick.load(path).run(*inputs), strict=True):
        np.testing.assert_allclose(got, wanted, 1e-5, 2e-6, strict=True)
    assert model.arena < 4 * 32 * 48 * 48, "the block's widest tensor is never whole"


def test_a_users_operator(tmp_path, build_folder, examples):
    flags = "--ops", build_folder / "examples/min_max.so"
    sources = [examples / "min_max/min_max.c"]
    run_methods(models.operators(), tmp_path, ["user"], *flags, sources=sources)


NO_BROADCAST = """
#include <math.h>
#include <wick/op.h>
static wick_status shape(const wick_operator_call *call) {
  return call->arg(call, 1).rank == 2 ? WICK_OK : WICK_DECLINED;
}
static wick_status run(const wick_operator_call *call) {
  const float *a = call->arg(call, 0).data, *b = call->arg(call, 1).data;
  float *y = call->output(call, 0).data;
  for (int i = 0; i < 24; i++) y[i] = a[i] - floorf(a[i] / b[i]) * b[i];
  return WICK_OK;
}
const wick_operator *const *wick_operators(void) {
  static const wick_operator op = {.size = sizeof op, .schema = "aten::remainder.Tensor_out",
                                   .flags = WICK_ANY_STRIDES, .shape = shape, .run = run};
  static const wick_operator *const list[] = {&op, NULL};
  return list;
}
"""


def build_library(folder, source):
    (folder / "own.c").write_text(source)
    include = f"-I{firmware.ROOT / 'include'}"
    firmware.call("gcc", "-shared", "-fPIC", include, "own.c", "-lm", "-o", "own.so", cwd=folder)
    return "--ops", folder / "own.so"


def test_wicks_own_operator_takes_what_the_users_declines(tmp_path):
    flags = build_library(tmp_path, NO_BROADCAST)
    [model] = run_methods(models.operators(), tmp_path, ["declined"], *flags, sources=["own.c"])
    text = model.source.read_text()
    assert (text.count("if (wick_user_"), text.count("fmodf(a, b)")) == (1, 1)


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
