"""Hypothesis strategies for JSON schemas with the keywords that Wick supports."""

from hypothesis import strategies as st

TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = [
    r"^[a-c]{2,4}$",
    r"^\d+(\.\d\d)?$",
    r"b\w",
    r"^[^\W\d]\S*$",
    r"^(é|😀|\n|\")+$",
    r"^(?!ab)(?=.*c).{0,5}$",
    r"^\D\s$|^x",
    r"^(?!a$)[a\n]{1,2}$",
]
FORMATS = ["date", "date-time", "time", "uuid", "ipv4", "ipv6", "email", "uri", "duration"]

names = st.sampled_from(["a", "b", "ab", "", "é", 'q"\n', "😀"])
numbers = st.one_of(
    st.integers(-12, 120),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False, allow_infinity=False),
    st.floats(-2, 2),
    st.sampled_from([0, 0.0, 1.0, 0.1, 1e-12, 1e16, 2**53 + 1, 2.0**63, 5e-324]),
)
scalars = st.none() | st.booleans() | numbers | names | st.text(max_size=3)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)
counts = st.integers(0, 4)


def _keywords(kind, **optional):
    return st.fixed_dictionaries({"type": kind}, optional=optional)


numeric = _keywords(
    st.sampled_from(["integer", "number"]),
    minimum=numbers,
    maximum=numbers,
    exclusiveMinimum=numbers,
    exclusiveMaximum=numbers,
)
_leaves = st.one_of(
    numeric,
    _keywords(st.just("number"), multipleOf=st.sampled_from([1, 3, 10.0, 1001]), maximum=numbers),
    _keywords(
        st.just("string"),
        minLength=counts,
        maxLength=st.integers(0, 30),
        pattern=st.sampled_from(PATTERNS),
    ),
    _keywords(st.just("string"), format=st.sampled_from(FORMATS), maxLength=st.integers(8, 40)),
    _keywords(st.lists(st.sampled_from(TYPES), min_size=1, max_size=3, unique=True)),
    st.fixed_dictionaries({"const": values}),
    st.fixed_dictionaries(
        {"enum": st.lists(values, min_size=1, max_size=4)},
        optional={"type": st.sampled_from(TYPES), "minimum": numbers, "maxLength": counts},
    ),
    st.booleans(),
)

_keys = st.one_of(
    _keywords(
        st.just("string"),
        minLength=counts,
        maxLength=counts,
        pattern=st.sampled_from([*PATTERNS, "^[ab]$", "^(a|ab|é|😀)?$"]),
    ),
    st.fixed_dictionaries({"enum": st.lists(names, min_size=1, max_size=4)}),
)
_items = st.one_of(
    _keys,
    st.fixed_dictionaries({"enum": st.lists(scalars, min_size=1, max_size=4)}),
    _keywords(st.just("integer"), minimum=st.integers(-2, 9), maximum=st.integers(-1, 11)),
    _keywords(st.just(["boolean", "null"])),
)
sets = st.fixed_dictionaries(
    {
        "type": st.just("array"),
        "uniqueItems": st.just(True),
        "items": _items
        | st.fixed_dictionaries({"anyOf": st.lists(_items, min_size=2, max_size=3)}),
    },
    optional={"minItems": counts, "maxItems": counts},
)
dictionaries = _keywords(
    st.just("object"),
    propertyNames=_keys,
    patternProperties=st.dictionaries(st.sampled_from(PATTERNS), _leaves, min_size=1, max_size=1),
    additionalProperties=_leaves,
    minProperties=counts,
)


def _grow(inner):
    parts = inner | st.sampled_from([{"$ref": "#"}, {"$ref": "#/$defs/other"}])
    branches = st.lists(inner, min_size=1, max_size=3)
    arrays = _keywords(
        st.just("array"),
        items=parts,
        prefixItems=st.lists(parts, min_size=1, max_size=3),
        minItems=counts,
        maxItems=counts,
    )
    objects = _keywords(
        st.just("object"),
        properties=st.dictionaries(names, parts, max_size=3),
        required=st.lists(names, max_size=2, unique=True),
        additionalProperties=parts,
        minProperties=st.integers(0, 2),
        maxProperties=counts,
    )
    objects |= st.builds(dict.__or__, objects, st.fixed_dictionaries({"propertyNames": _keys}))
    combined = st.dictionaries(
        st.sampled_from(["anyOf", "oneOf", "allOf"]),
        branches | st.lists(objects, min_size=2, max_size=2),
        min_size=1,
        max_size=1,
    )
    return (
        arrays
        | sets
        | dictionaries
        | objects
        | combined
        | st.builds(dict.__or__, objects, combined)
    )


_trees = st.recursive(_leaves, _grow, max_leaves=6)
schemas = st.builds(
    lambda root, other: (root if isinstance(root, dict) else {}) | {"$defs": {"other": other}},
    _trees,
    _trees,
)
