import numpy as np
import pandas as pd
import pytest

from analysis.stats import leanings
from foundation.errors import UserError
from tests.support.models import analysed, drawn, saved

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
    assert [one["verdict"] for one in alone.values()] == ["masculine", "feminine"]
    assert drawn(report) == ["tests", "dimensions"]


def test_table_2_from_the_papers_counts():
    gaps = np.repeat([[1, 1], [-1, -1], [1, -1]], [11130, 11340, 34881 - 22470], axis=0)
    found = leanings.tally(gaps)
    assert (found.consistency, found.balance) == pytest.approx((0.6442, 0.4953), abs=5e-5)
    assert found.verdict == "balanced"


def test_a_gap_of_zero_goes_with_either_sign():
    found = leanings.leanings(np.array([[0, 1], [-1, 0], [0, 0], [1, -1]]))
    assert list(found) == ["feminine", "masculine", "neither", "inconsistent"]


@pytest.mark.parametrize(("other_test", "depends"), [(2, True), (4, False)])
def test_only_a_change_of_list_counts_as_depending_on_it(tmp_path, other_test, depends):
    table = f"test,id,a_f,a_m\n1,x,0.2,0.1\n{other_test},x,0.1,0.2\n"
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
