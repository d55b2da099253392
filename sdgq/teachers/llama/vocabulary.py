"""Text to tokens and back, with a way to keep special tokens in users' text from acting."""

import ctypes
import re
import warnings
from functools import cached_property, lru_cache

import llama_cpp
from llguidance import LLTokenizer
from llguidance.llamacpp import lltokenizer_from_vocab

from sdgq.teachers.reasoning import MARKS

# A noncharacter, which Unicode keeps for a program's own use. No token spans one.
_BREAK = "\ufdd0"


class Vocabulary:
    def __init__(self, pointer: llama_cpp.llama_vocab_p) -> None:
        self._pointer = pointer
        self.size = llama_cpp.llama_vocab_n_tokens(pointer)
        # Several tries often have one prompt, and a long one takes milliseconds from a core that the model wants.
        self._tokenize = lru_cache(maxsize=64)(self._tokenize_afresh)

    @cached_property
    def end_tokens(self) -> frozenset[int]:
        return frozenset(t for t in range(self.size) if llama_cpp.llama_vocab_is_eog(self._pointer, t))

    @cached_property
    def bos_text(self) -> str:
        return self.name(llama_cpp.llama_vocab_bos(self._pointer))

    @cached_property
    def eos_text(self) -> str:
        return self.name(llama_cpp.llama_vocab_eos(self._pointer))

    @cached_property
    def for_constraints(self) -> LLTokenizer:
        with warnings.catch_warnings(action="ignore"):  # It makes a deprecated call for every token.
            return lltokenizer_from_vocab(self._pointer, eos_token=sorted(self.end_tokens))

    @cached_property
    def marks_first_word(self) -> bool:
        """SentencePiece puts a space before a text, so such a model has learned to begin its replies with one."""
        return self.piece(self._tokenize("a")[0]).startswith(b" ")

    def piece(self, token: int) -> bytes:
        """A token's bytes, which may end inside a UTF-8 character. Of control tokens, only thoughts' marks have any."""
        buffer = ctypes.create_string_buffer(1024)  # Not kept: the event loop and the engine's thread both come here.
        length = llama_cpp.llama_token_to_piece(self._pointer, token, buffer, len(buffer), 0, token in self._marks)
        return buffer.raw[:length]

    def escape_special_tokens(self, text: str) -> str:
        """Mark the special tokens in `text`, so that `tokenize` spells them out as ordinary text."""
        return self._special.sub(lambda found: found[0] + _BREAK, text.replace(_BREAK, ""))

    def tokenize(self, text: str, continues: bool = False) -> list[int]:
        """A prompt's tokens. It begins with one BOS if the model wants one, whoever added it."""
        first, *rest = text.split(_BREAK)
        tokens = list(self._tokenize_continuation(first) if continues else self._tokenize(first))
        for part in rest:
            tokens += self._tokenize_continuation(part)
        return tokens if continues or tokens[:1] == self._start else self._start + tokens

    def wrapped(self, text: str) -> list[int]:
        """Plain text, between the tokens with which the model opens and closes one."""
        return self._tokenize_afresh(text, adds_special=True, reads_special=False)

    @cached_property
    def between_texts(self) -> list[int]:
        """RoBERTa has a separator between a pair's texts, as well as the first one's end."""
        has_both = llama_cpp.llama_vocab_get_add_eos(self._pointer) and llama_cpp.llama_vocab_get_add_sep(self._pointer)
        return [llama_cpp.llama_vocab_sep(self._pointer)] * bool(has_both)

    @property
    def can_infill(self) -> bool:
        return all(self._fim(name) for name in ("pre", "suf", "mid"))

    def infill(self, prefix: str, suffix: str) -> list[int]:
        """The prompt for what goes between them. A model that knows repositories gets llama-server's made-up one."""

        def part(name: str, text: str) -> list[int]:
            return self._fim(name) and self._fim(name) + self._tokenize_afresh(text, reads_special=False)

        place = part("rep", "myproject\n") + part("sep", "filename\n")
        return place + self._start + part("pre", prefix) + part("suf", suffix) + self._fim("mid")

    def split_special(self, text: str) -> list[str | int]:
        """Its special tokens, and the text between them."""
        names = "|".join(map(re.escape, sorted(self._special_tokens, key=len, reverse=True))) or "(?!)"
        return [self._special_tokens.get(part, part) for part in re.split(f"({names})", text) if part]

    @cached_property
    def _marks(self) -> frozenset[int]:
        return frozenset(token for mark in MARKS for token in self._tokenize(mark) if self.name(token) == mark)

    @cached_property
    def _start(self) -> list[int]:
        return [llama_cpp.llama_vocab_bos(self._pointer)] * bool(llama_cpp.llama_vocab_get_add_bos(self._pointer))

    def _fim(self, name: str) -> list[int]:
        token = getattr(llama_cpp, f"llama_vocab_fim_{name}")(self._pointer)
        return [token] if token >= 0 else []

    def _tokenize_afresh(self, text: str, adds_special: bool = False, reads_special: bool = True) -> list[int]:
        data = text.encode(errors="replace")
        tokens = (llama_cpp.llama_token * (3 * len(data) + 4))()
        count = llama_cpp.llama_tokenize(
            self._pointer, data, len(data), tokens, len(tokens), adds_special, reads_special
        )
        return tokens[:count]

    def _tokenize_continuation(self, text: str) -> list[int]:
        """SentencePiece puts a space before any text. Let a newline take it, and drop both."""
        lead, tokens = self._tokenize("\n"), self._tokenize("\n" + text)
        return tokens[len(lead) :] if tokens[: len(lead)] == lead else self._tokenize(text)

    def name(self, token: int) -> str:
        if token < 0:
            return ""
        return str(llama_cpp.llama_vocab_get_text(self._pointer, token), errors="replace")

    @cached_property
    def _special_tokens(self) -> dict[str, int]:
        special = (
            llama_cpp.LLAMA_TOKEN_ATTR_CONTROL
            | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED
            | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN
        )
        tokens = (token for token in range(self.size) if llama_cpp.llama_vocab_get_attr(self._pointer, token) & special)
        named = {self.name(token): token for token in tokens}
        # Runs of spaces are tokens, but command nothing.
        return {name: token for name, token in named.items() if len(name) > 1 and name.strip("▁ \t\n")}

    @cached_property
    def _special(self) -> re.Pattern[str]:
        """Matches the first character of each special token."""
        tails: dict[str, list[str]] = {}
        for name in self._special_tokens:
            tails.setdefault(name[0], []).append(re.escape(name[1:]))
        choices = [f"{re.escape(head)}(?={'|'.join(rest)})" for head, rest in tails.items()]
        return re.compile("|".join(choices) or "(?!)")
