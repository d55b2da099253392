"""To import this does the slow part of starting a worker, `collect` or `review`."""

import gc
from importlib import import_module

from sdgq.text.language import language

for name in (
    *("sdgq.api.work", "sdgq.api.review", "sdgq.config.project", "sdgq.cli.reports", "sdgq.cli.progress"),
    *("sdgq.teachers.endpoint.teacher", "openai.resources", "openai.resources.chat", "anyio._backends._asyncio"),
    *("pandas", "pyarrow.pandas_compat", "uvicorn.protocols.http.auto", "uvicorn.lifespan.on"),
    *("tests.support.endpoint", "tests.support.forks", "tests.support.leaks", "tests.support.teachers"),
):
    import_module(name)
language("en")
gc.freeze()
