"""Package.swift follows CMakeLists.txt. tests/targets/test_swift.py builds it."""

import re

from manual import ROOT


def test_the_core_has_the_sources_that_cmake_gives_it():
    pattern = re.search(r'core_sources EXCLUDE REGEX "(.*)"', (ROOT / "CMakeLists.txt").read_text())
    listed = re.search(r"exclude: \[(.*?)\]", (ROOT / "Package.swift").read_text(), re.S)
    folders = tuple(f"src/{name}/" for name in re.findall(r'"(.*?)"', listed[1]))
    sources = [str(path.relative_to(ROOT)) for path in (ROOT / "src").rglob("*.c")]
    left_out = {name for name in sources if name.startswith(folders)}
    assert left_out and left_out == {name for name in sources if re.match(pattern[1], name)}
