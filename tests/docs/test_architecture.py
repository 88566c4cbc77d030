"""The architecture page shows what the compiler prints, and its passes in their order."""

import re

import pytest

from manual import ROOT, run_shell

PAGE = (ROOT / "docs/architecture.md").read_text()
LISTINGS = re.findall(r"`(wick ir digits[^`]*)`[^`]*```text\n(.*?)```", PAGE, re.S)


def wick(command):
    return run_shell(command, ROOT / "examples/digits")


def without_numbers(text):
    return re.sub(r"%\d+", "%", text)


@pytest.mark.parametrize("stage", range(3))
def test_the_listings(stage):
    command, listing = LISTINGS[stage]
    pattern = re.escape(without_numbers(listing)).replace(re.escape("...\n"), r"(.*\n)+")
    assert re.fullmatch(r"// forward, .*\n" + pattern, without_numbers(wick(command)))


def test_the_passes():
    cells = re.findall(r"^\| (`[a-z0-9_`, ]+`) \|", PAGE[PAGE.index("## Transforms") :], re.M)
    listed = re.findall(r"^  (\w+)(?: \(required\))?$", wick("wick ir --list"), re.M)
    assert re.findall(r"\w+", " ".join(cells)) == listed[1:]
