"""A name, a version, a tab or a warning's label is in every statement that it governs."""

import pytest

from sdgq.producer.documents.chunks import chunk_document
from sdgq.producer.documents.cleaning import cleaned
from sdgq.sensitive.masking import Masking
from sdgq.text.blocks import Admonition, Code, Definition, Document, Heading, List, Paragraph, Qualified, Skipped, Table
from sdgq.text.facts import facts_in
from sdgq.text.language import language
from tests.support.documents import passages, spans, unasked

FIRST, SECOND = "The log goes to the event viewer.", "Old entries are dropped after 9 days."


def cut(*blocks, tokens=500):
    return chunk_document(Document(list(blocks)), leaf="a", source="a.md", chunk_tokens=tokens)


def found(*blocks, tokens=500):
    return [span for chunk in cut(*blocks, tokens=tokens) for span in chunk.unit.spans]


def statements(*blocks, tokens=500):
    return [span.statement for span in found(*blocks, tokens=tokens)]


def test_a_definition_gives_its_type_and_default_and_names_itself_in_each_span():
    blocks = (Paragraph("Verbose"), Paragraph(SECOND), Qualified("Deprecated since 2.4", ()))
    assert statements(Definition("`trace`", blocks, "bool", "off")) == [
        "Name: `trace`; type: bool; default: off.",
        "`trace`: Verbose",
        f"`trace`: {SECOND}",
        "`trace`: Deprecated since 2.4.",
    ]


def test_two_settings_with_one_description_have_evidence_of_their_own():
    [chunk] = cut(*(Definition(name, (Paragraph(SECOND),)) for name in ("`audit`", "`trace`")))
    assert [chunk.unit.text[one.start : one.end] for one in chunk.unit.spans] == [
        f"`audit`: {SECOND}",
        f"`trace`: {SECOND}",
    ]


@pytest.mark.parametrize("tokens", [16, 500])
def test_a_qualifier_is_in_every_span_and_fact_under_it_however_it_is_cut(tokens):
    blocks = (
        Paragraph(f"{FIRST} It is read at start. Otherwise nothing is kept."),
        Table(("Key", "Size"), (("Log", "4 MB"),)),
        Heading("Later", 2),
        List(((Paragraph("Stop it."),), (Paragraph("Start it."),)), start=1),
        Code("tern flush"),
        Definition("`keep`", (Paragraph(SECOND),), default="9"),
    )
    own = found(Qualified("Only on Windows", blocks), tokens=tokens)
    facts = [fact.statement for span in own for fact in facts_in(span, language("English"))]
    assert {span.shape for span in own} == {"prose", "row", "procedure"} and len(facts) >= 6
    assert all(text.startswith("Only on Windows:") for text in facts)
    assert all(any(word in text for text in facts) for word in ("viewer", "4 MB", "flush", "default: 9", "9 days"))


def test_each_tab_has_the_lead_in_before_them_all():
    tabs = [Qualified(name, (Code(f"{tool} install tern"),)) for name, tool in (("Linux", "apt"), ("macOS", "brew"))]
    assert statements(Paragraph("To install it, run:"), *tabs) == [
        "Linux: To install it, run:\n\n```\napt install tern\n```",
        "macOS: To install it, run:\n\n```\nbrew install tern\n```",
    ]


@pytest.mark.parametrize("form", ["Note\n\n{}", "**Note:**\n\n{}", "Note: {}"])
def test_a_label_goes_with_its_text(form):
    text = form.format(f"{FIRST} {SECOND}")
    assert (passages(text), unasked(text)) == ([f"Note: {FIRST}", f"Note: {SECOND}"], [])


def test_a_term_that_opens_a_paragraph_is_the_subject_of_all_of_it():
    text = "**Title** - Title of the room. The maximum number of letters is 14."
    assert passages(text) == ["Title - Title of the room.", "Title - The maximum number of letters is 14."]
    for opening in ("Two causes remain: Rain and cold wind.", "Alias: `-k`."):
        assert spans(f"{opening} {SECOND}")[-1].statement == SECOND


def test_a_warning_is_about_its_own_tab_or_setting_only():
    warning = Admonition("Warning", (Paragraph("All volumes are erased."), Paragraph("Make a copy first.")))
    linux, windows = Qualified("Linux", (Code("tern wipe"),)), Qualified("Windows", (warning, Code("tern.exe clear")))
    [chunk] = cut(linux, windows, Definition("`--purge <days>`", (Paragraph(SECOND), warning)))
    assert [one.commands[0] for one in chunk.unit.cautions] == ["tern.exe clear", "--purge"]
    assert all(chunk.unit.text[one.start : one.end].endswith("copy first.") for one in chunk.unit.cautions)


def test_a_long_section_is_not_cut_between_a_command_and_its_warning():
    pairs = [
        (Code(f"tern wipe volume{n}"), Admonition("Warning", (Paragraph(f"Disk {n} is lost."),))) for n in range(30)
    ]
    chunks = cut(*(block for pair in pairs for block in pair), tokens=16)
    assert len(chunks) == 30 and all(chunk.unit.cautions[0].commands for chunk in chunks)


def test_a_label_with_nothing_left_under_it_is_counted_too():
    [chunk] = cut(List(((Qualified("Team plan", (Skipped("Up to {n} files", "unknown variable"),)),),)))
    assert (chunk.unit.text, [one.text for one in chunk.skipped]) == ("", ["Team plan", "Up to {n} files"])


def test_a_secret_default_is_masked():
    document, _ = cleaned(Document([Definition("`db_password`", (), default="Xk29!fjq8Lm")]), Masking())
    assert statements(*document.blocks) == ["Name: `db_password`; default: [secret]."]
