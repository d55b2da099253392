"""Handing stored runs to the collector. Redis is opened only if one is named."""

import contextlib
from dataclasses import replace
from functools import cache
from pathlib import Path

from sdgq.api.auxiliary import AuxiliaryRuns
from sdgq.api.session import Session, session
from sdgq.api.status import OnStatus, ignore, wait
from sdgq.broker.reading import Reader
from sdgq.collector import collect as collector
from sdgq.collector.collect import Summary
from sdgq.collector.export.folder import read_manifest
from sdgq.config.options import CollectOptions
from sdgq.run_state import StoredRun


def collect(options: CollectOptions, on_status: OnStatus = ignore) -> Summary:
    collector.check_output(options)
    with contextlib.ExitStack() as stack:

        @cache
        def opened() -> Session:
            return stack.enter_context(session(options.redis_url, temporary=True))

        def open_run(name: str | None) -> StoredRun:
            run = opened().find(name)
            if options.wait:
                wait(opened(), run, on_status)
            return Reader(opened().redis, run).stored()

        runs = [Path(name) if _is_output(Path(name)) else open_run(str(name)) for name in options.runs]
        runs = runs or ([] if options.recipe else [open_run(None)])
        submitted = (run.spec.embedding_model for run in runs if isinstance(run, StoredRun))
        model = options.embedding_model or next(filter(None, submitted), None)
        embed = AuxiliaryRuns(options.redis_url, None, on_status).embed
        return collector.collect(runs, replace(options, embedding_model=model), open_run, embed)


def _is_output(path: Path) -> bool:
    """Someone else's manifest counts too, so that the error is about the folder, and not about a run."""
    return bool(read_manifest(path)) or (path / "manifest.json").exists()
