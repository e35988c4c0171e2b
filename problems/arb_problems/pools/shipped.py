"""The tables of the suites `pools` and `text`. ``data/README.md`` has the same credits."""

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
    "banking-fraud",
    "clinc-out-of-scope",
    "goemotions-anger",
    "sentiment-sentences",
]

_UCI = "UCI Machine Learning Repository, doi:"
_SHUFFLED = "whitespace is collapsed, and the rows are shuffled"


@dataclass(frozen=True, kw_only=True)
class Shipped:
    name: Name
    question: str
    label: str
    positive: str | None = None
    categories: tuple[str, ...] = ()  # the columns whose numbers are codes
    authors: str
    source: str
    licence: str = "4.0"  # the version of CC BY
    changes: str

    @property
    def path(self) -> Path:
        return Path(__file__).with_name("data") / f"{self.name}.csv.gz"

    def details(self) -> dict[str, str]:
        return {
            "positive means": self.question,
            "credit": f"{self.authors}, {self.source}",
            "licence": f"CC BY {self.licence}, https://creativecommons.org/licenses/by/{self.licence}/",
            "changes": self.changes,
        }


_TABLES = [
    Shipped(
        name="bank-marketing",
        question="a client who was telephoned takes a term deposit",
        label="y",
        authors="Moro, Rita and Cortez (2014)",
        source=_UCI + "10.24432/C5K306",
        changes="duration is removed, since it gives the label away; in pdays, -1 is made a gap",
    ),
    Shipped(
        name="credit-default",
        question="a holder of a credit card defaults next month",
        label="default_payment_next_month",
        categories=("SEX", "EDUCATION", "MARRIAGE"),
        authors="Yeh (2009)",
        source=_UCI + "10.24432/C55S3H",
        changes="ID is removed; SEX, EDUCATION and MARRIAGE are read as categories",
    ),
    Shipped(
        name="htru2",
        question="a radio signal comes from a pulsar",
        label="pulsar",
        authors="Lyon (2015)",
        source=_UCI + "10.24432/C5DK6R",
        changes="the columns are renamed",
    ),
    Shipped(
        name="online-shoppers",
        question="a visit to a shop's site ends in a purchase",
        label="Revenue",
        categories=("OperatingSystems", "Browser", "Region", "TrafficType"),
        authors="Sakar and Kastro (2018)",
        source=_UCI + "10.24432/C5F88Q",
        changes="PageValues is removed, since it is likely to give the label away; "
        "OperatingSystems, Browser, Region and TrafficType are read as categories",
    ),
    Shipped(
        name="polish-bankruptcy",
        question="a company goes bankrupt",
        label="bankrupt",
        authors="Tomczak (2016)",
        source=_UCI + "10.24432/C5F600",
        changes="only the fifth year is kept; "
        "Attr21 and Attr27 are removed, since their gaps give the label away",
    ),
    Shipped(
        name="spambase",
        question="an email is spam",
        label="spam",
        authors="Hopkins, Reeber, Forman and Suermondt (1999)",
        source=_UCI + "10.24432/C53G6X",
        changes="a header is added",
    ),
    Shipped(
        name="thyroid",
        question="a patient's thyroid tests are discordant",
        label="class",
        positive="discordant",
        authors="Quinlan (1986)",
        source=_UCI + "10.24432/C5D010",
        changes="the two files of the task dis are joined; "
        "the record numbers and the two TBG columns are removed",
    ),
    Shipped(
        name="wilt",
        question="a patch of a satellite image shows diseased trees",
        label="class",
        positive="w",
        authors="Johnson (2013)",
        source=_UCI + "10.24432/C5KS4M",
        changes="the two files are joined",
    ),
    Shipped(
        name="banking-fraud",
        question="a query to a bank is about a lost, stolen or misused card, phone or payment",
        label="label",
        authors="BANKING77: Casanueva, Temčinas, Gerz, Henderson and Vulić (2020)",
        source="https://github.com/PolyAI-LDN/task-specific-datasets",
        changes="10,000 of the 10,003 training queries are kept; "
        f"six of the 77 intents count as positive; {_SHUFFLED}",
    ),
    Shipped(
        name="clinc-out-of-scope",
        question="a query to an assistant fits none of its 150 intents",
        label="label",
        authors="CLINC150: Larson, Mahendran, Peper, Clarke, Lee, Hill, Kummerfeld, Leach, "
        "Laurenzano, Tang and Mars (2019), and their crowd workers",
        source="https://github.com/clinc/oos-eval",
        licence="3.0",
        changes="400 of the test set's queries that are out of scope are mixed with 7,600 of the "
        f"training queries, so the rate of 5% is a choice; {_SHUFFLED}",
    ),
    Shipped(
        name="goemotions-anger",
        question="a comment on Reddit shows anger",
        label="label",
        authors="GoEmotions: Demszky, Movshovitz-Attias, Ko, Cowen, Nemade and Ravi (2020), "
        "their raters and Reddit's users",
        source="https://github.com/google-research/google-research",
        changes="10,000 of the 10,853 comments of dev and test are kept, without their ids; "
        f"a phone number and user names are masked; {_SHUFFLED}",
    ),
    Shipped(
        name="sentiment-sentences",
        question="a sentence from a review on Amazon, IMDb or Yelp is favourable",
        label="label",
        authors="Kotzias, Denil, de Freitas and Smyth (2015)",
        source=_UCI + "10.24432/C57604",
        changes=f"the three files are joined, with a column for the site; {_SHUFFLED}",
    ),
]
SHIPPED = {table.name: table for table in _TABLES}
