"""Tokens a second by concurrency and by layers on the GPU, beside the peers: python -m benchmarks.gpu --help"""

import shlex
import statistics
from functools import partial

import click

from benchmarks import systems, workloads
from benchmarks.engine import alone
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.model import Model
from sdgq.teachers.protocol import Constraint

PATTERN = "[A-Za-z0-9 ,.?]+"
"""It reads the same as a regex and in GBNF, and it never ends a reply."""


def rates(file, calls, chosen, rounds):
    """Run each system in turn, `rounds` times over. The time includes the prompts'."""
    wanted, runs = sum(call.tokens for call in calls), {name: [] for name in chosen}
    for _ in range(rounds):
        for name, system in chosen.items():
            seconds, generated, *decoding = alone(system, file, calls)
            if generated != wanted:
                raise SystemExit(f"{name} generated {generated} tokens, so the times cannot be compared.")
            runs[name].append((generated / seconds, f"{decoding[0] / seconds:.0%}" if decoding else ""))
            click.echo(f"{name}: {generated / seconds:.0f} a second {runs[name][-1][1]}", err=True)
    click.echo("| system | generated tokens a second | range | inside llama_decode |\n|---|--:|--:|--:|")
    for name, its in runs.items():
        rate, share = statistics.median_low(its)
        click.echo(f"| {name} | {rate:.0f} | {min(its)[0]:.0f} to {max(its)[0]:.0f} | {share} |")


@click.command()
@click.argument("model")
@click.option("--concurrency", "-c", "concurrencies", type=int, multiple=True, help="Run sdgq with each of these.")
@click.option("--gpu-layers", "-g", "layers", type=int, multiple=True, help="And with each of these.")
@click.option("--deterministic", is_flag=True, help="For sdgq.")
@click.option("--server", "servers", multiple=True, help="A peer's command, such as 'PATH/llama-server -np 64'.")
@click.option("--regex", is_flag=True, help="Hold the replies of sdgq and the servers to a pattern.")
@click.option("--create-completion", is_flag=True, help="Run Llama.create_completion too.")
@click.option("--sections", default=25, help="Each has ten requests.")
@click.option("--rounds", default=3)
def main(model, concurrencies, layers, deterministic, servers, regex, create_completion, sections, rounds):
    file = locate(model)
    calls = workloads.pipeline(Model(file.parts[0], weights=False).vocabulary.tokenize, sections)
    constraint, grammar = (Constraint(kind="regex", source=PATTERN), f"root ::= {PATTERN}") if regex else (None, "")
    engine = partial(systems.sdgq_in_parts, constraint=constraint, exact=deterministic)
    chosen = {
        f"sdgq -c {n}" + f" -g {count}" * (count is not None): partial(engine, concurrency=n, gpu_layers=count)
        for n in concurrencies
        for count in layers or [None]
    }
    chosen |= {one: partial(systems.llama_server, command=shlex.split(one), grammar=grammar) for one in servers}
    if create_completion:
        chosen["create_completion"] = partial(systems.create_completion, flash_attention=True)
    rates(file, calls, chosen, rounds)


if __name__ == "__main__":
    main()
