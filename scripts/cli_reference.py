"""Prints docs/cli.md. `make docs` runs it."""

import inspect
from collections import defaultdict

import click

from sdgq.cli import main
from sdgq.cli.flags import MAIN, Flag, section_of, usage_of

INTRODUCTION = """\
# Command line

`make docs` writes this page from `sdgq/config/options.py`. Results go to stdout; progress and logs go to stderr.

| exit code | meaning |
|---|---|
| 0 | done, or stopped at `--budget` |
| 1 | failed, or no rows |
| 2 | bad input or usage |
| 3 | a dataset was written, but some jobs or a table's rows failed |
| 130 | interrupted; repeat the command to continue |

| variable | sets |
|---|---|
| `SDGQ_REDIS_URL` | the Redis to use, in place of the local one |
| `SDGQ_HOME` | where the local Redis keeps its data |
| `SDGQ_CACHE` | where converted models, git clones and the text read from documents are kept |
| `SDGQ_API_KEY` | the key that `sdgq serve` and `sdgq dashboard` ask for |
| `SDGQ_ENDPOINT_KEY`, `SDGQ_TLS_KEY_PASSWORD` | the key for `--endpoint-url`, and the password of `--tls-client-key` |
| `OPENAI_API_KEY`, `OPENAI_BASE_URL` | a key that goes only to OpenAI, or to that address |

For completion in bash, add `eval "$(_SDGQ_COMPLETE=bash_source sdgq)"` to your profile. zsh and fish take
`zsh_source` and `fish_source`.

## Options

These are the options of `sdgq run`. With `_` for `-`, each is also a key of [`sdgq.yaml`](project.md) and an argument
in [Python](python.md). A flag that takes no value has an opposite, such as `--no-redact`."""

ROOT = click.Context(main, info_name="sdgq", help_option_names=[])
SHARED = {one.name: one.option for one in main.commands["run"].params if isinstance(one, Flag)}


def print_table(records):
    print("\n| flag | does |\n|---|---|")
    for flag, text in records:
        print("| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{flag}`", text)) + " |")


def print_options():
    sections = defaultdict(list, {MAIN: []})
    for option in SHARED.values():
        sections[section_of(option)].append((usage_of(option), option.description))
    for title, records in sections.items():
        print(f"\n### {title}")
        print_table(records)


def print_command(name, command):
    context = click.Context(command, ROOT, name)
    usage = command.get_usage(context).removeprefix("Usage: ")
    print(f"\n### sdgq {name}\n\n`{usage}`\n\n{inspect.cleandoc(command.help)}")
    flags = {one: one.get_help_record(context) for one in command.params if isinstance(one, click.Option)}
    shared = [one for one, (_, text) in flags.items() if one.name in SHARED and text == SHARED[one.name].description]
    if len(shared) == len(SHARED):
        print("\nIt takes all the [options](#options).")
    elif shared:
        print(f"\nOf the [options](#options), it takes {', '.join(f'`{SHARED[one.name].flag}`' for one in shared)}.")
    if own := [record for one, record in flags.items() if one not in shared]:
        print_table(own)


print(INTRODUCTION)
print_options()
print("\n## Commands")
for item in main.commands.items():
    print_command(*item)
