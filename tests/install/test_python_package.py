"""Each way to install the Python package, into an empty environment outside the checkout."""

import os
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from new_user import FIXTURES, INPUT, MODEL, NewUser, assert_answer
from scipy.io import wavfile

from harness import export
from manual import ROOT, blocks

NEEDED = ("numpy", "ml_dtypes", "scikit_build_core")
PIP = f"{sys.executable} -m pip --quiet --disable-pip-version-check"
RUN_MODEL = f"""python - <<'END'
import importlib.util, numpy, wick
assert importlib.util.find_spec("torch") is None
x = numpy.frombuffer({INPUT.tobytes()!r}, "<f4").reshape(1, 3, 24, 24)
print(*wick.load("{MODEL}").run(x)[0].ravel())
END"""


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """Wick's dependencies come from a folder, so that the index is asked only once."""
    user = NewUser(tmp_path_factory.mktemp("home"))
    pins = re.findall(
        rf"^(?:{'|'.join(NEEDED)})==.*", (ROOT / "requirements-dev.txt").read_text(), re.M
    )
    cache = Path(os.environ.get("WICK_CACHE", Path.home() / ".cache/wick"))
    wheels = cache / "wheels" / "-".join(pins)
    if not wheels.exists():
        user.types(
            f"{PIP} download --dest {wheels}.partial {' '.join(pins)}\nmv {wheels}.partial {wheels}"
        )
    user.variables |= {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels, "PIP_COMPILE": "false"}
    return user


@pytest.fixture(scope="module")
def source(user):
    return user.clone()


@pytest.fixture(scope="module")
def dist(user, source):
    user.types(f"scripts/make_wheel.sh {sys.prefix} dist", source)
    return source / "dist"


def in_new_environment(user, folder):
    """Returns a function that types commands there."""
    user.types(f"{sys.executable} -m venv --without-pip {folder}/venv")
    start = f'source {folder}/venv/bin/activate\npip() {{ {PIP} --python {folder}/venv "$@"; }}\n'
    return lambda commands, where=folder: user.types(start + commands, where)


def assert_main_job(types):
    assert_answer(types(RUN_MODEL))
    assert "/venv/bin/" in types("command -v wick")
    command = "wick run digits.pte seven.png --labels labels.txt --top 1"
    assert "seven" in types(command, ROOT / "examples/digits")
    assert "OutputX 0" in types(f"wick-executor-runner --model_path {MODEL}")


def test_the_readmes_first_screen(user, source, tmp_path):
    types = in_new_environment(user, tmp_path)
    install, make = blocks("README.md", "sh")
    assert "seven" in types(install, source)
    (snippet,) = blocks("README.md", "python")
    assert types(f"python - <<'END'\n{snippet}END", source) == "1\n"
    assert_main_job(types)
    run, *longer = make.splitlines()
    assert "seven" in user.types(run, source)
    for command in longer:  # the first of which is running now
        user.types(command.replace("make", "make --dry-run", 1), source)


def test_from_git(user, source, tmp_path):
    types = in_new_environment(user, tmp_path)
    types(f"pip install git+file://{source}")
    assert_main_job(types)


def test_the_source_distribution(user, dist, tmp_path):
    types = in_new_environment(user, tmp_path)
    types(f"pip install {dist}/*.tar.gz")
    assert_main_job(types)


def test_the_wheel_brings_its_libraries(user, dist, tmp_path):
    types = in_new_environment(user, tmp_path)
    types(f"pip install {dist}/*manylinux*.whl")
    assert_main_job(types)
    text = FIXTURES / "text/attention.pte"
    assert '"tokens"' in types(f"wick generate {text} --prompt Hi --max-tokens 3 --json")
    generate = (
        f"import wick; print(len(wick.LLM('{text}').generate('Hi', max_tokens=3).read()) > 0)"
    )
    assert types(f'python -c "{generate}"') == "True\n"

    np.savez_compressed(tmp_path / "x.npz", INPUT.reshape(1, 3, 24, 24))
    assert "output 0" in types(f"wick run {MODEL} x.npz")
    wavfile.write(tmp_path / "a.wav", 8000, np.ones(100, np.int16))
    assert "float32 [1, 400]" in types(f"wick run {export(torch.clone, torch.ones(1, 400))} a.wav")

    loaded = types(
        "ldd $(find venv -name wick -type f -size +100k) $(find venv -name '_core.*.so')"
    )
    outside = set(re.findall(r"^\s*(\w+)\S* => (?!\S*venv/)", loaded, re.M))
    assert outside <= {"libc", "libm", "libz", "libmvec", "libgcc_s"}
    assert all(name in loaded for name in ("libpng", "libjpeg", "libjansson", "libsndfile"))


def test_the_wheel_is_small_and_typed(dist):
    (wheel,) = dist.glob("unbundled/*.whl")
    # The extension and the two commands each hold the core, and two of them text and the GPU too.
    assert wheel.stat().st_size < 8_000_000
    assert "wick/py.typed" in zipfile.ZipFile(wheel).namelist()


def test_the_wheel_has_the_licence_of_all_that_is_in_it(dist):
    (path,) = dist.glob("*manylinux*.whl")
    wheel = zipfile.ZipFile(path)
    top = {Path(folder.name).suffix: folder for folder in zipfile.Path(path).iterdir()}
    info, bundled = top[".dist-info"], top[".dist-info"] / "licenses" / "bundled"
    assert "License-Expression: BSD-3-Clause" in (info / "METADATA").read_text("utf-8")
    assert (info / "licenses" / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()

    texts = dict(re.findall(r"^(\S+): (\S+),", (bundled / "README.txt").read_text(), re.M))
    assert texts and set(texts) == {library.name for library in top[".libs"].iterdir()}
    assert all(b"copyright" in (bundled / name).read_bytes().lower() for name in texts.values())
    lgpl = bundled / "common-licenses" / "LGPL-2.1"  # to which libsndfile's text only refers
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in lgpl.read_text()

    recorded = {line.split(",")[0] for line in (info / "RECORD").read_text().splitlines()}
    assert recorded == {name for name in wheel.namelist() if not name.endswith("/")}
