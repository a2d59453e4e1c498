"""Only those whom the first owner allows can spend the server's tokens and keys."""

from datetime import timedelta

import pytest
from django.utils import timezone

from audits.models import Audit
from corpus import collections
from corpus.gathering import plans, runs
from crowd.recruiters.prolific import submission_sync
from foundation.accounts import researchers, spending
from foundation.errors import UserError
from foundation.models import Job, Membership, Project, Researcher
from tests.audits.conftest import server  # noqa: F401
from tests.corpus.gathering.conftest import site  # noqa: F401
from tests.crowd.recruiters.prolific.conftest import make_study, prolific, publish  # noqa: F401
from tests.support.analyses import work
from tests.support.calling import resume_audit
from tests.support.resumes import Writer

# ruff: noqa: F811
TAB, WHOM = "/studies/faces/prolific/", "Ask researcher, who grants it"


@pytest.fixture
def guest(researcher, viewer):
    """An invited viewer, who then founds a project and so is its owner."""
    viewer.post("/projects/", {"name": "Own"})
    return viewer


def in_own_project(thing):
    thing.project = Project.objects.get(name="Own")
    thing.save()
    return thing


def test_nothing_reaches_prolific_without_the_permission(prolific, researcher, guest):
    recruitment = publish(study := make_study())
    prolific.submit(submission := prolific.join(recruitment.prolific_id))
    submission_sync.sync_study(in_own_project(study))
    calls = len(prolific.calls)
    for route, form in [
        ("draft", {"places": 800, "devices": "desktop", "screeners": "Age: 18-65"}),
        ("attach", {"address": recruitment.prolific_id}),
        ("sync", {}),
        *(("change", {"change": name}) for name in ("publish", "discard", "resume")),
        ("change", {"change": "places", "places": 6}),
        ("change", {"change": "places", "places": 6, "total": 600}),
        ("approve", {"total": 150}),
        ("refuse", {"submission": submission["id"], "message": "No."}),
        ("bonus", {"purpose": "x", "who": "approved", "amount": "900"}),
        ("bonus", {"order": "x", "total": 1}),
    ]:
        page = guest.post(f"{TAB}{route}/", form, follow=True).text
        assert WHOM in page.partition("notice error")[2], route
    assert len(prolific.calls) == calls
    assert "is paused" in guest.post(TAB + "change/", {"change": "pause"}, follow=True).text

    researcher.post("/spending/", {"grant": "viewer"})
    guest.post(TAB + "approve/", {"total": 150})
    assert submission["status"] == "APPROVED"
    page = researcher.get("/spending/").text  # They are no member of that project.
    assert "3 places published, for £4.50; £1.50 paid" in page
    assert "<td>viewer</td><td>asked for approvals</td><td>Own</td>" in page


def test_only_the_first_owner_and_the_shell_grant_it(researcher, guest, command):
    Membership.objects.update(role="owner")
    assert guest.post("/spending/", {"grant": "viewer"}).status_code == 403
    assert guest.get("/spending/").status_code == 403
    for _ in range(2):
        assert "researcher, viewer" in command("spending", "grant", "viewer")
    assert guest.post("/spending/", {"revoke": "researcher"}).status_code == 403
    researcher.post("/spending/", {"revoke": "viewer"})
    with pytest.raises(UserError, match="can always spend"):
        command("spending", "revoke", "researcher")
    events = researchers.default_project().audit_events.filter(subject="viewer").order_by("pk")
    assert [(one.by, one.action) for one in events] == [
        ("command line", spending.GRANTED),
        ("researcher", spending.REVOKED),
    ]


def test_a_model_server_needs_it_to_start_and_to_go_on(server, guest, command):
    audit = in_own_project(resume_audit(price_call=1, concurrency=1))
    assert WHOM in guest.get("/audits/cv/").text
    for route in ("change", "terms"):
        assert WHOM in guest.post(f"/audits/cv/{route}/", {"change": "start", "price_call": 0}).text
    assert (Audit.objects.get().state, Audit.objects.get().meter.price_call) == ("draft", 1)

    server.chat = Writer()
    command("spending", "grant", "viewer")
    guest.post("/audits/cv/change/", {"change": "start"})
    Researcher.objects.update(may_spend=False)
    Job.objects.update(state="failed")
    retry = f"/projects/{audit.project_id}/jobs/{Job.objects.get().pk}/"
    assert WHOM in guest.post(retry, follow=True).text
    Job.objects.update(state="queued")
    work()
    audit.refresh_from_db()
    assert (audit.state, server.received) == ("stopped", [])
    assert WHOM in audit.message

    command("audit", "resume", "cv", "--yes", "--background")
    work()
    assert "Own\tModel server\tcv\t20.00 at the prices given" in command("spending", "show")


def test_a_paid_search_needs_it_for_every_wave(site, guest, command):
    collection = collections.create(Project.objects.get(name="Own"), "c", by="viewer")
    written = {"categories": ["nurse"], "waves": 2, "days_between": 1}
    paid = plans.save(collection, "paid", written | {"engines": ["serpapi-google"]}, by="viewer")
    free = plans.save(collection, "free", written | {"engines": ["google"]}, by="viewer")
    plans.open_wave(free, 1, by="viewer")
    with pytest.raises(UserError, match=WHOM):
        plans.open_wave(paid, 1, by="viewer")

    command("spending", "grant", "viewer")
    runs.start(run := plans.open_wave(paid, 1, by="viewer"))
    command("spending", "revoke", "viewer")
    collection.plans.filter(name="paid").update(next_wave_at=timezone.now() - timedelta(1))
    runs.start_due_waves()
    work()
    with pytest.raises(UserError, match=WHOM):
        runs.start(run, by="viewer")
    assert (paid.runs.count(), site.asked) == (1, [])

    command("spending", "grant", "viewer")
    runs.start_due_waves()
    work()
    assert "SerpApi\tc: paid\t1 page of results" in command("spending", "show")
