import pytest

from sdgq.errors import InputError
from sdgq.producer.brief import read_brief
from sdgq.records import Style


@pytest.mark.parametrize(
    ("text", "share"),
    [
        ("Be kind.\nrefusals: 0.3", 0.3),
        ("tone: kind\nrefusal_share: '15%'", 0.15),
        ("Be kind. About 20% of the rows should be refusals.", 0.2),
        ("Be kind. Decline discounts over 10%.", None),
    ],
)
def test_a_brief_may_state_the_share_of_refusals(bench, text, share):
    brief = read_brief(bench.write("brief.md", text))
    assert brief.refusals == share and "kind" in brief.text


@pytest.mark.parametrize(
    "lines",
    [
        "questions: fact 75%, how-to 25%\nlength: short\nlanguage: German",
        "- **Questions:** 75 % facts; 25 % how to.\n- **Length:** Short\n- **Language:** Deutsch",
        "questions = fact 0.6 and howto 0.2\r\nlength = 'short'\r\nlanguage = de-DE\r\n",
    ],
)
def test_its_settings_are_read_however_they_are_typed_and_leave_its_words(bench, lines):
    brief = read_brief(bench.write("brief.md", f"Be kind.\n{lines}"))
    assert brief.style.questions == pytest.approx({"fact": 0.75, "how-to": 0.25})
    assert (brief.text, brief.style.length, brief.style.language) == ("Be kind.", "short", "German")


@pytest.mark.parametrize(
    "text", ["Questions: mostly about billing, and often angry", "Length: as a letter", "Language: plain, no jargon"]
)
def test_a_line_that_only_has_a_settings_name_stays_plain_words(bench, text):
    assert read_brief(bench.write("brief.md", text)) == (text, None, Style())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("refusals: 15", "gives 15 as the share"),
        ("questions: fact 50%, riddle 50%", "no question type `riddle`. Use: fact, how-to"),
        ("questions: fact 50%, why", "needs a share for each"),
        ("length: tiny", "Use one of: short, medium, long"),
        ("language: Germann", "names no language in `Germann`"),
        ("length: long", "sets `length` twice"),
    ],
)
def test_a_setting_that_cannot_be_used_is_refused_at_its_line(bench, line, message):
    first = "length: short" if "twice" in message else "Hello"
    with pytest.raises(InputError, match=rf"brief.md:2: .*{message}"):
        read_brief(bench.write("brief.md", f"{first}\n{line}"))


def test_a_pasted_brief_keeps_its_settings(tmp_path):
    (tmp_path / "b.txt").write_text("\x1b[32mBakers\xa0ask.\x1b[0m\nrefusals:\xa020\u202f%")
    assert read_brief(tmp_path / "b.txt")[:2] == ("Bakers ask.", 0.2)
