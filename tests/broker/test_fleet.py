"""What one worker costs Redis does not grow with the fleet."""

import asyncio
import threading

import pytest

from sdgq.broker import fleet, rq
from sdgq.broker.connection import MOST_CALLS, RetryingRedis, client
from sdgq.broker.jobs import Jobs
from sdgq.broker.local import LocalServer
from sdgq.broker.mail import Mailbox
from sdgq.broker.script import key
from sdgq.errors import SdgqError
from sdgq.records import Identity
from sdgq.routing import WorkerStatus
from tests.support.processes import until
from tests.support.teachers import Bench, ScriptedTeacher

MODEL = Identity(name="scripted", fingerprint="print-of-scripted")


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, LocalServer().open())


def join(bench, count):
    """Workers that do nothing but stay registered, and take no turn."""
    beats = [rq.Heartbeat(f"other-{n}", bench.redis) for n in range(count)]
    for beat in beats:
        beat.send(WorkerStatus(name=beat.name, identity=MODEL, concurrency=1), [], 0, 0, 0)
        bench.redis.persist(beat.key)
    bench.redis.delete(rq._TURN)
    return beats


async def commands_of(bench, call):
    before = bench.redis.info()["total_commands_processed"]
    await call()
    return bench.redis.info()["total_commands_processed"] - before


async def test_a_look_and_a_heartbeat_cost_no_more_in_a_larger_fleet(bench):
    bench.numbers(16)
    costs = []
    for count in (50, 500):
        join(bench, count)
        await bench.worker(ScriptedTeacher(str), lease=800)._send_heartbeat()
        worker = bench.worker(ScriptedTeacher(str))
        costs.append([await commands_of(bench, call) for call in (worker._send_heartbeat, worker._selector.choose)])
        assert sum(peers.size for peers in fleet.peers_of(bench.redis, worker.name)) > count
    assert costs[0] == costs[1]


async def test_one_worker_reaps_for_all_and_another_takes_over(bench):
    first, second = (bench.worker(ScriptedTeacher(str), lease=800) for _ in range(2))
    await first._send_heartbeat()
    reader = bench.numbers(16)
    Jobs(bench.redis, "dead", lease=0).claim(reader.waiting()[0], MODEL, False, False)
    await second._send_heartbeat()
    assert reader.progress().running == 1 and 0 < bench.redis.ttl(rq._TURN) <= 100
    bench.redis.delete(rq._TURN)
    await second._send_heartbeat()
    assert reader.progress().queued == 1


async def test_a_fleet_that_has_died_is_no_longer_counted(bench):
    others, worker = join(bench, 100), bench.worker(ScriptedTeacher(str))
    await worker._send_heartbeat()
    bench.redis.delete(rq._TURN, *(other.key for other in others[1:]))
    for _ in range(2):
        await worker._send_heartbeat()
    assert worker._heartbeat.fleet_size == 2
    assert [(status.name, size) for status, size in fleet.peers_of(bench.redis, worker.name)] == [("other-0", 1)]


async def test_an_idle_worker_looks_less_often_in_a_large_fleet(bench, monkeypatch):
    join(bench, 999)
    worker, pauses = bench.worker(ScriptedTeacher(str), burst=False), []

    async def wait_for(waiting, seconds):
        pauses.append(seconds)
        worker.drain()
        await waiting

    monkeypatch.setattr(asyncio, "wait_for", wait_for)
    await worker.run()
    assert pauses[0] == 5 and fleet.pause(1) == 0.2


@pytest.mark.parametrize(("others", "interval"), [(99, 1), (599, 3), (1999, 5)])
async def test_leases_grow_with_the_time_between_heartbeats(bench, others, interval):
    reader, worker = bench.numbers(16), bench.worker(ScriptedTeacher(lambda _: asyncio.Event().wait()))
    join(bench, others)
    await worker._send_heartbeat()
    await worker._claim()
    assert worker._heartbeat.interval == 1  # Its lease is still the short one.
    before = bench.redis.time()[0]
    await worker._send_heartbeat()
    assert worker._heartbeat.interval == interval
    assert bench.redis.zscore(key(reader.run, "leases"), "0") >= before + 8 * interval
    assert bench.redis.ttl(worker._heartbeat.key) > 8 * (interval - 1)
    await worker._shut_down([])


async def test_a_worker_on_many_cores_opens_few_connections(bench, monkeypatch):
    for name in ("cpu_count", "process_cpu_count"):
        monkeypatch.setattr(f"os.{name}", lambda: 64, raising=False)
    connection, before = RetryingRedis(client(LocalServer().url)), len(bench.redis.client_list())
    await asyncio.gather(*(connection.call(connection.redis.blpop, "nothing", 0.05) for _ in range(32)))
    assert len(bench.redis.client_list()) - before <= MOST_CALLS


async def test_a_mailbox_that_is_closed_stops_waiting(bench, monkeypatch):
    monkeypatch.setattr("sdgq.broker.mail._WAIT_SECONDS", 0)  # For ever.
    mailbox, woken = Mailbox(RetryingRedis(bench.redis), "box"), threading.Event()
    monkeypatch.setattr("sdgq.broker.mail._parse", lambda raw: woken.set())
    serving = asyncio.create_task(mailbox.serve(print))
    await asyncio.to_thread(until, lambda: bench.redis.info()["blocked_clients"])
    serving.cancel()
    assert await asyncio.to_thread(woken.wait, 60)


def test_a_local_server_with_too_many_clients_is_not_taken_for_dead(bench):
    bench.redis.config_set("maxclients", 1)
    with pytest.raises(SdgqError, match="refuses new connections"):
        LocalServer().open()
    bench.redis.config_set("maxclients", 100)
