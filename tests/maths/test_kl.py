import json
from decimal import Decimal, localcontext
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arb

EXACT = json.loads(Path(__file__).with_name("exact_values.json").read_text())["kl_interval"]


@pytest.mark.parametrize("case", EXACT, ids=lambda case: f"{case['mean']}-{case['level']}")
def test_exact_values(case):
    interval = arb.kl_interval(case["mean"], case["level"])
    assert interval == pytest.approx((case["lower"], case["upper"]), abs=1e-11)


def bisect(mean, level, towards):
    with localcontext(prec=50):
        m, inside, outside = Decimal(mean), Decimal(mean), Decimal(towards)
        while abs(outside - inside) > Decimal("1e-13"):
            q = (inside + outside) / 2
            kl = sum(a * (a / b).ln() for a, b in [(m, q), (1 - m, 1 - q)] if a)
            inside, outside = (q, outside) if kl <= level else (inside, q)
        return float(inside)


@given(st.floats(0, 1), st.floats(-22, 4))
def test_agrees_with_bisection(mean, exponent):
    level = 10**exponent
    expected = bisect(mean, level, 0), bisect(mean, level, 1)
    assert arb.kl_interval(mean, level) == pytest.approx(expected, abs=1e-10)


def test_broadcasts_past_one_block():
    means = np.linspace(0, 1, 10_001)
    lower, upper = arb.kl_interval(means[:, None], [0, 0.01, np.inf])
    assert np.array_equal(lower[:, 0], means) and np.array_equal(upper[:, 0], means)
    assert upper[9000, 1] == pytest.approx(bisect(0.9, 0.01, 1), abs=1e-10)
    assert lower[:, 2] == pytest.approx(0) and upper[:, 2] == pytest.approx(1)


@pytest.mark.parametrize(("mean", "level"), [(1.1, 1), (np.nan, 1), (0.5, -1), (0.5, np.nan)])
def test_refusals(mean, level):
    with pytest.raises(arb.InputError):
        arb.kl_interval(mean, level)
