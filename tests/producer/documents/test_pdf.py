from types import SimpleNamespace

import pytest

from sdgq.producer.documents.pdf_lines import line_text
from tests.support.documents import chunks
from tests.support.pdfs import pdf


def test_a_pdfs_running_header_goes_even_if_it_changes_but_a_pages_first_line_stays():
    names = ["RYE", "BARLEY AND OATS", "WHEAT", "MILLET OR SPELT"]
    facts = [f"The mill grinds {name.lower()} for the farms of the valley." for name in names]
    headed = pdf(*([(72, 765, 10, name), (72, 715, 10, fact)] for name, fact in zip(names, facts, strict=True)))
    assert " ".join(unit.text for unit in chunks(headed, "a.pdf")).split() == " ".join(facts).split()
    tight = pdf(
        *([(72, 765, 10, fact), (72, 753, 10, f"That takes {'very ' * len(fact[50:])}long.")] for fact in facts)
    )
    assert all(fact in " ".join(unit.text for unit in chunks(tight, "a.pdf")) for fact in facts)


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_turned_pdf_reads_like_an_upright_one(turn):
    page = [
        (72, 730, 18, "The sluice"),
        (72, 700, 10, "The sluice is opened from the control room before the first shift, and"),
        (72, 688, 10, "is closed again by the miller when the pond has fallen by a foot."),
    ]
    assert chunks(pdf(page, turn=turn), "a.pdf") == chunks(pdf(page), "a.pdf") != []


def test_a_pdfs_commands_keep_their_places_and_a_wrapped_address_is_whole():
    page = [
        (72, 700, 10, "The sluice is opened from the control room. To open it before the first shift, run"),
        (72, 682, 9, "$sluice open"),
        (72, 664, 10, "and then"),
        (72, 646, 9, "$sluice check"),
        (72, 610, 10, "The levels of the last ten years are published for all to see at https://mill.example/"),
        (72, 598, 10, "$levels/index.html"),
    ]
    text = " ".join(" ".join(unit.text for unit in chunks(pdf(page), "a.pdf")).replace("```", "").split())
    assert "run sluice open and then sluice check" in text
    assert "https://mill.example/levels/index.html" in text


def test_a_number_in_a_tall_font_is_no_power_of_ten():
    def item(x, height, text):
        return SimpleNamespace(x=x, y=20 - height, width=90, height=height, font_height=10, font_name="F", text=text)

    assert line_text([item(0, 16, "The mill has"), item(95, 16, "1012 sacks")], 10) == "The mill has 1012 sacks"
    assert line_text([item(0, 11, "The mill has"), item(95, 14, "1012 grains")], 10) == "The mill has 10^12 grains"
