import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from sdgq.errors import InputError, SdgqError
from tests.collector.runs import gather, taxonomy
from tests.support.teachers import able, facts


class Hub(BaseHTTPRequestHandler):
    """As much of the Hub's API as an upload uses."""

    def do_GET(self):
        names, about = self.server.files, {"id": "me/birds", "private": self.server.private, "tags": self.server.tags}
        tree = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in names]
        self.reply(tree if "/tree/" in self.path else about | {"siblings": [{"rfilename": name} for name in names]})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/create"):
            self.server.created = json.loads(body)
            self.reply({"url": f"{self.server.url}/datasets/me/birds"})
        elif "/preupload/" in self.path:
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            self.reply({"files": [{"path": file["path"], **plain} for file in json.loads(body)["files"]]})
        elif "/commit/" in self.path:
            for change in map(json.loads, body.splitlines()[1:]):
                self.server.changes.append((change["key"], change["value"]["path"]))
                self.server.sent[change["value"]["path"]] = base64.b64decode(change["value"].get("content", ""))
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
        server.files, server.tags, server.sent = ["data/test-00000-of-00001.csv", "LICENSE"], ["sdgq"], {}
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", server.url)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", "hf_test")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def files_of_card(hub):
    configs = next(yaml.safe_load_all(hub.sent["README.md"].partition(b"\n---\n")[0]))["configs"]
    return [file["path"] for config in configs for file in config["data_files"]]


async def test_only_the_data_and_the_card_go_up_and_privately(bench, hub, caplog):
    caplog.set_level("INFO", "sdgq")
    hub.files.append("text/train-00000-of-00001.parquet")
    await bench.run(able(), bench.write("depot.md", facts(3)))
    bench.collect(push_to_hub="me/birds")
    assert list((bench.folder / "out/text").iterdir())
    assert hub.created.get("private") or hub.created["visibility"] == "private"
    assert sorted(hub.changes) == [
        ("deletedFile", "data/test-00000-of-00001.csv"),
        ("deletedFile", "text/train-00000-of-00001.parquet"),
        ("file", "README.md"),
        ("file", "data/train-00000-of-00001.parquet"),
    ]
    assert files_of_card(hub) == ["data/train-00000-of-00001.parquet"]
    assert "README.md, data/train-00000-of-00001.parquet." in caplog.text and "`context` has" in caplog.text


async def test_the_documents_text_goes_up_on_request(bench, hub):
    await bench.run(able(), bench.write("depot.md", facts(3)))
    bench.collect(push_to_hub="me/birds", push_text=True)
    assert files_of_card(hub) == [f"{name}/train-00000-of-00001.parquet" for name in ("data", "text")]
    assert all(hub.sent[name] == (bench.folder / "out" / name).read_bytes() for name in files_of_card(hub))


def test_someone_elses_dataset_is_replaced_only_with_overwrite(out, hub):
    hub.tags = []
    with pytest.raises(SdgqError, match="sdgq did not upload"):
        gather([taxonomy(1)], out, push_to_hub="me/birds")
    assert not hub.changes
    gather([out], out, push_to_hub="me/birds", overwrite=True)
    assert hub.changes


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
