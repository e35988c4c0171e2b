"""The three things that a plugin can supply."""

from abc import ABC, abstractmethod

from arb.contracts.data import Labels, Outcome, Query, Task
from arb.maths.arrays import Array


class Problem(ABC):
    """The truth: eta(x) = P(Y=1 | x), with X uniform on the cube.

    Built as ``factory(rng, **params)``, or ``factory(**params)`` if deterministic. It may add:

    - ``box_means(centres, widths)``: the exact mean of eta over each box, which makes the cost of
      a box query independent of its count. Both arguments have the shape (n, dim).
    - ``threshold`` and ``sample_values(points, rng)``, for real-valued labels.
    - ``to_features(points)`` and ``from_features(rows)``, between the cube and the user's units.
      With ``feature_names`` as well, pictures use those units.
    - ``details``, a dict for ``arb describe``, and ``notes``, sentences shown beside its results.
    - ``instances``: in a deterministic problem, a sequence of problems that the runs meet in turn.
    """

    dim: int
    smoothness: float
    holder_constant: float
    is_holder: bool = True
    threshold: float | None = None

    @abstractmethod
    def eta(self, points: Array) -> Array:
        """P(Y=1 | x), from shape (n, dim) to (n,)."""


class Policy(ABC):
    """Chooses where to label, and ranks. Built as ``factory(task, rng, **params)``.

    `stops` and `needs_budget` are read from the class, before the policy is built. A policy whose
    promise needs eta to be constant on a grid sets `assumed_grid` to its cells per axis. One that
    relies on another beta and C than the task's sets `assumed_holder` to that pair.
    """

    stops: bool = False
    needs_budget: bool = False
    certified: bool = True
    assumed_grid: int | None = None
    assumed_holder: tuple[float, float] | None = None

    @classmethod
    def supports(cls, task: Task) -> bool:
        """Whether the policy can take this task. If not, it is left out with a note."""
        return True

    @abstractmethod
    def ask(self, limit: int) -> Query | None:
        """The next labels wanted, or None to stop. The next checkpoint is `limit` labels away."""

    @abstractmethod
    def tell(self, query: Query, labels: Labels) -> None:
        """Take the answer to the last query."""

    @abstractmethod
    def score(self, points: Array) -> Array:
        """Finite scores, higher for likelier positives. Works at any time and changes nothing."""

    def regret_bound(self) -> float | None:
        """A bound on the present regret, if the policy has one."""
        return None

    def diagnostics(self) -> dict[str, float]:
        """Numbers to record at each checkpoint."""
        return {}


class Metric(ABC):
    """Judges a ranking. Built as ``factory(**params)``."""

    higher_is_better: bool = False
    needs_queries: bool = False

    @abstractmethod
    def __call__(self, outcome: Outcome) -> float:
        """A finite number."""
