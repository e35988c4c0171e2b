"""Quality, speed and memory of every policy in the registry."""

import runpy
from pathlib import Path

import arb
import arb_policies

# This checkout's copy, not the installed one, so that every commit meets the same yardstick.
_tracking = runpy.run_path(str(Path(__file__).parents[1] / "arb/testing/_tracking.py"))
_benchmarks, _screening = _tracking["benchmarks"], _tracking["screening_benchmarks"]
_ARGUMENTS = {
    "sklearn": ":estimator=sklearn.linear_model.LogisticRegression",
    "skactiveml": ":strategy=Badge",
}

for _name in arb_policies.arb_register_policies():
    _suite = _benchmarks(_name + _ARGUMENTS.get(_name, ""), name=_name.title().replace("-", ""))
    globals()[_suite.__name__] = _suite


def _needs_text(self, *problem):
    if not hasattr(getattr(arb, "PoolTask", None), "words"):
        raise NotImplementedError("this commit does not learn from text")


PoolRankOnText = _benchmarks("pool-rank", ["pool:name=banking-fraud"], name="PoolRankOnText")
PoolRankOnText.setup = _needs_text
Screening = _screening("pool-top", name="Screening")
PoolStop = _screening("pool-stop", ["hidden-positives"], name="PoolStop")  # it only screens


def __getattr__(name):
    """asv asks an older commit for policies that it lacks. Their benchmarks skip themselves."""
    if not name[0].isupper():  # asv looks for its own settings here too
        raise AttributeError(name)
    return _benchmarks(name)
