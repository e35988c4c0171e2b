"""A real scheduler and workers on loopback, each in a folder of its own."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import distributed
import psutil
import pytest

import arb

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        file = folder / "scheduler.json"
        self.start("scheduler", ["scheduler", "--port", "0", "--scheduler-file", file])
        deadline = time.monotonic() + 60
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def start(self, name, arguments, **environment):
        (self.folder / name).mkdir()
        self.processes[name] = psutil.Popen(
            [*DASK, *map(str, arguments), *LOOPBACK],
            cwd=self.folder / name,
            env=os.environ | environment,
            stderr=subprocess.DEVNULL,
        )

    def add_workers(self, *names, **environment):
        expected = len(self.client.nthreads()) + len(names)
        for name in names:
            self.start(
                name, ["worker", self.address, "--nthreads", 1, "--name", name], **environment
            )
        self.client.wait_for_workers(expected, timeout=90)

    def kill(self, name):
        process = self.processes.pop(name)
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


@pytest.fixture
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.add_workers("first", "second")
        yield cluster
    finally:
        cluster.client.close()
        for name in list(cluster.processes):
            cluster.kill(name)


CODE = """
import os, time
from pathlib import Path

class Reads(Slabs):
    def __init__(self, task, rng, *, file: Path):
        super().__init__(task, rng, slabs=int(file.read_text()))
        self.file = file

    def diagnostics(self):
        return {"own copy": self.file.parent != Path(HOME)}

class Hangs(Slabs):
    def ask(self, limit):
        time.sleep(1000)

class Exits(Slabs):
    def ask(self, limit):
        os._exit(0)

class Slow(Slabs):
    def tell(self, query, labels):
        Path(HOME, f"seen in {Path.cwd().name}").touch()
        time.sleep(0.03)
        super().tell(query, labels)
"""


def test_a_cluster_gives_the_same_results_with_the_same_isolation(
    cluster, cli, plugin, bench, same_results
):
    plugin(f"HOME = {str(Path.cwd())!r}\n{CODE}", policies="Reads Hangs Exits Slow")
    Path("slabs.txt").write_text("5")
    Path("data.csv").write_text("x,y\n" + "".join(f"{i},{int(i % 7 < i / 9)}\n" for i in range(50)))
    table = "table:path=data.csv,label=y,features=x"
    start = f"bench --plugin plugin.py --scheduler {cluster.address} --no-baselines --budget 100"

    done = cli(
        f"{start} --policy smooth-rank --policy reads:file=slabs.txt "
        f"--problem bumps --problem {table} --runs 3"
    )
    assert done.status == 0, done.err
    remote = arb.load()
    local = bench(
        ["smooth-rank", "reads:file=slabs.txt"], ["bumps", table], plugins="plugin.py", runs=3
    )
    assert (remote.curves.pop("diag.own copy").min(), local.curves.pop("diag.own copy").max()) == (
        1,
        0,
    )
    same_results(remote, local)

    assert (
        cli(
            f"{start} --policy hangs --policy exits --policy random "
            "--problem ramp --runs 1 --timeout 3"
        ).status
        == 1
    )
    assert arb.load().runs["status"].tolist() == ["timeout", "error", "budget"]

    with ThreadPoolExecutor() as thread:
        options = {"plugins": "plugin.py", "runs": 24, "budget": 100}
        running = thread.submit(arb.bench, "slow", "bumps", scheduler=cluster.client, **options)
        while not (Path("seen in second").exists() or running.done()):
            time.sleep(0.02)
        cluster.kill("second")
        same_results(running.result(), bench("slow", "bumps", **options))
    assert cluster.client.status == "running"


def test_other_code_is_refused_and_a_lost_scheduler_is_reported(cluster, cli, plugin):
    plugin(f"HOME = {str(Path.cwd())!r}\n{CODE}", policies="Slow")
    shutil.copytree(Path(__import__("arb_policies").__file__).parent, "other/arb_policies")
    Path("other/arb_policies/extra.py").touch()
    cluster.add_workers("odd-one", PYTHONPATH=str(Path("other").absolute()))
    done = cli(f"bench --scheduler {cluster.address}")
    assert (
        done.status == 2
        and "worker odd-one lacks this machine's version of arb_policies" in done.err
    )

    with ThreadPoolExecutor() as thread:
        options = {"plugins": "plugin.py", "runs": 500, "budget": 100, "store": "s.sqlite"}
        running = thread.submit(arb.bench, "slow", "bumps", scheduler=cluster.address, **options)
        while not running.done():
            with contextlib.suppress(arb.InputError):
                if len(arb.load("s.sqlite").runs):
                    break
            time.sleep(0.1)
        cluster.kill("scheduler")
        with pytest.raises(arb.InputError, match="the Dask cluster failed"):
            running.result(90)
    assert len(arb.load("s.sqlite").runs)


def test_an_unreachable_scheduler(cli):
    with socket.socket() as reserved:  # bound by this test, and not listening
        reserved.bind(("127.0.0.1", 0))
        done = cli(f"bench --scheduler tcp://127.0.0.1:{reserved.getsockname()[1]}")
    assert done.status == 2 and "cannot reach a Dask scheduler" in done.err
