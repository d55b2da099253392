"""`sdgq serve`, with the official client."""

import re

import httpx2
import openai

from tests.support.processes import free_port, until


def serve(sdgq, *flags, workers=1, env=None):
    port = free_port()
    sdgq.start("serve", "--port", port, *flags, env=env)
    client = openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="secret", max_retries=0)
    client.get_page = lambda path: httpx2.get(
        f"http://127.0.0.1:{port}{path}", headers={"authorization": "Bearer secret"}
    )
    wait_for_workers(client, workers)
    return client


def wait_for_workers(client, count):
    def ready():
        try:
            return client.get_page("/health").json()["workers"] == count
        except httpx2.TransportError:
            return False

    until(ready)


def gauge(client, name):
    return float(re.search(rf"^{name} (\S+)", client.get_page("/metrics").text, re.MULTILINE)[1])
