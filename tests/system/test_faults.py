"""Real processes and a real Redis, hurt in the ways that they get hurt."""

import os
import signal
from collections import Counter

import psutil

from benchmarks.chaos import FAULTS, run_quietly, run_with_faults
from tests.support.endpoint import prompt_of
from tests.support.processes import data_files, rows_of, until


def progress(sdgq):
    return sdgq.status()["runs"][0]


def test_a_short_chaos_run_gives_the_data_of_a_quiet_one(tmp_path):
    done, verdicts = run_with_faults(tmp_path / "chaos", jobs=40, faults=len(FAULTS), seed=1)
    run_quietly(tmp_path / "quiet", 40, verdicts)
    assert done.keys() == set(FAULTS) and verdicts
    assert data_files(tmp_path / "quiet/out") == data_files(tmp_path / "chaos/out")


def test_a_run_that_is_killed_twice_pays_for_no_stored_reply_again(sdgq, endpoint):
    arguments, allowed = ("run", *sdgq.numbers(60), *endpoint.flags, "--concurrency", 2), 0
    gate = endpoint.gated(lambda body: len(endpoint.bodies) <= allowed)
    for allowed in (20, 45):
        running = sdgq.start(*arguments)
        until(lambda allowed=allowed: len(endpoint.bodies) >= allowed + 2)
        running.kill()
        until(lambda: not sdgq.status()["workers"])  # Its worker has noticed, and left.
    gate.set()
    sdgq(*arguments)
    assert [row["n"] for row in rows_of(sdgq.folder / "sdgq-output")] == list(range(60))
    repeated = Counter(map(prompt_of, endpoint.bodies)) - Counter(f"Number {n}" for n in range(60))
    assert repeated.total() == 4  # The two that were in flight at each kill.


def test_ctrl_c_drains_and_a_second_one_hands_the_jobs_back(sdgq, endpoint):
    sdgq("submit", *sdgq.numbers(64))
    gate = endpoint.gated()
    for supervised in ((), ("--workers", 1)):
        worker = sdgq.start("worker", *endpoint.flags, *supervised)
        until(lambda: progress(sdgq)["running"])
        worker.send_signal(signal.SIGINT)
        until(lambda worker=worker: "Finishing" in worker.log.read_text())
        assert progress(sdgq)["running"] == 1
        worker.send_signal(signal.SIGINT)
        assert (worker.wait(), progress(sdgq)["queued"]) == (0, 4)
    worker = sdgq.start("worker", *endpoint.flags)
    until(lambda: progress(sdgq)["running"])
    worker.send_signal(signal.SIGINT)
    until(lambda: "Finishing" in worker.log.read_text())
    gate.set()
    assert (worker.wait(), progress(sdgq)["finished"], progress(sdgq)["queued"]) == (0, 1, 3)


def test_a_job_that_kills_its_worker_fails_alone(sdgq, endpoint):
    script = endpoint.script

    def deadly(body):
        if prompt_of(body) == "Number 20":
            for child in psutil.Process(supervisor.pid).children():
                child.kill()
        return script(body)

    endpoint.script = deadly
    sdgq("submit", *sdgq.numbers(64))
    supervisor = sdgq.start("worker", *endpoint.flags, "--workers", 1, "--concurrency", 64)
    sdgq("collect", "--wait", code=3)
    assert (progress(sdgq)["finished"], progress(sdgq)["failed"]) == (3, 1)
    assert supervisor.log.read_text().count("It starts again") == 5


def test_rows_that_each_kill_the_worker_do_not_end_the_run(sdgq, endpoint):
    script = endpoint.script

    def deadly(body):
        if prompt_of(body) in ("Number 1", "Number 17", "Number 33"):
            for child in psutil.Process(running.pid).children():
                if "sdgq.worker" in child.cmdline():
                    child.kill()
        return script(body)

    endpoint.script = deadly
    running = sdgq.start("run", *sdgq.numbers(64), *endpoint.flags, "--concurrency", 64)
    assert running.wait() == 3 and len(rows_of(sdgq.folder / "sdgq-output")) == 16


def test_a_bad_key_stops_the_worker_and_fails_no_job(sdgq, endpoint):
    endpoint.key = "right"
    said = sdgq(
        "run", *sdgq.numbers(40), *endpoint.flags, code=1, env=os.environ | {"SDGQ_ENDPOINT_KEY": "sk-wrong"}
    ).stderr
    assert "Check SDGQ_ENDPOINT_KEY" in said and "sk-wrong" not in said
    assert (progress(sdgq)["queued"], progress(sdgq)["failed"]) == (3, 0)


def test_a_long_request_shows_that_it_is_alive(sdgq, tiny_model):
    endless = "{max_tokens: 8000, n: 64, temperature: 2, ignore_eos: true}"
    block = "{prompt: {generation: '{{ n }}'}, output_cols: [out], gen_kwargs: " + endless + "}"
    sdgq(
        "submit", sdgq.write("p.yaml", f"blocks: [{{name: a, type: LLMBlock, config: {block}}}]"), *sdgq.numbers(1)[:2]
    )
    sdgq.start("worker", "--model", tiny_model, "--concurrency", 1, "--threads", 1)
    shown = until(lambda: (text := sdgq("status").stdout).count("tokens/s") == 2 and text)
    assert "0 of 1 job finished, 1 running" in shown
    assert " left" not in shown  # Nothing is known yet of how long its jobs are.


def test_a_run_whose_worker_is_told_to_end_says_how_to_go_on(sdgq, endpoint):
    gate, arguments = endpoint.gated(), ("run", *sdgq.numbers(200), *endpoint.flags)
    running = sdgq.start(*arguments)
    until(lambda: endpoint.bodies)
    [worker] = [child for child in psutil.Process(running.pid).children() if "sdgq.worker" in child.cmdline()]
    worker.terminate()
    until(lambda: "Finishing" in running.log.read_text())
    gate.set()
    assert running.wait(60) == 1 and "Repeat the command" in running.log.read_text()
    assert "200 train rows" in sdgq(*arguments).stdout
