"""`representation` and `faceism`, from what is stored."""

import json

import pytest

from analysis.models import Run
from corpus import metadata
from corpus.models import Condition, ImageOccurrence
from corpus.moderation import bad_crops, erasure, reports
from foundation.errors import UserError
from foundation.tables import catalog, writer
from tests.support.analyses import work
from tests.support.labelling import MAN, NO_FACE, WOMAN, labelled_study
from tests.support.machine import FACE, OTHER_FACE, add_image, measure, photos, review
from tests.support.models import analysed

WOMEN, MEN = [200, 250, 400], [100, 124, 80, 200]
"""The persons' heights. Every face is 50 high."""


def mean_index(heights):
    return sum(50 / height for height in heights) / len(heights)


@pytest.fixture
def images(models):
    return [add_image("female", height=h) for h in WOMEN] + [
        add_image("male", height=h) for h in MEN
    ]


def test_a_collection_gives_the_gap_and_counts_what_it_leaves_out(images):
    add_image(faces=[]), add_image(faces=[FACE, OTHER_FACE]), add_image(height=0)
    reports.report_face(add_image().faces.get().pk, reporter="a coder", reason="")
    bad_crops.set_discarded(photos(), [add_image().faces.get().pk], True, by="tester")
    measure()
    add_image()
    uncropped = add_image(faces=[])
    photos().images.filter(pk=uncropped.pk).update(face_count=None)
    found = analysed("faceism", photos()).to_dict()
    assert found["overall_gap"]["estimate"] == pytest.approx(mean_index(WOMEN) - mean_index(MEN))
    assert found["dropped"] == {
        "no face was found in the image": 1,
        "the image is not cropped yet": 1,
        "the image is withheld": 1,
        "the face was discarded": 1,
        "the image has several faces": 2,
        "no gender": 1,
        "no person's box holds the face": 1,
    }


def test_machine_labels_are_marked_in_every_form(images, tmp_path, command):
    measure()
    text = command("analyze", "representation", "photos", "-o", tmp_path)
    assert text.split("\n\n")[1] == "Labelled by a machine."
    assert "Perceived women" not in text
    assert json.loads((tmp_path / "representation.json").read_text())["machine_labelled"] is True
    assert "machine_labelled" in (tmp_path / "by-query.csv").read_text()
    assert "Labelled by a machine" in (tmp_path / "representation.svg").read_text()


def test_the_mark_follows_an_export_into_any_analysis(images, tmp_path):
    writer.save(catalog.get_table(measure(), "machine-labels"), path := tmp_path / "labels.csv")
    with pytest.raises(UserError, match="no column for the gender"):
        analysed("representation", path)
    report = analysed("representation", path, {"gender": "machine_gender"})
    assert (report.mark, report.to_dict()["female"]) == ("Labelled by a machine", 3)


def test_results_are_given_before_and_after_correction(images):
    measure()
    review(images[0], gender="male", persons=[[50, 0, 100, 300]])
    review(images[3], faces=[])
    review(images[4], faces=[{"face": images[4].faces.get().pk, "box": FACE}, {"box": OTHER_FACE}])
    found = analysed("representation", photos())
    numbers = found.to_dict()
    before = numbers["before_correction"]
    assert (before["female"], before["male"], numbers["female"], numbers["male"]) == (3, 4, 2, 3)
    assert found.result.shown[1].rows == [["All", "42.9% of 7", "40.0% of 5"]]
    assert analysed("representation", photos(), corrections=False).to_dict()["n"] == 7

    gaps = analysed("faceism", photos()).to_dict()
    after = mean_index([250, 400]) - mean_index([300, 80, 200])
    assert gaps["overall_gap"]["estimate"] == pytest.approx(after)
    assert gaps["before_correction"]["overall_gap"]["estimate"] == pytest.approx(
        mean_index(WOMEN) - mean_index(MEN)
    )


def test_a_study_takes_coders_genders_and_the_stored_boxes(images):
    with_a_clock = add_image("male", height=250, faces=[FACE, (60, 120, 30, 30)])
    measure()
    # The coders see the opposite of what the model does.
    said = {
        i.faces.first().pk: MAN if n < 3 else WOMAN for n, i in enumerate([*images, with_a_clock])
    }
    study = labelled_study(collection=photos(), answers=lambda face: said.get(face, NO_FACE))
    add_image()
    report = analysed("faceism", study)
    gap = mean_index([*MEN, 250]) - mean_index(WOMEN)
    assert report.to_dict()["overall_gap"]["estimate"] == pytest.approx(gap)
    assert report.to_dict()["dropped"] == {"no human face": 1, "the face is not in the study": 1}
    assert report.mark == ""


def test_a_study_of_whole_images_needs_no_face_to_be_found(images):
    add_image(faces=[])
    study = labelled_study(collection=photos(), labelling={"unit": "image", "labels_per_face": 1})
    found = analysed("representation", study).to_dict()
    assert (found["female"], found["male"]) == (4, 4)


def test_a_coded_face_that_a_reviewer_strikes_out_is_counted_as_that(images):
    study = labelled_study(collection=measure(), answers=lambda face: WOMAN if face % 2 else MAN)
    review(images[0], faces=[])
    dropped = analysed("representation", study).to_dict()["dropped"]
    assert dropped == {"a reviewer marked the face's box as wrong": 1}


def test_search_conditions_become_factors_and_an_image_counts_in_each(images):
    for engine, wave, shown in [
        ("bing", "1", images),
        ("bing", "2", images),
        ("baidu", "1", images[1:5]),
    ]:
        search = Condition.objects.create(
            collection=photos(), query="person", engine=engine, wave=wave
        )
        ImageOccurrence.objects.bulk_create(
            ImageOccurrence(image=one, condition=search, rank=1) for one in shown
        )
    found = analysed("representation", measure())
    table = found.result.tables["by-query"]
    assert table[["engine", "female", "male"]].to_numpy().tolist() == [
        ["baidu", 2, 2],
        ["bing", 6, 8],
    ]
    numbers = found.to_dict()
    assert (numbers["controls"], numbers["distinct_images"]) == (["wave"], 7)
    assert numbers["dropped"] == {"no engine": 7}


def test_a_sets_own_gender_passes_for_neither_a_machines_nor_coders(images):
    metadata.register_attributes(photos().pk, ["set_gender"])
    for n, image in enumerate(images):
        image.occurrences.update(attributes={"set_gender": "female" if n < 5 else "male"})
    report = analysed("representation", measure(), {"gender": "set_gender"})
    assert (report.mark, report.to_dict()["female"]) == ("The set’s own labels", 5)


def test_without_models_the_report_says_what_to_do(images):
    assert "facetally machine persons" in analysed("faceism", photos()).result.summary
    assert "No model has labelled" in analysed("representation", photos()).to_text()


def test_a_kept_result_follows_corrections_and_goes_with_an_erased_image(images, researcher):
    measure()
    address = researcher.get("/collections/photos/results/representation/").url
    work()
    page = researcher.get(address).text
    assert "42.9% of the 7 faces" in page
    assert "Labelled by a machine" in page
    review(images[0], gender="male")
    assert "The data has changed" in researcher.get(f"{address}part/").text
    erasure.erase_images([images[1].pk])
    assert Run.objects.get().outcome == {}


def test_the_api_analyses_only_ones_own_collection(images, researcher, outsider):
    replies = [
        one.post("/api/kinds/detection/analyses/", {"collection": "photos"}, "application/json")
        for one in (researcher, outsider)
    ]
    assert [reply.status_code for reply in replies] == [202, 400]
    assert Run.objects.get().collection == photos()
