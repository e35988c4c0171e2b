"""The tables of the suite `pools`. ``data/README.md`` gives the same credits and changes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Name = Literal[
    "bank-marketing",
    "credit-default",
    "htru2",
    "online-shoppers",
    "polish-bankruptcy",
    "spambase",
    "thyroid",
    "wilt",
]

_LICENCE = "CC BY 4.0, https://creativecommons.org/licenses/by/4.0/"


@dataclass(frozen=True, kw_only=True)
class Shipped:
    name: Name
    question: str
    label: str
    positive: str | None = None
    categories: tuple[str, ...] = ()  # the columns whose numbers are codes
    authors: str
    doi: str
    changes: str

    @property
    def path(self) -> Path:
        return Path(__file__).with_name("data") / f"{self.name}.csv.gz"

    def details(self) -> dict[str, str]:
        return {
            "positive means": self.question,
            "credit": f"{self.authors}, UCI Machine Learning Repository, doi:{self.doi}",
            "licence": _LICENCE,
            "changes": self.changes,
        }


_TABLES = [
    Shipped(
        name="bank-marketing",
        question="a client who was telephoned takes a term deposit",
        label="y",
        authors="Moro, Rita and Cortez (2014)",
        doi="10.24432/C5K306",
        changes="duration is removed, since it gives the label away; in pdays, -1 is made a gap",
    ),
    Shipped(
        name="credit-default",
        question="a holder of a credit card defaults next month",
        label="default_payment_next_month",
        categories=("SEX", "EDUCATION", "MARRIAGE"),
        authors="Yeh (2009)",
        doi="10.24432/C55S3H",
        changes="ID is removed; SEX, EDUCATION and MARRIAGE are read as categories",
    ),
    Shipped(
        name="htru2",
        question="a radio signal comes from a pulsar",
        label="pulsar",
        authors="Lyon (2015)",
        doi="10.24432/C5DK6R",
        changes="the columns are renamed",
    ),
    Shipped(
        name="online-shoppers",
        question="a visit to a shop's site ends in a purchase",
        label="Revenue",
        categories=("OperatingSystems", "Browser", "Region", "TrafficType"),
        authors="Sakar and Kastro (2018)",
        doi="10.24432/C5F88Q",
        changes="PageValues is removed, since it is likely to give the label away; "
        "OperatingSystems, Browser, Region and TrafficType are read as categories",
    ),
    Shipped(
        name="polish-bankruptcy",
        question="a company goes bankrupt",
        label="bankrupt",
        authors="Tomczak (2016)",
        doi="10.24432/C5F600",
        changes="only the fifth year is kept; "
        "Attr21 and Attr27 are removed, since their gaps give the label away",
    ),
    Shipped(
        name="spambase",
        question="an email is spam",
        label="spam",
        authors="Hopkins, Reeber, Forman and Suermondt (1999)",
        doi="10.24432/C53G6X",
        changes="a header is added",
    ),
    Shipped(
        name="thyroid",
        question="a patient's thyroid tests are discordant",
        label="class",
        positive="discordant",
        authors="Quinlan (1986)",
        doi="10.24432/C5D010",
        changes="the two files of the task dis are joined; "
        "the record numbers and the two TBG columns are removed",
    ),
    Shipped(
        name="wilt",
        question="a patch of a satellite image shows diseased trees",
        label="class",
        positive="w",
        authors="Johnson (2013)",
        doi="10.24432/C5KS4M",
        changes="the two files are joined",
    ),
]
SHIPPED = {table.name: table for table in _TABLES}
