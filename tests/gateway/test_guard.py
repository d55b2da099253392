"""Who `serve`, `dashboard` and `review` let in. Whatever its headers say, a request goes to the test's server."""

import re
import shutil

import httpx2
import pytest

from tests.support.processes import RELEASE, free_port, until

PAGES = {"serve": "/v1/models", "dashboard": "/0/data/queues.json", "review": "/rows"}
KEY = "sesame-0123456789"


@pytest.fixture
def start(sdgq):
    def start(command, *flags):
        folder = [shutil.copytree(RELEASE / "output", sdgq.folder / "out")] if command == "review" else []
        server = sdgq.start(command, *folder, "--port", port := free_port(), *flags)
        client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60)

        def answers():
            assert server.poll() is None, server.log.read_text()
            try:
                return client.get("/nothing")
            except httpx2.TransportError:
                return None

        until(answers)
        return client

    return start


@pytest.mark.parametrize("command", PAGES)
def test_with_no_key_only_this_machines_programs_and_its_own_page_are_answered(start, command):
    client = start(command)
    own, port = str(client.base_url).rstrip("/"), client.base_url.port
    expected = [
        ({}, 200),
        ({"Host": f"LOCALHOST:{port}"}, 200),
        ({"Host": "[::1]:8321"}, 200),
        ({"Origin": own}, 200),
        ({"Referer": f"{own}/", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": f"elsewhere.test:{port}", "Origin": f"http://elsewhere.test:{port}"}, 400),
        ({"Host": "127.0.0.1.elsewhere.test"}, 400),
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Referer": "http://elsewhere.test/"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"}, 403),
    ]
    assert [(sent, client.get(PAGES[command], headers=sent).status_code) for sent, _ in expected] == expected


@pytest.mark.parametrize("command", ["serve", "dashboard"])
def test_with_a_key_it_is_all_that_lets_one_in(start, command, monkeypatch):
    monkeypatch.setenv("SDGQ_API_KEY", KEY)
    client = start(command)

    def status(login=None, **headers):
        return client.get(PAGES[command], auth=login, headers=headers).status_code

    assert status() == status(("me", "wrong")) == status((KEY, "")) == 401
    assert {status(Authorization=wrong) for wrong in ("Bearer wrong", "Bearer", "Basic !", b"Bearer \xff")} == {401}
    assert status(("me", KEY)) == status(Authorization=f"Bearer {KEY}", Host="proxy.test") == 200
    assert status(("me", KEY), Origin="http://elsewhere.test") == 403
    assert client.get("/health").status_code == (503 if command == "serve" else 401)


@pytest.mark.parametrize("host", ["0.0.0.0", ""])
@pytest.mark.parametrize("command", ["serve", "dashboard"])
def test_an_address_that_other_machines_reach_needs_a_key(sdgq, command, host):
    server = sdgq.start(command, "--host", host, "--port", 0)
    assert server.wait(60) == 2 and "Set SDGQ_API_KEY" in server.log.read_text()


def test_another_site_cannot_empty_a_queue_but_may_link_to_the_dashboard(sdgq, start):
    run = sdgq("submit", *sdgq.numbers(1)).stdout.strip()
    client, empty = start("dashboard"), f"/queue/sdgq-{run}/queued/empty"
    assert client.post(empty, headers={"Origin": "http://elsewhere.test"}).status_code == 403
    assert sdgq.status()["runs"][0]["queued"] == 1
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).is_success
    assert client.post(empty, headers={"Sec-Fetch-Site": "same-origin"}).is_success
    assert sdgq.status()["runs"][0]["queued"] == 0


def test_the_dashboard_does_not_show_the_password_of_redis(sdgq, start):
    password = re.search(r"//:(.*)@", sdgq("up", "--listen", f"127.0.0.1:{(port := free_port())}").stdout)[1]
    page = start("dashboard", "--redis-url", f"redis://127.0.0.1:{port}?password={password}").get("/").text
    assert f"127.0.0.1:{port}" in page and password not in page
