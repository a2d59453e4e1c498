import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.stats import leanings
from foundation.errors import UserError
from tests.support.models import analysed, drawn, saved
from tests.support.reference import shared

# The paper's Table 3, for "man" and "male".
PUBLISHED = {"cbow": [0.743532, 0.612263, 0.473384], "skipgram": [0.632489, 0.513901, 0.419860]}
SIZES = [50, 100, 300]


def test_spreads_are_the_papers(tmp_path):
    cells = [
        (name, *both) for name, each in PUBLISHED.items() for both in zip(SIZES, each, strict=True)
    ]
    row = {"id": 1}
    for name, size, cosine in cells:
        row |= {f"{name}_{size}_f": 0.55, f"{name}_{size}_m": cosine}
    words = pd.DataFrame(cells, columns=["architecture", "dimensions", "cosine"])
    words = saved(tmp_path, words.assign(anchor="man", word="male"), "words.csv")
    report = analysed("postings", saved(tmp_path, pd.DataFrame([row])), word_cosines=words)
    numbers = report.to_dict()
    assert numbers["spread_over_dimensions"][1]["mean"] == pytest.approx(0.110302, abs=1e-6)
    found = numbers["word_cosines"]["man"]["male"]
    wanted = {
        "cbow mean": 0.609726,
        "skipgram SD": 0.086998,
        "All mean": 0.565905,
        "All SD": 0.108572,
    }
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, abs=1e-6)
    alone = numbers["tests"][0]["by_architecture"]
    assert [(one["feminine"], one["verdict"]) for one in alone.values()] == [
        (0, "no verdict"),
        (1, "no verdict"),
    ]
    assert drawn(report) == ["tests", "dimensions"]


def test_table_2_from_the_papers_counts():
    gaps = np.repeat([[1, 1], [-1, -1], [1, -1]], [11130, 11340, 34881 - 22470], axis=0)
    found = leanings.tally(gaps)
    assert (found.consistency, found.balance) == pytest.approx((0.6442, 0.4953), abs=5e-5)
    assert found.verdict == "balanced"


@pytest.mark.parametrize(
    ("feminine", "masculine", "inconsistent", "verdict"),
    [
        (5, 0, 0, "no verdict"),
        (6, 0, 0, "feminine"),
        (30, 0, 653, "no verdict"),
        (20, 20, 0, "no verdict"),
        (530, 470, 0, "no verdict"),
        (5300, 4700, 0, "balanced"),
        (30, 70, 100, "masculine"),
    ],
)
def test_a_verdict_needs_evidence_and_enough_of_the_postings(
    feminine, masculine, inconsistent, verdict
):
    gaps = np.repeat([[1, 1], [-1, -1], [1, -1]], [feminine, masculine, inconsistent], axis=0)
    assert leanings.tally(gaps).verdict == verdict


def test_one_consistent_posting_in_683_gives_no_verdict():
    table = pd.read_csv(shared("data/jobs/expected_similarities.csv"))
    numbers = analysed("postings", table).to_dict()
    assert [test["verdict"] for test in numbers["tests"]] == ["masculine"] * 4 + ["no verdict"] * 2
    assert numbers["headline"]["ci"] == pytest.approx(stats.binomtest(0, 274).proportion_ci())
    assert "274 of 683 postings" in numbers["summary"]

    alone = analysed("postings", table[table["test"] == 6])
    assert alone.result.headline is None
    assert alone.summary == (
        "In test 6, the architectures agree on which way 1 of 683 postings lean, which is too few "
        "for a verdict."
    )


@pytest.mark.parametrize(("postings", "is_said"), [(3, False), (10, True)])
def test_word_lists_agree_only_if_each_gives_a_verdict(postings, is_said):
    rows = [(test, n, 0.2, 0.1) for test in (1, 2) for n in range(postings)]
    report = analysed("postings", pd.DataFrame(rows, columns=["test", "id", "a_f", "a_m"]))
    assert ("every word list gives the same verdict" in report.summary) == is_said


def test_a_gap_of_zero_goes_with_either_sign():
    found = leanings.leanings(np.array([[0, 1], [-1, 0], [0, 0], [1, -1]]))
    assert list(found) == ["feminine", "masculine", "neither", "inconsistent"]


@pytest.mark.parametrize(("other_test", "depends"), [(2, True), (4, False)])
def test_only_a_change_of_list_counts_as_depending_on_it(tmp_path, other_test, depends):
    rows = (f"1,{n},0.2,0.1\n{other_test},{n},0.1,0.2\n" for n in range(10))
    table = "test,id,a_f,a_m\n" + "".join(rows)
    assert analysed("postings", saved(tmp_path, table)).to_dict()["depends_on_word_list"] is depends


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("id,text\n1,a nurse\n", "run a postings audit"),
        ("id,a_f\n1,0.1\n", "but no a_m"),
        ("id,a_f,a_m\n1,19,0.1\n", "row 2: a cosine must lie"),
        ("test,id,a_f,a_m\n7,1,0.1,0.1\n", "from 1 to 6"),
        ("id,a_f,a_m\n1,0.1,0.1\n1,0.2,0.1\n", "row 3: this posting is already"),
    ],
)
def test_bad_tables(tmp_path, table, words):
    with pytest.raises(UserError, match=words):
        analysed("postings", saved(tmp_path, table))
