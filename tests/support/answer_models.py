"""Models whose answers `wick run` names, and models with state that it feeds frame by frame."""

from pathlib import Path

import torch

from bench import export
from small_models import echo, trace

FRAME, HIDDEN = 160, 8


class Voice(torch.nn.Module):
    """Takes and returns its state, as Silero's detector does."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.cell, self.head = torch.nn.LSTMCell(FRAME, HIDDEN), torch.nn.Linear(HIDDEN, 3)

    def forward(self, frame, hidden, cell, rate):
        hidden, cell = self.cell(frame * (rate / 16000), (hidden, cell))
        return self.head(hidden), hidden, cell


class Total(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(1))

    def forward(self, frame):
        self.total.add_(frame.sum())
        return self.total.clone()


def methods():
    frame, one, row = torch.zeros(1, FRAME), torch.zeros(1), torch.zeros(1, 4)
    state = [torch.zeros(1, HIDDEN) for _ in range(2)]
    ids = torch.zeros(3, dtype=torch.int64)
    batch = torch.export.Dim("batch", max=4)
    return {
        "floats": echo(20000, bounded=[0]),
        "ids": echo(20000, dtype=torch.int64, bounded=[0]),
        "bytes": echo(20000, dtype=torch.uint8, bounded=[0]),
        "detect": trace(
            lambda x: (x * torch.ones(2, 1), x.clone(), (x >= 0).sum() + 50),
            ids,
        ),
        "argmax": trace(lambda x: (x.clone(), x.argmax(1)), row),
        "voice": torch.export.export(Voice().eval(), (frame, *state, torch.tensor(16000))),
        "total": torch.export.export(Total(), (frame,)),
        "frames": echo(1, FRAME),
        "whole_frames": echo(1, 1, FRAME, dtype=torch.int16),
        "rows": echo(1, 3, 4),
        "gain": trace(lambda x, gain, n: x.sum().view(1) * gain * n, frame, one, 2),
        "state_first": trace(lambda s, x: (s + x.sum(), s * 2), one, frame),
        "any_batch": trace(
            lambda x, s: (x.sum(1), s + x.sum(1)[:, None]),
            torch.zeros(2, FRAME),
            torch.zeros(4, 2, 3),
            dynamic=({0: batch}, {1: batch}),
        ),
        "loud": trace(lambda x: (x.abs().amax(1) > 0.25).long(), frame),
    }


def get():
    def write(path):
        from executorch import exir

        config = exir.EdgeCompileConfig(_check_ir_validity=False)
        constants = {"id": 2, "infinite": float("inf")}
        edge = exir.to_edge(methods(), constant_methods=constants, compile_config=config)
        path.write_bytes(edge.to_executorch().buffer)

    recipe = export.recipe_hash(Path(__file__).read_text())
    return export.cached(export.CACHE / "program" / recipe / "answers.pte", write)
