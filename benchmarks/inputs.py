"""Times `read_inputs` on 1 MB and 10 MB of Markdown. Run: python benchmarks/inputs.py"""

import random
import sys
import tempfile
import time
from pathlib import Path

from sdgq.producer.inputs import read_inputs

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
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "document.md")
        path.write_text(markdown(megabytes * 2**20))
        start = time.process_time()
        chunks = len(read_inputs([path]).units)
        seconds = time.process_time() - start
    print(f"{megabytes:>2} MB: {seconds:.2f} s of CPU, {chunks:,} chunks")
    return seconds


if __name__ == "__main__":
    small = seconds_for(1)
    ratio = seconds_for(10) / small
    print(f"ratio {ratio:.1f}, limit {MAX_RATIO}")
    sys.exit(ratio > MAX_RATIO)
