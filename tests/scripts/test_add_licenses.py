"""Wheels with a library whose licence is unknown. tests/install has the real wheel."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "add_licenses.py"


@pytest.mark.parametrize(
    "library",
    ["libown-0123abcd.so.1", "libown.so", "libc-00000000.so.6"],
    ids=["no package", "no hash", "not the package's build"],
)
def test_a_library_without_a_text_fails_the_build(tmp_path, library):
    wheel = tmp_path / "a-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr(f"a.libs/{library}", "")
        archive.writestr("a-1.dist-info/RECORD", "")
    before = wheel.read_bytes()
    result = subprocess.run([sys.executable, SCRIPT, wheel], capture_output=True, text=True)
    assert result.returncode == 1 and f"{library} has no licence text" in result.stderr
    assert wheel.read_bytes() == before
