import pytest

from crowd.participants import flow, withdrawal
from foundation.errors import UserError
from foundation.tables import catalog
from tests.crowd.recruiters.prolific.conftest import make_study
from tests.support.database import everything_stored
from tests.support.kept import is_kept, kept_result
from tests.support.labelling import Coder, rows_of

HEADER = "Submission id,Participant id,Status,Started at,Completion code,Link,Total approvals,"
HEADER += "Age,Sex,Country of birth\n"
ROWS = {
    "id1": "412,34,Female,Namibia",
    "id2": "7,CONSENT_REVOKED,CONSENT_REVOKED,CONSENT_REVOKED",
    "id3": "9,DATA_EXPIRED,Prefer not to say,Not Applicable",
    "id9": "1,50,Male,Ireland",
}
COLUMNS = ["age", "country_of_birth", "sex", "total_approvals", "withheld"]


@pytest.fixture
def study(db):
    study = make_study(labelling={"labels_per_face": 5})
    for number in range(1, 5):
        Coder(study, f"id{number}")
    return study


@pytest.fixture
def bring(command, tmp_path):
    def run(rows, submission="s"):
        lines = [
            f"{submission},{id_},APPROVED,2026-01-01,C1,/?p={id_},{rest}\n" for id_, rest in rows
        ]
        (tmp_path / "export.csv").write_text(HEADER + "".join(lines))
        return command("prolific", "demographics", "faces", tmp_path / "export.csv")

    return run


def exported(study):
    rows = rows_of(study, "coders")
    names = [name for name in rows[0] if name.startswith("prolific_")]
    assert names == [f"prolific_{name}" for name in COLUMNS]
    return [[row[name] for name in names] for row in rows]


def test_special_values_are_missing_with_their_cause(study, bring):
    assert bring(ROWS.items()) == (
        "Imported the demographics of 3 people; 1 revoked their consent; "
        "1 with expired answers; 1 skipped, having no data here.\n"
    )
    assert exported(study) == [
        [34, "Namibia", "Female", 412, None],
        [None, None, None, None, "consent_revoked"],
        [None, None, "Prefer not to say", 9, "data_expired"],
        [None] * 5,
    ]
    assert catalog.get_table(study, "coders").columns["prolific_age"][1:3] == (
        "integer",
        "demographic",
    )


def test_a_revocation_reaches_kept_results_and_outlasts_an_older_file(study, bring):
    bring(ROWS.items())
    run = kept_result(study)
    bring([("id1", ROWS["id2"])])
    assert not is_kept(run)
    bring(ROWS.items())
    assert exported(study)[0] == [None, None, None, None, "consent_revoked"]


def test_an_answer_that_expires_after_its_import_is_kept(study, bring):
    bring(ROWS.items())
    bring([("id1", "500,DATA_EXPIRED,Female,DATA_EXPIRED")])
    assert exported(study)[0] == [34, "Namibia", "Female", 500, "data_expired"]


def test_returning_one_submission_does_not_revoke_the_next(study, bring):
    person = study.people.get(number=1)
    flow.change_submission(person, "first")
    bring([("id1", ROWS["id2"])], "first")
    flow.change_submission(person, "top-up")
    bring([("id1", ROWS["id1"])], "top-up")
    bring([("id1", ROWS["id2"]), ("id3", ROWS["id3"])], "first")
    assert exported(study)[0] == [34, "Namibia", "Female", 412, None]


def test_a_withdrawal_erases_them_for_good(study, bring):
    bring(ROWS.items())
    withdrawal.withdraw(study.people.get(number=1))
    bring(ROWS.items())
    assert exported(study)[0] == [None] * 5
    assert "Namibia" not in everything_stored()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("id1", ROWS["id1"]), ("id2", "1,old,Male,Peru")], "row 3: 'old' is not a number"),
        ([("id1", ROWS["id1"]), ("id1", ROWS["id9"])], "row 3: .*earlier row"),
        ([("id9", ROWS["id9"])], "another study's file"),
    ],
)
def test_a_faulty_file_imports_nothing(study, bring, rows, message):
    with pytest.raises(UserError, match=message):
        bring(rows)
    assert "prolific_age" not in catalog.get_table(study, "coders").columns
