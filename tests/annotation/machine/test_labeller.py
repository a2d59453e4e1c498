"""The machine coder's labels, their calibration, and their review."""

import numpy as np
import pytest
import statsmodels.api as sm

from annotation.machine import ages, calibration, reviews, scenes
from annotation.machine.models import MachineLabel, Review
from corpus.models import Face
from crowd.models import Person
from foundation.errors import UserError
from foundation.tables import catalog
from tests.support.analyses import work
from tests.support.labelling import WOMAN, labelled_study
from tests.support.machine import FACE, add_image, correction, measure, photos, review, rows_of

YEARS_OF_BIN = {2: 9, 3: 15, 4: 22, 5: 31, 6: 44}
"""What the stand-in says of faces that people put in each bin: too young."""


def labels():
    return rows_of(catalog.get_table(photos(), "machine-labels"))


def add_aged(faces=40):
    bins = {}
    for n in range(faces):
        image = add_image(["female", "male"][n % 2], YEARS_OF_BIN[2 + n % 5] + n % 3)
        bins[image.faces.get().pk] = 2 + n % 5
    measure()
    return bins


def aged_study(bins):
    return labelled_study(
        collection=photos(),
        labelling={"labels_per_face": 1},
        answers=lambda face: {**WOMAN, "age_bin": str(bins[face])},
    )


def test_labels_are_marked_as_a_models_and_have_no_age(models, command, researcher):
    image = add_image("female", years=57)
    add_image("male")
    assert labels() == []
    assert "2 of 2 faces have a machine's label" in command("machine", "label", "photos")
    command("machine", "label", "photos")
    assert models.seen == 2
    found = labels()
    assert [
        (r["machine_gender"], r["machine_confidence"], r["machine_age_bin"]) for r in found
    ] == [
        ("female", 0.9, None),
        ("male", 0.8, None),
    ]
    assert {(row["machine_labelled"], row["model"][:13]) for row in found} == {
        (True, "google/siglip")
    }
    assert not {"gender", "age_bin", "perceived_gender", "coder"} & found[0].keys()
    assert 57 not in found[0].values()
    page = researcher.get(f"/images/{image.pk}/review/")
    assert page.context["scene"]["faces"][0]["model"] == "female (90%)"


def test_ages_appear_once_calibrated_on_a_study(models, command):
    bins = add_aged()
    aged_study(bins)
    said = command("machine", "calibrate", "photos", "--study", "faces")
    assert "calibrated on 40 faces from the study faces" in said
    errors = [abs(row["machine_age_bin"] - bins[row["face"]]) for row in labels()]
    assert max(errors) < 0.5
    reported = photos().machine_coders.get().calibration["errors"][0]
    assert np.mean(errors) < reported["mean_absolute_error"] < 0.3
    assert reported["error_of_guessing_the_mean"] > 1


def test_the_console_calibrates_on_reviewers_ages(models, researcher):
    for face, age_bin in add_aged().items():
        review(Face.objects.get(pk=face).image, age_bin=age_bin)
    researcher.post("/collections/photos/machine/", {"start": "calibrate"})
    work()
    assert "10-fold cross-validation" in researcher.get("/collections/photos/machine/").text
    image = add_image(years=32)
    measure()
    (shown,) = researcher.get(f"/images/{image.pk}/review/").context["scene"]["faces"]
    assert (shown["model"], shown["age_bin"]) == ("female (90%), 35 to 54", None)


def test_held_out_ages_are_those_of_least_squares_without_the_fold():
    random = np.random.default_rng(0)
    years, female, images = random.uniform(18, 25, 90), np.arange(90) % 2 == 0, np.arange(90) // 3
    people = years / 5 - female * 0.5 + random.normal(0, 0.3, 90)
    by_line, by_mean = ages.cross_validate(years, female, people, images, 7)
    terms, own = np.column_stack([np.ones(90), years, female]), images % 10 == 4
    assert by_line[own] == pytest.approx(
        sm.OLS(people[~own], terms[~own]).fit().predict(terms[own])
    )
    assert by_mean[own] == pytest.approx(people[~own].mean())


def test_calibration_is_refused_on_too_few_faces_useless_ages_or_simulated_labels(models):
    bins = add_aged()
    coder = photos().machine_coders.get()
    with pytest.raises(UserError, match=r"at least 30 faces.*There are 0"):
        calibration.calibrate(coder, None, by="tester")
    study = aged_study(bins)
    MachineLabel.objects.update(raw_age=30)
    with pytest.raises(UserError, match="no better than their mean"):
        calibration.calibrate(coder, study, by="tester")
    Person.objects.update(simulated=True)
    with pytest.raises(UserError, match="are simulated"):
        calibration.calibrate(coder, study, by="tester")
    with pytest.raises(UserError, match="has not labelled the faces of 'photos'"):
        calibration.calibrate(coder, labelled_study(2, "other"), by="tester")
    assert {row["machine_age_bin"] for row in labels()} == {None}


def test_a_correction_is_kept_beside_the_models_own_and_the_earlier_review(models):
    image = add_image("female")
    coder = measure().machine_coders.get()
    review(image, gender="unclear")
    review(image, gender="male", persons=[[50, 0, 100, 100]])
    (scene,) = scenes.stream_scenes(photos(), coder)
    assert [
        (v.faces[0].gender, v.pairs()[0].faceism) for v in (scene.machine, scene.corrected)
    ] == [
        ("female", 0.25),
        ("male", 0.5),
    ]
    assert [(row["machine_gender"], row["reviewer_gender"]) for row in labels()] == [
        ("female", "male")
    ]
    history = [
        row for row in rows_of(catalog.get_table(photos(), "reviews")) if row["box"] == "face"
    ]
    assert [(row["latest"], row["reviewer_gender"]) for row in history] == [
        (True, "male"),
        (False, "unclear"),
    ]


def test_a_review_before_the_models_ran_does_not_hide_what_they_find(models):
    image = add_image("male")
    reviews.save(image, reviews.Correction(**correction(image) | {"scanned": False}), by="t")
    (scene,) = scenes.stream_scenes(photos(), measure().machine_coders.get())
    (face,) = scene.corrected.faces
    assert (face.gender, face.gender_by, scene.corrected.pairs()[0].faceism) == (
        "male",
        "model",
        0.25,
    )


def test_saving_twice_adds_nothing_and_anothers_review_is_not_overwritten(models, researcher):
    image = add_image()
    address, first = f"/images/{image.pk}/review/", correction(image, gender="male")
    stale = correction(image, gender="female")
    replies = [researcher.post(address, one, "application/json") for one in (first, first, stale)]
    assert [reply.status_code for reply in replies] == [200, 200, 409]
    assert [one.faces[0]["gender"] for one in Review.objects.all()] == ["male"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"persons": [[150, 0, 51, 100]]}, "outside the image"),
        ({"persons": [[0, 0, 0, 100]]}, "persons 1 3"),
        ({"gender": "robot"}, "faces 1 gender"),
        ({"age_bin": 8}, "faces 1 age_bin"),
        ({"faces": [{"face": 10**30, "box": FACE}]}, "not in this image"),
    ],
)
def test_a_faulty_review_is_refused(models, researcher, changes, message):
    image = add_image()
    body = correction(image, **changes)
    reply = researcher.post(f"/images/{image.pk}/review/", body, "application/json")
    assert (reply.status_code, Review.objects.count()) == (400, 0)
    assert message in reply.json()["error"]


def test_only_editors_review(models, viewer, outsider):
    image = add_image()
    address, body = f"/images/{image.pk}/review/", correction(image)
    replies = [one.post(address, body, "application/json") for one in (viewer, outsider)]
    assert ([reply.status_code for reply in replies], Review.objects.count()) == ([403, 404], 0)


def test_the_queue_gives_each_image_once_and_in_no_fixed_order(models):
    images, order = [add_image() for _ in range(25)], []
    while image := reviews.next_image(photos()):
        review(image)
        order.append(image)
    assert order != images
    assert sorted(order, key=lambda image: image.pk) == images
