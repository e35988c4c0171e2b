"""The conformance checks of ``arb check``, for a plugin's own tests."""

from arb.testing._runner import check

__all__ = ["check"]
