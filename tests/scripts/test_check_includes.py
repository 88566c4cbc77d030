import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_includes.py"
HEADERS = ["include/wick/wick.h", "src/base/b.h", "src/kernels/k.h", "src/devtools/t.h"]


def check(root, file, text):
    for name, content in {**dict.fromkeys(HEADERS, ""), file: text}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("src/ops/nn/x.c", '#include "kernels/k.h"'),
        ("src/base/x.c", '#include "wick/wick.h"'),
        ("src/base/x.c", "#include <stdio.h>"),
        ("cli/x.c", '#include "devtools/t.h"'),
    ],
)
def test_includes_of_lower_layers_pass(tmp_path, file, line):
    assert check(tmp_path, file, line).returncode == 0


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("src/base/x.c", '#include "kernels/k.h"'),
        ("src/base/x.inc", '#include "../kernels/k.h"'),
        ("src/formats/x.h", "#  include <kernels/k.h>"),
        ("include/wick/x.h", '#include "base/b.h"'),
        ("python/x.c", '#include "base/b.h"'),
        ("examples/x.c", '#include "devtools/t.h"'),
    ],
)
def test_other_includes_fail(tmp_path, file, line):
    result = check(tmp_path, file, "\n" + line)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{file}:2: ")


def test_a_folder_outside_the_table_fails(tmp_path):
    assert "src/new is not a layer" in check(tmp_path, "src/new/x.c", "").stderr


@pytest.mark.parametrize(
    ("file", "header"),
    [("src/transforms/x.c", "src/backends/cpu/y.h"), ("src/ir/x.c", "src/formats/y.h")],
)
def test_headers_are_followed(tmp_path, file, header):
    check(tmp_path, header, "")
    check(tmp_path, "src/ops/between.h", f'#include "{header}"')
    lines = check(tmp_path, file, '#include "ops/between.h"').stderr.splitlines()
    layer = Path(file).parent
    assert f"{file}:1: {layer} may not reach {header}, through src/ops/between.h" in lines


def test_a_circle_through_a_source_file_fails(tmp_path):
    check(tmp_path, "src/ir/a.h", "")
    assert check(tmp_path, "src/ir/b.h", '#include "ir/a.h"').returncode == 0
    assert "a circle of includes" in check(tmp_path, "src/ir/a.c", '#include "ir/b.h"').stderr
