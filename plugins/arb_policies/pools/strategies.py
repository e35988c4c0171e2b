"""The strategies of scikit-activeml, as pool policies."""

from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge

import arb
from arb_policies.pools.chooser import Chooser
from arb_policies.pools.learners import DEFAULT, Learner, Model

Strategy = Literal["Badge", "CoreSet", "Falcun", "ProbabilisticAL", "QueryByCommittee", "TypiClust"]

_COMMITTEE = 5  # models, each fitted to a bootstrap sample of the labels
# ProbabilisticAL counts the labels near a row. A kernel lets it do so for any learner.
_SETTINGS = {"ProbabilisticAL": {"metric": "rbf"}}


class Skactiveml(Chooser):
    """A strategy of scikit-activeml chooses the rows. Needs the extra [skactiveml].

    strategy: the name of its class there.
    learner: the model that the strategy consults, and that ranks the rows.
    max_candidates: each batch is chosen from a random sample of this many rows; none means all.
    """

    def __init__(
        self,
        task: arb.PoolTask,
        rng: np.random.Generator,
        *,
        strategy: Strategy,
        learner: Learner = DEFAULT,
        max_candidates: Annotated[int, Ge(1)] | None = 5000,
    ) -> None:
        import skactiveml.pool

        super().__init__(task, rng, learner=learner)
        self.strategy, self.max_candidates = getattr(skactiveml.pool, strategy), max_candidates

    def choose(self, count: int, candidates: arb.Array) -> arb.Array:
        most = max(self.max_candidates or len(candidates), 2 * count)
        distinct = self._without_repeats(np.append(self._fits.rows, candidates), 0)
        if len(new := distinct[~np.isin(distinct, self._fits.rows)]) <= count:
            # There is nothing to choose, and TypiClust would look for more clusters than exist.
            return np.append(
                new, self._without_repeats(candidates[~np.isin(candidates, new)], count)
            )[:count]
        candidates = self._without_repeats(candidates, count)[:most]
        features = self.task.features[np.append(candidates, self._fits.rows)]
        labels = np.append(np.full(len(candidates), np.nan), self.labels[self._fits.rows])

        settings = _SETTINGS.get(self.strategy.__name__, {})
        strategy = self.strategy(random_state=int(self.rng.integers(2**31)), **settings)
        picks = strategy.query(features, labels, batch_size=count, **self._consulted())
        # Badge can pick a row twice. Random candidates then make up the number.
        places = dict.fromkeys([*np.ravel(picks), *range(count)])
        return candidates[list(places)[:count]]

    def _consulted(self) -> dict[str, Any]:
        """The fitted models, under the keywords that this strategy has for them."""
        match self.strategy.__name__:
            case "CoreSet" | "TypiClust":
                return {}
            case "QueryByCommittee":
                members = [
                    _classifier(self._fits_to(self._bootstrap()).model) for _ in range(_COMMITTEE)
                ]
                return {"ensemble": members, "fit_ensemble": False}
        return {"clf": _classifier(self._fits.model), "fit_clf": False}

    def _bootstrap(self) -> arb.Array:
        """Labelled rows, drawn with replacement within each class, so that none is lost."""
        classes = (np.flatnonzero(self.labels == label) for label in (0, 1))
        return np.concatenate([self.rng.choice(rows, len(rows)) for rows in classes])


def _classifier(model: Model) -> Any:
    """A fitted model as scikit-activeml's classifier. Its own wrapper would hide a failed fit."""
    from skactiveml.base import SkactivemlClassifier

    class Fitted(SkactivemlClassifier):  # type: ignore[misc]
        def fit(self, X: arb.Array, y: arb.Array, sample_weight: Any = None) -> Any:
            return self

        def predict_proba(self, X: arb.Array) -> arb.Array:
            chances = model(X)
            return np.column_stack([1 - chances, chances])

    fitted = Fitted(classes=[0, 1])
    fitted.classes_ = np.array([0, 1])
    return fitted
