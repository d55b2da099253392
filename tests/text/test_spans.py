from hypothesis import given
from hypothesis import strategies as st

from sdgq.text.language import language
from sdgq.text.sentences import sentences
from sdgq.text.spans import find_spans


def statements(text):
    return [(span.shape, span.lead, span.statement) for span in find_spans(text).found]


def test_sentences_end_only_where_they_end():
    parts = [
        "Dr. Quist paid 4.5 kronor to J. Holm (see Fig. 2. It is old).",
        "Run `a. B` now!",
        "橋は長い。",
        "川は深い。",
    ]
    assert sentences(" ".join(parts), language("English")) == parts


def test_a_sentence_that_leans_back_comes_with_the_one_before():
    first, second = "Mirun is the brightest star of Heron.", "It is a blue giant of magnitude two."
    assert statements(f"{first} {second}") == [("prose", "", f"{first} {second}")]
    assert statements(f"{first}\n\n{second}")[1] == ("prose", first, second)
    assert find_spans(second).skipped == {"subject unknown": 1}


def test_a_row_has_its_real_header_and_its_units():
    table = "In millions of kronor\n\n| Spending | | |\n|---|---|---|\n| Agency | 2023 | 2024 |\n| Roads | 14 | 17 |"
    assert statements(table) == [
        ("row", "In millions of kronor", "Spending Agency: Roads; Spending 2023: 14; Spending 2024: 17.")
    ]


def test_a_flattened_table_is_skipped_and_counted():
    table = "| Drug | Dose |\n|---|---|\n| Alvex Borane | 5 mg 20 mg |\n| Cetor | 5 mg to 10 mg |"
    spans = find_spans(f"{table}\n\nDrug Dose Alvex Borane 5 mg 20 mg.")
    assert [span.statement for span in spans.found] == ["Drug: Cetor; Dose: 5 mg to 10 mg."]
    assert spans.skipped == {"garbled table": 2}


def test_a_procedure_stays_whole_with_its_commands():
    steps = "To reset the pump:\n\n1. Stop it.\n\n```\nstop --now\n```\n\n2. Wait a minute.\n3. Start it again."
    assert statements(f"Pumps jam in cold weather. {steps}")[1] == ("procedure", "", steps)


def test_reference_lists_are_skipped_and_counted():
    assert find_spans("Quist wrote the long history of mills.", ("Mills", "Further reading")).skipped == {
        "reference list": 1
    }
    assert find_spans("- Quist, Nora (1990). Mills of the north country. Velden Press. ISBN 1-2-3.").found == []


@given(
    st.lists(
        st.sampled_from([*"|-.:`1 \n", "\n\n", "---", "```", "1. ", "- ", "It ", "Mills grind dry corn", "橋。"])
    ).map("".join)
)
def test_spans_lie_in_order_inside_any_text(text):
    edges = [edge for span in find_spans(text).found for edge in (span.start, span.end)]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)


def test_a_bullet_with_paragraphs_and_code_is_cut_like_a_chunk():
    first, last = "drain: Empty the tank of one pump.", "On success, the pump prints: `tank empty`"
    text = f"- {first}\n\n  To empty the north tank:\n\n  ```\n  pump drain north\n  ```\n\n  {last}"
    assert statements(text) == [
        ("prose", "", first),
        ("code", first, "To empty the north tank:\n\n```\npump drain north\n```"),
        ("prose", first, last),
    ]
    assert [text[span.start : span.end] for span in find_spans(text).found][::2] == [first, last]
