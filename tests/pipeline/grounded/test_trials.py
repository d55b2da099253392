import pytest
import yaml

from sdgq.pipeline.grounded.trials import best_threshold
from sdgq.teachers.protocol import BadRequest
from tests.release import teacher as release
from tests.support.processes import RELEASE
from tests.support.teachers import ScriptedTeacher, facts

PIPELINE = RELEASE / "pipelines/grounded"


def able(prompt):
    return release.reply({"model": "", "messages": [{"content": prompt}]})


def says_yes(prompt):
    return "Yes" if prompt.endswith("?") and prompt.startswith("Source") else able(prompt)


def changed(bench, change):
    """The release's pipeline, after `change` has had its blocks."""
    text = (PIPELINE / "knowledge.yaml").read_text().replace("prompts/", f"{PIPELINE}/prompts/")
    blocks = yaml.safe_load(text)["blocks"]
    change(blocks)
    return str(bench.write("changed.yaml", {"version": "1.0", "blocks": blocks}))


def test_a_judge_that_leans_is_calibrated_and_one_that_guesses_is_not_believed():
    assert best_threshold([(5, True), (3, False)] * 5) == 4
    assert best_threshold([(n, n % 2 == 0) for n in range(10)]) is None
    assert best_threshold([(10, True), (10, False)] * 5) is None


async def test_freely_worded_rows_skip_a_judge_that_fails_its_trial(bench):
    def script(prompt):
        return "Yes" if prompt.endswith("asks for?") else able(prompt)

    assert len(await bench.run(script, bench.write("a.md", facts(6)), pipeline=PIPELINE)) == 6
    assert "`answered` cannot tell right from wrong with scripted, so rows get only" in str(bench.summary.warnings)


@pytest.mark.parametrize("writes", [("question", "answer"), ("answer",)])
async def test_the_model_that_writes_is_the_one_that_is_tried(bench, writes):
    def name_the_writer(blocks):
        del blocks[4:]
        for block in blocks:
            block |= {"model": "writer"} if block["name"] in writes else {}

    def writer(prompt):
        return "Nora Quist did." if "\nQuestion: Who opened" in prompt else small(prompt, able)

    def small(prompt, judge=says_yes):
        return judge(prompt) if prompt.startswith("Source") else "Who opened the Elm Mill?"

    document = bench.write("a.md", "# Elm Mill\n\nNora Quist opened the Elm Mill in 1902.")
    bench.submit(document, pipeline=changed(bench, name_the_writer), model="small")
    for script, name in ((small, "small"), (writer, "writer")):
        await bench.worker(ScriptedTeacher(script, name)).run()
    assert [row["answer"] for row in bench.collect()] == ["Nora Quist did."]


async def test_a_refused_trial_is_no_verdict_and_too_many_fail_the_job_and_are_forgotten(bench):
    refused = ["Marsh owls", "Copper roofs"]

    def script(prompt):
        if any(words in prompt for words in refused):
            raise BadRequest("The server said 400.")
        return able(prompt)

    reader = bench.submit(bench.write("a.md", facts(2)), pipeline=PIPELINE)
    worker = bench.worker(ScriptedTeacher(script))
    await worker.run()
    assert reader.failures() == ["The model answered only 6 of the 10 questions that test it: The server said 400."]
    assert not any(isinstance(value, float | None) for value in worker._context.shared.values())

    refused[:] = ["Because moss grows"]
    assert len(await bench.run(script, bench.write("a.md", facts(2)), pipeline=PIPELINE)) == 2
    assert bench.reader.progress().notes == ()


async def test_a_block_before_the_spans_loses_none_and_a_users_column_is_exported(bench):
    def add_blocks(blocks):
        copy = {"columns_map": {"title": "source", "domain": "context"}}
        topic = {"prompt": {"generation": "Name the topic of: {{ question }}"}, "output_cols": ["topic"]}
        blocks.insert(0, {"name": "first", "type": "DuplicateColumnsBlock", "config": copy})
        blocks.append({"name": "last", "type": "LLMBlock", "config": topic})

    rows = await bench.run(able, bench.write("a.md", facts(6)), pipeline=changed(bench, add_blocks))
    assert len(rows) == 6 and all(row["topic"].startswith("Text") for row in rows)
    assert (rows[0]["source"], rows[0]["source_generated"], rows[0]["context_generated"]) == (
        "a.md",
        "Depot > Part 0",
        "",
    )
    assert not {"trusted", "statement", "response"} & rows[0].keys()


async def test_questions_can_follow_an_iteration(bench):
    def repeat(blocks):
        config = {"num_iters": 2, "block_type": "DuplicateColumnsBlock", "columns_map": {}}
        blocks.insert(1, {"name": "twice", "type": "IterBlock", "config": config})

    assert len(await bench.run(able, bench.write("a.md", facts(3)), pipeline=changed(bench, repeat))) == 3
    asked = [request for request in bench.teacher.asked if request.sampling.temperature]
    assert len({request.sampling.seed for request in asked}) == 6
