"""The systems that the speed benchmarks compare. Each starts cold, and returns (seconds, tokens generated)."""

import asyncio
import contextlib
import itertools
import json
import socket
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import llama_cpp

from sdgq.teachers.llama import hardware
from sdgq.teachers.llama.load import load, plan
from sdgq.teachers.llama.sizing import RequestedLayout
from sdgq.teachers.protocol import Request, Sampling
from tests.support.processes import own_home

TEMPERATURE = 0.7
CONTEXT = 1024
WARM_UP = "Hello there"


def request_for(call, seed, constraint=None):
    sampling = Sampling(max_tokens=call.tokens, temperature=TEMPERATURE, seed=seed, ignore_eos=True)
    return Request(prompt=call.prompt, sampling=sampling, constraint=constraint)


def sdgq_engine(file, calls, **wanted):
    return sdgq_in_parts(file, calls, **wanted)[:2]


def sdgq_in_parts(file, calls, constraint=None, **wanted):
    """Also returns the seconds inside `llama_decode`."""

    async def run():
        teacher = load(file, plan(file, RequestedLayout(context=CONTEXT, **wanted)))
        await teacher.complete(Request(prompt=WARM_UP, sampling=Sampling(max_tokens=2), constraint=constraint))
        teacher.context.decode_seconds, started = 0.0, time.perf_counter()
        replies = await asyncio.gather(*(teacher.complete(request_for(c, n, constraint)) for n, c in enumerate(calls)))
        seconds = time.perf_counter() - started
        await teacher.close()
        return seconds, sum(reply.usage.generated for reply in replies), teacher.context.decode_seconds

    return asyncio.run(run())


def create_completion(file, calls, flash_attention):
    cores = hardware.physical_cores()
    options = {"n_ctx": CONTEXT, "n_threads": cores, "n_threads_batch": cores, "flash_attn": flash_attention}
    with contextlib.closing(llama_cpp.Llama(str(file.parts[0]), n_gpu_layers=-1, verbose=False, **options)) as llama:
        vocab = llama._model.vocab
        never = {t: -1e9 for t in range(llama.n_vocab()) if llama_cpp.llama_vocab_is_eog(vocab, t)}
        llama.create_completion(WARM_UP, max_tokens=2)
        started, generated = time.perf_counter(), 0
        for seed, call in enumerate(_by_prefix(calls)):
            reply = llama.create_completion(
                call.prompt, max_tokens=call.tokens, temperature=TEMPERATURE, seed=seed, logit_bias=never
            )
            # It runs past its limit to finish a UTF-8 character; those few tokens are not asked for.
            generated += min(reply["usage"]["completion_tokens"], call.tokens)
        return time.perf_counter() - started, generated


def llama_server(file, calls, command, grammar=""):
    """A slot shares no prefix with another. So each has a client of its own, whose calls have the most in common."""
    threads, slots = str(hardware.physical_cores()), int(command[command.index("-np") + 1])
    with serving([*command, "-m", file.parts[0], "-t", threads, "-tb", threads, "-c", str(CONTEXT * slots)]) as url:
        share, bodies = sum(call.tokens for call in calls) / slots, [[] for _ in range(slots)]
        calls = _by_prefix(calls)
        for call, before in zip(calls, itertools.accumulate((c.tokens for c in calls), initial=0), strict=False):
            slot = int(before / share)
            bodies[slot].append(_body(call) | {"id_slot": slot, "cache_prompt": True, "grammar": grammar})
        return timed_clients(url, slots, bodies)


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

    post(url, {"prompt": WARM_UP, "max_tokens": 2})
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
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], **quiet) as server:
        try:
            while not _healthy(url):
                if server.poll() is not None:
                    raise SystemExit(f"This did not start: {command}")
                time.sleep(0.05)
            yield url
        finally:
            server.terminate()


def _healthy(url):
    try:
        with urllib.request.urlopen(f"{url}/health"):
            return True
    except OSError:
        return False


def _body(call):
    return {"prompt": call.prompt, "max_tokens": call.tokens, "temperature": TEMPERATURE, "ignore_eos": True}


def _by_prefix(calls):
    """The order that suits a peer best: each prompt follows the one that it has most in common with."""
    return sorted(calls, key=lambda call: call.prompt)
