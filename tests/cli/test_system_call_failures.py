"""Each system call of the `wick` command fails in turn, as on a full disk."""

import platform
import re
import shutil
import subprocess

import numpy as np
import pytest

import listings

OPENS, READS = ["openat", "newfstatat"], ["read", "pread64", "mmap"]
# Linux on Arm has only the newer calls, which take a folder.
RENAME, MKDIR = ("rename", "mkdir") if platform.machine() == "x86_64" else ("renameat", "mkdirat")
WRITES, STARTS = ["write", "fsync", "close", RENAME, MKDIR], ["clone3"]
ERRORS = {"mmap": "ENOMEM", "clone3": "EAGAIN"} | dict.fromkeys(WRITES, "ENOSPC")


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def traced(cli, words, *options):
    shutil.rmtree(cli.folder / "out", ignore_errors=True)
    (cli.folder / "out").mkdir()
    command = ["strace", "-o", "trace", *options, cli.path, *map(str, words)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    return result, files_in(cli.folder / "out")


def fail_each(cli, words, calls):
    """Yields each call that was made to fail, the result, and whether all was written."""
    sound, whole = traced(cli, words)
    assert sound.returncode == 0 and whole, sound.stderr
    trace = (cli.folder / "trace").read_text().splitlines()
    names = [re.match(r"\w*", line)[0] for line in trace]
    first = next(
        i for i, line in enumerate(trace) if i > 0 and ".pte" in line
    )  # after the loader's
    for call in calls:
        for number in range(names[:first].count(call) + 1, names.count(call) + 1):
            fault = f"inject={call}:error={ERRORS.get(call, 'EIO')}:when={number}"
            result, written = traced(cli, words, "-e", fault)
            assert result.returncode in (0, 1), (fault, result.stderr)
            assert result.returncode == 0 or "wick: " in result.stderr, fault
            assert written.items() <= whole.items(), f"{fault} leaves a file that is not whole"
            yield call, result, written == whole


@pytest.mark.parametrize(
    "command",
    [
        "run MODEL IMAGE --output out --threads 3",
        "embed MODEL --target generic --output out",
        "inspect MODEL --html out/page.html",
    ],
)
def test_outputs_are_whole_or_absent_and_a_loss_is_reported(cli, digits, command):
    words = [{"MODEL": digits[0], "IMAGE": digits[1]}.get(word, word) for word in command.split()]
    outcomes = list(fail_each(cli, words, OPENS + READS + WRITES))
    assert all(is_whole or result.returncode == 1 for _, result, is_whole in outcomes)
    refused = {call for call, result, _ in outcomes if result.returncode == 1}
    assert refused >= {"openat", "pread64", "mmap", "write", "fsync", "close", RENAME}


def test_the_other_threads_do_the_work_of_one_that_does_not_start(cli):
    """Threads start with the first step that is worth sharing, which this is on any CPU."""
    line = "aten::mm.out { input float32 256 256 } { constant float32 256 256 ~ -1 1 }"
    np.save(cli.folder / "x.npy", np.eye(256, dtype=np.float32))
    words = ["run", listings.write(cli.folder, [line]), "x.npy", "--output", "out"]
    outcomes = list(fail_each(cli, [*words, "--threads", 4], STARTS))
    assert len(outcomes) >= 3
    assert all(is_whole and result.returncode == 0 for _, result, is_whole in outcomes)


@pytest.mark.parametrize("command", ["run", "bench --runs 1", "check", "diff", "inspect"])
def test_a_model_is_mapped_only_on_request(cli, digits, command):
    operands = digits if command == "run" else digits[:1]
    for flags in ([], ["--mmap"]):
        result, _ = traced(cli, [*command.split(), *operands, *flags], "-y", "-e", "mmap")
        assert result.returncode == 0, result.stderr
        assert ("digits.pte" in (cli.folder / "trace").read_text()) == bool(flags)
