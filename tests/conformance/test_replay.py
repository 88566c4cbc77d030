"""Gives each operator in the registry the calls that PyTorch's own samples make.

`-k add.out` picks operators, and `--all-samples` replays every sample instead of a share.
"""

from pathlib import Path

import pytest
import torch

import exceptions
from comparison import Replay, listed
from conformance import samples
from conformance.overloads import registry
from harness import FLOATS, INTEGERS

DTYPES = [torch.bool, *INTEGERS, *FLOATS, torch.complex64, torch.complex128]


def share_of(info, dtype):
    return samples.USUAL_SHARE if dtype == samples.usual_dtype(info) else samples.OTHER_SHARE


@pytest.mark.parametrize("name", registry())
@torch.inference_mode()
def test_samples_and_error_inputs(name, request, monkeypatch, record_property):
    replay = Replay(name)
    for info in samples.entries_of(replay.overload) if replay.overload else ():
        for dtype in DTYPES:
            share = None if request.config.getoption("all_samples") else share_of(info, dtype)
            for arguments in samples.calls(replay.overload, info, dtype, share):
                replay.check(info, dtype, arguments, monkeypatch)
        for arguments in samples.error_calls(replay.overload, info):
            replay.check(info, torch.float32, arguments, monkeypatch)
    replay.finish(record_property)
    if not replay.counts["equal"]:
        pattern = listed(name, exceptions.TESTED_ELSEWHERE)
        assert pattern, "no sample reaches it: name its test in exceptions.TESTED_ELSEWHERE"
        assert (Path(__file__).parents[1] / exceptions.TESTED_ELSEWHERE[pattern]).is_file()
