"""The choices of steps that depend on who made the CPU."""

import re
from pathlib import Path


def has_spare_adders():
    info = Path("/proc/cpuinfo")
    found = info.exists() and re.search(r"AuthenticAMD\ncpu family\s*: (\d+)", info.read_text())
    return bool(found) and int(found[1]) >= 0x19


def paired(kernel):
    """The name of a large float32 product's step."""
    return f"paired_{kernel}" if has_spare_adders() else kernel
