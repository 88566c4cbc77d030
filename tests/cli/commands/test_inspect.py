"""What `wick inspect` and `wick check` tell of a file."""

import json
import re
from pathlib import Path

import small_models


def test_the_parts_add_up_to_the_file(cli, digits):
    for path in (digits[0], small_models.get("xnnpack.pte"), small_models.get("methods.pte")):
        report = json.loads(cli.prints("inspect", path, "--json"))
        assert sum(report["parts"].values()) == report["file_bytes"] == path.stat().st_size


def test_weights_and_memory(cli, digits):
    report = json.loads(cli.prints("inspect", digits[0], "--json"))
    largest = [(weight["shape"], weight["bytes"]) for weight in report["weights"][:2]]
    assert largest == [([10, 256], 10240), ([16, 16, 3, 3], 9216)]
    (method,) = report["methods"]
    assert report["memory"]["session_bytes"] >= method["workspace_bytes"] >= 16 * 8 * 8 * 4
    assert "10.0 KiB  float32 [10, 256]" in cli.prints("inspect", digits[0])


def test_the_page_stands_alone_and_its_plan_has_no_overlap(cli, digits):
    cli.prints("inspect", digits[0], "--html", "page.html")
    page = Path("page.html").read_text()
    assert not re.search(r"\b(src|href)=|@import|url\(", page)
    (method,) = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["methods"]
    assert len(method["exported"]["steps"]) > len(method["optimized"]["steps"])
    slots = method["optimized"]["slots"]
    assert max(a["offset"] + a["bytes"] for a in slots) <= method["workspace_bytes"]
    for a, b in ((a, b) for i, a in enumerate(slots) for b in slots[:i]):
        if max(a["first"], b["first"]) < min(a["last"], b["last"]):
            assert (
                a["offset"] + a["bytes"] <= b["offset"] or b["offset"] + b["bytes"] <= a["offset"]
            )


def test_the_page_never_replaces_the_model(cli, digits):
    Path("m.pte").write_bytes(digits[0].read_bytes())
    assert cli.call("inspect", "m.pte", "--html", "m.pte").returncode == 1
    assert Path("m.pte").read_bytes() == digits[0].read_bytes()


def test_names_stay_text(cli, digits):
    Path("odd.pte").write_bytes(digits[0].read_bytes().replace(b"aten::relu", b'</script\x1b"'))
    assert "\x1b" not in cli.prints("inspect", "odd.pte", "--html", "page.html")
    assert Path("page.html").read_text().count("</script") == 2
    assert '</script?".out' in json.loads(cli.prints("inspect", "odd.pte", "--json"))["refusal"]


def test_check_lists_every_problem_with_a_remedy(cli):
    contents = (small_models.get("external") / "linear.pte").read_bytes()
    for name in (b"::addmm", b"::permute_copy"):
        contents = contents.replace(b"aten" + name, b"mine" + name)
    Path("odd.pte").write_bytes(contents)
    result = cli.call("check", "odd.pte")
    assert result.returncode == 1 and result.stdout.count("remedy: ") == 3
    assert all(word in result.stdout for word in ("mine::addmm", "mine::permute_copy", "--data"))
    report = json.loads(cli.call("check", "odd.pte", "--json").stdout)
    assert not report["passed"] and len(report["problems"]) == 3


def test_inspect_lists_a_plain_file(cli, digits):
    listing = cli.prints("inspect", digits[0])
    assert f": {digits[0].stat().st_size / 1024:.1f} KiB, 1 method\nmethod forward\n" in listing
    assert "  input 0: float32 [1, 1, 8, 8]\n  output 0: float32 [1, 10]\n" in listing
    assert " 2  aten::convolution.out\n" in listing
    assert "blob" not in listing and "cannot run" not in listing


def test_inspect_looks_inside_blobs(cli):
    listing = cli.prints("inspect", small_models.get("xnnpack.pte"))
    assert "constants: 16 B\n" in listing
    assert "FullyConnected" in listing.split("in 1 delegate blob:\n")[1]


def test_inspect_shows_scalars_and_bounds(cli, model):
    listing = cli.prints("inspect", model)
    assert "method rows\n  input 0: float32 [9, 4] at most\n" in listing
    assert "  input 1: int -3\n  input 2: float 0.5\n  input 3: bool true\n" in listing
    assert 'output 0: string "a?[2Jb"\n' in listing
