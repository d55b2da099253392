from dataclasses import replace

import pytest

from sdgq.teachers.llama.load import load, plan
from sdgq.teachers.llama.locate import ModelFile, locate
from sdgq.teachers.llama.sizing import RequestedLayout


@pytest.fixture
async def engine():
    """Loads a model, and notes the pieces of every `llama_decode` in `batches`."""
    opened = []

    def start(model, cells=None, **wanted):
        file = model if isinstance(model, ModelFile) else locate(str(model))
        layout = plan(file, RequestedLayout(**{"concurrency": 4, "context": 1024} | wanted))
        teacher = load(file, replace(layout, cells=cells or layout.cells))
        teacher.batches, decode = [], teacher.context.decode
        teacher.context.decode = lambda pieces: (teacher.batches.append(pieces), decode(pieces))[1]
        opened.append(teacher)
        return teacher

    yield start
    for teacher in opened:
        await teacher.close()
