import itertools
import json
import math
import zlib
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdgq.errors import InputError
from sdgq.planning.combinations import combinations
from sdgq.teachers.protocol import Reply, TokenLogprob
from tests.support.teachers import Bench, ScriptedTeacher

VARY = "category: {billing: 0.5, bug: 0.3, other: 0.2}\nlanguage: [English, German]\n"
PROMPT = "A {{ category }} ticket in {{ language }}"


class Seeded(ScriptedTeacher):
    """Its script takes the request's seed."""

    async def complete(self, request, on_text=None):
        self.asked.append(request)
        return Reply(text=self.script(request.sampling.seed))


def half_repeats(seed):
    return f"Ticket {seed}" if zlib.crc32(str(seed).encode()) % 2 else ["It is broken.", "it is BROKEN"][seed % 2]


async def varied(bench, script, rows, vary=VARY, prompt=PROMPT, **options):
    bench.submit(prompt=str(bench.write("p.txt", prompt)), vary=str(bench.write("v.yaml", vary)), rows=rows, **options)
    await bench.worker(teacher := Seeded(script)).run()
    return bench.collect(), teacher


async def test_a_teacher_that_repeats_itself_gives_the_exact_mix_and_the_same_rows_again(bench, tmp_path_factory):
    rows, teacher = await varied(bench, half_repeats, 200)
    assert list(rows[0]) == ["category", "language", "output"]
    assert len({row["output"].lower() for row in rows}) == len(rows) == 200
    assert Counter(row["category"] for row in rows) == {"billing": 100, "bug": 60, "other": 40}
    assert Counter(row["language"] for row in rows) == {"English": 100, "German": 100}
    assert len(teacher.asked) < 520 and not bench.summary.warnings
    assert (await varied(Bench(tmp_path_factory.mktemp("again")), half_repeats, 200))[0] == rows


async def test_every_combination_of_one_row_is_filled(bench):
    vary = f"category: {list(range(10))}\nlanguage: {list('abcdef')}"
    rows, _ = await varied(bench, half_repeats, 60, vary)
    assert len({(row["category"], row["language"]) for row in rows}) == 60


async def test_a_model_that_has_run_dry_is_said_to_have(bench):
    rows, teacher = await varied(bench, lambda seed: f"Ticket {seed % 7}", 40)
    assert len(rows) == 7 and len(teacher.asked) < 300
    assert "Only 7 of the 40" in bench.summary.warnings[0] and "has run dry" in bench.summary.warnings[0]


async def test_replies_without_a_word_are_not_all_copies(bench):
    rows, _ = await varied(bench, lambda seed: chr(0x1F600 + seed % 60) * 2, 10)
    assert len(rows) == 10


async def test_a_schemas_fields_are_the_columns(bench):
    schema = {"type": "object", "properties": {"title": {"type": "string"}, "size": {"type": "integer"}}}
    script = lambda seed: json.dumps({"title": "Same", "size": seed % 50})  # noqa: E731
    rows, _ = await varied(bench, script, 20, schema=str(bench.write("s.json", schema)))
    assert list(rows[0]) == ["category", "language", "title", "size"]
    assert len({row["size"] for row in rows}) == 20


@given(st.lists(st.lists(st.integers(1, 50), min_size=1, max_size=6), max_size=4), st.integers(1, 300))
def test_each_value_is_within_one_row_of_its_share(variables, total):
    counts = combinations(variables, total)
    assert counts.total() == total
    for n, weights in enumerate(variables):
        for value, weight in enumerate(weights):
            assert (
                abs(sum(count for key, count in counts.items() if key[n] == value) - total * weight / sum(weights)) < 1
            )


@pytest.mark.parametrize(
    ("variables", "total"),
    [
        ([[1] * 5, [1] * 4, [1] * 4, [1] * 4], 80),
        ([[1] * 3] * 6, 45),
        ([[1] * 2] * 8, 32),
        ([[5, 3, 2], [1] * 7, [9, 1], [1] * 4, [1, 2, 3]], 100),
        ([[1] * 10] * 5, 1000),
    ],
)
def test_every_two_variables_are_about_independent(variables, total):
    rows = list(combinations(variables, total).elements())
    for (m, first), (n, second) in itertools.combinations(enumerate(variables), 2):
        pairs = Counter((row[m], row[n]) for row in rows)
        for (a, one), (b, other) in itertools.product(enumerate(first), enumerate(second)):
            assert abs(pairs[a, b] - total * one / sum(first) * other / sum(second)) < 2


def test_no_combination_comes_twice_while_another_is_missing():
    assert set(combinations([[1] * 4, [1] * 3, [1] * 5], 60).values()) == {1}
    assert set(combinations([[1] * 4, [1] * 3, [1] * 5], 40).values()) == {1}


@pytest.mark.parametrize(
    ("vary", "said"),
    [
        ("category: [a]\nlanguage: {x: -1}", r"v.yaml:2: `language` gives `x` the weight -1"),
        ("category: []\nlanguage: [x]", "v.yaml:1: `category` needs values"),
        ("category: a, b\nlanguage: [x]", "may be one value or several"),
        ("category: [a]", "uses `language`"),
        (VARY + "mood: [sad]", "`mood`, which the prompt never uses"),
        ("- a", "names no variable"),
    ],
)
async def test_a_faulty_file_is_named_with_its_line(bench, vary, said):
    with pytest.raises(InputError, match=said):
        await varied(bench, str, 5, vary)


async def test_a_label_from_a_list_has_the_models_confidence(bench):
    def script(prompt):
        sure = 0.9 if prompt.startswith("1") else 0.6
        top = (("bug", math.log(sure / 2)), ("bill", math.log((1 - sure) / 2)))
        tokens = [("{", -2.0, ()), ('"topic": "', -1.0, ()), ("bug", top[0][1], top), ('", "note": "x"}', -3.0, ())]
        logprobs = tuple(TokenLogprob(token=text, logprob=logprob, top=top) for text, logprob, top in tokens)
        return Reply(text="".join(text for text, *_ in tokens), logprobs=logprobs)

    topics = {"$defs": {"Topic": {"enum": ["billing", "bug"]}}}
    schema = topics | {"type": "object", "properties": {"topic": {"$ref": "#/$defs/Topic"}, "note": {"type": "string"}}}
    bench.numbers(2, schema=str(bench.write("s.json", schema)))
    await bench.worker(ScriptedTeacher(script)).run()
    assert [(row["topic"], row["topic_confidence"]) for row in bench.collect()] == [("bug", 0.6), ("bug", 0.9)]
    assert "note_confidence" not in bench.rows[0]
