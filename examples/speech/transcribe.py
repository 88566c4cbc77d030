"""Prints each phrase of a recording as it is found.

Example: python transcribe.py whisper/model.pte talk.wav
"""

import sys

import wick


def show(phrase: wick.Segment) -> None:
    print(f"[{phrase.start:.2f} to {phrase.end:.2f}]{phrase.text}", flush=True)


model, audio = sys.argv[1:]
wick.Transcriber(model).transcribe(audio, timestamps=True, on_segment=show)
