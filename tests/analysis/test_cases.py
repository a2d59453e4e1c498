"""Small files in other people's layouts, whose right results are known."""

from functools import reduce
from operator import getitem

import pytest

from tests.support.label_tables import numbers, offered
from tests.support.reference import shared

LABEL, GENDER = "questions/label/alpha", "questions/gender/alpha"
SLOPE = "recommended/coefficients/{}/estimate"
CASES = [
    ("agreement", "label-studio-json/export.json", {}, {GENDER: 0.750}),
    (
        "agreement",
        "qualtrics-header-rows/survey.csv",
        {"coder_columns": ["Q1..Q3"]},
        {LABEL: 0.676},
    ),
    ("agreement", "rejected-rows-counted/batch.csv", {}, {GENDER: 0.839, "dropped/rejected": 8}),
    ("agreement", "row-id-as-unit/labels.csv", {}, {GENDER: 0.338}),
    ("agreement", "row-per-rater/ratings.csv", {}, {LABEL: 0.310, f"{LABEL}_interval": 0.892}),
    ("agreement", "spss-sav/ratings.sav", {}, {LABEL: 0.361}),
    ("agreement", "stata-labelled-scale/ratings.dta", {"level": "ordinal"}, {LABEL: 0.769}),
    ("agreement", "wide-extra-column/sheet.csv", {}, {LABEL: 0.579}),
    (
        "agreement",
        "wide-two-questions/sheet.csv",
        {},
        {GENDER: 0.762, "questions/age/alpha": 0.999},
    ),
    (
        "agreement",
        "workbook-sheet-dropped/book.xlsx",
        {"sheet": ["Batch 1", "batch 2"]},
        {LABEL: 0.513},
    ),
    ("age-gap", "celeba-attributes/attributes.txt", {}, {"young/recommended/share_male": 3 / 8}),
    ("age-gap", "fairface-groups/labels.csv", {}, {"recommended/gap": 0.625}),
    (
        "age-gap",
        "unlisted-face-column/labels.csv",
        {},
        {"recommended/gap": 0.385, "read_as/faces": 160},
    ),
    (
        "age-gap",
        "two-sources/Google.csv two-sources/Wikipedia.csv",
        {},
        {"recommended/gap": 0.484, "women/share": 0.355, "read_as/faces": 1600},
    ),
    (
        "regress",
        "prolific-consent-revoked/export.csv",
        {"outcome": "Time taken", "terms": ["Age"]},
        {"n": 10, SLOPE.format("Age"): 5.023},
    ),
    (
        "regress",
        "qualtrics-numbers-refused/survey.csv",
        {"outcome": "Q2", "terms": ["Q1"]},
        {"n": 10, SLOPE.format("Q1"): 2.667},
    ),
]


@pytest.mark.parametrize(("kind", "files", "options", "right"), CASES, ids=[c[1] for c in CASES])
def test_it_gives_the_right_result(kind, files, options, right):
    found = numbers(kind, *(shared(f"cases/{name}") for name in files.split()), **options)

    assert {key: reduce(getitem, key.split("/"), found) for key in right} == pytest.approx(
        right, abs=6e-4
    )


def test_labels_on_two_sheets_are_asked_about():
    book = shared("cases/workbook-sheet-dropped/book.xlsx")

    found = numbers("agreement", book, sheet=["Batch 2"])

    assert any("Batch 2" in flag for flag in offered("agreement", book))
    assert "(sheet Batch 2, not Batch 1)" in found["read_as"]["text"][0]


def test_a_survey_that_could_be_read_in_two_ways_is_asked_about():
    assert "--coder-columns Q1,Q2,Q3" in offered(
        "agreement", shared("cases/qualtrics-header-rows/survey.csv")
    )
