"""What a user sees of a run in its first minutes, and from then on."""

import asyncio
import io
import re
from itertools import pairwise

import pytest
from rich.console import Console

from sdgq import waits
from sdgq.api import progress
from sdgq.api.status import RunStatus, status_of
from sdgq.broker.script import key
from sdgq.cli import reports
from sdgq.run_state import Progress
from tests.support.processes import until
from tests.support.simulation import manual, simulate, teacher
from tests.support.teachers import ScriptedTeacher, able, facts, is_for_a_judge, pairs, sentence


@pytest.mark.parametrize(
    ("document", "refuses", "options"),
    [(manual(12, 16), 0.2, {}), (manual(9, 12), 0.5, {}), (manual(20, 14), 0.45, {"rows": 150})],
    ids=["few second tries", "many", "a row target"],
)
def test_a_slow_run_shows_its_share_its_rows_and_its_time_from_the_second_minute(bench, document, refuses, options):
    reader = bench.submit(bench.write("depot.md", document), **options)
    total, seen = simulate(reader, bench.redis, teacher(refuses))

    def at(seconds):
        return seen[max(time for time in seen if time <= seconds)]

    assert total > 500
    assert all(at(early).share_done < at(late).share_done for early, late in pairwise(range(30, int(total), 90)))
    assert at(180).latest_row.startswith("How many bags") and at(total / 2).rows > reader.progress().rows / 5
    # A later round is planned only when the one before it has ended, so until then its minutes are a guess.
    share, seconds = (1 / 2, 180) if options else (1 / 3, 100)
    for time, status in seen.items():
        # Near the end a third is seconds, and one long reply decides.
        assert time < 120 or status.seconds_left == pytest.approx(total - time, rel=share, abs=seconds), time


async def eventually(condition):
    async with asyncio.timeout(60):
        while not (value := condition()):
            await asyncio.sleep(0.02)
    return value


async def test_a_row_shows_before_its_job_ends_and_counts_once(bench):
    gate, reader = asyncio.Event(), bench.submit(bench.write("depot.md", facts(3)))

    async def script(prompt):
        if "number 2" in sentence(prompt):
            await gate.wait()
        return able()(prompt)

    running = asyncio.create_task(bench.worker(ScriptedTeacher(script)).run())
    status = await eventually(lambda: (status := status_of(reader, [])).rows == 2 and status)
    assert status.progress.rows == 0 and 0.6 < status.share_done < 0.8
    assert re.search(r"2 rows, \d+.\d% done\n  Latest: What does Depot crate", "\n".join(reports.run_lines(status)))
    gate.set()
    await running
    effort, latest = reader.effort()
    assert (effort.rows, effort.done) == (3, effort.size) and "502 copper bolts" in latest


async def test_a_repeat_is_one_though_its_twin_was_judged_before_it_was_written(bench):
    judged = asyncio.Event()

    async def script(prompt):
        if is_for_a_judge(prompt):
            judged.set()
            return "No" if "the Depot crate" in prompt else "Yes"
        if "number 1" in (text := sentence(prompt)):
            await asyncio.wait_for(judged.wait(), 10)
            await asyncio.sleep(0.05)
        crate = text[:20] if "rejected" in prompt else "the Depot crate"
        return f"Statement: {text}\n{pairs((f'How many copper bolts does {crate} hold?', text.split()[5]))}"

    assert len(await bench.run(script, bench.write("depot.md", facts(2)))) == 2
    assert "a repeat of an earlier question" in [rejection["reason"] for rejection in bench.rejections]


async def test_a_run_from_before_sizes_has_a_share_and_a_time(bench):
    reader = bench.numbers(64)
    for index, job in reader.tasks().items():
        bench.redis.hset(key(reader.run, "tasks"), index, job.model_copy(update={"size": 0}).stored())
    bench.redis.hdel(key(reader.run, "tally"), "effort:size")
    worker = bench.worker(ScriptedTeacher(lambda prompt: (worker.drain(), prompt)[1], concurrency=1))
    await worker.run()
    status = status_of(reader, [worker.status().model_copy(update={"decode_rate": 10.0, "accepting": True})])
    assert (status.share_done, status.seconds_left) == pytest.approx((1 / 4, 48 * 5 / 10))


def test_the_latest_row_is_shown_without_its_credential(bench):
    reader = bench.numbers(1)
    bench.redis.hset(key(reader.run), "latest_row", "Where?\nAt redis://admin:Xk29fj3Lq8@db.example" + " and on" * 99)
    line = status_of(reader, []).latest_row
    assert line.startswith("Where? At redis://admin:[secret]@db.example") and len(line) < 200


@pytest.mark.parametrize("place", [{"force_terminal": True}, {"force_jupyter": True}, {}], ids=str)
def test_a_terminal_a_notebook_and_a_log_show_the_same(monkeypatch, place):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stderr := io.StringIO())
    monkeypatch.setattr(progress, "Console", lambda **settings: Console(**settings, **place, width=200))
    monkeypatch.setattr(waits, "LOG_EVERY_SECONDS", 0)
    counts, row = Progress(run="r", running=4), "Is [red]it[/red] :smile:? \x1b]0;Yes"
    status = RunStatus(counts, 600, 19, (), (), share_done=0.125, rows_underway=3, latest_row=row)
    with progress.bar() as show:
        with waits.waiting("Fetching it", lambda: 0.4):
            until(lambda: "Fetching it: 40% in " in stderr.getvalue(), 30)
        show(status)
        until(lambda: "Latest: Is [red]it[/red] :smile:? \ufffd]0;Yes" in stderr.getvalue(), 30)
    assert "0 of 4 jobs, 3 rows, 12.5% done, 19 tokens/s, about 10 min left" in stderr.getvalue()


def test_a_resumed_part_of_a_wait_has_a_time_left_by_its_own_pace():
    wait = waits._Wait("Training", iter([0.5, 0.6, 1.0]).__next__)
    first, second, last = (wait.state(now)[0] for now in (100, 110, 150))
    assert "left" not in first + last and re.fullmatch(r"Training: 60% in .* so far, about 40 s left\.", second)


def test_status_says_what_this_machine_waits_for(capsys):
    with waits.waiting("Loading it"):
        until(waits.on_this_machine, 30)
        reports.status([], [], "redis://fake")
    assert re.search(r"On this machine: Loading it: \d+ s so far.\nRedis", capsys.readouterr().out)
    assert reports.status_json([], [], "redis://fake")["waits"] == []
