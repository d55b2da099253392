"""Runs one of instructlab-sdg's pipelines, in that package's own environment. `instructlab.py` starts it."""

import json
import sys
import time
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import MagicMock


class WithoutDocling:
    """The package imports its PDF tools at start-up. Pipelines do not use them, so they need not be installed."""

    def find_spec(self, name, *_):
        return ModuleSpec(name, self, is_package=True) if name.startswith("docling") else None

    def create_module(self, spec):
        return MagicMock(__path__=[], __spec__=spec)

    def exec_module(self, module):
        pass


def main(tasks):
    if not find_spec("docling"):
        sys.meta_path.append(WithoutDocling())
    import openai
    from datasets import Dataset
    from instructlab.sdg import EmptyDatasetError, Pipeline, PipelineContext

    for task in tasks:
        client = openai.OpenAI(base_url=task["url"], api_key="none", timeout=3000)
        context = PipelineContext(
            client,
            task["family"],
            task["model"],
            num_instructions_to_generate=task["scale"],
            batch_size=8,
            batch_num_workers=4,
        )
        started = time.perf_counter()
        try:
            rows = list(Pipeline.from_file(context, task["file"]).generate(Dataset.from_list(task["rows"])))
        except EmptyDatasetError:
            rows = []
        yield {"rows": rows, "seconds": time.perf_counter() - started, "batched": client.server_supports_batched}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(list(main(json.loads(Path(sys.argv[1]).read_text())))))
