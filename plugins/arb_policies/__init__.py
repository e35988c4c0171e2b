"""The built-in policies. Of the names here, `Chooser` and `Learner` are public."""

from collections.abc import Callable

import arb
from arb_policies.certified.policy import CertifiedRank
from arb_policies.classifiers.policies import PassiveBoosting, PassiveKnn, Sklearn, Uncertainty
from arb_policies.elimination.on_grid import ActiveClassification, ActiveRank, NaiveRank, Uniform
from arb_policies.elimination.smooth_rank import ContinuousSmoothRank, SmoothRank
from arb_policies.graded.graded_rank import GradedRank
from arb_policies.graded.passive_tails import PassiveTails
from arb_policies.graded.smooth_rank import GradedSmoothRank
from arb_policies.pools.chooser import Chooser
from arb_policies.pools.learners import Learner
from arb_policies.pools.policies import PoolRandom, PoolTop, PoolUncertainty
from arb_policies.pools.pool_rank import PoolRank
from arb_policies.pools.stopping import PoolStop
from arb_policies.pools.strategies import Skactiveml
from arb_policies.pools.target import PoolTarget
from arb_policies.random_scores import RandomScores
from arb_policies.regression.adaptive_rank import AdaptiveRank, PassiveMultiscale
from arb_policies.regression.gp import GaussianProcess
from arb_policies.regression.histogram import PassiveHistogram
from arb_policies.regression.kernel import PassiveKernel

__all__ = ["Chooser", "Learner"]


@arb.hookimpl
def arb_register_policies() -> dict[str, Callable[..., arb.Policy | arb.PoolPolicy]]:
    return {
        "smooth-rank": SmoothRank,
        "continuous-smooth-rank": ContinuousSmoothRank,
        "certified-rank": CertifiedRank,
        "adaptive-rank": AdaptiveRank,
        "gp": GaussianProcess,
        "active-rank": ActiveRank,
        "uniform": Uniform,
        "passive-histogram": PassiveHistogram,
        "passive-kernel": PassiveKernel,
        "passive-multiscale": PassiveMultiscale,
        "random": RandomScores,
        "active-classification": ActiveClassification,
        "naive-rank": NaiveRank,
        "passive-knn": PassiveKnn,
        "passive-boosting": PassiveBoosting,
        "uncertainty": Uncertainty,
        "sklearn": Sklearn,
        "graded-rank": GradedRank,
        "passive-tails": PassiveTails,
        "graded-smooth-rank": GradedSmoothRank,
        "pool-rank": PoolRank,
        "pool-random": PoolRandom,
        "pool-uncertainty": PoolUncertainty,
        "pool-top": PoolTop,
        "pool-stop": PoolStop,
        "pool-target": PoolTarget,
        "skactiveml": Skactiveml,
    }
