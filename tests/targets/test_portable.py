"""The portable kernels, on 64-bit RISC-V and on 32-bit Arm."""

import functools

import cross
import cross_build
import pytest
import torch
import whole_models

import harness

TARGETS = {
    "riscv64": ["qemu-riscv64", "gcc-riscv64-linux-gnu", "libc6-dev-riscv64-cross"],
    "armhf": ["qemu-arm", "gcc-arm-linux-gnueabihf", "libc6-dev-armhf-cross"],
}


@functools.cache
def build(target):
    emulator, *packages = TARGETS[target]
    cross.install("qemu-user", *packages)
    folder = cross_build.build(target)
    return folder, [emulator, cross_build.program(folder, "run_model")]


@pytest.mark.parametrize("target", TARGETS)
def test_the_c_tests(target, tmp_path):
    folder, (emulator, _) = build(target)
    printed = cross_build.run_c_tests(folder, [emulator], tmp_path)
    assert printed["kernels_tables"] == "scalar: passed\n"


@pytest.mark.parametrize("target", TARGETS)
def test_whole_models(target, tmp_path):
    assert whole_models.check(build(target)[1], tmp_path) == "isa scalar, dot 0"


def refusal(model, scratch, flags=0):
    (scratch / "in").write_bytes(bytes(4))
    return cross.run(*build("armhf")[1], model, scratch / "in", scratch / "out", 1, flags, status=1)


def test_32_bits_refuse_a_file_beyond_them(tmp_path):
    """Its size modulo 2^32 is that of a sound file."""
    model = tmp_path / "large.pte"
    with model.open("wb") as file:
        file.truncate(2**32 + file.write((cross.ROOT / "examples/digits/digits.pte").read_bytes()))
    assert "large.pte: it has 2 GiB or more, which a 32-bit" in refusal(model, tmp_path)


@pytest.mark.parametrize("flags", [0, 1])
def test_32_bits_refuse_a_tensor_beyond_them(tmp_path, flags):
    """Its size modulo 2^32 is 65,536 bytes."""
    model = harness.export(lambda x: x.expand(2**16 + 1, 2**14).cumsum(1)[-1, -1], torch.zeros(1))
    assert "out of memory" in refusal(model, tmp_path, flags)
