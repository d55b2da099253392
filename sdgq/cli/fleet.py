"""The commands that start and stop servers."""

from collections.abc import Callable
from typing import Any

import click

from sdgq.cli.flags import command, redis_url, switch
from sdgq.config.options import WorkerOptions

_host = click.option(
    "--host", metavar="HOST", default="127.0.0.1", show_default=True, help="The address. Any but loopback needs a key."
)
_key = click.option(
    "--api-key", metavar="KEY", envvar="SDGQ_API_KEY", help="The key that clients must send, also from SDGQ_API_KEY."
)


def _port(default: int) -> Callable[[Any], Any]:
    ports = click.IntRange(0, 65535)
    return click.option("--port", metavar="N", default=default, type=ports, help=f"The port. Default: {default}.")


@command(WorkerOptions)
@switch("--burst", "Exit when there is no work left for this worker.")
def worker(given: dict[str, Any], burst: bool) -> None:
    """Own one model and run jobs, many at once. It needs --model."""
    from sdgq.api.work import work

    if "model" not in given:
        raise click.UsageError("Missing option '--model'.")
    work(WorkerOptions(**given), burst)


@command(WorkerOptions)
@_host
@_port(8000)
@_key
def serve(given: dict[str, Any], host: str, port: int, api_key: str | None) -> None:
    """Put one OpenAI-compatible endpoint in front of the workers. With --model, it starts some too."""
    from sdgq.api.work import serve

    if given.keys() & {"workers", "endpoint_url"} and "model" not in given:
        raise click.UsageError("To start workers, give --model.")
    serve(WorkerOptions(**given), host, port, api_key)


@click.command()
@_host
@_port(9181)
@_key
@redis_url
def dashboard(host: str, port: int, api_key: str | None, redis_url: str | None) -> None:
    """Start rq-dashboard. With a key, log in with any name and the key as the password."""
    from sdgq.api.dashboard import dashboard

    dashboard(host, port, api_key, redis_url)


@click.command()
@click.option("--listen", metavar="HOST:PORT", help="Open it to other machines, with a generated password.")
def up(listen: str | None) -> None:
    """Start the local Redis, to stay."""
    from sdgq.api.manage import up

    url = up(listen)
    if listen:
        click.echo("On each other machine, with your model for MODEL, run:", err=True)
    click.echo(f"SDGQ_REDIS_URL='{url}' sdgq worker --model MODEL" if listen else url)


@click.command()
def down() -> None:
    """Stop the local Redis. Its runs are kept."""
    from sdgq.api.manage import down

    click.echo("Stopped the local Redis." if down() else "The local Redis was not running.", err=True)


COMMANDS = (worker, serve, dashboard, up, down)
