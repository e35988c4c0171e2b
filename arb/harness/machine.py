"""Facts about the machine that this process is on."""

import contextlib
import functools
import json
import os
import platform
import sys
from importlib import metadata
from pathlib import Path

_LIBRARIES = ("arb-bench", "numpy", "scipy", "scikit-learn")


@functools.cache
def machine() -> str:
    """The host and its versions, as JSON."""
    found = {"host": platform.node(), "platform": platform.platform()}
    found["version.python"] = platform.python_version()
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[f"version.{name}"] = metadata.version(name)
    return json.dumps(found)


def usable_cores() -> int:
    import joblib  # it imports numpy, which a starting worker must not yet do

    return int(joblib.cpu_count())


def memory_limit(gigabytes: float | None, workers: int) -> int | None:
    """The bytes allowed to a worker: by default its share of 80% of memory, at least 1 GB."""
    if gigabytes:
        return int(gigabytes * 1e9)
    if sys.platform != "linux":
        return None
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with contextlib.suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return max(int(0.8 * total / workers), 10**9)
