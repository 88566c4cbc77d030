"""Writing where an earlier command has written."""

import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)
WRITERS = {
    "out/output_0.npy": "run MODEL IMAGE --output out",
    "out/digits.c": "embed MODEL --target generic --output out",
    "page.html": "inspect MODEL --html page.html",
    "trace.json": "profile MODEL --runs 1 --trace trace.json",
}


def tree(folder="out"):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("[!.]*"))


def access(path):
    status = os.stat(path)
    return status.st_mode, status.st_uid, status.st_gid


@pytest.fixture
def run(cli, digits):
    return lambda *inputs, output="out": cli.call(
        "run", digits[0], *(inputs or digits[1:]), "--output", output
    )


@pytest.fixture
def two_outputs(cli, model):
    np.save("m.npy", MATRIX)
    cli.outputs(model, "m.npy", "m.npy")


@pytest.fixture
def batch(run, digits):
    os.mkdir("photos")
    for name in "abc":
        shutil.copy(digits[1], f"photos/{name}.png")
    assert run("photos").returncode == 0


@pytest.mark.parametrize(("path", "command"), WRITERS.items())
def test_a_replaced_file_keeps_its_access(cli, digits, path, command):
    words = [{"MODEL": digits[0], "IMAGE": digits[1]}.get(word, word) for word in command.split()]
    cli.prints(*words)
    os.chmod(path, 0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 4321)
    before, inode = access(path), os.stat(path).st_ino
    cli.prints(*words, umask=0o077)
    assert access(path) == before and os.stat(path).st_ino != inode


def test_the_temporary_file_is_never_more_open(cli, digits, run):
    run()
    os.chmod("out/output_0.npy", 0o600)
    words = [cli.path, "run", *digits, "--output", "out"]
    subprocess.run(["strace", "-o", "calls", "-e", "openat,fchmod", *words], check=True, umask=0)
    modes = re.findall(r"(?:O_CREAT.*|fchmod\(\d+), (\d+)\)", Path("calls").read_text())
    assert modes == ["0600", "0600"]


def test_access_control_lists_are_kept_and_not_gained(run):
    entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]  # one more reader
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    path, name = "out/output_0.npy", "system.posix_acl_access"
    run()
    try:
        os.setxattr("out", "system.posix_acl_default", acl)
    except OSError:
        pytest.skip("this file system has no access control lists")
    run()
    assert name not in os.listxattr(path)
    os.setxattr(path, name, acl)
    os.removexattr("out", "system.posix_acl_default")
    run()
    assert os.getxattr(path, name) == acl


def test_a_link_stays_and_its_file_is_replaced_unless_read_only(run):
    os.mkdir("out")
    os.symlink("../kept.npy", "out/output_0.npy")
    assert run().returncode == 0
    np.save("kept.npy", MATRIX)
    os.chmod("kept.npy", 0o444)
    assert "Permission denied" in run().stderr
    assert_array_equal(np.load("kept.npy"), MATRIX)
    os.chmod("kept.npy", 0o600)
    assert run().returncode == 0 and os.path.islink("out/output_0.npy")
    assert np.load("kept.npy").shape == (1, 10) and os.stat("kept.npy").st_mode & 0o777 == 0o600


@pytest.mark.usefixtures("two_outputs")
def test_fewer_outputs_leave_none_of_the_older(cli, model, run):
    kept = ["output_01.npy", "output_1.npy.bak", "output_best.npy"]
    for name in kept:
        shutil.copy("out/output_1.npy", f"out/{name}")
    assert run().returncode == 0 and tree() == sorted(["output_0.npy", *kept])
    cli.prints("run", model, "--method=name", "--output=out")  # a string, which has no file
    assert tree() == kept


@pytest.mark.usefixtures("two_outputs")
def test_a_file_that_would_pass_for_an_output_is_not_removed(run):
    np.save("out/output_1.npy", MATRIX)
    assert "out/output_1.npy would pass for an output" in run().stderr
    assert_array_equal(np.load("out/output_0.npy"), 2 * MATRIX)
    assert_array_equal(np.load("out/output_1.npy"), MATRIX)


@pytest.mark.usefixtures("two_outputs")
def test_outputs_that_are_read_are_not_removed(cli, model):
    os.mkdir("links")
    os.symlink("../out/output_1.npy", "links/x.npy")
    cli.prints("run", model, "links", "m.npy", "--output=out")
    assert tree() == ["output_1.npy", "x.npy", "x.npy/output_0.npy", "x.npy/output_1.npy"]


@pytest.mark.usefixtures("batch")
def test_failed_and_earlier_runs_leave_nothing(run):
    Path("photos/b.png").write_text("no picture")
    os.remove("photos/c.png")
    os.chmod("out/a.png/output_0.npy", 0o600)
    assert run("photos").returncode == 1
    assert tree() == ["a.png", "a.png/output_0.npy"]
    assert os.stat("out/a.png/output_0.npy").st_mode & 0o777 == 0o600
    assert run().returncode == 0 and os.listdir("out") == ["output_0.npy"]


@pytest.mark.usefixtures("batch")
def test_what_the_user_has_kept_stays(run):
    run(output="out/mine")
    run("photos", output="other")
    shutil.rmtree("out/c.png")
    os.symlink("../other/c.png", "out/c.png")
    shutil.copytree("out/a.png", "out/copy")
    Path("out/b.png/notes.txt").touch()
    assert run().returncode == 0
    files = ["b.png/notes.txt", "copy/output_0.npy", "mine/output_0.npy", "output_0.npy"]
    assert tree() == sorted([*files, "b.png", "c.png", "copy", "mine"])
    assert Path("other/c.png/output_0.npy").exists()


@pytest.mark.usefixtures("batch")
def test_a_command_that_saves_nothing_removes_nothing(run):
    before = tree()
    assert run("absent.png").returncode == 1 and tree() == before
