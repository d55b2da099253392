"""What a user sees, and what is kept, when an endpoint refuses, struggles or says too much."""

from pathlib import Path

import pytest

from sdgq.broker.local import LocalServer
from tests.support.endpoint import Failure, ScriptedEndpoint, prompt_of
from tests.support.leaks import leaks
from tests.support.processes import rejections_of, rows_of, until
from tests.support.services import SERVICES
from tests.support.teachers import able, facts

ESCAPE = "\x1b]0;T\x07"


def number_of(body):
    return int(prompt_of(body).removeprefix("Number ")) if prompt_of(body).startswith("Number") else -1


@pytest.mark.parametrize("name", ["OpenAI", "OpenAI, reasoning"])
def test_the_default_pipeline_gives_rows_and_shows_their_tokens(sdgq, endpoint, name):
    endpoint.script = SERVICES[name]().script(lambda body: able()(prompt_of(body)))
    done = sdgq("run", sdgq.write("depot.md", facts(3)), *endpoint.flags)
    assert "3 train rows" in done.stdout and "tokens in and" in done.stderr and "tokens in and" in sdgq("status").stdout


def test_a_flagged_row_and_half_a_character_cost_no_other_row(sdgq, endpoint):
    odd = {7: Failure(403, "Flagged by moderation."), 20: "Half \ud83d"}
    endpoint.script = lambda body: odd.get(number_of(body), "Fine")
    assert "47 train rows" in sdgq("run", *sdgq.numbers(48), *endpoint.flags, code=3).stdout
    assert [one["input_row"] for one in rejections_of(sdgq.folder / "sdgq-output")] == [7]


def test_an_outage_that_looks_like_a_refusal_loses_no_row(sdgq, endpoint):
    command, script = ("run", *sdgq.numbers(64), *endpoint.flags), endpoint.script
    endpoint.script = lambda body: script(body) if len(endpoint.bodies) <= 20 else Failure(400, "No credit is left.")
    said = sdgq(*command, code=1).stderr
    assert "No credit is left." in said and "repeat the command to continue" in said
    endpoint.script = script
    assert "64 train rows" in sdgq(*command).stdout


def test_a_run_that_lost_most_of_its_rows_is_no_success(sdgq, endpoint):
    endpoint.script = lambda body: Failure(403, "Flagged by moderation.") if number_of(body) > 9 else "Fine"
    assert "lost most of its rows" in sdgq("run", *sdgq.numbers(32), *endpoint.flags, code=3).stderr
    assert len(rows_of(sdgq.folder / "sdgq-output")) == 10


def test_a_wait_is_shown_with_its_cause(sdgq, endpoint):
    endpoint.script = lambda body: Failure(429, "Slow down.", (("retry-after", 600),))
    sdgq("submit", *sdgq.numbers(1))
    worker = sdgq.start("worker", *endpoint.flags)
    until(lambda: "answered 429: Slow down. Trying again in" in sdgq("status").stdout, 30)
    assert "Slow down." in worker.log.read_text()


def test_a_key_in_the_url_reaches_no_log_or_store(sdgq, endpoint):
    endpoint.script = lambda body: Failure(400, "Not for ?auth=0123secret") if number_of(body) == 1 else "Fine"
    sdgq("up")
    running = sdgq.start("run", *sdgq.numbers(3), "--model", "m", "--endpoint-url", f"{endpoint.url}?auth=0123secret")
    assert running.wait() == 3
    with LocalServer().open() as redis:
        assert leaks("0123secret", redis, sdgq.folder) == []
        found = leaks("Not for ?auth=***", redis, sdgq.folder)
    assert {Path(place).suffix for place in found} >= {"", ".jsonl", ".html", ".gz"}


def test_no_escape_code_reaches_the_terminal(sdgq, endpoint):
    endpoint.script = lambda body: Failure(401, f"Who{ESCAPE} are you?")
    broken = sdgq.write(f"docs/a{ESCAPE}.pdf", "%PDF-1.4 and no more")
    sdgq.write("docs/depot.md", facts(1))
    said = sdgq("run", "docs", *endpoint.flags, code=1).stderr + sdgq("submit", broken, code=2).stderr
    assert ".pdf" in said and "are you?" in said and "\x1b" not in said and "\x07" not in said


def test_two_servers_with_a_model_of_one_name_each_give_their_own_rows(sdgq):
    def outputs(server, folder):
        sdgq("run", *sdgq.numbers(2), *server.flags, "-o", folder)
        return {row["output"] for row in rows_of(sdgq.folder / folder)}

    with ScriptedEndpoint(lambda body: "First") as first, ScriptedEndpoint(lambda body: "Second") as second:
        assert (outputs(first, "a"), outputs(second, "b")) == ({"First"}, {"Second"})
        for run in sdgq.status()["runs"]:
            sdgq("rm", run["run"])
        assert (outputs(second, "c"), outputs(first, "d")) == ({"Second"}, {"First"})
        assert len(first.bodies) == len(second.bodies) == 2
