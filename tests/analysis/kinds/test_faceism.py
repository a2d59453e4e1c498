import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from corpus.models import Face
from foundation.errors import UserError
from tests.support.labelling import labelled_study, make_study
from tests.support.models import analysed, by_cell, drawn, saved
from tests.support.reference import shared

REFERENCE = Path(__file__).parents[1] / "reference_values"


@pytest.fixture(scope="module")
def report():
    return analysed("faceism", shared("data/faceism_r/data.csv"))


def from_r(name):
    table = pd.read_csv(shared(f"data/faceism_r/lm_{name}.csv"))
    names = {"lower.CL": "low", "upper.CL": "high", "asymp.LCL": "low", "asymp.UCL": "high"}
    names |= {"SE": "se", "t.ratio": "t", "z.ratio": "t", "p.value": "p", "emmean": "estimate"}
    return table.rename(columns=names)


def test_the_fit_matches_r(report):
    numbers = report.to_dict()
    (theirs,) = from_r("fit").to_dict("records")
    assert {name: numbers[name] for name in theirs} == pytest.approx(theirs, rel=1e-9)
    assert numbers["dropped"] == {"no face-ism index": 101}
    assert drawn(report) == ["gap-by-wave", "faceism"]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_analysis_of_variance_matches_r(report, number):
    theirs = from_r(f"anova_type{number}").dropna().query("term != '(Intercept)'")
    ours = report.to_dict()["recommended"]["anova"][f"type_{number}"]
    assert list(ours) == [term.replace(":", " × ") for term in theirs.term]
    found = pd.DataFrame(ours.values())[["statistic", "df", "p"]].to_numpy()
    assert found == pytest.approx(theirs[["F value", "Df", "Pr(>F)"]].to_numpy(), rel=1e-6)


@pytest.mark.parametrize(("method", "tails"), [("recommended", ""), ("as_published", "_z")])
@pytest.mark.parametrize(
    ("name", "file"), [("pairs", "pairs_tukey"), ("interaction", "interaction")]
)
def test_contrasts_match_r(report, method, tails, name, file):
    ours, theirs = pd.DataFrame(report.to_dict()[method][name]), from_r(file + tails)
    columns = ["estimate", "se", "low", "high", "t", *["cohen_d"] * (not tails)]
    assert ours.engine.tolist() == theirs.engine.tolist()
    assert ours[columns].to_numpy() == pytest.approx(theirs[columns].to_numpy(), 1e-6, 1e-8)
    assert ours.p.tolist() == pytest.approx(theirs.p.tolist(), abs=1e-8)


def test_the_gap_and_the_marginal_means_match_r(report):
    google = by_cell(report.to_dict()["recommended"]["gender"]).loc["Google", "person"]
    expected = [-0.060298979, 0.013914591, -0.30912867]
    assert google[["estimate", "se", "cohen_d"]].tolist() == pytest.approx(expected, rel=1e-7)
    assert google.p == pytest.approx(8.7893e-05, abs=1e-8)
    both = pd.DataFrame(report.to_dict()["marginal_means"]).merge(
        from_r("emmeans"), on=["gender", "query", "engine"]
    )
    assert len(both) == 16
    ours, theirs = (both[[f"estimate_{side}", f"se_{side}"]].to_numpy() for side in "xy")
    assert ours == pytest.approx(theirs, rel=1e-8)


@pytest.fixture
def results():
    """60 images, each found in one to three regions."""
    random = np.random.default_rng(2)
    rows = [
        (f"i{n}", ["person", "intelligent person"][n % 2], gender, region, index)
        for n in range(60)
        for gender in ["female" if n % 3 == 0 else "male"]
        for index in [random.uniform(0.2, 0.6) + 0.2 * (gender == "male")]
        for region in ("UK", "US", "DE")[: random.integers(1, 4)]
    ]
    return pd.DataFrame(rows, columns=["image", "query", "gender", "region", "faceism"])


def test_the_recommended_model_takes_each_image_once(results):
    report = analysed("faceism", results)
    results = results.assign(
        female=(results.gender == "female") * 1, smart=(results["query"] != "person") * 1
    )
    once = results.sort_values("region").drop_duplicates("image")
    formula = "faceism ~ female * smart + region"
    for method, theirs in (
        ("recommended", smf.ols(formula, once).fit()),
        ("as_published", smf.ols(formula, results).fit(use_t=False)),
    ):
        (found,) = report.to_dict()[method]["interaction"]
        expected = [one["female:smart"] for one in (theirs.params, theirs.bse, theirs.pvalues)]
        assert [found[name] for name in ("estimate", "se", "p")] == pytest.approx(expected, 1e-8)
    overall = smf.ols("faceism ~ female + smart + region", once).fit(cov_type="HC2")
    gap, headline = (report.to_dict()[key] for key in ("overall_gap", "headline"))
    assert (gap["estimate"], gap["se"]) == pytest.approx(
        (overall.params.female, overall.bse.female)
    )
    assert (headline["estimate"], headline["ci"]) == (gap["estimate"], gap["interval"])
    assert report.summary.startswith(f"Women's face-ism index is {-gap['estimate']:.3f} lower")
    assert "published" not in report.to_text()


def test_group_photographs_and_a_sample_of_queries_match_r():
    file, theirs = REFERENCE / "searches.csv", json.loads((REFERENCE / "searches.json").read_text())
    six, three = (
        analysed("faceism", file, one_face=False, queries=queries).to_dict()
        for queries in ([], ["q0", "q1", "q2"])
    )
    for ours, case in ((six, "six_queries"), (three, "three_queries")):
        assert {key: ours["overall_gap"][key] for key in theirs[case]} == pytest.approx(
            theirs[case]
        )
    for key, values in theirs["each"].items():
        assert [search[key] for search in six["findings"]] == pytest.approx(values)
    assert six["headline"]["population"] == "images and queries like these"
    assert ("for these searches" in six["summary"], "for these searches" in three["summary"]) == (
        False,
        True,
    )


def test_with_two_waves_the_headline_is_the_change(report):
    numbers = report.to_dict()
    (pair,) = numbers["waves"]["pairs"]
    found = [numbers["headline"][key] for key in ("estimate", "ci", "p")]
    assert found == [pair[key] for key in ("difference", "interval", "p")]
    assert "As published" in report.to_text()
    assert len(report.to_text(full=False).splitlines()) <= 25


def test_waves_of_the_same_images_are_only_repeats(results):
    once = results.drop_duplicates("image").drop(columns="region")
    waves = pd.concat([once.assign(wave=wave) for wave in (1, 2)])
    plain, repeated = (analysed("faceism", table) for table in (once, waves))
    assert repeated.summary.startswith(plain.summary)
    assert repeated.result.headline.ci == pytest.approx(plain.result.headline.ci)
    assert drawn(repeated) == ["faceism", "gap-by-wave"]


def test_intervals_stay_within_what_an_index_can_be():
    table = pd.DataFrame(
        {"gender": list("ffmm") * 2, "wave": [1] * 4 + [2] * 4, "faceism": [0.02, 1, 0.95, 0.1] * 2}
    )
    table.loc[4, "faceism"] = 0.05
    numbers = analysed("faceism", table[:4]).to_dict()
    (gap,) = numbers["recommended"]["gender"]
    assert numbers["headline"]["ci"] == [gap["low"], gap["high"]] == [-1, 1]
    assert [mean["interval"] for mean in numbers["marginal_means"]] == [[0, 1]] * 2
    waves = analysed("faceism", table).to_dict()["waves"]
    assert (waves["groups"][0]["interval"], waves["pairs"][0]["interval"]) == ([-1, 1], [-2, 2])


def test_both_experiments_come_from_one_table(tmp_path, results):
    nouns = results.gender.map({"female": "woman", "male": "man"})
    gendered = results.assign(
        query=results["query"].str.removesuffix("person") + nouns,
        image="other " + results.image,
        gender="male",
        faceism=results.faceism / 2,
    )
    path = saved(tmp_path, pd.concat([results, gendered]))
    first, second = (
        analysed("faceism", path, gender_from=way).to_dict() for way in ("auto", "query")
    )
    assert first["dropped"] == {"the query names a gender": len(results)}
    assert (first["gender_from"], second["gender_from"]) == ("face", "query")
    by_face, by_query = (pd.DataFrame(one["recommended"]["gender"]) for one in (first, second))
    assert by_query["query"].tolist() == ["no adjective", "intelligent"]
    assert by_query.estimate.tolist() == pytest.approx((by_face.estimate / 2).tolist())


def test_a_search_with_one_woman_is_not_tested(tmp_path, results):
    lone = results[
        (results.gender == "male") | (results["query"] != "person") | (results.image == "i0")
    ]
    plain, smart = analysed("faceism", saved(tmp_path, lone)).to_dict()["recommended"]["gender"]
    assert (plain["estimate"], smart["estimate"] < 0) == (None, True)


def test_the_index_from_boxes_with_five_per_cent_tolerance(tmp_path):
    boxes = (
        "gender,x,y,w,h,person_x,person_y,person_w,person_h\n"
        "female,95,90,50,40,100,100,100,200\n"
        "female,100,100,50,60,100,100,100,200\n"
        "male,155,100,50,100,100,100,100,200\n"
        "male,100,95,50,210,100,100,100,200\n"
        "male,94,100,50,40,100,100,100,200\n"
        "male,100,271,50,40,100,100,100,200\n"
        "male,100,100,50,40,,,,\n"
    )
    report = analysed("faceism", saved(tmp_path, boxes))
    assert report.result.tables["by-query"]["mean"].tolist() == pytest.approx([0.25, 0.75])
    assert report.to_dict()["dropped"] == {"no person's box holds the face": 3}


def test_two_faces_in_one_persons_box_get_no_index(tmp_path):
    faces, persons = tmp_path / "faces.csv", tmp_path / "persons.csv"
    faces.write_text(
        "face,file,gender,x,y,w,h\n"
        "1,pair.jpg,female,0,0,40,40\n2,pair.jpg,male,50,0,40,40\n"
        "3,a.jpg,female,0,0,40,50\n4,b.jpg,female,0,0,40,30\n"
        "5,c.jpg,male,0,0,40,100\n5,c.jpg,male,0,0,40,100\n6,d.jpg,male,0,0,40,70\n"
    )
    names = ("pair", "a", "b", "c", "d")
    persons.write_text("file,x,y,w,h\n" + "".join(f"{n}.jpg,0,0,100,200\n" for n in names))
    report = analysed("faceism", faces, persons=persons, one_face=False)
    assert report.to_dict()["dropped"] == {
        "a repeat of the image in its condition": 1,
        "the person's box holds several faces": 2,
    }


def test_a_study_says_what_is_missing_and_takes_person_boxes(db, tmp_path):
    study = labelled_study(10, answers=None, name="faces")
    assert "needs the height of each person" in analysed("faceism", study).result.summary

    faces = list(Face.objects.order_by("pk").values_list("pk", "image__occurrences__file"))
    Face.objects.filter(pk__in=[pk for pk, _ in faces[:4]]).update(h=40)
    for pk, _ in faces:
        category = "nurse" if pk % 4 < 2 else "pilot"
        Face.objects.get(pk=pk).image.occurrences.update(category=category)
    heights = {pk: 40 if n < 4 else 80 for n, (pk, _) in enumerate(faces)}
    people = [(file, 0, 0, 96, 400 if pk % 2 else 200) for pk, file in faces[:-1]]
    people += [(faces[0][1], 500, 0, 96, 100), (faces[1][1], 1, 1, 96, 300)]
    path = saved(tmp_path, pd.DataFrame(people, columns=["file", "x", "y", "w", "h"]))
    report = analysed("faceism", study, persons=path)
    assert report.to_dict()["dropped"] == {
        "no person's box holds the face": 1,
        "several persons' boxes hold the face": 1,
    }
    table = report.result.tables["by-query"]
    kept = [faces[0][0], *(pk for pk, _ in faces[2:-1])]
    expected = sum(heights[pk] / (400 if pk % 2 else 200) for pk in kept)
    assert table["n"] @ table["mean"] == pytest.approx(expected)

    stand_in = analysed("faceism", study, measure="image")
    table = stand_in.result.tables["by-query"]
    assert table["n"] @ table["mean"] == pytest.approx(sum(heights.values()) / 96)
    assert "face-ism" not in stand_in.result.summary
    assert stand_in.notes[0].startswith("This is not the face-ism index")


@pytest.mark.parametrize("kind", ["faceism", "representation"])
def test_a_study_without_labels_gives_a_sentence(db, kind):
    assert analysed(kind, make_study()).result.summary == "No face is left to analyse."


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        (lambda rows: rows.assign(gender="male"), "there are 0 women"),
        (lambda rows: rows.assign(faceism=0.5), "same index"),
        (lambda rows: rows.assign(faceism=None), "0 women and 0 men"),
        (lambda rows: rows.assign(query=rows.gender.str[0]), "No search has enough images of both"),
    ],
)
def test_too_little_gives_a_sentence(tmp_path, results, change, sentence):
    assert sentence in analysed("faceism", saved(tmp_path, change(results))).result.summary


def test_an_index_out_of_range_names_its_row(tmp_path):
    with pytest.raises(UserError, match="row 3, column faceism: '45' is not a face-ism index"):
        analysed("faceism", saved(tmp_path, "gender,faceism\nmale,0.4\nfemale,45\n"))


HEIGHTS = "gender;h;person_h;score\nf;90;1.299;{}\nf;80;1.080;1\nm;70;2.048;1\nm;95;1.150;1\n"


def test_a_semicolon_files_other_columns_show_that_a_point_groups_thousands(tmp_path):
    found = analysed("faceism", saved(tmp_path, HEIGHTS.format("0,9"))).to_dict()
    gap = (90 / 1299 + 80 / 1080 - 70 / 2048 - 95 / 1150) / 2
    assert found["overall_gap"]["estimate"] == pytest.approx(gap)


def test_a_point_in_a_semicolon_file_is_not_guessed(tmp_path):
    with pytest.raises(UserError, match=r"row 2, column person_h: '1\.299' could be 1299"):
        analysed("faceism", saved(tmp_path, HEIGHTS.format("1")))


def test_counts_are_pointed_to_representation(tmp_path):
    with pytest.raises(UserError, match="use the representation analysis"):
        analysed("faceism", saved(tmp_path, "query,female,male\nperson,4,9\n"))
