"""What the audit needs to know of a run: how hard it was, and whether a promise applied."""

import numpy as np

from arb.contracts.roles import Policy
from arb.simulation.truth import Truth, evaluation_points

_ROUNDING = 1e-9


def audit_facts(policy: Policy, truth: Truth, epsilon: float, stopped: bool) -> dict[str, float]:
    if not stopped and not getattr(policy, "stops", False):
        return {}
    facts = {"within_assumptions": float(_within_assumptions(policy, truth))}
    if stopped:
        facts["complexity"] = truth.complexity(epsilon).adaptive
    return facts


def _within_assumptions(policy: Policy, truth: Truth) -> bool:
    if per_axis := getattr(policy, "assumed_grid", None):
        cells = (evaluation_points(truth.dim) * per_axis).astype(int)
        cell = cells @ float(per_axis) ** np.arange(truth.dim)
        # eta is constant on the grid if every point has the eta of its cell's first point.
        _, first, place = np.unique(cell, return_index=True, return_inverse=True)
        eta = truth.evaluation_eta
        return bool(np.abs(eta - eta[first][place]).max() <= _ROUNDING)
    true = truth.problem.smoothness, truth.problem.holder_constant
    beta, constant = getattr(policy, "assumed_holder", None) or true
    # Distances are at most 1, so a lower beta or a higher C is a weaker assumption.
    weaker = beta <= true[0] and constant >= true[1] * (1 - _ROUNDING)
    return bool(getattr(truth.problem, "is_holder", True) and weaker)
