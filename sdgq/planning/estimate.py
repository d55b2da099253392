"""What can be known of a job before a model sees it: its parts, and the context that it needs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from sdgq.hashing import digest
from sdgq.pipeline.model import Pipeline
from sdgq.planning.inputs import input_of
from sdgq.planning.rounds import UnitSummary
from sdgq.records import (
    Attempt,
    ChunkInput,
    JobInput,
    Leaf,
    as_chunk,
    estimate_tokens,
)
from sdgq.text.language import detect
from sdgq.text.search import Corpus
from sdgq.text.subjects import with_subjects
from sdgq.text.warnings import with_cautions
from sdgq.text.words import words

_RECURS = 3
_ESTIMATE_MARGIN = 0.8
"""Token counts here are guesses, and one that is too high would keep a job from a worker that can run it."""


def with_parts(units: Sequence[JobInput], leaves: Sequence[Leaf], pipelines: dict[str, Pipeline]) -> list[JobInput]:
    """Each unit as it is stored. A chunk gains what only its whole document shows."""
    leaf_of, stored = {leaf.name: leaf for leaf in leaves}, list[JobInput]()
    distinct = _distinguishing_words([unit for unit in units if isinstance(unit, ChunkInput)])
    for name, own in groupby(units, lambda unit: unit.leaf):
        leaf, chunks = leaf_of[name], []
        source = input_of(pipelines[leaf.kind])
        for unit in own:
            if isinstance(unit, ChunkInput):
                named = unit.model_copy(update={"must_name": distinct.get((unit.source, unit.headings), ())})
                chunks.append(as_chunk(source.with_parts(leaf, named)))
            else:
                stored.append(source.with_parts(leaf, unit))
        stored += with_cautions(list(with_subjects(chunks)))
    return stored


def _distinguishing_words(units: Sequence[ChunkInput]) -> dict[tuple[str, tuple[str, ...]], tuple[str, ...]]:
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


def whole(unit: JobInput) -> tuple[Attempt, ...]:
    """Every part, once."""
    return tuple(Attempt(part, 0, 0) for part in range(unit.parts))


def group_of(unit: JobInput) -> str:
    """A run is not given up until each of these has had a try."""
    return digest(unit.leaf, unit.source)


def summarize(index: int, unit: JobInput, pipeline: Pipeline, questions_per_span: int) -> UnitSummary:
    guess = input_of(pipeline).rows_per_attempt(questions_per_span)
    return UnitSummary(index, unit.leaf, unit.source, unit.parts, guess, unit.case, isinstance(unit, ChunkInput))


def first_need(pipeline: Pipeline, leaf: Leaf, unit: JobInput) -> tuple[str, int]:
    """The model of the job's first stage, and about the least context that its prompts fit in."""
    rows = input_of(pipeline).unit_rows(leaf, unit)
    largest = 0
    for names, tokens in pipeline.prompt_sizes:
        values = max(sum(estimate_tokens(row[n]) for n in names if isinstance(row.get(n), str)) for row in rows)
        largest = max(largest, tokens + values)
    return next(iter(pipeline.models), ""), -(-int(_ESTIMATE_MARGIN * largest) // 256) * 256


def corpus_of(units: Iterable[JobInput]) -> Corpus:
    texts = dict.fromkeys(
        f"{' > '.join(unit.headings)}\n\n{unit.text}" for unit in units if isinstance(unit, ChunkInput) and unit.text
    )
    return Corpus((text, detect(text)) for text in texts)
