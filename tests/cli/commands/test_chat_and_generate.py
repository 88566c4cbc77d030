"""`wick chat` and `wick generate`."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess

import pytest

import chat_models
import toy_models
from toy_models import CONTEXT, LAG, Decoder

SPEEDS = r"\[(\d+) prompt tokens? at [\d.]+ tokens/s, (\d+) new at [\d.]+ tokens/s\]\n"
# The parrot answers a message with its last 19 bytes.
FIRST, SECOND = "Say: the first reply, ok", "Say: the other reply, ok"


@pytest.fixture(scope="module")
def parrot():
    return toy_models.path("parrot")


def saying(text):
    """The flags with which the parrot says `text`."""
    size = len(text.encode())
    return ["--prompt", text + "." * (LAG - size), "--max-tokens", size]


def test_text_goes_to_standard_output_and_speeds_to_standard_error(cli, parrot):
    result = cli.call("generate", parrot, *saying("Grüße,\n\tworld"))
    assert (result.returncode, result.stdout) == (0, "Grüße,\n\tworld\n")
    assert re.fullmatch(SPEEDS, result.stderr).groups() == ("32", "15")


def test_json(cli):
    model = toy_models.path("static")
    flags = ["--data", *model.parent.glob("*.ptd"), "--threads", 1, "--temperature", 0, "--json"]
    printed = json.loads(cli.prints("generate", model, "--prompt=Hi", "--max-tokens=9", *flags))
    tokens = Decoder("static").greedy(b"Hi", 9)
    assert printed.pop("prefill_tokens_per_second") > 0 < printed.pop("decode_tokens_per_second")
    text = bytes(token for token in tokens if token < 256).decode(errors="replace")
    assert printed.pop("guessed_tokens") == 0 == printed.pop("accepted_tokens")
    assert printed == {"text": text, "tokens": tokens, "prompt_tokens": 2}


def test_text_cannot_steer_a_terminal_and_json_keeps_it(cli, parrot):
    text = '\x1b[2J\x9b1m\a\b\x7f"\\\r\n'
    assert cli.call("generate", parrot, *saying(text)).stdout == '?[2J??1m???"\\\n'
    printed = cli.prints("generate", parrot, *saying(text), "--json")
    assert printed.isascii() and json.loads(printed)["text"] == text
    nulls = ["generate", parrot, "--prompt=a", "--max-tokens=2"]
    assert cli.call(*nulls).stdout == "??\n"
    assert json.loads(cli.prints(*nulls, "--json"))["text"] == "\0\0"


def test_flags_reach_the_sampler(cli):
    model = toy_models.path("start")
    options = {"top_k": 9, "top_p": 0.9, "min_p": 0.01, "repetition_penalty": 1.3, "seed": 7}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    answer = toy_models.open_llm("start").generate("Hi", max_tokens=30, **options)
    printed = cli.prints("generate", model, "--prompt=Hi", "--max-tokens=30", "--json", *flags)
    assert (json.loads(printed)["text"], json.loads(printed)["tokens"]) == (
        answer.read(),
        answer.tokens,
    )
    assert answer.tokens != Decoder("start").greedy(b"Hi", len(answer.tokens))


def test_stop_strings_and_control_tokens(cli, parrot):
    flags = [*saying("one, two; three"), "--stop", "three", "--stop", "; "]
    assert cli.call("generate", parrot, *flags).stdout == "one, two\n"
    flags = ["--prompt", "a<|endoftext|>" + "." * (LAG - 2), "--control-tokens"]
    assert cli.call("generate", parrot, *flags).stdout == "a\n"


def test_a_full_context_is_reported(cli):
    model = toy_models.path("ring")
    result = cli.call("generate", model, "--prompt", "a" * (CONTEXT - 1), "--json")
    assert (result.returncode, len(json.loads(result.stdout)["tokens"])) == (0, 1)
    assert result.stderr == "wick: the context of 96 tokens is full, so the text ends here\n"
    result = cli.call("chat", model, input=f"{'a' * (CONTEXT - 20)}\n/new\nHi\n" * 2)
    assert result.returncode == 1
    assert re.search(r"is full, so the answer ends here; /new .*\n\[21 prompt", result.stderr)
    assert "but the chat has taken" in result.stderr


def test_a_chat_from_a_file_as_windows_saves_it(cli, parrot):
    result = cli.call("chat", parrot, "--system=Hi", input=f"\ufeff{FIRST}\r\n\r\n{SECOND}")
    assert (result.returncode, result.stdout) == (0, f"{FIRST[-19:]}\n{SECOND[-19:]}\n")
    opening = len(toy_models.chatml(("system", "Hi"), ("user", FIRST)))
    later = len(toy_models.chatml(("user", SECOND))) + 2
    assert re.findall(SPEEDS, result.stderr) == [(str(opening), "20"), (str(later), "20")]


def read_until(descriptor, text):
    seen = b""
    while text not in seen:
        more = os.read(descriptor, 1 if len(seen) < 200 else 4096)
        assert more, seen
        seen += more
    return seen


def test_ctrl_c_stops_the_answer_and_not_the_chat(cli, parrot):
    keyboard, terminal = pty.openpty()
    pipes = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([cli.path, "chat", parrot], **pipes) as chat:
        try:
            output, errors = chat.stdout.fileno(), chat.stderr.fileno()
            read_until(errors, b"> ")
            chat.send_signal(signal.SIGINT)
            read_until(errors, b"Ctrl-D leaves.\n> ")
            os.write(keyboard, b"~" * LAG + b"\n")
            read_until(output, b"~")
            chat.send_signal(signal.SIGINT)
            assert len(read_until(output, b"\n")) < toy_models.LONG_CONTEXT // 2
            os.write(keyboard, b"\xff\n" + FIRST.encode() + b"\n\x04")
            rest, messages = chat.communicate(timeout=60)
        finally:
            chat.kill()
            os.close(keyboard)
            os.close(terminal)
    assert (chat.returncode, rest.decode()) == (0, f"{FIRST[-19:]}\n")
    assert b"UTF-8" in messages


def test_ctrl_c_ends_generate_after_its_last_line(cli, parrot):
    command = [cli.path, "generate", parrot, "--prompt=~"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        read_until(child.stdout.fileno(), b"~")
        child.send_signal(signal.SIGINT)
        rest, speeds = child.communicate(timeout=60)
    assert (child.returncode, rest.lstrip(b"~")) == (-signal.SIGINT, b"\n")
    assert re.fullmatch(SPEEDS, speeds.decode())


def test_a_closed_pipe_ends_the_text_quietly(cli, parrot):
    reader, writer = os.pipe()
    os.close(reader)
    result = cli.call("generate", parrot, "--prompt=~", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, "")


def test_the_tokenizer_is_named_or_lies_beside_the_model(cli, parrot):
    shutil.copy(parrot, "é model.pte")
    assert cli.refuses("chat", "é model.pte").endswith("name a tokenizer with --tokenizer")
    named = ["--tokenizer", parrot.with_name("tokenizer.json")]
    assert cli.call("generate", "é model.pte", *named, *saying("ok")).stdout == "ok\n"
    toy_models.write_tokenizer(cli.folder)
    assert cli.call("generate", "é model.pte", *saying("ok")).stdout == "ok\n"
    toy_models.write_tokenizer(cli.folder, extra=["one more"])
    assert "the tokenizer does not fit the model" in cli.refuses("chat", "é model.pte")


def test_bad_input(cli, digits):
    model = toy_models.path("start")
    assert "digits.pte: this is not a language model" in cli.refuses("chat", digits[0])
    assert "holds only 96" in cli.refuses("generate", model, "--prompt", "a" * 97)
    assert "vicuna" in cli.refuses("chat", model, "--chat-format=vicuna", input="")
    assert "null character" in cli.refuses("chat", model, input="H\0i\0")
    assert "needs --prompt" in cli.refuses("generate", model, status=2)
    for flag in ("--top-p=0", "--top-p=2", "--min-p=2", "--temperature=-1", "--max-tokens=0"):
        assert f"{flag.split('=')[0]} needs a " in cli.refuses("chat", model, flag, status=2)


def test_the_example_in_c(build_folder, parrot):
    command = [build_folder / "examples/chat", parrot, parrot.with_name("tokenizer.json")]
    printed = subprocess.check_output(command, input=f"{FIRST}\n{SECOND}\n", encoding="utf-8")
    assert printed == f"{FIRST[-19:]}\n{SECOND[-19:]}\n"


def test_template_variables_and_the_models_sampling(cli, tmp_path):
    chat_models.write_folder(tmp_path, "{{ 'a' if thinks else letter }}")
    (tmp_path / "generation_config.json").write_text('{"do_sample": true, "temperature": 50}')
    command = ["chat", chat_models.model_path(), "--tokenizer", tmp_path, "--temperature=0"]
    for thinks, text in [("true", "<think>H</think>YZ"), ("false", "Z"), ("False", "Z")]:
        flags = [f"--variable=thinks={thinks}", "--variable=letter=Y"]
        assert cli.call(*command, *flags, input="Hi\n").stdout == f"{text}\n"
    assert "NAME=VALUE" in cli.call(*command, "--variable=thinks", input="").stderr
