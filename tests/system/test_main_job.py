"""The product as a user meets it: real commands, a real Redis and the real small model."""

import json
import re
import signal
import subprocess
import sys
import urllib.request

import pytest

from tests.support.processes import EXAMPLES, TEST_MODEL, data_files, free_port, rows_of, until

pytestmark = pytest.mark.usefixtures("test_model")


def test_submit_two_workers_and_collect_under_the_eyes_of_rq_dashboard(sdgq, tmp_path):
    import datasets

    run = sdgq("submit", EXAMPLES / "knowledge.yaml", "--chunk-tokens", 100).stdout.strip()
    assert re.fullmatch("[0-9a-f]{12}", run)
    assert "--partial" in sdgq("collect", code=1).stderr
    port, url = free_port(), sdgq.status()["redis_url"]
    sdgq.started.append(
        subprocess.Popen([sys.executable, "-m", "rq_dashboard", "-b", "127.0.0.1", "-p", str(port), "-u", url])
    )
    workers = [
        sdgq.start("worker", "--model", TEST_MODEL, "--threads", 1, "--concurrency", 4, "--burst") for _ in range(2)
    ]

    def page(path):
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/0/{path}") as response:
            return json.load(response) if path.endswith(".json") else response.read()

    until(lambda: sum(worker["jobs"] > 0 for worker in sdgq.status()["workers"]) == 2)
    busy = page("data/workers.json")["workers"]
    assert [worker["state"] for worker in busy] == ["busy", "busy"] and run in busy[0]["current_job"]["job_id"]
    assert [queue["name"] for queue in page("data/queues.json")["queues"]] == [f"sdgq-{run}"]
    assert page(f"data/jobs/sdgq-{run}/started/8/asc/1.json")["jobs"]
    for registry in ("queued", "started", "finished", "failed", "canceled", "deferred", "scheduled"):
        page(f"view/jobs/sdgq-{run}/{registry}/8/asc/1")
        page(f"data/jobs/sdgq-{run}/{registry}/8/asc/1.json")
    assert all(map(page, ("view/queues", "view/workers", f"view/job/{run}-0", f"data/job/{run}-0.json")))

    collected = sdgq("collect", "--wait", "-o", "out")
    assert [worker.wait() for worker in workers] == [0, 0]
    assert page(f"data/job/{run}-0.json")["status"] == "finished"
    assert all(word in workers[0].log.read_text() for word in ("Redis: unix://", TEST_MODEL, "CPU"))
    rows = datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")["train"]
    assert len(rows) >= 8 and collected.stderr.count("Warning") == collected.stderr.count("is too small") == 1
    assert all(row["context"][row["evidence_start"] : row["evidence_end"]] == row["evidence"] for row in rows)


def test_a_deterministic_dataset_is_the_same_however_it_is_made(sdgq, tmp_path, monkeypatch):
    rows = sdgq.write("rows.jsonl", "".join(json.dumps({"n": n}) + "\n" for n in range(36)))
    block = {"prompt": {"generation": "Name thing {{ n }}."}, "output_cols": ["name"], "regex": "[a-z]{3,8} [a-z]{3,8}"}
    block["gen_kwargs"] = {"temperature": 1.0}
    pipeline = sdgq.write("p.yaml", json.dumps({"blocks": [{"name": "a", "type": "LLMBlock", "config": block}]}))
    order, worker = (pipeline, "--dataset", rows, "--deterministic"), ("--model", TEST_MODEL, "--ctx", 256)
    sdgq("run", *order, *worker, "--concurrency", 16, "-o", "together")

    monkeypatch.setenv("SDGQ_HOME", str(tmp_path / "second home"))
    try:
        sdgq("submit", *order)
        killed = sdgq.start("worker", *worker, "--deterministic", "--concurrency", 1, "--threads", 1)
        until(lambda: sdgq.status()["runs"][0]["finished"])
        killed.send_signal(signal.SIGKILL)
        sdgq("worker", *worker, "--deterministic", "--concurrency", 4, "--workers", 2, "--burst")
        sdgq("collect", "-o", "apart")
    finally:
        sdgq("down")
    assert data_files(tmp_path / "together") == data_files(tmp_path / "apart")
    assert len({row["name"] for row in rows_of(tmp_path / "apart")}) > 20


def test_a_prompt_and_a_schema_give_typed_columns(sdgq, tmp_path):
    files = (
        "--dataset",
        EXAMPLES / "tickets.csv",
        "--prompt",
        EXAMPLES / "label.txt",
        "--schema",
        EXAMPLES / "label.json",
    )
    sdgq("run", *files, "--model", TEST_MODEL, "-o", "out")
    assert [(row["id"], type(row["urgent"])) for row in rows_of(tmp_path / "out")] == [(n, bool) for n in "123"]


def test_preview_shows_rows_rejections_and_the_time(sdgq, home):
    shown = sdgq("preview", EXAMPLES / "knowledge.yaml", "--model", TEST_MODEL).stdout
    assert all(part in shown for part in ("Evidence:", "Rejected at", "The whole run would take about"))
    assert not (home / "redis").exists()
