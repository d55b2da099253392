"""The systems that the speed benchmarks compare. Each starts cold, and returns (seconds, tokens generated)."""

import asyncio
import contextlib
import itertools
import json
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import llama_cpp

from benchmarks.workloads import Call
from sdgq.teachers.llama import hardware
from sdgq.teachers.llama.load import load, plan
from sdgq.teachers.llama.sizing import RequestedLayout
from sdgq.teachers.protocol import Constraint, Request, Sampling
from tests.support.processes import own_home

CONTEXT = 2048
"""The default pipeline's longest requests fit."""
WARM_UP = "Hello there"


def request_for(call, seed):
    sampling = Sampling(max_tokens=call.tokens, temperature=call.temperature, seed=seed, ignore_eos=True)
    constraint = call.shape and Constraint(kind="regex", source=call.shape.regex)
    return Request(prompt=call.prompt, sampling=sampling, constraint=constraint, logprobs=call.logprobs)


def sdgq_engine(file, calls, **wanted):
    async def run():
        teacher = load(file, plan(file, RequestedLayout(context=CONTEXT, **wanted)))
        seconds, replies = await timed_replies(teacher, calls, len(calls))
        await teacher.close()
        return seconds, sum(reply.usage.generated for reply in replies)

    return asyncio.run(run())


async def timed_replies(teacher, calls, at_once):
    """The seconds and the replies. Afterwards the context's `decode_seconds` counts these calls alone."""
    room = asyncio.Semaphore(at_once)

    async def ask(seed, call):
        async with room:
            return await teacher.complete(request_for(call, seed))

    await ask(0, Call(WARM_UP, 2, shape=calls[0].shape))
    teacher.context.decode_seconds, started = 0.0, time.perf_counter()
    replies = await asyncio.gather(*itertools.starmap(ask, enumerate(calls)))
    return time.perf_counter() - started, replies


def create_completion(file, calls, flash_attention):
    """It is asked for no probabilities, for which it would keep the logits of every prompt token."""
    cores = hardware.physical_cores()
    options = {"n_ctx": CONTEXT, "n_threads": cores, "n_threads_batch": cores, "flash_attn": flash_attention}
    with contextlib.closing(llama_cpp.Llama(str(file.parts[0]), n_gpu_layers=-1, verbose=False, **options)) as llama:
        vocab = llama._model.vocab
        never = {t: -1e9 for t in range(llama.n_vocab()) if llama_cpp.llama_vocab_is_eog(vocab, t)}
        llama.create_completion(WARM_UP, max_tokens=2)
        started, generated = time.perf_counter(), 0
        for seed, call in enumerate(_by_prefix(calls)):
            grammar = call.shape and llama_cpp.LlamaGrammar.from_string(call.shape.gbnf)
            settings = {"max_tokens": call.tokens, "temperature": call.temperature, "seed": seed, "grammar": grammar}
            reply = llama.create_completion(call.prompt, logit_bias=never, **settings)
            # It runs past its limit to finish a UTF-8 character; those few tokens are not asked for.
            generated += min(reply["usage"]["completion_tokens"], call.tokens)
        return time.perf_counter() - started, generated


def llama_server(file, calls, command):
    """A slot shares no prefix with another. So each has a client of its own, whose calls have the most in common."""
    threads, slots = str(hardware.physical_cores()), int(command[command.index("-np") + 1])
    bodies = [[] for _ in range(slots)]
    for are_verdicts in (False, True):
        for slot, call in _shared_out([call for call in calls if bool(call.logprobs) == are_verdicts], slots):
            bodies[slot].append(_body(call) | _server_fields(call) | {"id_slot": slot, "cache_prompt": True})
    with serving([*command, "-m", file.parts[0], "-t", threads, "-tb", threads, "-c", str(CONTEXT * slots)]) as url:
        return timed_clients(url, slots, bodies)


def _shared_out(calls, slots):
    """Each call with its slot. All slots get about as many tokens to generate."""
    total, calls = sum(call.tokens for call in calls), _by_prefix(calls)
    befores = itertools.accumulate((call.tokens for call in calls), initial=0)
    return [(before * slots // total, call) for before, call in zip(befores, calls, strict=False)]


def _server_fields(call):
    fields = {"grammar": call.shape.gbnf} if call.shape else {}
    if call.logprobs:
        # A token that the grammar refuses costs it a pass over the vocabulary. A real model says Yes or No unforced.
        return fields | {"n_probs": call.logprobs, "logit_bias": [["Yes", 100]]}
    return fields if call.temperature else fields | {"top_k": 1}


def sdgq_serve(file, calls, clients=32):
    """Through HTTP, Redis and a worker process. The clients send the calls in order, and tell it nothing."""
    with (
        own_home(),
        serving([sys.executable, "-m", "sdgq", "serve", "--model", file.parts[0], "--ctx", str(CONTEXT)]) as url,
    ):
        return timed_clients(url, clients, [[_body(call)] for call in calls])


def timed_clients(url, clients, batches):
    """Each client takes the next batch of requests, and sends them one after another."""

    def send(batch):
        return sum(post(url, body)["usage"]["completion_tokens"] for body in batch)

    post(url, _body(Call(WARM_UP, 2, temperature=0)))  # Sampled, it may end inside a character, which fails a peer.
    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        generated = sum(pool.map(send, batches))
    return time.perf_counter() - started, generated


def post(url, body):
    request = urllib.request.Request(
        f"{url}/v1/completions", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)


@contextlib.contextmanager
def serving(command):
    """Start a server on a free loopback port, and yield its URL once it is healthy."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while not _healthy(url):
                if server.poll() is not None:
                    raise SystemExit(f"This did not start: {command}\n{_ending(log)}")
                time.sleep(0.05)
            yield url
        except OSError as error:
            raise SystemExit(f"A request failed ({error}): {command}\n{_ending(log)}") from error
        finally:
            server.terminate()


def _ending(log):
    log.seek(0)
    return log.read()[-1500:].decode(errors="replace")


def _healthy(url):
    try:
        with urllib.request.urlopen(f"{url}/health"):
            return True
    except OSError:
        return False


def _body(call):
    return {"prompt": call.prompt, "max_tokens": call.tokens, "temperature": call.temperature, "ignore_eos": True}


def _by_prefix(calls):
    """The order that suits a peer best: each prompt follows the one that it has most in common with."""
    return sorted(calls, key=lambda call: call.prompt)
