"""The operator sweep: it must leave no operator out, and notice wrong answers."""

import pytest
import torch

from bench.operators import sweep
from bench.operators.case import F16, I64, Call, Case, data
from bench.operators.families import UNTIMED, all_cases, why_untimed
from bench.operators.measure import Timing, WrongAnswer, check, measure
from conformance.overloads import registry


def test_each_operator_has_a_case_or_a_reason_for_none():
    timed = {case.call.operator for case in all_cases()}
    assert timed == {name for name in registry() if not why_untimed(name)}
    assert set(UNTIMED) <= set(map(why_untimed, registry()))


def test_a_small_case_of_each_operator_runs_and_agrees():
    cases = {case.call.operator: case for case in all_cases() if case.size == "small"}
    found = sweep.sweep(list(cases.values()), 0)
    assert not found.has_failed, found.markdown


def test_constant_weights_reach_the_layers_that_a_model_uses():
    call = Call("mm", data(8, 32), data(32, 32), inputs=1)
    assert measure(call).steps == ["wick::linear"]


def test_an_operator_that_the_passes_would_fold_is_still_timed():
    assert measure(Call("arange", 1000)).steps == ["aten::arange.out"]


@pytest.mark.parametrize(
    ("x", "shift"), [(data(99), 1e-3), (data(99), torch.nan), (data(99).to(I64), 1)]
)
def test_one_wrong_element_is_a_failure(x, shift):
    call = Call("neg", x, eager=lambda x: shift * (torch.arange(99) == 0).to(x.dtype) - x)
    found = sweep.sweep([Case("unary", "small", call)], 1)
    assert found.has_failed
    assert f"{call}: output 0 differs" in found.markdown


def test_random_numbers_of_another_distribution_are_a_failure():
    call = Call("rand", [1000], is_random=True)
    check(call, [], [torch.rand(1000)], [torch.rand(1000)])
    with pytest.raises(WrongAnswer):
        check(call, [], [torch.rand(1000) / 2], [torch.rand(1000)])


def rows(markdown):
    lines = (line.strip("|").split("|") for line in markdown.splitlines() if line.startswith("|"))
    return {first.strip(): [cell.strip() for cell in rest] for first, *rest in lines}


def test_the_worst_case_comes_first_and_16_bits_count_apart():
    timings = {
        Case("unary", "small", Call("neg", data(1))): Timing(1, 2, []),
        Case("unary", "large", Call("neg", data(2))): Timing(8, 1, []),
        Case("unary", "large", Call("neg", data(2).to(F16))): Timing(50, 1, []),
    }
    table = rows(sweep.markdown(timings, [], 1))
    assert [name for name in table if " neg " in name] == [
        "unary large neg float32[2]",
        "unary large neg float16[2]",
    ]
    assert table["**Overall**"] == ["2", "0.500", "8.00", "2.00", "1", "8.00"]


def test_a_case_must_match_every_pattern(capsys):
    assert sweep.main(["--list", "cumsum", "large", "int64"]) == 0
    assert capsys.readouterr().out == "scan large cumsum int64[1024x1024] 1\n"
    with pytest.raises(SystemExit):
        sweep.main(["cumsum", "softmax"])
