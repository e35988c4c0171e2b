"""The benchmark suite for active bipartite ranking.

Names load on first use, so that ``arb --help`` does not wait for numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__: str

if TYPE_CHECKING:
    from arb.api.bench import bench as bench
    from arb.api.build import complexity as complexity
    from arb.api.build import policy as policy
    from arb.api.build import problem as problem
    from arb.api.figures import plot as plot
    from arb.api.reporting import report as report
    from arb.api.results import Results as Results
    from arb.api.results import history as history
    from arb.api.results import load as load
    from arb.contracts.data import Labels as Labels
    from arb.contracts.data import Outcome as Outcome
    from arb.contracts.data import Query as Query
    from arb.contracts.data import Task as Task
    from arb.contracts.hooks import hookimpl as hookimpl
    from arb.contracts.roles import Metric as Metric
    from arb.contracts.roles import Policy as Policy
    from arb.contracts.roles import Problem as Problem
    from arb.errors import InputError as InputError
    from arb.maths.arrays import Array as Array
    from arb.maths.certificate import Certificate as Certificate
    from arb.maths.certificate import certificate as certificate
    from arb.maths.complexity import gap as gap
    from arb.maths.kl import kl_interval as kl_interval
    from arb.maths.roc import Roc as Roc
    from arb.maths.roc import regret as regret
    from arb.maths.roc import roc as roc
    from arb.registry.specs import spec as spec

_EXPORTS = {
    "api.bench": ["bench"],
    "api.build": ["complexity", "policy", "problem"],
    "api.figures": ["plot"],
    "api.reporting": ["report"],
    "api.results": ["Results", "history", "load"],
    "contracts.data": ["Labels", "Outcome", "Query", "Task"],
    "contracts.hooks": ["hookimpl"],
    "contracts.roles": ["Metric", "Policy", "Problem"],
    "errors": ["InputError"],
    "maths.arrays": ["Array"],
    "maths.certificate": ["Certificate", "certificate"],
    "maths.complexity": ["gap"],
    "maths.kl": ["kl_interval"],
    "maths.roc": ["Roc", "regret", "roc"],
    "registry.specs": ["spec"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:  # a type checker would take any misspelt name for a lazy one
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("arb-bench")
        if name == "testing":
            return import_module("arb.testing")
        if name not in _HOMES:
            raise AttributeError(f"module 'arb' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"arb.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
