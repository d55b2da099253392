"""The prompts that a student is trained on, in a form that makes llama.cpp write the same."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from sdgq.teachers.protocol import BadRequest, Message
from sdgq.teachers.template import render_chat

_MARK = "SDGQ-PROBE"
_DATE = re.compile(r"""strftime_now\(\s*("[^"]*"|'[^']*')\s*\)""")
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r"})


@dataclass(frozen=True)
class ChatFormat:
    template: str
    bos: str
    eos: str

    def render(self, *turns: Message, thinking: bool = False) -> str:
        return render_chat(self.template, turns, bos=self.bos, eos=self.eos, thinking=thinking)

    def around(self, *roles: str, system_prompt: str | None = None) -> list[str]:
        """What a prompt has before, between and after the texts of turns with these roles."""
        system = [Message(role="system", content=system_prompt)] if system_prompt else []
        turns = [Message(role=role, content=_MARK) for role in roles]
        if len(pieces := self.render(*system, *turns).split(_MARK)) != len(roles) + 1:
            raise BadRequest("The chat template does not write each message once.")
        return pieces

    def stop(self, special_tokens: Iterable[str]) -> str:
        """The one that ends a reply."""
        after_reply = self.around("user", "assistant", "user")[2].lstrip()
        if ends := [token for token in special_tokens if after_reply.startswith(token)]:
            return max(ends, key=len)
        raise BadRequest("Its chat template ends a reply with no special token, so the student would not learn to stop")

    def pinned(self, system_prompt: str | None) -> str:
        """The template with training's choices built in. llama.cpp and Ollama would think, and give today's date."""
        source = _DATE.sub(
            lambda call: _literal(replace(self, template=f"{{{{ {call[0]} }}}}").render()), self.template
        )
        source = source.replace("date_string", "trained_date")  # llama.cpp sets Llama 3's variable to today.
        # The GGUF's own end of text is the end of a turn, which may be another token.
        settings = {"enable_thinking": "false", "eos_token": _literal(self.eos)}
        lines = [f"{{% set {name} = {value} %}}\n" for name, value in settings.items() if name in source]
        pinned = replace(self, template="".join(lines) + source)._with_thoughts_closed()
        return (pinned._with_default_system(system_prompt) if system_prompt else pinned).template

    def _with_thoughts_closed(self) -> "ChatFormat":
        """Some templates open a thought whatever they are told."""
        question = Message(role="user", content=_MARK)
        if not (closing := self.render(question).removeprefix(self.render(question, thinking=True))):
            return self
        ending = f"{{% if add_generation_prompt %}}{{{{ {_literal(closing)} }}}}{{% endif %}}"
        return replace(self, template=self.template.removesuffix("\n") + ending)

    def _with_default_system(self, prompt: str) -> "ChatFormat":
        """Unchanged if the template takes no system turn."""
        turn = f'{{"role": "system", "content": {_literal(prompt)}}}'
        line = f'{{% if messages[0]["role"] != "system" %}}{{% set messages = [{turn}] + messages %}}{{% endif %}}\n'
        changed = replace(self, template=line + self.template)
        with suppress(BadRequest):
            if changed.around("user") == self.around("user", system_prompt=prompt):
                return changed
        return self


def _literal(text: str) -> str:
    """JSON will not do: llama.cpp's Jinja knows no escape by number."""
    return f'"{text.translate(_ESCAPES)}"'
