"""The pictures and recordings of messages, as the files in base64 that the C library takes."""

import base64
import io
import os
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wick._core import Error
from wick._model import whole

MOST_RATE, _MOST_CHANNELS = 768_000, 64

# Grey, RGB and RGBA, by their channels.
_PNG_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}


def with_file(part: object, where: str) -> object:
    """Takes the keys that transformers does. OpenAI's parts and data: URLs pass as they are."""
    if not isinstance(part, Mapping) or part.get("type") not in ("image", "audio", "video"):
        return part
    kind = part["type"]
    value = next((part[key] for key in (kind, "path", "url") if part.get(key) is not None), None)
    if kind == "video":  # which is refused by its type
        return {"type": kind}
    if value is None:
        return part
    if isinstance(value, str) and (value.startswith("data:") or "://" in value):
        return {"type": kind, "url": value}
    try:
        file = _file(kind, value, part.get("sampling_rate", 16000))
    except (Error, OSError, ValueError, TypeError, struct.error) as problem:
        raise Error(f"{where}: {problem}") from None
    return {"type": kind, "base64": base64.b64encode(file).decode()}


def _file(kind: str, value: Any, rate: int) -> bytes:
    if isinstance(value, str | os.PathLike):
        return Path(value).read_bytes()
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, io.IOBase):
        return bytes(value.read())
    if kind == "audio":
        return _wav(to_mono(np.asarray(value)), whole("sampling_rate", rate, 1, MOST_RATE))
    if hasattr(value, "convert"):  # Pillow's, which is then installed
        from PIL import ImageOps

        is_clear = {"A", "P"} & {*value.getbands()} or "transparency" in value.info
        value = ImageOps.exif_transpose(value).convert("RGBA" if is_clear else "RGB")
    return _png(np.asarray(value))


def _png(pixels: np.ndarray[Any, Any]) -> bytes:
    height, width, channels, *more = np.atleast_3d(pixels).shape
    is_picture = pixels.ndim > 1 and not more and channels in _PNG_COLOUR_TYPES and pixels.size
    if pixels.dtype != np.uint8 or not is_picture:
        raise ValueError(
            "an image must be uint8 [height, width, 3], or have 1 or 4 channels, "
            f"not {pixels.dtype} {list(pixels.shape)}"
        )
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # each starts with its filter
    chunks = (
        b"IHDR" + struct.pack(">2I5B", width, height, 8, _PNG_COLOUR_TYPES[channels], 0, 0, 0),
        b"IDAT" + zlib.compress(rows.tobytes(), 1),
        b"IEND",
    )
    framed = (struct.pack(">I", len(x) - 4) + x + struct.pack(">I", zlib.crc32(x)) for x in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _wav(samples: np.ndarray[Any, Any], rate: int) -> bytes:
    data = samples.astype("<f4").tobytes()
    form = b"fmt " + struct.pack("<I2H2I2H", 16, 3, 1, rate, 4 * rate, 4, 32)
    body = b"WAVE" + form + b"data" + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(body)) + body


def to_mono(samples: NDArray[Any]) -> NDArray[np.float32]:
    """Integers are PCM of their width. Of two axes, the shorter one is the channels'."""
    is_pcm = samples.dtype.name in ("uint8", "int16", "int32")
    if not is_pcm and samples.dtype.kind != "f":
        raise TypeError(
            f"audio is a path, bytes, or an array of floats or PCM, not {samples.dtype}"
        )
    if samples.ndim != 1 and not (samples.ndim == 2 and 1 <= min(samples.shape) <= _MOST_CHANNELS):
        raise Error(f"the audio has shape {samples.shape}, which is no samples of a few channels")
    mono = samples.mean(int(np.argmin(samples.shape))) if samples.ndim == 2 else samples
    if is_pcm:
        half = np.float32(2 ** (8 * samples.itemsize - 1))
        mono = mono / half - (samples.dtype.kind == "u")
    return np.require(mono, np.float32, ["C", "A"])
