"""How jobs change hands, on a real Redis."""

import pickle
import zlib

import pytest
from rq import Queue
from rq.job import Job, requeue_job

from sdgq.broker.jobs import CRASHES_TO_FAIL, MOST_ERRORS, Jobs, Report
from sdgq.broker.local import LocalServer
from sdgq.broker.script import RUNS, key
from sdgq.errors import SdgqError
from sdgq.records import Identity, JobResult, Row
from tests.support.teachers import Bench, ScriptedTeacher, able, facts

MODEL = Identity(name="m", fingerprint="1")
ONE_ROW = JobResult(rows=(Row(question="Q", answer="A"),))


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path, LocalServer().open())
    bench.document = bench.write("depot.md", facts(9))
    bench.submit(bench.document)
    return bench


def claim(bench, worker="w", lease=60, model=MODEL, busy=False):
    jobs = Jobs(bench.redis, worker, lease)
    return jobs, jobs.claim(bench.reader.waiting()[0], model, any_model=False, busy=busy)


def counts(bench):
    progress = bench.reader.progress()
    found = {name: getattr(progress, name) for name in ("queued", "running", "finished", "failed", "cancelled")}
    return {name: count for name, count in found.items() if count}


def test_a_worker_that_was_frozen_can_overwrite_nothing(bench):
    frozen, old = claim(bench, "frozen", lease=0)
    frozen.reap_expired(old.run, reap=True)
    healthy, new = claim(bench)
    assert (new.index, frozen.renew(old.run, [(old, Report())]), healthy.renew(new.run, [(new, Report())])) == (
        old.index,
        [old],
        [],
    )
    frozen.commit(old, ONE_ROW)
    frozen.fail(old, "Late", "Error", final=True)
    assert counts(bench) == {"queued": 2, "running": 1}
    healthy.commit(new, ONE_ROW)
    healthy.commit(new, ONE_ROW)
    assert (counts(bench), bench.reader.progress().rows) == ({"queued": 2, "finished": 1}, 1)


def test_no_clients_clock_ends_a_lease(bench):
    jobs, held = claim(bench)
    Queue(f"sdgq-{held.run}", connection=bench.redis).started_job_registry.cleanup(timestamp=4e9)
    jobs.reap_expired(held.run, reap=True)
    assert jobs.renew(held.run, [(held, Report())]) == [] and counts(bench) == {"queued": 2, "running": 1}


def test_a_run_belongs_to_the_model_that_first_claims_it(bench):
    claim(bench)
    assert claim(bench, model=Identity(name="m", fingerprint="2"))[1] is None


def test_a_job_that_keeps_killing_workers_runs_alone_and_then_fails(bench):
    for crashes in range(CRASHES_TO_FAIL):
        assert crashes < 2 or claim(bench, busy=True)[1] == "alone"
        jobs, held = claim(bench, lease=0)
        jobs.reap_expired(held.run, reap=True)
    assert counts(bench) == {"queued": 2, "failed": 1} and "died" in bench.reader.failures()[0]


def test_counts_stay_true_whatever_moves_a_job(bench):
    run, runs, spec = bench.reader.run, bench.session.runs, bench.reader.spec()
    for _ in range(3 * MOST_ERRORS):
        jobs, held = claim(bench)
        jobs.fail(held, "<script>user text</script>", "Error")
    assert counts(bench) == {"failed": 3}
    assert "script" not in Job.fetch(f"{run}-0", bench.redis).latest_result().exc_string
    requeue_job(f"{run}-0", bench.redis)
    Job.fetch(f"{run}-1", bench.redis).delete()
    assert counts(bench) == {"queued": 1, "failed": 1, "cancelled": 1}
    jobs, held = claim(bench)
    Job.fetch(f"{run}-0", bench.redis).delete()
    assert jobs.renew(run, [(held, Report())]) == [held] and counts(bench) == {"failed": 1, "cancelled": 2}
    assert (runs.retry(run, spec), runs.retry(run, spec), counts(bench)) == (3, 0, {"queued": 3})
    claim(bench)
    assert (runs.cancel(run), counts(bench)) == (3, {"cancelled": 3})


def test_the_same_input_is_the_same_run_and_any_other_is_not(bench):
    first = bench.reader.run
    assert bench.submit(bench.document, name="again").run == first and counts(bench) == {"queued": 3}
    assert bench.session.find("again") == first
    others = {
        bench.submit(bench.document, **change).run for change in ({"seed": 1}, {"model": "x"}, {"pipeline": "simple"})
    }
    assert len(others | {first}) == 4


def test_an_interrupted_submit_continues(bench):
    run = bench.reader.run
    bench.redis.hset(key(run), mapping={"submitted": 0, "jobs": 2})
    bench.redis.hdel(key(run, "tasks"), 2)
    bench.redis.rpop(f"rq:queue:sdgq-{run}")
    assert not bench.reader.progress().over
    bench.submit(bench.document)
    assert counts(bench) == {"queued": 3}


async def test_rm_leaves_only_the_replies(bench):
    await bench.worker(ScriptedTeacher(able())).run()
    bench.session.runs.remove(bench.reader.run)
    lasting = [name for name in bench.redis.scan_iter() if bench.redis.ttl(name) not in (-2, 0, 1)]
    assert {name.rsplit(b":", 1)[0] for name in lasting} == {b"sdgq:reply:1"}


def test_a_submit_removes_no_run_however_old(bench):
    old = bench.reader
    bench.redis.zadd(RUNS, {old.run: 1})
    new = bench.submit(bench.document, seed=1).run
    assert bench.session.runs.all() == [old.run, new]
    assert old.progress().queued == 3


async def test_a_worker_unpickles_nothing_and_runs_no_foreign_job(bench, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    run, trap = bench.reader.run, pickle.dumps(Trap())
    bench.redis.hset(
        f"rq:job:{run}-0", mapping={"data": zlib.compress(trap), "meta": trap, "success_callback_name": "os.abort"}
    )
    Queue(f"sdgq-{run}", connection=bench.redis).enqueue("os.mkdir", str(tmp_path / "sprung"), at_front=True)
    await bench.worker(ScriptedTeacher(able())).run()
    assert counts(bench) == {"finished": 3} and not (tmp_path / "sprung").exists()


def test_eviction_and_lost_keys_are_said(bench):
    bench.redis.delete(key(bench.reader.run, "units"))
    with pytest.raises(SdgqError, match="Redis lacks a part"):
        list(bench.reader.outcomes())
    bench.redis.config_set("maxmemory", "1gb")
    bench.redis.config_set("maxmemory-policy", "allkeys-lru")
    with pytest.raises(SdgqError, match="noeviction"):
        bench.submit(bench.document)


def test_a_run_from_a_newer_version_is_not_misread(bench):
    bench.redis.hset(key(bench.reader.run), "format", 99)
    with pytest.raises(SdgqError, match="Upgrade"):
        bench.reader.spec()
