"""Lets the runtimes take turns on one model, each in a fresh process."""

import contextlib
import json
import mmap
import os
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from bench.runtimes import EXECUTORCH, RUNTIMES


@dataclass(frozen=True)
class Result:
    ms: float  # the best round's median
    first_ms: float  # from opening the file to the first result
    peak_mb: float  # added after the imports
    error: (
        float  # the largest difference from eager, over eager's largest value; the worst output's
    )
    digest: str  # of the outputs' bytes


class Worker:
    """A process that `python -m` starts, stopped between turns, since idle thread pools spin."""

    turn_seconds: float | None = None  # a longer turn is a failure

    def __init__(
        self, arguments: Sequence[object], environment: Mapping[str, str], log: IO[bytes]
    ) -> None:
        self.replies: list[Any] = []
        self.failure: str | None = None
        self.log = log
        self.process = subprocess.Popen(
            [sys.executable, "-m", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            bufsize=0,
            # A stopped process in a group that loses its shell gets the whole group a SIGHUP.
            start_new_session=True,
            # NumPy's BLAS would start a pool that no runtime uses.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", **environment},
        )

    def send_signal(self, number: int) -> None:
        """Signals the process and its forks."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, number)

    def take_turn(self, line: str = "") -> None:
        """The first turn, the imports, began with the process."""
        assert self.process.stdin and self.process.stdout
        if self.failure:
            return
        if self.replies:
            self.send_signal(signal.SIGCONT)
            with contextlib.suppress(BrokenPipeError):
                self.process.stdin.write(f"{line}\n".encode())
            if not select.select([self.process.stdout], [], [], self.turn_seconds)[0]:
                self.send_signal(signal.SIGKILL)
                self.failure = f"no result in {self.turn_seconds:g} seconds"
                return
        if reply := self.process.stdout.readline():
            self.send_signal(signal.SIGSTOP)
            self.replies.append(json.loads(reply))
            return
        status = self.process.wait()
        self.log.seek(0)
        lines = self.log.read().decode(errors="replace").strip().splitlines()
        self.failure = f"exit status {status}" + (f": {lines[-1][:300]}" if lines else "")

    def outcome(self) -> Result | str:
        if self.failure:
            return self.failure
        first_ms, *medians, rest = [reply for reply in self.replies if reply is not None]
        return Result(min(medians), first_ms, **rest)

    def close(self) -> None:
        with self.process:
            self.send_signal(signal.SIGKILL)


class ForkingWorker(Worker):
    """Measures each model in a fresh fork of one process, which does the imports once."""

    def __init__(self, runtime: str, log: IO[bytes]) -> None:
        super().__init__(["bench.worker", runtime], {}, log)
        self.next_line = ""

    def begin(self, arguments: Sequence[object]) -> None:
        self.take_turn()  # the imports, or the end of the last fork
        self.replies = [None]
        self.next_line = json.dumps(arguments, default=str)

    def take_turn(self, line: str = "") -> None:
        line, self.next_line = self.next_line, ""
        super().take_turn(line)


def bring_into_cache(path: Path) -> None:
    with path.open("rb") as file:
        while file.read(1 << 22):
            pass


def touch_free_memory() -> None:
    """A virtual machine hands idle pages back to its host, and whoever touches them next pays."""
    with mmap.mmap(-1, 1 << 30, flags=mmap.MAP_PRIVATE) as block:
        block.madvise(mmap.MADV_HUGEPAGE)
        for offset in range(0, len(block), mmap.PAGESIZE):
            block[offset] = 1


class Hurry(contextlib.ExitStack):
    """Shortens a series of races, whose loading times and memory then mean nothing.

    ExecuTorch is what takes the time: seconds to import, and on some models minutes to run.
    """

    def __init__(self, turn_seconds: float) -> None:
        super().__init__()
        self.turn_seconds = turn_seconds
        self.worker: ForkingWorker | None = None

    def executorch(self, arguments: Sequence[object]) -> Worker:
        if not self.worker or self.worker.failure:
            self.close()
            log = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self.worker = ForkingWorker(EXECUTORCH, log)
            self.worker.turn_seconds = self.turn_seconds
            self.callback(self.worker.close)
        self.worker.begin(arguments)
        return self.worker


def race(
    files: Mapping[str, Path], threads: int, rounds: int, avx2: bool, hurry: Hurry | None = None
) -> dict[str, Result | str]:
    """Gives a result, or the cause of its failure, for each runtime whose file is in `files`."""
    workers = {}
    with contextlib.ExitStack() as stack:
        for name, runtime in RUNTIMES.items():
            if runtime.file not in files:
                continue
            arguments = [files[runtime.file], files["eager.npz"], threads, rounds]
            if hurry and name == EXECUTORCH:
                workers[name] = hurry.executorch(arguments)
                continue
            log = stack.enter_context(tempfile.TemporaryFile())
            environment = runtime.avx2_environment if avx2 else {}
            workers[name] = Worker(["bench.worker", name, *arguments], environment, log)
            stack.callback(workers[name].close)
        for path in files.values():
            bring_into_cache(path)
        for turn in range(rounds + 3):  # with the imports, the first result and the check
            for worker in workers.values():
                if turn == 1 and not hurry:
                    touch_free_memory()
                worker.take_turn()
    return {name: worker.outcome() for name, worker in workers.items()}
