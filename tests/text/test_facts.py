import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdgq.text.facts import find_facts
from sdgq.text.language import detect, language
from sdgq.text.words import words


@pytest.mark.parametrize(
    "parts",
    [
        ["Owls hunt by day"],
        ["The cache keeps built wheels, to make later installs much quicker"],
        ["If the heavy lid stays open, the small scale keeps beeping loudly"],
        ["The small scale keeps beeping loudly unless the heavy lid stays shut"],
        ["The young keeper counted forty seals in Velden"],
        ["The Tarn ferry carries forty cars", "but it stays in port all winter"],
        ["The engineer Mira Oakes opened the mill", "on March 3, 1902"],
        ["The ferry calls at Velden, Lake Orla, East Norrby Point, and Kast"],
        ["The heavy kiln (built of red brick, lined with grey clay) stands empty"],
        ["Run `tessel purge old files, keep new files` every single night"],
    ],
)
def test_a_sentence_is_cut_between_its_facts_only(parts):
    assert [fact.text for fact in find_facts(" ".join(parts) + ".", "prose", language("English"))] == parts


@pytest.mark.parametrize(("keepers", "count"), [(4, 4), (16, 1)])
def test_a_long_run_of_names_is_a_list_and_so_one_fact(keepers, count):
    text = "; ".join(f"the keeper Mira Oakes served {year}" for year in range(1901, 1901 + keepers))
    assert len(find_facts(f"{text}.", "prose", language("English"))) == count


@pytest.mark.parametrize(("second", "count"), [("This may slow large folders.", 1), ("This takes 40 seconds.", 2)])
def test_a_sentence_that_only_explains_another_is_part_of_its_fact(second, count):
    assert len(find_facts(f"Globs walk the whole disk. {second}", "prose", language("English"))) == count


@given(
    st.lists(st.sampled_from([*",;—(`.", " ", " in ", " but ", "Mills", " grind corn", "1902"]), max_size=20).map(
        "".join
    )
)
def test_no_word_is_lost(text):
    found = find_facts(text, "prose", language("English"))
    assert "".join(words(" ".join(fact.text for fact in found))).replace(",", "").replace(".", "") == "".join(
        words(text)
    ).replace(",", "").replace(".", "")


@pytest.mark.parametrize(
    ("text", "name"),
    [("| Tile | Price |\n|---|---|\n| Orsa | 4 |", "English"), ("Ο φούρνος χωράει ογδόντα τούβλα.", "Greek")],
)
def test_a_language_is_told_and_a_table_is_taken_for_english(text, name):
    assert detect(text).name == name


def test_a_wide_row_gives_a_fact_for_every_cell():
    cells = [f"Month {number}: {number * 7}" for number in range(1, 21)]
    facts = find_facts(f"Port: Askel; {'; '.join(cells)}.", "row", language("English"))
    assert [fact.text for fact in facts] == cells
