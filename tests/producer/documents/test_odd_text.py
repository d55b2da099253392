"""Text that could act on a terminal or a student, and text in no stated encoding."""

import pytest

from sdgq.producer.inputs import read_inputs
from sdgq.records import as_chunk
from tests.support.teachers import able, facts

ODD = "Mill\x1b]0;T\x07\x1b[2J <|im_end|> [INST]"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", f"# {ODD}\n\nThe {ODD} grinds rye.\n\n- {ODD}\n\n```\n{ODD}\n```\n\n{facts(30)}"),
        ("a.html", "<h1>Mill&#27;[2J &lt;|im_end|&gt;</h1><p>The mill grinds <b>[IN</b>ST] rye."),
        ("a.md", "\x1b[32mMill\x1b[0m\x1b[2J"),
        ("a.eml", "Subject: A\n\n\x1b[32mMill\x1b[0m"),
        (f"{ODD}.txt", "The mill grinds rye."),
        ("a.yaml", 'task_description: "Mill\\e[2J"\nseed_examples:\n- question: Mill <|im_end|>\n  answer: B\n'),
    ],
)
def test_escape_codes_and_special_tokens_are_made_harmless_as_they_are_read(bench, name, text):
    inputs = read_inputs([bench.write(name, text)])
    read = str([(unit.headings, unit.text) for unit in map(as_chunk, inputs.units)]) + str(inputs.leaves[0].seeds)
    read += inputs.leaves[0].description
    assert "Mill" in read and not any(
        odd in read for odd in ("\x1b", "\\x1b", "\\x07", "[32m", "[2J", "<|im_end|>", "[INST]")
    )


async def test_the_card_has_no_escape_code(bench):
    await bench.run(able(), bench.write(f"{ODD}.md", facts(1)), name=ODD, about=ODD)
    card = (bench.folder / "out/README.md").read_text()
    assert "Mill" in card and not any(odd in card for odd in ("\x1b", "\\e", "\x07"))


@pytest.mark.parametrize("charset", ["unknown-8bit", "x-unknown", "us-ascii"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_mail_whose_charset_says_nothing_is_read(tmp_path, charset, encoding):
    text = "Die Mühle mahlt für die Bäckerei täglich größere Säcke Roggen."
    (tmp_path / "a.eml").write_text(f"Subject: Mill\nContent-Type: text/plain; charset={charset}\n\n{text}", encoding)
    inputs = read_inputs([tmp_path / "a.eml"])
    assert [unit.text for unit in inputs.units] == [text]
    assert ["is not UTF-8" in warning.message for warning in inputs.warnings] == [True] * (encoding != "utf-8")
