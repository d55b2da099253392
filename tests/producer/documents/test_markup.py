"""Markdown, HTML and the other formats that are text."""

import json

import pytest

from sdgq.errors import InputError
from sdgq.producer.documents.pandoc import find_pandoc
from sdgq.producer.documents.read import read_document
from tests.support.documents import chunks, passages, skipped, text_of
from tests.support.office import zipped

needs_pandoc = pytest.mark.skipif(not find_pandoc(), reason="needs pandoc")


@pytest.mark.parametrize(
    "text",
    [
        r"The load is $a*b + c*d$, the set $\{x_1, x_2\}$ and the gap \(5\,\%\).",
        "It costs $5 or $6, and 2*3*4 is a*b*c.",
        "The range is [2, 6] and the first is sacks[1].",
        "Run mill <title> with <Your Name> and <script>.",
        "It takes ~5 or ~6 days, or 7~8 and 9~10.",
    ],
)
def test_signs_in_markdown_stay(text):
    assert text_of(text) == text


@pytest.mark.parametrize(
    ("name", "content", "expected", "left_out"),
    [
        ("a.md", "It costs ~~9~~ 7 and is <del>not</del> sold.", "It costs 7 and is sold.", ["9", "not"]),
        ("a.md", "\x1b[1;31mRye\x1b[0m is dark.", "Rye is dark.", []),
        ("a.md", "Rye[^a] is dark. Oats are pale.\n\n[^a]: If ripe.", "Rye is dark. (If ripe.) Oats are pale.", []),
        ("a.md", "Rye is dark.[^1]\n\n[^1]: Voss, A. (1990). Rye.", "Rye is dark.", ["1 Voss, A. (1990). Rye."]),
        ("a.md", "See {ref}`the tolls <tolls>` and [clause](#c) [3](#c).", "See the tolls and clause 3.", []),
        ("a.md", "#\xa0Mill\n\n-\xa0Rye", "- Rye", []),
        ("a.md", "![A weir](w.png)\n\nRye is dark.", "Rye is dark.", ["A weir"]),
        ("a.html", "<style>.x{display:none}</style><p>Rye<i class=x> never</i> grows.", "Rye grows.", ["never"]),
        ("a.html", "<style>@media print{p{display:none}}</style><p>Rye grows.", "Rye grows.", []),
        ("a.html", '<p>Pay <b style="text-decoration: line-through">9</b>7.', "Pay 7.", ["9"]),
        ("a.html", '<p>10<i style="vertical-align:super">6</i> grains.', "10^6 grains.", []),
        ("a.html", "<p>Add <math><mfrac><mn>2</mn><mn>5</mn></mfrac></math>.", r"Add $\frac{2}{5}$.", []),
        ("a.html", f"<script>{'i<n;' * 6000}</script><p>Rye{'<wbr>' * 6000} grows.", "Rye grows.", []),
        ("a.html", "<header>Shop</header><main><p>Rye grows.</main>", "Rye grows.", ["Shop"]),
        ("a.html", "<ol type=a><li>Oil it.<li>Turn it.</ol>", "- (a) Oil it.\n- (b) Turn it.", []),
        ("a.html", "<p>Mills:<ul><li><a href=a>Lenn</a><li><a href=b>Voss</a></ul>", "Mills:\n\n- Lenn\n- Voss", []),
        (
            "a.html",
            "<p>Built in 1902<sup><a id=r href=#n>1</a></sup>.<p id=n><sup><a href=#r>1</a></sup> Or earlier.",
            "Built in 1902. (Or earlier.)",
            [],
        ),
        ("a.txt", "Rye is sown\nin autumn by\nAda Voss.", "Rye is sown in autumn by Ada Voss.", []),
        ("a.txt", "    See C:\\_new_ <b> [1]: x", "See C:\\_new_ <b> [1]: x", []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_text_is_kept_as_shown_or_counted(name, content, expected, left_out):
    assert text_of(content, name) == expected
    assert [text for text, _ in skipped(content, name)] == left_out


def test_a_declared_charset_is_used():
    text = "Młyn miele żyto."
    assert text_of(f'<meta charset="iso-8859-2"><p>{text}'.encode("iso-8859-2"), "a.html") == text


def test_a_guessed_encoding_is_named():
    assert "Windows-1252" in read_document("The mill’s café sells rye for £5.".encode("cp1252"), "a.md").warning


def test_a_closed_accordion_is_read_under_its_button():
    [unit] = chunks("<h2><button aria-controls=p>Geese</button></h2><div id=p hidden>Geese stay out.</div>", "a.html")
    assert (unit.headings[-1], unit.text) == ("Geese", "Geese stay out.")


@pytest.mark.parametrize(
    "form",
    [
        "```{{tab}} {0}\n{1}\n```\n\n",
        ":::{{tab-item}} {0}\n{1}\n:::\n",
        '=== "{0}"\n\n    {1}\n\n',
        '<TabItem value="x" label="{0}">\n{1}\n</TabItem>\n',
        '{{% tab title="{0}" %}}\n{1}\n{{% endtab %}}\n',
        '<a role="tab" aria-controls="{0}">{0}</a><div id="{0}" hidden>{1}</div>\n\n',
        '<div><input type="radio"><label>{0}</label><div>{1}</div></div>\n\n',
        '<div><ul role="tablist"><li role="tab">{0}</li></ul><div role="tabpanel" hidden>{1}</div></div>\n\n',
        "<details><summary>{0}</summary>\n\n{1}\n\n</details>\n\n",
        "{0}\n: {1}\n\n",
    ],
)
def test_a_tab_or_a_term_keeps_its_label(form):
    facts = {
        "Summer": "The sluice stays open through the whole working day.",
        "Winter": "The sluice opens for two short hours at noon.",
    }
    text = "".join(form.format(*pair) for pair in facts.items()) + "\nThe miller keeps the key."
    assert passages(text) == [*(f"{label}: {fact}" for label, fact in facts.items()), "The miller keeps the key."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<table><tr><th scope=row>Wheel<td>Oak<tr><th scope=row>Height<td>4 m</table>"),
        ("a.html", "<table><tr><td>Wheel<td>Oak<tr><td>Height<td>4 m</table>"),
        ("a.md", "| | |\n|-|-|\n| Wheel | Oak |\n| Height | 4 m |"),
        ("a.md", "| Height | 4 m |\n|-|-|\n| Wheel | Oak |"),
    ],
)
def test_keys_and_values_have_no_header(name, content):
    assert sorted(passages(content, name)) == ["Height: 4 m.", "Wheel: Oak."]


def test_a_quote_keeps_its_lead_in():
    [passage] = passages("The lease forbids:\n\n> Keeping geese.\n>\n> Damming the race.")
    assert passage == "The lease forbids:\n\n- Keeping geese.\n- Damming the race."


def test_prose_is_told_from_code_in_a_pre():
    prose = "<pre>The miller shall mend the weir\nat his own cost.\n\nFarmers shall bring dry grain.</pre>"
    assert passages(prose, "a.html") == [
        "The miller shall mend the weir at his own cost.",
        "Farmers shall bring dry grain.",
    ]
    assert text_of("<pre>if (wet) {\n  dry(sacks[0]);\n}</pre>", "a.html").startswith("```\nif (wet) {\n  dry")


def test_lines_of_text_that_stand_alone_are_facts():
    facts = ["Rye is ground on Mondays", "Oats are ground on Fridays", "The mill closes in August"]
    assert passages("\n".join(facts), "a.txt") == facts


def test_only_citations_are_skipped_under_a_heading_such_as_sources():
    text = "## Sources\n\nThe race was dug in 1902 from the Lenn.\n\nVoss, A. (1990). Mills. Velden Press."
    assert passages(text) == ["The race was dug in 1902 from the Lenn."]
    assert skipped(text) == [("Voss, A. (1990). Mills. Velden Press.", "references")]


def test_a_notebook_gives_its_text_and_code():
    cells = [
        {"cell_type": "markdown", "source": ["# Mill\n", "To weigh a sack:"]},
        {"cell_type": "code", "source": "weigh()", "outputs": [{"text": ["50\n"]}]},
    ]
    file = json.dumps({"cells": cells})
    assert (passages(file, "a.ipynb"), skipped(file, "a.ipynb")) == (
        ["To weigh a sack:\n\n```\nweigh()\n```"],
        [("50", "cell output")],
    )


def test_a_mail_is_decoded_under_its_subject():
    head = "Subject: Tolls\nContent-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable"
    [unit] = chunks(f"{head}\n\nRen=E9 pays 1=\n2 crowns.\n", "a.eml")
    assert (unit.headings, unit.text) == (("Tolls",), "René pays 12 crowns.")


@needs_pandoc
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.rst", "Mill\n====\n\nStones\n~~~~~~\n\nIt holds 10\\ :sup:`6` :ref:`grains <g>`.\n\n.. Once it held 9."),
        ("a.tex", r"\title{Mill}\newcommand{\n}{10}\section{Stones}It holds \n\textsuperscript{6} grains.\label{g}% 9"),
        ("a.adoc", "= Mill\n:n: 10\n\n== Stones\n\nIt holds {n}^6^ grains.\n\n// Once it held 9.\n"),
    ],
)
def test_pandocs_formats(name, content):
    try:
        [unit] = chunks(content, name)
    except InputError as error:
        if name == "a.adoc" and "newer pandoc" in str(error):
            pytest.skip(str(error))
        raise
    assert (unit.headings, unit.text) == (("Mill", "Stones"), "It holds 10^6 grains.")


@needs_pandoc
def test_latex_keeps_an_unknown_command_and_includes_no_file(tmp_path):
    (other := tmp_path / "other.tex").write_text("Private words.")
    content = rf"The toll is \toll{{7}} crowns, or $\frac{{1}}{{9}}$.\input{{{other}}}"
    assert text_of(content, "a.tex") == r"The toll is \toll{7} crowns, or $\frac{1}{9}$."
    assert "other.tex" in str(skipped(content, "a.tex"))


def test_without_pandoc_rst_is_read_and_latex_says_what_to_install():
    assert read_document(b"Rye is *dark*.", "a.rst", None).blocks[0].text == "Rye is dark."
    with pytest.raises(InputError, match=r"needs pandoc.*conda install"):
        read_document(b"Rye is dark.", "a.tex", None)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(20), r"is a \.png file"),
        ("a.txt", zipped({"a": "b"}), r"is a \.zip file"),
        ("a.epub", b"torn", "is not an EPUB book"),
        ("a.ipynb", b'{"cells": [', "damaged notebook"),
        ("a.md", b"".join(b"  " * n + b"- a\n" for n in range(40)), "nested more than 32"),
        ("a.html", b"<div>" * 2000 + b"a", "nested hundreds deep"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_for_what_it_is(name, content, message):
    with pytest.raises(InputError, match=message):
        read_document(content, name)


def test_content_outweighs_a_wrong_suffix():
    assert text_of(rb"{\rtf1\ansi Rye is dark.\par}", "a.txt") == "Rye is dark."


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        (["Pond,Ducks", "North,n/a", "East,#DIV/0!", "South,12", "West,15"], "Pond: West; Ducks: 15."),
        (["Year,Ducks", ",a day", "2019,about 12", "2020,15"], "2020; Ducks"),
        ([",Ducks by year", "Ducks,Year", "12,2019", "15,2020"], "Ducks by year\nDucks: 15; Year: 2020."),
    ],
)
def test_an_odd_cell_or_a_title_does_not_cost_two_columns_their_header(rows, last):
    table = "".join(f"<tr><td>{row.replace(',', '<td>')}" for row in rows)
    assert last in passages(f"<table>{table}</table>", "a.html")[-1]


@pytest.mark.parametrize("end", ["\r\n", "\r", " \n"])
def test_a_mail_is_whole_however_its_lines_end(end):
    lines = ["Subject: Tolls", "Content-Transfer-Encoding: quoted-printable", "", "The miller pays 1=", "2 crowns.", ""]
    assert text_of(end.join(lines), "a.eml") == "The miller pays 12 crowns."
