import asyncio
import json
import os
import subprocess
import sys
import urllib.request

import pytest

import sdgq as package
from sdgq.broker.local import LocalServer
from tests.support.endpoint import prompt_of
from tests.support.processes import COMMAND, EXAMPLES, free_port, rows_of, until
from tests.support.teachers import able, facts

KNOWLEDGE = EXAMPLES / "knowledge.yaml"


def test_mistakes_get_a_remedy_and_their_exit_code(sdgq, endpoint):
    assert "--model takes a GGUF file" in sdgq("worker", "--model", "absent.gguf", code=2).stderr
    unreachable = sdgq("submit", KNOWLEDGE, "--redis-url", f"redis://:hunter2@127.0.0.1:{free_port()}", code=1).stderr
    assert "Start it" in unreachable and "hunter2" not in unreachable
    broken = sdgq.write("broken.yaml", "version: 3\nseed_examples:\n\t- question: x\n")
    assert "broken.yaml:3" in sdgq("submit", broken, code=2).stderr
    assert "--rows" in sdgq("run", KNOWLEDGE, "--sdg-scale-factor", 3, code=2).stderr
    endpoint.script = lambda body: "Moo."
    assert "Moo." in sdgq("run", KNOWLEDGE, *endpoint.flags, code=1).stderr
    assert not (sdgq.folder / "sdgq-output").exists()


def test_validate_needs_no_redis(sdgq, home):
    report = json.loads(
        sdgq("validate", KNOWLEDGE, sdgq.write("bad.yaml", "seed_examples: [1"), "--json", code=2).stdout
    )
    assert [(leaf["kind"], leaf["seeds"], leaf["chunks"]) for leaf in report["leaves"]] == [("knowledge", 2, 4)]
    assert report["errors"][0].keys() == {"path", "line", "message"}
    assert "spans" in sdgq("validate", KNOWLEDGE).stdout and not (home / "redis").exists()


def test_run_stops_the_server_only_if_it_started_it_and_is_alone(sdgq, endpoint):
    server = LocalServer()
    sdgq("run", *sdgq.numbers(3), *endpoint.flags)
    assert not server.down()
    sdgq("up")
    sdgq("run", *sdgq.numbers(3), *endpoint.flags)
    assert server.down() and len(endpoint.bodies) == 3
    server.open(temporary=True).close()
    with server.open():
        sdgq("run", *sdgq.numbers(3), *endpoint.flags)
        assert server.down()


def test_commands_that_start_at_once_share_one_private_server(sdgq, tmp_path, monkeypatch):
    monkeypatch.setenv("SDGQ_HOME", str(tmp_path / ("a long name " * 12)))
    try:
        submits = [sdgq.start("submit", KNOWLEDGE, "--seed", seed) for seed in range(3)]
        assert [submit.wait() for submit in submits] == [0, 0, 0]
        assert len(sdgq.status()["runs"]) == 3
        assert LocalServer().open().config_get("port", "appendonly") == {"port": "0", "appendonly": "yes"}
    finally:
        sdgq("down")


def test_a_second_machine_joins_by_the_printed_command(sdgq, endpoint, tmp_path):
    command = sdgq("up", "--listen", f"127.0.0.1:{free_port()}").stdout.strip()
    password = command.split(":")[2].split("@")[0]
    sdgq("submit", *sdgq.numbers(5))
    filled = command.replace("sdgq worker", f"{sys.executable} -m sdgq worker").replace("MODEL", "scripted")
    elsewhere = os.environ | {"SDGQ_HOME": str(tmp_path / "elsewhere")}
    joined = subprocess.run(
        f"{filled} --endpoint-url {endpoint.url} --burst", shell=True, env=elsewhere, capture_output=True, text=True
    )
    assert joined.returncode == 0 and "redis://***@127.0.0.1" in joined.stderr
    assert password not in joined.stderr + sdgq("status").stdout + sdgq("status", "--json").stdout
    assert "5 train rows" in sdgq("collect").stdout


def test_failed_jobs_give_exit_code_3_and_can_be_managed(sdgq, endpoint):
    sdgq.write("rows.jsonl", json.dumps({"n": 1}) + "\n" + json.dumps({"n": " ".join(map(str, range(10000, 12500)))}))
    order = ("--dataset", "rows.jsonl", "--prompt", sdgq.write("p.txt", "{{ n }}"), "--name", "mine", *endpoint.flags)
    sdgq("run", *order, "--ctx", 1024, code=3)
    assert "--ctx 3072" in sdgq("status", "mine").stdout
    assert "1 job again" in sdgq("retry", "mine").stdout
    assert "1 job." in sdgq("cancel", "mine").stdout
    sdgq("run", *order)
    sdgq("rm", "mine")
    assert len(rows_of(sdgq.folder / "sdgq-output")) == 2 and sdgq.status()["runs"] == []


def test_the_dashboard_command_serves_on_loopback(sdgq):
    run, port = sdgq("submit", KNOWLEDGE).stdout.strip(), free_port()
    sdgq.start("dashboard", "--port", port)

    def queues():
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/0/data/queues.json").read().decode()
        except OSError:
            return None

    assert run in until(queues)


async def test_the_python_api_works_inside_a_running_event_loop(endpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    (document := tmp_path / "depot.md").write_text(facts(1))
    endpoint.script = lambda body: able()(prompt_of(body))
    assert asyncio.get_running_loop()
    made = package.run(document, model="scripted", endpoint_url=endpoint.url, output=tmp_path / "out", name="first")
    assert list(made["train"]["answer"]) == ["Depot crate number 0 holds 500 copper bolts."]
    assert package.collect("first", output=tmp_path / "alpaca", format="alpaca")["train"].num_rows == 1
    assert len(package.submit(document, seed=1)) == 12
    with pytest.raises(TypeError, match="colour"):
        package.submit(document, colour="red")


def test_help_imports_nothing_heavy_and_completion_works():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    assert "Commands:" in imports.stdout
    assert not any(f" {name}\n" in imports.stderr for name in ("pydantic", "redis", "numpy", "rich", "yaml"))
    asked = os.environ | {"_SDGQ_COMPLETE": "bash_complete", "COMP_WORDS": "sdgq run --ques", "COMP_CWORD": "2"}
    assert "--questions-per-span" in subprocess.run(COMMAND, env=asked, capture_output=True, text=True).stdout


def test_the_card_names_the_model_that_did_the_work_but_not_its_address(sdgq, endpoint):
    sdgq("run", *sdgq.numbers(1), *endpoint.flags, "--ctx", 4096, "-o", "a")
    sdgq("run", *sdgq.numbers(2), *endpoint.flags, "--ctx", 4096, "--any-model", "-o", "b")
    sdgq("submit", *sdgq.numbers(3))
    sdgq("worker", *endpoint.flags, "--ctx", 4096, "--burst")
    sdgq("collect", "-o", "c")
    for card in ((sdgq.folder / name / "README.md").read_text() for name in "abc"):
        assert "--model scripted --ctx 4096 --endpoint-url URL -o dataset" in card and "127.0.0.1" not in card


def test_names_that_the_locale_cannot_show_are_kept(sdgq, endpoint):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    endpoint.script = lambda body: able()(prompt_of(body))
    sdgq("run", sdgq.write("café.md", facts(1)), *endpoint.flags, env=ascii_only)
    assert rows_of(sdgq.folder / "sdgq-output")[0]["source"] == "café.md"
    table = ("--dataset", sdgq.write("données.csv", "n\n1"), "--prompt", sdgq.write("é.txt", "{{ n }}"))
    sdgq("run", *table, *endpoint.flags, "--overwrite", env=ascii_only)
    assert "données.csv" in (sdgq.folder / "sdgq-output/README.md").read_text()
