import numpy as np
import pytest
from scipy import stats

import arb
from arb.simulation.oracle import CubeOracle
from arb.simulation.truth import Truth


class Square(arb.Problem):
    dim, smoothness, holder_constant = 1, 1, 2

    def eta(self, points):
        return points[:, 0] ** 2


class SquareWithMeans(Square):
    def box_means(self, centres, widths):
        return centres[:, 0] ** 2 + widths[:, 0] ** 2 / 12


class RealValued(Square):
    threshold = 5.0

    def sample_values(self, points, rng):
        return 5 + self.eta(points) - rng.random(len(points))


def oracle(problem):
    return CubeOracle(Truth(problem()), np.random.default_rng(0))


@pytest.mark.parametrize("values", [False, True])
@pytest.mark.parametrize("problem", [Square, SquareWithMeans, RealValued])
def test_points_and_boxes_give_binomial_counts(problem, values):
    counts, means = np.tile([40, 0, 30], 2000), [1 / 3, 0, 0.25]
    query = arb.Query(np.full((6000, 1), 0.5), counts, np.tile([1, 0.5, 0], 2000), values)
    positives = oracle(problem).answer(query).positives.reshape(-1, 3)
    assert not positives[:, 1].any()
    for column in (0, 2):
        law = stats.binom(counts[column], means[column])
        found = stats.ecdf(positives[:, column]).cdf.evaluate(np.arange(41))
        assert np.abs(found - law.cdf(np.arange(41))).max() < 0.04


def test_values_come_in_query_order():
    query = arb.Query([[1], [0], [1]], [2, 3, 1], values=True)
    assert oracle(Square).answer(query).values.tolist() == [1, 1, 0, 0, 0, 1]
    labels = oracle(RealValued).answer(query)
    assert (labels.values >= 5).tolist() == [1, 1, 0, 0, 0, 1] and len(set(labels.values)) == 6
    assert labels.positives.tolist() == [2, 0, 1]


def test_a_trillion_labels_are_one_draw_and_each_box_has_its_own_mean():
    answering = oracle(SquareWithMeans)
    for width, mean in [(1, 1 / 3), (1, 1 / 3), (0.6, 0.28)]:
        labels = answering.answer(arb.Query([[0.5]], 10**12, width))
        assert labels.positives / 10**12 == pytest.approx(mean, abs=1e-5)
