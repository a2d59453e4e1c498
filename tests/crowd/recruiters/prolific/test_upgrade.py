import shutil
import sqlite3
from contextlib import closing

from crowd.payments.models import PaidTask
from crowd.recruiters.prolific.models import Bonus, Submission
from facetally.backups import database
from tests.support.reference import ROOT

STORED = """
INSERT INTO crowd_recruitment
    (id, study_id, prolific_id, status, places, reward, minutes, audience, sync_error)
    VALUES (90, 1, 'r', 'ACTIVE', 9, 115, 7, '{}', '');
INSERT INTO crowd_submission
    (id, recruitment_id, prolific_id, person_id, status, code, return_requested) VALUES
    (91, 90, 'made-good', 1, 'TIMED-OUT', '', 0), (92, 90, 'top-up', 1, 'APPROVED', '', 0),
    (93, 90, 'came-late', NULL, 'AWAITING REVIEW', '', 0),
    (94, 90, 'part', NULL, 'TIMED-OUT', '', 0),
    (95, 90, 'sent', NULL, 'APPROVAL SENT', '', 0);
INSERT INTO crowd_bonusbatch
    (id, recruitment_id, "order", purpose, prolific_id, amount, total, state, confirmed_by, error)
    VALUES (90, 90, 'o', 'time', 'b', 1, 1, 'paid', 'owner', '');
INSERT INTO crowd_bonus (batch_id, submission_id, purpose_key, cents, committed, paid) VALUES
    (90, 91, 'time', 115, 1, 1), (90, 92, 'time', 30, 1, 1), (90, 93, 'time', 115, 1, 1),
    (90, 94, 'time', 50, 1, 1);
"""


def test_the_bonuses_and_approvals_of_the_first_release_count(db, tmp_path):
    path = tmp_path / "old"
    shutil.copy(ROOT / "tests/released/0.1.0/home/facetally.sqlite3", path)
    with closing(sqlite3.connect(path)) as file:
        file.executescript(STORED)
    database.migrate_file(path, "old")
    with database.open_file(path):
        submissions, bonuses, paid = (
            model.objects.using(database.ALIAS) for model in (Submission, Bonus, PaidTask)
        )
        assert {one.submission_id for one in bonuses.filter(for_task=True)} == {91, 93, 94}
        keys = {one.account_key for one in submissions.filter(pk__gt=90).exclude(pk=94)}
        assert {one.account for one in paid.all()} == keys
        assert submissions.get(approval_asked_at__isnull=False).prolific_id == "sent"
