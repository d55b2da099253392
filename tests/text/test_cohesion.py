"""Which sentences are stated together, and which are asked about apart."""

import pytest

from sdgq.text.commands import blocks_to_type
from sdgq.text.facts import facts_in
from sdgq.text.language import language
from tests.support.documents import spans, unasked

PURGE = "```\ntessel purge\n```"


def stated(text):
    return [fact.statement for span in spans(text) for fact in facts_in(span, language("English"))]


@pytest.mark.parametrize(
    "text",
    [
        "To keep old files, set `keep`. Then nothing is ever purged.",
        "Ignored files stay tracked once they were added. You can untrack such files with `tessel drop`.",
        "Suppose that the north disk fails. Tessel reads from the south disk.",
        "The river may freeze in January. For example, ice covered the weir in 1963.",
        "Tessel can purge old files. Run `tessel purge` every night.",
        "Several limits apply to a vault. No file may be larger than the disk.",
        "Tessel reads keys from a keyring. If the keyring is locked, Tessel waits for the keys.",
        "Tessel can mirror a whole vault.\n\nIn that case, every write takes longer.",
        f"Tessel can free the disk.\n\nThis is done by a purge:\n\n{PURGE}",
        f"Old files are removed by a purge.\n\n{PURGE}",
    ],
)
def test_what_would_mislead_or_say_nothing_alone_is_stated_together(text):
    assert {" ".join(one.split()) for one in stated(text)} == {" ".join(text.split())}


@pytest.mark.parametrize(
    "said",
    [
        ["Staff may work at home on Fridays.", "Overtime needs a manager's consent.", "Laptops must be encrypted."],
        ["Crate one holds 500 bolts.", "Crate two also holds 300 nuts."],
        ["The ferry sails every morning.", "It carries cattle and timber."],
        ["Suppose that the north disk fails. Tessel waits for it.", "To list the disks, run `tessel disks`."],
    ],
)
def test_sentences_with_facts_of_their_own_stay_apart(said):
    assert stated(" ".join(said)) == said


def test_a_signpost_is_counted_and_does_not_part_code_from_what_explains_it():
    signpost = "See the example below for details."
    text = f"A purge frees the disk. {signpost}\n\n{PURGE}"
    assert stated(text) == [f"A purge frees the disk.\n\n{PURGE}"]
    assert (signpost, "points elsewhere") in unasked(text)


@pytest.mark.parametrize(
    "text",
    ["Consult your doctor before use.", "This guide covers firmware 2.4 and later.", "See a vet if the limp lasts."],
)
def test_advice_is_no_signpost(text):
    assert stated(text) == [text]


def test_a_long_list_is_one_fact():
    items = ", ".join(
        f"{colour} glazed roof tiles" for colour in ("red", "blue", "green", "grey", "pink", "black", "tan")
    )
    assert len(stated(f"The kiln fires {items}.")) == 1


def test_a_transcript_keeps_the_comments_on_its_commands_and_not_their_output():
    transcript = "```sh\n# Either:\n$ tessel purge\n# 3 files\ndone\n# Or:\n$ tessel drop \\\n  --all\n```"
    assert blocks_to_type(transcript) == ["```sh\n# Either:\ntessel purge\n# Or:\ntessel drop --all\n```"]
