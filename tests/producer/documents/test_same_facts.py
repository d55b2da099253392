"""One random document, written in three formats, gives the same facts from each."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.documents import chunks, passages, skipped
from tests.support.office import docx, numbering, paragraph, run, table

# For each kind of run: Markdown, HTML, Word's style, and what should be read.
RUNS = {
    "plain": (" {}", " {}", "", " {}"),
    "bold": (" **{}**", " <b>{}</b>", "<w:b/>", " {}"),
    "italic": (" *{}*", " <em>{}</em>", "<w:i/>", " {}"),
    "struck": (" ~~{}~~", " <s>{}</s>", "<w:strike/>", ""),
    "raised": (" 10<sup>{}</sup>", " 10<sup>{}</sup>", '<w:vertAlign w:val="superscript"/>', " 10^{}"),
}
VALUE = st.sampled_from(["rye", "oats", "Müller", "3.5"]) | st.integers(1, 9999).map(str)
SENTENCE = st.lists(st.tuples(st.sampled_from(list(RUNS)), VALUE), min_size=1, max_size=5)
BLOCK = st.tuples(st.sampled_from(["paragraph", "list", "table"]), st.lists(SENTENCE, min_size=1, max_size=3))
OPENING, CLOSING = "The old mill stores", " sacks."


def marked(sentence, column):
    return OPENING + "".join(RUNS[kind][column].format(value) for kind, value in sentence) + CLOSING


def runs(sentence):
    middle = (run(" 10" if kind == "raised" else " ") + run(value, RUNS[kind][2]) for kind, value in sentence)
    return run(OPENING) + "".join(middle) + run(CLOSING)


def markdown(kind, sentences):
    texts = [marked(sentence, 0) for sentence in sentences]
    rows = "| Mill | Store |\n|-|-|\n" + "\n".join(f"| Lenn | {text} |" for text in texts)
    return {"paragraph": "\n".join(texts), "list": "\n".join(f"- {text}" for text in texts), "table": rows}[kind]


def html(kind, sentences):
    texts = [marked(sentence, 1) for sentence in sentences]
    rows = "<table><tr><th>Mill<th>Store" + "".join(f"<tr><td>Lenn<td>{text}" for text in texts) + "</table>"
    return {"paragraph": f"<p>{' '.join(texts)}</p>", "list": f"<ul><li>{'<li>'.join(texts)}</ul>", "table": rows}[kind]


def word(kind, sentences):
    texts = list(map(runs, sentences))
    rows = table([[run("Mill", "<w:b/>"), run("Store", "<w:b/>")], *([run("Lenn"), text] for text in texts)])
    items = "".join(paragraph(text, level=0) for text in texts)
    return {"paragraph": paragraph(run(" ").join(texts)), "list": items, "table": rows}[kind]


@settings(max_examples=40)
@given(st.lists(BLOCK, min_size=1, max_size=4))
def test_markdown_html_and_word_give_the_same_facts(blocks):
    parts = [(f"Part {number}", block) for number, block in enumerate(blocks)]
    files = {
        "a.md": "".join(f"## {title}\n\n{markdown(*block)}\n\n" for title, block in parts),
        "a.html": "".join(f"<h2>{title}</h2>{html(*block)}" for title, block in parts),
        "a.docx": docx(
            *(paragraph(run(title), style="Heading2") + word(*block) for title, block in parts),
            numbering=numbering(("bullet", "•")),
        ),
    }
    first, *others = (
        ([(unit.headings, unit.text) for unit in chunks(*file)], passages(*file), [text for text, _ in skipped(*file)])
        for file in zip(files.values(), files, strict=True)
    )
    assert others == [first, first]
    sentences = [sentence for _, sentences in blocks for sentence in sentences]
    assert all(marked(sentence, 3) in " ".join(text for _, text in first[0]) for sentence in sentences)
    assert first[2] == [value for sentence in sentences for kind, value in sentence if kind == "struck"]
