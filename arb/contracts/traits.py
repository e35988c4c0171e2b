"""What is known of a policy, a problem or a metric before it is built."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Traits:
    kind: str
    spec: str  # canonical: keys sorted, defaults left out
    seed_name: str  # the spec without what may differ between machines, such as paths
    instance: int | None  # the one instance of a problem that all runs meet, if it is pinned
    is_random: bool  # whether a problem's factory takes a generator
    on_pools: bool  # a pool problem, a pool policy, or a metric that supports pools
    needs_budget: bool
    higher_is_better: bool

    def __str__(self) -> str:
        return f"{self.kind} {self.spec}"
