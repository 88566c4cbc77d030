"""Small templates, one a line, in which ¶ is a newline. They are the fuzzer's seeds too."""
# ruff: noqa: E501

VARIABLES = {
    "s": " He's <b>é世😀\n",
    "n": 3,
    "x": 2.5,
    "l": [3, 1, 2],
    "d": {"b": None, "A": [True], "items": 1, "pop": 2},
    "messages": [{"role": "user", "content": "a b"}, {"role": "assistant", "content": "B"}],
}


def lines(text: str) -> list[str]:
    return [line.replace("¶", "\n") for line in text.strip("\n").split("\n")]


RENDERED = lines(r"""
a¶  {% if n %}  ¶b¶  {% endif %}¶c¶¶
  {# c #}¶a {#- c -#} ¶ b {#+ c +#}¶ {#-#} c {##}¶d
a ¶ {{- n -}} ¶ b {{+ n }}¶  {{ n }}¶  {%+ if n +%}¶ {%- endif -%} ¶ c
a {% if n %}¶  {% if n %} {% endif %}¶	{% endif %}{ { %} }} #} {
  {% raw %}¶{{ n }} {% if %}¶  {% endraw %}¶a {%- raw -%} b {%- endraw -%} c{%raw%}{%endraw%}
{{ {'a': {'b': '}}'}} }}{{ '%}' }}{% set a = {'b': '%}'}%}{{ a }}
{{ 'a' "b" '\n\t\\\'\x41\u00e9\U0001F600\101\0\q\¶c' }}{{ 'a¶b' }}
{{ [1_000, 0x1F, 0o17, 0b11, 1e3, 1.5E-7, 1_0.2_5, true, True, none, None, False] }}
{{ [0.1, 1e16, 1e15, 123456.789e3, 1e-4, 1e-5, -0.0, 5e-324, 1.7976931348623157e308, 1 / 3, 100.0] }}
{{ (), (1,), (1, 2,), [1,], {1: 2,}, range(2), range(1, 9, 3), d.keys(), d.values(), [u] }}
{{ ['a', "'", '"', '\'"', '\x7f\xa0\xad\u2028\U000e0001é\r', s] }}{{ namespace(a=1) }}{{ 1, 2 }}
{{ 7 // 2, -7 // 2, 7 % -2, -7.5 // 2, -7.5 % 2, 2 ** 3 ** 2, 2 ** -1, -n ** 2, 7 / 2, true + 1 }}
{{ 1 + 2 * 3 ~ 4 * 2 if false else 2 * 3 ~ 4 }} {{ -n | abs }} {{ not n in l }} {{ 1 < n <= 3 != 4 }}
{{ 'ab' * 2, 2 * [1], (1,) + (2,), l + l, 'a' * -1, l * 0, 0 or '' or [], 1 and 'a', u or none }}
{{ 'a' if false }}|{{ 1 if u else 2 if n else 3 }}|{{ ('a' if false) is defined }}
{{ 1 == 1.0, l == [3, 1, 2], l == (3, 1, 2), d == d.copy(), u == u, u == none, [1, 2] < [1, 3] }}
{{ 'He' in s, '' in s, 'b' in d, 4 not in l, 1 in u, u in l, u in d, (1, 2) in {(1, 2): 3} }}
{{ s[1], s[-2], s[99], s[1:4], s[-4:], s[::-1], s[8:2:-2], s[5:2], s | length, s[:-99], l.0 }}
{{ l[1:], l[::-1], l[-9:9], l[:none], l[true], l[3], l['a'], range(9)[2:7:2], messages.0.role }}
{{ d.items is callable, d['items'], d.pop, d['pop'], d.z, d[l], none.a, n[0], d._a, s.__class__ }}
{{ u }}{{ u | length }}{{ u | list }}{{ u ~ 1 }}{{ u | trim }}{{ u | items | list }}{{ not u }}
{% set a, (b, c) = 1, 'xy' %}{{ a, b, c }}{% set a = 1, %}{{ a }}{% set é = 1 %}{{ é }}
{% set a %} x{{ n }} {% endset %}{% set b | trim | upper %} y {% set n = 1 %}{% endset %}{{ a, b, n }}
{% set ns = namespace({'a': 1}, b=2) %}{% set ns.a, ns.c = 5, 6 %}{% set ns.b %}z{% endset %}{{ ns }}
{% set ns = namespace(a='x' ~ n) %}{% set b = ns.a ~ 1 %}{% set c = ns.a ~ 2 %}{{ ns['a'], b, c }}
{% set a = l + [4] %}{% set b = a + [5] %}{% set c = a + [6] %}{{ a, b, c, a[:1] + [7], a }}
{% for i in l %}{{ n }}{% set n = i %}{{ n }}{% endfor %}{{ n }}{{ i }}{% if n %}{% set z = 1 %}{% endif %}{{ z }}
{% for i in l %}{{ n }}{% endfor %}{% macro m() %}[{{ n }}]{% endmacro %}{{ m() }}{% set n = 1 %}{{ m() }}
{% for i in l %}{{ n }}{% endfor %}{% if x %}{% set n = 1 %}{% endif %}{% set x = x + 1 %}{{ x }}
{% for i in l %}{% for j in l %}{{ n }}{% endfor %}{% set n = 1 %}{% endfor %}
{{ n }}{% for i in l %}{% for j in l %}{{ n }}{% endfor %}{% set n = 1 %}{% endfor %}
{% set n %}a{{ n }}{% endset %}{{ n }}
{% for i in l %}{{ loop.index, loop.index0, loop.revindex, loop.revindex0, loop.first, loop.last }}{% endfor %}
{% for i in l if i > 1 %}{{ loop.length, loop.previtem, loop.nextitem, loop.cycle('a', 'b'), loop.depth }}{% endfor %}
{% for i in [1, 1, 2] %}{{ loop.changed(i) }}{{ loop | length }}{{ loop['index'] }}{% endfor %}
{% set ns = namespace(a=0) %}{% for i in l if ns.a < 2 %}{% set ns.a = ns.a + 1 %}{{ i }}{% endfor %}
{% for k, v in d | items %}{{ k }}={{ v }}{% endfor %}{% for c in s %}{{ c }}.{% endfor %}{% for k in d: %}{{ k }}{% endfor %}
{% for i in u %}a{% else %}b{% endfor %}{% for i in l %}{% break %}{% else %}c{% endfor %}{% for i in 1, 2 %}{{ i }}{% endfor %}
{% for i in l %}{% for j in l %}{% if j == 1 %}{% continue %}{% elif i == 1 %}{% break %}{% endif %}{{ i, j }}{% endfor %}{% endfor %}
{% for i in l %}a{% set b %}c{% break %}{% endset %}d{% endfor %}{% for i in l %}{% filter upper %}c{% continue %}{% endfilter %}{% endfor %}
{% for i in [1, [2, [3]]] recursive %}{{ loop.depth0 }}{{ loop(i) if i is iterable else i }}{% endfor %}
{% macro m(a, b=a + 1, c=none) %}{{ a, b, c }}{% endmacro %}{{ m(1), m(1, c=2), m(b=1), m(*l), m(**{'a': 5}) }}
{% macro m(a) %}{{ a, varargs, kwargs }}{% endmacro %}{{ m(1, 2, z=3) }}{{ m() }}
{% macro f(i) %}{{ i }}{{ f(i - 1) if i }}{% endmacro %}{{ f(100) | length }}
{% macro m() %}{{ i }}{{ z }}{% set n = 0 %}{% endmacro %}{% set z = 1 %}{% for i in l %}{{ m() }}{% endfor %}{{ n }}
{% macro m(a) %}<{{ caller(a) if caller }}>{% endmacro %}{% call(b) m(1) %}{{ b, n }}{% endcall %}{{ m(2) }}
{% set ns = namespace(a=s ~ 1) %}{% macro m() %}{% set ns.a = 0 %}{% endmacro %}{{ ns.a ~ m() ~ ns.a }}
{% filter replace('a', 'b') | upper %}a{{ n }}{% endfilter %}{% with a = 1, n = n + 1 %}{{ a, n }}{% endwith %}{{ a }}
{% generation %}¶a{% set n = 1 %}{{ n }}{% endgeneration %}{{ n }}
{% if false %}{{ n | nothing }}{{ n is nothing }}{{ s | urlize }}{% endif %}{{ n | nothing if false }}
{{ s.strip(), s.lstrip(' H'), s.rstrip('\n😀'), '\x1c\u3000a\x85'.strip(), s.strip(none), s.strip('') }}
{{ s.split(), s.split('e'), 'a,b,,c'.split(',', 2), ' a  b c '.split(none, 1), ' a  b c '.rsplit(maxsplit=1), ''.split(',') }}
{{ 'a,b,c'.rsplit(',', 1), 'a\r\nb\n\nc\u2028'.splitlines(), 'a\r\nb'.splitlines(true), s.partition('é'), s.rpartition('z') }}
{{ s.startswith(' H'), s.endswith(('a', '\n')), s.startswith('e', 2), s.removeprefix(' '), s.removesuffix('\n') }}
{{ s.find('😀'), s.rfind('e'), s.find('z'), s.find('<', -9, -1), s.index('b'), 'aaa'.count('aa'), s.count('') }}
{{ s.replace('', '-'), 'aaa'.replace('a', 'bb', 2), 'ab'.replace('', '-', 2), '-'.join(d), s.join('ab') }}
{{ 'ßǆﬁ ÉİΣ ΑΣ'.upper(), 'ÉİΣ ΑΣ Σ'.lower(), "they're ǆ-ß a1b".title(), 'ßA B'.capitalize(), "they're (a-b) c_d" | title }}
{{ 'é'.ljust(3), 'é'.rjust(3, '世'), 'a'.center(4), 'ab'.center(5, '*'), '-1'.zfill(4), 'a' | center(6) }}
{{ '1²'.isdigit(), '²'.isdecimal(), '½'.isnumeric(), 'é'.isalpha(), 'a1'.isalnum(), ''.isspace(), 'A1'.isupper(), 'a'.islower(), s.isascii() }}
{{ '%s %r %5d|%-5d|%05.1f %x %X %e %g %% %+d %.2s %3s' % (l, s, n, n, -x, 255, 255, x, x, x, 'abc', 'é') }}
{{ '%(b)s' % d, '%s' % l, '%s' % u, '%s-%s' | format(1, 2), '%(a)d' | format(a=1), '%.3d' % 5 }}
{{ '{} {!r} {{}} {a[A][0]} {a.b}'.format(1, s, a=d), '{1}{0}'.format('a', 'b'), '{}'.format(u) }}
{{ '{:>5}|{:é^6}|{:<4}|{:05d}|{:.2f}|{:,}|{:+.1%}|{:.2}|{:5}|{:x}'.format('a', 'b', 1, -n, x, 1234567, x, 'abc', x, 255) }}
{{ d.get('b', 1), d.get('z'), d.get('z', 1), l.index(2), l.count(1), dict(d, z=1), dict([(1, 2)]), dict.fromkeys('ab', 0) }}
{{ {1: 'a', 1.0: 'b', true: 'c'}, dict.fromkeys(range(40))[39], dict.fromkeys(range(40) | map('string')) | length }}
{{ u | default('a'), none | default('a'), '' | d('a', true), 0 | default(boolean=true), u | default }}
{{ 'a\n\nb\n' | indent, 'a\n\nb' | indent(2, true, true), 'a\r\nb' | indent('>'), '' | indent(first=true) }}
{{ '1' | int, ' -1_0 ' | int, '1.9' | int, 'a' | int(5), '0x1f' | int(base=16), x | int, none | int, '1e2' | float, 'a' | float, '.5' | float }}
{{ x | round, 3.5 | round, 2.675 | round(2), n | round, 1250 | round(-2), x | round(0, 'ceil'), 1.26 | round(1, 'floor'), -x | abs }}
{{ 'aaa bbb ccc ddd' | truncate(9), 'aaa bbb ccc ddd' | truncate(9, true, '!', 0), s | wordcount, n | string, s | replace('e', 1) }}
{{ s | e, '<' + s | safe, s | safe + '&', s | safe ~ '&', s | e | e, s | safe | trim + '<', [s | safe], s | safe is escaped }}
{{ l | first, l | last, s | first, u | first, d | last, l | reverse | list, s | reverse, l | min, l | max, l | sum, [] | max }}
{{ l | sort, ['b', 'A', 'a'] | sort(true), ['b', 'C'] | sort(case_sensitive=true), messages | sort(attribute='content,role') }}
{{ d | dictsort, {'a': 2, 'b': 1} | dictsort(by='value'), d | dictsort(true, reverse=true), ['a', 'A', 1, 1.0] | unique | list }}
{{ l | join, l | join(', '), messages | join('/', attribute='role'), l | batch(2, 0) | list, [l, l] | sum(start=[]) }}
{{ messages | map(attribute='role') | map('upper') | list, messages | map(attribute='a', default=1) | list, [l] | map(attribute='0') | list }}
{{ l | select('odd') | list, l | reject('>', 1) | list, [0, 1] | select | list, none | select | list, l | map('replace', 1, 2) | list }}
{{ messages | selectattr('role', 'equalto', 'user') | list, messages | rejectattr('role', 'in', ['user']) | first, messages | selectattr('a') | list }}
{% set g = l | select %}{{ g | first, g | list, g | list, 'a' if [] | select, 1 in l | select }}
{{ d | tojson, s | tojson, s | tojson(true), '\x01\x7f\b"\\' | tojson, {1: x, none: (1,), true: 1e20} | tojson }}
{{ d | tojson(indent=2), [[], {}] | tojson(indent=0), l | tojson(indent='\t'), d | tojson(separators=(',', ':'), sort_keys=true) }}
{% for v in [u, none, true, 1, x, s, l, d, range(1), d.keys(), l | select, range] %}{{ v is defined, v is none, v is boolean, v is true, v is integer, v is float, v is number, v is string, v is mapping, v is sequence, v is iterable, v is callable }}{% endfor %}
{{ n is odd, n is not even, n is divisibleby 3, n is in l, n is ge(3), 'a' is lower, n is sameas n, 1 is sameas true, 'trim' is filter, 'a' is test }}
{% set j = joiner('+') %}{% for i in l %}{{ j() }}{{ i }}{% endfor %}{{ namespace(a=1) | attr('a') }}{{ d | attr('b') }}
{{ strftime_now('%d %b %Y, %A %B %-d %y-%m %j %% %F%z') }}
""")

# What Jinja refuses too, with a part of Wick's message.
REFUSED = [
    tuple(line.split(" => "))
    for line in lines(r"""
¶¶{{ u.a }} => line 3 of the chat template: 'u' is undefined
{{ 'a' +¶ 'b' +¶ d.z }} => line 2 of the chat template: the dict has no attribute 'z'
¶{% for i in l %}¶¶ => line 2 of the chat template: for has no endfor
{# ¶ #}{{ 'a¶' }}{{ n n }} => line 3 of the chat template: expected the end of the tag, found 'n'
{% if n %}{% endfor %} => expected endif, found 'endfor'
{% endif %} => 'endif' belongs to no block
{{ n => no closing }}
{# n => no closing #}
{{ 'a }} => no closing quote
{% raw %}a => no endraw
{{ }} => expected an expression
{{ '\x4' }} => the escape \x
{% do l %} => the tag 'do'
{% include 'a' %} => the tag 'include'
{% break %} => outside a loop
{% for i in l %}{% macro m() %}{% break %}{% endmacro %}{% endfor %} => outside a loop
{% for i in [] %}{{ i | nothing }}{% endfor %} => no filter 'nothing'
{% if false %}{% for i in l %}{{ i is nothing }}{% endfor %}{% endif %} => no test 'nothing'
{% if n %}{{ n | nothing }}{% endif %} => no filter 'nothing'
{{ l | map('nothing') | list }} => no filter 'nothing'
{{ nothing() }} => 'nothing' is undefined
{{ l.append(1) }} => 'append'
{{ d.update({}) }} => 'update'
{{ s.__class__.__mro__ }} => '__class__'
{{ s + n }} => + cannot take str and int
{{ s < n }} => < cannot take str and int
{{ n in s }} => in cannot take int and str
{{ n / 0 }} => division by zero
{{ l[::0] }} => step is zero
{{ none | length }} => length cannot take none
{{ l | select | length }} => length cannot take generator
{{ u | tojson }} => 'u' is undefined
{{ d.keys() | tojson }} => tojson cannot take dict_keys
{{ {l: 1} }} => key cannot take list
{% for i in none %}{% endfor %} => iteration cannot take none
{% set a, b = l %} => 3 values cannot be unpacked into 2 names
{% set d.a = 1 %} => only a namespace
{% set ns = namespace() %}{% set ns._a = 1 %} => underscore
{{ namespace(_a=1) }} => underscore
{% macro m(a) %}{% endmacro %}{{ m(1, 2) }} => at most 1 arguments
{% macro m(a) %}{% endmacro %}{{ m(1, a=2) }} => no argument 'a'
{{ s | trim(a=1) }} => trim got an argument
{{ s | replace('a') }} => needs the argument 'new'
{{ '%s %s' % 1 }} => missing
{{ range(100001) }} => limit of 100000
""")
]
