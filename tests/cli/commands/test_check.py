"""`wick check`, on bundles whose cases are right and wrong in known ways."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch

import small_models
import wick
from bench import export
from bundles import write_bundle

ROWS = torch.arange(8.0).reshape(2, 4)
SPECIAL = torch.tensor([[math.nan, math.inf, -math.inf, 0]])
IMAGE = torch.arange(12.0).reshape(1, 3, 2, 2)
LARGE = torch.tensor([2**60, 5])
WAVE = torch.tensor([1 + 2j, 3j])

# For each method, which gives its input back: (inputs, expected outputs, how the case fails).
CASES = {
    "bfloat16": [([ROWS.bfloat16()], [(ROWS * 1.005).bfloat16()], None)],
    "complex": [
        ([WAVE], [WAVE + 0.001j], None),
        ([WAVE], [WAVE + 1j], "element 0 is 1+2j, but the case expects 1+3j"),
    ],
    "image": [([IMAGE.to(memory_format=torch.channels_last)], [IMAGE], None)],
    "int64": [
        ([LARGE], [LARGE], None),
        ([LARGE], [LARGE + torch.tensor([1, 0])], f"is {2**60}, but the case expects {2**60 + 1}"),
    ],
    "missing": [([ROWS], [ROWS], '"missing"')],
    "rows": [
        ([ROWS], [ROWS * 1.005 + 0.005], None),
        ([ROWS], [torch.where(ROWS > 5, 9, ROWS)], "2 of 8 elements: element 6 is 6, but"),
        ([SPECIAL], [SPECIAL], None),
        ([SPECIAL], [-SPECIAL], "2 of 4 elements: element 1 is inf, but the case expects -inf"),
        ([SPECIAL], [SPECIAL.nan_to_num(0, 1e38, -1e38)], "3 of 4 elements: element 0 is nan"),
        ([torch.zeros(1, 4)], [SPECIAL], "3 of 4 elements"),
        ([torch.zeros(0, 4)], [torch.zeros(0, 4)], None),
        ([ROWS], None, None),
        ([ROWS], [ROWS[:1].clone()], "is float32 [2, 4], but the case expects float32 [1, 4]"),
        ([ROWS], [ROWS.double()], "expects float64 [2, 4]"),
        ([ROWS], [ROWS, ROWS], "has 1 output, but the case expects 2"),
        ([torch.zeros(10, 4)], [ROWS], "needs at most [9, 4]"),
    ],
    "scalars": [([ROWS, -3, 0.5, True], [ROWS * -3 + 0.5], None)],
}


def write_bundles(folder):
    folder.mkdir()
    echo = small_models.echo
    methods = {
        "bfloat16": echo(2, 4, dtype=torch.bfloat16),
        "complex": echo(2, dtype=torch.complex64),
        "image": echo(1, 3, 2, 2, layout=torch.channels_last),
        "int64": echo(2, dtype=torch.int64),
        "rows": echo(9, 4, bounded=[0]),
        "scalars": small_models.trace(lambda x, n, r, b: x * n + r, ROWS, -3, 0.5, True),
    }
    (folder / "echo.pte").write_bytes(export.to_pte(methods, xnnpack=False).buffer)
    write_bundle(folder / "mixed.bpte", folder / "echo.pte", CASES)
    write_bundle(folder / "near.bpte", folder / "echo.pte", {"rows": CASES["rows"][:1]})
    linear = {"forward": [([torch.ones(1, 3)], [torch.tensor([[7.0]])])]}
    write_bundle(folder / "xnnpack.bpte", small_models.get("xnnpack.pte"), linear)
    write_bundle(folder / "external.bpte", small_models.get("external") / "linear.pte", linear)


@pytest.fixture(scope="module")
def bundles():
    recipe = export.recipe_hash(Path(__file__).read_text(), Path(small_models.__file__).read_text())
    return export.cached(export.CACHE / "program" / recipe / "bundles", write_bundles)


def test_each_case_is_judged(cli, bundles):
    result = cli.call("check", bundles / "mixed.bpte", "--json")
    report = json.loads(result.stdout)
    assert (report["passed"], report["rtol"], report["atol"]) == (False, 0.01, 0.01)
    written = [(name, i, *case) for name in CASES for i, case in enumerate(CASES[name])]
    for found, (name, index, _, outputs, failure) in zip(report["cases"], written, strict=True):
        assert (found["method"], found["case"]) == (name, index)
        if failure:
            assert failure in found["failure"]
        else:
            assert (found["failure"], found["outputs_compared"]) == (None, len(outputs or []))
    failures = sum(case[-1] is not None for case in written)
    assert result.returncode == 1
    assert result.stderr.endswith(f"mixed.bpte: {failures} of {len(written)} test cases failed\n")


def test_the_text_has_a_line_for_each_case(cli, bundles):
    lines = cli.call("check", bundles / "mixed.bpte").stdout.splitlines()
    assert len(lines) == sum(map(len, CASES.values()))
    assert "rows case 0: passed, largest difference 0.04" in lines
    assert "rows case 7: ran, and has no outputs to compare" in lines
    assert any(line.startswith("rows case 1: failed: output 0 differs") for line in lines)


@pytest.mark.parametrize(
    ("rtol", "atol", "passes"),
    [(0, 0, False), (0, 0.039, False), (0, 0.041, True), (0.5, 0, False), (0.005, 0.0051, True)],
)
def test_tolerances(cli, bundles, rtol, atol, passes):
    result = cli.call("check", bundles / "near.bpte", "--rtol", rtol, "--atol", atol)
    assert result.returncode == (0 if passes else 1)
    assert result.stdout.endswith("near.bpte: 1 test case passed\n") == passes


def test_external_weights(cli, bundles):
    result = cli.call("check", bundles / "external.bpte")
    assert result.returncode == 1 and "give its .ptd file" in result.stderr
    data = [f"--data={path}" for path in small_models.get("external").glob("*.ptd")]
    assert "1 test case passed" in cli.prints("check", bundles / "external.bpte", *data)


@pytest.mark.parametrize("release", ["0.4", "0.6", "1.0"])
def test_bundles_of_older_releases(cli, release):
    bundle = Path(__file__).parents[2] / "releases" / release / "rows.bpte"
    assert "2 test cases passed" in cli.prints("check", bundle, "--rtol=0", "--atol=1e-6")


def test_a_plain_file_is_loaded(cli, bundles):
    assert cli.prints("check", bundles / "echo.pte").endswith(" holds no test cases\n")
    report = json.loads(cli.prints("check", bundles / "echo.pte", "--json"))
    assert (report["passed"], report["cases"]) == (True, [])
    contents = small_models.get("xnnpack.pte").read_bytes()
    Path("other.pte").write_bytes(contents.replace(b"XnnpackBackend", b"UnknownBackend"))
    result = cli.call("check", "other.pte")
    assert result.returncode == 1 and "1. the model was lowered to UnknownBackend" in result.stdout


def test_a_bundle_goes_wherever_a_model_does(cli, bundles):
    bundle, x = bundles / "xnnpack.bpte", np.ones((1, 3), np.float32)
    np.save("x.npy", x)
    assert cli.outputs(bundle, "x.npy") == [7]
    assert "XNNFullyConnected" in cli.prints("inspect", bundle)
    assert wick.load(bundle).run(x) == wick.load(bundle.read_bytes()).run(x) == [7]


def test_a_damaged_bundle(cli, bundles):
    contents = (bundles / "xnnpack.bpte").read_bytes()
    Path("empty.bpte").write_bytes(contents.replace(b"ET12", b"XXXX"))
    assert "the bundle holds no .pte file" in cli.refuses("check", "empty.bpte")
    Path("cut.bpte").write_bytes(contents[: len(contents) // 2])
    assert "cut off" in cli.refuses("check", "cut.bpte")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--rtol -1", '--rtol needs a number that is 0 or more, not "-1"'),
        ("--atol nan", "--atol needs a number"),
        ("--atol 1x", "--atol needs a number"),
        ("--method a", "check has no flag --method"),
        ("x.npy", "check takes one file"),
    ],
)
def test_wrong_usage(cli, words, message):
    assert message in cli.refuses("check", "m", *words.split(), status=2)
