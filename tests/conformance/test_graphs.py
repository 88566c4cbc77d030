"""Random programs of views, in-place writes, state, broadcasts, layouts and dynamic sizes."""

import pytest
import torch
from executorch.exir._serialize._program import deserialize_pte_binary
from hypothesis import HealthCheck, given, reject, settings

import structured
import wick
from contract import assert_kept, expectation
from graphs import SIZES, Graph, recipes
from harness import assert_close, export, to_torch

# Rounding adds up over a dozen nodes, so this is the bound for whole models.
TOLERANCES = {"rtol": 1e-4, "atol": 1e-4}


def misleads_xnnpack(recipe, path):
    """The exporter writes blobs as if each 4-D tensor were row-major or channels-last, and takes a
    softmax of the latter over its channels."""
    (plan,) = deserialize_pte_binary(path.read_bytes()).program.execution_plan
    calls = (each.instr_args for each in plan.chains[0].instructions)
    tensors = [plan.values[i].val for x in calls if hasattr(x, "delegate_index") for i in x.args]
    orders = {tuple(x.dim_order) for x in tensors if x.dim_order != sorted(x.dim_order)}
    has_softmax = any("softmax" in line for line in recipe.lines)
    return bool(orders) if has_softmax else bool(orders - {(0, 2, 3, 1)})


def check(recipe, xnnpack):
    example = recipe.make_inputs(SIZES[0])
    try:
        path = export(
            Graph(recipe), *example, xnnpack=xnnpack, dynamic_shapes=recipe.dynamic_shapes()
        )
    except Exception:  # the exporter raises every kind
        reject()
    if misleads_xnnpack(recipe, path):
        reject()
    eager = Graph(recipe)
    plain, optimized = (wick.load(path, threads=2, optimize=each) for each in (False, True))
    for n in SIZES:
        with torch.no_grad():
            expected = eager(*recipe.make_inputs(n))
        reference = plain.run(*recipe.make_inputs(n))
        actual = optimized.run(*recipe.make_inputs(n))
        assert_close(actual, list(map(to_torch, reference)), f"of the passes, n={n}", **TOLERANCES)
        # Inputs that were written to come first among the outputs.
        assert_close(reference[-len(expected) :], expected, f"with no passes, n={n}", **TOLERANCES)
    check_structured(recipe, [plain, optimized])


def check_structured(recipe, models):
    inputs = list(recipe.make_inputs(SIZES[2], getattr(structured, recipe.values)))
    # The graph writes to its inputs and its state, so each of the judge's runs gets its own.
    expected = list(expectation(lambda *xs: Graph(recipe)(*map(torch.clone, xs)), inputs))
    for model in models:
        model.reset()
        assert_kept(model.run(*inputs)[-len(expected) :], expected)


@pytest.mark.parametrize("xnnpack", [False, True], ids=["plain", "xnnpack"])
def test_optimized_equals_unoptimized_and_eager(xnnpack, request):
    @settings(
        max_examples=100 if request.config.getoption("all_samples") else 6,
        derandomize=True,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(recipes())
    def run(recipe):
        check(recipe, xnnpack)

    run()
