"""The two kinds of benchmark, and the defaults that follow from the kind."""

from typing import NamedTuple


class Kind(NamedTuple):
    primary: str  # the metric that is always computed, and that the overall score is made from
    reference: str  # the policy that savings are against
    suite: str  # which supplies whatever the user does not give
    budget: int  # where the suite does not give one either


CUBE = Kind(primary="regret", reference="passive-kernel", suite="quick", budget=10**4)
POOL = Kind(primary="auc", reference="pool-random", suite="pools", budget=1000)

# The parameter of a pool policy that names its model. A saving compares equal learners.
LEARNER = "learner"

# What chooses rows unless told. arb worth judges the policy that a campaign would then run.
DEFAULT_POOL_POLICY = "pool-rank"
