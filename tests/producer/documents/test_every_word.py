"""Every word of a document ends in a span, a heading or a counted skip. Each word is used once, so none can hide."""

import json
import random
import re
from itertools import count

import pytest

from sdgq.producer.documents.pandoc import find_pandoc
from tests.support.documents import needs_asciidoc, read

WORD = re.compile(r"(?i)zq[a-j]+")
needs_pandoc = pytest.mark.skipif(not find_pandoc(), reason="needs pandoc")

# In these, {S} is one sentence or more, {L} a lead-in, {W} a few words, {w} one, and {B} more blocks.
# Other braces are doubled.
PROSE = ["{S}", "{S}", "{W}", "{L}", "{W}?", "Note", "Warning: {S}", "{W} - {S}", "{S} Do not {w} [{w}] it."]
PLAIN = [*PROSE, "- {W}\n- {S}", "1. {S}\n2. {W}", "Step 2: {S}", "{w} {{% {w} %}} and {{{w}}}."]
TABLES = [
    "| {w} | {w} | {w} |\n|---|---|---|\n| {w} | {W} | 4 |\n| {w} | | |\n| {w} | 5 g 9 g | |\n| | {w} | |",
    "| {w} | {w} | |\n|---|---|---|\n| | {w} | {w} |\n| {w} | {S} | - |",
    "| {w} | {w} |\n|---|---|\n| | kg |\n| {w} | 3 |\n| {w} | |",
]
MARKDOWN = [
    *PLAIN,
    *TABLES,
    "## {W}",
    "### Step 1: {W}",
    "## References\n\n- {W}, A. (1990). {W}. Velden Press.",
    "```\n{W}\n```",
    "- {S}\n\n  {B}\n- {W}",
    "1. {L}\n\n   {B}",
    "> {B}",
    "> [!WARNING]\n> {S}",
    "{w}\n: {S}",
    "{S} ~~{W}~~ ![{W}](a.png)[{w}](b.md) <!-- {W} -->",
    '!!! note "{W}"\n\n    {B}',
    '=== "{W}"\n\n    {B}',
    ":::tip[{W}]\n\n{S}\n\n:::",
    "```{{versionadded}} 2.1\n{S}\n```",
    "{W} is {{{{ {w} }}}} {w}.",
]
MDX = [
    *PROSE,
    *TABLES,
    "## {W}",
    "- {W}\n- {S}",
    "```\n{W}\n```",
    "<Note>\n  {B}\n</Note>",
    '<Tabs>\n<Tab title="{W}">\n\n{B}\n\n</Tab>\n</Tabs>',
    '<ParamField path="{w}" type="{w}" default="{w}">\n  {B}\n</ParamField>',
    '<Card title="{W}">\n  {S}\n</Card>',
    "{{/* {W} */}}",
    "{W} is {{props.{w}}} {w}.",
]
HTML = [
    *(f"<p>{form}</p>" for form in PROSE),
    "<h2>{W}</h2>",
    "<pre><code>{W}</code></pre>",
    "<ul><li>{W}<li>{B}</ul>",
    "<ol><li>{B}<li>{S}</ol>",
    "<dl><dt>{w}<dd>{B}<dt>{w}<dt>{w}<dd>{W}</dl>",
    "<blockquote>{B}</blockquote>",
    '<div role="tabpanel" aria-label="{W}">{B}</div>',
    "<details><summary>{W}</summary>{B}</details>",
    "<nav><a href=a>{W}</a></nav><p hidden>{S}</p><p>{S}<sup>[{w}]</sup> <del>{W}</del>",
    "<table><caption>{W}</caption><tr><th rowspan=2>{w}<th colspan=2>{w}"
    "<tr><th>{w}<th>{w}<tr><td>{w}<td>{W}<td></table>",
]
RST = [
    *PROSE,
    "{W}\n" + "=" * 60,
    "- {W}\n- {S}",
    "#. {S}\n#. {W}",
    "{L}:\n\n   {W}",
    "{w}\n   {S}",
    ".. warning::\n\n   {B}",
    ".. deprecated:: 3.1\n\n   {B}",
    ".. only:: {w}\n\n   {B}",
    ".. confval:: {w}\n   :type: {w}\n   :default: {w}\n\n   {B}",
    ".. py:function:: {w}({w}=3)\n\n   {S}\n\n   :param {w}: {S}",
    ".. list-table:: {W}\n   :header-rows: 1\n\n   * - {w}\n     - {w}\n   * - {w}\n     - {S}",
    ".. {W}",
]
ASCIIDOC = [
    *PROSE,
    "== {W}",
    "* {W}\n* {S}",
    ". {S}\n. {W}",
    ".{W}\n----\n{W}\n----",
    "{w}:: {S}",
    "WARNING: {S}",
    "[NOTE]\n====\n{S}\n\n{S}\n====",
    "|===\n|{w} |{w}\n\n|{w} |{S}\n|===",
    "// {W}",
    "{W} is {{{w}}} {w}.",
]
LATEX = [
    *PROSE,
    "\\section{{{W}}}",
    "\\begin{{itemize}}\\item {W}\n\\item {S}\\end{{itemize}}",
    "\\begin{{description}}\\item[{w}] {S}\\end{{description}}",
    "\\begin{{verbatim}}\n{W}\n\\end{{verbatim}}",
    "\\begin{{tabular}}{{ll}}{w} & {w}\\\\ {w} & {W}\\end{{tabular}}",
    "{S}\\footnote{{{S}}} \\cite{{{w}}}",
]


class Author:
    def __init__(self, forms, seed):
        self.forms, self.rng, self.numbers = forms, random.Random(seed), count()

    def blocks(self, most, depth=0):
        forms = [form for form in self.forms if depth < 2 or "{B}" not in form]
        return "\n\n".join(self.filled(self.rng.choice(forms), depth) for _ in range(self.rng.randint(1, most)))

    def filled(self, form, depth):
        def part(found):
            if found["kind"] != "B":
                return getattr(self, found["kind"])() if found["kind"] else found[0][0]
            margin = re.match(r"[ >]*", form[: found.start()].rpartition("\n")[2])[0]
            return self.blocks(3, depth + 1).replace("\n", f"\n{margin}")

        return re.sub(r"\{\{|\}\}|\{(?P<kind>[SLWwB])\}", part, form)

    def w(self):
        return "zq" + str(next(self.numbers)).translate(str.maketrans("0123456789", "abcdefghij"))

    def W(self):
        return " ".join(self.w() for _ in range(self.rng.randint(1, 3))).capitalize()

    def L(self):
        return f"The {self.w()} has these {self.w()}:"

    def S(self):
        forms = [
            "The {} is a {} of the {}.",
            "It has a {}.",
            "{}.",
            "Is the {} in the {}?",
            "Use the {} and {} at 4 V.",
        ]
        chosen = self.rng.choices(forms, k=self.rng.randint(1, 4))
        return " ".join(form.format(self.w(), self.w(), self.w()).capitalize() for form in chosen)


def notebook(text):
    cells = [{"cell_type": "markdown", "source": text}]
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})


@pytest.mark.parametrize(
    ("name", "forms", "wrap"),
    [
        ("a.md", MARKDOWN, str),
        ("a.mdx", MDX, str),
        ("a.txt", [*PLAIN, *TABLES], str),
        ("a.html", HTML, str),
        ("a.rst", RST, str),
        ("a.ipynb", MARKDOWN, notebook),
        ("a.eml", PLAIN, "Subject: Parts\n\n{}".format),
        pytest.param("a.adoc", ASCIIDOC, str, marks=needs_asciidoc),
        pytest.param("a.tex", LATEX, str, marks=needs_pandoc),
    ],
    ids=["md", "mdx", "txt", "html", "rst", "ipynb", "eml", "adoc", "tex"],
)
def test_every_word_is_in_a_span_a_heading_or_a_counted_skip(name, forms, wrap):
    for seed in range(40):
        text = Author(forms, seed).blocks(25)
        chunks = read(wrap(text), name, tokens=[16, 60, 500][seed % 3])
        ends = [heading for chunk in chunks for heading in chunk.unit.headings]
        ends += (span.passage for chunk in chunks for span in chunk.unit.spans)
        ends += (one.text for chunk in chunks for one in (*chunk.skipped, *chunk.unasked))
        lost = set(WORD.findall(text.lower())) - set(WORD.findall(" ".join(ends).lower()))
        assert not lost, (seed, [line for line in text.splitlines() if lost & set(WORD.findall(line.lower()))])
