"""Times what a schema's mask adds to SmolLM2's time for a token.

A mask leads to other tokens, but each takes the model as long. So an answer under a schema is
compared with a free one of the same length, after the same prompt, both without guesses.

Example: python -m bench.llm.schema_mask
"""

from typing import Any

import wick
from bench.llm import export
from bench.report import Findings, cpu_name, figure, on_threads, table

MOST_TOKENS = 128
TEXT = {"type": "string"}


def record(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


PERSON = record(
    name=TEXT,
    age={"type": "integer", "minimum": 0, "maximum": 130},
    height={"type": "number", "minimum": 0.5, "maximum": 2.5},
    role={"enum": ["author", "editor", "reader"]},
)
CONTACT = record(born=TEXT | {"format": "date"}, email=TEXT | {"format": "email"})
TASKS = {
    "Any object": ("Describe Rome in JSON, with many fields.", {"type": "object"}),
    "Records": ("List five people in JSON.", {"type": "array", "items": PERSON, "minItems": 5}),
    "A long string": ("Tell a story in JSON.", record(story=TEXT | {"minLength": 600})),
    "A pattern": ("Tell a story in JSON.", record(story=TEXT | {"pattern": "^[A-Za-z ,.]{600,}$"})),
    "Formats": ("List five contacts in JSON.", {"type": "array", "items": CONTACT, "minItems": 5}),
}
SAMPLINGS: dict[str, dict[str, Any]] = {
    "greedy": {"temperature": 0},
    "drawn": {"temperature": 0.8, "top_k": 50},
}


def time_token(llm: wick.LLM, request: str, **options: Any) -> tuple[float, int]:
    answer = llm.chat([{"role": "user", "content": request}], seed=0, **options)
    answer.read()
    return 1000 / answer.decode_tokens_per_second, len(answer.tokens)


def compare(threads: int, rounds: int) -> Findings:
    llm = wick.LLM(export.export("8da4w"), export.source_folder(), threads=threads, speculate=False)
    lines = [["", "Tokens", "Free", "With the schema", "Added"]]
    for name, (request, schema) in TASKS.items():
        for label, sampling in SAMPLINGS.items():
            held, free, count = [], [], MOST_TOKENS
            for _ in range(rounds):
                ms, count = time_token(llm, request, schema=schema, max_tokens=count, **sampling)
                held.append(ms)
                ms, _ = time_token(llm, request, ignore_end=True, max_tokens=count, **sampling)
                free.append(ms)
            cells = figure(min(free)), figure(min(held)), f"{min(held) / min(free) - 1:+.0%}"
            lines.append([f"{name}, {label}", str(count), *cells])
    parts = [
        f"### Replies held to a schema, by {export.MODEL} at 8da4w {on_threads(threads)}",
        f"CPU: {cpu_name()}. Times are in ms for a token.",
        table(lines),
    ]
    return Findings("\n\n".join(parts) + "\n", False)


if __name__ == "__main__":
    print(compare(threads=2, rounds=5).markdown, end="")
