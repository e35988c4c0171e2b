"""Curves that were fitted to public data. ``python -m arb_problems.refit`` makes them."""

import json
from pathlib import Path
from typing import Literal

import numpy as np

import arb
from arb_problems.fitted.cube import Quantiles
from arb_problems.fitted.problem import Fitted
from arb_problems.generators.parameters import HIGHEST, LOWEST
from arb_problems.grids import Lattice

_CURVES = Path(__file__).with_name("curves")
CREDIT_FEATURES = [("LIMIT_BAL",), ("PAY_AMT1",), ("AGE",), ("LIMIT_BAL", "PAY_AMT1")]


def credit_default(*, features: tuple[str, ...] = ("LIMIT_BAL",)) -> arb.Problem:
    """Default on credit cards in Taiwan, fitted to 30,000 clients.

    The data are by Yeh (2009), in the UCI Machine Learning Repository, doi:10.24432/C55S3H,
    under CC BY 4.0.

    features: LIMIT_BAL, PAY_AMT1, AGE, or the pair LIMIT_BAL+PAY_AMT1.
    """
    if features not in CREDIT_FEATURES:
        listed = ", ".join(map("+".join, CREDIT_FEATURES))
        raise arb.InputError(f"features must be one of {listed}; for others, use table")
    return _shipped("credit-default", features)


def power_plant(*, features: Literal["AT", "AP", "RH"] = "AT") -> arb.Problem:
    """Whether a power plant's hourly output, a real-valued label, reaches 450 MW.

    The data are by Tüfekci and Kaya (2014), in the UCI Machine Learning Repository,
    doi:10.24432/C5002N, under CC BY 4.0.

    features: the ambient temperature AT, the pressure AP or the relative humidity RH.
    """
    return _shipped("power-plant", (features,))


def curve_file(name: str, features: tuple[str, ...]) -> Path:
    return _CURVES / f"{name}.{'.'.join(features)}.json"


def _shipped(name: str, features: tuple[str, ...]) -> Fitted:
    saved = json.loads(curve_file(name, features).read_text("utf-8"))
    nodes, details = np.array(saved["eta"]), saved["details"]
    if nodes.max() > HIGHEST:
        # Regret is ill-conditioned near 1. Flipping a few labels keeps the ranking as it is.
        nodes = LOWEST + (HIGHEST - LOWEST) * nodes
        details["labels flipped"] = f"{LOWEST:.0%}, to keep eta away from 0 and 1"
    return Fitted(
        curve=Lattice(nodes),
        quantiles=Quantiles.from_plain(saved["quantiles"]),
        feature_names=features,
        threshold=saved["threshold"],
        spread=saved["spread"],
        details=details,
    )
