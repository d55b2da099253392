"""What a preview predicts, with a teacher whose tokens move a pretend clock."""

import random
from itertools import count
from types import SimpleNamespace

import pytest

import sdgq
from sdgq.api import preview
from sdgq.config.options import RunOptions
from tests.support.endpoint import prompt_of
from tests.support.examples import all_rounder
from tests.support.teachers import ENDPOINT, ScriptedTeacher, able, facts


@pytest.fixture
def predict(monkeypatch, tmp_path):
    """Each request takes ten seconds: half of one for a token of its prompt, and the rest to generate one."""

    def predict(document, full_batch_cost=None, **options):
        def script(prompt):
            teacher.meter.prompt_tokens += 1
            teacher.meter.prompt_seconds += 0.5
            teacher.meter.generated_tokens += 1
            teacher.meter.generate_seconds += 9.5
            return able()(prompt)

        async def open_teacher(settings):
            return teacher

        teacher = ScriptedTeacher(script)
        teacher.meter.full_batch_cost = full_batch_cost
        monkeypatch.setattr(preview, "open_teacher", open_teacher)
        monkeypatch.setattr(preview, "time", SimpleNamespace(perf_counter=lambda: 10 * teacher.meter.generated_tokens))
        (tmp_path / "depot.md").write_text(document)
        return preview.preview(RunOptions([tmp_path / "depot.md"], **options)).estimate

    return predict


def test_the_rest_of_a_run_is_timed_at_the_rate_of_full_batches(predict):
    plain, batched = predict(facts(100)), predict(facts(100), full_batch_cost=1)
    assert batched.seconds / plain.seconds == pytest.approx((5 + 95 / 10) / 100, rel=0.02)  # Five spans are timed.


def test_a_sample_of_short_spans_does_not_stand_for_long_ones(predict):
    short = facts(12)
    long = short.replace("501 copper bolts", "501 copper bolts" + " and some very heavy iron chains" * 5)
    assert predict(long).seconds > 1.2 * predict(short).seconds


def test_a_row_target_scales_the_time(predict):
    one, few, many = (predict(facts(100), full_batch_cost=19, rows=rows) for rows in (1, 20, 60))
    assert (one.rows, few.rows, many.rows) == (1, 20, 60)
    assert (20 * one.seconds, 3 * few.seconds) == pytest.approx((few.seconds, many.seconds), rel=0.1)


def uneven(title, sections):
    """Most sections are short, and a few are long."""
    chance, lines = random.Random(title), [f"# {title}"]
    for section in range(sections):
        lines.append(f"## Part {section}")
        for n in range(chance.choice((1, 1, 2, 3, 5, 14))):
            more = " and some very heavy iron chains" * chance.randrange(3)
            lines.append(f"{title} crate number {100 * section + n} holds {n + 500} copper bolts{more}.")
    return "\n\n".join(lines)


def assert_within_a_quarter(machine, *inputs, **options):
    estimate = machine.preview(*inputs, price="2/8", **options).estimate
    sampled, rows, used = len(machine.prompts), machine.run(*inputs, **options), machine.teacher.tokens
    assert sampled < len(machine.prompts) / 2
    assert (
        estimate.requests,
        estimate.prompt_tokens,
        estimate.generated_tokens,
        estimate.price,
        estimate.rows,
    ) == pytest.approx(
        (len(machine.prompts), used.prompt, used.generated, (2 * used.prompt + 8 * used.generated) / 1e6, len(rows)),
        rel=0.25,
    )


@pytest.mark.parametrize("identity", [ENDPOINT, {}], ids=["endpoint", "local"])
@pytest.mark.parametrize("options", [{}, {"rows": 25}, {"rows": 100}])
def test_the_requests_tokens_and_price_of_documents_are_within_a_quarter(machine, write, identity, options):
    write("docs/mill.md", uneven("Mill", 8))
    assert_within_a_quarter(machine(identity=identity), write("docs/depot.md", uneven("Depot", 24)).parent, **options)


SEEDS = count()


def assistant(prompt):
    is_refusal = any(mark in prompt for mark in ("Ask about: ", "Decline: ", "answer the message?"))
    return all_rounder({"prompt": prompt, "seed": next(SEEDS)}) if is_refusal else able()(prompt)


def test_so_are_those_of_a_mix_and_of_a_table(machine, write):
    user = machine(assistant)
    assert_within_a_quarter(user, write("depot.md", uneven("Depot", 30)), pipeline="assistant")
    table = write("t.csv", "text\n" + "\n".join("word " * (1 + n % 10) ** 2 + str(n) for n in range(100)))
    assert_within_a_quarter(machine(str), dataset=str(table), prompt=str(write("p.txt", "{{ text }}")), overwrite=True)


async def test_python_gets_chunks_rows_and_the_estimate_inside_a_running_event_loop(endpoint, write):
    endpoint.script, document = lambda body: able()(prompt_of(body)), write("depot.md", facts(6))
    assert [len(chunk["spans"]) for chunk in sdgq.inspect(document)] == [3, 3]
    found = sdgq.preview(document, model="scripted", endpoint_url=endpoint.url, budget="1M")
    assert found["rows"][0]["answer"] == "Depot crate number 0 holds 500 copper bolts."
    assert (found["estimate"]["requests"], found["estimate"]["share_in_budget"]) == (len(endpoint.bodies), 1)
