"""A user's program that has every public name of the release. It is given an endpoint's URL."""

import sys
from pathlib import Path

import sdgq
from sdgq.plugin import Block, Job


class ShoutBlock(Block):
    column: str

    def reads(self):
        return [self.column]

    def writes(self):
        return ["loud"]

    async def run(self, rows, job: Job):
        for row in rows[1:]:
            job.reject(row, "not the first")
        return [row | {"loud": row[self.column].upper()} for row in rows[:1]]


def main(url):
    worker = {"model": "scripted", "endpoint_url": url, "concurrency": 4, "timeout": 60, "cache_days": 1, "ctx": None}
    made = sdgq.run(Path("kiln.md"), pipeline="pipelines/grounded", output="a", workers=1, redis_url=None, **worker)
    print(made["train"].num_rows)

    Path("shout.yaml").write_text("blocks: [{name: shout, type: ShoutBlock, config: {column: text}}]")
    loud = sdgq.run("shout.yaml", dataset=Path("notes.csv"), limit=5, name="loud", output=Path("b"), **worker)
    print(loud["train"][0]["loud"])

    print(sdgq.submit("depot.md", pipeline="pipelines/simple", seed=2, chunk_tokens=100, redis_url=None))
    print(list(sdgq.collect("a", output="c", wait=True, redis_url=None, format="alpaca")["train"].features))
    print(sdgq.collect("loud", file_type="jsonl", test_size=None)["train"].num_rows, Path("sdgq-output").is_dir())
    try:
        sdgq.submit("absent.md")
    except sdgq.InputError as error:
        print(isinstance(error, sdgq.SdgqError), "absent.md" in str(error))


if __name__ == "__main__":
    main(sys.argv[1])
