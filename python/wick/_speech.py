"""Speech to text."""

import dataclasses
import os
import secrets
import threading
from array import array
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wick import _core
from wick._core import Error
from wick._devices import Device
from wick._llm import _encode
from wick._media import MOST_RATE, to_mono
from wick._model import (
    Model,
    Path,
    Precision,
    Source,
    as_model,
    encode_path,
    load,
    read_source,
    thread_count,
    whole,
)
from wick._tokenizer import Tokenizer
from wick._turns import Turn

# As include/wick/speech.h numbers them.
Format: TypeAlias = Literal["text", "srt", "vtt", "json"]
_TRANSLATE, _TIMESTAMPS = 1, 2


@dataclasses.dataclass(frozen=True)
class Segment:
    """A phrase. The last two fields are of its whole window of 30 seconds."""

    start: float  # in seconds
    end: float
    text: str  # as the model wrote it, usually after a space
    tokens: tuple[int, ...] = dataclasses.field(repr=False)
    avg_logprob: float
    no_speech_prob: float


@dataclasses.dataclass(frozen=True)
class Transcript:
    """What `Transcriber.transcribe` returns."""

    text: str
    language: str | None  # a code such as "de"; None for silence
    duration: float  # in seconds
    segments: tuple[Segment, ...] = dataclasses.field(repr=False)
    _formats: dict[str, str] = dataclasses.field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.text

    def format(self, name: Format) -> str:
        """The contents of a file, as `wick transcribe --format` writes it."""
        if name not in self._formats:
            raise Error(f"the format is {name!r}, but must be 'text', 'srt', 'vtt' or 'json'")
        return self._formats[name]


class Transcriber:
    """Turns speech into text with a Whisper model. Threads that share one take turns.

    `model` is a .pte file, or a `Model`, which any number of transcribers may share. `tokenizer`
    is a `Tokenizer`, a file or its folder, by default the model's folder. The configs are read
    from `folder`, which is by default the model's, or else from the tokenizer's. `mel` is a model
    that makes the features, in place of the built-in front end. The rest is as for `load`.
    """

    def __init__(
        self,
        model: Source | Model,
        tokenizer: Source | Tokenizer | None = None,
        *,
        mel: Source | Model | None = None,
        folder: Path | None = None,
        threads: int | None = None,
        mmap: bool = False,
        precision: Precision | None = None,
        device: str | Device | None = None,
    ) -> None:
        model = as_model(model, precision, threads, mmap, device)
        beside = os.path.dirname(model._source) if isinstance(model._source, str) else folder
        folder = beside if folder is None else folder
        tokenizer = beside if tokenizer is None else tokenizer
        if mel is not None and not isinstance(mel, Model):
            mel = load(mel, threads=threads)
        if "text_decoder" not in model.methods:
            tokenizer = None  # what is wrong with the model comes first
        if tokenizer is not None and not isinstance(tokenizer, Tokenizer):
            tokenizer = Tokenizer(tokenizer)
        self._transcriber = _core.Transcriber(
            model._program,
            None if tokenizer is None else tokenizer._loaded,
            None if mel is None else mel._program,
            None if folder is None else encode_path(folder),
            thread_count(threads),
        )
        self._turn = Turn()
        self._user: int | None = None  # the thread whose turn it is

    def transcribe(
        self,
        audio: Source | ArrayLike,
        *,
        sample_rate: int | None = None,
        language: str | None = None,
        translate: bool = False,
        timestamps: bool = False,
        prompt: str | None = None,
        temperature: float = 0.0,
        seed: int | None = None,
        on_segment: Callable[[Segment], object] | None = None,
        on_progress: Callable[[float, float], object] | None = None,
        cancel: threading.Event | None = None,
    ) -> Transcript:
        """Transcribes a file's path or contents, or an array of samples at `sample_rate` (16,000).

        `language` is a code or an English name, and is detected by default. `translate` writes
        English. Without `timestamps`, a recording of up to 30 seconds is one segment. `prompt` is
        text that is taken to come before. `on_progress` gets the seconds done and those in all,
        or 0 while that is unknown. Setting `cancel` ends the work with an Error.
        """
        if isinstance(audio, str | os.PathLike | bytes | bytearray | memoryview):
            if sample_rate is not None:
                raise Error("sample_rate is for an array of samples; a file has its own")
            source: tuple[Any, bool, int] = (*read_source(audio), -1)
        else:
            rate = 0 if sample_rate is None else whole("sample_rate", sample_rate, 1, MOST_RATE)
            source = to_mono(np.asarray(audio)), False, rate
        if self._user == threading.get_ident():
            raise Error("a callback cannot use the Transcriber that has called it")
        with self._turn:
            try:
                self._user = threading.get_ident()
                self._transcriber.begin(
                    *source,
                    _TRANSLATE * bool(translate) | _TIMESTAMPS * bool(timestamps),
                    None if language is None else _encode(language),
                    None if prompt is None else _encode(prompt),
                    temperature,
                    secrets.randbits(64) if seed is None else whole("seed", seed, 0, 2**64 - 1),
                )
                return self._finish(on_segment, on_progress, cancel)
            finally:
                self._user = None

    def _finish(
        self,
        on_segment: Callable[[Segment], object] | None,
        on_progress: Callable[[float, float], object] | None,
        cancel: threading.Event | None,
    ) -> Transcript:
        segments: list[Segment] = []
        is_done, reported = False, None
        while not is_done:
            if cancel is not None and cancel.is_set():
                raise Error("the transcript was cancelled")
            is_done, count, done, duration, language = self._transcriber.next(cancel)
            for index in range(len(segments), count):
                start, end, text, tokens, logprob, no_speech = self._transcriber.segment(index)
                ids = tuple(array("i", tokens))
                segments.append(Segment(start, end, text, ids, logprob, no_speech))
                if on_segment:
                    on_segment(segments[-1])
            if on_progress and reported != (done, duration):
                reported = done, duration
                on_progress(done, duration)
        formats = {name: self._transcriber.format(i) for i, name in enumerate(get_args(Format))}
        return Transcript(formats["text"].rstrip("\n"), language, duration, (*segments,), formats)


def read_audio(path_or_bytes: Source, sample_rate: int = 16_000) -> NDArray[np.float32]:
    """Decodes a WAV, FLAC, Ogg or MP3 file to one channel at `sample_rate`, from -1 to 1."""
    rate = whole("sample_rate", sample_rate, 1, MOST_RATE)
    return np.frombuffer(_core.read_audio(read_source(path_or_bytes), rate), np.float32)
