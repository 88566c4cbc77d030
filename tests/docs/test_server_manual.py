"""The page on the server: its first example, its flags and its limits."""

import re
import shlex
import subprocess

import toy_models
from manual import BUILD, ROOT, blocks
from serving import ECHOED, Server

PAGE = "docs/server.md"
TEXT = (ROOT / PAGE).read_text()


def test_the_example(capsys, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (command,), (code,) = blocks(PAGE, "sh"), blocks(PAGE, "python")
    assert shlex.split(command) == ["wick", "serve", "model.pte", "--port", "8000"]
    with Server(toy_models.path("parrot")) as server:
        usual = "http://127.0.0.1:8000/v1"
        assert f"`{server.greeting.strip().replace(server.url, usual)}`" in TEXT
        assert usual in code
        exec(code.replace(usual, server.url), {})
    assert capsys.readouterr().out == "What is the capital of France?"[-ECHOED:] + "\n"


def test_it_has_every_flag():
    printed = subprocess.check_output([BUILD / "cli/wick", "serve", "--help"], text=True)
    assert set(re.findall(r"--[a-z-]+", printed)) - set(re.findall(r"--[a-z-]+", TEXT)) == {
        "--help"
    }


def test_it_has_every_limit():
    limits = re.findall(r"(\w+) = (\d+)", (ROOT / "cli/server/bounds.h").read_text())
    assert len(limits) > 10
    for name, value in limits:
        is_time = name.endswith(("RECEIVE_MS", "SEND_MS"))
        stated = f"{int(value) // 1000} s" if is_time else f"{int(value):,}"
        assert re.search(rf"\b{stated}\b", TEXT), name
