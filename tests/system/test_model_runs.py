"""The runs of a second model, or of one that is scored."""

from dataclasses import replace

import pytest

from sdgq.api import model_runs
from sdgq.api.auxiliary import AuxiliaryRuns
from sdgq.api.model_runs import ModelRuns
from sdgq.api.session import session
from sdgq.api.status import ignore, status_of
from sdgq.broker import rq
from sdgq.broker.reading import Reader
from sdgq.errors import SdgqError
from sdgq.worker.settings import Settings, prepare
from tests.support.endpoint import Failure, prompt_of
from tests.support.processes import until

ROWS = [{"messages": [{"role": "user", "content": text}], "max_tokens": 8} for text in ("One", "Two")]


@pytest.fixture
def runs(endpoint):
    with session() as opened:
        yield ModelRuns(opened, *prepare(Settings(model="scripted", endpoint_url=endpoint.url)), 1, ignore)


def reply(row):
    return row.columns["reply"]


def test_only_an_optional_row_may_come_to_nothing(runs, endpoint, caplog):
    endpoint.script = lambda body: (
        Failure(400, "It is too long.", code="context_length_exceeded") if prompt_of(body) == "Two" else "Yes"
    )
    assert runs.each("eval", ROWS, reply, 1, "It is a miss.") == ["Yes", None]
    assert "no reply to 1 request (" in caplog.text and "It is a miss." in caplog.text
    with pytest.raises(SdgqError, match="no reply to 1 request"):
        runs.each("eval", ROWS[::-1], reply, 1)
    assert not runs.opened.runs.all()


def test_progress_counts_the_rows_and_shows_none_of_them(runs, monkeypatch):
    def work(opened, run, settings, workers, on_status):
        on_status(replace(status_of(Reader(opened.redis, run), []), rows_underway=1, latest_row="Input row 1"))
        raise KeyboardInterrupt

    shown = []
    monkeypatch.setattr(model_runs, "run_until_done", work)
    with pytest.raises(KeyboardInterrupt):
        replace(runs, on_status=shown.append).each("eval", ROWS, reply)
    assert [(status.rows, status.latest_row) for status in shown] == [(1, "")]


def test_an_interrupted_run_stays_only_if_no_cache_has_its_work(runs, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(model_runs, "run_until_done", interrupted)
    for pipeline, rows, left in (("eval", ROWS, 0), ("embed", [{"texts": ["One"]}], 1)):
        with pytest.raises(KeyboardInterrupt):
            runs.each(pipeline, rows, reply)
        assert len(runs.opened.runs.all()) == left


def test_a_run_that_two_commands_await_stays_until_both_have_read_it(runs, endpoint, monkeypatch):
    endpoint.script, work = lambda body: prompt_of(body).upper(), model_runs.run_until_done

    def overtaken(*arguments):
        monkeypatch.setattr(model_runs, "run_until_done", work)
        assert runs.each("eval", ROWS, reply) == ["ONE", "TWO"]
        work(*arguments)

    monkeypatch.setattr(model_runs, "run_until_done", overtaken)
    assert runs.each("eval", ROWS, reply) == ["ONE", "TWO"]
    assert not runs.opened.runs.all()


def test_a_fleet_that_has_the_model_does_the_work(runs, sdgq, endpoint):
    endpoint.embed = lambda text: [3.0, 0.0] if text == "One" else [0.0, 2.0]
    sdgq.start("worker", *endpoint.flags)
    until(lambda: rq.workers(runs.opened.redis), 120)
    assert AuxiliaryRuns().embed("scripted", ["One", "Two"]).tolist() == [[1, 0], [0, 1]]
    assert not runs.opened.runs.all()
