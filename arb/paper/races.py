"""Figures 2 and 3: smooth-rank against active-rank at fixed budgets."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from arb.analysis.curves import bands
from arb.analysis.leaderboard import RESOLUTION
from arb.analysis.statistics import mean_interval
from arb.api.results import Results, analysis_of
from arb.maths.arrays import Array
from arb.paper.experiment import Claim, Findings, Setup
from arb.registry.specs import SpecLike, spec
from arb.render import figures, pictures
from arb.render.palette import Look, looks

EPSILON = 0.01

# The best of one grid, for both figures, from benchmarks/scripts/tuning.py with another seed.
_TUNED: dict[str, dict[str, Any]] = {
    "smooth-rank": {"exploration": 1, "margin": 0.3, "window": 1},
    "active-rank": {"exploration": 0.01, "margin": 3, "window": 1},
}
_VARIANTS = {"as printed": "", "tuned": ", tuned"}  # and how their policies' names end


class Lead(NamedTuple):
    """By run, the logarithm of a rival's regret over a policy's."""

    logs: Array

    @property
    def is_clear(self) -> bool:
        return bool(mean_interval(self.logs)[0] > 0)

    def __str__(self) -> str:
        return "{:.2f} ({:.2f} to {:.2f})".format(
            *np.exp([self.logs.mean(), *mean_interval(self.logs)])
        )


class Race:
    def __init__(
        self, setup: Setup, problems: Mapping[str, SpecLike], grids: Sequence[int]
    ) -> None:
        self.problems, self.grids = list(problems), grids
        policies: list[SpecLike] = ["passive-kernel"]
        for ending in _VARIANTS.values():
            smooth, active = (constants if ending else {} for constants in _TUNED.values())
            policies.append(spec("smooth-rank", as_=f"smooth-rank{ending}", **smooth))
            policies += [
                spec("active-rank", cells=k, as_=_active(k, ending), **active) for k in grids
            ]
        self.results: Results = setup.bench(
            policies, list(problems.values()), budget=setup.budget, epsilon=EPSILON
        )
        middle = np.sqrt(100 * setup.budget)
        self.spans = {"early": (100, middle), "late": (middle + 1, setup.budget)}
        self.spans |= {"all": (100, setup.budget), "end": (setup.budget, setup.budget)}
        self.setting = (
            f"Epsilon is {EPSILON}. Early is 100 to {middle:,.0f} labels, and late from there to "
            f"{setup.budget:,}. A lead is active-rank's regret, at its best K, over smooth-rank's, "
            "with a 95% interval."
        )

    def log_regret(self, problem: str, policy: str, span: str) -> Array:
        budgets, regrets = analysis_of(self.results).losses[problem, policy]
        first, last = self.spans[span]
        kept = regrets[:, (first <= budgets) & (budgets <= last)]
        return np.asarray(np.log(kept.clip(RESOLUTION)).mean(axis=1))

    def by_grid(self, problem: str, ending: str, span: str) -> list[Array]:
        return [self.log_regret(problem, _active(k, ending), span) for k in self.grids]

    def lead(self, problem: str, ending: str, span: str) -> Lead:
        best = min(self.by_grid(problem, ending, span), key=np.mean)
        return Lead(best - self.log_regret(problem, f"smooth-rank{ending}", span))

    def leads(self, problems: Sequence[str], spans: Sequence[str]) -> dict[str, Lead]:
        return {
            f"{problem}, {variant}, {span}": self.lead(problem, ending, span)
            for problem in problems
            for variant, ending in _VARIANTS.items()
            for span in spans
        }

    def against_passive(self) -> Claim:
        ratios = {
            problem: Lead(
                self.log_regret(problem, "smooth-rank, tuned", "all")
                - self.log_regret(problem, "passive-kernel", "all")
            )
            for problem in self.problems
        }
        statement = "tuned smooth-rank's regret, over that of passive-kernel."
        return Claim(statement, [], ratios)

    def findings(self, setting: str, claims: list[Claim]) -> Findings:
        numbers = bands(self.results.curves, "regret").query("budget >= 100")
        figure = Figure((9.5, 9.5), layout="constrained")
        axes = figure.subplots(3, 2, height_ratios=[3, 3, 2])
        for (*races, example), problem in zip(axes.T, self.problems, strict=True):
            for ax, (variant, ending) in zip(races, _VARIANTS.items(), strict=True):
                styles = self._looks(ending)
                shown = numbers[(numbers["problem"] == problem) & numbers["policy"].isin(styles)]
                shown = shown.assign(label=shown["policy"].str.removesuffix(", tuned"))
                figures.curves(ax, shown, styles, f"{problem}, {variant}", "regret")
            facts = analysis_of(self.results).facts[problem]
            pictures.problem(example, np.array(facts["sketch"]), 1, facts["axes"])
            example.set_title(f"η in {problem}, run 0", fontsize="medium")
        figures.policy_legend(figure, axes[0], loc="outside lower center", ncols=4)
        claims = [*claims, self.against_passive()]
        return Findings(figure, numbers, f"{setting} {self.setting}", claims)

    def _looks(self, ending: str) -> dict[str, Look]:
        usual = looks([])
        shades = map(to_hex, colormaps["copper_r"](np.linspace(0.1, 0.9, len(self.grids))))
        return {
            "passive-kernel": usual["passive-kernel"],
            f"smooth-rank{ending}": usual["smooth-rank"],
        } | {
            _active(k, ending): Look(shade, "s", "dashed")
            for k, shade in zip(self.grids, shades, strict=True)
        }


def figure_2(setup: Setup) -> Findings:
    walks = {"scenario 1": 0.9, "scenario 2": 0}
    problems = {name: spec("random-walk", stay=stay, as_=name) for name, stay in walks.items()}
    race = Race(setup, problems, range(100, 501, 100))
    early, late = (race.leads(race.problems, [span]) for span in ("early", "late"))
    widening = {
        variant: Lead(
            race.lead("scenario 2", ending, "all").logs
            - race.lead("scenario 1", ending, "all").logs
        )
        for variant, ending in _VARIANTS.items()
    }
    claims = [
        _all_clear("smooth-rank is ahead of active-rank at small budgets.", early),
        _all_clear("It stays ahead at large budgets.", late),
        _all_clear("Its lead in scenario 2 over that in scenario 1 is above 1.", widening),
    ]
    return race.findings("Random walks, joined by lines.", claims)


def figure_3(setup: Setup) -> Findings:
    if setup.data:
        source, features = f"Home Credit, from {setup.data.name}.", ["AMT_CREDIT", "AMT_ANNUITY"]
        problems = {x: spec("home-credit", path=setup.data, features=x, as_=x) for x in features}
    else:
        source = "The shipped Taiwan curves, not the paper's Home Credit data (see --data)."
        features = ["LIMIT_BAL", "PAY_AMT1"]
        problems = {x: spec("credit-default", features=x, as_=x) for x in features}
    race, (first, second) = Race(setup, problems, (500, 600, 700)), features

    spread = max(
        np.exp(np.ptp(np.mean(race.by_grid(problem, ending, "all"), axis=1)))
        for problem in features
        for ending in _VARIANTS.values()
    )
    ending = race.leads([second], ["end"])
    claims = [
        _all_clear(
            "On the first feature, smooth-rank is ahead.", race.leads([first], ["early", "late"])
        ),
        Claim(
            "K has little effect on active-rank: under a fifth of its regret.",
            [spread < 1.2],
            {"the worst K over the best, at most": f"{spread:.2f}"},
        ),
        _all_clear("On the second, it is ahead at small budgets.", race.leads([second], ["early"])),
        Claim(
            "There active-rank overtakes it by the end.",
            [Lead(-lead.logs).is_clear for lead in ending.values()],
            ending,
        ),
    ]
    return race.findings(source, claims)


def _active(cells: int, ending: str) -> str:
    return f"active-rank, K = {cells}{ending}"


def _all_clear(statement: str, leads: Mapping[str, Lead]) -> Claim:
    return Claim(statement, [lead.is_clear for lead in leads.values()], leads)
