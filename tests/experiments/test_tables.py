import pytest

from foundation.tables import catalog
from tests.support.experiments import Volunteer, make_experiment, rows

pytestmark = pytest.mark.django_db


def choice(key, options):
    return {"key": key, "type": "choice", "prompt": "Pick one", "options": options}


def make_survey(*arms):
    """Each arm is a list of questions, which it asks once."""
    steps = ([{"key": "page", "when": "before", "questions": questions}] for questions in arms)
    return make_experiment(
        "custom",
        title="Survey",
        consent={"text": "Consent"},
        instructions={"text": "Answer"},
        completion={"debrief": "Thanks"},
        experiment={"arms": [{"name": f"arm{n}", "steps": own} for n, own in enumerate(steps)]},
    )


def test_choices_are_numbers_only_if_they_are_in_every_arm():
    shared = [choice("rating", [3, 4]), choice("code", ["007", "8"])]
    study = make_survey([*shared, choice("size", [1, 2])], [*shared, choice("size", ["1", "big"])])
    Volunteer(study).work()

    [row] = rows(study, "participants")
    assert (row["rating"], row["code"], row["size"]) == (3, "007", "1")
    assert catalog.get_table(study, "participants").to_frame()["rating"].dtype == "Int64"


def test_a_question_keeps_its_column_when_an_added_one_has_the_same_name():
    study = make_survey([choice("same_id_as", ["yes", "no"])])
    Volunteer(study).work()

    [row] = rows(study, "participants")
    assert (row["same_id_as"], row["same_id_as_2"]) == ("yes", None)
