"""The survey: which models it keeps apart, when it exports again, and which steps it lists."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn

from bench import held_out, models
from bench.survey import catalog, export, steps
from bench.survey.weights import randomize

RECIPES = '''
WIDTH = 8

def block(width: int) -> Module:
    """A layer."""
    return Linear(width, WIDTH)

def first() -> Example:
    return block(1)

def second() -> Example:
    return Linear(2, 2)
'''


def cells(table):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


def test_a_third_of_each_field_is_kept_apart():
    names = [name for defined in catalog.FIELDS.values() for name in catalog.recipes(defined)]
    assert len(set(names)) == len(names) >= 60
    assert not set(names) & {*models.MODELS, *held_out.MODELS, *catalog.FIELDS}
    for field, defined in catalog.FIELDS.items():
        apart = set(catalog.recipes(defined)) - set(catalog.SETS[field])
        assert len(apart) == len(catalog.recipes(defined)) // 3
        assert apart <= set(catalog.HELD_OUT) - set(catalog.SETS["survey"])


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("block(1)", "block(3)", ["first"]),
        ("Linear(2, 2)", "Linear(2, 3)", ["second"]),
        ("WIDTH = 8", "WIDTH = 9", ["first"]),
        ("A layer.", "One layer.", []),
        ("width: int) -> Module:", "\n    width\n):  # a remark", []),
    ],
)
def test_an_edit_changes_only_the_recipes_that_use_it(old, new, changed):
    before, after = map(catalog.definitions, (RECIPES, RECIPES.replace(old, new)))
    assert changed == [
        name
        for name in catalog.recipes(before)
        if catalog.code_of(name, before) != catalog.code_of(name, after)
    ]


def test_finding_the_files_does_not_import_pytorch():
    code = "import sys, bench.__main__ as m; m.catalog.folder('unet'); print(*sys.modules)"
    root = Path(catalog.__file__).parents[2]
    assert (
        "torch"
        not in subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).split()
    )


def test_an_exporters_refusal_is_cached(tmp_path, monkeypatch):
    class Branching(nn.Module):
        def forward(self, x):
            return x if x.sum() > 0 else -x

    built = []
    monkeypatch.setattr(catalog, "folder", lambda _: tmp_path)
    monkeypatch.setattr(
        export, "build", lambda name: built.append(name) or (Branching(), (torch.ones(2),))
    )
    for _ in range(2):
        with pytest.raises(export.ExportError, match="data-dependent"):
            export.export("branching", "plain.pte")
    assert built == ["branching"]


def test_the_input_counts_after_many_random_layers():
    torch.manual_seed(0)
    model = nn.Sequential()
    for _ in range(12):
        model.extend([nn.Conv1d(32, 32, 3), nn.BatchNorm1d(32), nn.ReLU()])
    nn.init.zeros_(model[1].weight)
    x = torch.randn(1, 32, 200)
    randomize(model, (x,))
    assert model[1].running_mean.all()
    assert 0.2 < model(x).std() < 2
    assert (model(x) - model(-x)).abs().max() > 0.1


def test_slow_steps_are_large_and_far_from_their_limit():
    def step(kernel, ms, share_of_limit, size=8):
        return {
            "kernel": kernel,
            "operators": ["aten::add.out"],
            "input_shape": [2, size],
            "output_shape": [size],
            "median_ms": ms,
            "share_of_limit": share_of_limit,
        }

    repeated, small = [step("gather", 2, 0.1)] * 5, step("gather", 2, 0.1, size=9)
    profiles = {
        "a": {"total_ms": 100, "steps": [*repeated, small, step("product", 88, 1.2)]},
        "b": {"total_ms": 1, "steps": [step("scan", 0.5, 0.2), step("product", 0.5, 0.4)]},
    }
    assert cells(steps.slow_steps(profiles)) == [
        ["b", "scan", "2x8 -> 8", "1", "50%", "20%", "0.400", "add"],
        ["a", "gather", "2x8 -> 8", "5", "10%", "10%", "9.00", "add"],
    ]
    assert [(row[0], row[1], row[4]) for row in cells(steps.by_kernel(profiles))] == [
        ("scan", "1", "20.0%"),
        ("product", "2", "15.0%"),
        ("gather", "1", "5.4%"),
    ]
