"""What every pool policy must do. A check's docstring is the likely cause of its failure."""

from dataclasses import replace

import numpy as np

from arb.contracts.data import PoolTask
from arb.harness.workers.recipes import Recipe
from arb.maths.arrays import Array
from arb.maths.roc import roc
from arb.simulation.building import (
    build_policy_for_a_run,
    with_budget,
)
from arb.simulation.pool_oracle import PoolOracle, ask_for_rows
from arb.simulation.screening import OracleToTheStop
from arb.simulation.seeds import stream
from arb.simulation.truth import checked_scores
from arb.testing._problems import made_up_pool
from arb.testing._shared_state import runs_differ, watching_shared_state
from arb.testing._verdicts import Skip, demand, global_state_untouched, same_arrays

_BATCHES = (1, 1, 2, 9, 40, 160, 120)  # most of the pool, so that any warm-up has ended
_LEAST_AUC = 0.75  # halfway from a constant score to the best one, which has about 0.93
_RECALL, _SCREENED = 0.9, 60  # the rows that are screened, in about ten batches


class _Trial:
    """A fresh policy on a made-up pool."""

    def __init__(self, recipe: Recipe, sign: int = 1) -> None:
        task, self.labels, self.held_out, self.held_out_labels = made_up_pool(sign)
        if not recipe.supports(with_budget(task, recipe, len(self.labels))):
            task = replace(task, recall=_RECALL)  # it may be for screening alone
        self.task: PoolTask = with_budget(task, recipe, len(self.labels))
        if not recipe.supports(self.task):
            raise Skip(f"it does not support {self.task}")
        self.policy = build_policy_for_a_run(recipe, self.task, stream("check policy"))
        self.oracle = PoolOracle(self.labels)

    def label(self, count: int) -> Array:
        """The rows that it was told of, which are none once it has stopped."""
        rows = self.ask(count, np.flatnonzero(self.oracle.is_candidate))
        if len(rows):
            self.policy.tell(rows.copy(), self.oracle.answer(rows))
        return rows

    def ask(self, count: int, candidates: Array) -> Array:
        may_stop = self.task.recall is not None and getattr(self.policy, "stops", False)
        return ask_for_rows(self.policy, count, candidates, may_stop)

    def scores(self) -> Array:
        return checked_scores(self.policy.score(self.held_out.copy()), len(self.held_out))

    def trace(self, scoring: bool = False) -> list[Array]:
        """Every batch, and the scores at the end."""
        batches = []
        for count in _BATCHES:
            batches.append(self.label(count))
            if scoring:
                self.scores()
        return [*batches, self.scores()]


def builds(recipe: Recipe) -> None:
    """It is called as factory(task, rng, **params), and needs ask, tell and score."""
    _Trial(recipe)


def queries(recipe: Recipe) -> None:
    """ask returns items of candidates, not places in it, and may be asked for all that are left."""
    trial = _Trial(recipe)
    for count in _BATCHES[:4]:
        trial.label(count)
    some = np.flatnonzero(trial.oracle.is_candidate)[5::7]  # as when a campaign reserves rows
    for count, candidates in ((10, some), (3, some[-3:])):
        trial.ask(count, candidates)


def scores_without_labels(recipe: Recipe) -> None:
    """A model may not be fitted yet; return a constant."""
    trial = _Trial(recipe)
    trial.scores()
    checked_scores(trial.policy.score(trial.held_out[:1].copy()), 1)


def scoring_changes_nothing(recipe: Recipe) -> None:
    """score may draw from the generator, or alter the policy's arrays or its argument."""
    quiet = _Trial(recipe).trace()
    if not same_arrays(quiet, _Trial(recipe).trace()):
        raise Skip("it cannot be told, since a seed does not fix the policy")
    scored = _Trial(recipe)
    demand(same_arrays(quiet, scored.trace(scoring=True)), "scoring changed what it did later")
    scored.policy.score(features := scored.held_out.copy())
    demand(np.array_equal(features, scored.held_out), "score changed the rows that it was given")


def seeded(recipe: Recipe) -> None:
    """Draw only from the rng given, and keep no state on the class or in the module."""
    first = _Trial(recipe)
    with watching_shared_state(first.policy) as changed:
        trace = first.trace()
    # Tallies that outlive a run would give the same means again, but for other labels in between.
    _Trial(recipe, sign=-1).trace()
    demand(same_arrays(trace, _Trial(recipe).trace()), runs_differ(changed))


def global_random_state(recipe: Recipe) -> None:
    """Use the rng given in place of np.random or random, and pass libraries a seed from it."""
    with global_state_untouched():
        _Trial(recipe).trace(scoring=True)


def restored_by_telling(recipe: Recipe) -> None:
    """Fit on the labels sorted by row, afresh, with a seed that was drawn in the constructor."""
    trial = _Trial(recipe)
    if getattr(trial.policy, "stops", False):
        raise Skip("a stopping rule may depend on the order of the labels")
    *batches, scores = trial.trace()
    twin, rows = _Trial(recipe), np.concatenate(batches)[::-1]
    twin.policy.tell(rows, twin.labels[rows])
    demand(
        np.allclose(scores, twin.scores(), rtol=1e-6, atol=1e-9),
        "a twin that was told the same labels at once, in another order, scores differently",
    )


def constant_labels(recipe: Recipe) -> None:
    """It may fit a model to one class, divide by a rate of 0, or take log(0)."""
    for label in (0, 1):
        trial = _Trial(recipe)
        trial.oracle = PoolOracle(np.full(len(trial.labels), label))
        trial.trace(scoring=True)


def learns(recipe: Recipe) -> str:
    """tell may ignore the labels, or score may be reversed: higher means likelier positive."""
    trials = [_Trial(recipe, sign) for sign in (1, -1)]
    auc = min(roc(trial.held_out_labels, trial.trace()[-1]).auc for trial in trials)
    finding = f"AUC {auc:.2f} on an easy pool after {sum(_BATCHES)} labels; a constant has 0.5"
    demand(auc >= _LEAST_AUC, finding)
    return finding


def screens(recipe: Recipe) -> str:
    """It is also told of rows that it did not ask for. To return None, it must set stops = True."""
    whole, labels, *_ = made_up_pool()
    task = PoolTask(features=whole.features[:_SCREENED], recall=_RECALL)
    task, labels = with_budget(task, recipe, _SCREENED), labels[:_SCREENED]
    if not recipe.supports(task):
        raise Skip("it does not support screening")
    policy = build_policy_for_a_run(recipe, task, stream("check policy"))
    oracle = OracleToTheStop(labels, _RECALL, task.delta, stream("check draws"))
    while (rows := oracle.ask(policy, _SCREENED)) is not None:
        policy.tell(rows.copy(), oracle.answer(rows))
    found = f"{labels[oracle.order].sum()} of {labels.sum()} positives"
    return f"it stopped with {found}, after {oracle.answered} of {_SCREENED} rows"


CHECKS = (
    *(builds, queries, scores_without_labels, scoring_changes_nothing, seeded, global_random_state),
    *(restored_by_telling, constant_labels, learns, screens),
)
