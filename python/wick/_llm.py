"""Text from language models."""

import difflib
import json
import os
import secrets
import sys
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypedDict, Unpack, cast

from wick._control import (
    LogitsHook,
    Logprob,
    Schema,
    ToolChoice,
    pack_biases,
    read_tool_choice,
    schema_text,
    wrap_hook,
)
from wick._core import Conversation, Error
from wick._devices import Device
from wick._messages import (
    Message,
    Tool,
    encode_messages,
    encode_tools,
    encode_variables,
    is_message,
)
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

End: TypeAlias = Literal["model", "stop", "max_tokens", "context", "cancelled"]

# As include/wick/llm.h numbers them.
_ENDS: tuple[End | None, ...] = (None, "model", "stop", "max_tokens", "context", "cancelled")
_IGNORE_END, _NEW_CHAT, _CONTROL_TOKENS, _LOGPROBS, _TOOL_CALLS, _ONE_TOOL_CALL = 1, 2, 4, 8, 16, 32
_GREEDY, _DRAW, _NO_TOP_K, _NO_MIN_P = 1, 2, 4, 8


class Options(TypedDict, total=False):
    """How to answer. Leaving one out, or None, gives the default of generation_config.json."""

    max_tokens: int | None  # default: until the model or the context ends
    repetition_penalty: float | None
    temperature: float | None  # else 0, the likeliest token; 1 if one of the next three is set
    top_k: int | None
    top_p: float | None
    min_p: float | None
    seed: int | None  # default: a new one
    stop: str | Iterable[str] | None
    ignore_end: bool | None
    presence_penalty: float | None  # these two are OpenAI's, from -2 to 2
    frequency_penalty: float | None
    logit_bias: Mapping[int, float] | None  # added to the logits of these tokens
    logits_hook: LogitsHook | None  # takes the tokens and the logits; changes or returns those
    schema: Schema | None  # a JSON schema, its text, or a pydantic model
    logprobs: int | None  # report them, with those of so many of the likeliest tokens


class _Step(NamedTuple):
    text: str = ""
    token: int = -1
    end: int = 0
    prompt_tokens: int = 0
    reused_tokens: int = 0
    prefill_seconds: float = 0.0
    decode_seconds: float = 0.0
    guessed_tokens: int = 0
    accepted_tokens: int = 0
    logprobs: Sequence[tuple[int, float, bytes]] = ()
    tool_calls: Sequence[tuple[str, str]] = ()


class Answer:
    """An iterator over pieces of text. The model runs only while it is iterated or `read`.

    The properties tell of the answer so far. One that is left early stays in the conversation as
    far as it came, and may be taken up again until the conversation changes.
    """

    def __init__(
        self, conversation: Conversation, hook: Callable[[bytes, bytes], bytes] | None = None
    ) -> None:
        self._conversation = conversation
        self._steps: list[tuple[Any, ...]] = []
        self._hook = hook
        self._given = 0
        self._is_abandoned = False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        while True:
            while self._given < len(self._steps):
                self._given += 1
                if text := _Step(*self._steps[self._given - 1]).text:
                    return text
            if self.end:
                raise StopIteration
            self._is_abandoned = not self._conversation.next(self._steps, self._hook)

    def read(self) -> str:
        """Runs to the end, and returns the whole text."""
        for _ in self:
            pass
        return self.text

    @property
    def text(self) -> str:
        return "".join(step[0] for step in self._steps)

    @property
    def tokens(self) -> list[int]:
        """The new ids, with those that ended the answer."""
        return [step[1] for step in self._steps if step[1] >= 0]

    @property
    def logprobs(self) -> list[Logprob]:
        """One for each of `tokens`, if the option `logprobs` was given."""
        rows = filter(None, (_Step(*step).logprobs for step in self._steps))
        return [Logprob(*row[0], tuple(Logprob(*top) for top in row[1:])) for row in rows]

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        """The whole calls so far, as a message holds them, if `tool_choice` was given."""
        return [
            {"type": "function", "function": {"name": name, "arguments": json.loads(arguments)}}
            for step in self._steps
            for name, arguments in _Step(*step).tool_calls
        ]

    @property
    def end(self) -> End | None:
        """Why it ended, or None if it has not."""
        return _ENDS[self._last.end] or ("cancelled" if self._is_abandoned else None)

    @property
    def prompt_tokens(self) -> int:
        """The length of the conversation before the answer."""
        return self._last.prompt_tokens

    @property
    def reused_tokens(self) -> int:
        """How many of those the cache held already."""
        return self._last.reused_tokens

    @property
    def prefill_tokens_per_second(self) -> float:
        """Of the prompt's tokens that were run. 0 until there is a first new token."""
        count = self.prompt_tokens - self.reused_tokens
        return count / self._last.prefill_seconds if self.tokens else 0.0

    @property
    def decode_tokens_per_second(self) -> float:
        """Of the new tokens after the first."""
        seconds = self._last.decode_seconds
        return (len(self.tokens) - 1) / seconds if seconds else 0.0

    @property
    def guessed_tokens(self) -> int:
        """How many guesses the model has checked."""
        return self._last.guessed_tokens

    @property
    def accepted_tokens(self) -> int:
        """How many of those were its own choice."""
        return self._last.accepted_tokens

    @property
    def _last(self) -> _Step:
        return _Step(*self._steps[-1]) if self._steps else _Step()


class LLM:
    """One conversation with a language model. Use it on one thread at a time, but for `cancel`.

    `model` is a .pte file, or a `Model`, which any number of conversations may share. `tokenizer`
    is a `Tokenizer`, a file or its folder, by default the model's folder; with none, prompts and
    answers are tokens only. `chat_format` overrides the one in the tokenizer's files. `mmap` is
    as for `load`. `method` is the one that answers, such as a LoRA adapter's. `context` is the
    most tokens to hold, by default as many as the model can. With `speculate`, tokens are guessed
    from the conversation, and by the smaller model `draft` if there is one; answers are the same.
    `precision` and `device` are as for `load`; a `Model` has its own.
    """

    def __init__(
        self,
        model: Source | Model,
        tokenizer: Source | Tokenizer | None = None,
        *,
        chat_format: str | None = None,
        threads: int | None = None,
        mmap: bool = False,
        method: str | None = None,
        context: int | None = None,
        speculate: bool = True,
        draft: Source | Model | None = None,
        precision: Precision | None = None,
        device: str | Device | None = None,
    ) -> None:
        if tokenizer is None and isinstance(model, str | os.PathLike):
            tokenizer = os.path.dirname(model) or os.curdir
        model = as_model(model, precision, threads, mmap, device)
        if draft is not None and not isinstance(draft, Model):
            draft = load(draft, threads=threads, mmap=mmap, precision=model.precision)
        self._chat_format = chat_format
        context = 0 if context is None else whole("context", context, 1, sys.maxsize)
        settings = thread_count(threads), method, context, speculate
        if tokenizer is not None and not isinstance(tokenizer, Tokenizer):
            try:
                tokenizer = Tokenizer(tokenizer)
            except Error:  # what is wrong with the model comes first
                Conversation(model._program, None, *settings, None)
                raise
        self._tokenizer = tokenizer
        loaded = None if tokenizer is None else tokenizer._loaded
        drafter = None if draft is None else draft._program
        self._conversation = Conversation(model._program, loaded, *settings, drafter)

    def chat(
        self,
        messages: str | Message | Iterable[Message],
        *,
        tools: Iterable[Tool] | None = None,
        tool_choice: ToolChoice | None = None,
        parallel_tool_calls: bool = True,
        variables: Mapping[str, Any] | None = None,
        append: bool = False,
        continue_final_message: bool | None = None,
        **options: Any,
    ) -> Answer:
        """Adds a user's text or one message to the conversation, and begins the reply.

        A list of {"role": ..., "content": ...} replaces the conversation, unless `append` is true.
        A last message of the assistant is continued, unless `continue_final_message` is false;
        if that is true, any other last message is refused.
        `tools` are JSON schemas or functions. The keywords are `Options`; any others, such as
        `enable_thinking`, are variables of the chat template, as those in `variables` are. Tools
        and variables hold for later turns too.
        With a `tool_choice` of "auto", "none", "required" or a tool's name, calls go to the
        answer's `tool_calls` and not to its text. Without `parallel_tool_calls` there is only one.
        """
        named = {name: options.pop(name) for name in list(options) if _is_variable(name)}
        if continue_final_message is False:
            named.setdefault("add_generation_prompt", True)
        elif continue_final_message is not None:
            named["continue_final_message"] = continue_final_message
        prompt = {
            "tools": None if tools is None else encode_tools(tools),
            "variables": encode_variables(named, variables),
        }
        if isinstance(messages, str):
            prompt["message"] = _encode(messages)
        else:
            prompt["messages"] = encode_messages(messages)
        replaces = not append and not isinstance(messages, str) and not is_message(messages)
        if tool_choice is None and not parallel_tool_calls:
            raise Error("parallel_tool_calls=False needs a tool_choice")
        flags = _NEW_CHAT * replaces | _ONE_TOOL_CALL * (not parallel_tool_calls)
        return self._begin(prompt, (), flags, cast(Options, options), tool_choice)

    def generate(
        self,
        prompt: str | Iterable[int],
        *,
        control_tokens: bool = False,
        **options: Unpack[Options],
    ) -> Answer:
        """Makes a text or token ids the conversation, and begins to continue it.

        With `control_tokens`, their names in the text become those tokens.
        """
        if isinstance(prompt, bytes | bytearray):
            raise TypeError("a prompt is a str or token ids, not bytes")
        if isinstance(prompt, str):
            return self._begin(
                {"text": _encode(prompt)}, (), _CONTROL_TOKENS * control_tokens, options
            )
        return self._begin({}, prompt, 0, options)

    def cancel(self) -> None:
        """Ends the answer under way after the model's present run. Any thread may call it."""
        self._conversation.cancel()

    @property
    def tokenizer(self) -> Tokenizer | None:
        return self._tokenizer

    @property
    def context(self) -> int:
        """The most tokens that the conversation can hold."""
        return self._conversation.context()

    @property
    def tokens(self) -> list[int]:
        """The conversation."""
        return array("i", self._conversation.tokens()).tolist()

    def rewind(self, position: int = 0) -> None:
        """Keeps only the first `position` tokens."""
        self._conversation.rewind(whole("position", position, 0, sys.maxsize))

    def save(self, path: Path) -> None:
        """Writes the conversation and its cache, whole or not at all."""
        self._conversation.save(encode_path(path))

    def restore(self, path_or_bytes: Source) -> None:
        """Replaces the conversation with one that was saved from the same model."""
        self._conversation.restore(read_source(path_or_bytes))

    def _begin(
        self,
        texts: Mapping[str, bytes | None],
        tokens: Iterable[int],
        flags: int,
        options: Options,
        tool_choice: ToolChoice | None = None,
    ) -> Answer:
        for name in options.keys() - Options.__annotations__.keys():
            raise TypeError(f"there is no option {name!r}")
        max_tokens, seed, stop = options.get("max_tokens"), options.get("seed"), options.get("stop")
        top_k, top_p, min_p = options.get("top_k"), options.get("top_p"), options.get("min_p")
        temperature, penalty = options.get("temperature"), options.get("repetition_penalty")
        for name, value in (("top_p", top_p), ("repetition_penalty", penalty)):
            if value == 0:  # which in C would take the default
                raise Error(f"{name} must be above 0")
        sampling = (
            _GREEDY * (temperature == 0) | _NO_TOP_K * (top_k == 0) | _NO_MIN_P * (min_p == 0)
        )
        if temperature is None and (top_k or top_p or min_p):
            sampling |= _DRAW
        hook, logprobs = options.get("logits_hook"), options.get("logprobs")
        flags |= _LOGPROBS * (logprobs is not None and logprobs is not False)
        flags |= _TOOL_CALLS * (tool_choice is not None)
        choice, tool_name = read_tool_choice(tool_choice)
        schema = schema_text(options.get("schema"))
        control = (
            pack_biases(options.get("logit_bias")),
            options.get("presence_penalty") or 0,
            options.get("frequency_penalty") or 0,
            hook is not None,
            None if schema is None else _encode(schema),
            0 if logprobs is True else whole("logprobs", logprobs or 0, 0, sys.maxsize),
            choice,
            None if tool_name is None else _encode(tool_name),
        )
        answer = Answer(self._conversation, None if hook is None else wrap_hook(hook))
        self._conversation.begin(
            answer._steps,
            0 if max_tokens is None else whole("max_tokens", max_tokens, 1, sys.maxsize),
            penalty or 0,
            temperature or 0,
            whole("top_k", top_k or 0, 0, sys.maxsize),
            top_p or 0,
            min_p or 0,
            secrets.randbits(64) if seed is None else whole("seed", seed, 0, 2**64 - 1),
            sampling,
            tuple(map(_encode, [stop] if isinstance(stop, str) else stop or ())),
            self._chat_format,
            flags | _IGNORE_END * bool(options.get("ignore_end")),
            array("i", [whole("a token", token, 0, 2**31 - 1) for token in tokens]),
            control,
            **texts,
        )
        return answer


def _is_variable(keyword: str) -> bool:
    """A template ignores what it does not know, so a near miss must stay an option, and fail."""
    options = [
        *Options.__annotations__,
        "tools",
        "tool_choice",
        "parallel_tool_calls",
        "control_tokens",
        "chat_format",
        "do_sample",
    ]
    is_start = len(keyword) > 3 and any(option.startswith(keyword) for option in options)
    return not is_start and not difflib.get_close_matches(keyword, options, cutoff=0.8)


def _encode(text: str) -> bytes:
    try:
        encoded = str.encode(text)
    except UnicodeEncodeError as problem:
        raise Error(f"the text is not valid Unicode: {problem}") from None
    if b"\0" in encoded:
        raise Error("text may not hold a null character")
    return encoded
