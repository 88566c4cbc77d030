"""The C tokenizer through ctypes, with every flag that it has."""

import ctypes as c
import itertools
import os
from pathlib import Path

BUILD = Path(os.environ.get("WICK_BUILD", Path(__file__).parents[3] / "build" / "release"))
BAD_ARGUMENT, BAD_FILE, UNSUPPORTED, IO_ERROR = 1, 2, 3, 5
POINTER, SIZE, TEXT, INT = c.c_void_p, c.c_size_t, c.c_char_p, c.c_int32


def struct(**fields):
    return type("Struct", (c.Structure,), {"_fields_": list(fields.items())})


Error = struct(status=INT, message=c.c_char * 1020)
Source = struct(path=TEXT, bytes=TEXT, size=SIZE)
Facts = struct(files=POINTER, vocabulary_size=INT, bos=INT, eos=INT, decoded_room=SIZE)
Tokens = struct(items=c.POINTER(INT), count=SIZE, capacity=SIZE)
Decoder = struct(tokenizer=POINTER, flags=INT, held=c.c_uint8 * 5)
Entry = struct(name=TEXT, function=POINTER)

LIBRARY = c.CDLL(BUILD / "tests" / "libtokenizer_probe.so")
FIRST = c.pointer(Entry.in_dll(LIBRARY, "probe_entries"))
ADDRESSES = {e.name.decode(): e.function for e in itertools.takewhile(lambda e: e.name, FIRST)}


def call(name, result, *arguments):
    return c.CFUNCTYPE(result)(ADDRESSES[f"wick_{name}"])(*arguments)


class Refusal(Exception):
    def __init__(self, error):
        super().__init__(error.message.decode())
        self.status = error.status


def checked(name, *arguments):
    error = Error()
    if call(name, INT, *arguments, c.byref(error)):
        raise Refusal(error)


def encoded(name, *arguments):
    ids = Tokens()
    try:
        checked(name, *arguments, c.byref(ids))
        return ids.items[: ids.count]
    finally:
        call("tokens_free", None, c.byref(ids))


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


class Tokenizer:
    """Takes a Path, or a file's contents."""

    def __init__(self, source):
        self.handle = POINTER()
        if isinstance(source, Path):
            source = Source(path=os.fsencode(source))
        else:
            source = Source(bytes=as_bytes(source), size=len(as_bytes(source)))
        checked("tokenizer_load", c.byref(source), c.byref(self.handle))
        self.facts = call("tokenizer_about", c.POINTER(Facts), self.handle)[0]

    def __del__(self):
        call("tokenizer_close", None, self.handle)

    def encode(self, text, framed=False, control=False):
        text = as_bytes(text)
        return encoded("text_encode", self.handle, text, SIZE(len(text)), framed + 2 * control)

    def is_control(self, token):
        return call("token_is_control", c.c_bool, self.handle, token)

    def stream(self, ids, start=True, control=False):
        """Each piece is decoded strictly, so one that splits a character raises."""
        decoder = c.byref(Decoder(self.handle, start + 2 * control))
        room = c.create_string_buffer(self.facts.decoded_room)
        for token in ids:
            size = call("decoder_push", SIZE, decoder, token, room)
            yield room[:size].decode()
        size = call("decoder_end", SIZE, decoder, room)
        yield room[:size].decode()

    def decode(self, ids, **flags):
        return "".join(self.stream(ids, **flags))
