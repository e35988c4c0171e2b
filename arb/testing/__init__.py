"""For a plugin's own package: the conformance checks of ``arb check``, and asv benchmarks."""

from arb.testing._runner import check
from arb.testing._tracking import benchmarks

__all__ = ["benchmarks", "check"]
