"""The commands that look at runs and change them."""

import json
import time

import click

from sdgq.cli import options
from sdgq.errors import counted


@click.command()
@click.argument("run", required=False)
@options.together(options.flag("--watch", "Refresh until Ctrl-C."), options.flag("--json as_json", "Print JSON."))
@options.redis
def status(run: str | None, watch: bool, as_json: bool, redis_url: str | None) -> None:
    """Show runs, workers, rates, time left and the top reasons for rejection."""
    from sdgq.api.session import session
    from sdgq.api.status import overview
    from sdgq.cli import reports

    with session(redis_url) as opened:
        while True:
            runs, workers = overview(opened, run)
            if as_json:
                click.echo(json.dumps(reports.status_json(runs, workers, opened.url)))
            else:
                if watch:
                    click.clear()
                reports.status(runs, workers, opened.url)
            if not watch:
                return
            try:
                time.sleep(1)
            except KeyboardInterrupt:
                return


@click.command()
@options.together(click.argument("run"), options.redis)
def retry(run: str, redis_url: str | None) -> None:
    """Enqueue a run's failed and cancelled jobs again."""
    from sdgq.api.manage import retry

    click.echo(f"Enqueued {counted(retry(run, redis_url), 'job')} again.")


@click.command()
@options.together(click.argument("run"), options.redis)
def cancel(run: str, redis_url: str | None) -> None:
    """Cancel a run's unfinished jobs. Its rows are kept."""
    from sdgq.api.manage import cancel

    click.echo(f"Cancelled {counted(cancel(run, redis_url), 'job')}.")


@click.command()
@options.together(click.argument("run"), options.redis)
def rm(run: str, redis_url: str | None) -> None:
    """Delete a run and its rows from Redis. Cached replies are kept."""
    from sdgq.api.manage import remove

    click.echo(f"Removed run {remove(run, redis_url)}.")


COMMANDS = (status, retry, cancel, rm)
