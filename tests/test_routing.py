import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdgq.records import Identity
from sdgq.routing import (
    Peers,
    Requirements,
    StageWork,
    Work,
    WorkerStatus,
    cheapest_route,
    grouped,
    should_take,
    time_left,
    unmet,
)

JOB = Work(generated=100)


def make_worker(name, rate, model="m", context=None, **more):
    identity = Identity(name=model, fingerprint=f"print-of-{model}", context=context)
    return WorkerStatus(name=name, identity=identity, concurrency=4, decode_rate=rate, prompt_rate=2 * rate, **more)


def names(route):
    return [worker.name for worker in route.workers]


def test_a_route_counts_waiting_latency_held_prefixes_and_cache_room():
    stage = [StageWork(Requirements(), Work(1000, 10))]
    for handicap in ({"backlog": Work(generated=900)}, {"round_trip": 9}, {"free_room": 0}):
        assert names(cheapest_route(stage, [make_worker("fast", 100, **handicap), make_worker("slow", 60)])) == ["slow"]
    assert names(cheapest_route(stage, [make_worker("fast", 100), make_worker("slow", 60)])) == ["fast"]
    assert names(cheapest_route(stage, [make_worker("fast", 100), make_worker("slow", 60)], {"slow": 900})) == ["slow"]


def test_a_route_passes_between_models_and_stays_put_when_moving_gains_nothing():
    workers = [make_worker("writer", 10, "large"), make_worker("judge", 100, "small"), make_worker("near", 11, "other")]
    stages = [
        StageWork(Requirements(model="large"), JOB),
        StageWork(Requirements(), Work(generated=0.1)),
        StageWork(Requirements(model="small"), JOB),
    ]
    assert names(cheapest_route(stages, workers)) == ["writer", "judge", "judge"]
    assert names(cheapest_route(stages[:2], workers)) == ["writer", "writer"]
    assert cheapest_route([StageWork(Requirements(model="absent"), JOB)], workers) is None


def test_an_obstacle_names_what_is_lacking():
    worker = make_worker("w", 1, "Mistral.gguf", context=2048)
    assert unmet(worker, Requirements(model="models/mistral", context=2048)) is None
    assert unmet(worker, Requirements(context=4000)) == "--ctx 4000 or more"
    assert unmet(worker, Requirements(deterministic=True)) == "--deterministic"


def test_a_slow_worker_leaves_the_last_jobs_and_a_busy_one_does_not_hoard():
    slow, fast = make_worker("slow", 1), Peers(make_worker("fast", 20))
    assert should_take(slow, [fast], JOB, queued=50) and not should_take(slow, [fast], JOB, queued=5)
    assert not should_take(make_worker("busy", 10, jobs=1), [Peers(make_worker("idle", 10))], JOB, queued=1)


def test_a_slow_worker_does_not_wait_for_those_that_are_not_yet_measured():
    new = make_worker("new", 1, jobs=1, backlog=JOB).model_copy(update={"decode_rate": None, "prompt_rate": None})
    assert should_take(make_worker("slow", 1), [Peers(new, 50)], JOB, queued=100)


def test_a_group_counts_for_all_of_its_workers_and_hides_no_rare_one():
    rare = [make_worker("fast", 200), make_worker("long", 10, context=8192), make_worker("judge", 10, "small")]
    groups = grouped([make_worker(str(n), 10 + n / 500) for n in range(1000)] + rare)
    assert len(groups) < 10 and sum(size for _, size in groups) == 1003 and all(Peers(one) in groups for one in rare)
    slow = make_worker("slow", 1)
    assert should_take(slow, groups, JOB, queued=13_000) and not should_take(slow, groups, JOB, queued=9_000)


@given(st.lists(st.floats(0.1, 100), min_size=1, max_size=6), st.integers(1, 30))
def test_some_idle_worker_always_takes_a_job(rates, queued):
    workers = [make_worker(str(n), rate) for n, rate in enumerate(rates)]
    assert any(should_take(me, [Peers(other) for other in workers if other is not me], JOB, queued) for me in workers)


def test_time_left_is_the_work_over_the_fleets_rate():
    assert time_left(
        [StageWork(Requirements(), JOB)], 30, [make_worker("a", 10), make_worker("b", 20)]
    ) == pytest.approx(100)
    assert time_left([StageWork(Requirements(), JOB)], 30, []) is None


@pytest.mark.parametrize(
    ("asked", "own", "fits"),
    [
        ("acme/model", "stranger/model", False),
        ("acme/model:Q4_0", "stranger/model:Q4_0", False),
        ("acme/model", "not-acme/model", False),
        ("acme/model", "model", False),
        ("/runs/1/final", "/runs/2/final", False),
        ("acme/model.gguf", "stranger/model.gguf", False),
        ("model", "acme/my-model", False),
        ("Acme/Model", "acme/model", True),
        ("model", "acme/model", True),
        ("acme/model", "hf.co/acme/model", True),
        ("models/model.gguf", "model.gguf", True),
        ("./tuned/final/", "final", True),
    ],
)
def test_a_model_of_another_owner_is_another_model(asked, own, fits):
    worker = make_worker("w", 1, own)
    assert (unmet(worker, Requirements(model=asked)) is None) == fits
    assert (unmet(worker, Requirements(not_models=(asked,))) is None) != fits
