"""Many clients, and those that leave or stall."""

import contextlib
import signal
import socket
import time

import pytest

import toy_models
from bench.server import load
from bench.server.process import CHAT, read_reply
from serving import ENDLESS, Server, echoed, error_of, refusal, says

HELLO = {"messages": says(echoed("Hello"))}
# So long that no run ends by itself while a test waits.
LONG = ENDLESS | {"n": 128}


@pytest.fixture
def narrow():
    with Server(toy_models.path("parrot"), "--parallel", 1, "--queue", 2) as server:
        yield server


def said(link):
    with link:
        return read_reply(link).json()["choices"][0]["message"]["content"]


def is_closed(link, seconds):
    link.settimeout(seconds)
    with link, contextlib.suppress(ConnectionError):
        while link.recv(1 << 16):
            pass
    return True


def test_the_queue_is_limited_and_kept_in_order(narrow):
    running = narrow.send(CHAT, LONG)
    assert narrow.reaches(1)
    first = narrow.send(CHAT, LONG)
    assert narrow.reaches(1, 1)
    second = narrow.send(CHAT, HELLO)
    assert narrow.reaches(1, 2)
    assert refusal(narrow.chat, "Hi", stream=True, status=429)["type"] == "rate_limit_error"
    assert narrow.ask(CHAT, HELLO).headers["Retry-After"] == "1"
    assert error_of(narrow.ask(CHAT, HELLO | {"n": 0}), 400) and narrow.client.models.list().data
    running.close()
    assert narrow.reaches(1, 1)
    first.close()
    assert said(second) == echoed("Hello")


@pytest.mark.parametrize("streams", [False, True])
def test_a_client_that_leaves_frees_its_place(narrow, streams):
    with narrow.send(CHAT, LONG | {"stream": streams}):
        assert narrow.reaches(1)
        with narrow.send(CHAT, LONG | {"stream": streams}):
            assert narrow.reaches(1, 1)
        assert narrow.reaches(1, 0, seconds=3)
    assert narrow.reaches(0, seconds=3)
    assert said(narrow.send(CHAT, HELLO)) == echoed("Hello")


def test_a_long_answer_does_not_hold_up_a_short_one(parrot):
    with parrot.send(CHAT, LONG), parrot.send(CHAT, LONG | {"stream": True}):
        assert parrot.reaches(2)
        assert said(parrot.send(CHAT, HELLO)) == echoed("Hello")
    assert parrot.reaches(0)


def test_clients_that_stall(narrow):
    """All in one test, since each takes seconds."""
    whole = narrow.encode(CHAT, HELLO)
    senders = [narrow.connect() for _ in range(4)]
    for link, size in zip(senders, (0, 30, -5, -50), strict=True):
        link.sendall(whole[:size])
    trickler = senders.pop()

    reader = narrow.send(CHAT, LONG | {"stream": True})
    assert narrow.reaches(1)
    time.sleep(6)  # while no one waits, it may keep its place
    trickler.sendall(whole[-50:-49])
    assert narrow.reaches(1)
    assert said(narrow.send(CHAT, HELLO)) == echoed("Hello")
    assert is_closed(reader, 5)

    with trickler, pytest.raises(ConnectionError):
        for byte in whole[-49:-1]:
            trickler.sendall(bytes([byte]))
            time.sleep(0.25)
    assert all(is_closed(link, 5) for link in senders)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_cleanly(number):
    with Server(toy_models.path("parrot"), "--parallel", 3) as server:
        chunks = server.chat(**LONG, stream=True)
        links = [server.send(CHAT, LONG) for _ in range(3)]
        assert server.reaches(3, 1)
        with server.connect():
            server.process.send_signal(number)
            with pytest.raises(Exception, match="shutting down"):
                list(chunks)
            for link in links:
                with link:
                    assert error_of(read_reply(link), 503)["type"] == "server_error"
            assert server.process.wait(10) == 0
    socket.create_server(server.address).close()


def test_a_stalled_reader_does_not_delay_the_end(narrow):
    with narrow.send(CHAT, LONG | {"stream": True}):
        time.sleep(0.5)
        narrow.process.terminate()
        assert narrow.process.wait(10) == 0


def test_the_places_share_one_pool_of_threads():
    from bench.llm import export

    flags = "--tokenizer", export.source_folder(), "--threads", 3, "--name", "model"
    with Server(export.export("8da4w"), *flags, "--context", 256) as server:
        chat = {"messages": says("Count to a hundred."), "ignore_eos": True, "stream": True}
        links = [server.send(CHAT, chat) for _ in range(4)]
        for link in links:
            received = b""
            while received.count(b"data: ") < 3:
                received += link.recv(4096)
        # The main one, the listener, one for each connection, and two workers.
        assert server.status("Threads") <= 2 + 4 + 2
        for link in links:
            link.close()


def test_answers_under_load_are_those_given_alone(decoder):
    chats = [
        {"messages": says("Tell me " + "abc"[: i % 4] + str(i)), "temperature": i % 2, "seed": i}
        for i in range(24)
    ]
    alone = [
        toy_models.open_llm("counter").chat(chat["messages"], temperature=i % 2, seed=i).read()
        for i, chat in enumerate(chats)
    ]
    assert len(set(alone)) > 20
    outcome = load.apply(decoder, chats, alone, chats[0] | {"n": 128}, seconds=2)
    assert not outcome.wrong and outcome.is_idle
    assert outcome.counts.keys() == load.MANNERS.keys()


def test_memory_stays_flat_under_load(build_folder):
    texts = [echoed(f"Client {i}") for i in range(32)]
    label = {"user": "u" * 100_000}  # so that a leak of requests stands out from the heap's swings
    chats = [{"messages": says("x" * 2000 + text)} | label for text in texts]
    with Server(toy_models.path("parrot"), "--context", 4096) as server:
        outcome = load.apply(server, chats, texts, ENDLESS | label, seconds=4)
    assert not outcome.wrong and outcome.is_idle and outcome.counts["plain"] > 20
    # AddressSanitizer keeps what is freed, and reports a leak itself.
    if "WICK_SANITIZE:STRING=address" not in (build_folder / "CMakeCache.txt").read_text():
        assert max(outcome.memory_mib[12:]) < max(outcome.memory_mib[:12]) + 12
