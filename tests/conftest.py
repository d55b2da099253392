import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.random_model import random_model
from sdgq.broker.local import LocalServer
from tests.support.endpoint import ScriptedEndpoint
from tests.support.processes import TEST_MODEL, Sdgq
from tests.support.teachers import Bench

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The converted test model is kept from run to run, but never among the user's own models.
os.environ.setdefault("SDGQ_CACHE", str(Path(tempfile.gettempdir(), f"sdgq-tests-{os.getuid()}")))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test can reach the user's Redis or key, and no local server outlives its test."""
    path = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SDGQ_HOME", str(path))
    for name in ("SDGQ_REDIS_URL", "SDGQ_API_KEY", "SDGQ_ENDPOINT_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    yield path
    if (path / "redis").exists():
        monkeypatch.setenv("SDGQ_HOME", str(path))
        LocalServer().down()


@pytest.fixture
def sdgq(tmp_path, home):
    with Sdgq(tmp_path) as commands:
        yield commands


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as server:
        yield server


@pytest.fixture(scope="session")
def test_model():
    from sdgq.teachers.llama.locate import locate

    return locate(TEST_MODEL)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("models") / "tiny.gguf")


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser.new_page()
        browser.close()
