"""What `wick check` says of files that the exporter has written wrongly."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torchao import quantization as ao

from bench import export


class Totals(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.ones(2, 3))
        self.register_buffer("calls", torch.tensor([5]))
        self.register_buffer("factor", torch.full((3,), 2.0))

    def forward(self, x):
        return self.total.add_(x * self.factor) + self.calls.add_(1)


def write(model, example, xnnpack=False, **config):
    traced = torch.export.export(model, (example,))
    Path("m.pte").write_bytes(export.to_pte(traced, xnnpack=xnnpack, **config).buffer)


def linear(config=None, dtype=torch.float32):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(32, 8)).to(dtype)
    if config:
        ao.quantize_(model, config)
    return model, torch.ones(2, 32, dtype=dtype)


def warnings(cli):
    report = json.loads(cli.prints("check", "m.pte", "--json"))
    assert report["passed"] and not report["problems"]
    lines = [f"warning: {x['problem']}\n   remedy: {x['remedy']}\n" for x in report["warnings"]]
    assert cli.prints("check", "m.pte") == "".join(lines) + "m.pte loads, and holds no test cases\n"
    return lines


@pytest.mark.parametrize("xnnpack", [False, True])
def test_buffers_without_their_first_values_are_named(cli, xnnpack):
    write(Totals(), torch.ones(3), xnnpack, emit_mutable_buffer_names=True)
    calls, total = sorted(warnings(cli))
    assert 'forward: the buffer "calls", int64 [1], starts as zeros' in calls
    assert '"total", float32 [2, 3]' in total and "InitializedMutableBufferPass" in total


def test_an_unnamed_buffer_is_described_and_a_kept_one_is_not(cli):
    write(Totals(), torch.ones(3), passes=[InitializedMutableBufferPass(["calls"])])
    (total,) = warnings(cli)
    assert "float32 [2, 3]" in total and "emit_mutable_buffer_names" in total
    write(Totals(), torch.ones(3), passes=[InitializedMutableBufferPass(["calls", "total"])])
    assert not warnings(cli)


def refusal(cli):
    message = cli.refuses("bench", "m.pte")
    (found,) = json.loads(cli.call("check", "m.pte", "--json").stdout)["problems"]
    assert message == f"m.pte: {found['problem']}; {found['remedy']}"
    return message


def test_half_precision_scales_get_a_remedy(cli):
    config = ao.Int8DynamicActivationIntxWeightConfig(torch.int8, ao.PerAxis(0))
    write(*linear(config, torch.float16), xnnpack=True)
    assert refusal(cli).endswith("export it in float32")


@pytest.mark.parametrize(
    ("granularity", "dtype"), [(ao.PerRow(), torch.float32), (ao.PerTensor(), torch.float16)]
)
def test_lost_scales_get_a_remedy(cli, granularity, dtype):
    write(*linear(ao.Int8WeightOnlyConfig(granularity=granularity), dtype), xnnpack=True)
    assert refusal(cli).endswith("with no partitioner")


def test_int8_values_that_lost_nothing_run(cli):
    quantized, example = linear(ao.Int8WeightOnlyConfig())
    plain = torch.nn.Linear(32, 8, bias=False)
    plain.weight.data = quantized[0].weight.qdata.float()
    np.save("x.npy", example)
    for model, xnnpack in [(quantized, False), (plain, True)]:
        write(model, example, xnnpack)
        (output,) = cli.outputs("m.pte", "x.npy")
        torch.testing.assert_close(torch.from_numpy(output), model(example))
