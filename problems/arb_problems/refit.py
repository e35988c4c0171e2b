"""Refit the shipped curves: ``python -m arb_problems.refit TAIWAN_FILE POWER_PLANT_FILE``."""

import argparse
import json
from pathlib import Path
from typing import Any

import arb
from arb_problems.fitted.problem import Fitted
from arb_problems.fitted.shipped import CREDIT_FEATURES, curve_file
from arb_problems.fitted.table import table

_HIGH_OUTPUT = 450  # megawatts, near the median
_CREDITS = {
    "credit-default": "Fitted to data by Yeh (2009), doi:10.24432/C55S3H, CC BY 4.0",
    "power-plant": "Fitted to data by Tüfekci and Kaya (2014), doi:10.24432/C5002N, CC BY 4.0",
}


def save(name: str, **options: Any) -> None:
    fitted = table(**options)
    assert isinstance(fitted, Fitted)
    content = {
        "credit": _CREDITS[name],
        "details": fitted.details,
        "threshold": fitted.threshold,
        "spread": round(fitted.spread, 4),
        "eta": fitted.curve.values.round(7).tolist(),
        "quantiles": fitted.quantiles.as_plain(),
    }
    lines = (f'"{key}":{json.dumps(x, separators=(",", ":"))}' for key, x in content.items())
    curve_file(name, fitted.feature_names).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("taiwan", type=Path)
    parser.add_argument("power_plant", type=Path)
    parser.add_argument("--label", default="default_payment_next_month", help="in the Taiwan file")
    given = parser.parse_args()
    try:
        for features in CREDIT_FEATURES:
            save("credit-default", path=given.taiwan, label=given.label, features=features)
        for feature in ("AT", "AP", "RH"):
            save(
                "power-plant",
                path=given.power_plant,
                label="PE",
                features=(feature,),
                threshold=_HIGH_OUTPUT,
            )
    except (arb.InputError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
