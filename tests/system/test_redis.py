"""Real Redis servers that are too old, clustered, full, busy or unable to save."""

import os
import subprocess

import pytest

from sdgq.api.plan import make_plan
from sdgq.api.session import session
from sdgq.api.submit import submit
from sdgq.broker.local import LocalServer, _binary
from sdgq.broker.power_cut import trim_zeros
from sdgq.broker.runs import Runs
from sdgq.broker.script import key
from sdgq.config.options import PlanOptions
from sdgq.errors import SdgqError
from tests.support import redis_faults
from tests.support.endpoint import prompt_of
from tests.support.processes import EXAMPLES, free_port, rows_of, until


@pytest.mark.parametrize(
    ("settings", "message"),
    [(("--rename-command", "GETEX", ""), "needs Redis 6.2 or later"), (("--cluster-enabled", "yes"), "Redis Cluster")],
)
def test_an_unfit_server_is_refused_before_anything_is_submitted(sdgq, settings, message):
    port, log = free_port(), sdgq.write("redis.log", "")
    ports = ("--port", str(port), *(("--cluster-port", str(free_port())) if "yes" in settings else ()))
    command = [_binary(), "--bind", "127.0.0.1", *ports, "--logfile", log, *settings]
    sdgq.started.append(subprocess.Popen(command, cwd=sdgq.folder))
    until(lambda: "Ready to accept" in log.read_text())
    assert message in sdgq("submit", *sdgq.numbers(1), "--redis-url", f"redis://127.0.0.1:{port}", code=1).stderr


@pytest.mark.parametrize(
    ("programs", "command"),
    [
        (["apt"], "sudo apt install redis-server"),
        (["brew"], "brew install valkey"),
        ([], "conda install -c conda-forge redis-server"),
        (["apt", "redis-server"], "conda install -c conda-forge redis-server"),
    ],
)
def test_with_no_server_or_an_old_one_the_command_that_gets_one_is_named(sdgq, monkeypatch, programs, command):
    for name in programs:
        sdgq.write(f"bin/{name}", "#!/bin/sh\necho Redis server v=6.0.16\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(sdgq.folder / "bin"))
    monkeypatch.setattr("sys.executable", str(sdgq.folder / "python"))
    with pytest.raises(SdgqError, match=f"6.2 or later.* install it: {command}$"):
        LocalServer().open()


def test_what_valkey_9_stored_is_given_to_no_other_server(sdgq, home, monkeypatch):
    (folder := home / "redis/appendonlydir").mkdir(parents=True)
    (folder / "appendonly.aof.1.base.rdb").write_bytes(b"VALKEY080")
    monkeypatch.setenv("PATH", f"{sdgq.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for version, message in (("8.1.0", "conda-forge valkey-server$"), ("9.1.0", "did not start: Valkey server v=9")):
        sdgq.write("bin/valkey-server", f"#!/bin/sh\necho Valkey server v={version}\n").chmod(0o755)
        with pytest.raises(SdgqError, match=message):
            LocalServer().open()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (redis_faults.full, "out of memory"),
        (redis_faults.cannot_save, "cannot write to disk"),
        (redis_faults.busy, "is busy"),
    ],
)
def test_a_run_waits_for_a_redis_that_takes_no_writes(sdgq, endpoint, fault, message):
    gate = endpoint.gated()
    running = sdgq.start("run", *sdgq.numbers(40), *endpoint.flags)
    until(lambda: endpoint.bodies)
    with LocalServer().open() as redis, fault(redis):
        gate.set()
        until(lambda: message in running.log.read_text() or running.poll() is not None, 60)
        if fault is not redis_faults.busy:
            assert message in sdgq("submit", *sdgq.numbers(40), "--seed", 1, code=1).stderr
            assert message in sdgq("status").stderr
    assert running.wait(60) == 0 and "crashed" not in running.log.read_text()
    assert len(rows_of(sdgq.folder / "sdgq-output")) == len(endpoint.bodies) == 40


def test_the_remedies_for_a_full_redis_work_and_give_back_the_disk(sdgq, endpoint, home):
    def on_disk():
        return sum(path.stat().st_size for path in (home / "redis").rglob("appendonly.aof*"))

    endpoint.script = lambda body: os.urandom(4000).hex() + prompt_of(body)
    sdgq("up")
    sdgq("run", *sdgq.numbers(100), *endpoint.flags, "--name", "large")
    assert "100 replies" in sdgq("cache").stdout
    before = on_disk()
    with LocalServer().open() as redis, redis_faults.full(redis):
        sdgq("rm", "large")
        assert on_disk() < 0.8 * before
        assert "Removed 100 replies" in sdgq("cache", "clear").stdout
    assert on_disk() < 0.02 * before and sdgq.status()["runs"] == [] and "0 replies" in sdgq("cache").stdout


def test_cancel_and_retry_never_hold_redis_for_a_whole_run(bench, monkeypatch):
    monkeypatch.setattr("sdgq.broker.runs.JOBS_A_STEP", 2)
    reader, queued, evalsha = bench.numbers(16 * 7), [], bench.redis.evalsha

    def watched(*arguments):
        result = evalsha(*arguments)
        queued.append(sum(map(bench.redis.llen, bench.redis.keys("rq:queue:*"))))
        return result

    monkeypatch.setattr(bench.redis, "evalsha", watched)
    assert Runs(bench.redis).cancel(reader.run) == Runs(bench.redis).retry(reader.run, reader.spec()) == 7
    assert list(dict.fromkeys(queued)) == [5, 3, 1, 0, 2, 4, 6, 7]


def test_a_submit_that_died_is_noticed_and_mended_by_repeating_it(sdgq, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    document = EXAMPLES / "lighthouse.md"
    monkeypatch.setattr(Runs, "enqueue", die)
    with session() as opened:
        with pytest.raises(KeyboardInterrupt):
            submit(make_plan(PlanOptions([document])), opened)
        [run] = opened.runs.all()
        opened.redis.hset(key(run), "submitting_at", opened.redis.time()[0] - 60)
    for command in (("collect", run, "--wait"), ("retry", run)):
        assert "Repeat the command that submitted it" in sdgq(*command, code=1).stderr
    assert sdgq.status()["runs"][0]["state"] == "interrupted"
    assert sdgq("submit", document).stdout.strip() == run and sdgq.status()["runs"][0]["state"] == "waiting"


@pytest.mark.parametrize(("lost", "added"), [(0, 1), (0, 200_000), (100, 0), (100, 4096)])
def test_zeros_at_the_end_of_the_local_file_cost_only_the_last_write(home, lost, added):
    with LocalServer().open() as redis:
        redis.set("early", b"kept\0")
        redis.set("late", "x" * 1000)
    LocalServer().down()
    [log] = (home / "redis").rglob("*.aof")
    written = log.read_bytes()
    log.write_bytes(written[: len(written) - lost] + bytes(lost + added))
    with LocalServer().open() as redis:
        assert redis.mget("early", "late") == [b"kept\0", None if lost else b"x" * 1000]


def test_a_snapshot_whose_checksum_ends_in_zero_stays_whole(tmp_path):
    (log := tmp_path / "appendonly.aof").write_bytes(snapshot := b"REDIS0009\xff1234567\0")
    trim_zeros(tmp_path)
    assert log.read_bytes() == snapshot
