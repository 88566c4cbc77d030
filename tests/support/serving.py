"""`wick serve` with the official client, and requests for the parrot of toy_models."""

import openai
import pytest

import toy_models
from bench.server import process

# After a user's message come 13 tokens, so the parrot says its last 19 again and ends its turn.
ECHOED = toy_models.LAG - 13


class Server(process.Server):
    def __init__(self, model, *flags, key=""):
        super().__init__(model, "--threads", 1, *flags, key=key)
        self.client = openai.OpenAI(
            base_url=self.url,
            api_key=key or "unused",
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=False),  # never through a proxy
        )

    def __exit__(self, *details):
        self.client.close()
        super().__exit__(*details)

    def chat(self, messages, **options):
        messages = says(messages) if isinstance(messages, str) else messages
        return self.client.chat.completions.create(model="model", messages=messages, **options)

    def complete(self, prompt, **options):
        return self.client.completions.create(model="model", prompt=prompt, **options)


def says(text):
    return [{"role": "user", "content": text}]


def echoed(text):
    """A message that the parrot answers with exactly itself."""
    return text + "." * (ECHOED - len(text.encode()))


ENDLESS = {"messages": says(echoed("~"))}


def refusal(call, *words, status=400, **options):
    """The error's object, which must have OpenAI's shape."""
    with pytest.raises(openai.APIStatusError) as caught:
        call(*words, **options)
    assert caught.value.status_code == status, caught.value.body
    assert caught.value.body.keys() == {"message", "type", "param", "code"}
    return caught.value.body


def error_of(reply, status):
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/json"), reply.body
    error = reply.json()["error"]
    assert error.keys() == {"message", "type", "param", "code"}
    return error
