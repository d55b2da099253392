"""The ways in which models mark their reasoning: how a prompt turns it off, and how a reply is rid of it."""

import re

_TAGS = {
    "<think>": "</think>",
    "[THINK]": "[/THINK]",
    "<seed:think>": "</seed:think>",
    "<|channel>thought": "<channel|>",
}
MARKS = (*_TAGS, *_TAGS.values(), "<|channel>")
"""A reply must show these, though a model has them as control tokens."""
_SENTENCE_GOES_ON = re.compile(r" [a-z]+ |[.,;:)](\s|\Z)")
_ENDS_A_THOUGHT = re.compile(r"(\A|[\n\w.!?)\]}$*。！？]|[.!?。！？][\"”']? *)\Z")
# gpt-oss reasons and replies in channels, whose marks llama.cpp prints as text.
_CHANNEL, _FINAL = "<|channel|>", "<|channel|>final<|message|>"
_THOUGHT_CHANNEL, _FINAL_CHANNEL = (
    re.compile(rf"<\|channel\|>{name}\b.*?<\|message\|>(.*?)(?:<\|(?:end|return|start)\|>|\Z)", re.DOTALL)
    for name in ("analysis", "final")
)


def close_thinking(prompt: str, template: str) -> str:
    """Lead the model past its reasoning, which some templates open whatever they are told."""
    if _FINAL in template and prompt.rstrip().endswith("<|start|>assistant"):
        return prompt.rstrip() + _FINAL
    for opening, closing in _TAGS.items():
        if prompt.rstrip().endswith(opening):
            return f"{prompt}\n{closing}\n\n"
    return prompt


def without_thinking(text: str) -> str:
    return split_thoughts(text)[1]


def split_thoughts(text: str) -> tuple[str, str]:
    """What the model thought first, and its reply. A tag that the reply only speaks of is part of it."""
    text = text.strip()
    if text.startswith(_CHANNEL):
        thoughts, final = _THOUGHT_CHANNEL.search(text), _FINAL_CHANNEL.search(text)
        return thoughts[1].strip() if thoughts else "", final[1].strip() if final else ""
    for opening, closing in _TAGS.items():
        before, closed, after = text.partition(closing)
        if text.startswith(opening):
            before = before.removeprefix(opening)
            is_thought = not (_SENTENCE_GOES_ON.match(before) and (not closed or _SENTENCE_GOES_ON.match(after)))
        else:  # Where the template opened the block, only its end is in the reply.
            is_thought = bool(closed) and opening not in before and _stands_apart(before, after)
        if is_thought:
            return before.strip(), after.strip()
    return "", text


def _stands_apart(before: str, after: str) -> bool:
    """Whether a tag between these is in no sentence, quotation or code."""
    line = before.rpartition("\n")[2]
    is_quoted = before.count("```") % 2 or line.count("`") % 2 or line.count('"') % 2
    return bool(_ENDS_A_THOUGHT.search(before[-8:])) and not (is_quoted or _SENTENCE_GOES_ON.match(after))
