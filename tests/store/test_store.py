import contextlib
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import arb

STORE = Path("arb-results.sqlite")
SMALL = "bench --policy uniform --policy random --no-baselines --problem bumps --budget 100"
ARB = [sys.executable, "-m", "arb"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and resource limits")


def sql(statement, path=STORE):
    with contextlib.closing(sqlite3.connect(path, timeout=30)) as db, db:
        return db.execute(statement).fetchall()


def stored():
    with contextlib.suppress(sqlite3.OperationalError):
        return sql("SELECT count(*) FROM results")[0][0] if STORE.exists() else 0
    return 0


def undisturbed(bench, runs):
    return bench(["uniform", "random"], "bumps", runs=runs)


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@posix
def test_killing_the_driver_loses_nothing_and_leaves_nobody(cli, bench, same_results):
    command, rng = f"{SMALL} --runs 250", random.Random(0)
    for attempt in range(int(os.environ.get("ARB_KILLS", 6))):  # each takes some seconds
        before = stored()
        driver = psutil.Popen(
            [*ARB, *command.split()], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        if attempt % 3:  # among the commits
            wait_until(lambda: stored() > before)  # noqa: B023
            time.sleep(rng.uniform(0, 0.02))
        else:  # while the workers start
            wait_until(driver.children)
            time.sleep(rng.uniform(0, 0.5))
        workers, polite = driver.children(recursive=True), attempt == 1
        driver.send_signal(signal.SIGINT if polite else signal.SIGKILL)
        err = driver.communicate()[1]
        if polite:
            assert driver.returncode == 130 and b"interrupted" in err and b"Traceback" not in err
        wait_until(lambda: all(map(is_gone, workers)))  # noqa: B023
        assert stored() >= before
        if stored() > 400:
            command = f"{SMALL} --runs {stored()}"
    assert cli(command).status == 0
    same_results(arb.load(), undisturbed(bench, arb.load().settings["runs"]))


@pytest.mark.skipif(
    sys.platform != "linux", reason="elsewhere, busy C code outlives a killed driver"
)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_busy_worker_ends_with_its_driver(plugin, number):
    plugin(
        "class Busy(Slabs):\n    def ask(self, limit): open('busy', 'w'); sum(range(10**15))",
        policies="Busy",
    )
    driver = psutil.Popen([*ARB, *f"{SMALL} --plugin plugin.py --policy busy".split()])
    wait_until(Path("busy").exists)
    workers = driver.children(recursive=True)
    driver.send_signal(number)
    assert driver.wait(60) in (130, -signal.SIGKILL)
    wait_until(lambda: all(map(is_gone, workers)))


def test_two_commands_share_a_store(bench, same_results):
    drivers = [subprocess.Popen([*ARB, *f"{SMALL} --runs {runs}".split()]) for runs in (40, 50)]
    assert [driver.wait() for driver in drivers] == [0, 0]
    for number in (1, 2):
        results = arb.load(benchmark=number)
        same_results(results, undisturbed(bench, results.settings["runs"]))


def test_three_shards_merge_into_the_whole(cli, bench, same_results):
    reordered = "bench --policy random --policy uniform --no-baselines --problem bumps --budget 100"
    for shard, command in enumerate([SMALL, reordered, SMALL], 1):
        done = cli(f"{command} --runs 5 --shard {shard}/3 --store {shard}.sqlite --format csv")
        assert done.status == 0 and done.frame["rank"].isna().all()
    assert "10 runs added" in cli("merge 1.sqlite 2.sqlite 3.sqlite --output all.sqlite").err
    assert "0 runs added" in cli("merge 3.sqlite all.sqlite 1.sqlite --output all.sqlite").err
    same_results(arb.load("all.sqlite"), undisturbed(bench, 5))
    assert len(arb.history("all.sqlite")) == 1


def test_merging_refuses_two_results_for_one_run_but_not_a_retry(cli, plugin):
    code = """
    class Moody(Slabs):
        def diagnostics(self):
            return {"mood": float(open("mood").read())}
    """
    plugin(code, policies="Moody")
    for mood in ("1", "2", "bad"):
        Path("mood").write_text(mood)
        cli(f"{SMALL} --plugin plugin.py --policy moody --runs 1 --store {mood}.sqlite")
    before = Path("1.sqlite").read_bytes()
    for output in ("1.sqlite", "new.sqlite"):
        done = cli(f"merge 1.sqlite 2.sqlite --output {output}")
        assert done.status == 2 and "different result for run 0 of moody on bumps" in done.err
    assert Path("1.sqlite").read_bytes() == before and not Path("new.sqlite").exists()
    for order in ("bad.sqlite 1.sqlite", "1.sqlite bad.sqlite"):
        assert cli(f"merge {order} --output {order[0]}-first.sqlite").status == 0
        assert arb.load(f"{order[0]}-first.sqlite").runs["status"].tolist() == ["budget"] * 3


@pytest.fixture
def first_format():
    """A store as the first release wrote it. Every later release must open it whole."""
    with contextlib.closing(sqlite3.connect(STORE)) as db:
        db.executescript(Path(__file__).with_name("format_1.sql").read_text())


def test_a_store_of_the_first_format_opens_whole(first_format):
    results = arb.load()
    assert results.runs["status"].tolist() == ["budget", "budget", "error", "error"]
    assert results.runs["regret"][:2].tolist() == pytest.approx([0.1975588, 0.375], abs=1e-7)
    assert results.runs["policy.cells"][0] == 4
    assert results.curves["budget"].tolist() == [10, 16, 20] * 2
    assert "ZeroDivisionError" in results.failures["traceback"][0]
    assert results.provenance["version.arb-bench"].tolist() == ["0.1.0"] * 4
    assert results.leaderboard("auc-gap")["n"].tolist() == [2, 0]


def truncate():
    STORE.write_bytes(STORE.read_bytes()[:9000])


def foreign():
    STORE.unlink()
    sql("CREATE TABLE mine (x)")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: sql("PRAGMA user_version = 99"), "has format 99"),
        (foreign, "not an arb store"),
        (lambda: STORE.write_text("my notes"), "not an arb store"),
        (truncate, "is damaged"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_untouched(cli, first_format, spoil, cause):
    shutil.copy(STORE, "good.sqlite")
    spoil()
    before = STORE.read_bytes()
    for command in (
        SMALL,
        "leaderboard",
        "export",
        "history",
        f"merge good.sqlite --output {STORE}",
    ):
        done = cli(command)
        assert done.status == 2 and cause in done.err
    assert STORE.read_bytes() == before


def test_a_changed_digit_is_noticed(first_format):
    sql("UPDATE results SET metrics = replace(metrics, '0.', '1.')")
    with pytest.raises(arb.InputError, match="fails its checksum"):
        arb.load()


@posix
def test_a_full_disk_keeps_what_was_stored(shell):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (120_000, 120_000))

    done = shell(f"{SMALL} --runs 500", preexec_fn=limit)
    assert done.status == 2 and "is full or failing" in done.err and "Traceback" not in done.err
    assert 0 < len(arb.load().runs) < 1000


def test_a_store_that_cannot_be_written(cli, first_format, monkeypatch):
    # Permissions do not bind root, so the connection is made read-only instead.
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3,
        "connect",
        lambda at, *a, **k: connect(at.partition("?")[0] + "?mode=ro", *a, **k),
    )
    done = cli(SMALL)
    assert done.status == 2 and "read-only" in done.err
    assert cli("leaderboard").status == 0
    assert "there is no store" in cli("leaderboard --store absent.sqlite").err
