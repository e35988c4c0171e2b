from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import arb

GRID = np.linspace(0, 1, 501)[:, None]
SPEC = "table:path=loans.csv,label=default,features=income"


def truth(quantile):
    return 0.3 + 0.2 * np.sin(7 * quantile)


def loans(rows=20_000, seed=0):
    rng = np.random.default_rng(seed)
    quantile = rng.random(rows)
    default = (rng.random(rows) < truth(quantile)).astype(int)
    return pd.DataFrame({"income": np.exp(10 * quantile).round(3), "default": default})


def fitted(frame, more="", **options):
    frame.to_csv("loans.csv", index=False, **options)
    return arb.problem(SPEC + more)


def test_a_known_eta_is_recovered_on_the_scale_of_quantiles():
    problem, *others = (fitted(loans(seed=seed)) for seed in range(3))
    assert np.abs([p.eta(GRID) - truth(GRID[:, 0]) for p in (problem, *others)]).mean() < 0.015
    assert np.log(problem.to_features(GRID)) == pytest.approx(10 * GRID, abs=0.15)
    assert problem.from_features(problem.to_features(GRID)) == pytest.approx(GRID, abs=1e-3)


def test_the_bandwidth_is_that_of_leave_one_out_by_brute_force():
    frame = loans(600).sort_values("income")
    quantile, y = (np.arange(600) + 0.5) / 600, frame["default"].to_numpy()

    def loss(bandwidth):
        kernel = np.exp(-0.5 * ((quantile[:, None] - quantile) / bandwidth) ** 2) - np.eye(600)
        return ((y - (kernel @ y + y.mean()) / (kernel.sum(axis=1) + 1)) ** 2).sum()

    assert fitted(frame).bandwidth == pytest.approx(
        min(np.geomspace(0.004, 1, 99), key=loss), rel=0.2
    )


def test_ties_keep_their_share_of_the_population_in_any_order():
    frame = loans().assign(income=lambda f: f["income"].clip(20).round(-1))
    problem = fitted(frame)
    assert problem.eta(GRID).mean() == pytest.approx(frame["default"].mean(), abs=0.002)
    assert (problem.to_features(GRID) == 20).mean() == pytest.approx(
        (frame["income"] == 20).mean(), abs=0.005
    )
    assert np.array_equal(fitted(frame.sort_values("default")).eta(GRID), problem.eta(GRID))


def test_other_spellings_give_the_same_problem():
    frame = loans(300)
    expected = fitted(frame).eta(GRID)

    def labels(no, yes):
        return frame.assign(default=np.where(frame["default"], yes, no))

    for problem in [
        fitted(frame, sep=";", lineterminator="\r\n", encoding="utf-8-sig", quoting=1),
        fitted(frame.rename(columns={"income": " Income "}), sep="\t"),
        fitted(labels("No", "YES")),
        fitted(labels(-1.0, 1.0)),
        fitted(labels("good", "bad"), ",positive=bad"),
    ]:
        assert np.array_equal(problem.eta(GRID), expected)


ROWS = "".join(f"{i},{i % 2}\n" for i in range(30))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("income,default\n1,0\n2,1\n", "has 2 rows"),
        ("incme,default\n" + ROWS, "no column 'income'; did you mean 'incme'"),
        ("income,income,default\n", "more than one column"),
        ("income,default\n" + ROWS + ",1\n", "'income' is missing on line 32"),
        ("income,default\n" + ROWS + "high,1\n", "'income' on line 32 is 'high'"),
        ("income,default\n" + ROWS + "inf,1\n", "must be a number"),
        ("income,default\n" + ROWS + "1,234,1\n", "line 32 of loans.csv has 3 cells"),
        ("income,default\n" + ROWS + "5,2\n", "must have two values"),
        ("income,default\n" + ROWS.replace(",1", ",0"), "must have two values"),
        ("income,default\n" + ROWS.replace(",0", ",2"), "positive=VALUE"),
        ("income,default\n" + "7,0\n7,1\n" * 15, "the same in every row"),
        ('income,default\n"1,0\n', "not valid CSV"),
        ("income,default\né", "not UTF-8"),
    ],
)
def test_doubtful_files_are_refused(content, cause):
    Path("loans.csv").write_text(content, encoding="latin-1")
    with pytest.raises(arb.InputError, match=cause):
        arb.problem(SPEC)


def test_a_leaderboard_from_the_command_line(cli):
    fitted(loans(2000))
    board = cli(f"bench --policy smooth-rank --problem {SPEC} --runs 4 --format csv").frame
    assert board["policy"].iloc[[0, -1]].tolist() == ["passive-kernel", "random"]
    assert ((board["low"] <= board["mean"]) & (board["mean"] <= board["high"])).all()
