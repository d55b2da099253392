"""Time sdgq's engine beside its peers, in one run: python -m benchmarks.engine --help"""

import shlex
import statistics
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import click

from benchmarks import systems, workloads
from benchmarks.bare import best_rates
from sdgq.records import Usage
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.model import Model
from tests.support.processes import TEST_MODEL

SYSTEMS = {
    "sdgq": systems.sdgq_engine,
    "sdgq-16": partial(systems.sdgq_engine, concurrency=16),
    "sdgq-serve": systems.sdgq_serve,
    "sdgq-deterministic": partial(systems.sdgq_engine, batch_invariant=True),
    "create_completion": partial(systems.create_completion, flash_attention=False),
    "create_completion-flash": partial(systems.create_completion, flash_attention=True),
}
WORKLOADS = {"reference": workloads.reference, "unshared": workloads.unshared, "one-head": workloads.one_head}


def alone(function, *arguments):
    """Call it in a new process: llama.cpp reads some settings only once, and nothing may stay warm."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def against_a_bare_loop(model, usage, seconds):
    rates, prompt = alone(best_rates, locate(model)), usage.prompt - usage.prompt_reused
    floor = rates.seconds(prompt, usage.generated)
    return (
        f"{prompt} prompt and {usage.generated} generated tokens, at {rates.prompt:.0f} and {rates.decode:.0f} "
        f"a second, would take {floor:.0f} s. sdgq reaches {floor / seconds:.0%} of that speed."
    )


def medians(file, calls, chosen, rounds):
    """Run each system in turn, `rounds` times over, so that a slow minute hits them alike."""
    times = {name: [] for name in chosen}
    for _ in range(rounds):
        for name in times:
            seconds, generated = alone(chosen[name], file, calls)
            if generated != sum(call.tokens for call in calls):
                raise SystemExit(f"{name} generated {generated} tokens, so the times cannot be compared.")
            click.echo(f"{name}: {seconds:.1f} s", err=True)
            times[name].append(seconds)
        times = _best_set_ups(times)
    middle = {name: statistics.median(seconds) for name, seconds in times.items()}
    first = next(iter(middle))
    click.echo(f"| system | seconds | range | time over {first}'s |\n|---|---|---|---|")
    for name, seconds in times.items():
        spread = f"{min(seconds):.1f} to {max(seconds):.1f}"
        click.echo(f"| {name} | {middle[name]:.1f} | {spread} | {middle[name] / middle[first]:.2f} |")
    return middle


def _best_set_ups(times):
    """Of a program that was given with several sets of flags, only the fastest goes on to the next round."""
    best = {shlex.split(name)[0]: name for name in sorted(times, key=times.get, reverse=True)}
    return {name: seconds for name, seconds in times.items() if name in best.values()}


@click.command()
@click.option("--model", default=TEST_MODEL)
@click.option("--server", "servers", multiple=True, help="A peer's command, such as 'PATH/llama-server -np 4'.")
@click.option("--workload", default="reference", help=f"{', '.join(WORKLOADS)}, or the path of a trace.")
@click.option("--chunks", default=6, help="The size of the workload.")
@click.option("--every", default=1, help="Take every Nth request, to shorten a trace.")
@click.option("--rounds", default=3)
@click.option("--only", default="sdgq,create_completion", help=f"Between commas, of: {', '.join(SYSTEMS)}.")
def main(model, servers, workload, chunks, every, rounds, only):
    file = locate(model)
    tokenize = Model(file.parts[0], weights=False).vocabulary.tokenize
    calls = WORKLOADS[workload](tokenize, chunks) if workload in WORKLOADS else workloads.trace(workload)
    calls = calls[::every]
    chosen = {name: SYSTEMS[name] for name in only.split(",") if name}
    chosen |= {server: partial(systems.llama_server, command=shlex.split(server)) for server in servers}
    middle = medians(file, calls, chosen, rounds)
    prompt, generated = workloads.needed_tokens(calls, tokenize)
    click.echo(f"\n{len(calls)} requests need {prompt} prompt and {generated} generated tokens.")
    if "sdgq" in middle:
        usage = Usage(prompt=prompt, generated=generated)
        click.echo(f"A bare loop: {against_a_bare_loop(model, usage, middle['sdgq'])}")


if __name__ == "__main__":
    main()
