"""How set-up gets llama.cpp: with the real pip, stand-ins for the package, and indexes on loopback."""

import functools
import io
import json
import os
import subprocess
import sys
import tarfile
import threading
import venv
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest

from scripts import get_llama
from tests.support.processes import free_port

NAME, VERSION = "llama_cpp_python", get_llama.pinned().partition("==")[2]
A_LIBRARY = Path(find_spec("Stemmer").origin).read_bytes()
"""Any that loads will do."""
BACKEND = """
import json, os, shutil, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(shutil.copy(WHEEL, folder), "a") as wheel:
        wheel.writestr("llama_cpp/origin", json.dumps({"CMAKE_ARGS": os.environ["CMAKE_ARGS"], **config_settings}))
    return WHEEL
"""


def wheel(version=VERSION, **files):
    info, content = f"{NAME}-{version}.dist-info", io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {version}\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
        for name, data in {"__init__.py": "", **files}.items():
            archive.writestr(f"llama_cpp/{name}", data)
    return f"{NAME}-{version}-py3-none-any.whl", content.getvalue()


def prebuilt(version=VERSION, library=A_LIBRARY):
    return wheel(version, **{"origin": '"prebuilt"', "lib/libllama.so": library})


def source_package():
    """Its build notes what it was given."""
    (name, built), content = wheel(), io.BytesIO()
    project = b'[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    files = {"pyproject.toml": project, "backend.py": f"WHEEL = {name!r}{BACKEND}".encode(), name: built}
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for path, data in files.items():
            member = tarfile.TarInfo(f"{NAME}-{VERSION}/{path}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return f"{NAME}-{VERSION}.tar.gz", content.getvalue()


class Machine:
    """A new environment, whose pip knows no index but the ones in `folder`."""

    def __init__(self, folder, url):
        self.folder, self.url, self.build = folder, url, get_llama.build_for_this_machine()
        venv.create(folder / "venv", symlinks=True)
        (folder / "tools").mkdir()
        (folder / "tools/pip").symlink_to(Path(find_spec("pip").origin).parent)
        self.publish("sources", *source_package())

    def publish(self, index, name, content):
        (project := self.folder / index / get_llama.PACKAGE).mkdir(parents=True)
        (project / name).write_bytes(content)

    def set_up(self, *arguments, **variables):
        """What is then installed, and what was said."""
        pip = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": f"{self.url}/sources", "PIP_NO_CACHE_DIR": "1"}
        pip |= {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PYTHONPATH": str(self.folder / "tools")}
        env = {"PATH": os.environ["PATH"], "LLAMA_WHEELS": f"{self.url}/wheels"} | pip | variables
        said = subprocess.check_output([self.folder / "venv/bin/python", get_llama.__file__, *arguments], env=env)
        [origin] = self.folder.glob("venv/lib/*/site-packages/llama_cpp/origin")
        return json.loads(origin.read_text()), said.decode()


@pytest.fixture
def machine(tmp_path):
    if sys.platform != "linux" or not get_llama.build_for_this_machine():
        pytest.skip("no wheel is made for this machine, or the stand-in's library would not load on it")
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        yield Machine(tmp_path, f"http://127.0.0.1:{web.server_port}")
        web.shutdown()


def test_a_wheel_that_fits_is_installed_once_and_a_compile_replaces_it_on_request(machine):
    machine.publish(f"wheels/{machine.build}", *prebuilt())
    assert machine.set_up()[0] == "prebuilt"
    assert machine.set_up() == ("prebuilt", "")
    given, _ = machine.set_up("compile")
    assert "LLAMA_BUILD_COMMON OFF" in Path(given["cmake.define.CMAKE_PROJECT_INCLUDE"]).read_text()


@pytest.mark.parametrize("offered", [prebuilt("0.1.0"), prebuilt(library=b"broken")], ids=["old", "does not load"])
def test_a_wheel_that_does_not_fit_is_passed_over(machine, offered):
    machine.publish(f"wheels/{machine.build}", *offered)
    origin, said = machine.set_up()
    assert origin != "prebuilt" and "No prebuilt" in said


def test_without_the_index_it_compiles(machine):
    origin, said = machine.set_up(LLAMA_WHEELS=f"http://127.0.0.1:{free_port()}")
    assert origin != "prebuilt" and "Compiling" in said


@pytest.mark.parametrize("variables", [{"LLAMA_WHEELS": "none"}, {"CMAKE_ARGS": "-DGGML_VULKAN=on"}], ids=str)
def test_a_variable_asks_for_a_compile(machine, variables):
    machine.publish(f"wheels/{machine.build}", *prebuilt())
    given, said = machine.set_up(**variables)
    assert "prebuilt" not in said and variables.get("CMAKE_ARGS", "") in given["CMAKE_ARGS"]


@pytest.mark.parametrize(
    ("platform", "features", "driver", "runtime", "build", "advice"),
    [
        ("Linux x86_64", "avx2", "", "", "cpu", ""),
        ("Linux x86_64", "avx2 avx512f amx_int8", "", "", "cpu", "AVX-512 and AMX"),
        ("Linux x86_64", "sse4_2", "", "", "", ""),
        ("Linux aarch64", "asimddp", "", "", "cpu", "dot products"),
        ("Darwin arm64", "", "", "", "metal", ""),
        ("Darwin x86_64", "", "", "", "", ""),
        ("Linux x86_64", "avx2", "12.3", "libcudart.so.12", "cu123", "lacks AVX2"),
        ("Linux x86_64", "avx2", "13.1", "libcudart.so.12", "cu125", "lacks AVX2"),
        ("Linux x86_64", "avx2", "12.4", "libcudart.so.13", "cpu", ""),
        ("Linux x86_64", "avx2", "12.4", "", "cpu", ""),
    ],
)
def test_the_build_follows_the_machine(monkeypatch, platform, features, driver, runtime, build, advice):
    monkeypatch.setattr("platform.system", lambda: platform.split()[0])
    monkeypatch.setattr("platform.machine", lambda: platform.split()[1])
    monkeypatch.setattr("ctypes.util.find_library", lambda name: runtime or None)
    monkeypatch.setattr(get_llama, "cpu_features", lambda: set(features.split()))
    monkeypatch.setattr(get_llama, "output_of", lambda *_: driver and f"| Driver: 550   CUDA Version: {driver} |")
    assert get_llama.build_for_this_machine() == build
    assert advice in get_llama.advice(build) and bool(advice) == bool(get_llama.advice(build))
