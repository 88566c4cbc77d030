"""Runs the .pte files that ExecuTorch's exporter writes.

model = wick.load("model.pte")
(scores,) = model.run(image)
"""

from wick import _core
from wick._call import call
from wick._compare import Difference, compare
from wick._control import Logprob
from wick._core import Error
from wick._devices import Device, DeviceInfo, devices
from wick._llm import LLM, Answer
from wick._model import Model, load
from wick._session import Session
from wick._speech import Segment, Transcriber, Transcript, read_audio
from wick._tokenizer import Batch, Tokenizer
from wick._values import Method, TensorInfo

__all__ = [
    "LLM",
    "Answer",
    "Batch",
    "Device",
    "DeviceInfo",
    "Difference",
    "Error",
    "Logprob",
    "Method",
    "Model",
    "Segment",
    "Session",
    "TensorInfo",
    "Tokenizer",
    "Transcriber",
    "Transcript",
    "call",
    "compare",
    "devices",
    "load",
    "read_audio",
]
__version__ = _core.VERSION
