"""Many clients at once, of which some leave or stall. The others must get their lone answers."""

import collections
import contextlib
import random
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from bench.server.process import CHAT, Server

CLIENTS = 32
MANNERS = {"plain": 5, "streamed": 5, "leaves": 2, "stalls sending": 1, "stalls reading": 1}

Chat = Mapping[str, Any]


class Outcome(NamedTuple):
    counts: Mapping[str, int]  # of requests, by the client's manner
    wrong: list[str]
    tokens: int  # in the answers that were read
    seconds: float
    memory_mib: list[float]  # resident, at even intervals
    is_idle: bool  # afterwards


def answer(server: Server, chat: Chat, streams: bool = False) -> tuple[str, int]:
    """Its text and its number of tokens."""
    options = {"stream": True, "stream_options": {"include_usage": True}} if streams else {}
    reply = server.ask(CHAT, {**chat, **options})
    if reply.status != 200:
        return f"{reply.status}: {reply.body!r}", 0
    if not streams:
        whole = reply.json()
        return whole["choices"][0]["message"]["content"], whole["usage"]["completion_tokens"]
    *events, last = reply.events()
    text = "".join(event["choices"][0]["delta"].get("content", "") for event in events)
    return text, last["usage"]["completion_tokens"]


def misbehave(server: Server, manner: str, chat: Chat, pause: float, dice: random.Random) -> None:
    streams = manner == "stalls reading" or dice.random() < 0.5
    data = server.encode(CHAT, {**chat, "stream": streams})
    with server.connect() as link, contextlib.suppress(ConnectionError):
        link.sendall(data[: dice.randrange(len(data))] if manner == "stalls sending" else data)
        time.sleep(dice.uniform(0, pause))


def apply(
    server: Server, chats: Sequence[Chat], alone: Sequence[str], endless: Chat, seconds: float
) -> Outcome:
    """`alone` has the chats' answers. Clients that misbehave ask for `endless`."""
    start, lock = time.monotonic(), threading.Lock()
    counts: collections.Counter[str] = collections.Counter()
    wrong: list[str] = []

    def client(seed: int) -> int:
        dice, tokens = random.Random(seed), 0
        while time.monotonic() < start + seconds:
            (manner,) = dice.choices(list(MANNERS), list(MANNERS.values()))
            if manner in ("plain", "streamed"):
                index = dice.randrange(len(chats))
                text, count = answer(server, chats[index], manner == "streamed")
                tokens += count
                if text != alone[index]:
                    wrong.append(f"{text!r} in place of {alone[index]!r}")
            else:
                misbehave(server, manner, endless, seconds / 8, dice)
            with lock:
                counts[manner] += 1
        return tokens

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client, seed) for seed in range(CLIENTS)]
        memory = []
        for _ in range(24):
            time.sleep(seconds / 24)
            memory.append(server.status("VmRSS") / 1024)
        tokens = sum(each.result() for each in clients)
    return Outcome(counts, wrong, tokens, time.monotonic() - start, memory, server.reaches(0))
