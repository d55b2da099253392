"""Ollama's Modelfile. Its template is Go's, made of the text that the Jinja template puts around each turn."""

import re
from collections.abc import Sequence

from sdgq.training.chat_format import ChatFormat

_MAY_BE_SYNTAX = re.compile(r'[{"](?=[{"]|\Z)|[^ -~\n]')
_SAMPLING = {"temperature": 0, "repeat_penalty": 1, "num_predict": 1024}
"""A penalty would steer a reply from its question's names and numbers. Without one, a small model may loop."""


def modelfile(model: str, chat: ChatFormat, stops: Sequence[str], adds_bos: bool, system_prompt: str | None) -> str:
    """With `adds_bos`, Ollama begins each prompt with that token, so the template must not."""
    opening, ending = chat.around("user", system_prompt=system_prompt)
    before_system, after_system, _ = chat.around("system", "user")
    _, before_reply, after_reply, _ = chat.around("user", "assistant", "user")
    added = chat.bos if adds_bos else ""
    template = (
        f"{{{{ if .System }}}}{_text(before_system.removeprefix(added))}{{{{ .System }}}}{_text(after_system)}"
        f"{{{{ else }}}}{_text(opening.removeprefix(added))}{{{{ end }}}}"
        '{{ $replied := false }}{{ range .Messages }}{{ if eq .Role "user" }}'
        f"{{{{ if $replied }}}}{_text(after_reply)}{{{{ end }}}}"
        '{{ .Content }}{{ $replied = false }}{{ else if eq .Role "assistant" }}'
        f"{_text(before_reply)}"
        "{{ .Content }}{{ $replied = true }}{{ end }}{{ end }}"
        f"{{{{ if not $replied }}}}{_text(ending)}{{{{ end }}}}"
    )
    lines = [f"FROM ./{model}", f'TEMPLATE """{template}"""']
    # The template has the system prompt too, so nothing is lost where SYSTEM would not give it exactly.
    if system_prompt and _can_quote(system_prompt) and before_system + system_prompt + after_system == opening:
        lines.append(f'SYSTEM """{system_prompt}"""')
    lines += [f'PARAMETER stop "{stop}"' for stop in stops if _can_quote(stop)]
    return "\n".join([*lines, *(f"PARAMETER {name} {value}" for name, value in _SAMPLING.items()), ""])


def _can_quote(text: str) -> bool:
    """A Modelfile has no escapes, and Ollama drops the characters that do not print."""
    return '"""' not in text and re.sub("[\n\t]", "", text).isprintable()


def _text(text: str) -> str:
    """Go's template for this very text."""

    def escaped(found: re.Match[str]) -> str:
        is_safe = found[0].isprintable() and not found[0].isascii()
        return found[0] if is_safe else f'{{{{ "\\U{ord(found[0]):08x}" }}}}'

    return _MAY_BE_SYNTAX.sub(escaped, text)
