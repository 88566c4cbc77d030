"""The Swift package on Linux, built by swiftc over the release build and by SwiftPM itself."""

import json
import re
import shutil

import cross
import numpy as np
import pytest
import torch
import transformers

import harness
import manual
import multimodal_models
import small_models
import toy_models
from bench import export
from bench.bindings import swift

APP = sorted((cross.ROOT / "tests/targets/swift").glob("*.swift"))
CASES = re.findall(r'^  \("(\w+)", \w+\),$', "".join(file.read_text() for file in APP), re.M)
MISUSES = {
    "count": "3 scalars do not fit the shape [2, 2]",
    "data": "the shape [4] needs 16 bytes, but there are 15",
    "strides": "the strides are [4, 1], but",
    "view": "the shape [3] needs 12 bytes, but there are 8",
    "tag": "the value's tag is double, not integer",
}
MANIFEST = """// swift-tools-version:5.9
import PackageDescription

let package = Package(
  name: "app",
  dependencies: [.package(name: "wick", path: ROOT)],
  targets: [
    .executableTarget(
      name: "cases",
      dependencies: ["executorch", "executorch_llm", "backend_xnnpack"].map {
        .product(name: $0, package: "wick")
      }),
    .executableTarget(
      name: "manual", dependencies: [.product(name: "executorch", package: "wick")]),
  ]
)
"""


class Counter(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(1))

    def forward(self, x):
        return self.total.add_(x) * 1


class Aliases(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("weight", torch.tensor([5.0, 6.0]))

    def forward(self, x):
        total = x + self.weight
        return self.weight, total, total, x


def write_ports(path):
    """Methods whose inputs and outputs are channels-last, unplanned, changed or shared."""
    from executorch.exir.passes import MemoryPlanningPass

    def accumulate(total, step):
        return small_models.trace(lambda total, x: total.add_(x) * 2, total.clone(), step)

    picture, step = torch.zeros(1, 2, 2, 3), torch.zeros(1, 2, 1, 1)
    last = picture.contiguous(memory_format=torch.channels_last)
    methods = {
        "planes": small_models.trace(
            lambda x: (x + x, x.contiguous().flatten()),
            last,
            dynamic=({3: torch.export.Dim("width", max=3)},),
        ),
        "planned": accumulate(torch.zeros(2), torch.zeros(2)),
        "unplanned": accumulate(torch.zeros(2), torch.zeros(2)),
        "brighten": accumulate(picture, step),
        "brighten_last": accumulate(last, step),
        "aliases": torch.export.export(Aliases(), (torch.zeros(2),)),
    }
    planned = ("planes", "planned")
    plans = {name: MemoryPlanningPass(alloc_graph_input=name in planned) for name in methods}
    path.write_bytes(export.to_pte(methods, xnnpack=False, memory_planning_pass=plans).buffer)


# An encoder's argument, its shape, and how many tokens stand for it.
MEDIA = {
    "llava": ("pixel_values", (1, 3, 32, 32), 16),
    "voxtral": ("input_features", (1, 128, 3000), 375),
}


def write_multimodal(folder, name):
    checkpoint, (argument, shape, rows) = multimodal_models.checkpoint(name), MEDIA[name]
    model = transformers.AutoModelForPreTraining.from_pretrained(checkpoint).eval()
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(checkpoint)
    medium = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    placeholder = getattr(model.config, "audio_token_id", None) or model.config.image_token_index
    prompt = [*b"ab", *[placeholder] * rows, *b"cd"]  # a token is a byte
    ids = model.generate(torch.tensor([prompt]), **{argument: medium}, max_new_tokens=12)
    (folder / name).symlink_to(multimodal_models.model_path(name).parent)
    medium.numpy().tofile(folder / f"{name}.bin")
    (folder / f"{name}.txt").write_bytes(tokenizer.decode(ids[0, len(prompt) :]).encode())


def run(*command, **options):
    return cross.run(swift.WITH_SWIFT, *command, **options)


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(3, 8, 3), torch.nn.GELU(), torch.nn.Flatten(), torch.nn.Softmax(1)]
    return torch.nn.Sequential(*layers).requires_grad_(False), torch.randn(1, 3, 9, 9)


@pytest.fixture(scope="module")
def models(tmp_path_factory, network):
    folder = tmp_path_factory.mktemp("models")
    files = {name: small_models.get(name) for name in small_models.WRITERS}
    files["network.pte"] = harness.export(*network, xnnpack=True)
    files["parrot"] = toy_models.path("parrot").parent
    for name, path in files.items():
        (folder / name).symlink_to(path)
    counter = torch.export.export(Counter(), (torch.ones(1),))
    (folder / "counter.pte").write_bytes(export.to_pte(counter, xnnpack=False).buffer)
    write_ports(folder / "ports.pte")
    network[1].numpy().tofile(folder / "input.bin")
    for name in MEDIA:
        write_multimodal(folder, name)
    return folder


@pytest.fixture(scope="module")
def app():
    return swift.build(APP, cross.build_folder("swift"), cross.HOST_BUILD, "-sanitize=address")


@pytest.fixture(scope="module")
def package():
    """The folder of the programs of an app that depends on Package.swift, in a debug build."""
    folder = cross.build_folder("swift-app")
    (folder / "Package.swift").write_text(MANIFEST.replace("ROOT", json.dumps(str(cross.ROOT))))
    shutil.rmtree(folder / "Sources", ignore_errors=True)
    shutil.copytree(APP[0].parent, folder / "Sources/cases")
    (folder / "Sources/manual").mkdir()
    first, *_ = manual.blocks("docs/executorch-swift.md", "swift")
    (folder / "Sources/manual/main.swift").write_text(first)
    run("swift", "build", "--package-path", folder, timeout=3600)
    return folder / ".build/debug"


@pytest.mark.parametrize("case", CASES)
def test_the_app(app, models, case):
    assert run(app, case, cwd=models) == "passed\n"


@pytest.mark.parametrize("name", MISUSES)
def test_a_misuse_that_cannot_throw_says_why(app, name):
    assert MISUSES[name] in run("sh", "-c", f'! "$0" misuse_{name}', app)


def test_the_style():
    sources = [cross.ROOT / name for name in ("Package.swift", "bench/bindings/swift_calls.swift")]
    sources += [*cross.ROOT.glob("ports/swift/Sources/ExecuTorch*/*.swift"), *APP]
    settings = cross.ROOT / "ports/swift/swift-format.json"
    run("swift-format", "lint", "--strict", "--configuration", settings, *sources)


def test_swiftpm_builds_the_app(package, models):
    assert len(CASES) > 20
    for case in CASES:
        assert run(package / "cases", case, cwd=models) == "passed\n"


def test_swiftpm_gives_the_bytes_of_cmake_and_the_answer_of_eager(package, app, models, network):
    outputs = []
    for program in (package / "cases", app):
        run(program, "eager", cwd=models)
        outputs.append((models / "output.bin").read_bytes())
    assert outputs[0] == outputs[1]
    expected = network[0](network[1]).flatten()
    np.testing.assert_allclose(np.frombuffer(outputs[0], np.float32), expected, rtol=1e-5)


def test_the_manual(package):
    assert run(package / "manual", cwd=cross.ROOT / "examples/digits") == "1\n"
