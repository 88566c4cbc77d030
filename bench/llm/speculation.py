"""Times SmolLM2's decoding with guesses against without, on answers that quote and on free text.

Example: python -m bench.llm.speculation
"""

from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import wick
from bench.llm import export
from bench.report import Findings, cpu_name, figure, on_threads, table, times

FILES = ("8da4w", "fp32")
MOST_TOKENS = 160

LETTER = (
    "Dear Ms. Okafor, thank you for your order of March 3. We are sorry to tell you that the oak "
    "table will arrive two weeks late, because the workshop in Leeds had to close after a flood. "
    "The six chairs and the lamp will be delivered on Friday as planned. If you would rather "
    "cancel the order, please call us before the end of the month, and we will return your "
    "deposit in full. We have added a voucher for twenty pounds to your account."
)
CODE = """def total_price(items, tax_rate):
    total = 0
    for item in items:
        if item.quantity <= 0:
            raise ValueError("the quantity must be positive")
        total += item.price * item.quantity
    if total > 100:
        total -= total * 0.05
    return round(total * (1 + tax_rate), 2)
"""
RECORDS = """Name: Alice Moreau, city: Lyon, email: alice.moreau@example.org, joined: 2019-04-12
Name: Bogdan Petrescu, city: Cluj, email: b.petrescu@example.com, joined: 2021-11-03
Name: Chen Wei, city: Chengdu, email: chen.wei88@example.net, joined: 2020-07-29
Name: Dalia Haddad, city: Amman, email: dalia.h@example.org, joined: 2018-01-17
"""


class Task(NamedTuple):
    name: str
    quotes: bool
    request: str
    opening: str = ""  # of the reply, without which so small a model often ignores the request
    temperature: float = 0


TASKS = [
    Task(
        "Edit a letter",
        True,
        f"Replace Okafor with Smith in this letter:\n\n{LETTER}",
        "Dear Ms. Smith,",
    ),
    Task(
        "Edit code",
        True,
        f"Rename the function to order_price:\n\n```python\n{CODE}```",
        "```python\ndef order_price(",
    ),
    Task(
        "Extract records",
        True,
        f"Copy the records of these people as a list:\n\n{RECORDS}",
        "1. Name:",
    ),
    Task("Tell a story", False, "Tell a story about a lighthouse keeper.", temperature=0.8),
    Task("Explain", False, "Why is the sky blue?"),
    Task("Advise", False, "What should I see on a weekend in Rome?", temperature=0.8),
]


def answer_to(llm: wick.LLM, task: Task) -> wick.Answer:
    messages: list[Any] = [{"role": "user", "content": task.request}]
    if task.opening:
        messages.append({"role": "assistant", "content": task.opening})
    answer = llm.chat(messages, max_tokens=MOST_TOKENS, temperature=task.temperature, seed=0)
    answer.read()
    return answer


def measure(path: Path, threads: int, rounds: int) -> list[tuple[wick.Answer, wick.Answer]]:
    """For each task, the fastest answer without guesses and with them, in new conversations."""
    model, tokenizer = wick.load(path, threads=threads), wick.Tokenizer(export.source_folder())
    fastest = []
    for task in TASKS:
        answers = [
            answer_to(wick.LLM(model, tokenizer, threads=threads, speculate=speculate), task)
            for speculate in (False, True) * rounds
        ]
        plain, guessed = (
            max(answers[i::2], key=lambda answer: answer.decode_tokens_per_second) for i in (0, 1)
        )
        fastest.append((plain, guessed))
    return fastest


def compare(threads: int, rounds: int) -> Findings:
    lines, wrong = [["", "Tokens", "Plain", "Speculative", "Guesses right", "Ratio"]], []
    for name in FILES:
        ratios: dict[bool, list[float]] = {True: [], False: []}
        for task, (plain, guessed) in zip(
            TASKS, measure(export.export(name), threads, rounds), strict=True
        ):
            speeds = plain.decode_tokens_per_second, guessed.decode_tokens_per_second
            ratios[task.quotes].append(speeds[1] / speeds[0])
            right = f"{guessed.accepted_tokens} of {guessed.guessed_tokens}"
            cells = [str(len(plain.tokens)), *map(figure, speeds), right]
            lines.append([f"{name}: {task.name}", *cells, times(speeds[1] / speeds[0])])
            if plain.tokens != guessed.tokens:
                wrong.append(f"- {name}: {task.name} has other tokens with guesses.")
        for quotes, label in ((True, "answers that quote"), (False, "free text")):
            mean = times(geometric_mean(ratios[quotes]))
            lines.append([f"**{name}: {label}**", "", "", "", "", f"**{mean}**"])
    parts = [
        f"### Speculative decoding of {export.MODEL} {on_threads(threads)}",
        f"CPU: {cpu_name()}. Speeds are in tokens/s, and means are geometric.",
        table(lines),
    ]
    return Findings("\n\n".join(parts + wrong) + "\n", bool(wrong))


if __name__ == "__main__":
    print(compare(threads=2, rounds=3).markdown, end="")
