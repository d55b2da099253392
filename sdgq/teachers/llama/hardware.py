"""The cores and the memory that this process may really use."""

import os
import platform
import subprocess
from pathlib import Path

import psutil

CGROUPS = Path("/sys/fs/cgroup")
CPUS = Path("/sys/devices/system/cpu")
PERFORMANCE_CPUS = Path("/sys/devices/cpu_core/cpus")
"""Linux has this file on a hybrid Intel chip."""
_MEMBERSHIP = Path("/proc/self/cgroup")
_MACS_SHARE = 2 / 3


def physical_cores() -> int:
    """Threads beyond these slow llama.cpp down: hyperthreads share a core, and all wait for an efficiency core."""
    cores = _apple_performance_cores() or psutil.cpu_count(logical=False) or 1
    if hasattr(os, "sched_getaffinity"):
        allowed = os.sched_getaffinity(0)
        allowed = allowed & _cpu_list(_read(PERFORMANCE_CPUS)) or allowed
        cores = len({_read(CPUS / f"cpu{cpu}/topology/thread_siblings_list") or cpu for cpu in allowed})
    for group in _groups("cpu"):
        quota, _, period = _read(group / "cpu.max").partition(" ")
        quota, period = (quota or _read(group / "cpu.cfs_quota_us"), period or _read(group / "cpu.cfs_period_us"))
        if quota.isdigit():
            cores = min(cores, max(1, int(quota) // int(period)))
    return cores


def _apple_performance_cores() -> int:
    if platform.system() != "Darwin":
        return 0
    said = subprocess.run(
        ["/usr/sbin/sysctl", "-n", "hw.perflevel0.physicalcpu"], capture_output=True, text=True
    ).stdout
    return int(said) if said.strip().isdigit() else 0


def _cpu_list(text: str) -> set[int]:
    """As in `0-7,16`."""
    spans = [part.split("-") for part in text.split(",") if part]
    return {cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)}


def free_memory() -> int:
    if platform.system() == "Darwin":
        # macOS keeps its memory full and compresses it on demand, so what it calls available is far too little.
        return int(_MACS_SHARE * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    free = psutil.virtual_memory().available
    for group in _groups("memory"):
        limit = _read(group / "memory.max") or _read(group / "memory.limit_in_bytes")
        if limit.isdigit():
            # The group's usage counts cached files too, which the kernel gives up on demand.
            stats = dict(line.split() for line in _read(group / "memory.stat").splitlines())
            free = min(free, int(limit) - int(stats.get("anon") or stats.get("total_rss") or 0))
    return free


def _groups(controller: str) -> list[Path]:
    """This process's control group and those above it, in either version of cgroups."""
    groups = []
    for line in _read(_MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(name.lstrip("/"))
            groups += [CGROUPS / controllers / level for level in (own, *own.parents)]
    return groups


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
