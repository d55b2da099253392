"""Tables as data sheets and manuals draw them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdgq.producer.documents.pdf.read import read_pdf
from sdgq.text.blocks import Table
from tests.support.documents import passages
from tests.support.pdf_tables import ROWS_RULED, ROWS_UNRULED, drawn_table
from tests.support.pdfs import lines, pdf

WIDTHS = [120, 45, 45, 45, 45, 120]
HEADER = ["Parameter|Rating|<|<|Unit|Conditions", "^|Min|Typ|Max|^|^"]
FIRST = [
    "MOTOR|<|<|<|<|<",
    "Drive voltage|10.5||28|V|Cold start",
    "^|9||28|V|Running",
    "Idle current||35||mA|Fan off",
    "Stall current/at the shaft||2.2|3|A|Rotor locked for/less than a second",
]
SECOND = ["Noise|||52|dBA|At one metre", "PUMP|<|<|<|<|<", "Flow|4|5|6|lpm|Clean filter", "Head||12||m|Full speed"]
FACTS = [
    "MOTOR Parameter: Drive voltage; Rating Min: 10.5; Rating Max: 28; Unit: V; Conditions: Cold start.",
    "MOTOR Parameter: Drive voltage; Rating Min: 9; Rating Max: 28; Unit: V; Conditions: Running.",
    "MOTOR Parameter: Idle current; Rating Typ: 35; Unit: mA; Conditions: Fan off.",
    "MOTOR Parameter: Stall current at the shaft; Rating Typ: 2.2; Rating Max: 3; Unit: A; "
    "Conditions: Rotor locked for less than a second.",
    "MOTOR Parameter: Noise; Rating Max: 52; Unit: dBA; Conditions: At one metre.",
    "PUMP Parameter: Flow; Rating Min: 4; Rating Typ: 5; Rating Max: 6; Unit: lpm; Conditions: Clean filter.",
    "PUMP Parameter: Head; Rating Typ: 12; Unit: m; Conditions: Full speed.",
]


def facts(*pages):
    return [" ".join(passage.split()) for passage in passages(pdf(*pages), "a.pdf")]


def tables(*pages):
    blocks = read_pdf(pdf(*pages)).blocks
    return [["|".join(row) for row in (block.header, *block.rows)] for block in blocks if isinstance(block, Table)]


@pytest.mark.parametrize("style", ROWS_RULED + ROWS_UNRULED)
@pytest.mark.parametrize(
    ("align", "by_line", "repeats"), [(0, False, False), (0.5, True, True), (1, False, True), (0.5, False, False)]
)
def test_each_value_is_under_its_parameter_and_limit_on_both_pages(style, align, by_line, repeats):
    way = {"style": style, "align": align, "by_line": by_line}
    first = drawn_table(HEADER + FIRST, WIDTHS, top=250, headed=2, **way)
    second = drawn_table(HEADER * repeats + SECOND, WIDTHS, top=740, headed=2 * repeats, **way)
    assert facts(first, second) == FACTS


@pytest.mark.parametrize("style", ROWS_RULED + ROWS_UNRULED)
@pytest.mark.parametrize("by_line", [False, True])
def test_wrapped_prose_stays_in_its_cell(style, by_line):
    rows = [
        "Fault|Cause|Remedy",
        "The pump hums and does/not turn.|A stone is in the/impeller.|Pull the plug, and take/the cover off.",
        "|The capacitor failed/from old age or from/the heat.|Fit a new one.",
        "The water comes in short/bursts.|Air gets in at the hose.|Tighten both of the clips on/the hose.",
    ]
    assert tables(drawn_table(rows, [112, 112, 120], style, by_line=by_line)) == [
        [
            "Fault|Cause|Remedy",
            "The pump hums and does not turn.|A stone is in the impeller.|Pull the plug, and take the cover off.",
            "The pump hums and does not turn.|The capacitor failed from old age or from the heat.|Fit a new one.",
            "The water comes in short bursts.|Air gets in at the hose.|Tighten both of the clips on the hose.",
        ]
    ]


@pytest.mark.parametrize("style", ["grid", "rows", "header rule"])
def test_groups_with_the_same_columns_each_keep_their_name(style):
    rows = ["Port|Summer|<|Winter|<", "^|Low|High|Low|High", "Askel|1|2|3|4", "Brenna|5|6|7|8"]
    assert (
        tables(drawn_table(rows, [80] * 5, style, headed=2))[0][0]
        == "Port|Summer Low|Summer High|Winter Low|Winter High"
    )


def test_justified_columns_that_nearly_touch_are_parted_by_their_shading():
    rules = [f"70 {y} m 330 {y} l S" for y in (620, 604, 576, 548)]
    cells = [(90, 608, 9, "!Fault"), (220, 608, 9, "!Remedy")]
    for y, fault in ((593, "The pump hums and does not"), (565, "The pump runs but it does not")):
        cells += [*lines(y, fault, "lift.", size=9), *lines(y, "Take the cover off and look", "inside.", x=196, size=9)]
    (table,) = tables(["q 0.9 g 194 548 136 72 re f Q", *rules, *cells])
    assert table[1] == "The pump hums and does not lift.|Take the cover off and look inside."


def test_a_cell_that_is_shaded_in_pieces_is_one_cell():
    pieces = ["q 0.8 g 50 674 6 26 re f 56 687 70 13 re f 56 674 70 13 re f 126 674 4 26 re f Q"]
    table = drawn_table(["Name of/the mill|Built", "Wick|1820", "Holt|1790"], [80, 80], "grid")
    assert tables(pieces + table) == [["Name of the mill|Built", "Wick|1820", "Holt|1790"]]


def test_the_settings_in_a_cell_stay_apart():
    rows = ["Bit|Name|Use", "3|LEVEL|Output level/1 = 2.4/0 = 2.7", "2|RUN|Starts the motor"]
    assert tables(drawn_table(rows, [40, 60, 200], "grid"))[0][1] == "3|LEVEL|Output level; 1 = 2.4; 0 = 2.7"


def test_figures_one_under_another_are_rows_of_their_own():
    rows = ["Time|Mode|Min|Unit", "Set-up|Slow/Fast|160/30|ns", "Hold|Any|80|ns"]
    assert tables(drawn_table(rows, [60] * 4, "grid"))[0][1:3] == ["Set-up|Slow|160|ns", "Set-up|Fast|30|ns"]


def test_a_table_inside_a_cell_gives_each_value_its_name():
    rows = ["Bits|Use|<", "1:0|Code|Rate", "^|0|Slow", "^|1|Fast", "2|Starts the motor|<"]
    assert tables(drawn_table(rows, [60] * 3, "grid")) == [
        ["Bits|Use", "1:0|Code 0, Rate Slow", "1:0|Code 1, Rate Fast", "2|Starts the motor"]
    ]


def test_a_row_like_the_next_is_no_header_and_a_total_has_no_name():
    rows = ["REG 12|HIGH|Top byte", "REG 13|LOW|Last byte", "|Total|Two bytes"]
    assert tables(drawn_table(rows, [80] * 3, "grid", headed=0)) == [["||", *rows]]


def test_a_page_that_lacks_a_column_still_goes_under_the_header():
    first = drawn_table(["Part|Min|Max|Unit", "Axle|1|2|mm"], [80] * 4, "grid", top=120)
    second = drawn_table(["Hub|any|<|mm", "Rim|none|<|cm"], [80] * 4, "grid", top=740, headed=0)
    assert tables(first, second)[1] == ["Part|Min|Max|Unit", "Hub|any|any|mm", "Rim|none|none|cm"]


def test_a_header_alone_at_the_foot_of_a_page_heads_the_next():
    first = drawn_table(["Part|Wood|Maker"], [80] * 3, "grid", top=200)
    second = drawn_table(["Hub|elm|Marsh", "Rim|oak|Holt"], [80] * 3, "grid", top=740, headed=0)
    assert tables(first, second) == [["Part|Wood|Maker", "Hub|elm|Marsh", "Rim|oak|Holt"]]


@pytest.mark.parametrize("style", ["grid", "rows"])
def test_two_tables_of_one_width_keep_their_captions_though_these_stand_under_them(style):
    page = []
    for top, name, rows in ((700, "Mills", ["Mill|Stones", "Wick|2"]), (630, "Farms", ["Farm|Acres", "Lea|40"])):
        page += [*drawn_table(rows, [80, 80], style, top=top), (50, top - 44, 8, f"Table {top // 70 - 8}: {name}")]
    assert facts(page) == ["Table 2: Mills Mill: Wick; Stones: 2.", "Table 1: Farms Farm: Lea; Acres: 40."]


def test_a_box_round_prose_and_a_charts_grid_are_no_tables():
    box = ["60 640 400 60 re S 60 680 m 460 680 l S", (70, 686, 10, "Mind the gap."), (70, 660, 10, "It is deep.")]
    chart = [
        f"{100 + 40 * n} 300 m {100 + 40 * n} 460 l S 100 {300 + 40 * n} m 260 {300 + 40 * n} l S" for n in range(5)
    ]
    labels = [(105 + 40 * x, 310 + 40 * y, 7, f"{x} V") for x in (0, 2) for y in (1, 3)]
    assert tables([*box, *chart, "100 300 m 150 450 200 450 260 400 c S", *labels]) == []


@pytest.mark.parametrize("style", ROWS_UNRULED)
def test_two_rows_of_words_under_one_rule_are_two_rows(style):
    rows = ["Mill|Grain|Owner", "Wick|rye|Marsh", "Holt|oats|Lee"]
    assert tables(drawn_table(rows, [80] * 3, style)) == [rows]


def test_a_warning_beside_its_sign_is_no_label_of_a_diagram():
    sign = [f"{60 + n} 560 m {75 + n} 590 l S" for n in range(0, 20, 2)]
    page = [*sign, (100, 580, 8, "!WARNING"), (100, 562, 8, "Never reach into the hopper"), (72, 500, 10, "Wick")]
    assert "Never reach into the hopper" in str(
        [block for block in read_pdf(pdf(page)).blocks if "reason" not in vars(block)]
    )


SPOTS = st.tuples(st.integers(0, 4), st.integers(0, 6))


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    st.lists(
        st.tuples(st.sets(SPOTS, min_size=4), st.sets(SPOTS), st.sets(SPOTS), st.booleans()), min_size=1, max_size=2
    )
)
def test_no_word_is_lost_whichever_rules_are_missing(layouts):
    pages = []
    for number, (filled, no_floor, no_wall, is_headed) in enumerate(layouts):
        page = []
        for x, y in ((x, y) for y in range(7) for x in range(5)):
            left, low = 50 + 70 * x, 600 - 16 * y
            page += [f"{left} {low} m {left + 70} {low} l S"] * ((x, y) not in no_floor)
            page += [f"{left} {low} m {left} {low + 16} l S"] * ((x, y) not in no_wall)
            page += [(left + 4, low + 5, 8, "!" * (is_headed and not y) + f"W{number}x{x}y{y}z")] * ((x, y) in filled)
        pages.append(page)
    assert set(re.findall(r"W\w+?z", str(read_pdf(pdf(*pages)).blocks))) == set(re.findall(r"W\w+?z", str(pages)))


def test_a_cell_of_binary_codes_is_not_garbled():
    rows = ["Bits|Use", "1:0|Current/0 0 100%/0 1 75%"]
    assert facts(drawn_table(rows, [60, 200], "grid")) == ["Bits: 1:0; Use: Current; 0 0 100%; 0 1 75%."]


def test_a_heading_between_the_pages_rule_and_a_table_is_no_header():
    page = ["50 730 m 290 730 l S", (50, 712, 12, "!5"), (70, 712, 12, "!Mills")]
    rows = ["Mill|Grain|Stones", "Wick|rye|2", "Holt|oats|3"]
    assert tables(page + drawn_table(rows, [80] * 3, "grid")) == [rows]


@pytest.mark.parametrize("mark", ["17", "- 17 -", "*", "a"])
def test_a_stray_mark_introduces_no_table(mark):
    page = [(50, 715, 8, mark), *drawn_table(["Mill|Stones", "Wick|2"], [80, 80], "grid")]
    assert facts(page) == ["Mill: Wick; Stones: 2."]


@pytest.mark.parametrize("style", ["grid", "bare"])
def test_a_dot_is_no_key(style):
    rows = [".|Wick|2 stones", ".|Holt|3 stones"]
    assert facts(drawn_table(rows, [60, 80, 80], style, headed=0)) == ["Wick: 2 stones.", "Holt: 3 stones."]


def test_a_rule_between_two_cells_is_no_fractions_bar():
    cells = [(60, 600, 10, "Supply"), (160, 600, 10, "V = 3"), (60, 586, 10, "Ripple"), (160, 586, 10, "V = 5")]
    assert "formula" not in str(read_pdf(pdf([*cells, "40 596 m 110 596 l S", "110 596 m 230 596 l S"])).blocks)


def test_a_word_that_a_narrow_cell_cuts_is_whole():
    rows = ["Mill|Stone", "Wick|san/dsto/ne", "Holt|red/rock", "Lea|sandstone"]
    assert tables(drawn_table(rows, [80, 50], "grid"))[0][1:3] == ["Wick|sandstone", "Holt|red rock"]


@pytest.mark.parametrize(("caption", "count"), [("Figure", 0), ("Table", 1)])
def test_a_figure_of_bits_is_no_table(caption, count):
    boxes = drawn_table(["0|1|W", "A2|A1|A0"], [40] * 3, "grid", headed=0)
    assert len(tables([*boxes, (50, 655, 8, f"{caption} 3: The bytes")])) == count
