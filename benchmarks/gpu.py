"""Tokens a second by concurrency and by layers on the GPU, beside the peers: python -m benchmarks.gpu --help"""

import asyncio
import cProfile
import pstats
import shlex
import statistics
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from benchmarks import systems, workloads
from benchmarks.engine import alone
from sdgq.hashing import digest
from sdgq.teachers.llama.load import backend, load, plan
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.model import Model
from sdgq.teachers.llama.prompts import PromptTokenizer
from sdgq.teachers.llama.scheduler import Scheduler
from sdgq.teachers.llama.sequence import Sequence
from sdgq.teachers.llama.sizing import RequestedLayout
from sdgq.teachers.protocol import Meter


def loaded(file, wanted):
    started = time.perf_counter()
    teacher = load(file, plan(file, wanted))
    layout = teacher.context.layout
    click.echo(f"Loaded in {time.perf_counter() - started:.1f} s on {backend(layout)}: {layout}", err=True)
    return teacher


def at_once(teacher):
    """About as many requests as a worker has under way."""
    return 2 * teacher.concurrency


def engine(file, calls, wanted):
    """Also returns where the time went, and a hash of the replies."""

    async def run():
        teacher = loaded(file, wanted)
        seconds, replies = await systems.timed_replies(teacher, calls, at_once(teacher))
        await teacher.close()
        said = digest(*((reply.text, repr(reply.logprobs)) for reply in replies))[:8]
        return seconds, sum(reply.usage.generated for reply in replies), f"{parts(teacher, seconds)}, replies {said}"

    return asyncio.run(run())


def parts(teacher, seconds):
    meter, inside = teacher.meter, teacher.context.decode_seconds / seconds
    prompts = f"{meter.prompt_tokens} prompt tokens in {meter.prompt_seconds:.1f} s"
    return f"{inside:.0%} inside llama_decode, {prompts}, generation in {meter.generate_seconds:.1f} s"


def profile(file, calls, wanted):
    """The engine's loop, run on this thread: from Python 3.12 on, cProfile mixes up the calls of several."""
    teacher = loaded(file, wanted)
    context, waiting = teacher.context, list(reversed(calls))
    tokenizer, scheduler = PromptTokenizer(context.model, None), Scheduler(context, Meter())
    vocabulary = context.model.vocabulary
    _ = vocabulary.for_constraints  # It is made once, and is no part of the loop.
    with cProfile.Profile() as profiler:
        while waiting or scheduler.waiting or scheduler.running:
            while waiting and len(scheduler.waiting) + len(scheduler.running) < at_once(teacher):
                request = systems.request_for(waiting.pop(), len(waiting))
                prompt, size = tokenizer.prompt(request), context.layout.context
                scheduler.waiting.append(Sequence(request, prompt, vocabulary, size, lambda reply: None))
            scheduler.step()
    pstats.Stats(profiler).strip_dirs().sort_stats("tottime").print_stats(25).sort_stats("cumtime").print_stats(20)
    asyncio.run(teacher.close())


def rates(file, calls, chosen, rounds):
    """Run each system in turn, `rounds` times over. The time includes the prompts'."""
    wanted, runs = sum(call.tokens for call in calls), {name: [] for name in chosen}
    for _ in range(rounds):
        for name, system in chosen.items():
            seconds, generated, *notes = alone(system, file, calls)
            if generated != wanted:
                raise SystemExit(f"{name} generated {generated} tokens of {wanted}, so the times cannot be compared.")
            runs[name].append((generated / seconds, "".join(notes)))
            click.echo(f"{name}: {generated} tokens in {seconds:.1f} s", err=True)
    click.echo("| system | generated tokens a second | range | notes |\n|---|--:|--:|---|")
    for name, its in runs.items():
        rate, notes = statistics.median_low(its)
        click.echo(f"| {name} | {rate:.0f} | {min(its)[0]:.0f} to {max(its)[0]:.0f} | {notes} |")


def layouts(concurrencies, layers, deterministic):
    """By the flags that ask for each."""
    return {
        "sdgq" + f" -c {n}" * bool(n) + f" -g {count}" * (count is not None) + " --deterministic" * deterministic: (
            RequestedLayout(concurrency=n or None, gpu_layers=count, batch_invariant=deterministic)
        )
        for n in concurrencies
        for count in layers or [None]
    }


def peers(servers, create_completion):
    chosen = {}
    for program, *flags in map(shlex.split, servers):
        name = shlex.join([Path(program).name, *flags])
        chosen[name] = partial(systems.llama_server, command=[program, *flags])
    if create_completion:
        chosen["create_completion"] = partial(systems.create_completion, flash_attention=True)
    return chosen


@click.command()
@click.argument("model")
@click.option("--concurrency", "-c", type=int, multiple=True, help="Run sdgq with each of these. 0 is its own choice.")
@click.option("--gpu-layers", "-g", "layers", type=int, multiple=True, help="And with each of these.")
@click.option("--deterministic", is_flag=True, help="For sdgq.")
@click.option("--profile", "profiles", is_flag=True, help="Profile sdgq, and time nothing.")
@click.option("--server", "servers", multiple=True, help="A peer's command, such as 'PATH/llama-server -np 64'.")
@click.option("--create-completion", is_flag=True, help="Run Llama.create_completion too.")
@click.option("--unconstrained", is_flag=True, help="Hold no reply to a shape.")
@click.option("--sections", default=16, help="Each has ten replies and seven verdicts.")
@click.option("--every", default=1, help="Take every Nth request.")
@click.option("--rounds", default=3)
def main(model, concurrency, layers, deterministic, profiles, servers, create_completion, unconstrained, **size):
    """Without a concurrency or a peer, it runs sdgq as a user would get it."""
    file, others = locate(model), peers(servers, create_completion)
    calls = workloads.grounded(Model(file.parts[0], weights=False).vocabulary.tokenize, size["sections"])
    calls = [replace(call, shape=None) if unconstrained else call for call in calls[:: size["every"]]]
    own = layouts(concurrency or ([] if others else [0]), layers, deterministic)
    if profiles:
        for wanted in own.values():
            alone(profile, file, calls, wanted)
    else:
        chosen = {name: partial(engine, wanted=wanted) for name, wanted in own.items()}
        rates(file, calls, chosen | others, size["rounds"])


if __name__ == "__main__":
    main()
