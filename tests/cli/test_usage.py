import os
import re
import subprocess

import pytest

import answer_models

COMMANDS = ["run", "bench", "inspect", "check", "chat", "generate", "transcribe", "serve"]
# The commands that have a page of their own.
PAGES = {"transcribe": "speech.md", "serve": "server.md"}


def test_version_is_the_headers(cli, examples):
    header = (examples.parent / "include/wick/wick.h").read_text()
    version = re.search(r'WICK_VERSION "(.+)"', header)[1]
    assert cli.prints("--version") == f"wick {version}\n"


@pytest.mark.parametrize("flag", ["--help", "-h"])
@pytest.mark.parametrize("command", [[], *[[name] for name in COMMANDS]])
def test_help_shows_an_example(cli, command, flag):
    assert f"Example:\n  wick {command[0] if command else 'run'} " in cli.prints(*command, flag)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_every_flag(cli, examples, command):
    manual = (examples.parent / "docs/command-line.md").read_text()
    if command in PAGES:
        assert f"]({PAGES[command]}" in manual
    for flag in re.findall(r"--[a-z-]+", cli.prints(command, "--help")):
        assert flag in manual


def test_no_command_prints_the_usage(cli):
    result = cli.call()
    assert (result.returncode, result.stdout) == (2, "")
    assert all(f"\n  {command} " in result.stderr for command in COMMANDS)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("walk", 'there is no command "walk"'),
        ("run", "run needs a .pte file"),
        ("inspect a b", "inspect takes one file, but also got b"),
        ("run m --fast", "run has no flag --fast"),
        ("run m -x", "run has no flag -x"),
        ("run m --html x", "run has no flag --html"),
        ("run m --thread 1", "run has no flag --thread;"),
        ("bench m --top 1", "bench has no flag --top"),
        ("run m --threads", "--threads needs a value"),
        ("run m --output=", "--output needs a value"),
        ("run m --threads -1", '--threads needs a whole number from 0 to 256, not "-1"'),
        ("run m --threads 257", "from 0 to 256"),
        ("run m --threads 2x", "from 0 to 256"),
        ("run m --top 0", "--top needs a whole number from 1"),
        ("run m --seed 18446744073709551616", "--seed needs a whole number"),
        ("bench m --runs 0", "--runs needs a whole number from 1"),
        ("bench m --stream", "bench has no flag --stream"),
        ("transcribe m", "transcribe needs a .pte file and one recording"),
        ("serve m --port 65536", "--port needs a whole number from 0 to 65535"),
        ("serve m --parallel 0", "--parallel needs a whole number from 1"),
        ("generate m --prompt x --logprobs 1", "--logprobs needs --json"),
        ("run m --preset coco", '--preset knows only imagenet, not "coco"'),
        ("run m --resize 0", "--resize needs a size"),
        ("run m --crop 3x", "--crop needs a size"),
        ("run m --crop 70000", "up to 65500 a side"),
        ("run m --mean 1,2,3,4,5", "--mean needs a number"),
        ("run m --mean 1,", "--mean needs a number"),
        ("run m --mean nan", "--mean needs a number"),
        ("run m --std 1,0,1", "--std needs a number above 0"),
    ],
)
def test_wrong_usage(cli, words, message):
    assert message in cli.refuses(*words.split(), status=2)


def test_flags_go_anywhere_and_end_at_two_dashes(cli, digits):
    expected = cli.prints("run", *digits, "--top", 2)
    (cli.folder / "--top").write_bytes(digits[1].read_bytes())
    assert cli.prints("run", "--top=2", digits[0], "--", "--top") == expected


def test_messages_are_safe_for_a_terminal(cli):
    assert '"?[2J?"' in cli.refuses("\x1b[2J\n", status=2)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output_is_a_failure(cli, digits):
    with open("/dev/full", "w") as full:
        message = cli.refuses("run", *digits, stdout=full)
    assert message == "cannot write to standard output: No space left on device"


def test_a_closed_pipe_fails_quietly(cli, model):
    reader, writer = os.pipe()
    os.close(reader)
    result = cli.call("inspect", model, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, "")


def test_a_build_without_libraries_names_them(cli, build_folder, examples, digits):
    root = examples.parent
    sources = [path for path in root.glob("cli/**/*.c") if path.parent.name != "executor_runner"]
    sources += [*root.glob("src/image/*.c"), *root.glob("src/host/audio/*.c")]
    flags = ["-std=c11", "-D_GNU_SOURCE", "-Wall", "-Werror"]
    flags += [f"-I{root / folder}" for folder in ("include", "src", "cli")]
    cache = (build_folder / "CMakeCache.txt").read_text()
    flags += [f"-fsanitize={names}" for names in re.findall(r"WICK_SANITIZE:\w+=(.+)", cache)]
    archives = [
        "src/backends/mcu/libwick_embed.a",
        "libwick_devtools.a",
        "libwick_host.a",
        "libwick.a",
    ]
    libraries = [*(build_folder / name for name in archives), "-lm", "-pthread"]
    subprocess.run(["cc", *flags, *sources, *libraries, "-o", "bare"], check=True)
    cli.path = cli.folder / "bare"
    (cli.folder / "a.jpg").write_bytes(b"\xff\xd8\xff\xe0")

    assert "install libpng-dev" in cli.refuses("run", *digits)
    assert "install libjpeg-dev" in cli.refuses("run", digits[0], "a.jpg")
    assert "libmicrohttpd-dev" in cli.refuses("serve", digits[0])
    assert "install libjansson-dev" in cli.refuses("bench", digits[0], "--json")
    (cli.folder / "a.wav").write_bytes(b"RIFF\0\0\0\0WAVE")
    (cli.folder / "a.npz").write_bytes(b"PK\5\6" + bytes(18))
    assert "libsndfile1-dev" in cli.refuses("run", digits[0], "a.wav")
    assert "libsndfile1-dev" in cli.refuses(
        "run", answer_models.get(), "a.wav", "--method=frames", "--stream"
    )
    assert "libminizip-dev" in cli.refuses("run", digits[0], "a.npz")
    assert "libpcre2-dev and libutf8proc-dev" in cli.refuses("chat", digits[0])
    assert "libpcre2-dev" in cli.refuses("generate", digits[0], "--prompt", "Hi")
    assert "libpcre2-dev" in cli.refuses("run", digits[0], "--text", "Hi")
    assert "median" in cli.prints("bench", digits[0], "--runs", 1)
