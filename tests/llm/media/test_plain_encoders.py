"""Encoders that take a picture's levels and a recording's samples, and prepare them themselves."""

import numpy as np
import pytest

import wick
from manual import ROOT

MODEL = ROOT / "tests/c/fixtures/media/plain.pte"


def sum_of_rows(*parts):
    seen = []
    llm = wick.LLM(MODEL, threads=1)
    message = {"role": "user", "content": parts}
    llm.chat(message, max_tokens=1, logits_hook=lambda _, x: seen.append(x[:4].tolist())).read()
    return seen[0]


def flat(height, width):
    return {"type": "image", "image": np.full((height, width, 3), (200, 7, 0), np.uint8)}


@pytest.mark.parametrize(
    ("given", "fitted"), [((100, 100), [16, 16]), ((47, 101), [6, 16]), ((5, 1), [16, 2])]
)
def test_a_picture_is_fitted_within_the_bounds_at_even_sides(given, fitted):
    assert sum_of_rows(flat(*given)) == [*fitted, 200, 7]


@pytest.mark.parametrize(("count", "windows"), [(1, 1), (800, 1), (801, 2), (2000, 3)])
def test_samples_come_in_windows_and_none_is_added(count, windows):
    part = {"type": "audio", "audio": np.full(count, 0.5)}
    assert sum_of_rows(part) == [count, count / 2, count / 4, windows]


def test_both_media_in_one_message_and_another_rate():
    part = {"type": "audio", "audio": np.zeros(300), "sampling_rate": 8000}
    assert sum_of_rows(flat(8, 8), part, flat(8, 8)) == [632, 32, 400, 15]


def test_an_empty_recording_is_refused():
    with pytest.raises(wick.Error, match=r"recording 1: .*no samples"):
        sum_of_rows({"type": "audio", "audio": np.zeros(0)})
