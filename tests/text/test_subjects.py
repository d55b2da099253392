import pytest

from sdgq.records import Unit
from sdgq.text.spans import with_spans
from sdgq.text.subjects import with_subjects


@pytest.mark.parametrize(
    ("title", "texts", "subject"),
    [
        ("Logging", ["Run `tessel log` to see it.", "By default tessel keeps a week.", "Then tessel stops."], "tessel"),
        (
            "Limits",
            ["Files in LumoFS are small.", "A URL is short, and LumoFS signs the URL.", "LumoFS hums a tune."],
            "LumoFS",
        ),
        ("Elm Mill", ["Corn goes to the Elm Mill.", "The Elm Mill is old, and the Elm Mill is grey."], "Elm Mill"),
        ("Using tools", ["Some tools are old.", "See the Tools page for tools.", "All of the tools are free."], ""),
        ("Getting started", ["Open the lid, and press the red key.", "It works with Redis servers too."], ""),
    ],
)
def test_a_documents_subject_is_the_name_that_runs_through_it(title, texts, subject):
    units = [with_spans(Unit(leaf="a", source="a.md", headings=(title,), text=text))[0] for text in texts]
    assert {unit.subject for unit in with_subjects(units)} == {subject}
