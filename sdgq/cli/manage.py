"""The commands that look at runs and change them."""

import json
import time

import click

from sdgq.cli.flags import redis_url, switch
from sdgq.errors import counted


@click.command()
@click.argument("run", required=False)
@switch("--watch", "Refresh until Ctrl-C.")
@switch("--json as_json", "Print JSON.")
@redis_url
def status(run: str | None, watch: bool, as_json: bool, redis_url: str | None) -> None:
    """Show runs, workers, rates, time left and the top reasons for rejection."""
    from sdgq.api.session import session
    from sdgq.api.status import overview
    from sdgq.broker.connection import write_error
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
            if why := write_error(opened.redis):
                reports.say(f"Warning: {why} Workers wait for it, and are not listed meanwhile.", err=True)
            if not watch:
                return
            try:
                time.sleep(1)
            except KeyboardInterrupt:
                return


@click.command()
@click.argument("run")
@redis_url
def retry(run: str, redis_url: str | None) -> None:
    """Enqueue a run's failed and cancelled jobs again."""
    from sdgq.api.manage import retry

    click.echo(f"Enqueued {counted(retry(run, redis_url), 'job')} again.")


@click.command()
@click.argument("run")
@redis_url
def cancel(run: str, redis_url: str | None) -> None:
    """Cancel a run's unfinished jobs. Its rows are kept."""
    from sdgq.api.manage import cancel

    click.echo(f"Cancelled {counted(cancel(run, redis_url), 'job')}.")


@click.command()
@click.argument("run")
@redis_url
def rm(run: str, redis_url: str | None) -> None:
    """Delete a run and its rows from Redis. Cached replies are kept: see `sdgq cache`."""
    from sdgq.api.manage import remove

    click.echo(f"Removed run {remove(run, redis_url)}.")


@click.command()
@click.argument("action", type=click.Choice(["clear"]), required=False)
@redis_url
def cache(action: str | None, redis_url: str | None) -> None:
    """Show the size of the reply cache, or with `clear`, empty it. Runs and their rows are kept."""
    from sdgq.api.manage import cache_size, clear_cache

    def replies(count: int) -> str:
        return f"{count:,} {'reply' if count == 1 else 'replies'}"

    if action:
        click.echo(f"Removed {replies(clear_cache(redis_url))} from the cache.")
    else:
        count, size = cache_size(redis_url)
        amount = f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} KB"
        click.echo(f"The cache has {replies(count)}, of {amount}.")


COMMANDS = (status, retry, cancel, rm, cache)
