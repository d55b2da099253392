"""A taxonomy file's `seed_examples`."""

from sdgq.files.yaml import YamlMapping
from sdgq.producer.documents.read import read_markdown
from sdgq.producer.fields import known_keys, mappings_of, text_of
from sdgq.producer.report import Report
from sdgq.records import Pair, Seed, estimate_tokens
from sdgq.text.blocks import Heading, Paragraph, Skipped, render

MAX_KNOWLEDGE_TOKENS = 1_500
"""For a pair, and again for a context: a knowledge prompt must also hold a chunk."""
MAX_SKILL_TOKENS = 4_000
"""For context, question and answer together."""

_PAIR_KEYS = ("question", "answer")


def read_examples(file: YamlMapping, report: Report) -> list[YamlMapping]:
    keys = ("context", *_PAIR_KEYS, "questions_and_answers", "attribution")
    return [known_keys(example, keys, report) for example in mappings_of(file, "seed_examples", report)]


def knowledge_seeds(examples: list[YamlMapping], report: Report) -> tuple[Seed, ...]:
    """Version 3 has several pairs under a context. Earlier versions have one pair and no context."""
    seeds = []
    for example in examples:
        entries = [example]
        if "questions_and_answers" in example:
            listed = mappings_of(example, "questions_and_answers", report)
            entries = [known_keys(entry, _PAIR_KEYS, report) for entry in listed]
        pairs = [pair for entry in entries if (pair := _pair(entry, "", MAX_KNOWLEDGE_TOKENS, report))]
        context = _prose_context(example, report)
        if pairs:
            seeds.append(Seed(context=context or None, pairs=tuple(dict.fromkeys(pairs))))
    return tuple(dict.fromkeys(seeds))


def skill_seeds(examples: list[YamlMapping], report: Report) -> tuple[Seed, ...]:
    seeds: dict[Seed, int] = {}
    for example in examples:
        context = text_of(example, "context", report)
        if pair := _pair(example, context, MAX_SKILL_TOKENS, report):
            seed = Seed(context=context or None, pairs=(pair,))
            if seed in seeds:
                report.warn(f"this example repeats that of line {seeds[seed]}, so it is left out.", example.line)
            seeds.setdefault(seed, example.line)
    return tuple(seeds)


def _pair(entry: YamlMapping, context: str, max_tokens: int, report: Report) -> Pair | None:
    question, answer = (text_of(entry, key, report, required=True) for key in _PAIR_KEYS)
    if not (question and answer) or not _fits("example", context + question + answer, max_tokens, entry.line, report):
        return None
    return Pair(question=question, answer=answer)


def _prose_context(example: YamlMapping, report: Report) -> str:
    """Cleaned as chunks are, so that the example in a prompt looks like the passage that follows it."""
    context = text_of(example, "context", report)
    with report.catching(example.line_of("context")):
        blocks = (block for block in read_markdown(context).blocks if not isinstance(block, Skipped))
        context = render(Paragraph(block.text) if isinstance(block, Heading) else block for block in blocks)
    return context if _fits("context", context, MAX_KNOWLEDGE_TOKENS, example.line_of("context"), report) else ""


def _fits(what: str, text: str, max_tokens: int, line: int, report: Report) -> bool:
    tokens = estimate_tokens(text)
    if tokens > max_tokens:
        size = f"about {tokens:,} tokens, and the limit is {max_tokens:,}"
        report.warn(f"this {what} is too long for a prompt ({size}), so it is left out. Shorten it.", line)
    return tokens <= max_tokens
