"""A constraint as a matcher over one model's tokens."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

from llguidance import LLMatcher, LLTokenizer, grammar_from

from sdgq.teachers.llama.vocabulary import Vocabulary
from sdgq.teachers.protocol import BadRequest, Constraint

# Fixed spacing makes keys and punctuation forced, and leaves no room for a loop of whitespace.
# Lenient, it passes over the keywords that it cannot enforce. The reply is checked against those afterwards.
JSON_STYLE: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}


class Grammar(NamedTuple):
    start: LLMatcher
    """To be copied: most requests of a stage have the same constraint."""
    adds_space: bool
    """It allows a first space that the constraint does not, and that is no part of the reply."""


@lru_cache(maxsize=16)
def compile_grammar(constraint: Constraint, vocabulary: Vocabulary, leads_with_space: bool) -> Grammar:
    """`leads_with_space` is for a model that would begin its reply with one, and writes worse if it may not."""
    tokenizer = vocabulary.for_constraints
    try:
        source = _source(constraint)
        start = LLMatcher(tokenizer, source, log_level=0)
    except Exception as error:  # The GBNF reader raises plain exceptions.
        raise BadRequest(f"The {constraint.kind} constraint is not valid: {error}") from error
    if start.is_error():
        raise BadRequest(f"The {constraint.kind} constraint is not valid: {start.get_error()}")
    adds_space = leads_with_space and not start.validate_tokens(tokenizer.greedy_tokenize(" "))
    forces = _can_spell(tokenizer, source)
    if adds_space or not forces:
        start = LLMatcher(tokenizer, _wrapped(source, adds_space, forces), log_level=0)
    return Grammar(start, adds_space)


def _source(constraint: Constraint) -> str:
    """Lark, or a list of one grammar in JSON."""
    if constraint.kind == "json":
        return LLMatcher.grammar_from_json_schema(json.loads(constraint.source), overrides=JSON_STYLE)
    return grammar_from(constraint.kind, constraint.source)


def _can_spell(tokenizer: LLTokenizer, text: str) -> bool:
    """Forced text goes through the tokenizer, which may read "▁" as a space, or "<think>" as a special token."""
    tokens = tokenizer.tokenize_str(text)
    return tokenizer.decode_str(tokens) == text and not any(map(tokenizer.is_special_token, tokens))


def _wrapped(source: str, adds_space: bool, forces: bool) -> str:
    own = json.loads(source)["grammars"][0] if source.startswith("{") else {"lark_grammar": source}
    space = '" "? ' * adds_space
    outer = f"%llguidance {json.dumps({'no_forcing': not forces})}\nstart: {space}@reply"
    return json.dumps({"grammars": [{"lark_grammar": outer}, own | {"name": "reply"}]})
