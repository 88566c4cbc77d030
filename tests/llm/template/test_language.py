"""Each construct gives what Jinja gives, and the rest is refused by name."""

import pytest
from renderers import BAD_ARGUMENT, BAD_FILE, UNSUPPORTED, Refusal, both, jinja, stretches, wick

from template_cases import REFUSED, RENDERED, VARIABLES


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@pytest.mark.parametrize("source", RENDERED)
def test_a_construct_renders_as_in_jinja(source: str) -> None:
    assert wick(source, **VARIABLES) == jinja(source, **VARIABLES)


@pytest.mark.parametrize(("source", "words"), REFUSED)
def test_an_error_names_its_line_and_cause(source: str, words: str) -> None:
    got, wanted = both(source, VARIABLES)
    assert isinstance(wanted, Exception)
    assert isinstance(got, Refusal) and words in str(got) and str(got).startswith("line ")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("{{ s | urlize }}", "'urlize'"),
        ("{{ s.swapcase() }}", "'swapcase'"),
        ("{{ lipsum() }}", "'lipsum'"),
        ("{% block a %}{% endblock %}", "'block'"),
        ("{{ strftime_now('%c') }}", "'%c'"),
        ("{{ 2 ** 64 }}", "64 bits"),
        ("{{ l | select }}", "print a generator"),
    ],
)
def test_what_only_jinja_has_is_refused_by_name(source: str, words: str) -> None:
    got, wanted = both(source, VARIABLES)
    assert isinstance(wanted, str)
    assert isinstance(got, Refusal) and words in str(got) and got.status == UNSUPPORTED


def test_raise_exception_speaks_in_its_own_words() -> None:
    with pytest.raises(Refusal, match=r"^Roles must alternate: é 3$") as caught:
        wick("\n{{ raise_exception('Roles must alternate: é ' ~ n) }}", n=3)
    assert caught.value.status == BAD_ARGUMENT


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_a_bom_and_line_ends_change_nothing(bom: str, end: str) -> None:
    source = "  {% if true %}\na\n{{ 'b\nc' }}\n  {% endif %}\nd\n"
    assert wick(bom + source.replace("\n", end)) == jinja(source)
    with pytest.raises(Refusal, match="line 3 "):
        wick(f"{bom}{end}{end}{{{{ a.b }}}}")


def test_a_template_must_be_utf8() -> None:
    with pytest.raises(Refusal, match=r"line 2 .* not UTF-8") as caught:
        wick(b"a\ncaf\xe9")
    assert caught.value.status == BAD_FILE


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("{{ '<' + s + '>' ~ bos }}{{ s }}", "<[a B]><s>[a B]"),
        ("{{ '<|' + exempt + '|>' + same }}", "<|user|>[user]"),
        ("{{ ('<' + s + '>')[::-1] }}{{ ('<' + s)[:2] }}", ">[B a]<<[a]"),
        ("{{ ('x ' + s).split() | join('|') }}", "x|[a]|[B]"),
        ("{{ s.replace(' ', bos) }}{{ 'x-y' | replace('-', s) }}", "[a]<s>[B]x[a B]y"),
        ("{{ ('ß' + s) | upper }} {{ (s + 'X') | title }}", "SS[A B] [A B]x"),
        ("{{ '<%s>' % s }}{{ '<{:>4}>'.format(s) }}", "<[a B]>< [a B]>"),
        ("{{ percent % bos }}{{ braces.format(bos) }}", "[<%]<s>[>{]<s>[}]"),
        ("{{ d | tojson }}{{ d }}", "{\"[k]\": \"[\\n]\"}{'[k]': '[\\n]'}"),
        ("{{ (s ~ d.k ~ s) | indent(1) }}{{ percent | e }}", "[a B\n] [a B&lt;%%%s&gt;]"),
        ("{% macro m(a) %}<{{ a }}>{% endmacro %}{{ m(m(s)) | trim }}", "<<[a B]>>"),
        ("{% set a | lower %}<{{ s }}{% endset %}{{ a * 2 }}", "<[a b]<[a b]"),
        ("{% for c in '<' ~ s %}{{ c }}{% endfor %}{{ d | first }}", "<[a Bk]"),
        ("{{ strftime_now(percent[:3]) }}{{ strftime_now('%%') }}", "[<%]%"),
    ],
)
def test_a_users_text_stays_a_users(source: str, wanted: str) -> None:
    theirs = {"s": "a B", "d": {"k": "\n"}, "percent": "<%%%s>", "braces": "{{{}}}"}
    parts = stretches(source, {"bos": "<s>"}, theirs | {"exempt": "user", "same": "user"})
    assert "".join(f"[{each}]" if i % 2 else each for i, each in enumerate(parts)) == wanted
