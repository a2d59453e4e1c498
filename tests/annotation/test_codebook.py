import pytest

from corpus.models import Face
from corpus.moderation import reports
from crowd import tables
from crowd.participants import exclusions
from foundation.files import storage
from tests.support.labelling import NO_FACE, WOMAN, Coder, labelled_study, make_study

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("table", ["labels", "consensus", "revisions", "coders"])
def test_every_exported_column_is_described(table):
    book = tables.codebook(make_study(draft=True), table)
    assert [name for name, column in book.items() if not column.description] == []


def test_an_answers_description_holds_the_question_and_its_options():
    age = tables.codebook(make_study(draft=True), "labels")["age_bin"]
    assert "“Perceived age, in years”: 1 = 0 to 11; 2 = 12 to 17;" in age.description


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


def test_the_images_are_the_crops_that_nobody_has_reported():
    study = labelled_study(2, files=True)
    reported, shown = Face.objects.all()
    reports.report_face(reported.pk, reporter="someone", reason="")

    assert dict(tables.images(study)) == {f"faces/{shown.pk}.jpg": storage.get(shown.crop)}
