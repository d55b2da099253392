import json
import shutil
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from tests.support.endpoint import prompt_of
from tests.support.processes import RELEASE, rows_of, until
from tests.support.teachers import able, facts

MARKUP = "<img src=x onerror=document.title='run'>"


@pytest.fixture
def folder(sdgq, endpoint):
    endpoint.script = lambda body: able()(prompt_of(body))
    sdgq.write("depot.md", facts(30).replace("copper", f"🔩 `{MARKUP}` copper"))
    sdgq("run", "depot.md", "--rows", 14, *endpoint.flags, "-o", "out")
    return sdgq.folder / "out"


def serve(sdgq, folder):
    server = sdgq.start("review", folder)
    return server, until(lambda: server.log.read_text().startswith("http") and server.log.read_text().split()[0])


def test_ten_rows_are_reviewed_by_keyboard_and_outlive_a_kill_and_a_run(sdgq, endpoint, folder, page):
    server, url = serve(sdgq, folder)
    page.goto(url)
    expect(page.locator("mark")).to_contain_text(MARKUP)
    assert page.locator("mark").inner_text() == page.locator("#body").inner_text()
    page.keyboard.type("kkdkduddkkd")
    page.keyboard.press("u")
    page.keyboard.type("kc")
    page.get_by_label("Answer").fill("Keys such as k and d are text here.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#share")).to_contain_text("10 of 14 rows judged. 60% good")
    server.kill()
    page.keyboard.press("k")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    assert page.title() == "sdgq review"
    verdicts = [json.loads(line) for line in (folder / "review.jsonl").read_text().splitlines()]
    assert "".join(verdict["verdict"][0] for verdict in verdicts) == "kkdkddkkkk"
    sdgq("run", "depot.md", "--rows", 14, *endpoint.flags, "-o", "out")
    rows = {row["id"]: row for row in rows_of(folder)}
    assert len(rows) == 14 and all((one["id"] in rows) == (one["verdict"] == "keep") for one in verdicts)
    assert rows[verdicts[-1]["id"]]["answer"] == "Keys such as k and d are text here."


def call(url, body=None, **headers):
    try:
        with urllib.request.urlopen(
            urllib.request.Request(url, body and json.dumps(body).encode(), headers)
        ) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        return error.code


def test_only_its_own_page_is_answered_and_a_released_folder_opens(sdgq):
    folder = shutil.copytree(RELEASE / "output", sdgq.folder / "old")
    _, url = serve(sdgq, folder)
    rows = call(f"{url}rows?order=doubt")["rows"]
    assert call(f"{url}rows?order=doubt&after={rows[2]['id']}")["rows"][:3] == rows[3:6]
    assert {row["source"] for row in call(f"{url}rows?source=kiln.md")["rows"]} == {"kiln.md"}
    assert all(row["reason"] for row in call(f"{url}rows?show=rejected")["rows"])
    verdict = {"id": rows[0]["id"], "verdict": "drop"}
    assert call(f"{url}verdicts", verdict, Origin="http://elsewhere.test") == call(f"{url}verdicts", verdict) == 403
    assert call(f"{url}rows", Host="elsewhere.test") == 400
    assert not (folder / "review.jsonl").exists()
    assert call(f"{url}verdicts", verdict, Origin=url.rstrip("/"))["judged"] == 1
