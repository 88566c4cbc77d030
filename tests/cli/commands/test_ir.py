"""`wick ir`, --skip-pass and --stop-after."""

import json
import re
from pathlib import Path

import pytest
import torch

import harness

FIXTURES = Path(__file__).parents[2] / "c" / "fixtures"


def passes(cli, *flags):
    """The names of the optional passes."""
    return re.findall(r"^  (\S+)$", cli.prints("ir", "--list", *flags), re.MULTILINE)


def operators(text):
    return re.findall(r"= (\w+::\w+)", text)


def test_the_graph_at_each_stage(cli, digits):
    imported = cli.prints("ir", digits[0], "--after", "import")
    assert imported.startswith(
        "// forward, basic block 0, after import\n%0 = input : float32[1, 1, 8, 8]\n"
    )
    assert "aten::relu" in operators(imported)
    neutral = operators(cli.prints("ir", digits[0], "--after", "transforms"))
    assert neutral.count("wick::conv_layer") == 2 and "aten::relu" not in neutral
    assert "wick::conv" not in neutral
    assert "wick::conv" in operators(cli.prints("ir", digits[0]))
    on_firmware = operators(cli.prints("ir", digits[0], "--target", "cortex-m4"))
    assert "wick::conv_layer" in on_firmware and "wick::conv" not in on_firmware


def test_all_shows_the_passes_that_change_the_graph(cli, digits):
    shown = re.findall(r", after (.*)", cli.prints("ir", digits[0], "--after", "all"))
    assert shown[0] == "import" and "fuse_epilogues" in shown and "recognize_gelu" not in shown


@pytest.mark.parametrize("name", ["cnn", "attention", "static_int8", "dynamic_int8_xnnpack"])
def test_the_neutral_ir_is_the_same_on_every_cpu(cli, monkeypatch, name):
    printed = set()
    for isa in harness.isas():
        monkeypatch.setenv("WICK_CPU", isa)
        printed.add(cli.prints("ir", FIXTURES / f"{name}.pte", "--after", "transforms"))
    assert len(printed) == 1


def test_dynamic_sizes_are_shown_with_their_bounds(cli):
    """A file does not say which sizes of a dynamic input may change."""
    rows = {0: torch.export.Dim("rows", max=9)}
    pte = harness.export(torch.relu, torch.zeros(4, 3), dynamic_shapes=[rows])
    assert "input : float32[<=9, <=3]" in cli.prints("ir", pte)


def test_a_pass_is_left_out(cli, digits):
    for flags in (["--skip-pass", "fuse_epilogues"], ["--stop-after", "recognize_convolutions"]):
        found = operators(cli.prints("ir", digits[0], *flags))
        assert "wick::conv" in found and {"aten::relu", "wick::elementwise"} & set(found)
        assert "relu" in cli.prints("profile", *digits, "--runs", 1, *flags)
    assert "wick::conv" not in cli.prints("profile", *digits, "--stop-after", "import", "--runs", 1)


@pytest.mark.parametrize("flag", ["--skip-pass", "--stop-after"])
@pytest.mark.parametrize("isa", harness.isas())
def test_models_are_right_without_any_optional_pass(cli, monkeypatch, isa, flag):
    monkeypatch.setenv("WICK_CPU", isa)
    tolerances = {"cnn_xnnpack": 1e-5, "attention": 1e-5, "static_int8": 0.05, "dynamic_int8": 0.05}
    for name in passes(cli):
        for model, tolerance in tolerances.items():
            words = ["diff", FIXTURES / f"{model}.pte", "--tolerance", tolerance, "--threads", 1]
            assert json.loads(cli.prints(*words, flag, name, "--json"))["agree"]


def test_a_firmware_has_its_own_passes(cli, digits):
    own = passes(cli, "--target", "generic")
    assert "fuse_epilogues" in own and not {"choose_winograd", "recognize_attention"} & set(own)
    words = ["embed", digits[0], "--target", "generic", "--output"]
    cli.prints(*words, "fused")
    cli.prints(*words, "apart", "--skip-pass", "fuse_epilogues")
    assert Path("fused/digits.c").read_text() != Path("apart/digits.c").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run --skip-pass fuse_all", 'needs the name of a pass, not "fuse_all"'),
        ("run --stop-after 3", "wick ir --list"),
        ("run --skip-pass place_layouts", "place_layouts cannot be skipped"),
        ("run --no-optimize --stop-after import", "--no-optimize runs no passes"),
    ],
)
def test_a_choice_that_cannot_be_met(cli, digits, words, cause):
    assert cause in cli.refuses(*words.split(), *digits, status=2)


def test_nothing_is_printed_after_a_skipped_pass(cli, digits):
    words = ["ir", digits[0], "--after", "fuse_epilogues", "--stop-after", "import"]
    assert "fuse_epilogues is skipped" in cli.refuses(*words, status=2)


def test_a_bare_name_skips_each_run_of_its_pass(cli, digits):
    for name, layers in [("recognize_convolutions", 0), ("recognize_convolutions.2", 2)]:
        found = operators(cli.prints("ir", digits[0], "--after", "transforms", "--skip-pass", name))
        assert found.count("wick::conv_layer") == layers


def test_each_graph_is_named(cli):
    pte = FIXTURES / "programs.pte"
    graphs = re.findall(r"// (\w+), basic block (\d+),", cli.prints("ir", pte))
    assert len(set(graphs)) == len(graphs) > len({method for method, _ in graphs}) > 1
    last = graphs[-1][0]
    assert set(re.findall(r"// (\w+),", cli.prints("ir", pte, "--method", last))) == {last}
    assert 'no method "other"' in cli.refuses("ir", pte, "--method", "other")
