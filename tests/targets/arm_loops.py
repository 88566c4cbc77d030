"""Finds inner loops in 64-bit Arm code, and estimates their speed with llvm-mca.

python tests/targets/arm_loops.py build/aarch64/libwick.a              # the manual's table
python tests/targets/arm_loops.py build/aarch64/libwick.a FUNCTION...  # these, with their code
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
    return max(loops, key=lambda loop: (multiply_adds(loop), len(loop)))


def spills(loop):
    return [text for text in loop if re.search(r"\[sp\b", text)]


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


if __name__ == "__main__":
    for name in sys.argv[2:]:
        loop = busiest_loop(sys.argv[1], name)
        cs = [cycles(loop, c) for c in CORES.values()]
        print(
            name,
            len(loop),
            multiply_adds(loop),
            len(spills(loop)),
            cs,
            [c and round(multiply_adds(loop) / c, 1) for c in cs],
        )
