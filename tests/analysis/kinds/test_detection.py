import numpy as np
import pandas as pd
import pytest

from analysis.stats import classification, shares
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


@pytest.mark.parametrize(
    ("hits", "totals", "p", "within"),
    [
        ([3, 1], [4, 4], 34 / 70, 1e-12),  # Fisher's tea tasting.
        ([10, 20, 30], [40, 40, 40], np.exp(-10), 1e-12),  # χ² = 20 on 2 degrees of freedom.
        ([2, 0, 0], [2, 2, 2], 3 / 15, 0.02),  # Both hits in one group: 3 of the 15 ways.
        ([5, 5, 5], [5, 5, 5], 1, 0),
    ],
)
def test_whether_rates_differ(hits, totals, p, within):
    assert classification.rates_differ(np.array(hits), np.array(totals))[1] == pytest.approx(
        p, abs=within
    )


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
        "75.0% of 40 images; the rate differs significantly by set gender" in report.result.summary
    )
    assert drawn(report) == ["rates"]
    assert (
        "there is no significant difference by hat"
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
