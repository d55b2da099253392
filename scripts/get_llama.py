"""Installs llama-cpp-python for the Python that runs this: its makers' wheel if one fits, or else compiled here.

With the argument `compile`, it compiles anew whatever is installed. It needs only the standard library and pip.
"""

import ctypes.util
import os
import platform
import re
import shlex
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

PACKAGE = "llama-cpp-python"
WHEELS = "https://abetlen.github.io/llama-cpp-python/whl"
"""Each build has an index of its own under this one. LLAMA_WHEELS names another, or `none`."""
CUDA_BUILDS = ((11, 8), (12, 1), (12, 2), (12, 3), (12, 4), (12, 5), (13, 0), (13, 2))
HERE = Path(__file__).resolve().parent
# Not `import llama_cpp`, whose dependencies are not installed yet.
LOAD = """
import ctypes, importlib.util, pathlib
lib = pathlib.Path(importlib.util.find_spec("llama_cpp").origin).with_name("lib")
ctypes.CDLL(str(next(path for path in lib.iterdir() if path.name in ("libllama.so", "libllama.dylib"))))
"""


def main(arguments: list[str]) -> int:
    is_asked_for, wanted = arguments == ["compile"], pinned()
    if not is_asked_for and installed() == wanted:
        return 0
    build, index = build_for_this_machine(), os.environ.get("LLAMA_WHEELS") or WHEELS
    if build and index != "none" and not (is_asked_for or os.environ.get("CMAKE_ARGS")):
        if install_wheel(wanted, f"{index.rstrip('/')}/{build}"):
            print(f"Installed the prebuilt llama.cpp ({build}). {advice(build)}".strip())
            return 0
        print(f"No prebuilt llama.cpp ({build}) could be fetched and loaded.")
    print("Compiling llama.cpp for this machine. That takes some minutes, once.", flush=True)
    return compile_here(wanted, build.startswith("cu"), is_asked_for)


def pinned() -> str:
    dependencies = tomllib.loads((HERE.parent / "pyproject.toml").read_text())["project"]["dependencies"]
    return next(line for line in dependencies if line.startswith(f"{PACKAGE}=="))


def installed() -> str | None:
    return next((f"{PACKAGE}=={found.version}" for found in metadata.distributions(name=PACKAGE)), None)


def build_for_this_machine() -> str:
    """The makers' name for the build that fits. Empty if none does."""
    if platform.system() == "Darwin":
        return "metal" if platform.machine() == "arm64" else ""
    if cuda := cuda_build():
        return cuda
    # Their x86 build would die of an illegal instruction.
    return "" if platform.machine() == "x86_64" and "avx2" not in cpu_features() else "cpu"


def cuda_build() -> str:
    """The wheel brings no CUDA runtime. It needs the one of its major version, and a driver that is no older."""
    driver = re.search(r"CUDA Version: *(\d+)\.(\d+)", output_of("nvidia-smi"))
    if not driver:
        return ""
    runtime = re.search(r"\.so\.(\d+)", ctypes.util.find_library("cudart") or "")
    newest = (int(driver[1]), int(driver[2]))
    if fitting := [build for build in CUDA_BUILDS if runtime and build[0] == int(runtime[1]) and build <= newest]:
        return "cu{}{}".format(*max(fitting))
    print("The GPU will stay idle, as no CUDA toolkit that fits its driver was found. Install one, then: make compile")
    return ""


def cpu_features() -> set[str]:
    path = Path("/proc/cpuinfo")
    return set(path.read_text().split()) if path.exists() else set()


def advice(build: str) -> str:
    if build.startswith("cu"):
        return "Its CPU code lacks AVX2. If a model does not fit on the GPU, this makes it faster: make compile"
    features = {"avx512f": "AVX-512", "amx_int8": "AMX", "asimddp": "dot products"}
    unused = " and ".join(name for flag, name in features.items() if flag in cpu_features())
    return unused and f"It lacks this CPU's {unused}, which can double the speed. Before a long run: make compile"


def install_wheel(wanted: str, index: str) -> bool:
    # An index that cannot be reached must cost seconds, and not pip's usual five more tries.
    fetching = ("--index-url", index, "--only-binary", ":all:", "--retries", "0", "--timeout", "15")
    print("Fetching a prebuilt llama.cpp.", flush=True)
    if pip("install", "--no-deps", *fetching, wanted, capture_output=True):
        return False
    if subprocess.run([sys.executable, "-c", LOAD], capture_output=True).returncode:
        pip("uninstall", "--yes", PACKAGE, capture_output=True)
        return False
    return True


def compile_here(wanted: str, for_cuda: bool, is_asked_for: bool) -> int:
    cmake = os.environ.get("CMAKE_ARGS") or ("-DGGML_CUDA=on" if for_cuda else "")
    settings = {"CMAKE_ARGS": cmake, "CXXFLAGS": f"{os.environ.get('CXXFLAGS', '')} {keep_stores()}".strip()}
    lean = f"cmake.define.CMAKE_PROJECT_INCLUDE={HERE / 'libraries-only.cmake'}"
    # pip's cache would give back an earlier build, whatever that was made with.
    anew = ("--force-reinstall", "--no-cache-dir", "--no-binary", PACKAGE) if is_asked_for or cmake else ()
    return pip("install", "--no-deps", "--config-settings", lean, *anew, wanted, env=os.environ | settings)


def keep_stores() -> str:
    """GCC 12 drops llama.cpp's AMX set-up as a dead store, and the model then dies on a CPU with AMX.

    Clang has neither the fault nor the flag.
    """
    return "-fno-dse" if "Free Software" in output_of(*shlex.split(os.environ.get("CXX", "c++")), "--version") else ""


def output_of(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout
    except OSError:
        return ""


def pip(*arguments: str, **how) -> int:
    return subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], **how).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
