"""Write the manual's leaderboards, and the README's picture, from the archive: ``make tables``.

A table stands between the comments ``<!-- table: NAME -->`` and ``<!-- end -->``, where NAME is a
function here. With ``--check`` nothing is written, and a table that has drifted is an error.
"""

import re
import sys
import textwrap
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import arb
from arb.analysis.overall import FLOOR
from arb.api import figures
from arb.api.bench import prepare
from arb.api.results import analysis_of
from arb.cli.plot import frame_from
from arb.contracts.records import Benchmark
from arb.render.tables.sentences import closing
from arb.render.tables.text import bounded, interval, number
from arb.store import archive

DOCS = Path(__file__).parent
BLOCK = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.S)
HARD = ["ripples", "ripples-2d"]


@cache
def archived(suite: str, goal: str | None = None) -> arb.Results:
    plan, _ = prepare([], None, {"suite": suite, "goal": goal, "baselines": True})
    found = archive.read(plan.archive, plan.manifest)
    records = {series: dict(enumerate(runs)) for series, runs in found.items()}
    return arb.Results(Benchmark(plan.manifest, records, {}))


def markdown(columns: dict[str, pd.Series]) -> str:
    """A table whose first column is the index that the others share."""
    cells = pd.DataFrame(columns).fillna("").reset_index()
    rule = ["---", *["---:"] * len(columns)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [cells.columns, rule, *cells.to_numpy()])


def geometric_mean(values):
    return np.exp(np.log(values).mean())


def with_mean(values: pd.Series, mean=geometric_mean) -> pd.Series:
    """By problem, and then over all of them."""
    named = values.rename("`{}`".format)
    return pd.concat([named, pd.Series({"**all**": mean(values)})]).rename_axis("Problem")


def saving_text(row: pd.Series, digits: int = 2) -> str:
    value, span = bounded(row.saving, row.bound, digits), interval(row.low, row.high, digits)
    return f"{value} ({span})" if span else value


def overall_savings(overall: pd.DataFrame) -> pd.DataFrame:
    """With the columns that the savings on single problems have."""
    return overall.filter(like="saving").rename(columns=lambda x: x.removeprefix("saving_"))


def concluded(table: str, suite: str, *more: str) -> str:
    """The table, and under it what ``arb bench`` says of the suite."""
    results = archived(suite)
    sentences = [*closing(analysis_of(results), results.overall()), *more]
    return f"{table}\n\n{textwrap.fill(' '.join(sentences), 140, break_on_hyphens=False)}"


def leaderboard(
    suite: str, more: dict[str, pd.Series], goal: str | None = None, reference: str | None = None
) -> str:
    rows = (
        archived(suite, goal).overall(reference=reference).set_index("policy").rename_axis("Policy")
    )
    return markdown(
        {
            "Rank": rows["rank"].astype(str),
            "Score (95% interval)": rows.apply(
                lambda row: f"{number(row.score)} ({interval(row.low, row.high)})", axis=1
            ),
            "Saving": overall_savings(rows).apply(saving_text, axis=1),
        }
        | {name: values.reindex(rows.index) for name, values in more.items()}
    )


def mean_auc(suite: str = "pools") -> pd.DataFrame:
    """By table and policy, over the checkpoints that the score counts."""
    return archived(suite).curves.query("budget >= 100").pivot_table("auc", "problem", "policy")


def pools() -> str:
    table = leaderboard("pools", {"Mean AUC": mean_auc().mean().map("{:.3f}".format)})
    return concluded(table, "pools")


def standard() -> str:
    parts = parts_of_the_saving()
    jumps, others = parts.loc["`piecewise`"], parts.iloc[-1]
    caveat = (
        f"That includes a better estimator, and a saving of {jumps['at 10^6 alone']:.0f} on "
        "`piecewise`. Without that problem, and over all those checkpoints, "
        f"[the choice of labels alone saves {number(others['From the sampling'])}]"
        "(docs/measurements.md#regret-at-a-budget)."
    )
    rounds = archived("standard").runs.groupby("policy")["rounds"].median()
    table = leaderboard("standard", {"Rounds": rounds.map("{:,.0f}".format)})
    return concluded(table, "standard", caveat)


def pools_by_table(suite: str = "pools") -> str:
    results = archived(suite)
    overall = overall_savings(results.overall().set_index("policy")).reset_index()
    savings = pd.concat([results.efficiency(), overall.assign(problem="**all**")])
    savings = savings.set_index(["policy", "problem"]).rename_axis(["policy", "Table"])
    auc = mean_auc(suite)
    auc.loc["**all**"] = auc.mean()
    auc = auc.rename_axis("Table").map("{:.3f}".format)
    return markdown(
        {
            "pool-rank's saving (95% interval)": savings.loc["pool-rank"].apply(
                saving_text, axis=1, digits=3
            ),
            "pool-uncertainty's": savings.loc["pool-uncertainty", "saving"].map("{:.2f}".format),
            "pool-top's": savings.loc["pool-top", "saving"].map("{:.2f}".format),
            "Mean AUC, pool-rank": auc["pool-rank"],
            "Mean AUC, pool-random": auc["pool-random"],
        }
    )


def text_by_set() -> str:
    return pools_by_table("text")


def regret_over(policy: str, reference: str) -> pd.DataFrame:
    """The ratio of mean regrets on `standard`, by problem and scored checkpoint."""
    curves = archived("standard").curves.query("budget >= 1000")
    means = curves.groupby(["policy", "problem", "budget"])["regret"].mean().clip(FLOOR)
    return (means[policy] / means[reference]).unstack()


def gaussian_process() -> str:
    ratios = regret_over("gp", "adaptive-rank")
    columns = {f"at 10^{power}": ratios[10**power] for power in (3, 4, 5, 6)}
    columns["gp over adaptive-rank"] = geometric_mean(ratios.T)
    columns["gp over gp-uniform"] = geometric_mean(regret_over("gp", "gp-uniform").T)
    return markdown({name: with_mean(x).map("{:.2f}".format) for name, x in columns.items()})


def certified_at_a_budget() -> str:
    ratios = regret_over("certified-rank", "passive-kernel")
    curves = archived("standard").curves.query("policy == 'certified-rank'")
    medians = curves.groupby(["budget", "problem"])[["regret", "diag.regret_bound"]].median()
    columns = {
        "Regret over passive-kernel's": geometric_mean(ratios.T),
        "Bound at 10^4": medians["diag.regret_bound"][10**4],
        "Bound at 10^6": medians["diag.regret_bound"][10**6],
        "Regret at 10^6": medians["regret"][10**6],
    }
    row = pd.Index(["certified-rank"], name="Policy")
    means = {name: number(geometric_mean(values)) for name, values in columns.items()}
    return markdown({name: pd.Series(mean, row) for name, mean in means.items()})


@cache
def parts_of_the_saving() -> pd.DataFrame:
    results = archived("standard")
    budgets = [n for n in results.curves["budget"].unique() if n >= 1000]

    @cache
    def savings(reference: str, budget: int) -> pd.Series:
        frame = results.efficiency(reference, budget=budget)
        return frame.set_index(["policy", "problem"])["saving"]

    def saving(policy: str, reference: str, at: list[int] = budgets) -> pd.Series:
        return geometric_mean(pd.DataFrame([savings(reference, n)[policy] for n in at]))

    columns = {
        "adaptive-rank over passive-kernel": saving("adaptive-rank", "passive-kernel"),
        "at 10^6 alone": saving("adaptive-rank", "passive-kernel", budgets[-1:]),
        "From the estimator": saving("passive-multiscale", "passive-kernel"),
        "From the sampling": saving("adaptive-rank", "passive-multiscale"),
    }
    rows = pd.DataFrame({name: with_mean(x.sort_index()) for name, x in columns.items()})
    rows.loc["all but `piecewise`"] = geometric_mean(rows.drop(["**all**", "`piecewise`"]))
    return rows


def standard_savings() -> str:
    return markdown({name: x.map(number) for name, x in parts_of_the_saving().items()})


def labels_at_the_stop() -> str:
    board = archived("confidence").leaderboard().query("problem not in @HARD")
    labels = board.pivot(index="problem", columns="policy", values="labels")
    own = labels["certified-rank"]
    columns = {
        "certified-rank's labels": own,
        "Saving over smooth-rank": labels["smooth-rank"] / own,
        "Over continuous-smooth-rank": labels["continuous-smooth-rank"] / own,
    }
    cells = {name: with_mean(x).map("{:,.0f}".format) for name, x in columns.items()}
    by_choice = with_mean(labels["certified-uniform"] / own).map("{:.2f}".format)
    return markdown(cells | {"Over certified-uniform": by_choice})


def audit() -> str:
    results = archived("confidence")
    runs, epsilon = results.runs.rename(columns={"policy": "Policy"}), results.settings["epsilon"]
    stopped = runs.query("status == 'stopped'")
    medians = stopped.pivot_table("labels", "Policy", "problem", "median")
    columns = {
        "Runs": runs.groupby("Policy").size(),
        "Stopped": stopped.groupby("Policy").size(),
        "Missed": (stopped["regret"] > epsilon).groupby(stopped["Policy"]).sum(),
    }
    return markdown(
        {name: counts.map("{:,}".format) for name, counts in columns.items()}
        | {"Largest regret at a stop": stopped.groupby("Policy")["regret"].max().map(number)}
        | {f"Median labels on `{name}`": medians[name].map("{:,.0f}".format) for name in HARD}
    )


def rough() -> str:
    board = archived("rough").leaderboard().rename(columns={"problem": "Problem"})

    def cell(row: pd.Series) -> str:
        labels = "over the cap" if 2 * row.censored >= row.n else f"{row.labels:,.0f}"
        return labels + (f" (**{row.over_epsilon} missed**)" if row.over_epsilon else "")

    cells = board.assign(text=board.apply(cell, axis=1))
    cells = cells.pivot(index="Problem", columns="policy", values="text")
    cells = cells.loc[board["Problem"].unique()].rename("`{}`".format)
    return markdown({name: cells[name] for name in archived("rough").runs["policy"].unique()})


def free_threshold() -> str:
    return leaderboard("graded", {}, reference="passive-tails")


def multipartite() -> str:
    return leaderboard("graded", {}, "multipartite", reference="passive-tails")


def graded_savings() -> str:
    columns = {}
    for goal in ("free-threshold", "multipartite"):
        for heading, reference in {
            goal: "passive-tails",
            f"{goal}, by choice": "graded-uniform",
        }.items():
            results = archived("graded", goal)
            rows = results.efficiency(reference).query("policy == 'graded-rank'")
            rows = rows.set_index("problem").rename("`{}`".format)
            overall = results.overall(reference=reference).set_index("policy")
            columns[heading] = rows.apply(saving_text, axis=1)
            columns[heading]["**all**"] = saving_text(overall_savings(overall).loc["graded-rank"])
    order = columns["free-threshold"].index.rename("Problem")
    return markdown({heading: cells.reindex(order) for heading, cells in columns.items()})


def screening() -> str:
    results = archived("screening")
    runs, overall = results.runs, results.overall().set_index("policy").rename_axis("Policy")
    runs = runs.assign(share=runs["labels"] / runs["complexity"])
    runs["missed"] = runs["recall"] < results.settings["recall"]
    is_hidden = runs["problem"] == "hidden-positives"
    real, hidden = runs[~is_hidden], runs[is_hidden]

    def misses(own: pd.DataFrame) -> pd.Series:
        return own.groupby("policy")["missed"].agg(lambda x: f"{x.sum()} of {len(x)}")

    shares = geometric_mean(real.pivot_table("share", "problem", "policy"))
    columns = {
        "Share read, real pools": shares.map("{:.0%}".format),
        "Misses there": misses(real),
        "Misses with hidden positives": misses(hidden),
        "Lowest recall": runs.groupby("policy")["recall"].min().map("{:.1%}".format),
    }
    table = markdown({name: x.reindex(overall.index) for name, x in columns.items()})
    return concluded(table, "screening")


def screening_by_pool() -> str:
    runs = archived("screening").runs.rename(columns={"problem": "Pool"})
    shares = (runs["labels"] / runs["complexity"]).groupby([runs["Pool"], runs["policy"]]).mean()
    recalls = runs.groupby(["Pool", "policy"])["recall"].mean()
    cells = (shares.map("{:.0%}".format) + recalls.map(" ({:.3f})".format)).unstack()
    return markdown({name: cells[name] for name in runs["policy"].unique()})


def draw_picture() -> None:
    choices = figures.Choices(
        problem=["field:dim=2", "plateau", "random-walk"],
        policy=["smooth-rank", "adaptive-rank", "gp", "active-rank", "passive-kernel"],
    )
    frame = frame_from("10x3.4", "100,1e6", None)
    figure = figures.figure(archived("standard"), "curves", choices, frame)
    figure.savefig(DOCS / "standard.png", dpi=110)


def main(only_check: bool) -> None:
    for page in [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]:
        old = page.read_text("utf-8")
        new = BLOCK.sub(lambda at: f"{at[1]}\n{globals()[at[2]]()}\n\n{at[3]}", old)
        if new != old and only_check:
            sys.exit(f"a table in {page.name} is not what the archive gives; run make tables")
        if new != old:
            page.write_text(new, "utf-8")
    if not only_check:
        draw_picture()


if __name__ == "__main__":
    main(only_check="--check" in sys.argv)
