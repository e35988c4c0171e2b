"""Quality, speed and memory of every built-in policy."""

import arb_policies
from arb.testing import _tracking

_ARGUMENTS = {
    "sklearn": ":estimator=sklearn.linear_model.LogisticRegression",
    "skactiveml": ":strategy=Badge",
}

for _name in arb_policies.arb_register_policies():
    _spec = _name + _ARGUMENTS.get(_name, "")
    _class_name = _name.title().replace("-", "")
    globals()[_class_name] = _tracking.benchmarks(_spec, name=_class_name)

PoolRankOnText = _tracking.benchmarks(
    "pool-rank", ["pool:name=banking-fraud"], name="PoolRankOnText"
)
SpotCheck = _tracking.spot_check_benchmarks("adaptive-rank", name="SpotCheck")

_CROSSING = ["graded:instance=0,noise=uneven"]
FreeThreshold = _tracking.benchmarks(
    "graded-rank", [*_tracking.GRADED, *_CROSSING], name="FreeThreshold"
)
Multipartite = _tracking.benchmarks(
    "graded-rank", _tracking.GRADED, name="Multipartite", goal="multipartite"
)
FreeThresholdSpotCheck = _tracking.spot_check_benchmarks(
    "graded-rank", _CROSSING, name="FreeThresholdSpotCheck"
)
MultipartiteSpotCheck = _tracking.spot_check_benchmarks(
    "graded-rank", ["graded:instance=0"], name="MultipartiteSpotCheck", goal="multipartite"
)
Screening = _tracking.screening_benchmarks("pool-top", name="Screening")
# These only screen, so they replace their classes from the loop.
PoolStop = _tracking.screening_benchmarks("pool-stop", ["hidden-positives"], name="PoolStop")
PoolTarget = _tracking.screening_benchmarks("pool-target", ["hidden-positives"], name="PoolTarget")
