"""Which requests share a sample, and which get their own."""

import pytest

from tests.support.teachers import Bench, ScriptedTeacher


class Seeded(ScriptedTeacher):
    """Its reply is the request's seed."""

    async def complete(self, request, on_text=None):
        reply = await super().complete(request)
        return reply.model_copy(update={"text": str(request.sampling.seed) if request.sampling.temperature else "same"})


def sampler(column, text="Write about {{ topic }}", temperature=1, **more):
    config = {"prompt": {"generation": text}, "output_cols": [column], "gen_kwargs": {"temperature": temperature}}
    return {"name": "sample", "type": "LLMBlock", "config": config, **more}


async def run(bench, rows, *blocks, models=("scripted",)):
    bench.submit(bench.write("p.yaml", {"blocks": blocks}), dataset=bench.dataset(rows))
    for name in models:
        await bench.worker(teacher := Seeded(str, name)).run()
    return bench.collect(), teacher


@pytest.mark.parametrize("ids", [False, True])
async def test_forty_equal_rows_give_forty_samples_and_the_same_forty_again(bench, tmp_path, ids):
    given = [{"topic": "rain"} | ({"id": n} if ids else {}) for n in range(40)]
    rows, _ = await run(bench, given, sampler("text"))
    assert bench.reader.progress().jobs == 3 and len({row["text"] for row in rows}) == 40
    assert (await run(Bench(tmp_path / "again"), given, sampler("text")))[0] == rows
    [alone], teacher = await run(bench, given[:1], sampler("text"))
    assert alone == rows[0] and not teacher.asked


async def test_rows_that_differ_only_for_a_later_block_get_their_own_samples(bench):
    given = [{"topic": "rain", "id": n} for n in range(40)]
    rows, _ = await run(bench, given, sampler("text"), sampler("more", "{{ id }} {{ text }}"))
    assert len({row["text"] for row in rows}) == 40


async def test_rows_that_become_equal_within_a_job_get_their_own_samples(bench):
    given = [{"topic": n} for n in range(8)]
    rows, _ = await run(bench, given, sampler("label", temperature=0), sampler("text", "{{ label }}"))
    assert len({row["text"] for row in rows}) == 8


@pytest.mark.parametrize("between", [[], [sampler("mark", temperature=0, model="judge")]])
async def test_two_blocks_with_one_prompt_differ_even_across_a_hand_over(bench, between):
    models = ("scripted", "judge", "scripted") if between else ("scripted",)
    [row], _ = await run(bench, [{"topic": "rain"}], sampler("chosen"), *between, sampler("rejected"), models=models)
    assert row["chosen"] != row["rejected"]


async def test_equal_rows_at_temperature_0_share_one_request(bench):
    rows, teacher = await run(bench, [{"topic": "rain"}] * 8, sampler("text", temperature=0))
    assert (len(rows), len(teacher.asked)) == (8, 1)
