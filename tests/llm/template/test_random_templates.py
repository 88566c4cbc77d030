"""Random expressions, scopes and white space give what they give in Jinja."""
# ruff: noqa: SIM905

import random
import re

import pytest
from renderers import UNSUPPORTED, Refusal, both

from template_cases import VARIABLES

# Jinja computes constants as it compiles, by slightly other rules, so all come from variables.
VALUES = VARIABLES | {"z": 0, "m": -2, "t": True, "o": None, "e": "", "w": "b a,ß", "k": "role"}
ATOMS = [*VALUES, "u", "[]", "(n, w)", "[w, s, k]", "{k: n, w: x}", "range(n)"]
OPERATORS = "+ - * / // ~ == != < >= and or in".split()
FILTERS = """length list string trim upper lower title capitalize first last sort min max sum int
    float abs round tojson join dictsort e safe indent wordcount reverse|list unique|list items|list
    select|list default(_) default(_,true) join(_) replace(_,_) trim(_) round(m) tojson(indent=n)
    map('string')|list map(attribute=k)|list reject('eq',_)|list selectattr(k)|list sort(true)
    center(7) batch(2)|list""".split()
TESTS = "defined none string number mapping iterable sequence odd lower true in(_) eq(_)".split()
METHODS = """strip() split() split(_) rsplit(_,1) startswith(_) endswith(_) find(_) count(_)
    title() replace(_,_) join(_) partition(_) get(_) get(_,_) keys() values() index(_) splitlines()
    lstrip(_) zfill(_) isalpha()""".split()
FORMS = [
    *(f"(_ {each} _)" for each in OPERATORS),
    *(f"(_|{each})" for each in FILTERS),
    *(f"(_ is {each})" for each in TESTS),
    *(f"_.{each}" for each in METHODS),
    *["(not _)", "(-_)", "(_ if _ else _)", "_[_]", "_[_:]", "_[:_]", "_[::_]", "_.role", "[_, _]"],
    *["(n % _)", "(x ** _)", "('%s|%4s' % (_, _))", "'{}{!r}'.format(_, _)", "{_: _}"],
]
STATEMENTS = [
    *["{{ n }}", "{{ x }}", "{{ f() if f }}", "{% set n = 7 %}", "{% set x = n %}"],
    *["{% set n = n ~ 1 %}", "{% if t %}_{% endif %}", "{% if z %}_{% else %}_{% endif %}"],
    *["{% for x in [8, 9] %}_{% endfor %}", "{% for i in [] %}_{% else %}_{% endfor %}"],
    *[
        "{% for i in [1, 2] if n %}_{% endfor %}",
        "{% set x %}_{% endset %}",
        "{% with %}_{% endwith %}",
    ],
    *["{% macro f(x=n) %}{{ n }}{{ x }}{% endmacro %}", "{% filter upper %}_{% endfilter %}"],
    *["{% generation %}_{% endgeneration %}", "{% if z %}_{% elif t %}_{% endif %}"],
]
SPACES = ["", " ", "\n", " \n\t", "\n\n ", "a", "\u00a0", "\r\n"]
TAGS = ["{%? set a = 1 ?%}", "{#? a ?#}", "{{? 1 -}}", "{{? 1 }}", "{%? raw %}_{%? endraw ?%}"]


def expression(rng: random.Random, depth: int) -> str:
    if not depth or rng.random() < 0.2:
        return rng.choice(ATOMS)
    return re.sub("_", lambda _: expression(rng, depth - 1), rng.choice(FORMS))


def statements(rng: random.Random, depth: int) -> str:
    chosen = "".join(rng.choices(STATEMENTS if depth else STATEMENTS[:6], k=rng.randint(1, 3)))
    return re.sub("_", lambda _: statements(rng, depth - 1), chosen)


def spaced_tags(rng: random.Random) -> str:
    text = "__".join(["", *rng.choices(TAGS, k=3), ""])
    return re.sub("[_?]", lambda m: rng.choice(SPACES if m[0] == "_" else ["", "", *"+-"]), text)


MAKERS = {
    "expressions": lambda rng: f"{{{{ [{expression(rng, 3)}] }}}}",
    "scopes": lambda rng: statements(rng, 2) + statements(rng, 1),
    "white space": spaced_tags,
}


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize(
    ("kind", "count"), [("expressions", 2000), ("scopes", 400), ("white space", 400)]
)
def test_random_templates_render_as_in_jinja(kind: str, count: int) -> None:
    rng, rendered, wrong = random.Random(1), 0, []
    for _ in range(count):
        source = MAKERS[kind](rng)
        got, wanted = both(source, VALUES)
        rendered += got == wanted
        is_refused = isinstance(got, Refusal) and (
            not isinstance(wanted, str) or got.status == UNSUPPORTED
        )
        if got != wanted and not is_refused:
            wrong.append((source, got, wanted))
    assert not wrong
    assert rendered > count / 4
