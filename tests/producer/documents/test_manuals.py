"""Sphinx, MyST, MkDocs, MDX and AsciiDoc: what a thing is called, and when it holds, stay with what is said of it."""

import json
import textwrap

import pytest

from sdgq.producer.documents.pandoc import find_pandoc
from sdgq.producer.documents.read import read_document
from sdgq.text.blocks import Admonition, Code, Definition, Paragraph, Qualified, Skipped, Table
from tests.support.documents import chunks, needs_asciidoc, passages, skipped, text_of

FACT = "The sluice opens for two hours at noon."
SAID = (Paragraph(FACT),)


def adoc(*values):
    return pytest.param("a.adoc", *values, marks=needs_asciidoc)


def blocks(content, name):
    document = read_document(content.encode(), name, find_pandoc())
    return [block for block in document.blocks if not isinstance(block, Skipped)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.rst", f".. confval:: gap\n   :type: int\n   :default: 45\n\n   {FACT}"),
        ("a.rst", f".. py:data:: gap\n   :type: int\n\n   {FACT}\n\n   Default: 45"),
        ("a.rst", f".. mill-setting:: gap\n   :type: int\n   :default: 45\n\n   {FACT}"),
        ("a.md", f"```{{confval}} gap\n:type: int\n:default: 45\n\n{FACT}\n```"),
        ("a.md", f":::{{confval}} gap\n---\ntype: int\ndefault: 45\n---\n{FACT}\n:::"),
        ("a.md", f"```{{eval-rst}}\n.. confval:: gap\n   :type: int\n   :default: 45\n\n   {FACT}\n```"),
        ("a.md", f"`gap`\n:   Type: int\n\n    Default: 45\n\n    {FACT}"),
        ("a.mdx", f'<ParamField query="gap" type="int" default="45">\n    {FACT}\n</ParamField>'),
        ("a.mdx", f"<ResponseField\n  name='gap'\n  type=\"int\"\n  default={{45}}\n>{FACT}</ResponseField>"),
        (
            "a.html",
            '<dl class="std confval"><dt class="sig"><span>gap</span><a href="#gap">¶</a><dd><dl class="field-list">'
            f"<dt>Type<span>:</span><dd><p>int<dt>Default<span>:</span><dd><p>45</dl><p>{FACT}</dl>",
        ),
    ],
)
def test_a_setting_keeps_its_name_type_and_default(name, content):
    assert blocks(content, name) == [Definition("`gap`", SAID, "int", "45")]
    found = passages(content, name)
    assert any("gap" in one and FACT in one for one in found) and any("gap" in one and "45" in one for one in found)


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.rst", ".. py:function:: {}\n\n   {}\n\n   {}\n   {}"), ("a.md", ":::{{py:function}} {}\n{}\n\n{}\n{}\n:::")],
)
def test_a_function_keeps_its_signature_and_parameters(name, form):
    content = form.format("lift(gate, *turns, by=3)", FACT, ":param by: How far it goes.", ":type by: int")
    by = Definition("`by`", (Paragraph("How far it goes."),), "int")
    assert blocks(content, name) == [Definition("`lift(gate, *turns, by=3)`", (*SAID, by))]


def test_fields_nest_and_say_whether_they_are_required():
    inner = f'<Expandable title="more">\n<Field name="type" type="list<Gate>">{FACT}</Field>\n</Expandable>'
    [field] = blocks(f'<ResponseField name="weir" required>\n{inner}\n</ResponseField>', "a.mdx")
    assert field == Definition("`weir`", (Definition("`type`", SAID, "list<Gate>"),), required=True)


@pytest.mark.parametrize(
    ("name", "content", "term"),
    [
        ("a.rst", f"gap : int\n   {FACT}", "gap (int)"),
        ("a.rst", f".. glossary::\n\n   gap\n   slot\n      {FACT}", "gap, slot"),
        ("a.md", f"*[GAP]: {FACT}", "GAP"),
        ("a.html", f"<dl><div><dt>gap<dt>slot<dd>{FACT}</div></dl>", "gap, slot"),
        adoc(f"gap:: {FACT}", "gap"),
    ],
)
def test_a_term_is_a_definition(name, content, term):
    assert blocks(content, name) == [Definition(term, SAID)]


@pytest.mark.parametrize("opening", ["- Gates\n\n        ", "<!-- gates -->\n\n:   ", "Gates\n:   "])
def test_a_deeply_indented_admonition_is_read_and_ends(opening):
    content = f"{opening}!!! note\n\n{' ' * 12}{FACT}\n\nThe miller keeps the key."
    first, last = passages(content)[-2:]
    assert first.endswith(f"Note: {FACT}") and last == "The miller keeps the key."


@pytest.mark.parametrize("form", ['```js title="{}"\nlift()\n```', '<Tab title="{}">Lift it.</Tab>'])
def test_a_title_that_is_a_path_keeps_its_signs(form):
    assert blocks(form.format("__tests__/*/a*.js"), "a.mdx")[0].label == "__tests__/*/a*.js"


def test_items_in_a_cell_stay_apart():
    [table] = blocks("<table><tr><th>Gate<th>Needs<tr><td>Old<td><ul><li>oil<li>2 men</ul></table>", "a.html")
    assert table.rows == (("Old", "oil; 2 men;"),)


def test_an_icon_alone_in_a_cell_is_its_value():
    [table] = blocks('| Gate | Oiled |\n|-|-|\n| Old | <Icon icon="check" /> |', "a.mdx")
    assert table.rows == (("Old", "check"),)


def test_each_option_has_its_own_text():
    content = f".. option:: --gap <n>\n\n   {FACT}\n\n.. envvar:: WEIR\n\n   It names the weir."
    assert [block.label for block in blocks(content, "a.rst")] == ["`--gap <n>`", "`WEIR`"]


@pytest.mark.parametrize(
    ("name", "content", "label"),
    [
        ("a.rst", f".. versionchanged:: 2.4\n   {FACT}", "Changed in version 2.4"),
        ("a.rst", f".. deprecated:: 3.1 {FACT}", "Deprecated since version 3.1"),
        ("a.rst", f"{FACT}\n\n.. versionadded:: 1.10", "Added in version 1.10"),
        ("a.rst", f".. only:: windows\n\n   {FACT}", "Only on Windows"),
        ("a.rst", f".. only:: not linux\n\n   {FACT}", "Not on Linux"),
        ("a.rst", f".. tabs::\n\n   .. group-tab:: Winter\n\n      {FACT}", "Winter"),
        ("a.md", f"```{{versionremoved}} 4\n{FACT}\n```", "Removed in version 4"),
        ("a.md", f"::::{{tab-set}}\n:::{{tab-item}} Winter\n:sync: w\n\n{FACT}\n:::\n::::", "Winter"),
        ("a.md", f"/// tab | Winter\n{FACT}\n///", "Winter"),
        ("a.md", f"{{% if winter %}}\n{FACT}\n{{% endif %}}", "If winter"),
        ("a.md", f"{{% if summer %}}\n{{% else %}}\n{FACT}\n{{% endif %}}", "Unless summer"),
        ("a.mdx", f'<Tabs>\n  <Tab title="Winter">\n      {FACT}\n  </Tab>\n</Tabs>', "Winter"),
        ("a.mdx", f'<Update label="May" description="v2">\n{FACT}\n</Update>', "May, v2"),
        (
            "a.md",
            f'```mdx-code-block\n<TabItem value="Winter">\n```\n\n{FACT}\n\n```mdx-code-block\n</TabItem>\n```',
            "Winter",
        ),
        (
            "a.html",
            f'<div class="deprecated"><p><span class="versionmodified">Gone in 3: </span>{FACT}</div>',
            "Gone in 3",
        ),
    ],
)
def test_a_version_a_platform_or_a_tab_is_tied_to_its_text(name, content, label):
    assert blocks(f"{content}\n\nThe miller keeps the key.", name) == [
        Qualified(label, SAID),
        Paragraph("The miller keeps the key."),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.rst", f".. only:: windows\n\n   Gates\n   -----\n\n   {FACT}"),
        ("a.md", f'=== "Only on Windows"\n\n    # Gates\n\n    {FACT}'),
    ],
)
def test_a_section_in_a_tab_keeps_the_label(name, content):
    [unit] = chunks(content, name)
    assert (unit.headings, [span.statement for span in unit.spans]) == (("Gates",), [f"Only on Windows: {FACT}"])


@pytest.mark.parametrize(
    "content",
    [
        "<CodeGroup>\n  ```sh Linux {1} wrap\n  lift {gate}\n  ```\n</CodeGroup>",
        '```sh title="Linux"\nlift {gate}\n```',
    ],
)
def test_code_keeps_its_title(content):
    assert blocks(content, "a.mdx") == [Qualified("Linux", (Code("lift {gate}", "sh"),))]


@pytest.mark.parametrize(
    ("name", "content", "label"),
    [
        ("a.rst", f".. warning:: {FACT.replace(' for', chr(10) + '   for')}", "Warning"),
        ("a.rst", f".. admonition:: Ice\n   :class: danger\n\n   {FACT}", "Danger: Ice"),
        ("a.md", f"```{{note}} {FACT}\n```", "Note"),
        ("a.md", f":::warning[Ice]\n\n{FACT}\n\n:::", "Warning: Ice"),
        ("a.md", f"::: {{.callout-tip}}\n{FACT}\n:::", "Tip"),
        ("a.md", f'???+ danger inline "Ice"\n\n    {FACT}', "Danger: Ice"),
        ("a.md", f"> NEW: **New in 1.4.**\n>\n> {FACT}", "New in 1.4"),
        ("a.md", f"> [!CAUTION]\n> {FACT}", "Caution"),
        ("a.md", f"> :::note\n> {FACT}\n> :::", "Note"),
        ("a.md", f'{{% hint style="warning" %}}\n{FACT}\n{{% endhint %}}', "Warning"),
        ("a.mdx", f"<Warning>{FACT}</Warning>", "Warning"),
        ("a.html", f'<div class="admonition warning"><p class="admonition-title">Warning<p>{FACT}</div>', "Warning"),
        (
            "a.html",
            f'<div class="admonitionblock tip"><table><tr><td><div class="title">Tip</div><td>{FACT}</table></div>',
            "Tip",
        ),
        adoc(f"WARNING: {FACT}", "Warning"),
        adoc(f"[WARNING]\n{FACT}", "Warning"),
        adoc(f"[WARNING]\n--\n{FACT}\n--", "Warning"),
        ("a.mdx", f'<Aside type="caution" title="Ice">{FACT}</Aside>', "Caution: Ice"),
        adoc(f"[CAUTION]\n.Ice\n====\n{FACT}\n====", "Caution: Ice"),
    ],
)
def test_an_admonition_has_its_kind_and_title(name, content, label):
    assert blocks(content, name) == [Admonition(label, SAID)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.rst", f"{FACT}\n\n.. Once nine."),
        ("a.rst", f"{FACT}\n\n.. todo:: Once nine."),
        ("a.md", f"<!-- Once nine.\n\n```\n-->\n{FACT}"),
        ("a.md", FACT.replace(" for", "<!-- Once nine. --> for")),
        ("a.md", f"% Once nine.\n\n{FACT}"),
        ("a.md", f"[//]: # (Once nine.)\n\n{FACT}"),
        ("a.md", f"{{# Once nine. #}}\n{FACT}"),
        ("a.md", f"{{% comment %}}\nOnce nine.\n{{% endcomment %}}\n\n{FACT}"),
        ("a.mdx", f"{{/* Once nine.\n\n<Note>It's old.</Note> */}}\n\n{FACT}"),
        ("a.mdx", f"export const Old = () => {{\n  const a = '}}';\n\n  return <p>Once nine.</p>;\n}};\n\n{FACT}"),
        ("a.md", f"import Old from './Once nine.js';\n\n{FACT}"),
        ("a.html", f"<p>{FACT}<!-- Once nine. -->"),
        adoc(f"[comment]\nOnce nine.\n\n{FACT}"),
        adoc(f"// Once nine.\n{FACT}"),
        adoc(f"{FACT}\n\n////\nOnce nine.\n\n== Old\n////"),
        adoc(f"ifdef::old[]\nOnce nine.\nendif::[]\nifndef::old[{FACT}]"),
    ],
)
def test_comments_and_exports_are_counted_and_never_facts(name, content):
    assert text_of(content, name) == FACT
    assert "Once nine." in str(skipped(content, name))


UNKNOWN = [
    ("a.md", "{{ default_port }}"),
    ("a.md", '{{< param "port" >}}'),
    ("a.md", "{% if tls %}443{% else %}80{% endif %}"),
    ("a.mdx", "{props.port}"),
    ("a.mdx", "<Port />"),
    ("a.rst", "|port|"),
    adoc("{port}"),
]


@pytest.mark.parametrize(("name", "variable"), UNKNOWN)
def test_an_unknown_variable_costs_its_sentence_and_those_that_lean_on_it(name, variable):
    lost = [f"The gauge listens on port {variable} by default.", "It takes no password."]
    content = f"{FACT} {' '.join(lost)} The miller keeps the key."
    assert text_of(content, name) == f"{FACT} The miller keeps the key."
    assert skipped(content, name) == [(sentence, "unknown variable") for sentence in lost]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("On {{ os }}, never run:\n\n```\ndrain\n```\n\nRye is dark.", "Rye is dark."),
        ('On {{ os }}, never run:\n\n```sh title="a"\ndrain\n```\n\nRye is dark.', "Rye is dark."),
        ("1. Oil it.\n2. Set it to {{ n }}.\n3. Turn it.", "- (1) Oil it.\n- (3) Turn it."),
        ("| Gate | Gap |\n|-|-|\n| Old | {{ n }} |\n| New | 4 |", "| Gate | Gap |\n| --- | --- |\n| New | 4 |"),
        ('=== "{{ os }}"\n\n    Rye is pale.\n\nRye is dark.', "Rye is dark."),
        ("See [the tolls]({{ site_url }}/tolls) for more.\n\n{{ note }}", "See the tolls for more."),
    ],
)
def test_nothing_is_changed_by_the_loss_of_an_unknown_variable(content, expected):
    assert text_of(content) == expected
    assert {reason for _, reason in skipped(content)} == {"unknown variable"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.mdx", "export const most = 1.10;\n\nIt holds {most} tonnes."),
        ("a.mdx", "export const bin = {\n  most: '1.10',\n};\n\nIt holds{' '}{bin.most} tonnes."),
        ("a.mdx", "---\nmost: 1.10\n---\nIt holds {frontMatter.most} tonnes."),
        (
            "a.md",
            "---\nmyst:\n  substitutions:\n    most: 1.10\n    load: '{{most}} *tonnes*'\n---\nIt holds {{ load }}.",
        ),
        ("a.rst", "It holds |most| tonnes.\n\n.. |most| replace:: 1.10"),
        adoc(":most: 1.10\n:load: {most} \\\n  tonnes\n\nIt holds {load}."),
    ],
)
def test_a_known_variable_is_filled_in(name, content):
    assert text_of(content, name) == "It holds 1.10 tonnes."


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "The page uses {% if admin %} to hide {{ user }} and {#top}"),
        ("a.md", "The page uses {% if admin %} to hide the toll."),
        ("a.html", "The page uses {% if admin %} to hide {{ user }}."),
        ("a.md", "The path /mills/{id} takes {a, b}, {{1, 2}} or ${{ env.KEY }}, as in grid[i][x.y]."),
        ("a.mdx", "Write `{{ user }}`, `{user}` or `<User />` for $x^{2}$."),
        ("a.mdx", "```\nimport a from 'b'\n\n{/* c */} {{ d }}\n:::note\n```"),
        ("a.md", "```\n<!-- c --> {{ d }}\n!!! note\n```"),
    ],
)
def test_braces_in_plain_text_and_in_code_are_text(name, text):
    assert (text_of(text, name), skipped(text, name)) == (text, [])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.rst", "Call :py:meth:`~mill.Gate.lift` as :pep:`8` says.", "Call `mill.Gate.lift` as PEP 8 says."),
        ("a.rst", "Choose :menuselection:`Gate --> Lift` or `ask <a.html>`_.", "Choose Gate > Lift or ask."),
        ("a.rst", "Rye [#]_ is dark.\n\n.. [#] If ripe.", "Rye is dark. (If ripe.)"),
        ("a.md", "Call [`lift`][] on [a gate][mill.Gate]{ .wide }.", "Call `lift` on a gate."),
        ("a.md", "    print({{ n }})", "```\nprint({{ n }})\n```"),
        (
            "a.mdx",
            'Lift <Icon icon="up" /> the <Badge color={a.b}>old</Badge> gate \\{now}.',
            "Lift the old gate {now}.",
        ),
        ("a.mdx", "<div style={{gap: 1}}>\n    Lift the **old** gate.\n</div>", "Lift the old gate."),
        (
            "a.mdx",
            '<Steps>\n<Step title="Oil">Use tallow.</Step>\n<Step title="Turn" />\n</Steps>',
            "1. Oil\n\n   Use tallow.\n2. Turn",
        ),
        adoc("Run `lift --by 3` now.", "Run `lift --by 3` now."),
        ("a.rst", "It was mended in :pr:`2006`.", "It was mended in #2006."),
        ("a.md", "Lift :material-arrow-up:{ .big } the gate.", "Lift the gate."),
        adoc("[[gap]]Rye is dark. See <<gap>> too.", "Rye is dark. See gap too."),
        ("a.md", "Follow :fontawesome-brands-x-twitter: the :material-spell-check: mill.", "Follow the mill."),
        ("a.md", ":fontawesome-solid-circle-check: It runs on Linux.", "✓ It runs on Linux."),
        ("a.md", "It reads logs/*/*.txt, a/**/b and __init__.py.", "It reads logs/*/*.txt, a/**/b and __init__.py."),
        ("a.txt", "It reads logs/*/old/*/a and calls __len__().", "It reads logs/*/old/*/a and calls __len__()."),
        ("a.md", "It is __old__. It is **dry**/**wet**.", "It is old. It is dry/wet."),
        ("a.html", "It grows as x<sup>e</sup> on the 2<sup>e</sup>.", "It grows as x^e on the 2e."),
        ("a.html", "<ol reversed><li>Oats grow.<li>Rye grows.</ol>", "- (2) Oats grow.\n- (1) Rye grows."),
        ("a.mdx", '<div class="math display">a^{n}</div>', "```math\na^{n}\n```"),
        ("a.md", ":material-close: It runs on Windows.", "✗ It runs on Windows."),
        ("a.html", '<pre><span class="linenos">1</span>0 gates</pre>', "```\n0 gates\n```"),
        ("a.html", '<div class="math nohighlight">\\[a^2\\]</div>', "```math\na^2\n```"),
        ("a.rst", "A :class:`.Gate` reads :envvar:`.gates`.", "A `Gate` reads `.gates`."),
        ("a.md", r"It takes \[text | \[text, gap\]] too.", "It takes [text | [text, gap]] too."),
        adoc("Keep n <= 4 in `a -> b...` too.", "Keep n <= 4 in `a -> b...` too."),
        adoc("See {docs-url}/gates[the guide] for \\{id}.", "See the guide for {id}."),
    ],
)
def test_inline_markup_leaves_its_words(name, content, expected):
    assert text_of(content, name) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.rst", ".. list-table::\n   :header-rows: 1\n\n   * - Gate\n     - Gap\n   * - ``old``\n     - -4"),
        ("a.rst", '.. csv-table::\n   :header: "Gate", "Gap"\n\n   "``old``", -4'),
        ("a.md", "```{list-table}\n:header-rows: 1\n\n* - Gate\n  - Gap\n* - `old`\n  - -4\n```"),
        (
            "a.mdx",
            "<table>\n  <tr><th>Gate</th><th>Gap</th></tr>\n  <tr>\n<td>`old`</td><td>{-4}</td></tr>\n</table>",
        ),
        adoc('[cols="1,1" options="header"]\n|===\n|Gate\n|Gap\n\n|`old`\n|-4\n|==='),
    ],
)
def test_tables_written_as_directives(name, content):
    assert blocks(content, name) == [Table(("Gate", "Gap"), (("`old`", "-4"),))]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.rst", ".. autoclass:: mill.Gate\n   :members:", "made from code"),
        ("a.md", "::: mill.Gate\n    options:\n      members: true", "made from code"),
        ("a.rst", ".. toctree::\n\n   mill.Gate", "navigation"),
        ("a.rst", "+---+\n| mill.Gate |\n+--+", "malformed markup"),
    ],
)
def test_what_cannot_be_read_is_counted(name, content, reason):
    [(text, found)] = skipped(f"{content}\n\n{FACT}", name)
    assert ("mill.Gate" in text, found, text_of(f"{content}\n\n{FACT}", name)) == (True, reason, FACT)


def test_a_sentence_goes_on_after_code_that_ends_in_a_stop():
    sentence = "Marks that are cut with the `#gap=...` syntax suffice for the miller."
    before = "The sluice opens for 2 hours at noon."
    assert passages(f"{before} {sentence}") == [before, sentence]


@pytest.mark.parametrize(
    "code", ['@gate.step()\ndef lift():\n    print("up\\n")', "lift(gate, by=[1, 2])", "gap = 4 * x"]
)
def test_code_in_a_sites_own_directive_stays_code(code):
    assert blocks(f".. mill:example::\n\n{textwrap.indent(code, '   ')}", "a.rst") == [Code(code)]


def test_a_tables_foot_comes_last_wherever_it_is_written():
    foot, head, body = "<tfoot><tr><td>Total<td>3</tfoot>", "<thead><tr><th>Gate<th>Gap</thead>", "<tr><td>Old<td>3"
    assert blocks(f"<table>{foot}{head}{body}</table>", "a.html") == [
        Table(("Gate", "Gap"), (("Old", "3"), ("Total", "3")))
    ]


def test_half_a_character_in_a_notebook_costs_only_itself():
    cells = [{"cell_type": kind, "source": ["Mill \ud800"]} for kind in ("markdown", "code")]
    assert blocks(json.dumps({"cells": cells}), "a.ipynb") == [Paragraph("Mill \ufffd"), Code("Mill \ufffd")]


@needs_asciidoc
def test_a_books_parts_hold_their_chapters():
    book = f"= Mill\n:doctype: book\n\n[#wet]\n= Water\n\n== Sluice\n\n{FACT}\n\n"
    book += "= Wind\n\n== Sails\n\nThe cloth is 2 x 3\n= 6 yards."
    assert [(unit.section, unit.text) for unit in chunks(book, "a.adoc")] == [
        ("Mill > Water > Sluice", FACT),
        ("Mill > Wind > Sails", "The cloth is 2 x 3 = 6 yards."),
    ]
