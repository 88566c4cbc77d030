"""Cases in float16 and bfloat16, which are made from those in float32."""

import copy
import fnmatch
import zlib

from torch.utils._pytree import tree_leaves, tree_map_only

from bench.operators.case import BF16, F32, HALVES, Call, Data, distinct

# Shell patterns of the operators for which eager has no kernel on half types.
FLOAT32_ONLY = """aten::_fft_* aten::complex.* aten::polar.* aten::_cdist_forward.*
    aten::_pdist_forward.* aten::histogram.* aten::avg_pool3d* aten::_upsample_*_aa.*"""


def in_half_type(call: Call) -> Call | None:
    """The call with one of the half types in place of float32. Its name chooses which."""
    floats = [x for x in tree_leaves(call.args) if isinstance(x, Data) and x.dtype == F32]
    if not floats or call.eager or call.is_16_bit:
        return None
    if any(fnmatch.fnmatchcase(call.operator, pattern) for pattern in FLOAT32_ONLY.split()):
        return None
    half = HALVES[zlib.crc32(str(call).encode()) % 2]
    twin = copy.copy(call)
    if any(x.make is distinct for x in floats):
        half, twin.outputs = BF16, 1  # float16 would overflow, and the rounded values have ties
    if "convolution" in call.operator:
        half = BF16  # most CPUs leave eager's float16 to a loop that takes seconds
    if "embedding_bag" in call.operator:
        half = HALVES[
            0
        ]  # for bfloat16, eager and the exporter disagree on a further output's shape
    twin.args = tree_map_only(Data, lambda x: x.to(half) if x.dtype == F32 else x, call.args)
    return twin
