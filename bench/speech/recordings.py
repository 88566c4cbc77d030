"""Speech from espeak-ng, and what transformers makes of it."""

import difflib
import functools
import random
import re
import subprocess
import tempfile
from typing import Any

import numpy as np
import scipy.signal
from numpy.typing import NDArray
from scipy.io import wavfile

RATE = 16000
Samples = NDArray[np.float32]

SENTENCES = [
    "The train to the coast leaves at seven in the morning, so please do not be late.",
    "My sister keeps three goats and a very old horse on a farm near the river.",
    "We will need more paper, two boxes of pencils, and a new lamp for the office.",
    "It rained for most of the week, but on Sunday the sun came out again.",
    "Could you tell me where the nearest hospital is?",
    "The children built a small house out of sticks and leaves behind the school.",
    "Nobody knew the answer, and the teacher had to explain the problem a second time.",
    "After dinner we walked down to the harbor and watched the boats come in.",
    "Turn left at the church, and then follow the road until you see a red door.",
    "The company has decided to open another factory in the north of the country.",
    "She plays the piano every evening, although she has never had a lesson.",
    "I would like a cup of coffee and a piece of that chocolate cake.",
    "Most of the people in the village work in the forest during the winter.",
    "The doctor told him to drink more water and to go to bed before midnight.",
    "There is a long line in front of the museum, so we should come back tomorrow.",
    "Our team lost the first game, but we won the next four without any trouble.",
    "Please remember to close the windows when you leave the building.",
    "He found an old letter from his grandfather at the bottom of the drawer.",
    "The price of bread has gone up twice since the beginning of the year.",
    "Thank you for listening, and I hope to see all of you again next month.",
]


def speak(text: str, voice: str = "en-us", words_a_minute: int = 150) -> Samples:
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        command = ["espeak-ng", "-w", file.name, "-v", voice, "-s", str(words_a_minute), text]
        subprocess.run(command, check=True)
        rate, samples = wavfile.read(file.name)
    return np.asarray(scipy.signal.resample_poly(samples / 2**15, RATE, rate), np.float32)


def pause(seconds: float) -> Samples:
    return np.zeros(round(seconds * RATE), np.float32)


def talk(seconds: float, seed: int = 0) -> Samples:
    """Sentences at changing speeds and with short pauses, until that time has passed."""
    chance, parts = random.Random(seed), list[Samples]()
    while sum(map(len, parts)) < seconds * RATE:
        if len(parts) % len(SENTENCES) == 0:
            order = iter(chance.sample(SENTENCES, len(SENTENCES)))
        spoken = speak(next(order), words_a_minute=chance.randrange(135, 165))
        parts.append(np.concatenate([spoken, pause(chance.uniform(0.1, 0.8))]))
    return np.concatenate(parts)


class Oracle:
    """transformers' greedy decoding, which is sequential beyond 30 seconds."""

    def __init__(self, model: Any, dtype: str = "float32") -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.processor = transformers.WhisperProcessor.from_pretrained(model)
        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(
            model, dtype=dtype
        )

    def generate(self, samples: Samples, prompt: str | None = None, **options: Any) -> Any:
        whole = {"truncation": False, "padding": "longest"} if len(samples) > 30 * RATE else {}
        extract = functools.partial(self.processor, sampling_rate=RATE, return_tensors="pt")
        features = extract(samples, **whole).input_features.to(self.model.dtype)
        if prompt:
            options["prompt_ids"] = self.processor.get_prompt_ids(prompt, return_tensors="pt")
        return self.model.generate(features, **options)

    def text(self, samples: Samples, **options: Any) -> str:
        tokens = self.generate(samples, **options)[0]
        return str(self.processor.decode(tokens, skip_special_tokens=True)).strip()


def word_error(text: str, expected: str) -> float:
    """The share of words that differ, apart from case and punctuation."""
    ours, theirs = (re.findall(r"[\w']+", each.lower()) for each in (text, expected))
    edits = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    wrong = sum(max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal")
    return wrong / max(len(theirs), 1)
