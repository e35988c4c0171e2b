"""RIS and MEDLINE, in the tags and layouts of each database. The references are made up."""

import gzip
from pathlib import Path

import pytest

import arb

ROW = {
    "title": "Moss on green roofs",
    "abstract": "Moss holds water. Roofs stay cool.",
    "authors": "Ash, A.; Émery, B.",
    "year": 2021,
    "doi": "10.1000/moss.7",
}
SCOPUS = """TY  - JOUR
AU  - Ash, A.
AU  - Émery, B.
TI  - Moss on green roofs
PY  - 2021
T2  - Roofs
DO  - 10.1000/moss.7
AB  - Moss holds water. Roofs stay cool.
N1  - Export Date: 05 August 2024; Cited By: 2
ER  -
"""
EMBASE = """TY  - JOUR
M3  - Article
Y1  - 2021
DB  - Embase
DB  - Medline
U3  - 2024-05-28
L2  - http://dx.doi.org/10.1000/moss.7
A1  - Ash, A.
A1  - Émery, B.
T1  - Moss on green roofs
N2  - Moss holds water. Roofs stay cool.
ER  - \n"""
MEDLINE = """
PMID- 101
OWN - NLM
DP  - 2021 Feb 3
TI  - Moss on green
      roofs
LID - S0001 [pii]
LID - 10.1000/moss.7 [doi]
AB  - Moss holds water.
      Roofs stay cool.
FAU - Ash, A.
AU  - Ash A
FAU - Émery, B.
AU  - Émery B
MH  - Bryophyta
"""
EXPORTS = {
    "Scopus": SCOPUS,
    "Embase": EMBASE,
    "Ovid": "1. \n" + EMBASE.replace("2021", "2021//") + "\nLink to the full text: https://x.org\n",
    "Cochrane": 'Record #1 of 2\nContent: text/plain; charset="UTF-8"\n\n'
    + EMBASE.replace(" - ", " -  "),
    "Web of Science": SCOPUS.replace("water. ", "water.\n   ")
    .replace("PY", "DA  - SEP 22\nWE  - An index\nPY")
    .replace("; Cited By", "\nTotal Times Cited"),
    "Zotero": SCOPUS.replace("PY  - 2021", "Y2  - 2024/01/02/\nDA  - 2021/02/03/").replace(
        "DO  - ", "DO  - https://doi.org/"
    ),
    "an abstract in parts": SCOPUS.replace("water. ", "water.\nAB  - "),
    "single spaces": SCOPUS.replace("  -", " -"),
    "a word processor": SCOPUS.replace("TI  - ", "TI\xa0\xa0\N{EN DASH}\xa0"),
    "PubMed": MEDLINE,
}


@pytest.mark.parametrize("source", EXPORTS)
def test_each_database_gives_the_same_rows(read, source):
    twice = EXPORTS[source] + "\n" + EXPORTS[source]
    for content in (
        twice,
        twice.replace("\n", "\r\n").encode("utf-8-sig"),
        gzip.compress(twice.strip().encode("cp1252")),
    ):
        assert read(content).to_dict("records") == [ROW, ROW]


def test_a_row_has_its_records_line_and_gaps_for_what_that_lacks(read, cells_of):
    found = read(SCOPUS + "\nTY  - BOOK\nPY  - in press\nER  - \n")
    assert found.index.tolist() == [1, 12] and cells_of(found.loc[12]) == [None] * 5
    assert found["title"].dtype == "string"


def noted(note):
    return SCOPUS.replace("ER  -", f"N1  - {note}\nER  -")


def test_asreviews_notes_are_the_column_included(read, cells_of):
    notes = [
        "ASReview_relevant",
        "<p>ASReview_irrelevant</p>",
        '<div data-schema-version="8">\n<p>ASReview_relevant</p>\n</div>',
        "ASReview_not_seen",
    ]
    content = "".join(map(noted, notes)) + SCOPUS.replace("Moss on", "ASReview_relevant")
    assert cells_of(read(content)["included"]) == [1, 0, 1, None, None]
    assert read(content, label="included")["included"].tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SCOPUS + SCOPUS.replace("ER  -\n", "") + SCOPUS, "at line 11 does not end"),
        (SCOPUS + SCOPUS[:60], "at line 11 does not end"),
        (SCOPUS + SCOPUS.replace("TY  - JOUR\n", "\n") + SCOPUS, "at line 12 does not start"),
        (SCOPUS.replace("TY  - JOUR\n", "") + SCOPUS, "at line 1 does not start"),
        (SCOPUS + SCOPUS.lower(), "at line 11 does not start"),
        (SCOPUS + "ER  - \n", "at line 11 does not start"),
        (SCOPUS + MEDLINE, "at line 12 does not start"),
        (
            SCOPUS + noted("ASReview_relevant\nN1  - ASReview_irrelevant"),
            "at line 11 is noted both",
        ),
        (MEDLINE + MEDLINE.replace("PMID- 101\n", ""), "at line 17 lacks its line 'PMID-'"),
        (MEDLINE + MEDLINE.replace("\nPMID- 101\n", ""), "at line 18 lacks its line 'PMID-'"),
        (MEDLINE + "Bryo", "line 16 neither starts with a tag"),
        ("FN Clarivate Analytics Web of Science\nVR 1.0\nPT J\n", "plain text.*as RIS"),
        ("@article{ash21,\n  title = {Moss},\n}\n", "BibTeX.*as RIS"),
    ],
    ids=range(13),
)
def test_a_broken_record_is_refused_by_its_line(read, content, cause):
    with pytest.raises(arb.InputError, match=cause):
        read(content)


def test_a_table_may_hold_a_record_in_a_cell(read):
    assert read(f'n,record\n1,"\n{SCOPUS}"\n2,none\n')["n"].tolist() == [1, 2]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ("", ["title", "abstract"]),
        (",ignore=abstract", ["title"]),
        (",features=title+year", ["title", "year"]),
    ],
)
def test_a_pool_has_title_and_abstract_unless_told(options, columns):
    records = (
        noted(["ASReview_relevant", "ASReview_irrelevant"][i % 2]).replace(
            "green", f"w{i % 7} w{i}"
        )
        for i in range(60)
    )
    Path("found.ris").write_text("".join(records), encoding="utf-8")
    assert (
        arb.problem(f"pool:path=found.ris,label=included{options}").rows.columns.tolist() == columns
    )
