"""Text that stays text in a student's chat template and in a terminal."""

import re
from typing import Any

from sdgq.files.text import map_texts

_ESCAPE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|(?:\x1b\]|\x9d)[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)"  # titles, links and the clipboard
    r"|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]"
)
# The student is not known, so these are the forms of all the common families. Each stops before its last character.
_SPECIAL = re.compile(
    r"<(?:[|｜][^\s<>\[]{1,60}|[\w▁]{1,40}[|｜]"  # ChatML, Llama 3, Phi, Granite, gpt-oss, DeepSeek, Gemma 4
    r"|/?s|</?SYS>|[be]os|[se]op|pad|unk|mask|(?:start|end|begin)_of_\w+|image_soft_token|unused\d+"  # SentencePiece
    r"|/?tool_(?:calls?|response)|/?seed:\w+|extra_id_\d+|SPECIAL_\d+|fim_(?:prefix|middle|suffix|pad))(?=>)"
    r"|\[/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_(?:CALLS|RESULTS|CONTENT)|CALL_ID|ARGS|THINK|IMG(?:_END|_BREAK)?"
    r"|[gs]MASK|\|\w+\|)(?=\])"  # Mistral, GLM, EXAONE
)


def without_escapes(text: str) -> str:
    return _ESCAPE.sub("", text)


def inert(text: str) -> str:
    """Without escape codes, and with a space in each special token: no tokenizer takes `<|im_end| >` for one."""
    return _SPECIAL.sub(r"\g<0> ", without_escapes(text))


def inert_in_a_prompt(text: str) -> str:
    """For a server that reads special tokens in messages. Tools' tags end no turn, and a prompt may ask for them."""
    return _SPECIAL.sub(lambda token: token[0] if token[0].startswith(("<tool_", "</tool_")) else f"{token[0]} ", text)


def all_inert(value: Any) -> Any:
    """Every text in a JSON value. Keys count, since a template prints those of tools and their arguments."""
    return map_texts(value, inert)
