"""asv benchmarks of a policy's quality, speed and memory."""

import contextlib
import itertools
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import arb
from arb.contracts.goals import FREE_THRESHOLD
from arb.registry.components import resolve_one
from arb.registry.plugins import Catalogue
from arb.simulation.graded import cube_of
from arb.support.errors import UnavailableError

# A problem of each family that needs no file. With one instance each, only the labels vary.
PROBLEMS = (
    *("bumps:beta=0.5,tiles=2,instance=0", "credit-default", "field:dim=2,instance=0"),
    *("graded:instance=0", "lower-bound:instance=0", "piecewise", "plateau"),
    *("power-plant:features=AP", "ramp"),
    *("random-walk:instance=0", "rare", "real-valued:instance=0", "sine"),
)
GRADED = ("graded:dim=2,instance=0", "graded:grades=9,shape=sine", "graded:instance=0")
POOLS = ("pool:name=spambase", "pool:name=thyroid", "pool:name=wilt")
CHECKED = (
    *("field:dim=2,instance=0", "multifractal:instance=0"),
    *("ramp", "ripple", "spike:instance=0", "rare"),
)
SCREENED = ("hidden-positives", "pool:name=banking-fraud")
_RECALL = 0.95
_POOL_BUDGET, _POOL_TIMED_BUDGET = 398, 1000
_BUDGET, _EPSILON, _TIMED_BUDGET = 2512, 0.25, 10**5
_PRECISION = 0.07  # of a logarithm: a new random stream moves it by log 1.5 once in 20,000 times
_FEWEST_RUNS, _MOST_RUNS, _RUNS_AT_ONCE = 8, 200, 4
_FLOOR = 1e-3  # asv compares ratios, so regrets are kept away from 0


def benchmarks(
    spec: str,
    problems: Sequence[str] = PROBLEMS,
    *,
    name: str | None = None,
    goal: str | None = None,
) -> type:
    """A class for asv to find, named after the policy and its parameters unless given a `name`.

    A pool policy is tracked on three of the shipped pools, unless told. Where the policy or a
    problem is absent, is unsupported or lacks its extra, the benchmark is skipped. `goal` is for
    graded problems; give each goal's class a `name` of its own.
    """
    on_pools = _is_for_pools(spec)
    if on_pools and problems is PROBLEMS:
        problems = POOLS
    problems = list(problems)

    def track_regret(self: object, problem: str) -> float:
        def measure(seed: int, runs: int) -> Any:
            curves = _bench(spec, problem, budget=_BUDGET, seed=seed, runs=runs, goal=goal).curves
            kept = curves[curves["budget"] >= 100]
            return np.log(kept["regret"].clip(lower=_FLOOR)).groupby(kept["run"]).mean()

        return _geometric_mean(measure)

    def track_one_minus_auc(self: object, problem: str) -> float:
        def measure(seed: int, runs: int) -> Any:
            curves = _bench(spec, problem, budget=_POOL_BUDGET, seed=seed, runs=runs).curves
            kept = curves[curves["budget"] >= 100]
            return np.log((1 - kept["auc"]).clip(lower=_FLOOR)).groupby(kept["run"]).mean()

        return _geometric_mean(measure)

    def track_labels_at_the_stop(self: object, problem: str) -> float:
        return _labels_at_the_stop(spec, problem, goal)

    def time_run(self: object) -> None:
        budget = _POOL_TIMED_BUDGET if on_pools else _TIMED_BUDGET
        _bench(spec, problems[-1], budget=budget, runs=1, goal=goal)

    def peakmem_run(self: object) -> None:
        time_run(self)

    def skip_if_absent(problem: str = problems[-1]) -> None:
        _policy_on(spec, problem, goal)

    def skip_unless_it_stops(problem: str) -> None:
        if not getattr(_policy_on(spec, problem, goal), "stops", False):
            raise NotImplementedError("it has no stopping rule")

    tracked = {"params": problems, "param_names": ["problem"]}
    vars(track_regret).update(tracked, unit="regret", setup=skip_if_absent)
    pools = tracked | {"params": problems if on_pools else list(POOLS)}
    vars(track_one_minus_auc).update(pools, unit="1 - AUC", setup=skip_if_absent)
    vars(track_labels_at_the_stop).update(tracked, unit="labels", setup=skip_unless_it_stops)
    vars(time_run).update(setup=skip_if_absent, number=1, repeat=(3, 5, 5.0), warmup_time=0.01)
    vars(peakmem_run).update(setup=skip_if_absent)
    methods: list[Any] = [time_run, peakmem_run]
    # An absent policy may be of either kind.
    if on_pools is not False:
        methods.append(track_one_minus_auc)
    if not on_pools:
        methods.append(track_regret)
        if _may_stop(spec, problems):
            methods.append(track_labels_at_the_stop)
    # Without a version, asv would drop a benchmark's history whenever this file changed.
    members = {"version": "1", "timeout": 600} | {method.__name__: method for method in methods}
    return type(name or _class_name(spec), (), members)


def screening_benchmarks(spec: str, problems: Sequence[str] = SCREENED, *, name: str) -> type:
    """As `benchmarks`, for a pool policy in screening."""

    def screen(problem: str, **options: Any) -> Any:
        return _bench(spec, problem, recall=_RECALL, **options).runs

    def track_rows_at_the_stop(self: object, problem: str) -> float:
        return _geometric_mean(lambda seed, n: np.log(screen(problem, seed=seed, runs=n)["labels"]))

    def track_share_read(self: object, problem: str) -> float:
        def measure(seed: int, runs: int) -> Any:
            return np.log(screen(problem, regime="budget", seed=seed, runs=runs)["share-read"])

        return _geometric_mean(measure)

    def time_run(self: object) -> None:
        screen(problems[-1], runs=1)

    def peakmem_run(self: object) -> None:
        time_run(self)

    def skip_if_absent(problem: str = problems[-1]) -> None:
        with _skipping_if_unavailable():
            screen(problem, dry_run=True)

    tracked = {"params": list(problems), "param_names": ["problem"], "setup": skip_if_absent}
    vars(track_rows_at_the_stop).update(tracked, unit="labels")
    vars(track_share_read).update(tracked, unit="share")
    vars(time_run).update(setup=skip_if_absent, number=1, repeat=(3, 5, 5.0), warmup_time=0.01)
    vars(peakmem_run).update(setup=skip_if_absent)
    methods: list[Any] = [track_rows_at_the_stop, time_run, peakmem_run]
    policy = resolve_one("policy", spec, Catalogue())
    if not policy.declared("stops"):  # nothing stops in the budget regime
        methods.append(track_share_read)
    return type(name, (), {"version": "1", "timeout": 600} | {x.__name__: x for x in methods})


def spot_check_benchmarks(
    spec: str, problems: Sequence[str] = CHECKED, *, name: str, goal: str | None = None
) -> type:
    """As `benchmarks`, for a policy that the spot check stops."""

    def track_labels_at_the_stop(self: object, problem: str) -> float:
        return _labels_at_the_stop(spec, problem, goal)

    def time_run(self: object) -> None:
        _bench(spec, problems[-1], regime="confidence", runs=1, goal=goal)

    vars(track_labels_at_the_stop).update(params=list(problems), param_names=["problem"])
    vars(track_labels_at_the_stop).update(unit="labels")
    vars(time_run).update(number=1, repeat=(3, 5, 5.0), warmup_time=0.01)
    methods = {method.__name__: method for method in (track_labels_at_the_stop, time_run)}
    return type(name, (), {"version": "1", "timeout": 600} | methods)


def _labels_at_the_stop(spec: str, problem: str, goal: str | None) -> float:
    def measure(seed: int, runs: int) -> Any:
        options = {"regime": "confidence", "epsilon": _EPSILON, "budget": 10**11, "goal": goal}
        ended = _bench(spec, problem, seed=seed, runs=runs, **options).runs
        # Giving up must not look like stopping sooner.
        return np.log(ended["labels"].where(ended["status"] == "stopped", 1e11).clip(lower=1))

    return _geometric_mean(measure)


def _class_name(spec: str) -> str:
    """asv knows a benchmark by this name alone, so two specs must never share one."""
    name, _, parameters = spec.partition(":")
    name = re.sub(r"[\W_]", "", name.title())
    if not parameters:
        return name
    words = re.sub(r"\W+", "_", parameters, flags=re.ASCII).strip("_")
    # Words alone would confuse shift=-1 with shift=1.
    return f"{name}_{words}_{zlib.crc32(parameters.encode()):08x}"


def _bench(spec: str, problem: str, **options: Any) -> "arb.Results":
    return arb.bench(spec, problem, debug=True, **options)


def _geometric_mean(measure: Any) -> float:
    """Of as many seeded runs as it takes to be precise; or of one, with ARB_ONE_RUN set."""
    one, logs = bool(os.environ.get("ARB_ONE_RUN")), np.empty(0)
    for seed in itertools.count():
        logs = np.append(logs, measure(seed, 1 if one else _RUNS_AT_ONCE))
        if not (len(logs) and np.isfinite(logs).all()):
            raise ValueError("the runs gave no number, which asv would pass over in silence")
        precise = len(logs) >= _FEWEST_RUNS and logs.std(ddof=1) <= _PRECISION * len(logs) ** 0.5
        if one or precise or len(logs) >= _MOST_RUNS:
            break
    return float(np.exp(logs.mean()))


@contextlib.contextmanager
def _skipping_if_unavailable() -> Iterator[None]:
    """asv takes a NotImplementedError as a skip."""
    try:
        yield
    except arb.InputError as error:
        if isinstance(error, UnavailableError) or "needs the extra [" in str(error):
            raise NotImplementedError(str(error)) from None
        raise


def _policy_on(spec: str, problem: str, goal: str | None = None) -> Any:
    with _skipping_if_unavailable():
        built = arb.problem(problem)
        if hasattr(built, "rows"):
            return arb.policy(spec, _some_pool_task())
        task = cube_of(built).task(budget=_BUDGET, goal=goal or FREE_THRESHOLD.name)
        return arb.policy(spec, task)


def _some_pool_task() -> "arb.PoolTask":
    return arb.PoolTask(features=np.random.default_rng(0).normal(size=(100, 3)), budget=50)


def _is_for_pools(spec: str) -> bool | None:
    """None for a policy that is not installed, or lacks its extra."""
    for dim in range(1, 7):
        with contextlib.suppress(NotImplementedError), _skipping_if_unavailable():
            arb.policy(spec, arb.Task(dim=dim, budget=_BUDGET))
            return False
    with contextlib.suppress(NotImplementedError), _skipping_if_unavailable():
        arb.policy(spec, _some_pool_task())
        return True
    return None


def _may_stop(spec: str, problems: Sequence[str]) -> bool:
    for problem in problems:
        try:
            return bool(getattr(_policy_on(spec, problem), "stops", False))
        except NotImplementedError:
            continue
    return True
