"""The other files that a document needs: what it includes, and its site's settings."""

import pytest

from sdgq.producer.documents.markup.includes import SourceFile, excerpt
from sdgq.producer.documents.pandoc import find_pandoc
from sdgq.producer.documents.read import read_document
from sdgq.producer.inputs import read_inputs
from sdgq.text.blocks import Code, Paragraph, Skipped
from tests.support.documents import needs_asciidoc

FACT, OWN = "The sluice opens for two hours at noon.", "The miller keeps the key."
FORMS = [
    ("a.rst", ".. include:: {}"),
    ("a.md", "```{{include}} {}\n```"),
    ("a.md", '--8<-- "{}"'),
    ("a.md", '{{% include-markdown "{}" %}}'),
    ("a.mdx", "import Part from '{}';\n\n<Part />"),
    pytest.param("a.adoc", "include::{}[]", marks=needs_asciidoc),
    pytest.param("a.tex", "\\input{{{}}}", marks=needs_asciidoc),
]


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path / "cache"))
    return tmp_path / "site"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def read(root, files):
    """The first file's blocks, and its reasons for skipping."""
    write(root, files)
    name = next(iter(files))
    blocks = read_document(files[name].encode(), name, find_pandoc(), SourceFile(name, root)).blocks
    reasons = [block.reason for block in blocks if isinstance(block, Skipped)]
    return [block for block in blocks if not isinstance(block, Skipped)], reasons


@pytest.mark.parametrize(("name", "form"), FORMS)
def test_an_include_inside_the_folder_is_followed(site, name, form):
    blocks, reasons = read(site, {f"guide/{name}": f"{form.format('../parts/b.md')}\n\n{OWN}", "parts/b.md": FACT})
    assert blocks == [Paragraph(FACT), Paragraph(OWN)] and "included file" not in reasons


@pytest.mark.parametrize(("name", "form"), FORMS)
def test_an_include_that_leaves_the_folder_or_is_hidden_is_counted(site, name, form):
    write(site, {"../b.md": FACT, ".ssh/b.md": FACT})
    (site / "link.md").symlink_to(site.parent / "b.md")
    for target in ("../b.md", site.parent / "b.md", "link.md", ".ssh/b.md", "missing.md"):
        blocks, reasons = read(site, {name: f"{form.format(target)}\n\n{OWN}"})
        assert blocks == [Paragraph(OWN)] and reasons.count("included file") == 1


@pytest.mark.parametrize(("name", "form"), FORMS)
def test_a_file_that_includes_itself_is_read_once(site, name, form):
    part = f"{form.format('b.md')}\n\n{FACT}"
    blocks, reasons = read(site, {name: form.format("b.md"), "b.md": part})
    assert blocks == [Paragraph(FACT)] and reasons.count("included file") == 1


@pytest.mark.parametrize("directive", ["raw:: html\n   :file:", "csv-table::\n   :file:", "literalinclude::"])
def test_no_other_directive_opens_a_file_outside(site, directive):
    write(site, {"../b.txt": FACT})
    blocks, reasons = read(site, {"a.rst": f".. {directive} {site.parent / 'b.txt'}\n\n{OWN}"})
    assert blocks == [Paragraph(OWN)] and len(reasons) == 1


@needs_asciidoc
def test_a_missing_include_in_code_costs_only_itself(site):
    text = f"{FACT}\n\n[source,yaml]\n----\ninclude::{{samples}}/gate.yaml[tag=gaps]\n----\n\n{OWN}"
    assert read(site, {"a.adoc": text}) == ([Paragraph(FACT), Paragraph(OWN)], ["included file"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.rst", ".. literalinclude:: examples/gate.yaml\n   :lines: 3"),
        ("a.md", "```{literalinclude} examples/gate.yaml\n:start-after: tag::gap\n:end-before: end::gap\n```"),
        ("a.md", '```yaml\n--8<-- "examples/gate.yaml:3:3"\n```'),
        pytest.param(
            "pages/a.adoc", "[source,yaml]\n----\ninclude::example$gate.yaml[tag=gap]\n----", marks=needs_asciidoc
        ),
    ],
)
def test_a_part_of_a_file_is_included_as_code(site, name, content):
    gate = "name: old\n# tag::gap[]\ngap: {{ n }}\n# end::gap[]\nturns: 9\n"
    assert read(site, {name: content, "examples/gate.yaml": gate}) == ([Code("gap: {{ n }}", "yaml")], [])


def test_a_part_that_is_not_there_is_not_replaced_by_the_whole():
    source = "import os\n\nclass Gate:\n    @once\n    def lift(self):\n        pass\n"
    assert excerpt(source, {"pyobject": "Gate.lift"}) == "    @once\n    def lift(self):\n        pass"
    for option in ("pyobject", "start-after", "end-before", "tag", "lines"):
        assert excerpt(source, {option: "weir"}) is None


@pytest.mark.parametrize(
    ("name", "variable", "settings", "text"),
    [
        ("a.md", "{{ bin.most }}", "mkdocs.yml", "x: !!python/name:a.b\nextra:\n  bin:\n    most: 1.10"),
        ("a.md", "{{ most }}", "conf.py", "import a\nmyst_substitutions = {'most': '1.10', 'b': a.b}"),
        ("a.mdx", "{{most}}", "docs.json", '{"variables": {"most": "1.10"}}'),
        ("a.rst", "|release|", "conf.py", "version = release = '1.10'"),
        ("a.rst", "|most|", "conf.py", "rst_epilog = '.. |most| replace:: 1.10'"),
        pytest.param(
            "a.adoc", "{most}", "antora.yml", "asciidoc:\n  attributes:\n    most: 1.10@", marks=needs_asciidoc
        ),
    ],
)
def test_a_sites_variables_are_filled_in(site, name, variable, settings, text):
    blocks, _ = read(site, {f"docs/{name}": f"It holds {variable} tonnes.", settings: text})
    assert blocks == [Paragraph("It holds 1.10 tonnes.")]


@pytest.mark.parametrize(
    "files",
    [
        {"a.rst": "It holds |release| tonnes.", "conf.py": "release = '0'\nrelease = open('ran', 'w').name"},
        {"a.md": "It holds {{ most }} tonnes.", "mkdocs.yml": "extra:\n  most: !ENV MOST"},
        {"a.md": "It holds {{ most }} tonnes.", "../mkdocs.yml": "extra:\n  most: 4"},
        {"a.md": "It holds {{ most }} tonnes.", "mkdocs.yml": "extra:\n  most: '{{ most }}'"},
    ],
)
def test_a_value_that_only_a_build_could_tell_is_unknown(site, monkeypatch, files):
    monkeypatch.chdir(site.parent)
    assert read(site, files) == ([], ["unknown variable"]) and not (site.parent / "ran").exists()


def test_a_snippet_is_given_its_properties_and_shares_its_constants(site):
    page = "import Load from '/parts/load.mdx';\nimport {unit as u} from '/parts/load.mdx';\n\n<Load most={4} by={u} />"
    part = "export const unit = 'tonnes';\n\nIt holds {props.most} {by}."
    assert read(site, {"docs/a.mdx": page, "parts/load.mdx": part})[0] == [Paragraph("It holds 4 tonnes.")]


def test_the_cache_hides_no_change_in_an_included_file(site):
    def text():
        return "".join(unit.text for unit in read_inputs([site], only=["a.rst"]).units)

    write(site, {"a.rst": f"{OWN}\n\n.. include:: b.inc"})
    assert text() == OWN
    for fact in (FACT, FACT.replace("two", "six")):
        write(site, {"b.inc": fact})
        assert text() == f"{OWN}\n\n{fact}"
    (site / "b.inc").unlink()
    assert text() == OWN


def test_an_included_files_secrets_are_masked(site):
    write(site, {"a.rst": "To set the gate up:\n\n.. literalinclude:: gate.env", "gate.env": "password=Zq8x!vT3kd92"})
    inputs = read_inputs([site])
    assert "password=[secret]" in inputs.units[0].text and "Zq8x" not in repr(inputs)
