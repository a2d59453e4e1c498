import re

from corpus.models import Collection
from tests.support.labelling import make_study


def test_faces_that_no_detector_found_leave_no_hole_in_the_words(researcher):
    study = make_study(2)
    assert "2 cropped faces, found by the detector none." in study.design.methods(study)
    Collection.objects.update(detector="")
    methods = study.design.methods(study)
    assert "2 cropped faces." in methods and not re.search(r"\s[\s.,;]", methods)
    assert "· detector" not in researcher.get("/collections/faces-photos/").text
