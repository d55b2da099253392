"""Which files of a folder are read."""

from pathlib import Path

import pytest

from sdgq.producer.inputs import read_inputs
from tests.support.teachers import able, facts

SKILL = "task_description: Reply\nseed_examples:\n- question: Open?\n  answer: Yes\n"
KNOWLEDGE = SKILL + "document:\n  patterns: ['**/*.md']\n"


def read(bench, files, **options):
    for name, text in files.items():
        bench.write(f"docs/{name}", text or "The mill grinds rye.")
    inputs = read_inputs([bench.folder / "docs"], **options)
    assert not inputs.errors
    return sorted((unit.leaf, unit.source) for unit in inputs.units), " ".join(map(str, inputs.warnings))


MIXED = {"a.md": "", "guide/b.txt": "", "x/y/qna.yaml": SKILL, "z/qna.yaml": KNOWLEDGE, "z/c.md": ""}


def test_documents_and_a_taxonomy_file_deep_among_them_are_both_used(bench):
    assert read(bench, MIXED) == ([("docs", "a.md"), ("docs", "guide/b.txt"), ("x/y", ""), ("z", "c.md")], "")


@pytest.mark.parametrize(
    ("options", "leaves"),
    [({"only": ["guide"]}, ["docs"]), ({"only": ["z"]}, ["z"]), ({"skip": ["x", "a.md"]}, ["docs", "z"])],
)
def test_globs_choose_among_both(bench, options, leaves):
    units, warnings = read(bench, MIXED, **options)
    assert ([leaf for leaf, _ in units], warnings) == (leaves, "")


@pytest.mark.parametrize("leaf", ["qna.yaml", "compositional_skills/x/qna.yaml"])
def test_documents_that_a_taxonomy_leaves_out_are_named_with_the_cause(bench, leaf):
    assert read(bench, {leaf: SKILL, "README.md": "", "attribution.txt": ""})[1] == ""
    units, warnings = read(bench, {"guide/a.md": ""})
    assert len(units) == 1 and "a.md" in warnings and f"it holds {leaf}" in warnings


@pytest.mark.parametrize("given", [["."], ["depot.md", "out"], ["depot.md", "out/README.md"], ["k.yaml"]])
async def test_an_output_folder_is_no_input(bench, monkeypatch, given):
    monkeypatch.chdir(bench.folder)
    await bench.run(able(), bench.write("depot.md", facts(3)))
    bench.write("out/exclude.txt", "A note of the user's on these rows.")
    if given == ["k.yaml"]:
        bench.write("k.yaml", KNOWLEDGE)
    inputs = read_inputs(list(map(Path, given)))
    assert [source.path for source in inputs.sources] == ["depot.md"] and not inputs.errors


def test_another_programs_manifest_hides_nothing(bench):
    assert read(bench, {"app/manifest.json": '{"files": ["a.md"]}', "app/a.md": ""})[0] == [("docs", "app/a.md")]
