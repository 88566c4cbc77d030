"""Wick's renderer through ctypes, and Jinja as transformers configures it."""

import copy
import ctypes as c
import functools
import json
import os
from pathlib import Path
from typing import Any

from transformers.utils.chat_template_utils import _compile_jinja_template

BUILD = Path(os.environ.get("WICK_BUILD", Path(__file__).parents[3] / "build" / "release"))
LIBRARY = c.CDLL(BUILD / "tests" / "libtemplate_probe.so")
BAD_ARGUMENT, BAD_FILE, UNSUPPORTED, OUT_OF_MEMORY = 1, 2, 3, 4
Variables = dict[str, Any]


class Error(c.Structure):
    _fields_ = (("status", c.c_int32), ("message", c.c_char * 1020))


class Buffer(c.Structure):
    _fields_ = (("data", c.c_void_p), ("size", c.c_size_t), ("rest", c.c_size_t * 2))

    def take(self) -> bytes:
        contents = c.string_at(self.data, self.size)
        LIBRARY.probe_free(c.byref(self))
        return contents


class Refusal(Exception):
    def __init__(self, error: Error) -> None:
        super().__init__(error.message.decode())
        self.status = error.status


def stretches(source: str | bytes, trusted: Variables, untrusted: Variables) -> list[str]:
    """The template's text and the user's by turns. The variable `exempt` is passed as exempt."""
    raw = source.encode() if isinstance(source, str) else source
    text, plain, error = Buffer(), Buffer(), Error()
    variables = json.dumps(trusted).encode(), json.dumps(untrusted).encode()
    outputs = map(c.byref, (text, plain, error))
    status = LIBRARY.probe_render(raw, c.c_size_t(len(raw)), *variables, *outputs)
    whole, cuts = text.take(), memoryview(plain.take()).cast("N").tolist()
    if status:
        raise Refusal(error)
    return [whole[a:b].decode() for a, b in zip([0, *cuts], [*cuts, len(whole)], strict=True)]


def wick(source: str | bytes, /, **variables: Any) -> str:
    return "".join(stretches(source, {}, variables))


compiled = functools.lru_cache(maxsize=4)(_compile_jinja_template)


def jinja(source: str, /, **variables: Any) -> str:
    return compiled(source).render(**copy.deepcopy(variables))  # `indent` changes a list


def both(source: str, variables: Variables) -> tuple[str | Refusal, str | Exception]:
    """What Wick and Jinja give or raise."""
    try:
        wanted = jinja(source, **variables)
    except Exception as error:
        wanted = error
    try:
        return wick(source, **variables), wanted
    except Refusal as refusal:
        return refusal, wanted


def assert_same(source: str, variables: Variables) -> bool:
    """Both give the same text, which makes it true, or both fail."""
    got, wanted = both(source, variables)
    if isinstance(wanted, str):
        assert got == wanted, source[:300]
    else:
        assert isinstance(got, Refusal), (source[:300], wanted)
        if type(wanted).__name__ == "TemplateError":  # raise_exception
            assert str(got).split()[:3] == str(wanted).split()[:3]
    return isinstance(wanted, str)
