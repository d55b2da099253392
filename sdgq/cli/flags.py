"""Makes a command's flags from its class of options, and groups them in `--help`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import click
from click.core import ParameterSource

from sdgq.config.fields import Option, options_of
from sdgq.config.options import RedisOptions

MAIN = "Main options"
[_REDIS] = options_of(RedisOptions)
redis_url = click.option(_REDIS.flag, metavar=_REDIS.metavar, help=_REDIS.help)
"""For the commands that have no other option."""


class Flag(click.Option):
    def __init__(self, option: Option) -> None:
        self.option = option
        if option.type is click.BOOL:  # With `--no-`, a flag can undo what the project file says.
            super().__init__([f"{option.flag}/--no-{option.flag[2:]}", option.name], default=option.default)
        else:
            names = [*(option.flags or option.flag).split(), option.name]
            super().__init__(names, type=option.type, multiple=option.is_repeated, default=option.default)

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        return usage_of(self.option), self.option.description


class Command(click.Command):
    """Calls its function with `given`: those of the options that stand on the command line."""

    declared: Iterable[Option] = ()

    def invoke(self, ctx: click.Context) -> Any:
        values = {option.name: ctx.params.pop(option.name) for option in self.declared}
        is_given = {name for name in values if ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE}
        ctx.params["given"] = {name: value for name, value in values.items() if name in is_given and value != ()}
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list, {MAIN: []})
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[section_of(parameter.option) if isinstance(parameter, Flag) else MAIN].append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=26)


def usage_of(option: Option) -> str:
    names = ", ".join((option.flags or option.flag).split())
    if option.type is click.BOOL and option.default is None:
        return f"{names}, --no-{names[2:]}"
    return f"{names} {option.metavar}".strip()


def section_of(option: Option) -> str:
    return MAIN if option.is_main else option.section


def command(model: type, name: str | None = None, only_main: bool = False) -> Callable[[Callable[..., None]], Command]:
    def decorate(function: Callable[..., None]) -> Command:
        declared = [one for one in options_of(model) if one.is_main or one.is_argument or not only_main]
        made = click.command(name, cls=Command, params=list(map(_parameter, declared)))(function)
        made.declared = declared
        return made

    return decorate


def _parameter(option: Option) -> click.Parameter:
    if not option.is_argument:
        return Flag(option)
    if option.is_repeated:
        return click.Argument([option.name], metavar=f"[{option.metavar}]...", nargs=-1, type=option.type)
    return click.Argument([option.name], metavar=option.metavar, type=option.type)


def switch(flags: str, help: str) -> Callable[[Any], Any]:
    """For what only the command line has, such as `--json`."""
    return click.option(*flags.split(), is_flag=True, help=help)
