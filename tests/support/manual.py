"""Runs the manual's commands and snippets as they are printed."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WICK_BUILD", ROOT / "build" / "release")).resolve()


def blocks(page, language):
    """The fenced blocks of one language, on a page such as "docs/python.md"."""
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
    assert found, f"{page} has no {language} block"
    return found


def run_shell(commands, folder, stdin=b"", **variables):
    """Returns what they print. They find the built programs, and each must succeed."""
    environment = os.environ | {"PATH": f"{BUILD / 'cli'}:{os.environ['PATH']}"}
    environment |= {name: str(value) for name, value in variables.items()}
    shell = ["bash", "-e", "-o", "pipefail", "-c", commands]
    result = subprocess.run(shell, input=stdin, cwd=folder, env=environment, capture_output=True)
    assert result.returncode == 0, commands + (result.stdout + result.stderr).decode()
    return result.stdout.decode()


def run_python(page, folder, **names):
    """Runs a page's Python blocks in turn, given `names`, and returns all that they define."""
    with contextlib.chdir(folder):
        for block in blocks(page, "python"):
            exec(block, names)
    return names
