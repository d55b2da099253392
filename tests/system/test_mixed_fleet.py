"""One run through a vision, a chat and an embedding worker, each of which is killed while it holds a job."""

import time

from sdgq.broker.local import LocalServer
from sdgq.collector import archive
from tests.support.endpoint import prompt_of
from tests.support.pictures import disc
from tests.support.processes import EMBEDDING_MODEL, VISION_MODEL, rejections_of, rows_of, until
from tests.support.teachers import able, facts


def test_nothing_is_lost(sdgq, endpoint):
    endpoint.script = lambda body: time.sleep(0.01) or able()(prompt_of(body))
    sdgq.write("depot.md", f"{facts(90)}\n\n![](red.png)")
    (sdgq.folder / "red.png").write_bytes(disc("red"))
    sdgq("up")
    flags = {"vision": ("--model", VISION_MODEL), "embedding": ("--model", EMBEDDING_MODEL), "chat": endpoint.flags}
    workers = {name: sdgq.start("worker", *flags[name]) for name in ("vision", "embedding")}
    until(lambda: len(sdgq.status()["workers"]) == 2)

    def kill_at_work(name, command):
        with LocalServer().open() as redis:
            while not redis.keys("sdgq:run:*:leases"):
                assert command.poll() is None, command.log.read_text()
                time.sleep(0.002)
            workers[name].kill()
            workers[name].wait()
            assert redis.keys("sdgq:run:*:leases")
        sdgq.start("worker", *flags[name])

    submit = sdgq.start("submit", "depot.md", "--vision-model", VISION_MODEL, "--embedding-model", EMBEDDING_MODEL)
    kill_at_work("vision", submit)
    assert submit.wait() == 0, submit.log.read_text()
    workers["chat"] = sdgq.start("worker", *flags["chat"])
    kill_at_work("chat", workers["chat"])
    until(lambda: sdgq.status()["runs"][0]["state"] == "done")
    collect = sdgq.start("collect", "-o", "out")
    kill_at_work("embedding", collect)
    assert collect.wait() == 0, collect.log.read_text()

    rows = rows_of(sdgq.folder / "out")
    assert len({row["evidence"] for row in rows if not row["read_by"]}) == 90
    [stored] = archive.read(sdgq.folder / "out")[0]
    [figure] = (outcome.unit for outcome in stored.outcomes() if outcome.unit.read_by)
    assert figure.read_by in VISION_MODEL and "circle" in figure.text.lower()
    assert "job" not in {one["stage"] for one in rejections_of(sdgq.folder / "out")}
