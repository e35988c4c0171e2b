"""From what a user gives for a classifier to one that is ready to fit."""

import ast
import pkgutil
from typing import Any

import arb


def imported(estimator: Any) -> Any:
    """What an import path names. A class or an instance passes through."""
    try:
        return pkgutil.resolve_name(estimator) if isinstance(estimator, str) else estimator
    except (ImportError, AttributeError, ValueError) as error:
        raise arb.InputError(f"the estimator {estimator} cannot be imported: {error}") from None


def configured(estimator: Any, settings: tuple[str, ...] = ()) -> Any:
    """A new classifier from a class or an instance, with settings such as "max_depth=4"."""
    from sklearn.base import clone

    try:
        model = clone(estimator() if isinstance(estimator, type) else estimator)
        pairs = (setting.partition("=") for setting in settings)
        model.set_params(**{key: _literal(text) for key, _, text in pairs})
    except (TypeError, ValueError) as error:
        raise arb.InputError(f"the estimator cannot be set up: {error}") from None
    if not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
        raise arb.InputError("the estimator needs predict_proba or decision_function to rank by")
    return model


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with `seed` for every random_state in it that the user left unset."""
    from sklearn.base import clone

    model = clone(estimator)
    for name, value in model.get_params().items():
        if name.endswith("random_state") and value is None:
            model.set_params(**{name: seed})
    return model


def takes_weights(estimator: Any) -> bool:
    from sklearn.utils.validation import has_fit_parameter

    return bool(has_fit_parameter(estimator, "sample_weight"))


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.title() if text in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return text
