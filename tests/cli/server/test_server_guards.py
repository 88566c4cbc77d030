"""Who may use the server, what it refuses to read, and how it starts."""

import os
import socket

import pytest

import toy_models
from bench.server.process import CHAT, COMPLETIONS, read_reply
from serving import Server, echoed, error_of, refusal, says

MIB = 1 << 20
BODY = {"messages": says(echoed("Hi"))}
NO_KEY = os.environ | {"WICK_API_KEY": ""}


def test_it_listens_on_loopback(parrot):
    assert parrot.greeting == f"Serving model, a language model, at {parrot.url}\n"
    assert parrot.address[0] == "127.0.0.1"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1"])
def test_another_address_needs_a_key(cli, host):
    """The port is taken and the model absent, so not even a faulty guard would serve there."""
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = "serve", "absent.pte", "--host", host, "--port", taken.getsockname()[1]
        assert "needs an API key" in cli.refuses(*words, env=NO_KEY)


def test_what_stops_it_from_starting(cli, parrot, digits):
    def refuses(*words, model=toy_models.path("parrot")):  # noqa: B008
        return cli.refuses("serve", model, "--port", 0, *words, env=NO_KEY)

    port = parrot.address[1]
    assert refuses("--port", port).startswith(f"port {port} of 127.0.0.1 is in use")
    assert "an IP address" in refuses("--host", "wick.invalid")
    for origin in ("*", "null", "http://localhost:3000/"):
        assert "--allow-origin needs" in refuses("--allow-origin", origin)
    for content in (b"\r\n", b"two words", "key".encode("utf-16")):
        (cli.folder / "key").write_bytes(content)
        assert "one word of printable ASCII" in refuses("--api-key-file", "key")
    assert "absent" in refuses("--api-key-file", "absent")
    assert "absent.pte" in refuses(model="absent.pte")
    assert "nor is it a text encoder" in refuses(model=digits[0])
    assert "--mel needs a speech model" in refuses("--mel", digits[0])
    assert "llama9" in refuses("--chat-format", "llama9")
    (cli.folder / "alone.pte").write_bytes(toy_models.path("parrot").read_bytes())
    assert refuses(model="alone.pte").endswith("with --tokenizer")


def test_the_key(tmp_path):
    with Server(toy_models.path("parrot"), key="sesame") as server:
        assert server.chat(echoed("Hi")).choices[0].message.content == echoed("Hi")
        for given in (None, "sesame", "Bearer", "Bearer sesam", "Bearer sesame1", "Bearer Sesame"):
            for path, body in ((CHAT, BODY), ("/v1/models", None), ("/health", None), ("/x", None)):
                reply = server.ask(path, body, {"Authorization": given})
                assert error_of(reply, 401)["code"] == "invalid_api_key"
        refusal(server.client.with_options(api_key="open").models.list, status=401)
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbfin-a-file\r\n")
    with Server(toy_models.path("parrot"), "--api-key-file", tmp_path / "key", key="x") as server:
        assert server.ask(CHAT, BODY, {"Authorization": "bearer in-a-file"}).status == 200
        assert server.ask(CHAT, BODY, {"Authorization": "Bearer x"}).status == 401


def test_the_host_must_be_loopback(parrot):
    for host in ("localhost", "LOCALHOST:1", "127.0.0.1:8000", "127.1.2.3", "[::1]:80", "[::1]"):
        assert parrot.ask(CHAT, BODY, {"Host": host}).status == 200
    others = "page.test", "localhost.page.test", "127.0.0.1.page.test:80", "localhost@page.test"
    for host in (*others, "0.0.0.0:8000", "[::2]", "[localhost]", "é" * 200, ":80"):
        assert error_of(parrot.ask(CHAT, BODY, {"Host": host}), 403)["code"] == "host_not_allowed"
    assert parrot.ask(CHAT, BODY, {"Host": None}).status == 400


def test_a_page_needs_leave(parrot):
    page = "http://localhost:3000"
    for origin in (page, "null", "https://page.test", parrot.url.removesuffix("/v1")):
        for method in ("POST", "OPTIONS"):
            reply = parrot.ask(CHAT, BODY, {"Origin": origin}, method)
            assert error_of(reply, 403)["code"] == "origin_not_allowed"
            assert "Access-Control-Allow-Origin" not in reply.headers
    for kind in ("text/plain", "application/x-www-form-urlencoded", "application/jsonl", None):
        error_of(parrot.ask(CHAT, BODY, {"Content-Type": kind}), 415)

    with Server(toy_models.path("parrot"), "--allow-origin", page, key="k") as server:
        asked = {"Origin": page, "Access-Control-Request-Headers": "authorization,x-stainless-os"}
        leave = server.ask(CHAT, None, asked, "OPTIONS")
        assert (leave.status, leave.headers["Access-Control-Allow-Methods"]) == (204, "POST")
        assert leave.headers["Access-Control-Allow-Headers"] == "authorization,x-stainless-os"
        for key, status in (("Bearer k", 200), (None, 401)):
            reply = server.ask(CHAT, BODY, {"Origin": page, "Authorization": key})
            assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (status, page)
        error_of(server.ask(CHAT, BODY, {"Origin": page + "0", "Authorization": "Bearer k"}), 403)


def test_no_url_is_fetched_and_no_path_opened(parrot, tmp_path):
    path = tmp_path / "picture.png"
    os.mkfifo(path)  # opening it would block
    with socket.create_server(("127.0.0.1", 0)) as bait:
        for url in (f"http://127.0.0.1:{bait.getsockname()[1]}/a.png", path.as_uri(), str(path)):
            parts = [
                {"type": "image_url", "image_url": {"url": url}},
                {"type": "image_url", "image_url": url},
                {"type": "image_url", "image_url": {"url": "data:,"}, "path": url},
                {"type": "image", "path": url},
                {"type": "audio", "url": url},
                {"type": "input_audio", "input_audio": {"data": "", "path": url}},
            ]
            for part in parts:
                assert refusal(parrot.chat, says([part]))["param"].startswith("messages")
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()


def test_paths_and_methods(parrot):
    for path in ("/", "/v1/responses", "/v1/models/../../model.pte", "/%ff%0a"):
        error_of(parrot.ask(path), 404)
    reply = parrot.ask(CHAT)
    assert error_of(reply, 405) and reply.headers["Allow"] == "POST"
    error_of(parrot.ask("/v1/models/model", None, method="DELETE"), 405)
    assert parrot.ask("/v1/models?limit=1").status == 200
    error = refusal(parrot.client.embeddings.create, model="model", input="a", status=404)
    assert (
        error["message"] == '/v1/embeddings needs a text encoder, but "model" is a language model'
    )
    error_of(parrot.ask(CHAT, BODY, {"Content-Encoding": "gzip"}), 415)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"", "not valid JSON"),
        (b'{"prompt": "a"', "line 1, column 14"),
        (b'{"prompt": "\xff"}', "not valid JSON"),
        (b'{"prompt": "\\ud800"}', "not valid JSON"),
        (b'{"prompt": "a", "temperature": NaN}', "not valid JSON"),
        (b"[]", "must be a JSON object"),
        (b"[" * 100_000, "depth"),
        (b'{"prompt": [' + b"[]," * 500_000 + b"[]]}", "more than 500000 JSON values"),
        (b'{"' + "é".encode() * 2000 + b'": 1}', "not supported"),
    ],
    ids=range(9),
)
def test_a_bad_body(parrot, body, message):
    assert message in error_of(parrot.ask(COMPLETIONS, body), 400)["message"]


def test_a_large_body(parrot):
    fits = b'{"prompt": "' + b',[{\\"' * 200_000 + b'", "max_tokens": 0}'
    assert error_of(parrot.ask(COMPLETIONS, fits.ljust(32 * MIB)), 400)["param"] == "max_tokens"
    for size in (32 * MIB + 1, 1 << 62):  # and nothing is sent
        error = error_of(parrot.ask(COMPLETIONS, b"", {"Content-Length": size}), 413)
        assert "32 MiB" in error["message"]
    error_of(parrot.ask(COMPLETIONS, bytes(33 * MIB)), 413)
    refusal(parrot.complete, "a" * 33 * MIB, status=413)
    chunks = (b"100000\r\n" + bytes(MIB) + b"\r\n") * 33 + b"0\r\n\r\n"
    headers = {"Content-Length": None, "Transfer-Encoding": "chunked"}
    error_of(parrot.ask(COMPLETIONS, chunks, headers), 413)


def test_the_bodies_together_are_limited(parrot):
    links = [
        parrot.send(COMPLETIONS, b"?" * (32 * MIB - 1), {"Content-Length": 32 * MIB})
        for _ in range(17)
    ]
    for link in links:
        link.sendall(b" ")
    statuses = [read_reply(link).status for link in links]
    for link in links:
        link.close()
    assert 429 in statuses and statuses.count(400) >= 15
    assert parrot.ask(CHAT, BODY).status == 200


def test_a_connection_outlasts_a_refusal(parrot):
    with parrot.connect() as link:
        for path, body, status in ((CHAT, {}, 400), ("/x", None, 404), (CHAT, BODY, 200)):
            link.sendall(parrot.encode(path, body))
            assert read_reply(link).status == status
