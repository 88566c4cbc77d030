"""wick profile."""

import json

import pytest


@pytest.fixture
def profile(cli, digits):
    return json.loads(cli.prints("profile", *digits, "--runs", 3, "--json"))


def test_steps_name_their_operators_shapes_and_work(profile):
    steps = profile["steps"]
    assert profile["runs"] == 3
    assert steps[0]["input_shape"] == [1, 1, 8, 8] and steps[-1]["output_shape"] == [1, 10]
    convolution = next(step for step in steps if step["kernel"] == "wick::conv")
    assert len(convolution["operators"]) > 1 or convolution["operators"] == ["XNNConv2d"]
    linear = steps[-1]
    assert linear["multiply_adds"] == linear["input_shape"][1] * 10
    assert profile["total_ms"] == pytest.approx(sum(step["median_ms"] for step in steps), rel=1e-4)


def test_each_step_is_held_against_its_nearer_limit(profile):
    for step in profile["steps"]:
        seconds = {
            "multiply-add": step["multiply_adds"] / profile["multiply_adds_per_second"],
            "memory": step["bytes"] / profile["bytes_per_second"],
        }
        assert step["limit"] == max(seconds, key=seconds.get)
        share = seconds[step["limit"]] / (step["median_ms"] / 1000)
        assert step["share_of_limit"] == pytest.approx(share, rel=1e-3)


def test_the_table_and_the_trace_list_the_same_steps(cli, digits):
    lines = cli.prints("profile", *digits, "--runs", 1, "--trace", "t.json").splitlines()
    events = json.loads((cli.folder / "t.json").read_text())["traceEvents"]
    assert len(events) == len(lines[3:-1]) > 0
    end = 0
    for event, line in zip(events, lines[3:-1], strict=True):
        assert event["ph"] == "X" and event["name"] in line
        assert event["ts"] == pytest.approx(end)
        end += event["dur"]


def test_a_trace_never_replaces_an_input(cli, digits):
    copy = cli.folder / "model.pte"
    copy.write_bytes(digits[0].read_bytes())
    assert "is an input" in cli.refuses("profile", copy, "--runs", 1, "--trace", copy)
    assert copy.read_bytes() == digits[0].read_bytes()
    assert "cannot write" in cli.refuses("profile", copy, "--runs", 1, "--trace", "no/t.json")
