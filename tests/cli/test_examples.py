import os
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_digits

from bench import export


def output_of(*command, **options):
    return subprocess.check_output(command, encoding="utf-8", **options)


def ranked(text):
    """The class, score and label of each row of a table of best classes."""
    rows = re.findall(r"^ *(\d+) +(\S+) +(?:\S+% +)?(.+)$", text, re.MULTILINE)
    return [(int(index), float(score), label) for index, score, label in rows]


def test_the_first_program(build_folder, examples):
    assert len((examples / "first.c").read_text().splitlines()) <= 20
    printed = output_of(build_folder / "examples/first", cwd=examples / "digits")
    scores = [float(line.split()[1]) for line in printed.splitlines()]
    assert (len(scores), np.argmax(scores)) == (10, 1)


def test_the_digits_command(cli, examples):
    command = re.search(r"wick (run .+)", (examples / "digits/README.md").read_text())[1]
    cli.folder = examples.parent
    assert ranked(cli.prints(*shlex.split(command)))[0][::2] == (7, "seven")


def test_the_digit_model_has_its_stated_accuracy(cli, digits):
    data, right = load_digits(), 0
    for image, digit in zip(data.images[1400:], data.target[1400:], strict=True):
        np.save("x.npy", np.float32(image / 16)[None, None])
        printed = cli.prints("run", digits[0], "x.npy", "--top=1", "--threads=1")
        right += int(printed.splitlines()[-1].split()[0]) == digit
    assert f"gets {right} of the other 397 right" in digits[0].with_name("README.md").read_text()


@pytest.fixture(scope="module")
def resnet(examples):
    """The folder that the example's export script fills, with what it printed in top.txt."""
    script = examples / "resnet18/export.py"

    def write(folder):
        printed = output_of(sys.executable, script, folder)
        (folder / "top.txt").write_text(printed)

    recipe = export.recipe_hash(script.read_text())
    return export.cached(export.CACHE / "program" / recipe / "resnet18", write)


@pytest.fixture(params=["plain", "xnnpack"])
def resnet_file(request, resnet):
    if request.param == "plain":
        return resnet / "resnet18.pte"
    return export.export("resnet18", "xnnpack.pte")


def assert_is_pytorchs_top_five(printed, resnet):
    found, expected = ranked(printed), ranked((resnet / "top.txt").read_text())
    assert len(expected) == 5 and "cat" in expected[0][2]
    assert [row[::2] for row in found] == [row[::2] for row in expected]
    scores = np.array([[row[1] for row in rows] for rows in (found, expected)])
    assert np.abs(scores[0] - scores[1]).max() <= 1e-4 * np.abs(scores[1]).max()


def test_resnet18_from_the_program(cli, resnet, resnet_file):
    flags = ["--preset", "imagenet", "--labels", resnet / "labels.txt", "--top", 5]
    printed = cli.prints("run", resnet_file, resnet / "cat.png", *flags)
    assert_is_pytorchs_top_five(printed, resnet)


def test_resnet18_from_python(build_folder, examples, resnet, resnet_file):
    script = examples / "resnet18/classify.py"
    environment = {**os.environ, "PYTHONPATH": str(build_folder / "python")}
    files = [resnet_file, resnet / "cat.png", resnet / "labels.txt"]
    assert_is_pytorchs_top_five(output_of(sys.executable, script, *files, env=environment), resnet)


def test_resnet18_from_c(build_folder, resnet, resnet_file):
    files = [resnet_file, resnet / "cat.f32", resnet / "labels.txt"]
    assert_is_pytorchs_top_five(output_of(build_folder / "examples/classify", *files), resnet)
