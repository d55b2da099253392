"""What the real RQ and rq-dashboard make of the records that sdgq keeps for them, on a real Redis."""

import re

import pytest
from rq import Queue, Worker
from rq.command import send_stop_job_command
from rq.job import Job
from rq_dashboard.cli import make_flask_app
from rq_dashboard.web import setup_rq_connection

from sdgq.broker import rq
from sdgq.broker.jobs import Jobs
from sdgq.broker.local import LocalServer
from sdgq.records import Identity, JobResult
from sdgq.routing import WorkerStatus
from tests.support.processes import ROOT, until
from tests.support.teachers import Bench, facts

MODEL = Identity(name="m", fingerprint="1")
STATES = ("finished", "failed", "started", "queued")
"""Of the jobs, in their order."""


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path, LocalServer().open())
    bench.run_id = bench.submit(bench.write("depot.md", facts(12))).run
    bench.queue = Queue(f"sdgq-{bench.run_id}", connection=bench.redis)
    jobs = Jobs(bench.redis, "one")
    finished, failed, _ = (jobs.claim(bench.reader.waiting()[0], MODEL, False, False) for _ in range(3))
    jobs.commit(finished, JobResult())
    jobs.fail(failed, "The user's <b>text</b>", "Key<Error>", final=True)
    bench.heartbeat = rq.Heartbeat("one", bench.redis)
    bench.heartbeat.send(WorkerStatus(name="one", identity=MODEL, concurrency=1, jobs=1), [bench.queue.name], 1, 1, 2.5)
    return bench


@pytest.fixture
def dashboard(bench):
    app = make_flask_app(config=None, username=None, password=None, url_prefix="")
    app.config["RQ_DASHBOARD_REDIS_URL"] = (LocalServer().url,)
    setup_rq_connection(app)
    return app.test_client()


def test_rq_finds_each_job_where_it_is(bench):
    queue, ids = bench.queue, [f"{bench.run_id}-{index}" for index in range(len(STATES))]
    places = (queue.finished_job_registry, queue.failed_job_registry, queue.started_job_registry, queue)
    assert [place.get_job_ids() for place in places] == [[id] for id in ids]
    jobs = Job.fetch_many(ids, bench.redis)
    assert tuple(job.get_status() for job in jobs) == STATES and Queue.all(bench.redis) == [queue]
    assert [execution.worker_name for execution in jobs[2].get_executions()] == ["one"]
    assert jobs[1].latest_result().exc_string.startswith("Key&lt;Error&gt;. `sdgq status")
    bench.session.runs.cancel(bench.run_id)
    assert sorted(queue.canceled_job_registry.get_job_ids()) == ids[2:] and not jobs[2].get_executions()


def test_rq_knows_the_worker_and_its_commands_arrive(bench):
    [worker] = Worker.all(queue=bench.queue)
    assert (worker.name, worker.get_state(), worker.successful_job_count) == ("one", "busy", 1)
    assert bench.heartbeat.commands() == []
    until(bench.redis.pubsub_channels)
    send_stop_job_command(bench.redis, f"{bench.run_id}-2")
    assert [command["job_id"] for command in until(bench.heartbeat.commands)] == [f"{bench.run_id}-2"]
    bench.heartbeat.unregister()
    assert Worker.all(bench.redis) == []


def test_a_plain_rq_worker_is_told_which_worker_to_run(bench):
    with pytest.raises(RuntimeError, match="sdgq worker"):
        bench.queue.jobs[0].func()


def test_the_dashboard_shows_each_job_and_the_worker(bench, dashboard):
    for index, state in enumerate(STATES):
        id = f"{bench.run_id}-{index}"
        listed = dashboard.get(f"/0/data/jobs/{bench.queue.name}/{state}/8/asc/1.json").json["jobs"]
        assert [job["id"] for job in listed] == [id]
        assert dashboard.get(f"/0/data/job/{id}.json").json["status"] == state
    [worker] = dashboard.get("/0/data/workers.json").json["workers"]
    assert worker["state"] == "busy" and worker["current_job"]["job_id"] == f"{bench.run_id}-2"


def test_sdgq_sees_what_the_dashboards_buttons_do(bench, dashboard):
    assert dashboard.post(f"/job/{bench.run_id}-1/requeue").status_code == 200
    assert dashboard.post(f"/job/{bench.run_id}-3/delete").status_code == 200
    progress = bench.reader.progress()
    assert (progress.queued, progress.failed, progress.cancelled) == (1, 0, 1)
    assert Jobs(bench.redis, "two").claim(bench.reader.waiting()[0], MODEL, False, False).index == 1


def test_only_one_module_knows_rq():
    sources = (path for pattern in ("*.py", "*.lua") for path in (ROOT / "sdgq").rglob(pattern))
    knowing = [path for path in sources if re.search(r"""(?m)["']rq:|^\s*(from|import) rq\b""", path.read_text())]
    assert sorted(path.name for path in knowing) == ["rq.lua", "rq.py"]
