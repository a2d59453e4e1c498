"""Where known faces, imports, whole images, returns and erasure meet."""

import pytest

from annotation.assignment import conflicts
from annotation.models import Bar, Item, KnownFace, Label, PracticeAnswer
from annotation.quality import practice
from corpus.moderation.erasure import erase_images
from crowd.participants import submissions, withdrawal
from foundation.errors import UserError
from tests.support.invariants import assert_rules_hold
from tests.support.kept import is_current, is_kept, kept_result
from tests.support.known import HIDDEN, PRACTICE, give, reach_known, study_with_known
from tests.support.label_tables import findings, numbers, saved
from tests.support.labelling import (
    MAN,
    NO_CHECK,
    WOMAN,
    Coder,
    face_states,
    labelled_study,
    make_collection,
    make_study,
    rows_of,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def exported(command, tmp_path):
    def labels(study):
        command("export", study.name, "labels", "-o", path := tmp_path / f"{study.name}.csv")
        return path

    return labels


def studies_of_one_collection(*names):
    faces = make_collection(2)
    return [make_study(name=name, collection=faces, attention=NO_CHECK) for name in names]


def test_a_returned_label_does_not_count_after_an_import(command, exported):
    old, new = studies_of_one_collection("old", "new")
    submissions.mark_returned(Coder(old).work().person, timed_out=False)
    command("import", "new", exported(old))
    assert [row["status"] for row in rows_of(new, "labels")] == ["excluded"] * 2


def test_the_first_coders_of_two_exported_studies_stay_two_people(command, exported):
    one, other, both = studies_of_one_collection("one", "other", "both")
    Coder(one).work(WOMAN)
    Coder(other).work(MAN)
    command("import", "both", exported(one), exported(other))
    labels = sorted((row["coder"], row["gender"]) for row in rows_of(both, "labels"))
    assert labels == [("p0001", "female")] * 2 + [("p0002", "male")] * 2


def test_a_studys_own_export_is_not_counted_a_second_time(command, exported):
    [study] = studies_of_one_collection("faces")
    Coder(study).work()
    with pytest.raises(UserError, match="would count twice"):
        command("import", "faces", exported(study))
    assert len(rows_of(study, "labels")) == 2


def test_a_study_of_whole_images_takes_an_import_and_is_topped_up(command, tmp_path):
    question = {"key": "place", "prompt": "Where?", "options": ["inside", "outside"]}
    scheme = {"unit": "image", "labels_per_face": 2, "questions": [question]}
    study = make_study(2, files=True, attention=NO_CHECK, labelling=scheme)
    table = saved(tmp_path, "coder,file,place\na,0.jpg,inside\nb,0.jpg,inside")
    command("import", "faces", table)
    assert Coder(study).work({"place": "outside"}).desk.answered == 1
    assert face_states(study) == ["resolved", "open"]
    withdrawal.erase(study.people.get(number=1), by="researcher")
    assert face_states(study) == ["open", "open"]


def test_a_withdrawal_takes_known_answers_and_what_ties_them_to_an_upload():
    study = study_with_known()
    coder = Coder(study).work()
    conflicts.bar(coder.person, [Item.objects.filter(pool=study.pk).first().face_id])
    assert rows_of(study, "known-answers")

    withdrawal.withdraw(coder.person)

    assert (rows_of(study, "known-answers"), Bar.objects.count()) == ([], 0)
    assert_rules_hold(study)


def test_a_coder_carries_on_when_the_known_faces_are_erased_under_them():
    study = study_with_known(rows=HIDDEN + PRACTICE)
    coder = Coder(study)
    practice.store_answer(coder.person, practice.remaining_faces(coder.person)[0], "answer", WOMAN)
    reach_known(coder)

    erase_images(list(KnownFace.objects.values_list("item__face__image", flat=True)))

    assert coder.work().person.finished_at
    assert (Label.objects.count(), PracticeAnswer.objects.count()) == (12, 0)
    assert_rules_hold(study)


def test_a_corrected_truth_erases_kept_results():
    study = study_with_known(1)
    run = kept_result(study)
    give(study, ["nurse/0.jpg,male,30"])
    assert not is_kept(run)


def test_a_known_answer_outdates_kept_results():
    study = study_with_known()
    coder = reach_known(Coder(study))
    run = kept_result(study)
    assert is_current(run)
    coder.answer()
    assert not is_current(run)


@pytest.mark.parametrize("kind", ["agreement", "consensus", "age-gap"])
def test_a_returned_coder_changes_no_number(kind):
    study = labelled_study(8, attention=NO_CHECK)
    before, first = numbers(kind, study), study.people.first()
    submissions.mark_returned(first, timed_out=False)
    contrary = Coder(study).work({**MAN, "age_bin": "1"})
    submissions.mark_reinstated(first)
    submissions.mark_returned(contrary.person, timed_out=True)

    after = numbers(kind, study)

    assert after.pop("dropped") == {**before.pop("dropped"), "status returned": 8}
    assert findings(after) == findings(before)
