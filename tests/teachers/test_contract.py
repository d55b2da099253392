"""Every built-in pipeline gets all its rows from every service, strict as each is."""

import json
import re

import pytest

from sdgq.hashing import digest
from sdgq.paths import BUILT_IN
from tests.support.endpoint import ScriptedEndpoint, prompt_of
from tests.support.examples import all_rounder
from tests.support.processes import EXAMPLES
from tests.support.services import SERVICES
from tests.support.teachers import Bench, able, facts, is_for_a_judge, teacher_at

SEEDS = "seed_examples:\n  - {question: 'What is the opposite of hot?', answer: Cold%s}\n"
LEAVES = {
    "knowledge": "document: {patterns: [depot.md]}\n" + SEEDS % "",
    "freeform": "task_description: Name opposites.\n" + SEEDS % "",
    "with a context": "task_description: Name opposites.\n" + SEEDS % ", context: Some words",
}
# By a phrase of the instructions: a server may drop the schema, and then those are all that a model has.
IN_JSON = {
    "`question` and `response`": [{"question": "What is in the crate?", "response": "Bolts."}],
    "each with `question`": [{"question": "What is the opposite of wet?"}],
    "`judgment`": {"explanation": "It does.", "judgment": "YES"},
    "`feedback`": {"feedback": "It is.", "score": 1},
    "`rating`": {"explanation": "It does.", "rating": 1},
    "You score an exercise": {"evaluation": "Good.", "score": 1},
    "You score an answer": {"evaluation": "Good.", "score": 3},
    "wrong options": ["Nails", "Rope", "Tar"],
    "support ticket": {"topic": "bug", "urgent": True},
}


def model(body):
    instructions, prompt = body["messages"][0]["content"], prompt_of(body)
    if found := [value for phrase, value in IN_JSON.items() if phrase in instructions]:
        return json.dumps(found[0])
    if "on the next line" in instructions:
        return f"What is number {body['seed'] % 3}?\nA crate."
    if prompt.endswith("Write a new text."):
        return "Other words"
    if prompt.startswith("Write a"):
        return f"Turn {body['seed']} round."
    if re.search(r"\n\d+ questions?\b", prompt) or is_for_a_judge(prompt):
        return able()(prompt)
    return "Give the opposite." if prompt.endswith("request.") else f"Not {digest(prompt)}."


def taxonomy(leaf, **options):
    def submit(bench):
        bench.write("depot.md", facts(2))
        bench.submit(bench.write("qna.yaml", LEAVES[leaf]), **options)

    return submit


def labels(bench):
    files = {"dataset": "tickets.csv", "prompt": "label.txt", "schema": "label.json"}
    bench.submit(**{flag: str(EXAMPLES / name) for flag, name in files.items()})


def example(name, **options):
    return lambda bench: bench.submit(EXAMPLES / name, **options)


def evaluation(bench):
    bench.submit(
        BUILT_IN / "eval.yaml",
        dataset=bench.dataset([{"messages": [{"role": "user", "content": "Why?"}], "max_tokens": 128}]),
    )


JOBS = {f"{name}, {leaf}": taxonomy(leaf, pipeline=name) for name in ("simple", "full") for leaf in LEAVES}
JOBS |= {f"grounded, {leaf}": taxonomy(leaf, rows=None if leaf == "knowledge" else 3) for leaf in LEAVES}
JOBS |= {"mcq": taxonomy("knowledge", mcq=True), "one prompt": labels, "eval": evaluation}
ON_EXAMPLES = {
    "assistant": example("lighthouse.md", pipeline="assistant", rows=6),
    "preference": example("lighthouse.md", pipeline="preference", rows=3),
    "retrieval": example("lighthouse.md", pipeline="retrieval", rows=3),
    "reasoning": example("problems.csv", pipeline="reasoning", limit=2),
    "tools": example("tools.json", pipeline="tools", rows=5),
    "vary": lambda bench: bench.submit(prompt=str(EXAMPLES / "ticket.txt"), vary=str(EXAMPLES / "ticket.yaml"), rows=4),
}
JOBS |= ON_EXAMPLES


async def rows_from(script, job, folder):
    bench = Bench(folder)
    JOBS[job](bench)
    with ScriptedEndpoint(script) as server:
        await bench.worker(teacher := teacher_at(server.url)).run()
        await teacher.close()
    progress = bench.reader.progress()
    assert not progress.failed and "unanswered" not in progress.codes
    return [row for outcome in bench.reader.outcomes() for result in outcome.results for row in result.rows]


@pytest.mark.parametrize("job", JOBS)
async def test_each_service_gives_the_rows_of_a_server_that_takes_anything(tmp_path, subtests, job):
    script = all_rounder if job in ON_EXAMPLES else model
    expected = await rows_from(script, job, tmp_path)
    assert expected
    for name, service in SERVICES.items():
        with subtests.test(name):
            assert await rows_from(service().script(script), job, tmp_path) == expected
