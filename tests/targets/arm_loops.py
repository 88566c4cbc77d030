"""Finds inner loops in 64-bit Arm code, and estimates their speed with llvm-mca.

python tests/targets/arm_loops.py build/aarch64/libwick.a  # prints the manual's table
"""

import functools
import re
import sys

import cross

MCA = "llvm-mca-19"  # of Debian's llvm-19
# LLVM gives the Cortex-A76 the model of an A57. The Neoverse N1 has the A76's pipelines.
CORES = {"Cortex-A55": "cortex-a55", "Cortex-A76": "neoverse-n1", "Neoverse V2": "neoverse-v2"}
PRODUCTS = {
    r"(fmla|fmls|fmlal2?|smlal2?)\sv\d+\.4s": 4,
    r"(fmla|sm(lal|ull)2?)\sv\d+\.8h": 8,
    r"bfdot": 8,
    r"u?sdot|bfmmla": 16,
    r"u?smmla": 32,
}
LOOPS = {
    "Float32 GEMM": "gemm_5x4_neon",
    "Float32 attention": "strided_multiply_neon",
    "Float32 depthwise convolution": "wick_f32_depthwise_neon",
    "16-bit weights that are widened once, for many rows": "half_F32_5x4_neon",
    "Float16 weights that are widened as they are read": "half_WIDENED_F16_5x4_neon",
    "The same for bfloat16": "half_WIDENED_BF16_5x4_neon",
    "Float16 by FMLAL": "half_F16_LONG_5x4_neon",
    "Float16 by FMLA, for half precision": "half_F16_FMA_8x4_neon",
    "Bfloat16 by BFDOT": "half_BF16_DOT_5x4_neon",
    "Bfloat16 by BFMMLA": "half_BF16_MATRIX_6x4_neon",
    "Int8 GEMM by NEON alone": "int8_5x4_neon",
    "Int8 GEMM by SDOT": "int8_5x4_dotprod",
    "Int8 GEMM by USMMLA": "int8_6x4_i8mm",
    "4-bit weights, one row, by NEON alone": "blockwise_1_4_neon",
    "4-bit weights, one row, by SDOT": "blockwise_1_4_dotprod",
    "4-bit weights, many rows, by SDOT": "blockwise_4_4_dotprod",
    "4-bit weights, many rows, by SMMLA": "blockwise_6_8_i8mm",
}
BRANCH = re.compile(r"(?:b|b\.\w+|[ct]bn?z)\t(?:.* )?(\w+) <")


def multiply_adds(loop):
    return sum(count for text in loop for form, count in PRODUCTS.items() if re.match(form, text))


@functools.cache
def functions(binary):
    """Each function's instructions by their addresses. A suffix that GCC has added is left out."""
    listing = cross.run("aarch64-linux-gnu-objdump", "--no-show-raw-insn", "-d", binary)
    parts = re.split(r"^\w+ <(\w+)\S*>:$", listing, flags=re.M)
    return [
        (name, {int(at, 16): text for at, text in re.findall(r"^ *(\w+):\t(.*)", body, re.M)})
        for name, body in zip(parts[1::2], parts[2::2], strict=True)
    ]


def inner_loops(code):
    """The instructions from a backward branch's target to that branch, with no branch between."""
    jumps = {at: int(found[1], 16) for at, text in code.items() if (found := BRANCH.match(text))}
    return [
        [code[at] for at in range(first, last + 4, 4)]
        for last, first in jumps.items()
        if first in code and first < last and not any(first <= at < last for at in jumps)
    ]


def busiest_loop(binary, function):
    loops = (
        loop for name, code in functions(binary) if name == function for loop in inner_loops(code)
    )
    return max(loops, key=lambda loop: (multiply_adds(loop), -len(loop)))


def spills(loop):
    """Stores to the stack, and vectors that come from it."""
    return [text for text in loop if re.match(r"(st\w+\s|ld\w+\s[{qdsv]).*\[sp\b", text)]


def cycles(loop, core):
    """Of one turn, with all data in the first cache. None if the core lacks an instruction."""
    turns = 50
    text = "\n".join(["top:", *(re.sub(r"\w+ <.*", "top", line) for line in loop), ""])
    is_old = core != "neoverse-v2"
    if is_old and re.search(r"mmla|usdot|bfdot|fmlal", text):
        return None
    report = cross.run(
        *(MCA, "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={turns}", "--all-views=false"),
        "--summary-view",
        input=text,
    )
    return int(re.search(r"Total Cycles: +(\d+)", report)[1]) / turns


def estimates(binary, function):
    """Multiply-adds in a cycle on each core, or 0."""
    loop = busiest_loop(binary, function)
    turns = (cycles(loop, core) for core in CORES.values())
    return [multiply_adds(loop) / each if each else 0 for each in turns]


if __name__ == "__main__":
    print(f"| Loop | {' | '.join(CORES)} |\n|---|{'--:|' * len(CORES)}")
    for title, function in LOOPS.items():
        cells = [f"{each:.1f}" if each else "" for each in estimates(sys.argv[1], function)]
        print(f"| {title} | {' | '.join(cells)} |")
