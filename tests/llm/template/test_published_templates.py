"""Every chat template of the trl package renders as in Jinja."""

import pytest
from renderers import assert_same, stretches, wick

import conversations
from published_files import packaged

TEMPLATES = {
    each.name: each.read_text(encoding="utf-8")
    for each in packaged("trl/chat_templates/").iterdir()
    if each.name.endswith(".jinja")
}


def test_the_package_has_its_templates() -> None:
    assert len(TEMPLATES) >= 100


@pytest.mark.parametrize("name", sorted(TEMPLATES))
def test_a_template_gives_jinjas_text_and_keeps_the_users_apart(name: str) -> None:
    rendered = [each for each in conversations.variables() if assert_same(TEMPLATES[name], each)]
    assert rendered
    for variables in rendered:
        assert "§" not in "".join(stretches(TEMPLATES[name], {}, variables)[::2])


def test_a_template_that_is_quadratic_in_the_messages_takes_thousands() -> None:
    messages = [conversations.ASK, conversations.ANSWER] * 2500
    assert wick(TEMPLATES["gemma4.jinja"], messages=messages).count(conversations.MARK) == 5000
