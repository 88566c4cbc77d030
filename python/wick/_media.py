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

from wick._core import Error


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
    except (OSError, ValueError, TypeError, struct.error) as problem:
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
        return _wav(np.asarray(value), rate)
    if hasattr(value, "convert"):  # Pillow's, which is then installed
        from PIL import ImageOps

        value = ImageOps.exif_transpose(value).convert("RGB")
    return _png(np.asarray(value))


def _png(pixels: np.ndarray[Any, Any]) -> bytes:
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise ValueError(
            f"an image must be uint8 [height, width, 3], not {pixels.dtype} {list(pixels.shape)}"
        )
    height, width, _ = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # each starts with its filter
    chunks = (
        b"IHDR" + struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(rows.tobytes(), 1),
        b"IEND",
    )
    framed = (struct.pack(">I", len(x) - 4) + x + struct.pack(">I", zlib.crc32(x)) for x in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _wav(samples: np.ndarray[Any, Any], rate: int) -> bytes:
    if samples.dtype.kind != "f" or samples.ndim != 1:
        raise ValueError(
            f"audio must be one row of floats, not {samples.dtype} {list(samples.shape)}"
        )
    data = samples.astype("<f4").tobytes()
    form = b"fmt " + struct.pack("<I2H2I2H", 16, 3, 1, rate, 4 * rate, 4, 32)
    body = b"WAVE" + form + b"data" + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(body)) + body
