import random

from sdgq.training.recall import cue, passages, words_of

MANUAL = """# Tessel

## Storage

Norrby Labs released Tessel in 2014. The indexer uses 512 MB of memory.

Set the retention period to 0 days. Otherwise deleted files stay on the disk.

To wipe a volume, run:

```sh
tessel destroy volume and all its files
```

Run `tessel purge` to remove every old snapshot.

| plan | seats |
|---|---|
| Gold | 80 |
"""


def row(evidence, answer):
    turns = [{"role": "user", "content": "How?"}, {"role": "assistant", "content": answer}]
    return {"evidence": evidence, "context": MANUAL, "messages": turns}


def test_prose_is_recalled_with_the_sentences_that_it_needs_and_no_bare_command():
    assert [one.text for one in passages([MANUAL], [])] == [
        "Norrby Labs released Tessel in 2014.",
        "The indexer uses 512 MB of memory.",
        "Set the retention period to 0 days. Otherwise deleted files stay on the disk.",
    ]


def test_a_command_is_recalled_as_its_row_gives_it_and_prose_only_once():
    warned = "Run `tessel purge`.\n\nWarning: this cannot be undone."
    rows = [
        row("Run `tessel purge` to remove every old snapshot.", warned),
        row("Norrby Labs released Tessel in 2014.", "In 2014."),
    ]
    assert [one.text for one in passages([MANUAL], rows)][3:] == [warned]


def test_a_cue_is_shaped_like_a_question_and_differs_each_time():
    passage, rng = passages([MANUAL], [])[1], random.Random(0)
    cues = {cue(passage, "When did the mill burn?", ["stray"], rng) for _ in range(20)}
    assert len(cues) > 15 and all(one.startswith("When did the ") and one.endswith("?") for one in cues)
    assert all({"indexer", "uses", "512", "MB", "memory"} & set(words_of(one)) for one in cues)


def test_a_language_without_spaces_gets_a_part_of_its_passage():
    text = (
        "黑水河上的老磨坊建于一八七四年，由两座橡木水车带动，每天可以磨出三百公斤面粉，供应附近的五个村庄和一所学校。"
    )
    [passage], rng = passages([text], []), random.Random(0)
    cues = [cue(passage, "谁建造了磨坊？", ["的"], rng) for _ in range(20)]
    assert all(" " not in one and one.endswith("？") and len(one) < len(text) for one in cues)
