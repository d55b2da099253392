"""The ways in which models mark their reasoning: how a prompt turns it off, and how a reply is rid of it."""

import re

_TAGS = {
    "<think>": "</think>",
    "[THINK]": "[/THINK]",
    "<seed:think>": "</seed:think>",
    "<|channel>thought": "<channel|>",
}
_BLOCK = re.compile("|".join(rf"\A\s*{re.escape(a)}.*?({re.escape(b)}|\Z)" for a, b in _TAGS.items()), re.DOTALL)
# gpt-oss reasons and replies in channels, whose marks llama.cpp prints as text.
_CHANNEL, _FINAL = "<|channel|>", "<|channel|>final<|message|>"
_FINAL_CHANNEL = re.compile(r"<\|channel\|>final\b.*?<\|message\|>(.*?)(?:<\|(?:end|return|start)\|>|\Z)", re.DOTALL)


def close_thinking(prompt: str, template: str) -> str:
    """Lead the model past its reasoning, which some templates open whatever they are told."""
    if _FINAL in template and prompt.rstrip().endswith("<|start|>assistant"):
        return prompt.rstrip() + _FINAL
    for opening, closing in _TAGS.items():
        if prompt.rstrip().endswith(opening):
            return f"{prompt}\n{closing}\n\n"
    return prompt


def without_thinking(text: str) -> str:
    if text.lstrip().startswith(_CHANNEL):
        final = _FINAL_CHANNEL.search(text)
        return final[1].strip() if final else ""
    # Where the template opened the block, only its end is in the reply.
    unopened = "</think>" in text and "<think>" not in text
    return (text.partition("</think>")[2] if unopened else _BLOCK.sub("", text)).strip()
