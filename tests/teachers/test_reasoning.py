import pytest

from sdgq.teachers.protocol import Message
from sdgq.teachers.reasoning import without_thinking
from sdgq.teachers.template import render_chat

CHANNELS = (
    "{% for m in messages %}<|start|>{{ m.role }}{% if m.role == 'assistant' %}<|channel|>final<|message|>"
    "{% else %}<|message|>{% endif %}{{ m.content }}<|end|>{% endfor %}<|start|>assistant"
)


def test_a_model_with_channels_is_led_to_the_final_one():
    turns = [Message(role="user", content="Hi")]
    assert render_chat(CHANNELS, turns).endswith("<|start|>assistant<|channel|>final<|message|>")
    assert render_chat(CHANNELS, turns, thinking=True).endswith("<|start|>assistant")


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.", "Yes."),
        ("<|channel|>analysis<|message|>Hm, and", ""),
        ("<|channel>thought\nHm.<channel|>Yes.", "Yes."),
        ("[THINK]Hm.[/THINK] Yes.", "Yes."),
        ("Hm.</think>Yes.", "Yes."),
        ("Write <|channel|> there.", "Write <|channel|> there."),
    ],
)
def test_only_the_reply_is_kept(reply, text):
    assert without_thinking(reply) == text
