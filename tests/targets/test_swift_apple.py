"""The C sources of the Swift package, compiled for Apple's systems by zig's Clang. Nothing runs."""

import os
import re
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cross
import pytest

from bench import export

VERSION = "0.17.1"
SRC = cross.ROOT / "src"
TEXT = sorted(file for name in ("host", "image", "llm") for file in (SRC / name).rglob("*.c"))
OTHERS = {
    file
    for name in ("backends/mcu", "backends/vulkan", "devtools", "mcu_loader")
    for file in (SRC / name).rglob("*.c")
}
CORE = sorted({*SRC.rglob("*.c")} - {*TEXT} - OTHERS)
TEXT_HEADERS = ["jansson.h", "jansson_config.h", "pcre2.h", "utf8proc.h"]

# Clang's name, the number of the platform in a Mach-O file, and zig's name if it can link for it.
TARGETS = {
    "arm64-apple-ios15": (2, None),
    "arm64-apple-macos12": (1, "aarch64-macos.12.0"),
    "x86_64-apple-macos12": (1, "x86_64-macos.12.0"),
}


@pytest.fixture(scope="module")
def zig():
    def install(folder):
        cross.run(sys.executable, "-m", "pip", "install", "--target", folder, f"ziglang=={VERSION}")

    return export.cached(export.CACHE / f"ziglang-{VERSION}", install) / "ziglang/zig"


def platform_of(path):
    """From the load command LC_BUILD_VERSION."""
    return struct.unpack(
        "<I", re.search(rb"\x32\0\0\0[\x18\x20]\0\0\0(.{4})", path.read_bytes(), re.S)[1]
    )[0]


@pytest.mark.parametrize("target", TARGETS)
def test_the_core_and_the_text_library_compile(zig, target, tmp_path):
    platform, linked_as = TARGETS[target]
    for name in TEXT_HEADERS:
        (tmp_path / name).symlink_to(Path("/usr/include", name))
    headers = [zig.parent / "lib/include", zig.parent / "lib/libc/include/any-darwin-any", tmp_path]
    clang = [zig, "clang", f"--target={target}", "-nostdinc", *(f"-isystem{h}" for h in headers)]
    clang += ["-std=c11", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE"]
    # Some kernels have no code for an instruction set, and convert.c points to a buffer to fill.
    clang += ["-Wno-pragma-clang-attribute", "-Wno-uninitialized-const-pointer"]
    clang += [f"-I{SRC}", f"-I{cross.ROOT / 'include'}", "-c"]
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    program = [tmp_path / "main.c", *CORE]
    objects = {file: tmp_path / f"{i}.o" for i, file in enumerate(program + TEXT)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda file: cross.run(*clang, file, "-o", objects[file]), objects))
    assert {platform_of(path) for path in objects.values()} == {platform}
    if linked_as:  # against the list of what macOS's C library exports
        settings = os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(export.CACHE / "zig")}
        inputs = [objects[file] for file in program]
        cross.run(zig, "cc", "-target", linked_as, *inputs, "-o", tmp_path / "run", env=settings)
        assert platform_of(tmp_path / "run") == platform
