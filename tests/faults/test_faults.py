"""A few rounds of faults. `python -m benchmarks.faults` does a hundred."""

from contextlib import closing

import pytest

from tests.faults.harness import Harness
from tests.faults.sites import OneMachine, SeveralMachines

PLANTED = {
    "label lost": "UPDATE annotation_label SET revision = 0 WHERE id = "
    "(SELECT min(label_id) FROM annotation_revision)",
    "revision extra": """INSERT INTO annotation_revision
        (label_id, number, request, kind, answers, answered_at)
        SELECT label_id, 2, 'again', kind, answers, answered_at FROM annotation_revision LIMIT 1""",
    "step lost": "DELETE FROM experiments_response WHERE id = "
    "(SELECT max(id) FROM experiments_response)",
    "is not the image that was sent": "UPDATE experiments_upload SET stored_name = 'gone' "
    "WHERE id = (SELECT min(id) FROM experiments_upload)",
    "progress counts": "UPDATE annotation_tally SET count = count + 1 WHERE key = 'face:resolved'",
}


@pytest.mark.sqlite
def test_one_machine_loses_nothing_and_a_planted_loss_is_found(tmp_path):
    with OneMachine(tmp_path) as site, closing(harness := Harness(site)):
        harness.run(["kill_worker", "kill_web", "fill_disk", "kill_web"])
        assert harness.differences() == []
        assert min(harness.acknowledged().values()) >= 5

        for statement in PLANTED.values():
            site.run_sql(statement)
        found = "\n".join(harness.differences())
        assert [words for words in PLANTED if words not in found] == []


@pytest.mark.postgres
def test_several_machines_lose_nothing_whichever_part_fails(tmp_path):
    with SeveralMachines(tmp_path) as site, closing(harness := Harness(site)):
        harness.run(sorted({*site.KILLS, *site.OUTAGES}))
        assert harness.differences() == []
        assert min(harness.acknowledged().values()) >= 5
