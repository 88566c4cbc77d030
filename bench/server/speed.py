"""SmolLM2 behind `wick serve`: its speed against `wick generate`, and its answers under load."""

import json
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.llm import export
from bench.report import Findings, cpu_name, figure, on_threads, table
from bench.runtimes import wick_program
from bench.server import load
from bench.server.process import COMPLETIONS, Server

TOKENS, PLACES = 128, 4
MOST_GROWTH = 1.05
PROMPTS = (
    "Once upon a time, in a village by the sea,",
    "The history of the printing press begins",
    "To bake a good loaf of bread, you first",
    "Volcanoes form where",
)
TOPICS = ("tides", "bees", "bridges", "comets", "maps", "salt", "chess", "glass")
# Longer than the chunk in which a prompt runs, so that it is reused.
SYSTEM = "You are a patient teacher. " + " ".join(
    f"If a pupil asks about {topic}, answer in plain words and give one example."
    for topic in TOPICS
)


def generate(model: Path, flags: Sequence[str], prompt: str) -> tuple[str, float]:
    """The text, and the seconds that the model took for it. Loading does not count."""
    command = [str(wick_program()), "generate", str(model), *flags, "--prompt", prompt]
    printed = json.loads(subprocess.check_output([*command, f"--max-tokens={TOKENS}", "--json"]))
    prefill = printed["prompt_tokens"] / printed["prefill_tokens_per_second"]
    decode = (len(printed["tokens"]) - 1) / printed["decode_tokens_per_second"]
    return printed["text"], prefill + decode


def complete(server: Server, prompt: str, streams: bool) -> str:
    reply = server.ask(COMPLETIONS, {"prompt": prompt, "max_tokens": TOKENS, "stream": streams})
    events = reply.events() if streams else [reply.json()]
    return "".join(event["choices"][0]["text"] for event in events)


def time_server(
    model: Path, flags: Sequence[str], clients: int, streams: bool
) -> tuple[list[str], float]:
    """In a new process, so that no prompt is cached. The seconds are those that a client sees."""
    with Server(model, *flags) as server, ThreadPoolExecutor(clients) as pool:
        start = time.perf_counter()
        texts = list(pool.map(lambda prompt: complete(server, prompt, streams), PROMPTS))
        return texts, time.perf_counter() - start


def race(model: Path, flags: Sequence[str], rounds: int) -> Findings:
    ways = {"One client": (1, False), "One client, streamed": (1, True)}
    ways |= {"Four clients": (4, False), "Four clients, streamed": (4, True)}
    own, served, is_wrong = float("inf"), dict.fromkeys(ways, float("inf")), False
    for _ in range(rounds):
        wanted, seconds = zip(*(generate(model, flags, prompt) for prompt in PROMPTS), strict=True)
        own = min(own, sum(seconds))
        for name, way in ways.items():
            texts, took = time_server(model, flags, *way)
            served[name] = min(served[name], took)
            is_wrong |= texts != list(wanted)
    lines = [["", "Seconds", "Tokens/s, of `wick generate`'s"]]
    for name, took in {"`wick generate`": own, **served}.items():
        lines.append([name, figure(took), f"{own / took:.0%}"])
    remark = "\n\n- The server's texts differ from `wick generate`'s." if is_wrong else ""
    return Findings(table(lines) + remark, is_wrong)


def make_chats() -> list[load.Chat]:
    """They share prefixes, and half of them draw their tokens."""
    return [
        {
            "messages": [
                {"role": "system", "content": SYSTEM},
                {"role": "user", "content": question.format(topic)},
            ],
            "max_tokens": 24,
            "temperature": temperature,
            "seed": seed,
        }
        for seed, topic in enumerate(TOPICS)
        for question, temperature in (("Tell me about {}.", 0), ("Why do {} matter?", 0.8))
    ]


def fill_caches(server: Server, chat: load.Chat) -> None:
    """A KV cache takes its pages as it first fills, which would look like growth."""
    long = {**chat, "messages": [*chat["messages"], {"role": "user", "content": " sea" * 1800}]}
    with ThreadPoolExecutor(PLACES) as pool:
        list(pool.map(load.answer, [server] * PLACES, [long] * PLACES))


def endure(model: Path, flags: Sequence[str], seconds: float) -> Findings:
    chats, alone = make_chats(), []
    for chat in chats:
        with Server(model, *flags, "--parallel=1") as server:
            alone.append(load.answer(server, chat)[0])
    with Server(model, *flags, f"--parallel={PLACES}") as server:
        fill_caches(server, chats[0])
        endless = {**chats[0], "max_tokens": None, "ignore_eos": True}
        outcome = load.apply(server, chats, alone, endless, seconds)
    quarter = len(outcome.memory_mib) // 4
    peaks = [max(outcome.memory_mib[i * quarter : (i + 1) * quarter]) for i in range(4)]
    lines = [[f"{load.CLIENTS} clients for {seconds:.0f} s", ""]]
    lines += [[f"Requests: {manner}", str(outcome.counts[manner])] for manner in load.MANNERS]
    lines += [
        ["Answers that differ from those given alone", str(len(outcome.wrong))],
        ["Tokens/s in the answers that were read", figure(outcome.tokens / outcome.seconds)],
        ["Peak MiB in each quarter", ", ".join(map(figure, peaks))],
    ]
    remarks = [f"- {each}" for each in outcome.wrong[:5]]
    remarks += [] if outcome.is_idle else ["- A place was not freed."]
    remarks += ["- The memory grew."] if peaks[-1] > MOST_GROWTH * peaks[0] else []
    return Findings("\n\n".join([table(lines), *remarks]), bool(remarks))


def compare(threads: int, rounds: int, seconds: float = 120) -> Findings:
    model = export.export("8da4w")
    flags = [f"--tokenizer={export.source_folder()}", f"--threads={threads}"]
    found = [race(model, flags, rounds)] if rounds else []
    found += [endure(model, flags, seconds)] if seconds else []
    title = f"### `wick serve` with {export.MODEL} {on_threads(threads)}"
    parts = [title, f"CPU: {cpu_name()}.", *(each.markdown for each in found)]
    return Findings("\n\n".join(parts) + "\n", any(each.has_failed for each in found))
