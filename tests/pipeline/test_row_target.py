"""What a row target costs when there are far fewer facts than rows."""

from itertools import count, product

from sdgq.pipeline.job import Job
from tests.support.teachers import Bench, able, facts, sentence

WORDS = ["".join(letters) for letters in product("bdfgklm", "aeiou", "nprstv", "aeiou")]


async def test_a_later_row_takes_no_more_requests_than_an_early_one(tmp_path_factory, monkeypatch):
    """They are counted before the reply cache, which would hide an earlier turn that is played again."""
    requests, ask, numbers = [], Job.ask, count()
    monkeypatch.setattr(Job, "ask", lambda job, *request: requests.append(1) or ask(job, *request))
    script = able(lambda prompt: f"What {WORDS[next(numbers)]} does {' '.join(sentence(prompt).split()[:4])} hold?")
    each = []
    for target in (30, 120):
        bench = Bench(tmp_path_factory.mktemp("run"))
        requests.clear()
        assert len(await bench.run(script, bench.write("depot.md", facts(3)), rows=target)) == target
        each.append(len(requests) / target)
    assert each[1] < 1.3 * each[0]
