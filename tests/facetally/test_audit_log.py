"""Each way in leaves the same entry. test_every_route.py looks for routes that leave none."""

import logging
import re

import pytest
from waitress.wasyncore import dispatcher

from crowd.models import Study
from crowd.recruiters.prolific import submission_sync
from foundation.accounts import audit_log
from foundation.logs import RedactionFilter
from foundation.models import AuditEvent
from tests.crowd.recruiters.prolific import conftest as on_prolific
from tests.crowd.recruiters.prolific.conftest import prolific  # noqa: F401
from tests.crowd.recruiters.prolific.test_pages import confirmation
from tests.support.analyses import HEIGHTS, install_mean, upload
from tests.support.labelling import Coder, labelled_study, make_collection, make_study
from tests.support.reference import ROOT

PAGE, API = "/studies/faces", "/api/studies/faces"
PERSON = f"{API}/people/p0001"
WHY = {"reason": "Too quick"}
DOCUMENT = {"design": "face-labelling", "labelling": {"collection": "faces-photos"}}
TOML = 'design = "face-labelling"\n[labelling]\ncollection = "faces-photos"'
# The action that is logged; then the page, the API's address and the command that cause it.
STEPS = [
    (
        "created",
        ("/new/study/face-labelling/", {"name": "faces", "toml": TOML}),
        ("/api/studies/", {"name": "faces", "document": DOCUMENT}),
        "study create faces --file study.toml",
    ),
    (
        "edited",
        (f"{PAGE}/edit/", {"toml": TOML}),
        (f"{API}/", {"document": DOCUMENT}),
        "study update faces --file study.toml",
    ),
    *(
        (
            logged,
            (f"{PAGE}/state/", {"change": verb}),
            (f"{API}/{verb}/", {}),
            f"study {verb} faces",
        )
        for verb, logged in [
            ("open", "opened"),
            ("extend", "extended"),
            ("pause", "paused"),
            ("close", "closed"),
        ]
    ),
    (
        "excluded",
        (f"{PAGE}/people/1/exclude/", WHY),
        (f"{PERSON}/exclude/", WHY),
        "study exclude faces p0001 --reason quick",
    ),
    (
        "restored",
        (f"{PAGE}/people/1/restore/", {}),
        (f"{PERSON}/restore/", {}),
        "study restore faces p0001",
    ),
    (
        "cloned",
        (f"{PAGE}/clone/", {"name": "again"}),
        (f"{API}/clone/", {"name": "again"}),
        "study clone faces again",
    ),
    (
        "exported",
        (f"{PAGE}/labels.csv", None),
        (f"{API}/tables/labels.csv", None),
        "export faces labels -o labels.csv",
    ),
    (
        "exported",
        (f"{PAGE}/images.zip", None),
        (f"{API}/images.zip", None),
        "export faces images -o images.zip",
    ),
]


def logged_by(act, *arguments):
    """The one who acted, and what they did, in the last entry that `act` adds."""
    before = AuditEvent.objects.count()
    act(*arguments)
    added = AuditEvent.objects.order_by("pk")[before:]
    return [(event.by, event.action) for event in added][-1:]


@pytest.mark.parametrize("way", ["page", "api", "command"])
def test_every_change_to_a_study_and_every_export(researcher, command, way, tmp_path, monkeypatch):
    make_collection(2, "faces-photos", files=True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.toml").write_text(TOML)

    def send(address, given):
        if given is None:
            return researcher.get(address).getvalue()
        if way == "page":
            hashes = list(Study.objects.values_list("hash", flat=True))
            return researcher.post(address, {**given, "hash": hashes})
        method = researcher.patch if address == f"{API}/" else researcher.post
        return method(address, given, "application/json")

    for action, page, api, typed in STEPS:
        if way == "command":
            ((by, logged),) = logged_by(command, *typed.split())
            assert (audit_log.COMMAND_LINE in by, logged) == (True, action)
        else:
            assert logged_by(send, *(page if way == "page" else api)) == [("researcher", action)]
        if action == "opened":
            Coder(Study.objects.get(), "worker-7").work()
    assert not re.search("worker-7|quick", str(list(AuditEvent.objects.values())))


def test_other_commands_that_hand_out_a_studys_data(command, tmp_path, monkeypatch):
    mean = install_mean(monkeypatch)
    monkeypatch.setattr("analysis.web.pack.analyses.list_recipes", lambda study: [])
    labelled_study(2)
    make_study(name="lab", recruiting={"recruiter": "links"}, draft=True)
    command("people", "links", "lab", "first-coder")
    for typed in [
        ("analyze", mean.name, "faces", "-o", tmp_path),
        ("pack", "faces", "-o", tmp_path / "pack.zip"),
        ("export", "faces-photos", "faces", "-o", tmp_path / "faces.csv"),
        ("people", "links", "lab"),
    ]:
        assert logged_by(command, *typed) == [(audit_log.COMMAND_LINE, "exported")], typed


def test_deleting_a_result_or_a_file(researcher):
    file = upload(HEIGHTS)
    run = researcher.post(
        "/api/kinds/agreement/analyses/", {"files": [file.pk]}, "application/json"
    )
    assert logged_by(researcher.delete, run.json()["url"]) == [("researcher", "deleted")]
    assert logged_by(researcher.post, f"/files/{file.pk}/delete/") == [("researcher", "deleted")]


@pytest.mark.parametrize("way", ["page", "command"])
def test_every_payment(prolific, researcher, command, way):  # noqa: F811
    study = on_prolific.make_study()

    def pay(page, form, typed):
        """First for the total, which spends nothing and is not logged, then with it."""
        before = AuditEvent.objects.count()
        if way == "page":
            address = f"{PAGE}/prolific/{page}/"
            sent = confirmation(researcher.post(address, form))
            confirm = [researcher.post, address, sent]
        else:
            verb, *rest = typed.split()
            total = command("prolific", verb, "faces", *rest).split()[-1]
            confirm = [command, "prolific", verb, "faces", *rest, "--confirm", total]
        assert AuditEvent.objects.count() == before
        confirm[0](*confirm[1:])
        event = AuditEvent.objects.order_by("pk")[before]
        assert event.by == ("researcher" if way == "page" else audit_log.COMMAND_LINE)
        assert "£" in event.detail

    command("prolific", "draft", "faces", "--places", 2)
    pay("change", {"change": "publish"}, "publish")
    pay("change", {"change": "places", "places": 3}, "places 3")
    on_prolific.take_part(prolific, study.recruitments.get())
    on_prolific.take_part(prolific, study.recruitments.get())[1]["status"] = "TIMED-OUT"
    submission_sync.sync_study(study)
    pay("approve", {}, "approve")
    bonus = {"purpose": "thanks", "who": "unpaid", "amount": "1"}
    pay("bonus", bonus, "bonus --purpose thanks --to unpaid --amount 1")


def test_only_the_rate_limit_reads_an_ip_address():
    """test_every_route.py checks that none is written, for the requests that it makes."""
    pattern = "REMOTE_(ADDR|HOST)|forwarded.for|real.ip|IPAddressField"
    sources = [path for app in ROOT.glob("*/__init__.py") for path in app.parent.rglob("*.py")]
    reading = {
        path.name
        for path in sources
        if re.search(pattern, path.read_text("utf-8"), re.I) and "tests" not in path.parts
    }
    assert len(sources) > 100
    assert reading == {"rate_limits.py"}  # It counts arrivals by network, in memory alone.


@pytest.mark.parametrize("peer", [("203.0.113.77", 4000), ("2001:db8::77", 4000, 0, 0)])
def test_the_servers_log_names_no_ip_address(peer):
    connection = dispatcher(map={})
    connection.addr, connection.connected = peer, True
    record = logging.makeLogRecord({"msg": f"closing channel {connection!r} (OSError)"})
    assert peer[0] in record.msg
    RedactionFilter().filter(record)
    assert record.getMessage() == "closing channel <waitress.wasyncore.dispatcher> (OSError)"
