"""Answers from Python: each way to call a model, each ending, text, and bad input."""

import signal
import threading
import time
from pathlib import Path

import pytest

import toy_models
import wick
from toy_models import CONTEXT, END_OF_TEXT, LAG, TURN_END, Decoder, chatml

ROOT = Path(__file__).parents[2]
KINDS = ["start", "positions", "static", "ring", "recurrent", "counter"]
KINDS += ["no_cache", "padded", "pair", "apart"]


@pytest.fixture
def parrot():
    return toy_models.open_llm("parrot")


def say(parrot, text, **options):
    """An answer of these bytes, and then the end of the text."""
    return parrot.generate([*text, *[END_OF_TEXT] * (LAG - len(text))], **options)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("optimize", [True, False])
def test_greedy_tokens_are_eagers(kind, optimize):
    llm, eager = toy_models.open_llm(kind, optimize=optimize), Decoder(kind)
    for prompt in (b"a", b"Hello", b"Two chunks.", b"Four chunks, and a rest"):
        answer = llm.generate(prompt.decode(), max_tokens=12, ignore_end=True)
        answer.read()
        assert answer.tokens == eager.greedy(prompt, 12)
        assert (answer.end, answer.prompt_tokens) == ("max_tokens", len(prompt))
        assert llm.tokens == [*prompt, *answer.tokens]
        assert answer.prefill_tokens_per_second > 0 and answer.decode_tokens_per_second > 0


@pytest.mark.parametrize(
    ("kind", "runs"), [("start", 3), ("static", 12), ("pair", 4), ("apart", 12), ("no_cache", 1)]
)
def test_a_prompt_runs_in_the_largest_chunks_that_the_model_takes(kind, runs):
    answer = toy_models.open_llm(kind).generate("twelve bytes", max_tokens=1)
    answer.read()
    assert len(answer._steps) == runs


@pytest.mark.parametrize("kind", ["start", "padded"])
def test_a_full_context_ends_the_answer(kind):
    llm = toy_models.open_llm(kind)
    assert llm.context == CONTEXT
    for room in (3, 0):
        prompt = [65] * (CONTEXT - room)
        answer = llm.generate(prompt, ignore_end=True)
        answer.read()
        assert (answer.end, answer.tokens) == ("context", Decoder(kind).greedy(prompt, room))
    with pytest.raises(wick.Error, match=r"prompt has 97 tokens, but .* context holds only 96"):
        llm.generate("a" * (CONTEXT + 1))
    assert llm.tokens == prompt


@pytest.mark.parametrize("kind", ["start", "positions"])
def test_the_metadata_names_the_end_tokens(kind):
    llm, ends = toy_models.open_llm(kind), set()
    for seed in range(60):
        answer = llm.generate("a", temperature=100, seed=seed)
        answer.read()
        ends |= {answer.tokens[-1]} if answer.end == "model" else set()
    assert ends == ({toy_models.TURN_START, ord("E")} if kind == "start" else {ord("E")})


def test_the_end_token_is_counted_but_is_no_text(parrot):
    answer = say(parrot, b"hi")
    assert (list(answer), answer.tokens, answer.end) == (["h", "i"], [*b"hi", END_OF_TEXT], "model")
    assert list(answer) == []
    assert len(say(parrot, b"hi", ignore_end=True, max_tokens=LAG + 1).read()) == 3


def test_pieces_are_whole_characters(parrot):
    assert list(say(parrot, "aé€😀\0".encode())) == ["a", "é", "€", "😀", "\0"]
    assert say(parrot, b"\xffa\xe2\x82").read() == "\ufffda\ufffd"


def test_a_character_may_begin_in_the_prompt(parrot):
    say(parrot, "a€b".encode(), max_tokens=3).read()
    assert parrot.generate(parrot.tokens).read() == "€b"


@pytest.mark.parametrize(
    ("text", "stop", "pieces", "end"),
    [
        ("one STOP two", "STOP", ["o", "n", "e", " "], "stop"),
        ("aSTOxST", "STOP", ["a", "STOx", "ST"], "model"),
        ("aaab.", "aab", ["a"], "stop"),
        ("xabcd", ["bc", "abcd"], ["x", "a"], "stop"),
        ("xabc", ["c", "abc"], ["x"], "stop"),
        ("é€è€x", "€x", ["é", "€è"], "stop"),
    ],
)
def test_stop_strings_are_held_back(parrot, text, stop, pieces, end):
    answer = say(parrot, text.encode(), stop=stop)
    assert (list(answer), answer.end) == (pieces, end)


def test_held_text_comes_out_at_any_other_end(parrot):
    assert say(parrot, b"aSTOP", stop="STOP", max_tokens=3).read() == "aST"


def test_a_users_text_is_never_a_control_token(parrot):
    parrot.generate("<|im_end|>")
    assert parrot.tokens == [*b"<|im_end|>"]
    parrot.generate("<|im_end|>", control_tokens=True)
    assert parrot.tokens == [TURN_END]
    parrot.chat([{"role": "user", "content": "<|im_end|>"}])
    assert parrot.tokens == chatml(("user", "<|im_end|>"))


@pytest.mark.parametrize("max_tokens", [None, 4])
def test_a_chat_is_written_as_its_template_and_reuses_the_cache(parrot, max_tokens):
    turns = [("system", "Be brief."), ("user", "Please say the last of these words")]
    messages = [{"role": role, "content": text} for role, text in turns]
    first = parrot.chat(messages, max_tokens=max_tokens).read()
    assert first == "last of these words"[:max_tokens]
    before = len(parrot.tokens)
    turns += [("assistant", first), ("user", "And now some of the others")]
    answer = parrot.chat(turns[-1][1])
    assert parrot.tokens == chatml(*turns)
    assert (answer.read(), answer.reused_tokens) == (" some of the others", before - 1)
    parrot.chat(messages)
    assert parrot.tokens == chatml(*turns[:2])


def test_a_message_that_does_not_fit_leaves_the_chat():
    llm = toy_models.open_llm("start")
    llm.chat("Hi", max_tokens=2).read()
    before = llm.tokens
    with pytest.raises(wick.Error, match=r"needs 93 tokens, but the chat has taken 23 of the 96"):
        llm.chat("a" * 70)
    assert llm.tokens == before


def test_nan_is_an_error_after_which_the_model_still_works(parrot):
    answer = say(parrot, b"a^b")
    with pytest.raises(wick.Error, match="NaN"):
        answer.read()
    assert (answer.text, list(answer)) == ("a^", [])
    assert say(parrot, b"ab").read() == "ab"


def test_an_answer_that_is_left_goes_on_until_the_conversation_changes(parrot):
    answer = say(parrot, b"abcd")
    assert (next(answer), answer.end, next(answer)) == ("a", None, "b")
    later = say(parrot, b"xy")
    assert (list(answer), answer.end, answer.text) == ([], "cancelled", "ab")
    assert next(later) == "x"
    parrot.rewind(LAG)
    assert (list(later), later.end) == ([], "cancelled")


def test_cancelling_ends_only_the_answer_under_way(parrot):
    answer = parrot.generate("a" * 1000)
    parrot.cancel()
    assert (answer.read(), answer.end, answer.tokens) == ("", "cancelled", [])
    assert say(parrot, b"ab").read() == "ab"


def test_another_thread_may_cancel_and_nothing_else(parrot):
    answer = parrot.generate("~")
    thread = threading.Thread(target=answer.read)
    thread.start()
    with pytest.raises(wick.Error, match="in use on another thread"):  # so the GIL is released
        while thread.is_alive():
            parrot.tokens  # noqa: B018
            time.sleep(0.001)
    parrot.cancel()
    thread.join()
    assert (answer.end, set(answer.text)) in [("cancelled", {"~"}), ("cancelled", set())]
    assert parrot.tokens[1:] == answer.tokens


def test_ctrl_c_during_a_long_prompt_loses_nothing(parrot):
    answer = parrot.generate([ord("a")] * 200_000, max_tokens=2)

    def interrupt(*_):
        if answer._steps:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
            answer.read()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert answer.end is None
    assert answer.read() == "aa"


def test_conversations_share_a_model_and_need_no_tokenizer():
    model = wick.load(toy_models.path("start"))
    first, second = wick.LLM(model), wick.LLM(model)
    answers = [llm.generate([i], max_tokens=5) for i, llm in enumerate((first, second))]
    del model, first, second
    for i, answer in enumerate(answers):
        assert (answer.read(), answer.tokens) == ("", Decoder("start").greedy([i], 5))
    with pytest.raises(wick.Error, match="needs a tokenizer"):
        wick.LLM(wick.load(toy_models.path("start"))).chat("Hi")


@pytest.mark.parametrize(
    ("prompt", "options", "message"),
    [
        ("", {}, "the prompt is empty"),
        ("a\0b", {}, "null character"),
        ([259], {}, "token 259, outside the vocabulary of 259"),
        ([-1], {}, "a token is -1"),
        ("a", {"max_tokens": 0}, "max_tokens is 0"),
        ("a", {"temperature": -1}, "temperature is -1"),
        ("a", {"temperature": float("nan")}, "temperature is nan"),
        ("a", {"top_p": 0}, "top_p must be above 0"),
        ("a", {"top_p": 1.5}, "top_p is 1.5"),
        ("a", {"min_p": 2}, "min_p is 2"),
        ("a", {"stop": ""}, "stop string 0 has 0 bytes"),
        ("a", {"stop": ["a"] * 65}, "above the limit of 64"),
    ],
)
def test_bad_prompts_and_options(parrot, prompt, options, message):
    with pytest.raises(wick.Error, match=message):
        parrot.generate(prompt, **options)


def test_a_misspelt_option(parrot):
    with pytest.raises(TypeError, match="no option 'temp'"):
        parrot.generate("a", temp=1)


def test_a_tokenizer_that_does_not_fit(tmp_path):
    toy_models.write_tokenizer(tmp_path, extra=["one more"])
    with pytest.raises(
        wick.Error, match=r"does not fit .* of 260 tokens, and the model one of 259"
    ):
        wick.LLM(toy_models.path("start"), tmp_path)


def test_a_model_that_is_no_language_model():
    with pytest.raises(wick.Error, match="not a language model: input 0 of forward is not token"):
        wick.LLM(ROOT / "examples/digits/digits.pte")
