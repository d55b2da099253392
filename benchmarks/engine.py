"""Time sdgq's engine beside its peers, in one run: python -m benchmarks.engine --help"""

import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import click

from benchmarks import systems, workloads
from sdgq.teachers.llama.context import Context, Piece
from sdgq.teachers.llama.load import plan
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.model import Model
from sdgq.teachers.llama.sizing import RequestedLayout
from tests.support.processes import TEST_MODEL


def contenders(server):
    found = {
        "sdgq": systems.sdgq_engine,
        "sdgq-16": partial(systems.sdgq_engine, concurrency=16),
        "sdgq-serve": systems.sdgq_serve,
        "sdgq-deterministic": partial(systems.sdgq_engine, exact=True),
        "create_completion": partial(systems.create_completion, flash_attention=False),
        "create_completion-flash": partial(systems.create_completion, flash_attention=True),
    }
    if server:
        serve = partial(systems.llama_server, binary=server)
        found |= {
            "server-1-slot": partial(serve, slots=1),
            "server-6-slots": partial(serve, slots=6),
            "server-6-slots-noflash": partial(serve, slots=6, flags=["-fa", "off"]),
            "server-6-slots-unified": partial(serve, slots=6, flags=["--kv-unified"]),
            "server-12-slots": partial(serve, slots=12),
            "2-servers": partial(serve, slots=1, servers=2),
        }
    return found


def best_prompt_rate(file):
    """Tokens a second in a full batch at the start of a sequence, where attention costs least."""
    context = Context(Model(file.parts[0]), plan(file, RequestedLayout(concurrency=1, context=systems.CONTEXT)))
    rates = []
    for size in (64, 128, 128, 256):
        context.clear(0)
        started = time.perf_counter()
        context.decode([Piece(0, 0, range(100, 100 + size), True)])
        rates.append(size / (time.perf_counter() - started))
    return max(rates)


def alone(function, *arguments):
    """Call it in a new process: llama.cpp reads some settings only once, and nothing may stay warm."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def medians(file, calls, chosen, rounds):
    """Run each system in turn, `rounds` times over, so that a slow minute hits them alike."""
    times = {name: [] for name in chosen}
    for _ in range(rounds):
        for name, system in chosen.items():
            seconds, generated = alone(system, file, calls)
            if generated != sum(call.tokens for call in calls):
                raise SystemExit(f"{name} generated {generated} tokens, so the times cannot be compared.")
            times[name].append(seconds)
    middle = {name: statistics.median(seconds) for name, seconds in times.items()}
    first = next(iter(middle))
    click.echo(f"| system | seconds | range | time over {first}'s |\n|---|---|---|---|")
    for name, seconds in times.items():
        spread = f"{min(seconds):.1f} to {max(seconds):.1f}"
        click.echo(f"| {name} | {middle[name]:.1f} | {spread} | {middle[name] / middle[first]:.2f} |")
    return middle


@click.command()
@click.option("--model", default=TEST_MODEL)
@click.option("--server", type=click.Path(exists=True), help="A llama-server of the same llama.cpp commit.")
@click.option("--workload", default="reference", help="reference, unshared, or the path of a trace.")
@click.option("--chunks", default=6, help="The size of the workload.")
@click.option("--rounds", default=3)
@click.option("--only", help="Names of the systems to run, between commas.")
def main(model, server, workload, chunks, rounds, only):
    file = locate(model)
    tokenize = Model(file.parts[0], weights=False).vocabulary.tokenize
    made = {"reference": workloads.reference, "unshared": workloads.unshared}.get(workload)
    calls = made(tokenize, chunks) if made else workloads.trace(workload)
    available = contenders(server)
    chosen = {name: available[name] for name in only.split(",")} if only else available
    middle = medians(file, calls, chosen, rounds)
    needed, rate = workloads.needed_tokens(calls, tokenize), alone(best_prompt_rate, file)
    floor = needed / rate
    click.echo(f"\n{len(calls)} requests. The floor, {needed} tokens at {rate:.0f} a second, is {floor:.1f} s.")
    if "sdgq" in middle:
        click.echo(f"sdgq reaches {floor / middle['sdgq']:.0%} of it.")


if __name__ == "__main__":
    main()
