import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdgq.errors import InputError
from sdgq.producer.documents.pdf.read import read_pdf
from sdgq.producer.documents.symbols import from_glyph
from sdgq.text.blocks import Heading, Skipped, Table
from tests.support.documents import chunks, passages
from tests.support.pdfs import filled_field, grid, lines, pdf

OPENING = "The leat leaves the river at the weir above the town, and it runs along the side of"
ENDING = "the valley for a mile before it fills the pond."


def texts(*pages, **options):
    blocks = [block for block in read_pdf(pdf(*pages, **options)).blocks if not isinstance(block, Skipped)]
    return [f"# {block.text}" if isinstance(block, Heading) else block.render() for block in blocks]


def skips(*pages, **options):
    blocks = read_pdf(pdf(*pages, **options)).blocks
    return [(block.text, block.reason, block.page) for block in blocks if isinstance(block, Skipped)]


def tables(*pages):
    blocks = read_pdf(pdf(*pages)).blocks
    return [["|".join(row) for row in (block.header, *block.rows)] for block in blocks if isinstance(block, Table)]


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


class TestProse:
    def test_a_stretched_line_stays_in_its_paragraph(self):
        stretched = f"BT /Helvetica 10 Tf 0.97 0 0 1 72 688 Tm ({ENDING}) Tj ET"
        assert texts([(72, 700, 10, OPENING), stretched]) == [f"{OPENING} {ENDING}"]

    def test_a_caption_follows_the_sentence_that_it_interrupts(self):
        second = [(72, 600, 10, "Figure 2: The weir in flood"), (72, 560, 10, ENDING)]
        assert texts([(72, 200, 10, OPENING)], second) == [f"{OPENING} {ENDING}", "Figure 2: The weir in flood"]

    def test_a_side_box_is_kept_out_of_the_sentence_beside_it(self):
        box = lines(700, "Otters live here", "all year round.", x=460, size=8)
        page = [(72, 700, 10, OPENING), box[0], (72, 688, 10, ENDING), box[1]]
        assert texts(page) == [f"{OPENING} {ENDING}", "Otters live here all year round."]

    def test_columns_that_are_drawn_line_by_line_are_read_one_by_one(self):
        left = [
            "The leat leaves the river at the weir and",
            "runs along the side of the valley for a",
            "mile, and at the end of it the water fills",
        ]
        right = [
            "the pond, which holds enough of it to",
            "turn the wheel for a morning, even in",
            "the driest weeks of a dry summer.",
        ]
        page = [line for pair in zip(lines(600, *left), lines(600, *right, x=300), strict=True) for line in pair]
        assert texts(page) == [" ".join(left + right)]

    def test_a_heading_is_not_run_over_by_a_paragraph_in_lower_case(self):
        second = [(72, 600, 16, "Usage"), (72, 570, 10, "millctl opens and shuts the sluice.")]
        assert texts([(72, 200, 10, "See also the index")], second)[1:] == ["# Usage", second[1][3]]

    def test_clauses_and_items_keep_their_numbers(self):
        clauses = ["1.1 The miller keeps the wheel.", "1.2 The tenant pays for:", "(a) the grease;", "(b) the cogs."]
        hanging = [
            (72, 600, 10, "2.3"),
            (100, 600, 10, "Rent is due in May."),
            (72, 588, 10, "7."),
            (100, 588, 10, "Sign it."),
        ]
        assert texts(lines(660, *clauses) + hanging) == [*clauses, "2.3 Rent is due in May.", "7. Sign it."]

    def test_a_bullet_may_be_a_shape(self):
        assert texts(["62 601 4 4 re f 62 589 4 4 re f", *lines(600, "Rye", "oats")]) == ["- Rye\n- oats"]

    def test_a_bullet_is_under_the_one_that_is_less_indented(self):
        page = [(72, 600, 10, "- Noise:"), (90, 588, 10, "$o"), (104, 588, 10, "40 dB at rest"), (72, 576, 10, "- Oak")]
        assert texts(page) == ["- Noise:\n  - 40 dB at rest\n- Oak"]

    def test_columns_whose_lines_are_not_level_are_no_table(self):
        left = [f"- Feature {n} is one that the mill has" for n in range(8)]
        right = [
            "The leat leaves the river at the weir and",
            *["runs on along the side of the valley and"] * 7,
            "ends.",
        ]
        page = [*lines(600, *left), *lines(596, *right, x=300)]
        assert texts(sorted(page, key=lambda line: -line[1])) == ["\n".join(left), " ".join(right)]

    def test_a_sections_number_gives_its_depth_and_plain_type_of_its_size_is_text(self):
        page = [
            (72, 700, 12, "!7"),
            (100, 700, 12, "!Limits"),
            (72, 670, 12, "!7.1 Speed"),
            (72, 640, 12, "Never above 9"),
        ]
        (chunk,) = chunks(pdf([*page, *lines(600, OPENING, ENDING)]), "a.pdf")
        assert (chunk.headings, chunk.text[:13]) == (("7 Limits", "7.1 Speed"), "Never above 9")

    def test_captions_side_by_side_stay_apart(self):
        left, right = (
            lines(600, "Figure 1: Flow against", "head"),
            lines(600, "Figure 2: Noise against", "speed", x=330),
        )
        page = [left[0], right[0], left[1], right[1]]
        assert texts(page) == ["Figure 1: Flow against head", "Figure 2: Noise against speed"]

    def test_a_heading_that_is_only_repeated_starts_no_section(self):
        pages = (
            [(72, 600, 16, "Limits"), *lines(570, OPENING, ENDING)],
            [(72, 600, 16, "Limits (continued)"), (72, 570, 10, "Go.")],
        )
        assert (texts(*pages), skips(*pages)) == (
            ["# Limits", f"{OPENING} {ENDING}", "Go."],
            [("Limits (continued)", "running header", 2)],
        )

    def test_text_beside_a_large_bullet_is_not_raised(self):
        assert texts([(72, 597, 14, "\xb7"), (84, 600, 8, ENDING)]) == [f"- {ENDING}"]

    def test_codes_with_their_equals_signs_in_line_are_no_table(self):
        assert texts(grid(600, "S|=|Steel", "K|=|Oak")) == ["S = Steel", "K = Oak"]

    def test_a_name_that_ends_in_a_minus_keeps_it_at_a_line_end(self):
        page = lines(600, "The pin IN- is the lower one. A wire goes to the IN-", "terminal.")
        assert texts(page) == ["The pin IN- is the lower one. A wire goes to the IN- terminal."]

    def test_a_hyphen_at_a_line_end_goes_only_from_a_broken_word(self):
        page = lines(600, "The wheel of the mill is turned by wa-", "ter, and it takes the miller about 2-", "4 hours.")
        assert texts(page) == ["The wheel of the mill is turned by water, and it takes the miller about 2-4 hours."]

    def test_a_drop_capital_starts_its_word(self):
        assert texts([(72, 588, 30, "T"), *lines(600, "he wheel is made of oak and", "of elm.", x=91)]) == [
            "The wheel is made of oak and of elm."
        ]

    def test_a_typewritten_document_is_no_listing(self):
        assert texts(lines(600, "$The wheel is made of oak", "$and of elm.")) == [
            "The wheel is made of oak and of elm."
        ]

    def test_what_was_typed_into_a_form_is_read(self):
        assert texts([(72, 600, 10, "Tenant:")], annotations=filled_field(110, 600)) == ["Tenant: Ada Marsh"]


class TestRaisedText:
    NOTE = (72, 90, 7, "1 The date is a guess.")

    @pytest.mark.parametrize(
        ("line", "expected"),
        [
            (
                "It was built in 1820{1} of stone. It stands.",
                "It was built in 1820 of stone. (The date is a guess.) It stands.",
            ),
            ("- It was built in 1820.{1}", "- It was built in 1820. (The date is a guess.)"),
        ],
    )
    def test_a_note_follows_its_sentence(self, line, expected):
        assert texts([(72, 600, 10, line), self.NOTE]) == [expected]

    def test_the_same_note_on_two_pages_is_no_running_footer(self):
        page = [(72, 600, 10, "It was built in 1820{1} of stone."), self.NOTE]
        assert texts(page, page) == ["It was built in 1820 of stone. (The date is a guess.)"] * 2

    def test_numbers_that_only_touch_are_not_joined(self):
        assert texts([(72, 600, 10, "Ticks at 2"), (115, 598.5, 10, "1.5")]) == ["Ticks at 2 1.5"]

    def test_a_headings_note_follows_the_heading(self):
        page = [(72, 630, 16, "The fire of 1820{1}"), (72, 600, 10, OPENING), self.NOTE]
        assert texts(page) == ["# The fire of 1820", "(The date is a guess.)", OPENING]

    def test_a_note_that_two_names_share_is_said_once(self):
        page = [(72, 600, 10, "By Ada Marsh{1} and Bea Holt{1} of Wick."), self.NOTE]
        assert texts(page) == ["By Ada Marsh and Bea Holt of Wick. (The date is a guess.)"]

    def test_each_table_has_its_own_first_note(self):
        page = []
        for y, name in ((700, "Wick"), (600, "Holt"), (500, "Lea")):
            page += [*grid(y, "!Mill|!Built", f"{name}|1820{{(1)}}"), (72, y - 40, 7, f"(1) So they say in {name}.")]
        assert [table[1] for table in tables(page)] == [
            f"{n}|1820 (So they say in {n}.)" for n in ("Wick", "Holt", "Lea")
        ]

    def test_a_long_note_stays_under_its_table_and_its_mark_is_no_exponent(self):
        note = lines(90, f"1 {OPENING}", OPENING.lower(), OPENING.lower(), ENDING, size=7)
        page = [*grid(600, "!Mill|!Built", "Upper Wick|1820{1}", "Nether Wick|1790"), *note]
        assert tables(page)[0][1] == "Upper Wick|1820 (note 1)"
        assert texts(page)[-1].endswith(ENDING)

    def test_a_cells_note_is_in_the_cell(self):
        page = [*grid(600, "!Mill|!Built", "Upper Wick|1820{1}", "Nether Wick|1790"), self.NOTE]
        assert tables(page) == [["Mill|Built", "Upper Wick|1820 (The date is a guess.)", "Nether Wick|1790"]]

    def test_an_exponent_stays_one_beside_a_note_of_its_number(self):
        page = [(72, 600, 10, "Its 40 m{2} hold 10{8} drops{2} or 1012 pails."), (72, 90, 7, "{2}In May.")]
        assert texts(page) == ["Its 40 m^2 hold 10^8 drops or 1012 pails. (In May.)"]

    def test_half_a_fraction_is_counted(self):
        page = [(72, 600, 10, ENDING), (72, 560, 10, "{Pout} over the load")]
        assert (texts(page), skips(page)) == ([ENDING], [("^Pout over the load", "formula", 1)])

    def test_a_formula_with_a_fraction_is_counted_whole(self):
        formula = [(90, 570, 10, "R ="), (124, 578, 10, "1"), "113 573 m 141 573 l S", (114, 562, 10, "0.016")]
        page = [(72, 600, 10, OPENING + "."), *formula, (150, 570, 10, "= 62.5")]
        assert (texts(page), skips(page)) == ([OPENING + "."], [("R = 1 0.016 = 62.5", "formula", 1)])

    def test_a_mark_and_a_note_that_do_not_match_both_stay(self):
        page = [(72, 600, 10, "It was built in 1820{4} of stone."), self.NOTE]
        assert texts(page) == ["It was built in 1820^4 of stone.", "1 The date is a guess."]

    def test_a_note_that_only_cites_a_work_is_counted(self):
        reference = "Marsh, A. (1931). Mills. Wick Press."
        page = [(72, 600, 10, "It was built in 1820{1} of stone,{[7]} by the river."), (72, 90, 7, f"1 {reference}")]
        assert texts(page) == ["It was built in 1820 of stone, by the river."]
        assert skips(page) == [(reference, "references", 1), ("[7]", "citation marks", 1)]


class TestTables:
    HEADER = "Mill|Grain|Stones"
    FIRST = grid(120, HEADER, "Wick|rye|2", "Holt|oats|3")

    @pytest.mark.parametrize("repeated", [[], [HEADER]])
    @pytest.mark.parametrize("rows", [["Lea|wheat|4"], ["Lea|wheat|4", "Ash||1"]])
    def test_a_table_keeps_its_header_on_the_next_page(self, repeated, rows):
        pages = [*self.FIRST, (300, 30, 10, "1")], [*grid(740, *repeated, *rows), (300, 30, 10, "2")]
        assert tables(*pages)[1] == [self.HEADER, *rows]

    @pytest.mark.parametrize("pitch", [18, 28])
    def test_rows_at_the_top_of_each_page_are_no_running_header(self, pitch):
        rows = ["Lea|rye|4", "Ash|oats|1", "Elm|rye|2"]
        page = [(x, 760 + y * pitch / 18, size, text) for x, y, size, text in grid(0, *rows)]
        assert tables(self.FIRST, page, page, page)[1:] == [[self.HEADER, *rows]] * 3

    def test_another_table_on_the_next_page_has_its_own_header(self):
        rows = ["Farm|Crop|Acres", "Lea|wheat|40", "Ash|rye|12"]
        assert tables(self.FIRST, grid(740, *rows))[1] == rows

    def test_the_first_pair_of_keys_and_values_is_no_header(self):
        assert tables(grid(600, "!Owner|Ada Marsh", "!Stones|2", "!Sacks|40")) == [
            ["|", "Owner|Ada Marsh", "Stones|2", "Sacks|40"]
        ]

    def test_a_wrapped_cell_is_one_cell_even_if_underlined(self):
        wrapped = [(72, 582, 10, "Wick"), *lines(582, "rye and", "barley", x=202), (332, 582, 10, "2")]
        page = [*grid(600, self.HEADER), *wrapped, "202 579 33 0.5 re f", *grid(552, "Holt|oats|3")]
        assert tables(page) == [[self.HEADER, "Wick|rye and barley|2", "Holt|oats|3"]]

    def test_a_table_may_be_drawn_column_by_column(self):
        assert tables(sorted(self.FIRST, key=lambda cell: cell[0])) == tables(self.FIRST) != []

    def test_figures_set_to_the_right_are_under_their_header(self):
        page = [(x + 60 * text.isdigit(), y, size, text) for x, y, size, text in self.FIRST]
        assert tables(page) == [[self.HEADER, "Wick|rye|2", "Holt|oats|3"]]


class TestSymbolFonts:
    @pytest.mark.parametrize(
        ("font", "codes", "signs"),
        [
            *((font, "-\xb1\xa3\xb0mW", "−±≤°µΩ") for font in ("Symbol", "ABCDEF+SymbolMT", "CIDFont+F3")),
            ("Symbol", "jV\xb6\xdb", "ϕς∂⇔"),
            ("Wingdings-Regular", "\xfc\xfb\xe0\x81", "✓✗→①"),
            ("Wingdings-Regular", "6", "\ufffd"),
        ],
    )
    def test_a_sign_is_read_as_it_is_shown(self, font, codes, signs):
        page = [f"BT 72 600 Td /Helvetica 10 Tf (It is 3) Tj /{font} 10 Tf ({codes}) Tj /Helvetica 10 Tf (A.) Tj ET"]
        assert texts(page) == [f"It is 3{signs}A."]

    @pytest.mark.parametrize(("given", "meant"), [("W", "Ω"), ("´", "×"), ("£", "≤"), ("×", "×"), ("µ", "µ")])
    def test_a_meaning_that_the_font_cannot_have_is_a_code(self, given, meant):
        assert from_glyph(given, "symbol") == meant

    @pytest.mark.parametrize(("font", "code"), [("Symbol", "\xb7"), *(("Wingdings-Regular", c) for c in "nv6\xa7")])
    def test_a_sign_before_an_item_is_its_bullet(self, font, code):
        assert texts([f"BT 60 600 Td /{font} 10 Tf ({code}) Tj ET", (72, 600, 10, "Rye")]) == ["- Rye"]


class TestContents:
    NAMES = ("Setting up", "Daily care", "Spare parts")

    def pages(self, numbers, leader, title=()):
        entries = [
            part
            for index, (name, number) in enumerate(zip(self.NAMES, numbers, strict=True))
            for y in [600 - 16 * index]
            for part in ((72, y, 10, f"{name} {leader}"), (400, y, 10, str(number)))
        ]
        return [[*title, *entries], *([(72, 600, 14, name), (72, 570, 10, ENDING)] for name in self.NAMES)]

    @pytest.mark.parametrize("leader", ["", "." * 90, ". " * 40])
    @pytest.mark.parametrize("numbers", [(2, 3, 4), (1, 2, 3)])
    def test_entries_that_lead_to_their_pages_are_counted(self, numbers, leader):
        pages = self.pages(numbers, leader)
        assert passages(pdf(*pages), "a.pdf") == [ENDING] * 3
        assert [(reason, text.split()[0], text[-1]) for text, reason, _ in skips(*pages)] == [
            ("table of contents", "Setting", str(numbers[-1]))
        ]

    def test_an_excerpts_contents_are_known_by_their_title(self):
        first, *_ = self.pages((12, 30, 41), "." * 90, title=[(72, 640, 14, "Contents")])
        assert texts([*first, (72, 400, 10, ENDING)]) == [ENDING]

    def test_a_price_list_with_leaders_is_kept(self):
        assert "Daily care … | 30" in texts(*self.pages((12, 30, 41), "." * 90))[0]


class TestRightToLeft:
    @pytest.mark.parametrize(
        ("shown", "read"),
        [
            (".םיקש 12.5 תנחוט Mill Pro 3 הנחטה", "הטחנה Mill Pro 3 טוחנת 12.5 שקים."),
            (".(1820 תנשמ) הנשי הנחטה", "הטחנה ישנה (משנת 1820)."),
            ("The miller calls it חמק תנחט in his letters.", "The miller calls it טחנת קמח in his letters."),
            ("ملاس", "سلام"),
            (".דואמ ( 1820 תנשמ ) הנשי הנחטה", "הטחנה ישנה (משנת 1820) מאוד."),
            (".דואמ ) 1820 תנשמ ( הנשי הנחטה", "הטחנה ישנה (משנת 1820) מאוד."),
        ],
    )
    def test_it_comes_in_reading_order(self, shown, read):
        assert texts([(72, 600, 10, shown)]) == [read]


class TestSkipped:
    def test_furniture_is_counted_on_each_page(self):
        pages = [
            [(72, 765, 9, "Mill guide"), (72, 600, 10, f"Stone {n} is new."), (300, 30, 9, f"{n + 6}")] for n in (1, 2)
        ]
        assert texts(*pages) == ["Stone 1 is new.", "Stone 2 is new."]
        assert skips(*pages)[2:] == [("Mill guide", "running header", 2), ("8", "page number", 2)]

    @pytest.mark.parametrize("box", ["", "60 735 480 45 re S 300 735 m 300 780 l S 420 735 m 420 780 l S"])
    def test_a_running_header_may_be_large_or_boxed(self, box):
        header = [box, (72, 750, 16, "Mill guide"), (310, 750, 10, "Wick Press"), (430, 750, 10, "Issue B")]
        pages = [[*header, (72, 700, 10, f"Stone {n} is new.")] for n in range(3)]
        assert texts(*pages) == [f"Stone {n} is new." for n in range(3)]
        assert skips(*pages) == [("Mill guide Wick Press Issue B", "running header", page) for page in (1, 2, 3)]

    def test_a_title_that_a_few_slides_share_is_no_running_header(self):
        names = ["Costs"] * 3 + ["Rye", "Oats", "Wheat", "Spelt", "Millet"]
        assert texts(*([(72, 750, 20, name), (72, 600, 10, ENDING)] for name in names))[::2] == [
            f"# {n}" for n in names
        ]

    def test_a_diagrams_labels_are_counted_and_the_text_round_it_is_kept(self):
        boxes = [f"{x} 500 60 40 re S {x + 60} 520 m {x + 80} 530 l S" for x in (100, 180, 260)]
        labels = [(110, 515, 10, "Weir"), (190, 505, 10, "Leat"), (270, 525, 10, "Pond"), (345, 535, 10, "12")]
        page = [*lines(600, OPENING, ENDING), *boxes, *labels, (100, 485, 10, "Figure 1: The course")]
        assert texts(page) == [f"{OPENING} {ENDING}", "Figure 1: The course"]
        assert {word for text, _, _ in skips(page) for word in text.split()} == {"Weir", "Leat", "Pond", "12"}

    def test_a_legend_is_no_table(self):
        names = grid(600, "Fields of the upper farm|Woods", "Meadows|Ponds")
        page = [*names, *(f"{x - 16} {y - 1} 12 9 re f" for x, y, _, _ in names)]
        assert (tables(page), [reason for _, reason, _ in skips(page)]) == ([], ["text in a figure"])

    def test_a_footer_close_under_two_columns_is_no_row_of_a_table(self):
        left, right = "The leat leaves the river at the weir and", "runs along the side of the valley."
        pages = [[(72, 50, 10, left), (300, 50, 10, right), (72, 30, 9, "Mill guide"), (400, 30, 9, n)] for n in "12"]
        assert [text for text, _, _ in skips(*pages)] == ["Mill guide", "1", "Mill guide", "2"]

    def test_a_page_with_no_text_is_counted_and_a_file_with_none_refused(self):
        assert skips([(72, 600, 10, ENDING)], []) == [("", "page with no text", 2)]
        with pytest.raises(InputError, match="no text layer"):
            read_pdf(pdf([]))

    @pytest.mark.parametrize(
        ("drawn", "annotations"),
        [
            ("119 603 m 133 603 l S", ""),
            ("", "<</Subtype/StrikeOut/Rect[119 598 133 608]/QuadPoints[119 608 133 608 119 598 133 598]>>"),
        ],
    )
    def test_struck_text_is_not_current(self, drawn, annotations):
        page = [(72, 600, 10, "The rent is 40 55 pounds."), drawn, "72 598.5 m 190 598.5 l S"]
        assert texts(page, annotations=annotations) == ["The rent is 55 pounds."]
        assert skips(page, annotations=annotations) == [("40", "struck-through text", 1)]

    @pytest.mark.parametrize("hide", ["3 Tr", "1 g", "1 0 0 1 900 0 cm"])
    def test_invisible_text_is_not_read(self, hide):
        page = [(72, 600, 10, ENDING), hide, (72, 500, 10, "Rent is free.")]
        assert (texts(page), skips(page)) == ([ENDING], [("Rent is free.", "invisible text", 1)])

    @pytest.mark.parametrize("style", ["3 Tr", "60 490 200 30 re f 1 g"])
    def test_a_layer_of_ocr_and_white_on_black_are_read(self, style):
        assert texts([style, (72, 500, 10, "Rent is free.")]) == ["Rent is free."]

    def test_a_figures_labels_and_a_watermark_are_counted(self):
        curve = "100 300 m 150 450 200 450 250 400 c 280 350 300 320 320 300 c S"
        page = [
            (72, 600, 10, OPENING),
            curve,
            (150, 330, 7, "flow"),
            "0.7 0.7 -0.7 0.7 0 0 cm",
            (500, 100, 40, "DRAFT"),
        ]
        assert texts(page) == [OPENING]
        assert skips(page) == [("flow", "text in a figure", 1), ("DRAFT", "sideways text", 1)]

    @settings(derandomize=True, database=None, deadline=None, max_examples=60)
    @given(
        st.lists(
            st.dictionaries(
                st.tuples(st.integers(0, 4), st.integers(0, 12)),
                st.tuples(
                    st.sampled_from([7, 10, 10, 14]),
                    st.sampled_from(["%s", "!%s", "$%s", "%s{1}", "1 %s.", "- %s", "{1}%s"]),
                ),
                min_size=1,
            ),
            min_size=1,
            max_size=3,
        )
    )
    def test_no_word_is_lost_however_it_is_laid_out(self, layouts):
        pages = [
            [(40 + 70 * x, 770 - 15 * y, size, form % f"W{page}x{x}y{y}z") for (x, y), (size, form) in layout.items()]
            for page, layout in enumerate(layouts)
        ]
        found = re.findall(r"W\w+?z", str(read_pdf(pdf(*pages)).blocks))
        assert set(found) == set(re.findall(r"W\w+?z", str(pages)))


def test_a_file_that_is_no_pdf_is_refused():
    with pytest.raises(InputError, match="is damaged"):
        read_pdf(b"%PDF-1.4 torn")


def test_an_encrypted_file_is_refused():
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/Root"
    with pytest.raises(InputError, match="is encrypted"):
        read_pdf(pdf([(72, 600, 10, ENDING)]).replace(b"/Root", lock.encode()))
