"""Serving the review page of an output folder."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import uvicorn

from sdgq.api.collect import collect
from sdgq.collector import verdicts
from sdgq.collector.export import index
from sdgq.collector.export.folder import check_readable
from sdgq.config.options import CollectOptions
from sdgq.gateway.guard import url_of
from sdgq.review.app import GUARD, make_app
from sdgq.review.rows import Review


def review(folder: Path, port: int, on_ready: Callable[[str], None]) -> None:
    check_readable(folder, "Give the -o folder of a run.")
    verdicts.of_folder(folder)
    with GUARD.listen(port) as listener, tempfile.TemporaryDirectory() as scratch:
        indexed = folder
        if not (folder / index.FILE).exists():  # A format 1 folder has none, and stays as it is.
            indexed = collect(CollectOptions(runs=[folder], output=Path(scratch, "rows"), partial=True)).output
        server = uvicorn.Server(uvicorn.Config(make_app(Review(folder, indexed / index.FILE)), log_level="warning"))
        on_ready(f"{url_of(listener)}/")
        server.run([listener])
