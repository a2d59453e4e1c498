import re

import pytest

from corpus.models import Collection, Face
from crowd.participants import exclusions
from tests.support.labelling import NO_FACE, WOMAN, Coder, make_study

pytestmark = pytest.mark.django_db


def test_the_methods_paragraph_has_the_real_counts():
    study = make_study(3, pilot=True, labelling={"labels_per_face": 2})
    first = Face.objects.first().pk
    Coder(study).work(passes=False)
    exclusions.exclude(Coder(study).work().person, by="researcher", reason="careless")
    Coder(study, simulated=True).work(lambda face: NO_FACE if face == first else WOMAN)
    Coder(study).work(lambda face: NO_FACE if face == first else WOMAN)

    text = study.design.methods(study)

    assert text.startswith("The study held 3 cropped faces")
    assert "resolved by 2 labels, each from another coder." in text
    assert text.endswith(
        "Of 4 coders who answered (1 simulated), 1 failed the attention check, 0 had not completed "
        "it and the researchers excluded 1, which left 2. With 4 counted labels, the faces stood "
        "at 2 resolved, 1 dropped as not a face."
    )


def test_faces_that_no_detector_found_leave_no_hole_in_the_words(researcher):
    study = make_study(2)
    assert "2 cropped faces, found by the detector none." in study.design.methods(study)
    Collection.objects.update(detector="")
    methods = study.design.methods(study)
    assert "2 cropped faces." in methods and not re.search(r"\s[\s.,;]", methods)
    assert "· detector" not in researcher.get("/collections/faces-photos/").text
