import random
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdgq.errors import InputError
from sdgq.files.tables import open_table
from sdgq.producer.inputs import read_inputs
from tests.support.documents import chunks
from tests.support.office import docx, paragraph, run
from tests.support.pdfs import pdf

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def test_a_folder_of_every_type_needs_no_yaml_and_outlives_bad_files(tmp_path):
    text = "The mill grinds rye on Mondays."
    files = {
        "a.MD": text.encode(),
        "b.txt": text.encode("utf-16"),
        "c.html": f"<nav>Home</nav><p>{text}".encode(),
        "d.docx": docx(paragraph(run(text))),
        "e.pdf": pdf([(72, 500, 12, text)]),
        "f.pdf": pdf([]),
        "g.docx": b"torn",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    inputs = read_inputs([tmp_path])
    assert [(unit.text, unit.page) for unit in inputs.units] == [(text, None)] * 4 + [(text, 1)]
    assert re.search("f.pdf: has no text layer.*g.docx: is damaged", " ".join(map(str, inputs.warnings)))


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("A **big**\n[mill](x).[1] Use `a[1]` \\*", "A big mill. Use `a[1]` *"),
        ("10<sup>8</sup>, 2*3*4, argv[1], {x}", "10^8, 2*3*4, argv[1], {x}"),
        ("<ol start=²><li>Oil<li>Turn</ol>", "1. Oil\n2. Turn"),
        ("水車は\n回る。", "水車は回る。"),
        ("- [Home](a)\n- [Shop](b)\n\nRye.", "Rye."),
        ("In kg\n| Yield |\n|--|\n| a | b |\n| 1 | 2 |", "In kg\n\nYield\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"),
        (
            "<table><tr><th>a<th>b<tr><td rowspan=2>x<td>1<tr><td>2</table>",
            "| a | b |\n| --- | --- |\n| x | 1 |\n| x | 2 |",
        ),
        ("### Step 1: Oil\n\nWell.\n\n### Step 2: Turn", "1. Oil\n\n   Well.\n2. Turn"),
    ],
)
def test_markup_is_reduced_to_canonical_text(markdown, expected):
    assert [unit.text for unit in chunks(markdown)] == [expected]


@pytest.mark.parametrize(
    "wrapped",
    [
        ":::tip\n```sh\noil\n```\n:::",
        "!!! note\n    ```sh\n    oil\n    ```",
        "````{note}\n```sh\noil\n```\n````",
        "{% raw %}\n```sh\noil\n```\n{% endraw %}",
    ],
)
def test_steps_in_directives_stay_one_list_in_one_chunk(wrapped):
    steps = "".join(f"{n}. Do it.\n\n{wrapped}\n\n" for n in range(1, 8))
    (unit,) = chunks(f"---\ntitle: Mill\n---\n{steps}", tokens=30)
    assert unit.headings == ("Mill",)
    assert re.findall(r"(?m)^(\d)\. Do it\.\n\n(?:   .*\n\n)? +```sh\n +oil\n", unit.text) == list("1234567")


def test_a_recurring_heading_is_nested():
    units = chunks("# Plan\n" + "".join(f"## {name}\n## Overview\nText.\n" for name in "ABC"))
    assert [unit.headings for unit in units] == [("Plan", name, "Overview") for name in "ABC"]


def test_a_split_table_repeats_its_caption_and_header():
    units = chunks("In tonnes\n\n| a | b |\n|-|-|\n" + "".join(f"| {n} | x |\n" for n in range(99)), tokens=50)
    assert all(unit.text.startswith("In tonnes\n\n| a | b |\n") and len(unit.text) <= 200 for unit in units)
    assert sum(unit.text.count("| x |") for unit in units) == 99


def test_an_edit_changes_at_most_three_chunks():
    rng = random.Random(1)
    paragraphs = [" ".join(f"w{rng.randrange(999)}" for _ in range(rng.randint(40, 140))) for _ in range(300)]
    before = {unit.text for unit in chunks("\n\n".join(paragraphs))}
    assert len(before) >= 100
    for index in range(0, 300, 30):
        edited = [text + " One more sentence." * (n == index) for n, text in enumerate(paragraphs)]
        assert 1 <= len({unit.text for unit in chunks("\n\n".join(edited))} - before) <= 3


WORDS = st.lists(st.sampled_from(["rye", "Mill.", "水車。", "é,", "x" * 2000]), min_size=1, max_size=30).map(" ".join)
SHAPES = st.sampled_from(["{}", "- {}", "1. {}", "> {}", "```\n{}\n```", "| 0 | 0 |\n|-|-|\n| 0 | {} |", "# 0\n{}"])


@seeded
@given(st.lists(st.tuples(SHAPES, WORDS), max_size=6), st.integers(16, 600))
def test_chunking_loses_no_prose(blocks, tokens):
    text = "\n\n".join(shape.format(words) for shape, words in blocks)
    kept = iter("".join(unit.text for unit in chunks(text, tokens=tokens)))
    assert all(letter in kept for letter in text if letter.isalpha())


SCRAPS = [
    *"\n\n\t\0[]{}\",;|*>'",
    "- ",
    "1. ",
    "```",
    ":::",
    "a: ",
    "&a ",
    "*a",
    "<td>",
    "<table>",
    "<sup>",
    "<![",
    "é",
]


@seeded
@given(st.binary() | st.lists(st.sampled_from(SCRAPS), max_size=40).map(lambda s: "".join(s).encode()))
def test_no_reader_ends_in_a_traceback(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("any")
    for suffix in ("md", "txt", "html", "docx", "pdf", "yaml", "csv", "json", "rtf", "epub", "xlsx", "ipynb", "eml"):
        (path := folder / f"a.{suffix}").write_bytes(data)
        inputs = read_inputs([path])
        assert (inputs.units or inputs.errors) and "crashed" not in str(inputs.errors)
        with suppress(InputError):
            table = open_table(str(path))
            assert all(tuple(row) == table.columns for row in table.rows())
