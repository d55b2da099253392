"""Times a submit of 1 MB and of 10 MB of Markdown: python -m benchmarks.inputs"""

import random
import sys
import time

from sdgq.api.plan import SubmitOptions, make_plan
from sdgq.api.session import session
from sdgq.api.submit import submit
from tests.support.processes import own_home

MAX_RATIO = 12
WORDS = ["the", "mill", "grinds", "rye", "while", "water", "turns", "its", "wheel", "slowly"]


def markdown(size: int) -> str:
    rng = random.Random(0)
    blocks, total = [], 0
    while total < size:
        lines = [" ".join(rng.choices(WORDS, k=14)).capitalize() + "." for _ in range(rng.randint(2, 9))]
        paragraph = "\n".join(lines) + " See **this** [page](page.md)."
        forms = [paragraph, "\n".join(f"- {line}" for line in lines), f"## Part {len(blocks)}"]
        blocks += rng.choices(forms, weights=[8, 1, 1])
        total += len(blocks[-1]) + 2
    return "\n\n".join(blocks)


def seconds_for(megabytes: int) -> float:
    with own_home() as sdgq:
        path = sdgq.write("document.md", markdown(megabytes * 2**20))
        with session(temporary=True) as opened:
            start = time.process_time()
            plan = make_plan(SubmitOptions([path]))
            submit(plan, opened)
            seconds, chunks = time.process_time() - start, plan.spec.sources[0].chunks
    print(f"{megabytes:>2} MB: {seconds:.2f} s of CPU, {chunks:,} chunks")
    return seconds


if __name__ == "__main__":
    small = seconds_for(1)
    ratio = seconds_for(10) / small
    print(f"ratio {ratio:.1f}, limit {MAX_RATIO}")
    sys.exit(ratio > MAX_RATIO)
