"""ExecuTorch's TrainingModule, SGD and save_ptd in C++, held to eager."""

import subprocess
from pathlib import Path

import pytest
import torch

import trainees
from cpp import compile_cpp
from manual import blocks


@pytest.fixture(scope="module")
def program(build_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    (folder / "manual.inc").write_text(*blocks("docs/training.md", "cpp"))
    source = Path(__file__).with_name("train.cpp")
    compile_cpp(build_folder, source, f"-I{folder}", "-o", folder / "train")
    return folder / "train"


@pytest.mark.parametrize("name", ["mlp", "cnn", "frozen"])
def test_it_trains_to_eagers_losses_and_both_runtimes_read_the_weights(name, program, tmp_path):
    for file, tensors in zip("xy", zip(*trainees.batches(), strict=True), strict=True):
        torch.stack(tensors).numpy().tofile(tmp_path / file)
    saved = tmp_path / "private.ptd"
    saved.touch(0o600)
    (tmp_path / "link.ptd").symlink_to(saved)
    command = [program, trainees.files(name), "x", "y", "link.ptd"]
    result = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    for_biases = {
        "lr": 0.2,
        "momentum": 0.5,
        "dampening": 0.25,
        "weight_decay": 0,
        "nesterov": False,
    }
    net, losses = trainees.in_eager(name, for_biases, **trainees.SETTINGS)
    torch.testing.assert_close(torch.tensor([*map(float.fromhex, result.stdout.split())]), losses)
    trainees.check_saved(name, saved, net)
    assert saved.stat().st_mode & 0o777 == 0o600 and not list(tmp_path.glob(".*"))
    for words in ("has no backward graph", "but w needs [2]", '"w" is int32', "No such file"):
        assert words in result.stderr
    if name != "frozen":
        by_manual, _ = trainees.in_eager(name, lr=0.1, momentum=0.9)
        trainees.check_saved(name, tmp_path / "trained.ptd", by_manual)
