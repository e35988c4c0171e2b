"""Running jobs on a Dask cluster, each in a sandbox on its worker."""

import contextlib
import functools
import multiprocessing
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from arb.errors import InputError, missing_extra, summary
from arb.harness.executors import Call, Executor
from arb.harness.jobs import Job, perform
from arb.harness.machine import memory_limit
from arb.harness.recipes import Recipe
from arb.harness.sandbox import Sandboxes
from arb.harness.worker import Failure

try:
    import distributed
except ImportError:
    raise missing_extra("a scheduler", "cluster") from None

_CONNECT_SECONDS = 5


@contextlib.contextmanager
def connected(scheduler: Any) -> Iterator[distributed.Client]:
    """A client for an address or a cluster. One that the caller gave is left open."""
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {scheduler} ({summary(error)}); check the address"
        ) from None
    with client:
        yield client


def check_workers(client: distributed.Client, recipes: list[Recipe]) -> int:
    """The number of threads in the cluster, once its workers are known to have our code."""
    expected = {name: value for recipe in recipes for name, value in recipe.packages.items()}
    python = sys.version_info[:2]

    def differences(dask_worker: Any) -> tuple[str, int, list[str]]:
        # A local function travels by value, so that a worker without arb can answer too.
        try:
            from arb.harness.recipes import code_digest

            differing = [name for name, value in expected.items() if code_digest(name) != value]
        except ImportError:
            differing = ["arb"]
        if sys.version_info[:2] != python:
            differing.append("Python")
        return str(dask_worker.name), dask_worker.state.nthreads, differing

    threads = 0
    for address, answer in client.run(differences, on_error="return").items():
        name, count, differing = (
            answer if isinstance(answer, tuple | list) else (address, 0, ["Python"])
        )
        if differing:
            names = ", ".join(differing).replace("arb,", "arb (or numpy or scipy),")
            raise InputError(
                f"the Dask worker {name} lacks this machine's version of {names}; "
                "install the same code and libraries there"
            )
        threads += count
    return threads


@contextlib.contextmanager
def cluster_workers(
    client: distributed.Client,
    threads: int,
    files: set[Path],
    built: list[bytes],
    memory: float | None,
) -> Iterator[Executor]:
    """`files` and the `built` instances go to each worker once, and not with every run."""
    workspace = _Workspace({path: path.read_bytes() for path in files}, built, memory)
    client.register_plugin(workspace, name=workspace.name)
    places = {instance: place for place, instance in enumerate(built)}
    running: set[distributed.Future[Any]] = set()

    def submit(call: Call, timeout: float) -> Future[Any]:
        future: Future[Any] = Future()
        (job,) = call.args
        place, job = places.get(job.built), replace(job, built=None)
        try:
            remote = client.submit(
                _perform, workspace.name, job, place, timeout, key=f"arb-{uuid4().hex}"
            )
        except Exception as error:
            raise _lost(error) from None
        running.add(remote)
        remote.add_done_callback(functools.partial(collect, future))
        return future

    def collect(future: Future[Any], remote: Any) -> None:
        running.discard(remote)
        try:
            future.set_result(remote.result())
        except distributed.KilledWorker:
            future.set_result(Failure("error", "every Dask worker that took this run was lost"))
        except BaseException as error:
            future.set_exception(_lost(error))

    try:
        # The window leaves work for the workers that a batch queue has yet to start.
        yield Executor(submit, window=256 + 4 * threads)
    finally:
        if client.status == "running":
            with contextlib.suppress(OSError):
                client.cancel(list(running))
                client.unregister_worker_plugin(workspace.name)


class _Workspace(distributed.WorkerPlugin):
    """One benchmark's data files and sandboxes on a Dask worker, also one that joins later."""

    def __init__(self, files: dict[Path, bytes], built: list[bytes], memory: float | None) -> None:
        self.name = f"arb-{uuid4().hex}"
        self.files, self.built, self.memory = files, built, memory

    def setup(self, worker: Any) -> None:
        multiprocessing.current_process().daemon = False  # or it may have no children
        self.folder = tempfile.TemporaryDirectory(prefix="arb-", dir=worker.local_directory)
        self.moved = {}
        for number, (path, content) in enumerate(self.files.items()):
            copy = self.moved[path] = Path(self.folder.name, str(number), path.name)
            copy.parent.mkdir()
            copy.write_bytes(content)
        self.sandboxes = Sandboxes(memory_limit(self.memory, worker.state.nthreads))

    def teardown(self, worker: Any) -> None:
        self.sandboxes.close()
        self.folder.cleanup()


def _perform(name: str, job: Job, place: int | None, timeout: float) -> Any:
    workspace: Any = distributed.get_worker().plugins[name]
    job = replace(
        job.with_files(workspace.moved), built=None if place is None else workspace.built[place]
    )
    return workspace.sandboxes.call(functools.partial(perform, job), timeout)


def _lost(error: BaseException) -> InputError:
    return InputError(
        f"the Dask cluster failed ({summary(error)[:200]}); finished runs are stored, "
        "and the same command takes up the rest"
    )
