"""Pictures and recordings in a served chat. The library's own tests compare those with eager."""

import base64
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile

import multimodal_models
import wick
from serving import Server, refusal, says


def picture(seed):
    pixels = np.random.default_rng(seed).integers(256, size=(4, 4, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    url = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    return {"type": "image_url", "image_url": {"url": url, "detail": "auto"}}


def recording(seed):
    wavfile.write(file := io.BytesIO(), 16000, np.sin(np.arange(8000, dtype="f") * (seed + 1) / 9))
    data = base64.b64encode(file.getvalue()).decode()
    return {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}


@pytest.mark.parametrize(
    ("name", "part", "other"), [("llava", picture, recording), ("voxtral", recording, picture)]
)
def test_each_client_is_answered_about_its_own(name, part, other):
    """The prompts have the same tokens, and a common text long enough to be cached."""
    path = multimodal_models.model_path(name)
    chats = [says([part(seed), {"type": "text", "text": "What is it? " * 12}]) for seed in range(4)]
    flags = ["--chat-format", "chatml"] * (name == "voxtral")

    def alone(chat):
        llm = wick.LLM(path, threads=1, chat_format="chatml" if flags else None)
        answer = llm.chat(chat, max_tokens=3, logprobs=0)
        answer.read()
        return [entry.logprob for entry in answer.logprobs]

    def served(chat):
        reply = server.chat(chat, max_tokens=3, logprobs=True)
        return [entry.logprob for entry in reply.choices[0].logprobs.content]

    wanted = np.array([alone(chat) for chat in chats])
    assert np.abs(np.diff(wanted, axis=0)).max(1).min() > 1e-4
    with Server(path, "--threads", 2, "--parallel", 2, *flags) as server:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(served, chats * 4))
        np.testing.assert_allclose(found, np.tile(wanted, (4, 1)), atol=1e-5, rtol=0)
        assert "not supported" in refusal(server.chat, says([other(0)]))["message"]


def test_a_completion_cannot_name_an_earlier_picture():
    with Server(multimodal_models.model_path("llava"), "--parallel", 1) as server:
        server.chat(says([picture(0)]), max_tokens=1)
        error = refusal(server.complete, "USER: <image>", extra_body={"control_tokens": True})
        assert "stands for an image" in error["message"]
