"""Weights of 4 and 8 bits stay packed in float16 and bfloat16 models, with no casts around them."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torchao import quantization as ao

import harness
from harness import Cases, sample
from pass_harness import After
from quantized_harness import with_torchao

GROUPS = ao.PerGroup(32)
DYNAMIC = ao.Int8DynamicActivationIntxWeightConfig(torch.int4, GROUPS)
WEIGHT_ONLY = ao.IntxWeightOnlyConfig(torch.int4, GROUPS)
each_file = pytest.mark.parametrize(
    ("dtype", "xnnpack"),
    [(torch.float16, False), (torch.bfloat16, False), (torch.float16, True)],
    ids=["float16", "bfloat16", "xnnpack"],
)


def names(path, inputs):
    found = [step.split("::")[1].split(".")[0] for step in harness.steps(path, *inputs)]
    return [name for name in found if name != "layout"]


@each_file
def test_layers(dtype, xnnpack):
    configs = [DYNAMIC, WEIGHT_ONLY] + [ao.Int8WeightOnlyConfig()] * (not xnnpack)
    cases = [
        (
            After(
                with_torchao(nn.Linear(64, 147, dtype=dtype), config), lambda y, z: (y + z).relu()
            ),
            sample(rows, 64, dtype=dtype),
            sample(rows, 147, dtype=dtype),
        )
        for config in configs
        for rows in (1, 70)
    ]
    # A blob rounds its scales to bfloat16, and chooses its own integers.
    tolerance = 0.03 if xnnpack else 4 * torch.finfo(dtype).eps
    path = harness.check_cases(cases, xnnpack=xnnpack, atol=tolerance, rtol=tolerance)
    expected = ["blockwise_linear"] * len(cases) + ["dynamic_quantize"] * 2
    assert sorted(names(path, Cases(cases).inputs)) == expected


class FeedForward(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.RMSNorm(64, eps=1e-5)
        self.gate, self.up, self.down = (nn.Linear(64, 64, bias=False) for _ in range(3))

    def forward(self, x):
        normal = self.norm(x)
        return x + self.down(F.silu(self.gate(normal)) * self.up(normal))


@each_file
def test_a_norm_and_a_gate_join_the_quantizing(dtype, xnnpack):
    module, x = with_torchao(FeedForward().to(dtype), DYNAMIC), sample(1, 5, 64, dtype=dtype)
    path = harness.check(module, x, xnnpack=xnnpack, atol=0.04, rtol=0.02)
    steps = ["dynamic_quantize", "blockwise_linears", "dynamic_quantize", "blockwise_linear"]
    assert names(path, [x]) == steps


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=harness.name_of)
def test_a_table_stays_quantized(dtype):
    table = with_torchao(nn.Embedding(50, 64, dtype=dtype), WEIGHT_ONLY)
    indices = torch.tensor([[3, 49, 0]])
    assert names(harness.check(table, indices, atol=0, rtol=0), [indices]) == ["embedding_byte"]
