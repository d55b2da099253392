"""What the engine evaluates twice in a whole run."""

from tests.support import simulation


def test_a_second_try_finds_its_section_in_the_cache(bench, monkeypatch):
    def prompt_tokens():
        bench.redis.flushall()
        reader = bench.submit(bench.write("depot.md", simulation.manual(12, 16)))
        simulation.simulate(reader, bench.redis, simulation.teacher(refuses=0.2))
        usage = reader.progress().usage
        assert not usage.from_cache
        return usage.prompt - usage.prompt_reused

    usual = prompt_tokens()
    monkeypatch.setattr(simulation, "spare_slots", lambda concurrency: 200)
    assert usual < 1.15 * prompt_tokens()
