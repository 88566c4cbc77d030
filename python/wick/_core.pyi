from array import array
from collections.abc import Callable
from threading import Event
from typing import Any, SupportsIndex, TypeAlias, final

# A scalar, or a tensor's dtype, shape and strides in bytes.
_Description: TypeAlias = tuple[int, tuple[int, ...], tuple[int, ...]] | int | float | str | None
_Allocate: TypeAlias = Callable[[int, tuple[int, ...], tuple[int, ...]], object]

VERSION: str
DTYPE_NAMES: list[str | None]  # by PyTorch's number

class Error(RuntimeError): ...

# Each built-in overload's name, signature (see src/ops/core/op.h) and number of outputs.
def operators() -> list[tuple[str, str, int]]: ...

# The default number of threads.
def cpu_count() -> int: ...

# The values of WICK_CPU that select different kernels on this machine, plainest first.
def cpu_choices() -> list[str]: ...

# A value as declared, and whether the exporter gave it memory.
_Declared: TypeAlias = list[tuple[_Description, bool]]

# Each method's name, inputs, outputs and named tensors. Nothing is compiled.
def declarations(
    source: tuple[bytes, bool] | Program, /
) -> list[tuple[bytes, _Declared, _Declared, _Declared]]: ...

@final
class Caller:
    def __new__(
        cls, threads: int, libraries: tuple[bytes, ...], allocate: _Allocate, /
    ) -> Caller: ...
    # An argument is an input as below, or a list of them. A tensor output is (array, dtype).
    def call(
        self, name: str, args: list[object], dtypes: list[int | None], seed: int | None, /
    ) -> list[Any]: ...

@final
class Gpu:
    def __new__(cls, device: str, pipeline_cache: bytes, memory_limit: int, /) -> Gpu: ...
    # Its index, name, type, memory, and what it lacks.
    def about(self) -> tuple[Any, ...]: ...
    def is_usable(self) -> bool: ...
    def pipeline_cache(self) -> bytes: ...

# Each as `about` gives it.
def gpus() -> list[tuple[Any, ...]]: ...

@final
class Program:
    # A source is (path, True) or (contents, False): the .pte first, then any .ptd files.
    def __new__(
        cls,
        sources: tuple[tuple[bytes, bool], ...],
        threads: int,
        optimize: bool,
        libraries: tuple[bytes, ...],
        allocate: _Allocate,
        memory_limit: int,
        mmap: bool,
        keeps_attributes: bool,
        is_half_precision: bool,
        gpu: Gpu | None,
        /,
    ) -> Program: ...
    # An input is (array, dtype), a DLPack capsule, a number, a string or None. A buffer is
    # (array, dtype) or None, and an output that goes to one is given as None. False drops it.
    def run(
        self,
        method: str,
        inputs: tuple[object, ...],
        seed: int | None = None,
        cancel: Event | None = None,
        buffers: tuple[object, ...] = (),
        /,
    ) -> list[Any]: ...
    def steps(self, method: str, inputs: tuple[object, ...], /) -> list[str]: ...
    # Each one's name, inputs, outputs, names of state, and refusal.
    def methods(
        self,
    ) -> list[tuple[bytes, list[_Description], list[_Description], list[bytes], str | None]]: ...
    def isa(self) -> str: ...
    def has_state(self) -> bool: ...
    # Of a source, as it was loaded.
    def digest(self, index: int, /) -> int: ...
    def reset(self) -> None: ...

@final
class Session:
    def __new__(
        cls, program: Program, threads: int, allocate: _Allocate, memory_limit: int = 0, /
    ) -> Session: ...
    def run(
        self,
        method: str,
        inputs: tuple[object, ...],
        seed: int | None = None,
        cancel: Event | None = None,
        buffers: tuple[object, ...] = (),
        /,
    ) -> list[Any]: ...
    def state(self, method: str, name: str, /) -> Any: ...
    def set_state(self, method: str, name: str, value: object, /) -> None: ...
    # Given the method's numbers of inputs and outputs, a bit mask of axes for each of them.
    def dynamic_sizes(self, method: str, inputs: int, outputs: int, /) -> list[int]: ...
    # None releases the input.
    def hold(self, method: str, index: int, value: object, /) -> None: ...
    def reset(self) -> None: ...
    # Runs a bundle's case, and raises if it fails.
    def verify(self, method: str, case: int, rtol: float, atol: float, /) -> list[Any]: ...
    # Starts an ETDump of the runs that follow.
    def record(self, load_nanoseconds: int, debug_bytes: int, /) -> None: ...
    # The profile and the debug buffer.
    def etdump(self) -> tuple[bytes, bytes]: ...

# A tensor's name, description and memory, which dies with the session. State is writable.
_View: TypeAlias = tuple[bytes, Any, memoryview]

def attributes(session: Session, method: str, name: str | None, /) -> list[_View]: ...

# One for each output that is state, and None for the others.
def state_outputs(session: Session, method: str, /) -> list[_View | None]: ...

# How many parameters a method trains, and how many results come before their gradients.
def parameter_count(program: Program, method: str, /) -> tuple[int, int]: ...
def parameters(session: Session, method: str, count: int, /) -> list[_View]: ...
def save_ptd(path: bytes, names: tuple[str, ...], inputs: tuple[object, ...], /) -> None: ...

@final
class Sgd:
    def __new__(cls, names: tuple[str, ...], buffers: tuple[object, ...], /) -> Sgd: ...
    # `options` are the fields of wick_sgd_options after its size.
    def step(
        self, names: tuple[str, ...], inputs: tuple[object, ...], /, *options: float
    ) -> None: ...

@final
class Tokenizer:
    def __new__(cls, source: tuple[bytes, bool], /) -> Tokenizer: ...
    # A pair may be None. `options` are the fields of wick_encode_options after its size, or none.
    def encode(
        self, text: tuple[str], pair: tuple[str | None], /, *options: object
    ) -> list[int]: ...
    # The length of a row, and the ids, masks and type ids as int32.
    def encode_batch(
        self, texts: tuple[object, ...], pairs: tuple[object, ...], /, *options: object
    ) -> tuple[int, tuple[bytes, bytes, bytes]]: ...
    def decode(self, ids: list[SupportsIndex], skips_special: bool, /) -> str: ...
    def size(self) -> int: ...
    def find(self, name: bytes, /) -> int: ...
    def name(self, id: SupportsIndex, /) -> bytes | None: ...
    # The path and the digest of each that was read.
    def files(self) -> list[tuple[bytes, int]]: ...

# One channel, as float32.
def read_audio(source: tuple[bytes, bool], rate: int, /) -> bytearray: ...

@final
class Transcriber:
    def __new__(
        cls,
        program: Program,
        tokenizer: Tokenizer | None,
        mel: Program | None,
        folder: bytes | None,
        threads: int,
        /,
    ) -> Transcriber: ...
    # `audio` is a file's path or contents if `rate` is -1, and otherwise a buffer of float32.
    def begin(
        self,
        audio: object,
        is_path: bool,
        rate: int,
        flags: int,
        language: bytes | None,
        prompt: bytes | None,
        temperature: float,
        seed: int,
        /,
    ) -> None: ...
    # Whether it is done, the number of segments, the seconds done and in all, and the language.
    def next(self, cancel: Event | None, /) -> tuple[bool, int, float, float, str | None]: ...
    # The fields of wick_segment, with the tokens as int32.
    def segment(self, index: int, /) -> tuple[float, float, str, bytes, float, float]: ...
    def format(self, format: int, /) -> str: ...

# Text, a new token or -1, then wick_answer's end, token counts and seconds, and any
# log-probabilities and tool calls.
_Step: TypeAlias = tuple[Any, ...]

# The biases, the two penalties, whether there is a hook, the schema, top_logprobs, the tool choice
# and the tool's name.
_Control: TypeAlias = tuple[bytes, float, float, bool, bytes | None, int, int, bytes | None]

@final
class Conversation:
    def __new__(
        cls,
        program: Program,
        tokenizer: Tokenizer | None,
        threads: int,
        method: str | None,
        context: int,
        speculate: bool,
        draft: Program | None,
        /,
    ) -> Conversation: ...
    # The prompt is the first of `messages` (JSON), `message`, `text` and `tokens` that is given.
    def begin(
        self,
        steps: list[_Step],
        max_tokens: int,
        repetition_penalty: float,
        temperature: float,
        top_k: int,
        top_p: float,
        min_p: float,
        seed: int,
        sampling: int,
        stops: tuple[bytes, ...],
        chat_format: str | None,
        flags: int,
        tokens: array[int],
        control: _Control,
        messages: bytes | None = None,
        message: bytes | None = None,
        text: bytes | None = None,
        tools: bytes | None = None,
        variables: bytes | None = None,
    ) -> None: ...
    # Appends a step. False if `steps` is not the list of the answer under way.
    def next(self, steps: list[_Step], hook: Callable[[bytes, bytes], bytes] | None, /) -> bool: ...
    def cancel(self) -> None: ...
    def context(self) -> int: ...
    def tokens(self) -> bytes: ...
    def rewind(self, position: int, /) -> None: ...
    def save(self, path: bytes, /) -> None: ...
    def restore(self, source: tuple[bytes, bool], /) -> None: ...
