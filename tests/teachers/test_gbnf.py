"""llguidance reads GBNF too, so it can say whether a grammar takes what its regex takes."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llguidance import LLMatcher, LLTokenizer, grammar_from

from sdgq.teachers.endpoint.gbnf import from_regex

BYTES = LLTokenizer("byte")
PATTERNS = [
    " ?(Yes|No|yes|no)",
    r"Q: [^\n?？]{3,9}[?？]\nA: [^\n]{1,5}(\nQ: .\?){0,2}",
    r'say "a" "b"\\ \[\d+\]|',
    r"^[a-c\-\]]+\s\S(.|\n)*é😀$",
]


def takes(grammar, text):
    matcher = LLMatcher(BYTES, grammar_from("gbnf", grammar), log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


@pytest.mark.parametrize("pattern", PATTERNS)
@settings(max_examples=25)
@given(data=st.data())
def test_a_grammar_takes_what_its_regex_takes(pattern, data):
    alphabet = st.sampled_from([*map(chr, range(32, 127)), *"\n？é😀"])
    text = data.draw(st.from_regex(pattern, fullmatch=True, alphabet=alphabet))
    at = data.draw(st.integers(0, len(text)))
    for one in (text, text[:at] + text[at + 1 :], text[:at] + data.draw(alphabet) + text[at:]):
        assert takes(from_regex(pattern), one) == bool(re.fullmatch(pattern, one))


@pytest.mark.parametrize("pattern", [r"\p{L}+", "(?i)yes", "a(?=b)", "[[:alpha:]]", r"(a)\1"])
def test_what_a_grammar_cannot_say_gives_none(pattern):
    assert from_regex(pattern) is None
