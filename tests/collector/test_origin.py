"""What is at `-o` is replaced unasked only if sdgq wrote it, and from the same inputs."""

import shutil
from pathlib import Path

import pytest

from sdgq.collector.collect import collect
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError
from tests.collector.runs import gather, lines, taxonomy
from tests.support.teachers import ScriptedTeacher, able, facts


@pytest.fixture(params=["out", "out.jsonl"])
def make(bench, request, monkeypatch):
    monkeypatch.chdir(bench.folder)

    async def make(*inputs, overwrite=False, **options):
        bench.submit(*inputs, **options)
        await bench.worker(ScriptedTeacher(able())).run()
        summary = collect(
            [bench.reader.stored()], DatasetOptions(output=Path(request.param), overwrite=overwrite), None
        )
        return summary.rows["train"]

    return make


async def test_the_same_inputs_may_be_edited_renamed_and_added_to(make, bench):
    docs = bench.write("docs/a.md", facts(2)).parent
    assert await make("docs") == 2
    (docs / "a.md").unlink()
    bench.write("docs/b.md", facts(3, "Yard"))
    assert await make(docs) == 3 and await make("./docs/", rows=1, seed=4) == 1
    assert await make("docs", bench.write("more.md", facts(2, "Mill"))) == 5
    (bench.folder / "more.md").unlink()
    assert await make("docs") == 3


@pytest.mark.parametrize("others", [["b.md"], ["other/a.md"], ["b.md", "shared.md"], ["shared.md"]])
async def test_other_inputs_need_overwrite(make, bench, others):
    for name in ("a.md", "b.md", "other/a.md", "shared.md"):
        bench.write(name, facts(1, name.replace("/", "").removesuffix(".md").title()))
    await make("a.md", "shared.md")
    with pytest.raises(InputError, match=r"made from other inputs: a.md, shared.md.*--overwrite"):
        await make(*others)
    assert await make(*others, overwrite=True) == len(others) == await make(*others)


async def test_another_table_or_prompt_needs_overwrite(make, bench):
    bench.write("p.txt", "Say {{ n }}"), bench.write("q.txt", "Spell {{ n }}"), bench.write("a.csv", "n\n1\n")
    await make(dataset="a.csv", prompt="p.txt")
    bench.write("p.txt", "Shout {{ n }}"), bench.write("a.csv", "n,m\n2,3\n4,5\n")
    assert await make(dataset="a.csv", prompt="p.txt") == 2
    with pytest.raises(InputError, match="other inputs"):
        await make(dataset="a.csv", prompt="q.txt")
    (bench.folder / "a.csv").rename("b.csv")
    with pytest.raises(InputError, match="other inputs"):
        await make(dataset="b.csv", prompt="p.txt")


async def test_a_copy_of_the_project_owns_its_output(make, bench, monkeypatch, tmp_path_factory):
    bench.write("a.md", facts(2))
    await make("a.md")
    monkeypatch.chdir(shutil.copytree(bench.folder, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True))
    Path("a.md").write_text(facts(3))
    assert await make("a.md") == 3


def test_one_file_is_replaced_only_if_it_is_as_sdgq_wrote_it(file):
    rows = file("rows.jsonl", '{"mine": 1}\n')
    rows.chmod(0o600)
    for _ in range(2):
        before = rows.read_text()
        with pytest.raises(InputError, match=r"did not write, or that was changed.*--overwrite"):
            gather([taxonomy(1)], rows)
        assert rows.read_text() == before
        gather([taxonomy(1)], rows, overwrite=True)
        gather([taxonomy(2)], rows)
        assert len(lines(rows)) == 32 and rows.stat().st_mode & 0o777 == 0o600
        rows.write_text(rows.read_text().replace("grams", "tons"))


def test_a_file_that_the_collection_reads_is_never_replaced(file):
    exam = file("exam.jsonl", '{"question": "Who wrote Emma?", "answer": "Austen"}\n')
    for options in ({"decontaminate": exam}, {"recipe": file("mix.yaml", "datasets: [{path: exam.jsonl}]")}):
        with pytest.raises(InputError, match="own input"):
            gather([taxonomy(1)], exam, overwrite=True, **options)
    assert len(lines(exam)) == 1


def test_a_run_into_the_output_of_another_is_refused_before_any_request(sdgq, endpoint):
    gather([taxonomy(1)], sdgq.folder / "sdgq-output")
    assert "--overwrite" in sdgq("run", *sdgq.numbers(2), *endpoint.flags, code=2).stderr
    assert (
        "own input" in sdgq("run", *sdgq.numbers(2), *endpoint.flags, "-o", "rows.jsonl", "--overwrite", code=2).stderr
    )
    assert not endpoint.bodies
