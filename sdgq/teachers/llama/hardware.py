"""The cores and the memory that this process may really use."""

import os
from pathlib import Path

import psutil

CGROUPS = Path("/sys/fs/cgroup")
CPUS = Path("/sys/devices/system/cpu")
_MEMBERSHIP = Path("/proc/self/cgroup")


def physical_cores() -> int:
    """Threads beyond these slow llama.cpp down: hyperthreads share one core's arithmetic."""
    cores = psutil.cpu_count(logical=False) or 1
    if hasattr(os, "sched_getaffinity"):
        allowed = os.sched_getaffinity(0)
        cores = len({_read(CPUS / f"cpu{cpu}/topology/thread_siblings_list") or cpu for cpu in allowed})
    for group in _groups("cpu"):
        quota, _, period = _read(group / "cpu.max").partition(" ")
        quota, period = (quota or _read(group / "cpu.cfs_quota_us"), period or _read(group / "cpu.cfs_period_us"))
        if quota.isdigit():
            cores = min(cores, max(1, int(quota) // int(period)))
    return cores


def free_memory() -> int:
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
