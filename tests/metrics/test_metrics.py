import numpy as np
import pytest

import arb
from arb_metrics.discordance import Discordance


def outcome(eta, scores):
    roc, best = arb.roc(eta, scores), arb.roc(eta, eta)
    task = arb.Task(dim=1)
    return arb.Outcome(
        task=task, points=None, eta=eta, scores=scores, roc=roc, optimal_roc=best, labels=0
    )


@pytest.mark.parametrize(("etas", "levels"), [(50, 50), (4, 50), (50, 3), (3, 1), (1, 4)])
def test_discordance_counts_pairs(etas, levels):
    rng = np.random.default_rng(etas + levels)
    eta, scores = rng.integers(1, etas + 1, 70) / 60, rng.integers(levels, size=70)
    truth, ranked = np.sign(eta[:, None] - eta), np.sign(scores[:, None] - scores)
    wrong = (truth * ranked < 0).sum() + ((truth != 0) & (ranked == 0)).sum() / 2
    assert Discordance()(outcome(eta, scores)) == pytest.approx(wrong / (70 * 69))


def test_a_constant_score_on_a_ramp_has_closed_forms(bench, slabs):
    # For eta = 0.2 + 0.6 x, the top share q has tpr = 1.6 q - 0.6 q^2 and fpr = 0.4 q + 0.6 q^2.
    metrics = ["auc-gap", "tpr-gap:fpr=0.1375", "discordance"]
    run = bench(arb.spec(slabs, slabs=1), metrics=metrics).runs.iloc[0]
    assert run[["regret", *metrics]].tolist() == pytest.approx([0.3, 0.2, 0.225, 0.5], abs=1e-6)
