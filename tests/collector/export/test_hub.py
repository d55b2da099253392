import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sdgq.errors import InputError, SdgqError
from tests.collector.runs import gather, taxonomy


class Hub(BaseHTTPRequestHandler):
    """As much of the Hub's API as an upload uses."""

    def do_GET(self):
        old = {"type": "file", "path": "data/test-00000-of-00001.csv", "size": 1, "oid": "0"}
        self.reply([old] if "/tree/" in self.path else {"id": "me/birds", "private": self.server.private})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/create"):
            self.server.created = json.loads(body)
            self.reply({"url": f"{self.server.url}/datasets/me/birds"})
        elif "/preupload/" in self.path:
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            self.reply({"files": [{"path": file["path"], **plain} for file in json.loads(body)["files"]]})
        elif "/commit/" in self.path:
            self.server.changes += [(op["key"], op["value"]["path"]) for op in map(json.loads, body.splitlines()[1:])]
            self.reply({"commitUrl": f"{self.server.url}/datasets/me/birds/commit/1", "commitOid": "1"})
        else:
            self.reply({})

    def reply(self, content):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture
def hub(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.url, server.private, server.changes = f"http://127.0.0.1:{server.server_port}", True, []
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", server.url)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", "hf_test")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_only_the_data_and_the_card_go_up_and_privately(out, hub):
    gather([taxonomy(1)], out, push_to_hub="me/birds")
    assert hub.created.get("private") or hub.created["visibility"] == "private"
    assert sorted(hub.changes) == [
        ("deletedFile", "data/test-00000-of-00001.csv"),
        ("file", "README.md"),
        ("file", "data/train-00000-of-00001.parquet"),
    ]


def test_a_repository_that_is_public_already_needs_public(out, hub):
    hub.private = False
    with pytest.raises(SdgqError, match=r"The dataset is in .*public already"):
        gather([taxonomy(1)], out, push_to_hub="me/birds")
    assert not hub.changes
    gather([out], out, push_to_hub="me/birds", public=True)
    assert hub.changes


def test_a_bad_name_fails_first(out, hub):
    with pytest.raises(InputError, match="owner/name"):
        gather([taxonomy(1)], out, push_to_hub="a/b/c")


def test_a_private_repository_stays_so_and_that_is_said(out, hub, caplog):
    gather([taxonomy(1)], out, push_to_hub="me/birds", public=True)
    assert hub.changes and "stays private" in caplog.text
