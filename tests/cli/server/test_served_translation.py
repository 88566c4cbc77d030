"""An encoder-decoder model behind /v1/completions."""

from bench.speech.export import export_example
from serving import Server, refusal


def test_t5_completes_and_does_not_chat():
    with Server(export_example("translate", "google-t5/t5-small"), "--parallel", 1) as server:
        prompts = ["German: The house is wonderful.", "French: Hello"]
        reply = server.complete([f"translate English to {prompt}" for prompt in prompts])
        assert [choice.text for choice in reply.choices] == ["Das Haus ist wunderbar.", "Bonjour"]
        assert "cannot chat" in refusal(server.chat, "Hi")["message"]
        assert refusal(server.complete, "a " * 9000)["code"] == "context_length_exceeded"
