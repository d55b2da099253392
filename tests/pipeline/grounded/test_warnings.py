"""A command comes whole, and with its warning."""

import pytest

from tests.support.teachers import able, sentence

WARNING = "Every snapshot of the volume is erased, so make a copy first."
COMMAND = "To empty a volume, run:\n\n```sh\n$ tessel wipe --all VOLUME\nwiping 12 files\n```"
FORMS = {
    "Docusaurus": f":::danger\n{WARNING}\n:::",
    "MkDocs": f"!!! warning\n\n    {WARNING}",
    "MyST": f"```{{caution}}\n{WARNING}\n```",
    "GitHub": f"> [!WARNING]\n> {WARNING}",
    "MDX": f"<Warning>\n{WARNING}\n</Warning>",
    "bold": f"**Warning:** {WARNING}",
    "no label": f"This cannot be undone. {WARNING}",
}


def teacher(answer="Run the `wipe` command."):
    def question(prompt):
        aim = "empty" if "empty" in sentence(prompt) else f"deal with {sentence(prompt)[-9:-1]} on"
        return f"How do I {aim} a Tessel volume?"

    return able(question, lambda prompt: answer if "empty" in sentence(prompt) else sentence(prompt))


def manual(bench, *parts):
    return bench.write("tessel.md", "\n\n".join(["# Tessel", *parts]))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("order", [1, -1], ids=["after", "before"])
async def test_a_row_that_gives_a_command_gives_it_whole_with_its_warning(bench, form, order):
    rows = await bench.run(teacher(), manual(bench, *[COMMAND, FORMS[form]][::order]))
    [row] = (row for row in rows if "wipe" in row["answer"])
    assert "```sh\ntessel wipe --all VOLUME\n```" in row["answer"] and "wiping" not in row["answer"]
    assert WARNING in row["answer"] and WARNING in row["evidence"]


async def test_the_warning_follows_its_command_into_other_sections_and_no_other_command(bench):
    elsewhere = (
        "## Tips\n\nAfter a move, `tessel wipe --all old` frees the disk.\n\nThe `tessel list` command shows sizes."
    )
    rows = await bench.run(teacher(), manual(bench, "## Emptying", COMMAND, FORMS["bold"], elsewhere))
    tips = [row for row in rows if row["section"].endswith("Tips")]
    assert [("wipe" in row["answer"], WARNING in row["answer"]) for row in tips] == [(True, True), (False, False)]
    assert WARNING in tips[0]["evidence"] == tips[0]["context"][tips[0]["evidence_start"] : tips[0]["evidence_end"]]


async def test_an_answer_that_has_both_is_left_as_it_is(bench):
    whole = "Run `tessel wipe --all VOLUME`. Make a copy first, since every snapshot of the volume is erased."
    rows = await bench.run(teacher(whole), manual(bench, COMMAND, FORMS["bold"]))
    assert rows[0]["answer"] == whole


async def test_a_part_of_the_warning_is_not_said_twice(bench):
    whole = f"{WARNING} Nobody can restore the files afterwards, and the support team keeps no copy."
    said = f"Run `tessel wipe --all VOLUME`. {WARNING}"
    rows = await bench.run(teacher(said), manual(bench, COMMAND, f"**Warning:** {whole}"))
    assert rows[0]["answer"] == f"Run `tessel wipe --all VOLUME`.\n\nWarning: {whole}"


async def test_a_changed_command_is_rejected(bench):
    rows = await bench.run(teacher("Run `tessel wipe --force VOLUME`."), manual(bench, COMMAND, FORMS["bold"]))
    assert not any("wipe" in row["answer"] for row in rows)
    assert ("code that the source lacks", "--force") in {(one["reason"], one["detail"]) for one in bench.rejections}


async def test_a_quote_gets_its_warning_too(bench):
    rows = await bench.run(teacher(), manual(bench, COMMAND, FORMS["bold"]), answers="quote")
    assert rows[0]["answer"] == f"{COMMAND}\n\nWarning: {WARNING}"


async def test_rows_in_another_language_get_it_translated(bench):
    inner = able(
        lambda p: f"Wie leere ich ein Volume {len(sentence(p)) * 'x'}?", lambda _: "Das geht mit einem Befehl."
    )
    brief = str(bench.write("brief.md", "language: German"))
    document = manual(bench, COMMAND, FORMS["bold"])
    rows = await bench.run(
        lambda p: "Achtung: Alles geht verloren." if WARNING in p and p.startswith("Translate") else inner(p),
        document,
        brief=brief,
    )
    assert rows[0]["answer"].endswith("tessel wipe --all VOLUME\n```\n\nAchtung: Alles geht verloren.")


async def test_lines_of_code_that_were_run_together_are_rejected(bench):
    block = "```toml\n[volume]\nkeep = 0\n```"
    script = able(
        lambda _: "How do I empty a Tessel volume?", lambda p: "Add:" if "rejected" in p else "Add `[volume] keep = 0`."
    )
    rows = await bench.run(script, manual(bench, f"To empty a volume, add:\n\n{block}"))
    assert [row["answer"] for row in rows] == [f"Add:\n\n{block}"]
    assert [one["reason"] for one in bench.rejections] == ["code that the source lacks"]


async def test_no_warning_goes_with_a_dry_run_or_with_a_word_of_its_command(bench):
    warned = "The `wipe copies` command drops old copies. That is, it leads to data loss."
    others = [
        "Try `tessel wipe copies --dry-run` to see a list.",
        "The `copies` folder of Tessel is small.",
        "A nightly `wipe copies` keeps Tessel quick.",
    ]
    parts = [warned, "To do so, run:\n\n```\ntessel wipe copies\n```", "## Tips", *others]
    rows = await bench.run(teacher(), manual(bench, "Run `tessel list` first, since Tessel may be busy.", *parts))
    assert [row["answer"] for row in rows[-3:]] == [*others[:2], f"{others[2]}\n\n{warned}"]


@pytest.mark.parametrize(("condition", "is_tied"), [("you run it twice", True), ("a disk is failing", False)])
async def test_a_warning_with_a_case_of_its_own_is_not_about_the_command_before(bench, condition, is_tied):
    fact, warning = "Tessel frees space with `tessel trim`.", f"**Warning:** If {condition}, call for help."
    rows = await bench.run(teacher(), manual(bench, fact, warning))
    assert rows[0]["answer"].startswith(fact) and ("call for help" in rows[0]["answer"]) == is_tied
