import subprocess
import sys
from pathlib import Path

import pytest

import arb

MISBEHAVING = """
import ctypes, os, signal, sys

class Misbehaves(Slabs):
    def __init__(self, task, rng, *, how: str):
        super().__init__(task, rng)
        self.how, self.unlucky = how, task.holder_constant == UNLUCKY

    def ask(self, limit):
        if self.unlucky:
            exec(WAYS[self.how])
        return super().ask(limit)

UNLUCKY = arb.problem("random-walk:instance=1").holder_constant
HOARD = []
WAYS = {
    "raises": "1 / 0",
    "loops": "signal.signal(signal.SIGTERM, signal.SIG_IGN); sum(range(10**15))",
    "exits": "os._exit(0)",
    "quits": "sys.exit(3)",
    "segfaults": "ctypes.string_at(0)",
    "eats": "while True: HOARD.append(np.ones(10**7))",
    "prints": "print('noise'); os.write(1, b'noise')",
}
print("noise")
os.write(1, b"noise")
"""
CAUSES = {
    "raises": ("error", "ZeroDivisionError"),
    "loops": ("timeout", "after 4 seconds"),
    "exits": ("error", "exit status 0"),
    "quits": ("error", "SystemExit: 3"),
    "segfaults": ("error", "signal 11"),
    "eats": ("error", "memory limit"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a worker's memory")
def test_misbehaviour_costs_one_run_even_with_one_worker(shell, plugin):
    plugin(MISBEHAVING, policies="Misbehaves")
    done = shell(
        f"bench --plugin plugin.py --policy misbehaves:how={','.join(CAUSES)},prints "
        "--no-baselines --problem random-walk --runs 3 --budget 100 "
        "--jobs 1 --timeout 4 --memory 0.7 --format csv"
    )
    assert done.status == 1
    assert "noise" not in done.out and "noise" in done.err
    assert done.frame["rank"].notna().tolist() == [True] + [False] * 6
    assert done.frame["n"].tolist() == [3] + [2] * 6

    failures = arb.load().failures
    assert failures["run"].tolist() == [1] * 6
    for failure, (status, cause) in zip(failures.itertuples(), CAUSES.values(), strict=True):
        assert failure.status == status and cause in failure.error
    assert "exec(WAYS[self.how])" in failures["traceback"][0]
    table = shell("leaderboard").out
    assert table.partition("Overall")[0].count("1 failed") == 6 and "ZeroDivisionError" in table


def test_workers_and_a_debugger_give_the_same_results(same_results):
    options = {"baselines": True, "runs": 3, "budget": 300}
    one, *others = (
        arb.bench([], ["bumps", "ramp:dim=2"], **options, **how)
        for how in ({"jobs": 1}, {"jobs": 2}, {"debug": True})
    )
    for other in others:
        same_results(one, other)


def test_a_script_needs_no_guard_and_its_classes_are_never_reused(plugin):
    code = """
    from threadpoolctl import threadpool_info

    class Threads(Slabs):
        def diagnostics(self):
            return {"threads": max(pool["num_threads"] for pool in threadpool_info())}

    print("started")
    for _ in range(2):
        results = arb.bench(Threads, "ramp", runs=1, budget=10, store="s.sqlite")
        print(results.curves["diag.threads"].item(), results.provenance["finished"].item())
    """
    done = subprocess.run(
        [sys.executable, plugin(code, "script.py")],
        capture_output=True,
        text=True,
        env={"OPENBLAS_NUM_THREADS": "2"},
    )
    started, first, second = done.stdout.splitlines()
    assert (started, done.stderr) == ("started", "")
    assert first.startswith("1.0 ") and first != second


def test_a_problem_that_cannot_be_built_fails_alone(plugin):
    plugin("def Broken():\n    import os; os._exit(7)", problems="Broken")
    with pytest.warns(UserWarning, match="2 runs failed"):
        results = arb.bench("slabs", ["broken", "ramp"], plugins="plugin.py", runs=2, budget=10)
    assert results.runs["status"].tolist() == ["error", "error", "budget", "budget"]
    assert "exit status 7" in results.failures["error"][0]


def test_an_edit_during_a_benchmark_cannot_be_stored_as_the_old_code(plugin, monkeypatch):
    code = """
    class Edits(Slabs):
        def ask(self, limit):
            import os
            with open(__file__, "a") as file:
                file.write("# edited")
            os._exit(1)
    """
    Path("library").mkdir()
    plugin(code, "library/edited_midway.py")
    monkeypatch.syspath_prepend("library")
    with pytest.warns(UserWarning):
        results = arb.bench(__import__("edited_midway").Edits, "ramp", runs=2, budget=10, jobs=1)
    assert len(results.failures) == 2
