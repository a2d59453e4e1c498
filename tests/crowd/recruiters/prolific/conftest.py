import pytest

from crowd import recruiters
from crowd.participants import flow
from crowd.recruiters.prolific import client, drafts, recruitments, verification
from tests.support import labelling
from tests.support.prolific import TOKEN, Prolific

ON_PROLIFIC = {
    "recruiting": {"recruiter": "prolific", "reward": 150, "currency": "GBP", "minutes": 10},
    "consent": {"contact": "Write to ethics@example.org."},
}


@pytest.fixture
def prolific(settings, monkeypatch):
    with Prolific() as server:
        settings.PROLIFIC_API = server.address
        monkeypatch.setenv(client.TOKEN_VARIABLE, TOKEN)
        monkeypatch.setattr(client, "RETRY_DELAYS_SECONDS", (0, 0))
        monkeypatch.setattr(verification, "skip_until", 0.0)
        yield server


def make_study(name="faces", **settings):
    return labelling.make_study(2, name, **{**ON_PROLIFIC, **settings})


@pytest.fixture
def study(db):
    return make_study()


def publish(study, places=3):
    draft = recruitments.create_draft(study, drafts.DraftOptions(places=places), by="researcher")
    total = recruitments.quote_publishing(draft).total
    recruitments.publish(draft, confirmed=total, by="researcher")
    return draft


@pytest.fixture
def recruitment(prolific, study):
    return publish(study)


def arrive(prolific, recruitment, kind=labelling.Coder, participant=None):
    """Someone who has taken a place on Prolific and started here, and their submission."""
    submission, study = prolific.join(recruitment.prolific_id, participant), recruitment.study
    flow.arrive(study, recruiter_id=submission["participant"], submission_id=submission["id"])
    return kind(study, submission["participant"]), submission


def take_part(prolific, recruitment, *, passes=True):
    coder, submission = arrive(prolific, recruitment)
    coder.work(passes=passes).person.refresh_from_db()
    assert coder.person.completion_code in recruiters.get_codes(recruitment.study)
    prolific.submit(submission, coder.person.completion_code)
    return coder.person, submission


def logged(study, word):
    events = study.project.audit_events.filter(action__contains=word).order_by("pk")
    return list(events.values_list("action", "detail"))
