"""The built-in policies."""

from collections.abc import Callable

import arb
from arb_policies.active_classification import ActiveClassification
from arb_policies.active_rank import ActiveRank
from arb_policies.adaptive_rank import AdaptiveRank
from arb_policies.certified_rank import CertifiedRank
from arb_policies.classifiers import PassiveBoosting, PassiveKnn, Sklearn, Uncertainty
from arb_policies.continuous_smooth_rank import ContinuousSmoothRank
from arb_policies.naive_rank import NaiveRank
from arb_policies.passive_histogram import PassiveHistogram
from arb_policies.passive_kernel import PassiveKernel
from arb_policies.passive_multiscale import PassiveMultiscale
from arb_policies.random_scores import RandomScores
from arb_policies.smooth_rank import SmoothRank
from arb_policies.uniform import Uniform


@arb.hookimpl
def arb_register_policies() -> dict[str, Callable[..., arb.Policy]]:
    return {
        "smooth-rank": SmoothRank,
        "continuous-smooth-rank": ContinuousSmoothRank,
        "certified-rank": CertifiedRank,
        "adaptive-rank": AdaptiveRank,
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
    }
