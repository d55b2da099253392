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
        (
            "So it is so\n</think>\n\nOpen with <think>, and close with </think>.",
            "Open with <think>, and close with </think>.",
        ),
        ("It is 18. </think>\n18", "18"),
        ("Hm.[/THINK]Yes.", "Yes."),
        ("<think> let me see </think> Yes", "Yes"),
        ("<think>Hm.</think>Use the tag </think> to close it", "Use the tag </think> to close it"),
    ],
)
def test_only_the_reply_is_kept(reply, text):
    assert without_thinking(reply) == text


@pytest.mark.parametrize(
    "reply",
    [
        "Use the tag </think> to close it",
        "Q: Which tag closes it?\nA: </think>\nQ: And then?\nA: The reply.",
        "Close it with `</think>`.",
        "It has one. </think> closes the block.",
        "It ends so:\n```\nHm.\n</think>\n```",
        '{"template": "Hm.</think>Yes"}',
        "</think> is the closing tag.",
        "<think> and </think> enclose the thoughts.",
        "[THINK] opens a thought.",
        "用 </think> 结束",
    ],
)
def test_a_reply_that_speaks_of_a_tag_is_whole(reply):
    assert without_thinking(reply) == reply
