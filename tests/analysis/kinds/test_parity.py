import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from facetally import analyze
from foundation.errors import UserError
from tests.support import labelling
from tests.support.occupations import WORKFORCE, analyse, drawn, rendered, save
from tests.support.reference import shared

CONFIRMED = {
    "janitor": "Janitors and building cleaners",
    "financial_analyst": "Financial and investment analysts",
    "fitness_instructor": "Exercise trainers and group fitness instructors",
}


def by_category(rows):
    return pd.DataFrame(rows).set_index("category").sort_index()


@pytest.fixture(scope="module")
def expected():
    return pd.read_csv(shared("data/dalle/expected.csv"), index_col="occupation")


@pytest.fixture(scope="module")
def dalle(tmp_path_factory):
    matches = pd.DataFrame(CONFIRMED.items(), columns=["category", "occupation"])
    return analyse(
        "parity",
        [shared("data/dalle/labels.csv")],
        bls=[shared("data/bls/cpsaat11_2022_resaved.xlsx")],
        matches=save(tmp_path_factory.mktemp("dalle"), "matches.csv", matches),
    )


def test_the_dalle_study_from_its_raw_labels(dalle, expected):
    published, ours = (by_category(dalle.to_dict()[one]) for one in ("as_published", "recommended"))
    assert published[["n", "male"]].to_dict() == expected[["n", "male"]].to_dict()
    for found, name in [
        (published["p"], "exact_p"),
        (ours["p_holm"], "holm_p"),
        (100 * ours["bls_share_women"], "bls_women_pct"),
    ]:
        assert found.to_dict() == pytest.approx(expected[name].to_dict(), rel=1e-9, abs=0)
    assert dalle.result.summary == (
        "The share of non-male people differs from the labour force's in 9 of 10 matched "
        "categories (lower in 9, higher in 0), after Holm's correction, by these coders."
    )
    assert "from one half in 10 of 10 categories (lower in 9, higher in 1)" in dalle.to_text()
    assert "As published" in dalle.to_text()
    assert dalle.result.headline is None
    findings = {one.name: (one.estimate, one.p_holm) for one in dalle.result.findings}
    assert findings["dentist"] == pytest.approx(
        (27 / 210 - 0.366, ours["p_vs_bls_holm"]["dentist"])
    )


def test_the_hardest_case_needs_736_images_where_the_authors_had_210(dalle):
    plan = dalle.to_dict()["sample_size"]
    assert plan["share"] == pytest.approx(0.579)
    assert plan["recommended"]["n"] == 736
    expected = {"n": 206, "n_in_batches": 210, "power": 0.616}
    assert plan["as_published"] == pytest.approx(expected, abs=5e-4)


def test_its_figures(dalle):
    assert drawn(dalle) == {"labour-force", "parity", "power"}
    assert rendered(dalle, "parity")["pdf"].startswith(b"%PDF")


def test_a_bls_table_alone_gives_every_sample_size_that_the_authors_list():
    theirs = pd.read_csv(shared("data/dalle/authors_sample_sizes.csv"), index_col="Occupations")
    report = analyse("parity", [shared("data/bls/cpsaat11_2022_dalle_project_edited.csv")])
    ours = report.result.tables["sample-sizes"].set_index("occupation")["n_as_published"]
    assert len(theirs) == 77
    assert ours[theirs.index].tolist() == theirs["Sample"].tolist()


def test_counts_give_what_labels_give(expected):
    ours = by_category(
        analyse("parity", [shared("data/dalle/expected.csv")]).to_dict()["recommended"]
    )
    assert ours["p_vs_bls"].tolist() == pytest.approx(expected["exact_p_vs_bls"].tolist(), abs=0)


def test_a_column_called_women_is_a_count_unless_it_holds_percentages(tmp_path):
    counts = analyse("parity", [save(tmp_path, "a.csv", "occupation,total,women\ncook,80,20\n")])
    assert counts.to_dict()["recommended"][0]["share_women"] == 0.25
    bls = analyse("parity", [save(tmp_path, "a.csv", "occupation,total,women\ncook,80,20.5\n")])
    assert bls.to_dict()["occupations"][0]["share_women"] == 0.205


def test_suggestions_count_only_once_they_are_confirmed_and_given_again(command, tmp_path):
    files = [
        shared(f"data/{one}")
        for one in ("dalle/authors_final_labels.csv", "bls/cpsaat11_2021.xlsx")
    ]
    first = analyse("parity", files)
    assert set(by_category(first.to_dict()["recommended"]).query("p_vs_bls.isna()").index) == {
        *CONFIRMED
    }
    assert {
        row.key: row.value for row in first.result.review.rows if not row.confirmed
    } == CONFIRMED

    table = first.result.tables["matches"]
    table.loc[table["occupation"] == CONFIRMED["janitor"], "confirmed"] = "yes"
    matches = save(tmp_path, "matches.csv", table)
    again = json.loads(command("analyze", "parity", *files, "--matches", matches, "--json"))
    assert again["matches"]["labour force"] == {
        "categories": 10,
        "same_name": 7,
        "confirmed": 1,
        "unmatched": 2,
        "with_suggestions": 2,
    }


def test_the_two_methods_differ_on_ties_and_unclear_faces(tmp_path):
    votes = ["male male"] * 3 + ["female female", "male female", "ambiguous ambiguous"]
    rows = [
        f"{face},cook,{coder},{vote}"
        for face, pair in enumerate(votes)
        for coder, vote in enumerate(pair.split())
    ]
    found = analyse(
        "parity", [save(tmp_path, "a.csv", "\n".join(["face,occupation,coder,gender", *rows]))]
    )
    [published], [ours] = found.to_dict()["as_published"], found.to_dict()["recommended"]
    assert (published["n"], published["male"], ours["n"], ours["men"]) == (6, 3, 4, 3)
    assert found.result.summary == (
        "Of 4 faces for cook, 25.0% are perceived as women (95% CI 0.6% to 80.6%), which does not "
        "differ significantly from one half (p = 0.625), by these coders."
    )


def photographs(women, men, size):
    """Each shows `size` faces of one gender."""
    genders = np.repeat(["female"] * women + ["male"] * men, size)
    faces = np.arange(len(genders))
    return pd.DataFrame(
        {"face": faces, "image": faces // size, "category": "cook", "gender": genders}
    )


@pytest.mark.parametrize(("women", "men"), [(0, 5), (1, 2), (2, 14), (10, 20)])
def test_faces_that_are_alike_within_photographs_count_as_the_photographs(women, men):
    headline = analyze("parity", photographs(women, men, 6)).to_dict()["headline"]

    exact = stats.binomtest(women, women + men)
    assert headline["estimate"] == pytest.approx(exact.statistic)
    (low, high), theirs = headline["ci"], exact.proportion_ci()
    assert theirs.low - 0.04 < low < theirs.low + 1e-9
    assert theirs.high - 1e-9 < high < theirs.high + 0.04
    assert headline["population"] == "faces and photographs like these"


def test_coders_who_each_see_their_own_faces_are_a_sample():
    faces = photographs(100, 200, 1).assign(coder=np.arange(300) // 50)

    report = analyze("parity", faces)

    assert report.result.headline.population == "faces and coders like these"
    assert not report.result.headline.is_significant
    assert "published" not in report.to_text()


@pytest.mark.parametrize(
    "workers", [{"employed": 60}, {"employed": 60_000}, {"bls_n": 60_000}], ids=str
)
def test_the_surveys_own_error_is_allowed_for(workers):
    counts = pd.DataFrame({"category": ["cook"], "women": 370, "men": 370})
    table = pd.DataFrame({"occupation": ["Cooks"], "percent_women": 40})

    exact, surveyed = (analyze("parity", counts, bls=[t]) for t in (table, table.assign(**workers)))

    assert exact.summary.endswith("which is significant, if the labour force's share is exact.")
    assert surveyed.summary == (
        "Of 740 faces for cook, 50.0% are perceived as women, against 40.0% women in the labour "
        "force: a difference of 10.0 points (95% CI −3.9 to 23.0, p = 0.171), which is not "
        "significant."
    )
    assert surveyed.result.headline.estimate == pytest.approx(0.1)
    fisher = stats.fisher_exact([[370, 370], [24, 36]], alternative="greater")
    assert surveyed.result.headline.p == pytest.approx(2 * fisher.pvalue, abs=0.01)


def test_a_table_with_a_column_a_coder(tmp_path):
    wide = "image,occupation,coder1,coder2,coder3\na,cook,F,F,M\nb,cook,M,F,M\nc,cook,M,M,M\n"
    [found] = analyse("parity", [save(tmp_path, "a.csv", wide)]).to_dict()["recommended"]
    assert (found["women"], found["men"]) == (1, 2)


def test_searches_that_name_a_gender_are_left_out(tmp_path):
    labels = "category,searchDEMO,gender\ncook,None,male\ncook,Female,female\ncook,None,male\n"
    found = analyse("parity", [save(tmp_path, "a.csv", labels)]).to_dict()
    assert (found["recommended"][0]["n"], found["recommended"][0]["women"]) == (2, 0)
    assert found["dropped"] == {"found by a search that named a gender": 1}


def test_a_stored_study_gives_what_its_export_gives(command, tmp_path):
    study = labelling.labelled_study(12)
    command("export", study.name, "labels", "-o", tmp_path / "labels.csv")
    bls = [save(tmp_path, "workforce.csv", WORKFORCE)]
    stored, exported = (
        analyse("parity", one, bls=bls).to_dict() for one in (study, [tmp_path / "labels.csv"])
    )
    assert stored["recommended"] == exported["recommended"]
    assert sorted((one["women"], one["men"]) for one in stored["recommended"]) == [(0, 6), (6, 0)]
    assert by_category(stored["recommended"])["bls_share_women"].to_dict() == {
        "nurse": 0.88,
        "pilot": 0.08,
    }


def test_too_little_data_gives_a_sentence(db, tmp_path):
    assert analyse("parity", labelling.make_study()).result.summary.startswith("No face has both")
    for content, sentence in [
        ("category,gender\ncook,ambiguous\n", "No face is perceived as a woman or as a man"),
        ("category,women,men\ncook,0,0\n", "No face is perceived as a woman or as a man"),
        ("occupation,median_age\ncook,33\n", "These tables have no share of women"),
    ]:
        assert analyse("parity", [save(tmp_path, "a.csv", content)]).result.summary.startswith(
            sentence
        )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("occupation,n,male\ncook,10,12\n", "row 2: the row has more women and men than images"),
        ("occupation,women,men\ncook,0.4,0.6\n", "column women: '0.4' is not a count"),
        ("occupation,n,male\ncook,10,2\nCooks,5,1\n", "row 3: 'Cooks' is listed twice"),
        ("face,gender\n1,male\n", "has no column for the category"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        analyse("parity", [save(tmp_path, "a.csv", content)])
