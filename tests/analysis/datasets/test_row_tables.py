"""Several files in the analyses that take each row as it is."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from tests.support.label_tables import numbers, rejected, saved


def two(folder, first, second):
    return [
        saved(folder, pd.DataFrame(table), name)
        for table, name in ((first, "a.csv"), (second, "b.csv"))
    ]


def test_images_that_are_numbered_anew_are_not_merged_unasked(tmp_path):
    files = two(
        tmp_path,
        {"image": range(1, 11), "faces": [1] * 10},
        {"file": range(1, 11), "detected": ["yes", "no"] * 5},
    )

    with rejected("share 10 values of image, such as '1'.*--same-faces.*--no-same-faces"):
        numbers("detection", *files)
    apart = numbers("detection", *files, same_faces=False)
    assert (apart["images"], apart["rate"]) == (20, 0.75)
    assert [(one["group"], one["rate"]) for one in apart["attributes"][0]["groups"]] == [
        ("a", 1),
        ("b", 0.5),
    ]
    assert numbers("detection", *files, same_faces=True)["images"] == 10


def test_an_address_is_one_image_and_other_ids_need_no_question(tmp_path):
    urls = [f"https://example.org/{at}.jpg" for at in range(6)]
    files = two(tmp_path, {"url": urls[:4], "faces": 1}, {"url": urls[2:], "faces": 1})
    assert numbers("detection", *files)["images"] == 6

    files = two(tmp_path, {"image": [1, 2], "faces": 1}, {"image": [3, 4], "faces": 0})
    assert numbers("detection", *files)["rate"] == 0.5


def test_an_input_that_lacks_a_role_is_not_left_out(tmp_path):
    files = two(tmp_path, {"image": [1, 2], "faces": 1}, {"image": [3, 4], "hits": 0})

    with rejected("b.csv has no column"):
        numbers("detection", *files)
    assert numbers("detection", *files, columns={"b.csv:faces": "hits"})["rate"] == 0.5
    with rejected("b.csv has no column faces"):
        numbers("regress", *files, outcome="faces", terms=["image"])


def test_a_machine_coder_is_scored_on_the_faces_of_every_file(tmp_path):
    genders = ["female", "male"] * 3
    files = two(
        tmp_path,
        {"face": range(6), "predicted": genders, "gender": genders},
        {"face": range(6), "model_gender": "female", "human_gender": genders},
    )

    with rejected("share 6 values of face"):
        numbers("machine-coder", *files)
    female, male = numbers("machine-coder", *files, same_faces=False)["tags"]
    assert (female["precision"], male["recall"]) == (pytest.approx(6 / 9), 0.5)


@pytest.mark.parametrize(("same", "people"), [(True, "C(subj)"), (False, "C(subj):C(source)")])
def test_participants_effects_follow_who_is_who(tmp_path, same, people):
    rng = np.random.default_rng(0)
    tables = []
    for level in (0, 3):
        x = rng.normal(level, size=40)
        subj, job = np.repeat(range(10), 4), np.tile(list("pqrs"), 10)
        tables.append({"subj": subj, "job": job, "x": x, "y": x + rng.normal(2 * level, size=40)})
    files, model = two(tmp_path, *tables), {"outcome": "y", "terms": ["x"]}
    pooled = pd.concat(pd.DataFrame(one).assign(source=at) for at, one in enumerate(tables))

    with rejected("share 10 values of subj.*--same-people.*--no-same-people"):
        numbers("regress", *files, **model, effects=["subj"])
    found = numbers("regress", *files, **model, effects=["subj", "job"], same_people=same)
    expected = smf.ols(f"y ~ x + job + {people}", pooled).fit().params["x"]
    assert found["recommended"]["coefficients"]["x"]["estimate"] == pytest.approx(expected)
