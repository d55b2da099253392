"""Text to tokens and back, with a way to keep special tokens in users' text from acting."""

import ctypes
import re
import warnings
from functools import cached_property, lru_cache

import llama_cpp
from llguidance import LLTokenizer
from llguidance.llamacpp import lltokenizer_from_vocab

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
        return self._name(llama_cpp.llama_vocab_bos(self._pointer))

    @cached_property
    def eos_text(self) -> str:
        return self._name(llama_cpp.llama_vocab_eos(self._pointer))

    @cached_property
    def for_constraints(self) -> LLTokenizer:
        with warnings.catch_warnings(action="ignore"):  # It makes a deprecated call for every token.
            return lltokenizer_from_vocab(self._pointer, eos_token=sorted(self.end_tokens))

    def piece(self, token: int) -> bytes:
        """A token's bytes, which may end inside a UTF-8 character. Control tokens have none."""
        buffer = ctypes.create_string_buffer(1024)  # Not kept: the event loop and the engine's thread both come here.
        length = llama_cpp.llama_token_to_piece(self._pointer, token, buffer, len(buffer), 0, False)
        return buffer.raw[:length]

    def defuse(self, text: str) -> str:
        """Mark the special tokens in `text`, so that `tokenize` spells them out as ordinary text."""
        return self._special.sub(lambda found: found[0] + _BREAK, text.replace(_BREAK, ""))

    def tokenize(self, text: str) -> list[int]:
        """A prompt's tokens. It begins with one BOS if the model wants one, whoever added it."""
        first, *rest = text.split(_BREAK)
        tokens = list(self._tokenize(first))
        for part in rest:
            tokens += self._tokenize_continuation(part)
        bos = llama_cpp.llama_vocab_bos(self._pointer)
        if llama_cpp.llama_vocab_get_add_bos(self._pointer) and tokens[:1] != [bos]:
            tokens.insert(0, bos)
        return tokens

    def _tokenize_afresh(self, text: str) -> list[int]:
        data = text.encode(errors="replace")
        tokens = (llama_cpp.llama_token * (3 * len(data) + 4))()
        count = llama_cpp.llama_tokenize(self._pointer, data, len(data), tokens, len(tokens), False, True)
        return tokens[:count]

    def _tokenize_continuation(self, text: str) -> list[int]:
        """SentencePiece puts a space before any text. Let a newline take it, and drop both."""
        lead, tokens = self._tokenize("\n"), self._tokenize("\n" + text)
        return tokens[len(lead) :] if tokens[: len(lead)] == lead else self._tokenize(text)

    def _name(self, token: int) -> str:
        if token < 0:
            return ""
        return str(llama_cpp.llama_vocab_get_text(self._pointer, token), errors="replace")

    @cached_property
    def _special(self) -> re.Pattern[str]:
        """Matches the first character of each special token."""
        special = (
            llama_cpp.LLAMA_TOKEN_ATTR_CONTROL
            | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED
            | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN
        )
        tails: dict[str, list[str]] = {}
        for token in range(self.size):
            if llama_cpp.llama_vocab_get_attr(self._pointer, token) & special:
                name = self._name(token)
                if len(name) > 1 and name.strip("▁ \t\n"):  # Runs of spaces are tokens, but command nothing.
                    tails.setdefault(name[0], []).append(re.escape(name[1:]))
        choices = [f"{re.escape(head)}(?={'|'.join(rest)})" for head, rest in tails.items()]
        return re.compile("|".join(choices) or "(?!)")
