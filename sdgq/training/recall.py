"""Masked recall: the student is shown a few words of a passage, as a question, and says the whole passage.

A teacher asks about a fact in one or two ways, and people ask in others. These exercises teach the way from any of a
passage's words to the passage, and cost no teacher's tokens.
"""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sdgq.records import Columns
from sdgq.text.cohesion import is_signpost, shares_span
from sdgq.text.commands import without_code_blocks
from sdgq.text.language import Language, detect
from sdgq.text.sentences import sentences
from sdgq.text.words import content

_HEADING = re.compile(r"(?m)^#+ (.*)")
_PROSE = re.compile(r"(?m)^(?![\s#|>]|[-*] |\d+[.)] ).+")
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,3}}|[^\s{_UNSPACED}]+")
_PUNCTUATION = '.,;:()"?!`|*。，、？！'
_LEAST_WORDS, _PHRASE_WORDS, _OPENING_WORDS = 3, 4, 3
_NAMES_A_HEADING, _DRAWS_ON_THE_ONE_BEFORE = 0.4, 0.1


class Passage(NamedTuple):
    text: str
    language: Language
    headings: Sequence[str] = ()
    before: str = ""


def passages(texts: Sequence[str], conversations: Sequence[Columns]) -> list[Passage]:
    """Prose is recalled as it stands. Code, steps and tables are recalled as rows answer them, with their warnings."""
    prose = [passage for text in texts for passage in _prose(text)]
    said = {sentence for passage in prose for sentence in sentences(passage.text, passage.language)}
    answers: dict[str, Passage] = {}
    for row in conversations:
        if evidence := row.get("evidence"):
            answer = next(turn["content"] for turn in row["messages"] if turn["role"] == "assistant")
            if not said.issuperset(sentences(evidence, detect(row.get("context") or evidence))):
                answers.setdefault(evidence, Passage(answer, detect(answer)))
    return prose + list(answers.values())


def _prose(text: str) -> Iterator[Passage]:
    language, headings = detect(text), _HEADING.findall(text := without_code_blocks(text))
    for paragraph in _PROSE.findall(text):
        groups = _groups(paragraph, language)
        for before, group in zip(["", *groups], groups, strict=False):
            is_whole = "`" not in group and not group.endswith(":") and len(content(group, language)) >= _LEAST_WORDS
            if is_whole and not is_signpost(group, language):
                yield Passage(group, language, headings, before)


def _groups(paragraph: str, language: Language) -> list[str]:
    """Its sentences, each with those that would mislead without it."""
    groups: list[list[str]] = []
    for sentence in sentences(paragraph, language):
        if groups and shares_span(sentence, groups[-1], False, language):
            groups[-1].append(sentence)
        else:
            groups.append([sentence])
    return [(" " * language.spaced).join(group) for group in groups]


def cue(passage: Passage, model: str, strays: Sequence[str], rng: random.Random) -> str:
    """It begins and ends as the question `model` does. `strays` stand for the words that an asker brings."""
    language = passage.language
    parts = [_phrase(passage.text, language, rng) for _ in range(rng.randint(2, 3))]
    if passage.before and rng.random() < _DRAWS_ON_THE_ONE_BEFORE:
        parts.append(_phrase(passage.before, language, rng))
    if passage.headings and rng.random() < _NAMES_A_HEADING:
        parts.append(words_of(rng.choice(passage.headings)))
    parts += [[rng.choice(strays)] for _ in range(rng.randint(0, 2))]
    rng.shuffle(parts)
    words = [*_opening(model, language), *dict.fromkeys(word for part in parts for word in part)]
    return (" " * language.spaced).join(words) + model[len(model.rstrip("?？؟")) :]


def words_of(text: str) -> list[str]:
    return [word for found in _WORD.findall(text) if (word := found.strip(_PUNCTUATION))]


def _phrase(text: str, language: Language, rng: random.Random) -> list[str]:
    """A few words in a row, of which one at least carries meaning."""
    words = words_of(text)
    anchor = rng.choice([at for at, word in enumerate(words) if word.lower() not in language.function] or [0])
    length = rng.randint(1, _PHRASE_WORDS)
    start = max(0, anchor - rng.randrange(length))
    return words[start : start + length]


def _opening(question: str, language: Language) -> list[str]:
    """Such as "When did the"."""
    words = words_of(question)[:_OPENING_WORDS]
    end = next((at for at, word in enumerate(words) if at and word.lower() not in language.function), len(words))
    return words[:end]
