"""Where a paragraph's sentences begin and end."""

from collections.abc import Iterator

from sentencex import get_sentence_boundaries

from sdgq.text.language import Language


def sentence_ranges(text: str, language: Language) -> Iterator[tuple[int, int]]:
    for found in get_sentence_boundaries(language.code, text):
        start, sentence = found["start_index"], text[found["start_index"] : found["end_index"]]
        if sentence.strip():
            yield start + len(sentence) - len(sentence.lstrip()), start + len(sentence.rstrip())


def sentences(text: str, language: Language) -> list[str]:
    return [line[start:end] for line in text.splitlines() for start, end in sentence_ranges(line, language)]
