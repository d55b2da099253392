"""What can be known of a job before a model sees it: its parts, and the context that it needs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from sdgq.hashing import digest
from sdgq.pipeline.model import Pipeline
from sdgq.planning.inputs import input_of
from sdgq.planning.rounds import UnitSummary
from sdgq.records import Attempt, Leaf, Unit, estimate_tokens
from sdgq.text.language import detect
from sdgq.text.search import Corpus
from sdgq.text.subjects import with_subjects
from sdgq.text.warnings import with_cautions
from sdgq.text.words import words

_RECURS = 3
_ESTIMATE_MARGIN = 0.8
"""Token counts here are guesses, and one that is too high would keep a job from a worker that can run it."""


def with_parts(units: Sequence[Unit], leaves: Sequence[Leaf], pipelines: dict[str, Pipeline]) -> list[Unit]:
    leaf_of, distinct = {leaf.name: leaf for leaf in leaves}, _distinguishing_words(units)
    inputs = {leaf.name: input_of(pipelines[leaf.kind]) for leaf in leaves}
    stored = [
        inputs[unit.leaf].with_parts(leaf_of[unit.leaf], unit, distinct.get((unit.source, unit.headings), ()))
        for unit in units
    ]
    return list(with_cautions(list(with_subjects(stored))))


def _distinguishing_words(units: Sequence[Unit]) -> dict[tuple[str, tuple[str, ...]], tuple[str, ...]]:
    """For a heading that recurs under several parents, the words of each parent that the others mostly lack."""
    paths: dict[tuple[str, str], set[tuple[str, ...]]] = defaultdict(set)
    for unit in units:
        if len(unit.headings) > 2:
            paths[unit.source, unit.headings[-1]].add(unit.headings)
    found = {}
    for (source, _), siblings in paths.items():
        counts = Counter(word for path in siblings for word in set(words(path[-2])))
        for path in siblings if len(siblings) >= _RECURS else ():
            rare = [word for word in words(path[-2]) if counts[word] <= len(siblings) / 2]
            found[source, path] = tuple(word for word in rare if word not in detect(path[-2]).function)
    return found


def whole(unit: Unit) -> tuple[Attempt, ...]:
    """Every part, once."""
    return tuple(Attempt(part, 0, 0) for part in range(unit.parts))


def group_of(unit: Unit) -> str:
    """A run is not given up until each of these has had a try."""
    return digest(unit.leaf, unit.source)


def summarize(index: int, unit: Unit, pipeline: Pipeline, questions_per_span: int) -> UnitSummary:
    guess = input_of(pipeline).rows_per_attempt(questions_per_span)
    return UnitSummary(index, unit.leaf, unit.source, unit.parts, guess, unit.case, bool(unit.text))


def first_need(pipeline: Pipeline, leaf: Leaf, unit: Unit) -> tuple[str, int]:
    """The model of the job's first stage, and about the least context that its prompts fit in."""
    rows = input_of(pipeline).unit_rows(leaf, unit)
    largest = 0
    for names, tokens in pipeline.prompt_sizes:
        values = max(sum(estimate_tokens(row[n]) for n in names if isinstance(row.get(n), str)) for row in rows)
        largest = max(largest, tokens + values)
    return next(iter(pipeline.models), ""), -(-int(_ESTIMATE_MARGIN * largest) // 256) * 256


def corpus_of(units: Iterable[Unit]) -> Corpus:
    texts = dict.fromkeys(f"{' > '.join(unit.headings)}\n\n{unit.text}" for unit in units if unit.text)
    return Corpus((text, detect(text)) for text in texts)
