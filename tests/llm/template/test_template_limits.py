"""A template's cost is limited, and far above what long conversations need."""

import ctypes
import itertools

import pytest
from renderers import LIBRARY, OUT_OF_MEMORY, UNSUPPORTED, Refusal, wick

from template_cases import RENDERED, VARIABLES


def repeated(statement: str, start: str, times: int = 100_000) -> str:
    return (
        f"{{% set ns = namespace(a={start}) %}}"
        f"{{% for i in range({times}) %}}{{% set ns.a = {statement} %}}{{% endfor %}}"
    )


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("{% set a = 'a' * 9999999 %}" + repeated("a == a", "0"), r"limit of \d+ steps"),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "deeper than the limit of 500"),
        ("{% for i in [1] recursive %}{{ loop([1]) }}{% endfor %}", "limit of 500"),
        (repeated("[ns.a]", "0") + "{{ ns.a }}", "limit of 500"),
        (repeated("[ns.a]", "0") + "{{ ns.a | tojson }}", "limit of 500"),
        (repeated("(ns.a,)", "0") + "{{ {ns.a: 1} }}", "limit of 500"),
        (repeated("ns", "0", 1) + "{{ ns }}", "limit of 500"),
        ("{{ 1" + " | abs" * 50_000 + " }}", "limit of 500"),
        ("{{ " + "(" * 50_000 + ")" * 50_000 + " }}", "limit of 200"),
        ("{{ " + "-" * 50_000 + "1 }}", "limit of 200"),
        ("{{ " + "not " * 50_000 + "1 }}", "limit of 200"),
        ("{% if 1 %}" * 50_000, "limit of 200"),
        (repeated("ns.a + ns.a", "'a'"), "limit of 128 MiB"),
        (repeated("ns.a + ns.a", "[1]"), "1024 MiB of memory"),
        ("a" * (2**22 + 1), "limit of 4 MiB"),
    ],
    ids=lambda each: each[-40:],
)
def test_a_limit_is_named(source: str, words: str) -> None:
    with pytest.raises(Refusal, match=words) as caught:
        wick(source)
    assert caught.value.status == UNSUPPORTED


# A quadratic way would pass the limit on steps many times over.
@pytest.mark.parametrize(
    "body",
    [
        "{% set ns.a = ns.a + '<' + m + '>' %}",
        "{% set ns.a = '<' ~ m ~ '>' ~ ns.a %}",
        "{% set ns.a = '<' + ns.a + m + '>' if ns.a | length >= 0 %}",
        "{% set ns.a %}{{ ns.a }}<{{ m }}>{% endset %}",
        "{% set ns.l = ns.l + ['<' + messages[loop.index0:][0] + '>'] %}",
    ],
)
def test_32_mib_accumulate_in_linear_time(body: str) -> None:
    start = "{% set ns = namespace(a='', l=[]) %}{% for m in messages %}"
    end = "{% endfor %}{{ (ns.a ~ ns.l | join) | length }}"
    assert wick(start + body + end, messages=["a" * 510] * 2**16) == str(2**25)


def test_long_sums_chains_of_elif_and_dicts_are_no_burden() -> None:
    assert wick("{{ 0" + " + 1" * 20_000 + " }}") == "20000"
    assert wick("{% if 0 %}" + "{% elif 0 %}" * 20_000 + "{% else %}a{% endif %}") == "a"
    numbers = {str(i): i for i in range(100_000)}
    assert wick("{% for k in d %}{{ d[k] }}{% endfor %}", d=numbers) == "".join(numbers)


def test_any_allocation_may_fail() -> None:
    countdown = ctypes.c_int.in_dll(LIBRARY, "probe_countdown")
    for source in RENDERED:
        for count in itertools.count(1):
            countdown.value = count
            try:
                wick(source, **VARIABLES)
            except Refusal as refusal:
                assert refusal.status == OUT_OF_MEMORY
            else:
                assert countdown.value, "a refusal went unnoticed"
                break
    countdown.value = 0
