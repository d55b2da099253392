"""Running the real command line, as a user would."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from sdgq.broker.local import LocalServer
from sdgq.records import Usage

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
RELEASE = ROOT / "tests/release/files"
CORPUS = ROOT.parent / "shared" / "corpus"
TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBEDDING_MODEL, RANKING_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "cross-encoder/ms-marco-MiniLM-L6-v2"
VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
COMMAND = [sys.executable, "-m", "sdgq"]


class Sdgq:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.started = []

    def __call__(self, *arguments, code=0, env=None):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)], cwd=self.folder, capture_output=True, text=True, env=env
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *arguments, env=None):
        log = self.folder / f"process-{len(self.started)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [*COMMAND, *map(str, arguments)], cwd=self.folder, stdout=file, stderr=file, env=env
            )
        process.log = log
        self.started.append(process)
        return process

    def status(self, *arguments):
        return json.loads(self("status", "--json", *arguments).stdout)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def install(self, module, **groups):
        """Make the folder hold a package with these entry points, and return an environment that finds it."""
        self.write(f"{module}-1.0.dist-info/METADATA", f"Name: {module}\nVersion: 1.0\n")
        lines = (f"[sdgq.{group}]\n{name} = {module}:{target}\n" for group, (name, target) in groups.items())
        self.write(f"{module}-1.0.dist-info/entry_points.txt", "".join(lines))
        return os.environ | {"PYTHONPATH": os.pathsep.join([str(self.folder), str(ROOT)])}

    def numbers(self, count):
        """The arguments for a dataset of `count` rows and a prompt for them."""
        rows = self.write("rows.jsonl", "".join(json.dumps({"n": n}) + "\n" for n in range(count)))
        return ["--dataset", rows, "--prompt", self.write("prompt.txt", "Number {{ n }}")]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            process.kill()
            process.wait()


@contextlib.contextmanager
def own_home(folder=None):
    """For benchmarks: commands with a local Redis of their own, so that no reply is cached and none is left."""
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, SDGQ_HOME=home, SDGQ_REDIS_URL=""):
        try:
            with Sdgq(folder or home) as sdgq:
                yield sdgq
        finally:
            LocalServer().down()


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def data_files(folder):
    files = {path.name: path.read_bytes() for path in Path(folder, "data").iterdir()}
    assert files
    return files


def rows_of(folder):
    import pyarrow.parquet

    return pyarrow.parquet.read_table(Path(folder, "data")).to_pylist()


def usage_of(folder):
    return Usage(**json.loads(Path(folder, "manifest.json").read_text())["tokens"])


def rejections_of(folder):
    return [json.loads(line) for line in Path(folder, "rejected.jsonl").read_text().splitlines()]
