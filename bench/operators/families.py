"""All the cases of the sweep, and why some operators have none."""

import fnmatch

from bench.operators import axes, elementwise, layers, movement, quantized
from bench.operators.case import LARGE, SMALL, Case
from bench.operators.halves import in_half_type

FAMILIES = [
    *(elementwise.unary, elementwise.binary, elementwise.cast, elementwise.fill),
    elementwise.random,
    *(axes.reduction, axes.scan, axes.softmax, axes.order, axes.fft),
    *(movement.copy, movement.pad, movement.gather, movement.scatter),
    *(layers.product, layers.convolution, layers.norm, layers.pool, layers.resize),
    *(layers.detection, layers.attention, quantized.quantized),
]

# From a reason to the operators that it covers, as shell patterns.
UNTIMED = {
    "it works on scalars or sizes": """executorch_prim::* aten::sym_* aten::_local_scalar_dense
        aten::scalar_tensor.* aten::bucketize.Scalar_out aten::searchsorted.Scalar_out""",
    "it is a view, or hands on its input": """aten::alias_copy.* aten::detach_copy.*
        aten::lift_fresh_copy.* aten::squeeze_copy.* aten::unsqueeze_copy.* aten::view_copy.*
        aten::view_as_* aten::resize.* et_copy::* llama::fallback.*""",
    "its result has no defined values": """aten::empty* aten::new_empty_strided.*
        dim_order_ops::_empty_dim_order.*""",
    "it is for microcontrollers, and eager has no kernel for it": "cadence::* cortex_m::*",
    "it works on a cache that lasts between runs; the set llm times it": """llama::update_cache*
        llama::sdpa_with_kv_cache.*""",
}


def why_untimed(operator: str) -> str | None:
    for reason, patterns in UNTIMED.items():
        if any(fnmatch.fnmatchcase(operator, pattern) for pattern in patterns.split()):
            return reason
    return None


def all_cases() -> list[Case]:
    cases = [
        Case(family.__name__, size.name, call)
        for family in FAMILIES
        for size in (SMALL, LARGE)
        for call in family(size)
        if size is LARGE or not (call.eager or call.is_16_bit)
    ]
    twins = [(case, in_half_type(case.call)) for case in cases if case.size == LARGE.name]
    cases += [Case(case.family, case.size, twin) for case, twin in twins if twin]
    return list({str(case): case for case in cases}.values())
