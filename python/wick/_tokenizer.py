"""Text to token ids and back."""

import functools
import operator
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wick import _core
from wick._core import Error
from wick._model import Source, read_source, whole

Side: TypeAlias = Literal["right", "left"]

# As include/wick/llm.h numbers them.
_NO_SPECIAL_TOKENS, _CONTROL_TOKENS = 1, 2
_SIDES: dict[object, int] = {None: 0, "right": 1, "left": 2}
_CHOICES: dict[str, dict[object, int]] = {
    "truncation": {
        None: 0,
        False: 1,
        True: 2,
        "longest_first": 2,
        "only_first": 3,
        "only_second": 4,
    },
    "padding": {None: 0, False: 1, True: 2, "longest": 2, "max_length": 3},
    "truncation_side": _SIDES,
    "padding_side": _SIDES,
}


class EncodeOptions(TypedDict, total=False):
    """Leaving one out, or None, gives its default, which is what the tokenizer's files store."""

    add_special_tokens: bool | None  # default: True
    control_tokens: bool | None  # whether names such as [SEP] in a text become those tokens
    max_length: int | None  # longer texts are truncated, or refused with truncation=False
    truncation: bool | Literal["longest_first", "only_first", "only_second"] | None
    truncation_side: Side | None
    padding: bool | Literal["longest", "max_length"] | None
    padding_side: Side | None
    pad_to_multiple_of: int | None
    pad_token: str | None


class Batch(NamedTuple):
    """Arrays of shape (texts, length), in the order in which transformers' models take them."""

    ids: NDArray[Any]
    mask: NDArray[Any]  # 0 for padding, and otherwise 1
    type_ids: NDArray[Any]  # which text of a pair a token belongs to


class Tokenizer:
    """Reads a tokenizer.json, tiktoken, SentencePiece or vocab.txt file, or its folder.

    It never changes, so any number of threads and conversations may use it at once.
    """

    __module__ = "wick"  # what a pickle names

    def __init__(self, path_or_folder: Source) -> None:
        if not isinstance(path_or_folder, str | os.PathLike | bytes | bytearray | memoryview):
            kind = type(path_or_folder).__name__
            raise TypeError(f"a tokenizer is read from a path or from bytes, not from {kind}")
        source, is_path = read_source(path_or_folder)
        self._loaded = _core.Tokenizer((source, is_path))
        self._source = os.path.abspath(os.fsdecode(source)) if is_path else source

    def __reduce__(self) -> tuple[Any, ...]:
        """As a model's, a pickle names the files, or holds the bytes, that were loaded."""
        return Tokenizer, (self._source,), self._digests()

    def __setstate__(self, digests: Mapping[str, int]) -> None:
        for name, _ in digests.items() - self._digests().items():
            raise Error(
                f"{name} has changed since the pickled tokenizer was loaded from "
                f"{self._source!s}; load it again"
            )

    def _digests(self) -> dict[str, int]:
        files = self._loaded.files()
        return {os.path.basename(os.fsdecode(path)): digest for path, digest in files}

    def encode(
        self, text: str, pair: str | None = None, **options: Unpack[EncodeOptions]
    ) -> list[int]:
        """The ids of a text, or of a pair of texts."""
        return self._loaded.encode((text,), (pair,), *_read_options(**options))

    def encode_batch(
        self,
        texts: Iterable[str | tuple[str, str]],
        *,
        dtype: DTypeLike = np.int64,
        **options: Unpack[EncodeOptions],
    ) -> Batch:
        """The ids, masks and type ids of texts or pairs, padded to one length for `Model.run`."""
        if isinstance(texts, str | bytes):
            raise TypeError("encode_batch takes a list of texts; put a single one in a list")
        if np.dtype(dtype) not in (np.int64, np.int32):
            raise Error(f"dtype is {np.dtype(dtype)}, but must be int64 or int32")
        rows = [x if isinstance(x, tuple | list) and len(x) == 2 else (x, None) for x in texts]
        length, arrays = self._loaded.encode_batch(
            tuple(row[0] for row in rows), tuple(row[1] for row in rows), *_read_options(**options)
        )
        shape = len(rows), length
        return Batch(*(np.frombuffer(x, np.int32).reshape(shape).astype(dtype) for x in arrays))

    def decode(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = True) -> str:
        """The text of a list or an array of ids."""
        return self._loaded.decode(ids if type(ids) is list else _listed(ids), skip_special_tokens)

    @property
    def vocab_size(self) -> int:
        """The highest id plus one, added tokens included."""
        return self._loaded.size()

    def token_to_id(self, token: str) -> int | None:
        """The id of a token's name, such as "##ing", or None if there is no such token."""
        found = self._loaded.find(str.encode(token, errors="surrogateescape"))
        return None if found < 0 else found

    def id_to_token(self, id: SupportsIndex) -> str | None:
        """A token's name, or None. Bytes of a tiktoken file that are not UTF-8 are escaped."""
        name = self._loaded.name(id) if 0 <= operator.index(id) < self.vocab_size else None
        return None if name is None else name.decode(errors="surrogateescape")


def _listed(ids: Iterable[SupportsIndex]) -> list[SupportsIndex]:
    if isinstance(ids, str | bytes | bytearray) or not isinstance(ids, Iterable):
        raise TypeError(f"decode takes a list of ids, not {type(ids).__name__}")
    return list(ids.tolist() if hasattr(ids, "tolist") else ids)


@functools.lru_cache(typed=True)  # the checks take longer than encoding a short text
def _read_options(**options: Any) -> tuple[Any, ...]:
    if not options:
        return ()
    for name in options.keys() - EncodeOptions.__annotations__.keys():
        raise TypeError(f"there is no option {name!r}")
    for name, choices in _CHOICES.items():
        if options.get(name) not in choices:
            raise Error(f"{name} is {options[name]!r}, but must be one of {list(choices)}")
    is_bare = options.get("add_special_tokens") not in (None, True)
    return (
        _NO_SPECIAL_TOKENS * is_bare | _CONTROL_TOKENS * bool(options.get("control_tokens")),
        *[
            0 if options.get(name) is None else whole(name, options[name], 1, sys.maxsize)
            for name in ("max_length", "pad_to_multiple_of")
        ],
        options.get("pad_token"),
        *[choices[options.get(name)] for name, choices in _CHOICES.items()],
    )
