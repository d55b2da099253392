"""The command line: parse, call, print. Each command imports what it needs when it runs, so `--help` is instant."""

import atexit
import gc
import signal
from typing import Any

import click

from sdgq.cli import fleet, make, manage, train
from sdgq.errors import SdgqError
from sdgq.output import log_to_stderr, safe

INTERRUPTED = 130

_INSTRUCTLAB_FLAGS = {
    "--taxonomy-path": "Give the file or the tree as INPUT, with no flag.",
    "--sdg-scale-factor": "Use --rows N, or --questions-per-span N.",
    "--num-instructions": "Use --rows N.",
    "--output-dir": "Use -o DIR.",
    "--chunk-word-count": "Use --chunk-tokens N.",
    "--server-ctx-size": "Use --ctx N.",
    "--num-cpus": "Use --concurrency N for requests at once, or --threads N for cores.",
    "--batch-size": "Use --concurrency N.",
    "--max-num-tokens": "Set `max_tokens` in the pipeline's `gen_kwargs`.",
    "--api-key": "Put the key in SDGQ_ENDPOINT_KEY.",
    "--model-family": "Leave it out: the model's own chat template is used.",
    "--yaml-rules": "Leave it out: a file's layout is never an error.",
    "--gpus": "Use --gpu-layers N.",
    "--tls-insecure": "Use --tls-ca FILE with the server's certificate.",
    "--tls-client-passwd": "Put the password in SDGQ_TLS_KEY_PASSWORD.",
    "--teacher-model-id": "Use --model.",
    "--student-model-id": "Use --system-prompt TEXT.",
    "--detached": "Use `sdgq submit` and `sdgq worker`.",
    "--quiet": "Send stderr to /dev/null: results go to stdout.",
    "--enable-serving-output": "Leave it out: a worker logs to stderr.",
}


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        # A large input is millions of objects with no cycles, which the collector would walk often, and again at exit.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        log_to_stderr()
        for number in (signal.SIGINT, signal.SIGTERM):  # A shell starts a background job with Ctrl-C turned off.
            signal.signal(number, signal.default_int_handler)
        try:
            return super().invoke(context)
        except click.UsageError as error:
            if isinstance(error, click.NoSuchOption) and (remedy := _INSTRUCTLAB_FLAGS.get(error.option_name)):
                raise click.UsageError(f"{error.option_name} is InstructLab's flag. {remedy}", error.ctx) from None
            if safe(shown := error.format_message()) != shown:
                raise click.UsageError(safe(shown), error.ctx) from None
            raise
        except SdgqError as error:
            click.echo(safe(f"Error: {error}"), err=True)
            context.exit(error.exit_code)
        except KeyboardInterrupt:
            click.echo("Interrupted. Nothing is lost: repeat the command to continue.", err=True)
            context.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="sdgq")
def main() -> None:
    """Turn documents and a few examples into a fine-tuning dataset, with local models."""


for command in (*make.COMMANDS, train.train, *fleet.COMMANDS, *manage.COMMANDS):
    main.add_command(command)
