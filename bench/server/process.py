"""A `wick serve` process on a free port of loopback, and plain HTTP to it."""

import http.client
import json
import os
import re
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from bench.runtimes import wick_program

CHAT, COMPLETIONS = "/v1/chat/completions", "/v1/completions"
PATIENCE_SECONDS = 300


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    def events(self) -> Iterator[Any]:
        *events, done, rest = self.body.split(b"\n\n")
        if (done, rest) != (b"data: [DONE]", b""):
            raise ValueError(f"the stream ends in {self.body[-200:]!r}")
        return (json.loads(event.removeprefix(b"data: ")) for event in events)


def read_reply(link: socket.socket) -> Reply:
    with http.client.HTTPResponse(link) as response:
        response.begin()
        return Reply(response.status, response.headers, response.read())


class Server:
    def __init__(self, model: Path, *flags: object, key: str = "") -> None:
        command = [str(word) for word in (wick_program(), "serve", model, "--port", 0, *flags)]
        self.process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"WICK_API_KEY": key},
        )
        assert self.process.stdout
        self.greeting = self.process.stdout.readline()
        found = re.search(r"http://\[?([\d.:]+)\]?:(\d+)/v1$", self.greeting)
        if not found:
            raise RuntimeError(self.process.communicate()[1])
        self.url, self.address = found[0], (found[1], int(found[2]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """It must end cleanly, and must have printed nothing since its greeting."""
        self.process.terminate()
        try:
            printed = "".join(self.process.communicate(timeout=30))
        finally:
            self.process.kill()
        if self.process.returncode or printed:
            raise RuntimeError(f"the server ended with {self.process.returncode}: {printed}")

    def connect(self) -> socket.socket:
        return socket.create_connection(self.address, timeout=PATIENCE_SECONDS)

    def encode(
        self, path: str, body: Any, headers: Mapping[str, object] = {}, method: str = ""
    ) -> bytes:
        """A body of None makes a GET, and a header of None is left out."""
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        usual: dict[str, object] = {"Host": f"localhost:{self.address[1]}"}
        if data is not None:
            usual |= {"Content-Type": "application/json", "Content-Length": len(data)}
        fields = [f"{k}: {v}" for k, v in {**usual, **headers}.items() if v is not None]
        start = f"{method or ('GET' if data is None else 'POST')} {path} HTTP/1.1"
        return "\r\n".join([start, *fields, "", ""]).encode() + (data or b"")

    def send(self, path: str, body: Any = None, *more: Any, **named: Any) -> socket.socket:
        link = self.connect()
        link.sendall(self.encode(path, body, *more, **named))
        return link

    def ask(self, path: str, body: Any = None, *more: Any, **named: Any) -> Reply:
        with self.send(path, body, *more, **named) as link:
            return read_reply(link)

    def reaches(self, running: int, waiting: int = 0, seconds: float = 30) -> bool:
        """Waits until it has so many requests."""
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            health = self.ask("/health").json()
            if (health["running"], health["waiting"]) == (running, waiting):
                return True
            time.sleep(0.01)
        return False

    def status(self, name: str) -> int:
        """A figure of the process, such as Threads, or VmRSS in KiB."""
        text = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"^{name}:\s*(\d+)", text, re.M)[0])
