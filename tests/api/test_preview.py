"""What a preview predicts, with a teacher whose tokens move a pretend clock."""

import asyncio
from types import SimpleNamespace

import pytest

from sdgq.api import preview
from sdgq.config.options import RunOptions
from tests.support.teachers import ScriptedTeacher, able, facts


@pytest.fixture
def predict(monkeypatch, tmp_path):
    """Each request generates one token, in ten seconds."""

    def predict(document, full_batch_seconds=None, **options):
        def script(prompt):
            teacher.meter.generated_tokens += 1
            return able()(prompt)

        async def open_teacher(settings):
            return teacher

        teacher = ScriptedTeacher(script)
        teacher.meter.full_batch_seconds = full_batch_seconds
        monkeypatch.setattr(preview, "open_teacher", open_teacher)
        monkeypatch.setattr(preview, "time", SimpleNamespace(perf_counter=lambda: 10 * teacher.meter.generated_tokens))
        (tmp_path / "depot.md").write_text(document)
        return preview.preview(RunOptions([tmp_path / "depot.md"], **options))

    return predict


def test_the_rest_of_a_run_is_timed_at_the_rate_of_full_batches(predict):
    plain, batched = predict(facts(100)), predict(facts(100), full_batch_seconds=1)
    assert batched.seconds / plain.seconds == pytest.approx((5 + 95 / 10) / 100, rel=0.02)  # Five spans are timed.


def test_a_sample_of_short_spans_does_not_stand_for_long_ones(predict):
    short = facts(12)
    long = short.replace("501 copper bolts", "501 copper bolts" + " and some very heavy iron chains" * 5)
    assert predict(long).seconds > 1.2 * predict(short).seconds


def test_a_row_target_scales_the_time(predict):
    one, few, many = (predict(facts(100), full_batch_seconds=10, rows=rows) for rows in (1, 20, 60))
    assert (one.rows, few.rows, many.rows) == (1, 20, 60)
    assert (20 * one.seconds, 3 * few.seconds) == pytest.approx((few.seconds, many.seconds))


def test_the_tokens_of_a_run_are_predicted(predict, bench):
    asyncio.run(bench.run(able(), bench.write("depot.md", facts(100))))
    used, predicted = bench.reader.progress().usage, predict(facts(100)).usage
    assert (predicted.prompt, predicted.generated) == pytest.approx((used.prompt, used.generated), rel=0.1)
