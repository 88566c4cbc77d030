"""The commands with --device vulkan, on lavapipe under the validation layers."""

import json

import numpy as np
import pytest
import torch

from gpu_harness import ENVIRONMENT, NAME
from harness import export, sample


@pytest.fixture(autouse=True)
def _validated(monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def mixed():
    """A step for the GPU, and then one that only the CPU has."""
    return export(lambda x: torch.cat([x, x], 1).sort().values, sample(6, 5))


def test_the_list(cli, monkeypatch):
    found = json.loads(cli.prints("devices", "--json"))
    assert found["no_gpu"] is None and found["cpu"]["threads"] > 0
    for gpu in found["gpus"]:
        assert f"{gpu['device']:9} {gpu['name']}: {gpu['type']}" in cli.prints("devices")
    monkeypatch.setenv("VK_ICD_FILENAMES", "nothing.json")
    assert "no GPU: there is no driver" in cli.prints("devices")
    assert "devices takes no file" in cli.refuses("devices", "model.pte", status=2)


def test_a_run_gives_the_cpu_s_answer(cli, digits):
    (wanted,) = cli.outputs(*digits)
    (found,) = cli.outputs(*digits, "--device", NAME)
    np.testing.assert_allclose(found, wanted, atol=1e-4)
    assert "agree to 0.001" in cli.prints("diff", *digits, "--against", NAME)
    assert "vulkan::conv" in cli.prints("ir", digits[0], "--device", NAME)


def test_diff_names_a_step_on_the_gpu(cli, digits):
    result = cli.call("diff", *digits, "--against", NAME, "--tolerance", 0)
    assert result.returncode == 1 and " on the GPU, vulkan::" in result.stdout


def test_inspect_and_profile_say_where_steps_run(cli, mixed):
    steps = json.loads(cli.prints("profile", mixed, "--device", NAME, "--runs", 3, "--json"))[
        "steps"
    ]
    (method,) = json.loads(cli.prints("inspect", mixed, "--device", NAME, "--json"))["placement"]
    for found in (steps, method["steps"]):
        places = [(step["kernel"], step["device"]) for step in found]
        assert places == [("aten::cat.out", "gpu"), ("aten::sort.values", "cpu")]
    assert steps[0]["median_ms"] > 0 and steps[0]["share_of_limit"] is None
    assert "forward runs 1 of its 2 steps on" in cli.prints("inspect", mixed, "--device", NAME)
    assert " GPU " in cli.prints("profile", mixed, "--device", NAME, "--runs", 3)


def test_bench_compares_the_devices(cli, mixed):
    found = json.loads(cli.prints("bench", mixed, "--device", NAME, "--runs", 3, "--json"))
    assert found["gpu"] and found["cpu"]["gpu"] is None
    ratio = found["cpu"]["median_ms"] / found["median_ms"]
    assert found["speed_over_cpu"] == pytest.approx(ratio, rel=1e-3)
    assert "times as fast as the CPU" in cli.prints("bench", mixed, "--device", NAME, "--runs", 3)


def test_the_pipeline_cache_replaces_only_its_own_kind(cli, digits):
    cache, notes = cli.folder / "cache", cli.folder / "notes"
    words = "run", *digits, "--device", NAME, "--pipeline-cache"
    wanted = cli.prints(*words, cache)
    whole = cache.read_bytes()
    cache.write_bytes(whole[:-3])
    assert cli.prints(*words, cache) == wanted and len(cache.read_bytes()) == len(whole)
    notes.write_text("my notes")
    result = cli.call(*words, notes)
    assert (result.returncode, result.stdout) == (0, wanted)
    assert "is not a pipeline cache" in result.stderr and notes.read_text() == "my notes"


def test_wrong_devices(cli, digits):
    assert "--device needs cpu, vulkan or" in cli.refuses(
        "run", *digits, "--device", "gpu", status=2
    )
    assert 'no device "99"' in cli.refuses("run", *digits, "--device", "vulkan:99")
    assert "needs --device" in cli.refuses("run", *digits, "--pipeline-cache", "x", status=2)
