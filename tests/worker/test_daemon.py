import asyncio
import re

from rq.command import send_shutdown_command

from sdgq.api.status import overview, status_of
from sdgq.broker.local import LocalServer
from sdgq.pipeline.registry import BUILT_IN_BLOCKS
from sdgq.teachers.protocol import PromptTooLong
from tests.support.teachers import Bench, ScriptedTeacher, able, facts

TWO_MODELS = {
    "blocks": [
        {
            "name": "write",
            "type": "LLMBlock",
            "config": {"prompt": {"generation": "Write {{ n }}"}, "output_cols": ["text"]},
        },
        {
            "name": "judge",
            "type": "LLMBlock",
            "model": "small",
            "config": {"prompt": {"generation": "Judge {{ text }}"}, "output_cols": ["mark"]},
        },
    ]
}


async def eventually(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


def held_up(gate):
    async def script(prompt):
        await gate.wait()
        return prompt

    return ScriptedTeacher(script, concurrency=20)


async def test_requests_of_several_jobs_meet_in_one_decode_call(bench, tiny_model):
    from sdgq.worker.settings import Settings, open_teacher

    teacher = await open_teacher(Settings(model=str(tiny_model), concurrency=48))
    decode, widest = teacher.context.decode, []
    teacher.context.decode = lambda pieces: (widest.append(len(pieces)), decode(pieces))[1]
    block = {
        "prompt": {"generation": "{{ n }}"},
        "output_cols": ["out"],
        "gen_kwargs": {"max_tokens": 400, "ignore_eos": True},
    }
    pipeline = bench.write("p.yaml", {"blocks": [{"name": "a", "type": "LLMBlock", "config": block}]})
    assert bench.submit(pipeline, dataset=bench.dataset([{"n": n} for n in range(64)])).progress().jobs == 4
    await bench.worker(teacher).run()
    await teacher.close()
    assert max(widest[:100]) == 16 and max(widest) > 32  # A job has 16 rows. The first goes alone, for an early row.


async def test_a_worker_holds_only_the_jobs_that_keep_it_busy_and_hands_them_back(bench):
    reader, worker = bench.numbers(160), bench.worker(held_up(asyncio.Event()))
    running = asyncio.create_task(worker.run())
    await eventually(lambda: reader.progress().running == 2)
    await asyncio.sleep(0.5)
    assert reader.progress().running == 2
    worker.stop()
    await running
    assert (reader.progress().running, reader.progress().queued) == (0, 10)


async def test_a_long_call_keeps_its_lease_and_rqs_shutdown_command_drains(bench):
    reader, gate = bench.numbers(160), asyncio.Event()
    teacher = held_up(gate)
    worker = bench.worker(teacher, lease=1)
    running = asyncio.create_task(worker.run())
    await asyncio.sleep(2.5)
    send_shutdown_command(bench.redis, worker.name)
    await eventually(lambda: not worker.status().accepting)
    gate.set()
    await running
    assert (reader.progress().finished, len(teacher.asked)) == (2, 32)


async def test_cancelling_a_run_reaches_the_teacher(bench):
    reader, worker = bench.numbers(16), bench.worker(held_up(asyncio.Event()), lease=1)
    running = asyncio.create_task(worker.run())
    await eventually(lambda: worker.held)
    bench.session.runs.cancel(reader.run)
    await asyncio.wait_for(running, 30)
    assert reader.progress().cancelled == 1


async def test_a_rows_error_costs_that_row_alone(bench):
    bench.numbers(48)
    await bench.worker(ScriptedTeacher(lambda prompt: str(1 / (int(prompt) - 20)))).run()
    assert len(bench.collect()) == 47 and bench.summary.failed_jobs == 0
    assert [(one["input_row"], one["detail"]) for one in bench.rejections] == [
        (20, "ZeroDivisionError: division by zero")
    ]


async def test_a_failing_job_fails_alone_and_its_rows_are_among_the_rejections(bench):
    bench.numbers(48)
    await bench.worker(ScriptedTeacher(lambda prompt: str(1 / (int(prompt) // 16 - 1)))).run()
    assert len(bench.collect()) == 32 and bench.summary.failed_jobs == 1
    assert [rejection["input_row"] for rejection in bench.rejections] == list(range(16, 32))


async def test_the_log_says_what_a_worker_does_and_why_it_is_idle(bench, caplog):
    caplog.set_level("INFO", "sdgq")
    own, other = bench.numbers(3, name="mine").run, bench.numbers(3, model="large").run
    await bench.worker(ScriptedTeacher(str)).run()
    assert caplog.messages[-2:] == [
        f"Working on run {own} (mine).",
        f"Idle: run {other} needs a worker with the model large.",
    ]


async def test_a_wave_is_planned_without_sizing_the_chunks_that_it_leaves_out(bench, monkeypatch):
    sized = []
    monkeypatch.setattr("sdgq.worker.run_control.first_need", lambda *given: sized.append(given) or ("", 0))
    await bench.run(able(), bench.write("a.md", facts(300)), rows=4)
    assert len(bench.rows) == 4 and len(sized) < 10


async def test_a_small_run_is_not_starved_behind_a_large_one(bench):
    large, small = bench.numbers(1600, "Large {{ n }}"), bench.numbers(32, "Small {{ n }}")
    teacher = ScriptedTeacher(str)
    await bench.worker(teacher).run()
    last_small = max(n for n, request in enumerate(teacher.asked) if "Small" in request.prompt[0].content)
    # Where its turn comes depends on when commits end. Starved, it would wait for all 1,600.
    assert last_small < 800 and large.progress().over and small.progress().over


async def test_a_job_passes_between_the_models_that_its_stages_name(bench):
    bench.submit(bench.write("p.yaml", TWO_MODELS), dataset=bench.dataset([{"n": n} for n in range(40)]))
    writer = ScriptedTeacher(lambda prompt: "" if prompt == "Write 3" else prompt, "large")
    judge = ScriptedTeacher(str, "small")
    await bench.worker(judge).run()
    await bench.worker(writer).run()
    assert "worker" in overview(bench.session)[0][0].stuck[0][1]
    await bench.worker(judge).run()
    assert [row["mark"] for row in bench.collect()] == [f"Judge Write {n}" for n in range(40) if n != 3]
    assert (len(writer.asked), len(judge.asked), len(bench.rejections)) == (40, 39, 1)


async def test_a_job_waits_for_a_worker_whose_context_holds_it(bench):
    rows = [{"n": "short"}, {"n": "word " * 5000}]
    reader = bench.submit(dataset=bench.dataset(rows), prompt=str(bench.write("p.txt", "{{ n }}")))
    small = bench.worker(ScriptedTeacher(str, context=2048), burst=False)
    running = asyncio.create_task(small.run())
    await eventually(lambda: reader.progress().finished)
    assert overview(bench.session)[0][0].stuck[0][1] == "1 job waiting for a worker with --ctx 5120 or more."
    await bench.worker(ScriptedTeacher(str, context=8192)).run()
    small.stop()
    await running
    assert len(bench.collect()) == 2


async def test_a_prompt_that_proves_too_long_moves_to_a_larger_worker(bench):
    def cramped(prompt):
        raise PromptTooLong(3000, 2048)

    large = bench.worker(ScriptedTeacher(str, context=8192), burst=False)
    await large._send_heartbeat()
    reader = bench.numbers(2)
    small = bench.worker(ScriptedTeacher(cramped, context=2048), burst=False)
    running = [asyncio.create_task(small.run())]
    await eventually(lambda: len(reader.waiting()) == 2)
    running.append(asyncio.create_task(large.run()))
    await eventually(lambda: reader.progress().over)
    small.stop(), large.stop()
    await asyncio.gather(*running)
    assert len(bench.collect()) == 2


async def test_a_deterministic_run_goes_only_to_deterministic_workers(bench):
    reader = bench.numbers(1, deterministic=True)
    await bench.worker(ScriptedTeacher(str)).run()
    assert reader.progress().queued == 1


async def test_a_redis_that_is_out_of_memory_is_said_and_loses_nothing(tmp_path, caplog):
    bench = Bench(tmp_path, LocalServer().open())
    reader, inner = bench.submit(bench.write("a.md", facts(6))), able()

    def script(prompt):
        if "out of memory" not in caplog.text:
            bench.redis.config_set("maxmemory", 1)
        return inner(prompt)

    running = asyncio.create_task(bench.worker(ScriptedTeacher(script)).run())
    await eventually(lambda: "out of memory" in caplog.text)
    bench.redis.config_set("maxmemory", 0)
    await running
    assert reader.progress().rows == 6


async def test_a_worker_without_the_plugin_leaves_the_run_to_a_slower_one_that_has_it(bench, monkeypatch, caplog):
    monkeypatch.setitem(BUILT_IN_BLOCKS, "MyBlock", BUILT_IN_BLOCKS["LLMBlock"])
    pipeline = bench.write("p.yaml", {"blocks": [TWO_MODELS["blocks"][0] | {"type": "MyBlock"}]})
    reader = bench.submit(pipeline, dataset=bench.dataset([{"n": n} for n in range(40)]))
    with monkeypatch.context() as patch:
        patch.delitem(BUILT_IN_BLOCKS, "MyBlock")
        lacking = bench.worker(ScriptedTeacher(str), burst=False, lease=1)
        running = asyncio.create_task(lacking.run())
        await eventually(lambda: "plugins" in str(overview(bench.session)[0][0].stuck))
    slow = ScriptedTeacher(str)
    worker = bench.worker(slow)
    slow.meter.generated_tokens, slow.meter.generate_seconds = 1, 1000
    await asyncio.wait_for(worker.run(), 30)
    lacking.stop()
    await running
    assert (reader.progress().rows, caplog.text.count("no block type MyBlock")) == (40, 1)


async def test_a_stage_is_not_taken_for_a_filter_by_its_name(bench):
    block = TWO_MODELS["blocks"][0] | {"name": "collect"}
    keep = {"filter_column": "text", "filter_value": "Write 99", "operation": "eq"}
    pipeline = bench.write("p.yaml", {"blocks": [block, {"name": "job", "type": "FilterByValueBlock", "config": keep}]})
    assert len(await bench.run(str, pipeline, dataset=bench.dataset([{"n": n} for n in range(100)]))) == 1
    assert re.search(r"Candidates<.*?<em>100<", (bench.folder / "out/report.html").read_text())


async def test_the_time_left_is_given_once_a_job_has_been_measured(bench):
    reader, gate = bench.numbers(160), asyncio.Event()
    worker = bench.worker(held_up(gate))
    measured = [worker.status().model_copy(update={"decode_rate": 10.0})]
    running = asyncio.create_task(worker.run())
    await eventually(lambda: reader.progress().running == 2)
    assert status_of(reader, measured).seconds_left is None
    worker.drain()
    gate.set()
    await running
    assert status_of(reader, measured).seconds_left > 0
