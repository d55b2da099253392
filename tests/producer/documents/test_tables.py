"""Each value is stated under its own header, with its unit."""

import pytest

from sdgq.producer.documents.chunks import chunk_document
from sdgq.producer.documents.tables import continued, table_of
from sdgq.text.blocks import Document


def grid(text):
    return [[cell.strip() for cell in row.split(",")] for row in text.split(" / ")]


def said(blocks, tokens=500):
    chunks = chunk_document(Document(blocks), leaf="a", source="a.md", chunk_tokens=tokens)
    return [span.passage for chunk in chunks for span in chunk.unit.spans]


@pytest.mark.parametrize(
    ("rows", "headed", "expected"),
    [
        ("part,weight / ,kg / bolt,12.5", None, ["part: bolt; weight: 12.5 kg."]),
        ("part,weight / ,kg / bolt,12.5", 2, ["part: bolt; weight: 12.5 kg."]),
        ("time,heat,note / s,(°C), / 5,20,idle", 1, ["time: 5 s; heat: 20 °C; note: idle."]),
        ("I oil it:,Replies / Often,9", 1, ["I oil it: Often; Replies: 9."]),
        ("tries,delay / none,off / 3,20", 1, ["tries: none; delay: off.", "tries: 3; delay: 20."]),
        ("Port,Toll,Toll / Port,Day,Night / Askel,4,6", None, ["Port: Askel; Toll Day: 4; Toll Night: 6."]),
        ("Port,Toll, / ,Day,Night / Askel,4,6", 1, ["Port: Askel; Toll Day: 4; Toll Night: 6."]),
        ("Pin,Level,Level / Pin,Low,Low / Pin,Min,Max / A,1,2", 3, ["Pin: A; Level Low Min: 1; Level Low Max: 2."]),
        ("Pin,Pin,Use / A,in,clock / B,out,data", 1, ["Pin: A, in; Use: clock.", "Pin: B, out; Use: data."]),
        ("Pin,Min,,Max / A,1,mA,-", 1, ["Pin: A; Min: 1; mA."]),
        ("Pin,Supply,Min,Max / A,3V 5V,1,2", 1, ["Pin: A; Supply: 3V 5V; Min: 1; Max: 2."]),
        ("•,Runs on two cells / •,Floats", None, ["- Runs on two cells\n- Floats"]),
        (".,Mass,4 g / .,Width,9 mm", None, ["Mass: 4 g.", "Width: 9 mm."]),
        ("Sign,Matches / .,any letter / .,a point", 1, ["Sign: .; Matches: any letter.", "Sign: .; Matches: a point."]),
        ("Address,Name / 1,Gain / .,. / 9,Rate", 1, ["Address: 1; Name: Gain.", "Address: 9; Name: Rate."]),
    ],
)
def test_a_row_says_what_the_table_says(rows, headed, expected):
    assert said(table_of(grid(rows), headed=headed)) == expected


@pytest.mark.parametrize("again", ["", "Pin,Limit,Limit / Pin,Min,Max / ,V,V / "])
def test_a_table_goes_on_over_a_page_with_its_header_units_and_label(again):
    [first] = table_of(grid("Pin,Limit,Limit / Pin,Min,Max / ,V,V / Inputs,, / A,1,2"), 1, 2)
    assert said([first, continued(first, grid(f"{again}B,3,4"), 2)]) == [
        "Inputs\nPin: A; Limit Min: 1 V; Limit Max: 2 V.",
        "Inputs\nPin: B; Limit Min: 3 V; Limit Max: 4 V.",
    ]


def test_each_part_of_a_long_table_keeps_the_label_of_its_rows():
    rows = grid("Pin,Mass / Inputs, / " + " / ".join(f"P{n},{n}" for n in range(50)))
    assert said(table_of(rows, headed=1), tokens=30) == [f"Inputs\nPin: P{n}; Mass: {n}." for n in range(50)]
