import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.stats import shares
from corpus import metadata
from corpus.models import Face
from crowd.studies import lifecycle
from foundation.errors import UserError
from tests.support.labelling import NO_FACE, Coder
from tests.support.machine import FACE, OTHER_FACE, add_image, photos
from tests.support.models import analysed, drawn, saved


def test_the_difference_of_two_rates_is_newcombes():
    """Newcombe (1998), example (a), method 10."""
    gap, bounds = shares.difference([56, 48], [70, 80])
    assert (gap, *bounds) == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)


def test_faces_missed_together_count_as_their_photographs():
    photographs = pd.DataFrame({"image": [f"{n}.jpg" for n in range(40)], "detected": range(40)})
    photographs["detected"] = photographs["detected"] >= 8
    faces = photographs.loc[photographs.index.repeat(5)].assign(face=range(200))

    alone, together = (analysed("detection", table) for table in (photographs, faces))

    exact = tuple(stats.binomtest(32, 40).proportion_ci())
    assert alone.result.headline.ci == pytest.approx(exact)
    assert together.result.headline.ci == pytest.approx(exact, abs=0.01)
    assert together.summary.startswith("The detector found 80.0% of 200 faces (95% CI")
    assert drawn(together) == ["rates"]


def test_rows_of_one_image_that_differ_are_pointed_out(tmp_path):
    report = analysed("detection", saved(tmp_path, "image,faces\na.jpg,1\na.jpg,0\nb.jpg,1\n"))
    assert any("only its first counts" in note for note in report.notes)


@pytest.mark.parametrize("kind", ["detection", "machine-coder"])
def test_a_difference_is_claimed_only_after_correcting_for_the_other_columns(kind):
    rows = np.arange(200)
    hits = rows % 100 < np.where(rows < 100, 90, 79)
    table = pd.DataFrame({"faces": hits, "tone": rows // 100, "hat": rows % 2, "pose": rows % 3})
    table = table.assign(gender="female", predicted=np.where(hits, "female", "male"))

    alone, among = (analysed(kind, table, by=by) for by in (["tone"], ["tone", "hat", "pose"]))

    assert "differs significantly by tone" in alone.summary
    assert among.summary.endswith("by tone or hat or pose, after Holm’s correction of 3 tests.")


def test_detection_rates_by_a_sets_own_attributes(models):
    for n in range(40):
        known = {
            "set_gender": "female" if n < 20 else "male",
            "set_age": str(15 + n),
            "hat": str(n % 2),
        }
        image = add_image(faces=[FACE] * (n >= 10), attributes=known)
    image.occurrences.create(file="again.jpg", attributes=known)
    metadata.register_attributes(photos().pk, known)
    report = analysed("detection", photos())
    gender, age = report.to_dict()["attributes"]
    assert [(g["group"], g["found"], g["images"]) for g in gender["groups"]] == [
        ("female", 10, 20),
        ("male", 20, 20),
    ]
    assert (gender["difference"]["rate"], gender["groups"][0]["share_of_found"]) == (-0.5, 1 / 3)
    rates = {"12 to 17": 0, "18 to 24": 0, "25 to 34": 1, "35 to 54": 1}
    assert {g["group"]: g["rate"] for g in age["groups"]} == rates
    assert (
        "75.0% of 40 images (95% CI 58.8% to 87.3%), for this category. The rate" in report.summary
    )
    assert "significantly by set gender (p < 0.001) and by set age" in report.summary
    assert drawn(report) == ["rates"]
    assert (
        "does not differ significantly by hat"
        in analysed("detection", photos(), by=["hat"]).result.summary
    )


def test_adiences_age_groups_and_utkfaces_race_are_compared_unasked(tmp_path):
    table = "faces,set_age_bin,set_age_group,set_race\n1,1,0-2,Black\n0,4,15-20,White\n"
    found = analysed("detection", saved(tmp_path, table)).to_dict()["attributes"]
    assert [one["by"] for one in found] == ["set_age_group", "set_race"]


def test_only_possible_ages_go_into_age_bins(tmp_path):
    ages = [-30, 1900, *range(25, 35)]
    table = pd.DataFrame({"faces": 1, "set_age": ages, "page": range(10, 22)})
    report = analysed("detection", saved(tmp_path, table), by=["set_age", "page"])
    age, page = (
        {g["group"]: g["images"] for g in one["groups"]} for one in report.to_dict()["attributes"]
    )
    assert age == {"25 to 34": 10}
    assert page == {"10 to 12": 3, "13 to 15": 3, "16 to 18": 3, "19 to 21": 3}
    assert "The groups of set_age leave out 2 rows with an age outside 0 to 122." in report.notes


def test_coders_mark_whole_images_for_missed_faces(models, command):
    def saw(faces, gender="female"):
        return {"has_face": "yes", "faces_seen": str(faces), "gender": gender, "age_bin": "4"}

    seen = {
        add_image().pk: saw(1),
        add_image(faces=[]).pk: saw(1),
        add_image().pk: saw(1, "male"),
        add_image(faces=[FACE, OTHER_FACE]).pk: saw(4, "male"),
        add_image(faces=[]).pk: NO_FACE,
    }
    command("study", "create", "missed", "--design", "missed-faces", "--collection", "photos")
    lifecycle.open_study(study := lifecycle.find("missed"))
    for _ in range(3):
        Coder(study).work(lambda face: seen[Face.with_wholes.get(pk=face).image_id])
    found = analysed("detection", study).to_dict()
    assert [found[key] for key in ("images", "found", "faces_seen", "faces_missed")] == [4, 2, 7, 3]
    (gender,) = found["attributes"]
    assert {g["group"]: g["rate"] for g in gender["groups"]} == {"Female": 0.5, "Male": 1}
    assert found["dropped"] == {"people saw no face": 1}


def test_a_count_that_is_not_one_names_its_row(tmp_path):
    with pytest.raises(UserError, match=r"row 3, column faces: '0\.5' is not a count"):
        analysed("detection", saved(tmp_path, "faces,gender\n1,f\n0.5,m\n"))
