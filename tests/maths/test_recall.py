import numpy as np
import pytest

from arb.maths.recall import Reading, log_wealth, may_stop, most_positives, recall_low


def ranked_then_drawn(size, found, draws, hits=()):
    labels = np.r_[np.ones(found), np.zeros(draws)]
    labels[found + np.array(hits, int)] = 1
    return Reading(size=size, is_draw=np.arange(len(labels)) >= found, labels=labels)


def test_the_known_answer_with_fixed_stakes():
    hits, before, among = ranked_then_drawn(1590, 90, 600, hits=[100]).evidence
    stakes, weights = np.array([[1, 0.85, 0.7, 0.5, 0.3]]).T, np.array([0.4, *[0.15] * 4])
    low, high = (log_wealth(hits, (r - before) / among, stakes, weights)[-1] for r in (104, 105))
    assert low < np.log(20) <= high


def test_without_draws_every_unlabelled_row_may_be_positive():
    reading = ranked_then_drawn(100, 30, 0)
    assert most_positives(reading, 0.9, 0.05) == 100
    assert recall_low(reading, 0.9, 0.05) == pytest.approx(0.3)
    assert may_stop(reading, 0.3, 0.05)
    assert not may_stop(reading, 0.31, 0.05)
