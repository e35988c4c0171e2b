"""Facts about the machine that this process is on, and the share of it that this job may use."""

import contextlib
import functools
import json
import math
import os
import platform
import sys
from collections.abc import Iterator
from pathlib import Path

_LIBRARIES = ("arb-bench", "numpy", "scipy", "scikit-learn")
_MEMORY_SHARE = 0.8  # the rest is for the command itself, and for the system
_LEAST_MEMORY = 10**9  # numpy, scipy and scikit-learn reserve about half of this
_SPARE_DESCRIPTORS = 24  # for the store, the terminal, and the files being read
_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


@functools.cache
def machine() -> str:
    """The host and its versions, as JSON."""
    from importlib import metadata  # a worker must import it only once imports are traced

    found = {"host": platform.node(), "platform": platform.platform()}
    found["version.python"] = platform.python_version()
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[f"version.{name}"] = metadata.version(name)
    return json.dumps(found)


def usable_cores() -> int:
    import joblib  # it imports numpy, which a launcher may never need

    # joblib knows of affinity and of containers, but not of a batch job's nested control group.
    quotas = _limits("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min([int(joblib.cpu_count()), *(math.ceil(quota / period) for quota, period in quotas)])


def most_workers() -> int:
    """As many as the limit on open files allows. A worker takes up to three, while it starts."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return sys.maxsize
    return max((limit - len(os.listdir("/dev/fd")) - _SPARE_DESCRIPTORS) // 3, 1)  # noqa: PTH208


def memory_limit(gigabytes: float | None, workers: int, total: int | None = None) -> int | None:
    """The bytes allowed to a worker: by default its share of the job's memory, or of `total`."""
    if gigabytes:
        return int(gigabytes * 1e9)
    if sys.platform != "linux":
        return None
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), total or sys.maxsize]
    limits += [limit for (limit,) in _limits("memory", ["memory.max"], ["memory.limit_in_bytes"])]
    return max(int(_MEMORY_SHARE * min(limits) / workers), _LEAST_MEMORY)


def _limits(controller: str, in_v2: list[str], in_v1: list[str]) -> Iterator[list[int]]:
    """The numbers in these files, for each control group around this process that sets them."""
    with contextlib.suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and controller not in controllers.split(","):
                continue
            root, names = (_CGROUPS / controller, in_v1) if controllers else (_CGROUPS, in_v2)
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                with contextlib.suppress(OSError, ValueError):  # no limit is "max", or -1
                    text = " ".join((root / folder / name).read_text() for name in names)
                    if min(numbers := [int(word) for word in text.split()]) > 0:
                        yield numbers
