import pytest

from sdgq.text.subjects import with_subjects
from tests.support.documents import chunks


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
    units = [unit for text in texts for unit in chunks(f"# {title}\n\n{text}")]
    assert {unit.subject for unit in with_subjects(units)} == {subject}
