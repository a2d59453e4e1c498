"""Rate limits, limits on bodies, health routes, the log and the doctor."""

import io
import logging
import shutil
import sys
from collections import OrderedDict
from datetime import timedelta
from types import SimpleNamespace

import pytest
import tomlkit
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.test import Client, RequestFactory
from django.utils import timezone

from corpus.models import Image
from crowd.models import Person, Study
from experiments.models import Upload
from foundation import logs
from foundation.errors import UserError
from foundation.files import data_folder
from foundation.models import Job
from foundation.web import rate_limits
from tests.support.experiments import Volunteer, make_experiment, picture
from tests.support.labelling import WOMAN, Coder, make_study

ROOM = {"HTTP_X_FORWARDED_FOR": "203.0.113.7"}

pytestmark = pytest.mark.django_db


@pytest.fixture
def clock(monkeypatch):
    """Stands still until it is moved. Every bucket starts full."""
    stopped = SimpleNamespace(now=0.0)
    monkeypatch.setattr(rate_limits, "time", SimpleNamespace(monotonic=lambda: stopped.now))
    for rate in (
        rate_limits.ARRIVALS,
        rate_limits.UPLOADS_PER_PERSON,
        rate_limits.UPLOADS_PER_ADDRESS,
    ):
        monkeypatch.setattr(rate, "buckets", OrderedDict())
    return stopped


def use_up(rate, sender, leaving=0):
    for _ in range(rate.burst - leaving):
        rate.take(sender)


def test_a_lecture_hall_gets_in_and_a_flood_waits(clock):
    study = make_study()
    coder = Coder(study, "early")

    def arrive(name, **sender):
        return Client().get(study.arrival_path, {"id": name}, **sender)

    assert rate_limits.ARRIVALS.burst >= 600
    use_up(rate_limits.ARRIVALS, "203.0.113.7", leaving=2)
    assert [arrive(name, **ROOM).status_code for name in "abc"] == [200, 200, 429]
    refused = arrive("c", **ROOM)
    assert (refused["Retry-After"], "Try again in 1 second" in refused.text) == ("1", True)
    assert not Person.objects.filter(recruiter_id="c").exists()
    assert arrive("a", **ROOM).status_code == 200
    assert arrive("d", HTTP_X_FORWARDED_FOR="203.0.113.8").status_code == 200
    answer = {"task": coder.desk.tasks[0], "request": "1", "answers": WOMAN}
    path = f"{coder.person.get_absolute_url()}answers"
    assert Client().post(path, answer, "application/json", **ROOM).status_code == 200
    clock.now += 1
    assert arrive("c", **ROOM).status_code == 200
    assert "203.0" not in repr(rate_limits.ARRIVALS.buckets)


def test_one_participants_uploads_wait_and_their_neighbours_do_not(clock, client):
    study = make_experiment(experiment={"stimuli_per_person": 1})
    volunteers = [Volunteer(study) for _ in range(6)]
    uploading = []
    for one in volunteers:
        while one.step == "work" and not one.current_step.scheduled.step.image_keys:
            one.answer()
        uploading += [one] if one.step == "work" else []

    def send(one):
        form = {"position": one.participant.position, "question": "image"}
        return client.post(f"{one.path}uploads", {**form, "file": io.BytesIO(picture())}, **ROOM)

    use_up(rate_limits.UPLOADS_PER_PERSON, uploading[0].person.token, leaving=1)
    assert [send(uploading[at]).status_code for at in (0, 0, 1)] == [200, 429, 200]
    assert send(uploading[0]).json() == {"error": "The server is busy. Try again in 2 seconds."}
    assert list(Upload.objects.values_list("replaced", flat=True)) == [0, 0]
    use_up(rate_limits.UPLOADS_PER_ADDRESS, "203.0.113.7", leaving=2)
    assert send(uploading[1]).status_code == 429
    assert "busy" in client.post("/api/files/", {"file": io.BytesIO(b"a")}, **ROOM).json()["detail"]


@pytest.mark.parametrize(
    ("public", "peer", "forwarded", "counted"),
    [
        (False, "127.0.0.1", "", None),
        (True, "127.0.0.1", "", "127.0.0.1"),
        (True, "172.18.0.2", "made up, 203.0.113.7", "203.0.113.7"),
        (False, "192.168.1.9", "203.0.113.7", "192.168.1.9"),
        (True, "127.0.0.1", "2001:db8:0:1::77", "2001:db8:0:1::/64"),
        (True, "127.0.0.1", "::ffff:203.0.113.7", "203.0.113.7"),
        (True, "127.0.0.1", "nonsense", "unknown"),
    ],
)
def test_whose_address_counts(settings, public, peer, forwarded, counted):
    settings.PUBLIC_URL = "https://study.example.org" * public
    request = RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)
    assert rate_limits.client_network(request) == counted


def test_the_counts_stay_small_and_the_factor_widens_them(clock, settings, monkeypatch):
    monkeypatch.setattr(rate_limits, "MAX_KEYS", 5)
    settings.RATE_FACTOR, rate = 2, rate_limits.RateLimit(1, 1)
    for sender in "abcdefgg":
        rate.take(sender)
    with pytest.raises(rate_limits.RateLimitError):
        rate.take("g")
    assert len(rate.buckets) == 5


@pytest.mark.parametrize(
    ("kind", "limit"), [("application/json", 3), ("multipart/form-data; boundary=x", 100)]
)
def test_a_large_body_is_refused_unread(client, settings, kind, limit):
    settings.REQUEST_BYTES = 100_000_000
    claimed = {"CONTENT_TYPE": kind, "CONTENT_LENGTH": str(limit * 10**6 + 1)}
    response = client.generic("POST", "/sign-in/", b"x", HTTP_ACCEPT="text/html", **claimed)
    assert (response.status_code, response.wsgi_request._read_started) == (413, False)
    assert f"the limit of {limit} MB" in response.text


def test_only_what_the_proxy_got_unencrypted_is_redirected(client, settings):
    settings.SECURE_SSL_REDIRECT = True
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    unencrypted = {"HTTP_X_FORWARDED_PROTO": "http"}
    assert client.get("/sign-in/", **unencrypted)["Location"] == "https://testserver/sign-in/"
    assert client.get("/sign-in/").status_code == 200
    assert client.get("/healthz", HTTP_HOST="10.0.0.5", **unencrypted).json() == {"status": "ok"}


def test_readiness_names_what_is_down_and_health_does_not_care(client, monkeypatch):
    assert client.get("/readyz").json() == {"status": "ok"}
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM django_migrations WHERE app = 'facetally'")
    assert client.get("/readyz").json()["failing"] == ["database"]
    monkeypatch.setattr(default_storage, "exists", lambda name: 1 / 0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=4096))
    down = client.get("/readyz")
    assert (down.status_code, down.json()["failing"]) == (503, ["database", "storage", "disk"])
    assert client.get("/healthz").status_code == 200


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("from 203.0.113.7:4000.", "203.0.113.7"),
        ("from [2001:db8::77]:4000", "2001:db8::77"),
        ("GET https://x.org/a?id=worker-9&b=1 failed", "worker-9"),
        ("GET /submissions/60d9aadeb86739de712faee0/", "60d9aadeb86739de712faee0"),
        ("DETAIL:  Key (recruiter_id)=(worker-9) exists.", "worker-9"),
        ("at redis://:hunter2@cache/0", "hunter2"),
        ("Incorrect key sk-from-the-environment", "sk-from-the-environment"),
        ("Bearer ft_0123456789abcdefghij", "0123456789abcdefghij"),
        ("at /p/a-persons-token/answers", "a-persons-token"),
    ],
)
def test_a_secret_leaves_both_message_and_traceback(monkeypatch, line, secret):
    monkeypatch.setenv("FACETALLY_KEY_OPENAI", "sk-from-the-environment")
    try:
        raise ValueError(f"at 12:30:05 in rows[1:2:3]\n{line}")
    except ValueError:
        record = logging.makeLogRecord({"msg": line, "exc_info": sys.exc_info()})
    logs.RedactionFilter().filter(record)
    written = logging.Formatter().format(record)
    assert secret not in written
    assert "ValueError: at 12:30:05 in rows[1:2:3]" in written


def diagnosis(*arguments):
    printed = io.StringIO()
    try:
        call_command("doctor", *arguments, stdout=printed)
    except UserError as error:
        printed.write(str(error))
    return printed.getvalue()


def test_the_doctor_passes_a_sound_installation_and_names_each_fault(
    settings, tmp_path, monkeypatch
):
    settings.MEDIA_ROOT = tmp_path / "files"
    monkeypatch.setenv("FACETALLY_HOME", str(tmp_path / "home"))
    data_folder.create()
    study = make_study(files=True)
    assert "No problems" in (sound := diagnosis("--thorough"))

    default_storage.delete(lost := Image.objects.first().stored_name)
    long_ago = timezone.now() - timedelta(hours=1)
    Job.objects.create(kind="crop", key="1", arguments={}, available_at=long_ago)
    Job.objects.create(kind="crop", key="2", arguments={}, state="failed", error="No detector.")
    document = tomlkit.parse(study.text)
    document["recruiting"] = {"recruiter": "prolific"}
    Study.objects.update(text=tomlkit.dumps(document))
    data_folder.folder().chmod(0o755)
    monkeypatch.setenv("FACETALLY_SERVER_LOCAL", "no address")
    settings.PUBLIC_URL = "http://study.example.org"
    said = diagnosis()
    faults = [lost, "1 job overdue", "No detector.", "'faces' recruits on a site"]
    faults += ["chmod 700", "FACETALLY_SERVER_LOCAL must", "not https", "Found 4 problems"]
    assert [fault for fault in faults if fault not in said or fault in sound] == []

    (data_folder.folder() / data_folder.RELEASE_FILE).write_text("99.0")
    assert "newer than this one" in diagnosis()


@pytest.mark.sqlite
def test_the_doctor_reports_a_damaged_database_and_leaves_it(installation):
    installation.home.mkdir()
    (database := installation.home / "facetally.sqlite3").write_text("not a database" * 99)
    done = installation.attempt("doctor")
    assert (done.returncode, "cannot be opened" in done.stdout) == (1, True)
    assert database.read_text() == "not a database" * 99
