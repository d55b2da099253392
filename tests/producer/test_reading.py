"""Limits, the cache, and choosing files."""

import json
import os
import re
import zipfile
from pathlib import Path

import psutil
import pytest

from sdgq.producer import isolation, reading
from sdgq.producer.inputs import read_inputs
from sdgq.producer.patterns import GlobFilter
from tests.support.endpoint import prompt_of
from tests.support.pdfs import pdf
from tests.support.processes import until
from tests.support.teachers import able

FACT = "The mill grinds rye on Mondays."


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path / ".cache"))
    (tmp_path / "good.md").write_text(FACT)
    return tmp_path


def refusal(folder):
    inputs = read_inputs([folder])
    assert [unit.text for unit in inputs.units] == [FACT]
    [warning] = inputs.warnings
    return str(warning)


def test_an_archive_that_unpacks_past_the_limit_is_refused(folder):
    with (
        zipfile.ZipFile(folder / "a.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("word/document.xml", "w") as member,
    ):
        for _ in range(501):
            member.write(b" " * 2**20)
    assert "a.docx: unpacks to more than the limit of 500 MB" in refusal(folder)


def test_a_file_nested_too_deep_is_refused(folder):
    (folder / "a.html").write_text("<div>" * 200_000 + FACT)
    assert "a.html: has elements nested hundreds deep" in refusal(folder)


def test_a_converter_that_hangs_is_ended(folder, tmp_path_factory, monkeypatch):
    program = tmp_path_factory.mktemp("bin") / "pandoc"
    program.write_text(f"#!/bin/sh\necho $$ > {program}.pid\nexec sleep 600\n")
    program.chmod(0o755)
    monkeypatch.setattr(reading, "find_pandoc", lambda: str(program))
    read_inputs([folder])  # Now cached, so the short limit is for the converter alone.
    monkeypatch.setattr(reading, "SECONDS", 8)
    (folder / "a.tex").write_text(FACT)
    assert "a.tex: was not read within the limit of 8 s" in refusal(folder)
    pid = int(program.with_suffix(".pid").read_text())
    until(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)


def test_a_file_that_needs_too_much_memory_is_refused(folder, monkeypatch):
    read_inputs([folder])
    monkeypatch.setattr(isolation, "MAX_MEMORY_BYTES", 2**29)
    (folder / "a.html").write_text("<p>a" * 5_000_000)
    assert "a.html: crashed its reader, or needs more than the limit of 0.5 GB" in refusal(folder)


def test_an_unchanged_file_is_not_read_twice(folder, monkeypatch):
    first, calls = read_inputs([folder]), []
    monkeypatch.setattr(reading, "isolated", lambda *call: calls.append(call) or isolation.isolated(*call))
    assert read_inputs([folder]) == first and not calls
    before = (folder / "good.md").stat()
    (folder / "good.md").write_text(FACT.replace("rye", "oat"))
    os.utime(folder / "good.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "oat" in read_inputs([folder]).units[0].text


def test_a_cache_that_cannot_be_written_is_done_without(folder, monkeypatch):
    monkeypatch.setenv("SDGQ_CACHE", str(folder / "good.md" / "cache"))
    assert [unit.text for unit in read_inputs([folder]).units] == [FACT]


@pytest.mark.parametrize(
    ("only", "skip", "expected"),
    [
        (["*.md"], [], ["drafts/b.md", "good.md", "guide/old/d.md"]),
        (["guide/*"], [], ["guide/c.txt"]),
        (["guide", "GOOD.*"], ["old"], ["good.md", "guide/c.txt"]),
        ([], ["drafts/**", "**/*.txt"], ["good.md", "guide/old/d.md"]),
    ],
)
def test_globs_narrow_a_folder(folder, only, skip, expected):
    for name in ("drafts/b.md", "guide/c.txt", "guide/old/d.md"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(FACT)
    inputs = read_inputs([folder], only=only, skip=skip)
    assert ([source.path for source in inputs.sources], inputs.warnings) == (expected, [])


def test_a_glob_on_a_lone_file_searches_no_folder(folder, monkeypatch):
    monkeypatch.setattr(Path, "iterdir", lambda path: pytest.fail(f"{path} was searched"))
    files = [folder / "good.md"]
    assert (GlobFilter(only=["*.MD"]).select(folder, files), GlobFilter(skip=["good.*"]).select(folder, files)) == (
        files,
        [],
    )


def test_a_glob_that_matches_nothing_is_named(folder):
    assert "`draft` matches no file" in str(read_inputs([folder], skip=["draft"]).warnings[0])
    assert "has no file that --only and --skip leave" in str(read_inputs([folder], only=["*.pdf"]).errors[0])


def test_inspect_shows_spans_and_what_was_skipped(sdgq):
    sdgq.write("a.md", f"# Mill\n\n{FACT}\n\n## Old\n\n~~The toll was nine crowns a sack until May.~~")
    lines = [json.loads(line) for line in sdgq("inspect", "a.md", "--json").stdout.splitlines()]
    struck = {"text": "The toll was nine crowns a sack until May.", "reason": "struck text"}
    assert lines == [
        {"source": "a.md", "section": "Mill", "text": FACT, "spans": [FACT], "skipped": []},
        {"source": "a.md", "section": "Mill > Old", "text": "", "spans": [], "skipped": [struck]},
    ]
    shown = sdgq("inspect", "a.md", "--chunks").stdout
    assert f"1  {FACT}" in shown and f"skipped, struck text: {struck['text']}" in shown
    assert "absent.md: does not exist" in sdgq("inspect", "absent.md", code=2).stderr


def test_inspect_opens_with_what_was_found_and_an_example_of_each_skip(sdgq):
    (sdgq.folder / "docs").mkdir()
    sdgq.write("docs/a.md", "# Mill\n\nThe mill grinds rye. ~~Old toll.~~\n\n~~The toll was nine crowns.~~")
    sdgq.write("docs/b.md", "| Port | Toll | Days |\n|-|-|-|\n| Askel | 4 | 2 |")
    (sdgq.folder / "docs/c.pdf").write_bytes(pdf(*[[(72, 500, 12, text)] for text in (FACT, "The weir is old.")]))
    lines = [line.strip() for line in sdgq("inspect", "docs").stdout.splitlines()]
    assert lines[0] == f"3 documents: 2 pages, {21 + len(FACT.split())} words"
    assert re.fullmatch(r"5 facts in 4 spans\. [78]\d% of the text is in spans\.", lines[1])
    assert lines[3:7] == ["Skipped:", "struck text: 2 passages, 7 words", "The toll was nine crowns.", "in a.md: Mill"]
    assert lines[8:10] == ["Least in spans:", "37%  a.md"] and FACT not in " ".join(lines)


def test_validate_preview_and_the_report_say_where_much_was_skipped(sdgq, endpoint):
    endpoint.script = lambda body: able()(prompt_of(body))
    sdgq.write("a.md", f"# Mill\n\n{FACT}\n\n## Old\n\n~~The toll was nine crowns a sack until May.~~")
    warning, teacher = (
        "58% of its text is skipped, most of it in Mill",
        ["--endpoint-url", endpoint.url, "--model", "m"],
    )
    assert warning in sdgq("validate", "a.md").stderr
    assert warning in sdgq("preview", "a.md", *teacher).stderr
    sdgq("run", "a.md", *teacher, "-o", "out")
    assert warning in (sdgq.folder / "out/report.html").read_text()
