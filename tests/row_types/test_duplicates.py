import random

import pytest

from sdgq.records import Row
from sdgq.row_types.duplicates import find_repeats

NEST = "They nest in holes in rotten birch trees."
SPAN = {"span_id": "s", "evidence": (0, 9)}


def row(question, answer=NEST, **fields):
    return Row(question=question, answer=answer, **fields)


COPIES = {
    "case and punctuation": (row("Where do chickadees nest?"), row("where do Chickadees nest", "In holes.")),
    "a word added": (
        row("Where do black-capped chickadees build their nests?"),
        row("Where do black capped chickadees usually build their nests?"),
    ),
    "a paraphrase from one span": (
        row("Where do chickadees nest?", **SPAN),
        row("In what kind of place do chickadees nest?", **SPAN),
    ),
    "equal variants": (row("Where do they nest?", **SPAN), row("Where do they nest?", variant=1, **SPAN)),
    "Japanese": (
        row("富士山の高さは何メートルですか？", "富士山の高さは3776メートルです。"),
        row("富士山の高さは何メートルでしょうか。", "富士山の高さは３７７６メートルである。"),
    ),
}
DIFFERENT = {
    "a number": (row("Where did the birds nest in 1990?", **SPAN), row("Where did the birds nest in 1991?", **SPAN)),
    "an ordinal": (
        row("Which is the brightest star in the Phoenix constellation?", **SPAN),
        row("Which is the second brightest star in the Phoenix constellation?", **SPAN),
    ),
    "a negation": (row("Where do wild chickadees nest in spring?"), row("Where don't wild chickadees nest in spring?")),
    "an operator": (row("What is 2 + 2?", "4"), row("What is 2 * 2?", "4")),
    "another subject": (
        row("What is the default value of the timeout option in the HTTP client library?", "30"),
        row("What is the default value of the retries option in the HTTP client library?", "30"),
    ),
    "another answer": (
        row("What do black-capped chickadees eat?", "Insects and caterpillars."),
        row("What do black-capped chickadees eat in winter?", "Seeds and berries."),
    ),
    "variants": (row("Where do chickadees nest?", **SPAN), row("Where do the chickadees nest?", variant=1, **SPAN)),
    "contexts": (row("Summarize this.", context="One text."), row("Summarize this.", context="Another.")),
    "a Japanese ordinal": (
        row("日本で一番高い山は何ですか？", "山です。"),
        row("日本で二番目に高い山は何ですか？", "山です。"),
    ),
    "Hindi vowel signs": (row("दिल क्या है?", "एक अंग"), row("दाल क्या है?", "एक भोजन")),
    "no words": (row("🐦?", "bird"), row("🐟?", "fish")),
}


@pytest.mark.parametrize("case", COPIES)
def test_copies(case):
    assert len(find_repeats(COPIES[case])) == 1


@pytest.mark.parametrize("case", DIFFERENT)
def test_different_rows(case):
    assert find_repeats(DIFFERENT[case]) == {}


def test_keeps_the_best_score_then_the_fuller_answer_then_the_lower_rank():
    rows = [
        row("Where?", NEST + " Both sexes dig.", scores={"supported": 0.6}),
        row("Where?", "Holes.", scores={"supported": 0.9}),
        row("Where?", scores={"supported": 0.9}, rank=5),
        row("Where?", scores={"supported": 0.9}, rank=4),
    ]
    assert find_repeats(iter(rows)) == {0: 3, 1: 3, 2: 3}


def test_the_rows_kept_do_not_depend_on_their_order():
    rng = random.Random(0)
    vocabulary = ["oak", "elm", "ash", "fir", "yew", "pine", "birch", "larch"]
    rows = [row(" ".join(rng.sample(vocabulary, rng.randint(4, 7)))) for _ in range(200)]

    def kept():
        repeats = find_repeats(rows)
        assert not set(repeats) & set(repeats.values())
        return {r.question for position, r in enumerate(rows) if position not in repeats}

    before = kept()
    rng.shuffle(rows)
    assert kept() == before
    assert len(before) < 100


def test_no_rows():
    assert find_repeats([]) == {}
