import asyncio
import re
from collections import Counter

import pytest

from sdgq.api import exam as writing
from sdgq.api.submit import submit
from sdgq.broker.reading import Reader
from sdgq.collector import exam
from sdgq.collector.collect import collect, load
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError, SdgqError
from sdgq.evaluation import questions
from sdgq.worker.settings import Settings
from tests.support.teachers import ScriptedTeacher, able, examiner, facts, sentence


class Writer:
    """Stands in for `ModelRuns`, with a worker in this process."""

    def __init__(self, bench, script=None):
        self.bench, self.teacher = bench, ScriptedTeacher(script or examiner())
        self.identity, self.settings = self.teacher.identity, Settings(model="unused")

    def run(self, plan):
        reader = Reader(self.bench.redis, run := submit(plan, self.bench.session, remember=False))
        asyncio.run(self.bench.worker(self.teacher).run())
        found = list(reader.outcomes()), reader.progress()
        self.bench.session.runs.remove(run)
        return found


def make(bench, text, script=None, **options):
    asyncio.run(bench.run(script or able(), bench.write("depot.md", text), **options))
    return bench.folder / "out"


def written(bench, folder, size, script=None):
    writing.write(folder, size, Writer(bench, script))
    return exam.read(folder)


def crates(entries):
    return [int(re.search(r"number (\d+)", one.evidence)[1]) for one in entries if one.covered]


def test_it_is_spread_over_the_source_whichever_facts_got_a_row(bench):
    folder = make(bench, facts(60), rows=12)
    taught = {int(re.search(r"number (\d+)", row["evidence"])[1]) for row in bench.rows}
    entries = written(bench, folder, 12)
    assert len(set(asked := crates(entries))) == 12 and len(taught & set(asked)) <= 6
    assert min(Counter(number // 20 for number in asked)[third] for third in range(3)) >= 3
    assert all(one.answer.rstrip(".") in one.evidence and one.evidence in one.context for one in entries)
    assert [one.answer for one in entries if not one.covered] == [""] * 3
    assert len(load(folder)["train"]) == 12


def test_a_question_that_is_like_a_taught_one_is_asked_again_in_other_words(bench):
    folder, good = make(bench, facts(6)), examiner()

    def copying(prompt):
        if sentence(prompt) and "other words" not in prompt:
            return able(lambda text: f"Which things does {' '.join(sentence(text).split()[:4])} hold?")(prompt)
        return good(prompt)

    entries = [one for one in written(bench, folder, 6, copying) if one.covered]
    assert len(entries) == 6 and not any("hold" in one.question for one in entries)


def test_no_fact_is_asked_twice_and_a_wrong_reference_is_left_out(bench, caplog):
    folder, good = make(bench, facts(6)), examiner()
    entries = written(bench, folder, 50, lambda prompt: good(prompt).replace("A: 503", "A: 999"))
    assert sorted(crates(entries)) == [0, 1, 2, 4, 5] and "5 of 50 questions" in caplog.text


def test_a_writer_whose_questions_all_fail_leaves_no_exam(bench):
    folder = make(bench, facts(3))
    with pytest.raises(SdgqError, match="wrote no question"):
        written(bench, folder, 3, able())
    assert questions.in_folder(folder) is None


def test_it_keeps_corrections_and_outlasts_a_collect_and_a_remix(bench):
    folder = make(bench, facts(9))
    first, *rest = written(bench, folder, 5)
    exam.write(folder, entries := [first.model_copy(update={"answer": "Mended"}), *rest])
    bench.collect(system_prompt="Be brief.")
    assert written(bench, folder, 5, lambda prompt: 1 / 0) == entries and not bench.summary.warnings
    found = questions.read(str(folder))
    assert found.tests == "exam" and found.questions[0].messages()[0]["content"] == "Be brief."
    collect([folder], DatasetOptions(output=bench.folder / "remix"), None)
    assert exam.read(bench.folder / "remix") == entries
    assert len(crates(written(bench, folder, 7))) == 7


def test_a_refresh_takes_the_questions_on_changed_sections_and_the_exam_can_be_renewed(bench):
    folder = make(bench, facts(9))
    written(bench, folder, 9)
    make(bench, facts(9).replace("504", "604"))
    assert sorted(crates(left := exam.read(folder))) == [0, 1, 2, 6, 7, 8] and all(one.covered for one in left)
    assert "has lost 5 questions" in bench.summary.warnings[-1]
    assert "604." in [one.answer for one in written(bench, folder, 9)]


def test_a_question_that_the_dataset_comes_to_have_leaves_the_exam(bench):
    folder = make(bench, facts(6))
    written(bench, folder, 6)
    copied, usual = examiner(), able()
    make(
        bench,
        facts(6),
        lambda prompt: (copied if "number 4" in sentence(prompt) else usual)(prompt),
        identity={"name": "other"},
        seed=1,
    )
    assert sorted(crates(exam.read(folder))) == [0, 1, 2]  # The three of a section differ in one word.


def test_it_has_nothing_that_is_excluded_or_masked(bench):
    folder = make(bench, facts(6) + " Write to ann@depot.example for more.", redact=True)
    written(bench, folder, 6)
    assert "number 1 " in (text := (folder / exam.FILE).read_text()) and "ann@" not in text
    span = next(row["span_id"] for row in bench.rows if "number 1 " in row["evidence"])
    bench.collect(exclude=bench.write("exclude.txt", span))
    assert "501" not in (folder / exam.FILE).read_text()
    assert {0, 2} <= set(crates(written(bench, folder, 6))) and "501" not in (folder / exam.FILE).read_text()


@pytest.mark.parametrize("line", ['{"question": "Mine?", "answer": "Yes"}', '{"version": 2}', "[1"])
def test_a_file_that_is_not_its_own_is_refused_and_left_alone(bench, line):
    folder = make(bench, facts(3))
    (folder / exam.FILE).write_text(line)
    with pytest.raises(InputError, match=r"exam\.jsonl:1: is not an exam"):
        written(bench, folder, 3)
    bench.collect()
    assert (folder / exam.FILE).read_text() == line and "not checked" in bench.summary.warnings[-1]
