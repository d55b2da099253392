import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdgq.text.language import language
from sdgq.text.sentences import sentences
from tests.support.documents import chunks, passages, skipped, spans, unasked


def statements(text):
    return [(span.shape, span.lead, span.statement) for span in spans(text)]


def reasons(text):
    return [reason for _, reason in unasked(text)]


def test_sentences_end_only_where_they_end():
    parts = [
        "Dr. Quist paid 4.5 kronor to J. Holm (see Fig. 2. It is old).",
        "Run `a. B` now!",
        "Just use ./modules/ with .NET like the others.",
        "Call `.Pool` with `[mc]? X` first.",
        "橋は長い。",
        "川は深い。",
    ]
    assert sentences(" ".join(parts), language("English")) == parts


def test_a_sentence_that_leans_back_comes_with_the_one_before():
    first, second = "Mirun is the brightest star of Heron.", "It is a blue giant of magnitude two."
    assert statements(f"{first} {second}") == [("prose", "", f"{first} {second}")]
    assert statements(f"{first}\n\n{second}")[1] == ("prose", first, second)
    assert reasons(second) == ["subject unknown"]


def test_a_row_has_its_real_header_and_its_units():
    table = "In millions of kronor\n\n| Spending | | |\n|---|---|---|\n| Agency | 2023 | 2024 |\n| Roads | 14 | 17 |"
    assert statements(table) == [("row", "In millions of kronor Spending", "Agency: Roads; 2023: 14; 2024: 17.")]


def test_a_flattened_table_is_skipped_and_counted():
    table = "| Drug | Dose |\n|---|---|\n| Alvex Borane | 5 mg 20 mg |\n| Cetor | 5 mg to 10 mg |"
    text = f"{table}\n\nDrug Dose Alvex Borane 5 mg 20 mg."
    assert passages(text) == ["Drug: Cetor; Dose: 5 mg to 10 mg."]
    assert reasons(text) == ["garbled table"] * 2


def test_a_procedure_stays_whole_with_its_commands():
    steps = "To reset the pump:\n\n1. Stop it.\n\n   ```\n   stop --now\n   ```\n2. Wait a minute.\n3. Start it again."
    broken = steps.replace("\n   ", "\n")
    assert statements(f"Pumps jam in cold weather. {broken}")[1] == ("procedure", "", steps)


def test_a_citation_is_skipped_but_a_sentence_about_a_book_is_not():
    assert reasons("- Quist, Nora (1990). Mills of the north country. Velden Press. ISBN 0-14-044913-2.") == [
        "references"
    ]
    facts = [
        "The mill's handbook has the ISBN 0-14-044913-2.",
        "The tolls on pp. 8-9 apply to every farm.",
        "Sieves are sold with 2 mm 4 mm and 6 mm holes.",
    ]
    assert statements("\n\n".join(facts)) == [("prose", "", fact) for fact in facts]


@pytest.mark.parametrize(
    ("text", "heading", "expected"),
    [
        ("No.", "Is rye ground on Sundays?", "Is rye ground on Sundays? No."),
        ("It takes two hours.", "How long is the wait?", "How long is the wait? It takes two hours."),
        ("Is oats ground too?\n\nYes, on Fridays.", "Help", "Is oats ground too? Yes, on Fridays."),
        (
            "The miller sets the toll each spring.",
            "Who decides?",
            "Who decides?\nThe miller sets the toll each spring.",
        ),
        ("The lease forbids:\n\nKeeping geese in the yard.", "Rules", "The lease forbids:\nKeeping geese in the yard."),
    ],
)
def test_an_answer_keeps_its_question_and_a_paragraph_its_lead_in(text, heading, expected):
    text = f"# Mill\n\n## {heading}\n\n{text}"
    assert (passages(text), unasked(text)) == ([expected], [])


@pytest.mark.parametrize(
    "parts",
    [
        ["चक्की सुबह छह बजे खुलती है।", "किसान वहाँ अपना गेहूँ लाते हैं।"],
        ["چکی صبح چھ بجے کھلتی ہے۔", "کسان وہاں اپنی گندم لاتے ہیں۔"],
        ["הטחנה נפתחת בשש בבוקר.", "האיכרים מביאים אליה חיטה."],
        ["โรงสีเปิดทำการทุกวันตอนหกโมงเช้า"],
        ["Art. 4. The miller mends the weir. (Floods aside.)", "Farmers bring their own sacks."],
    ],
)
def test_sentences_are_found_in_any_script_with_their_numbers_and_notes(parts):
    assert [span.statement for span in spans(" ".join(parts))] == parts


@settings(deadline=None)
@given(
    st.lists(
        st.sampled_from([*"|-.:`1 \n", "\n\n", "---", "```", "1. ", "- ", "It ", "Mills grind dry corn", "橋。"])
    ).map("".join)
)
def test_spans_lie_in_order_inside_any_text(text):
    for unit in chunks(text):
        edges = [edge for span in unit.spans for edge in (span.start, span.end)]
        assert edges == sorted(edges) and all(0 <= edge <= len(unit.text) for edge in edges)


def test_a_bullet_with_paragraphs_and_code_is_cut_like_a_chunk():
    first, last = "drain: Empty the tank of one pump.", "On success, the pump prints: `tank empty`"
    text = f"- {first}\n\n  To empty the north tank:\n\n  ```\n  pump drain north\n  ```\n\n  {last}"
    assert statements(text) == [
        ("prose", "", first),
        ("code", first, "To empty the north tank:\n\n```\npump drain north\n```"),
        ("prose", first, last),
    ]
    assert [text[span.start : span.end] for span in spans(text)][::2] == [first, last]


@pytest.mark.parametrize(
    "text",
    [
        "The dryer must be earthed.",
        "Do not open the hatch.",
        "Do not bend",
        "Wear gloves.",
        "The lid is off.",
        "Top speed: 12 knots",
        "Type: `string`",
        "Default: `(a|b)\\.[mc]?[jt]s$`",
        "The usual shape of the weight tensor is [32].",
        "To pair it, hold down key [7].",
        'The shell then prints "[1]" and the id.',
    ],
)
def test_short_statements_and_brackets_are_text(text):
    assert (passages(text), unasked(text), skipped(text)) == ([text], [], [])


@pytest.mark.parametrize("text", ["Thanks.", "Figure 3.", "Wiring Overview", "Main article: Weirs of Velden", "17"])
def test_a_title_or_a_mark_is_counted(text):
    assert (passages(text), unasked(text)) == ([], [(text, "no statement")])


@pytest.mark.parametrize("mark", ["[4]", "<sup>[4]</sup>", "<sup><a href='notes.html'>[4]</a></sup>"])
def test_a_citation_mark_is_counted(mark):
    text = f"The weir was built in 1820.{mark}"
    assert (passages(text), skipped(text)) == (["The weir was built in 1820."], [("[4]", "citation marks")])


def test_a_short_value_is_stated_with_its_lead_in():
    assert passages("Supply voltage:\n\n5 V") == ["Supply voltage: 5 V"]


@pytest.mark.parametrize("stray", ["12", "•", "Page 3 of 9", "iv"])
@pytest.mark.parametrize("block", ["| Part | Mass |\n|-|-|\n| Bolt | 4 g |", "- Bolts\n- Nuts"])
def test_a_page_number_or_a_stray_mark_leads_in_to_nothing(stray, block):
    assert (passages(f"{stray}\n\n{block}"), reasons(f"{stray}\n\n{block}")) == (passages(block), ["no statement"])


def test_a_lead_in_that_no_span_takes_up_is_counted():
    text = "Doses by drug:\n\n| Drug | Dose |\n|---|---|\n| Alvex Borane | 5 mg 20 mg |"
    assert [passage for passage, _ in unasked(text)][1:] == ["Doses by drug:", "Drug", "Dose"]


def test_a_sentence_above_a_split_table_is_asked_about_once():
    above = "All parts are made of brass."
    found = spans(f"{above}\n\n| a | b |\n|-|-|\n" + "".join(f"| p{n} | x |\n" for n in range(60)), tokens=50)
    assert [span.lead for span in found] == ["", *[above] * 60]


def test_a_long_bullet_needs_no_full_stop():
    items = ["Fixed #412: Gate plugin crashes on Python 3.8", "Fixed #77: Weir icons render twice (2.1 regression)"]
    assert passages("".join(f"- {item}\n" for item in items)) == items


def test_code_after_code_has_the_same_lead_in():
    found = spans("To count the sacks, run:\n\n```\nmill count\n```\n\n```\n12 sacks\n```")
    assert found[1].passage == "To count the sacks, run:\n```\n12 sacks\n```"


def test_a_bullet_that_opens_with_code_has_no_fence_for_a_lead():
    text = "- ```\n  mill grind --fine --slow --quiet\n  ```\n\n  The stones then turn at half their speed."
    assert passages(text)[-1] == "The stones then turn at half their speed."
