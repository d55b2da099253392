import pytest

from tests.support.documents import chunks, passages, skipped, text_of
from tests.support.office import OOXML, docx, epub, numbering, odt, paragraph, pptx, run, table, xlsx

RAISED, LOWERED = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
FRACTION = "<m:oMath><m:f><m:num><m:r><m:t>2</m:t></m:r></m:num><m:den><m:r><m:t>5</m:t></m:r></m:den></m:f></m:oMath>"
STYLES = "".join(
    f'<w:style w:type="character" w:styleId="{name}"><w:rPr>{style}</w:rPr></w:style>'
    for name, style in {"Power": RAISED, "Secret": "<w:vanish/>", "Stress": "<w:i/>"}.items()
)


@pytest.mark.parametrize(
    ("middle", "expected", "left_out"),
    [
        (run("10") + run("6", RAISED), "10^6", None),
        (run("10") + run("6", '<w:rStyle w:val="Power"/>'), "10^6", None),
        (run("101") + run("2", LOWERED), "101_2", None),
        (run("1") + run("2", "<w:i/>") + run("3", '<w:rStyle w:val="Stress"/>'), "123", None),
        (FRACTION, r"$\frac{2}{5}$", None),
        (f'<w:fldSimple w:instr="REF Sacks">{run("70")}</w:fldSimple>', "70", None),
        (run("3") + "<w:r><w:noBreakHyphen/></w:r>" + run("5"), "3-5", None),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run("8"), "≥8", None),
        (run("8 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "8 μg", None),
        (run("60", "<w:dstrike/>") + run("70"), "70", "60"),
        (run("10", "<w:strike/>") + run("6", f"<w:strike/>{RAISED}") + run("70"), "70", "106"),
        (run("10") + run("6", f"<w:strike/>{RAISED}") + run("0"), "100", "6"),
        (run("0.000000001", "<w:b/>"), "0.000000001", None),
        (run("0.30000000000000004", "<w:b/>"), "0.30000000000000004", None),
        (run("70") + run(" or 50", "<w:vanish/>"), "70", "or 50"),
        (run("70") + run(" or 50", '<w:rStyle w:val="Secret"/>'), "70", "or 50"),
        (f"<w:del><w:r><w:delText>60</w:delText></w:r></w:del><w:ins>{run('70')}</w:ins>", "70", "60"),
    ],
)
def test_a_number_in_word_is_read_as_it_is_shown(middle, expected, left_out):
    file = docx(paragraph(run("The mill holds "), middle, run(" sacks.")), styles=STYLES)
    assert text_of(file, "a.docx") == f"The mill holds {expected} sacks."
    assert [text for text, _ in skipped(file, "a.docx")] == ([left_out] if left_out else [])


def test_a_break_keeps_two_numbers_apart():
    file = docx(paragraph(run("The sieve is size 3"), "<w:r><w:cr/></w:r>", run("200 sieves are in stock.")))
    assert text_of(file, "a.docx") == "The sieve is size 3\n\n200 sieves are in stock."


def test_a_footnote_follows_its_own_sentence_and_a_comment_is_counted():
    mark = f'<w:r><w:rPr>{RAISED}</w:rPr><w:footnoteReference w:id="2"/></w:r>'
    file = docx(
        paragraph(run("The weir was built in 1902"), mark, run(" by the parish. Eels pass the weir in May.")),
        footnotes=f'<w:footnote w:id="2">{paragraph(run("Only its east half."))}</w:footnote>',
        comments=f'<w:comment w:id="1">{paragraph(run("Check the year."))}</w:comment>',
    )
    assert passages(file, "a.docx") == [
        "The weir was built in 1902 by the parish. (Only its east half.)",
        "Eels pass the weir in May.",
    ]
    assert skipped(file, "a.docx") == [("Check the year.", "comment")]


def test_clauses_keep_their_numbers_and_a_derived_style_is_a_heading():
    file = docx(
        paragraph(run("Mill lease"), style="Title"),
        paragraph(run("Tolls"), style="Part", level=0),
        paragraph(run("Rye pays a tenth."), level=1),
        paragraph(run("Oats pay as in 1.1."), level=1),
        styles='<w:style w:type="paragraph" w:styleId="Part"><w:basedOn w:val="Heading2"/></w:style>'
        '<w:style w:type="paragraph" w:styleId="Title"><w:name w:val="Title"/></w:style>',
        numbering=numbering(("decimal", "%1."), ("decimal", "%1.%2")),
    )
    unit = chunks(file, "a.docx")[-1]
    assert unit.headings == ("Mill lease", "1. Tolls")
    assert unit.text == "- 1.1 Rye pays a tenth.\n- 1.2 Oats pay as in 1.1."


def test_only_a_row_that_stands_out_heads_two_columns_of_words():
    rows = [[run("Miller"), run("Ada Voss")], [run("River"), run("Lenn")]]
    assert passages(docx(table(rows)), "a.docx") == ["Miller: Ada Voss.", "River: Lenn."]
    header = [run("Role", "<w:b/>"), run("Name", "<w:b/>")]
    assert passages(docx(table([header, rows[0]])), "a.docx") == ["Role: Miller; Name: Ada Voss."]


ODT_STYLES = "".join(
    f'<style:style style:name="{name}" style:family="text"><style:text-properties {style}/></style:style>'
    for name, style in {
        "U": 'style:text-position="super 58%"',
        "H": 'text:display="none"',
        "I": 'fo:font-style="italic"',
    }.items()
)


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def slide_run(text, style=""):
    return f"<a:r><a:rPr {style}/><a:t>{text}</a:t></a:r>"


FILES = {
    "a.odt": odt(f"<text:p>It holds 10{span('U', 6)} {span('H', 'wet ')}{span('I', 'grains')}.</text:p>", ODT_STYLES),
    "a.rtf": rb"{\rtf1\ansi It holds 10{\super 6} {\v wet }\i grains\i0 .\par}",
    "b.rtf": rb"{\rtf1\ansi It holds 10\super 6\nosupersub  \strike wet \strike0 grains.\par}",
    "a.pptx": pptx(
        ("", slide_run("It holds 10") + slide_run(6, 'baseline="30000"') + slide_run(" grains.", 'i="1"')),
        ('show="0"', slide_run("wet")),
    ),
    "a.epub": epub("Mill", one="<p>It holds 10<sup>6</sup> <s>wet </s>grains.</p>"),
}


@pytest.mark.parametrize("name", FILES)
def test_raised_and_hidden_text_in_other_formats(name):
    assert text_of(FILES[name], name) == "It holds 10^6 grains."
    assert [text for text, _ in skipped(FILES[name], name)] == ["wet"]


def row(number, *cells, attributes="", style=0):
    def cell(column, value):
        place = f'r="{"ABC"[column]}{number}" s="{style}"'
        if not isinstance(value, str):
            return f"<c {place}><v>{value}</v></c>"
        return f'<c {place} t="inlineStr"><is>{value if "<" in value else f"<t>{value}</t>"}</is></c>'

    return f'<row r="{number}" {attributes}>{"".join(map(cell, range(3), cells))}</row>'


def test_a_sheet_has_its_values_as_shown_without_hidden_or_struck_rows():
    area = '<r><t>Floor in m</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r>'
    rows = row(1, "Mill", "Built", area) + row(2, "Lenn", 1902, 85.5)
    rows += row(3, "Draft", 1950, 1, attributes='hidden="1"') + row(4, "Burnt", 1890, 60, style=1)
    styles = '<fonts><font/><font><strike/></font></fonts><cellXfs><xf fontId="0"/><xf fontId="1"/></cellXfs>'
    file = xlsx(rows, styles)
    assert passages(file, "a.xlsx") == ["Mill: Lenn; Built: 1902; Floor in m^2: 85.5."]
    assert skipped(file, "a.xlsx") == [("Draft 1950 1", "hidden text"), ("Burnt 1890 60", "struck text")]
    assert chunks(file, "a.xlsx")[0].headings[-1] == "Tolls"


def test_a_books_chapters_come_in_order_each_with_its_own_notes():
    def chapter(text, note):
        return f'<p>{text}<a epub:type="noteref" href="#n1">1</a></p><aside id="n1"><p>{note}</p></aside>'

    file = epub("Mills", second=chapter("Rye is dark.", "As a rule."), first=chapter("Oats are pale.", "When dry."))
    [unit] = chunks(file, "a.epub")
    assert (unit.headings, unit.text) == (("Mills",), "Rye is dark. (As a rule.)\n\nOats are pale. (When dry.)")


def sheet(*rows, merged=""):
    def cell(place, text):
        return f'<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>' if text else ""

    cells = ("".join(map(cell, (f"{c}{n}" for c in "ABCDEF"), row.split("|"))) for n, row in enumerate(rows, 1))
    return xlsx("".join(f'<row r="{n}">{row}</row>' for n, row in enumerate(cells, 1)), merged=merged)


@pytest.mark.parametrize(
    ("rows", "merged", "expected"),
    [
        (["Port|Toll", "|Summer|Winter", "Lenn|4|5"], "A1:A2 B1:C1", "Port: Lenn; Toll Summer: 4; Toll Winter: 5."),
        (["Pump|Flow at", "|2 m|4 m", "P1|50|40"], "A1:A2 B1:C1", "Pump: P1; Flow at 2 m: 50; Flow at 4 m: 40."),
        (
            ["Part|Size||Mass", "|width|height", "|mm|mm|kg", "Hub|50|40|3"],
            "A1:A3 B1:C1 D1:D2",
            "Part: Hub; Size width: 50 mm; Size height: 40 mm; Mass: 3 kg.",
        ),
        (["What|Costs", "Port|Toll|Tax", "Lenn|4|2", "Holt|3|5"], "", "What Port: Holt; Costs Toll: 3; Costs Tax: 5."),
        (["Fan|Torque|Speed", "|Nm|1/min", "F1|5|900"], "", "Fan: F1; Torque: 5 Nm; Speed: 900 1/min."),
        (["Port|Toll|Days", "Lenn|4|2", "", "Ship|Length|Crew", "Ada|30|5"], "", "Ship: Ada; Length: 30; Crew: 5."),
        (["Port|Toll|Days", "Lenn|4|2", "", "Wick|free|none", "", "Holt|3|5"], "", "Port: Holt; Toll: 3; Days: 5."),
    ],
)
def test_a_sheets_value_has_the_whole_of_its_own_header(rows, merged, expected):
    found = passages(sheet(*rows, merged=merged), "a.xlsx")
    assert found[-1] == expected
    assert not any(f": {rows[0].split('|')[0]};" in passage for passage in found)


def graphic(kind, content):
    data = f'<a:graphicData uri="{OOXML}/drawingml/2006/{kind}">{content}</a:graphicData>'
    return f"<p:graphicFrame><a:graphic>{data}</a:graphic></p:graphicFrame>"


def said(text):
    return f"<a:p><a:r><a:t>{text}</a:t></a:r></a:p>"


def test_a_slides_table_may_have_a_merged_header():
    rows = [
        [('rowSpan="2"', "Port"), ('gridSpan="2"', "Toll"), ('hMerge="1"', "")],
        [('vMerge="1"', ""), ("", "Summer"), ("", "Winter")],
        [("", "Lenn"), ("", "4"), ("", "5")],
    ]
    cells = ("".join(f"<a:tc {span}><a:txBody>{said(text)}</a:txBody></a:tc>" for span, text in row) for row in rows)
    shapes = graphic("table", f"<a:tbl>{''.join(f'<a:tr>{row}</a:tr>' for row in cells)}</a:tbl>")
    assert passages(pptx(("", ""), shapes=shapes), "a.pptx") == ["Port: Lenn; Toll Summer: 4; Toll Winter: 5."]


def test_the_points_of_a_diagram_stay_under_their_own():
    names = ["Wick mill", "Holt mill", "It has 2 stones.", "It has 3 stones.", "Both are of granite."]
    points = "".join(f'<d:pt modelId="{n}"><d:t>{said(name)}</d:t></d:pt>' for n, name in enumerate(names, 1))
    links = [(0, 2, 1), (0, 1, 0), (1, 3, 0), (2, 4, 0), (3, 5, 0), (5, 1, 0)]  # The last closes a ring.
    lines = "".join(f'<d:cxn srcId="{a}" destId="{b}" srcOrd="{n}"/>' for a, b, n in links)
    spaces = f'xmlns:d="{OOXML}/drawingml/2006/diagram" xmlns:a="{OOXML}/drawingml/2006/main"'
    model = f'<d:ptLst><d:pt modelId="0" type="doc"/>{points}</d:ptLst><d:cxnLst>{lines}</d:cxnLst>'
    file = pptx(
        ("", ""),
        shapes=graphic("diagram", f'<d:relIds {spaces} r:dm="r0"/>'),
        parts={"ppt/diagrams/data1.xml": f"<d:dataModel {spaces}>{model}</d:dataModel>"},
    )
    assert text_of(file, "a.pptx").splitlines() == [
        "- Wick mill",
        "  - It has 2 stones.",
        "    - Both are of granite.",
        "- Holt mill",
        "  - It has 3 stones.",
    ]


@pytest.mark.parametrize(
    ("end", "expected"), [("tailEnd", "Weir → Pond"), ("headEnd", "Pond → Weir"), ("round", "Weir — Pond")]
)
def test_an_arrow_between_two_shapes_is_spelt_out(end, expected):
    shapes = "".join(
        f'<p:sp><p:nvSpPr><p:cNvPr id="{name}"/></p:nvSpPr><p:txBody>{said(name)}</p:txBody></p:sp>'
        for name in ("Weir", "Pond")
    )
    ends = '<p:nvCxnSpPr><p:cNvCxnSpPr><a:stCxn id="Weir"/><a:endCxn id="Pond"/></p:cNvCxnSpPr></p:nvCxnSpPr>'
    shapes += f'<p:cxnSp>{ends}<p:spPr><a:ln><a:{end} type="triangle"/></a:ln></p:spPr></p:cxnSp>'
    assert text_of(pptx(("", ""), shapes=shapes), "a.pptx").endswith(expected)


def rtf(body):
    return rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}{\f1\froman\fcharset2{\*\panose 05}Symbol;}}\f0 %b\par}" % body


def slide_runs(*runs):
    return "".join(f"<a:r><a:rPr>{style}</a:rPr><a:t>{text}</a:t></a:r>" for style, text in runs)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("a.rtf", rtf(rb"It draws 3 {\f1 m}A.")),
        ("a.rtf", rtf(rb"It draws 3 \f1\u-3987?\f0 A.")),
        ("a.rtf", rtf(rb'It draws 3 {\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 10}{\fldrslt\f1\fs20}}A.')),
        ("a.pptx", pptx(("", slide_runs(('<a:sym typeface="Symbol"/>', "It draws 3 \uf06dA."))))),
        ("a.pptx", pptx(("", slide_runs(("", "It draws 3 "), ('<a:latin typeface="Symbol"/>', "m"), ("", "A."))))),
        (
            "a.xlsx",
            xlsx(row(1, '<r><t>It draws 3 </t></r><r><rPr><rFont val="Symbol"/></rPr><t>m</t></r><r><t>A.</t></r>')),
        ),
        (
            "a.odt",
            odt(
                '<text:p>It draws 3 <text:span text:style-name="S">m</text:span>A.</text:p>',
                '<style:style style:name="S" style:family="text">'
                '<style:text-properties style:font-name="Symbol"/></style:style>',
            ),
        ),
    ],
    ids=range(7),
)
def test_a_sign_in_the_symbol_font_is_no_letter(name, file):
    assert text_of(file, name) == "It draws 3 μA."


def test_comments_are_counted_in_every_format():
    file = rtf(rb"{\header Mill guide\par}The toll is 4.{\*\atnid A}{\*\annotation Is it {\b still}?}{\footerf }")
    assert text_of(file, "a.rtf") == "The toll is 4."
    assert [one for one in skipped(file, "a.rtf") if one[0]] == [
        ("Mill guide", "running header"),
        ("Is it still?", "comment"),
    ]
    notes = "<comments><commentList><comment><text><t>Is it?</t></text></comment></commentList></comments>"
    assert skipped(xlsx(row(1, "The toll is 4."), parts={"xl/comments1.xml": notes}), "a.xlsx") == [
        ("Is it?", "comment")
    ]
    notes = {"ppt/comments/comment1.xml": "<cmLst><cm><text>Is it?</text></cm></cmLst>"}
    assert skipped(pptx(("", slide_runs(("", "The toll is 4."))), parts=notes), "a.pptx") == [("Is it?", "comment")]


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        (rb"Na\dn6 2\dn0 O", "Na2O"),
        (rb"\strike\nosupersub 9\strike0 7", "7"),
        (rb"\strike\v0\i0 9\strike0 7", "7"),
        (rb"7\v  or 1\super 2\nosupersub  more\v0 ", "7"),
        (rb"{\strike\super 9}7", "7"),
        (rb"\striked1 9\plain 7\super 2\plain ", "7^2"),
    ],
)
def test_one_switch_of_rtf_does_not_undo_another(middle, expected):
    assert text_of(rtf(b"It holds %b grains." % middle), "a.rtf") == f"It holds {expected} grains."
