"""PostgreSQL's columns, the bucket and the broker, each by itself."""

import secrets

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from kombu import Connection

from corpus import upload_jobs
from corpus.gathering.models import Entry, Run
from corpus.models import ImageOccurrence, Intake
from foundation import jobs
from foundation.accounts import researchers
from foundation.db.sql import run_sql
from foundation.files import storage
from foundation.jobs import broker
from foundation.models import Job
from tests.support.images import plain
from tests.support.labelling import make_collection
from tests.support.servers import ObjectStore, Redis

pytestmark = [pytest.mark.postgres, pytest.mark.django_db]


def test_a_row_comes_back_as_it_would_from_sqlite():
    arguments = {"zebra": 1e22, "a": "\0", "in": {"z": 1.0, "b": None}}
    given = {"kind": "k" * 500, "attempt": 2**40, "arguments": arguments}
    Job.objects.bulk_create(Job(key=key, **given) for key in ["b", "É", "a", "B", "_"])
    assert repr(Job.objects.values(*given).first()) == repr(given)
    assert "".join(Job.objects.order_by("key").values_list("key", flat=True)) == "B_abÉ"
    assert not Job.objects.filter(attempt=2**70).exists()


def test_a_query_looks_inside_json():
    jobs.enqueue_all("test", {str(turn): {"at": {"turn": turn}} for turn in (2, 10)})
    Job.objects.filter(arguments__at__turn__lt=5).delete()
    assert Job.objects.get().key == "10"


def test_nul_is_stored_and_found_as_the_replacement_character():
    jobs.enqueue_all("test", {"a\0b": {}, "c\0": {}})
    assert Job.objects.get(key="a\0b").key == "a\ufffdb"
    assert not Job.objects.filter(key="a\0").exists()


def test_an_image_may_come_from_a_very_long_url():
    image, url = make_collection(1).images.get(), secrets.token_hex(4000)
    for _ in range(2):
        ImageOccurrence.objects.bulk_create(
            [ImageOccurrence(image=image, file=url)], ignore_conflicts=True
        )
    run = Run.objects.create(collection=image.collection)
    Entry.objects.create(run=run, file=url)
    assert (ImageOccurrence.objects.get(file=url).image, Entry.objects.get(file=url).run) == (
        image,
        run,
    )


def test_a_commit_waits_for_the_disk_whatever_the_server_says():
    sql = "SELECT setting, source FROM pg_settings WHERE name = 'synchronous_commit'"
    assert run_sql(sql) == [("on", "client")] and connection.vendor == "postgresql"


def test_a_message_is_sent_once_and_again_when_redis_loses_it(monkeypatch):
    runs = []
    monkeypatch.setitem(jobs.handlers, "test", lambda: runs.append(jobs.device()))
    jobs.enqueue("test", "a", queue=jobs.GPU)
    with Redis() as redis, Connection(redis.variables["CELERY_BROKER_URL"]) as link:

        def sent():
            for queue in (jobs.ORDINARY, jobs.GPU):
                broker.send_due(link, queue)
            return [redis.ask("LLEN", f"facetally.{queue}") for queue in ("ordinary", "gpu")]

        assert sent() == sent() == [0, 1]
        redis.flush()
        assert sent() == [0, 1]
    for job_id in [Job.objects.get().pk] * 2:
        broker.run_job(job_id, jobs.GPU)
    assert runs == ["cuda"]


@pytest.fixture(scope="module")
def server():
    with ObjectStore() as store:
        yield store


@pytest.fixture
def store(server):
    with server.as_storage():
        yield server


def test_a_bucket_keeps_lists_and_deletes_as_a_folder_does(store):
    files = {"a/1 é%+.jpg": b"one", "a/b/2.csv.gz": b"", "large": secrets.token_bytes(9_000_000)}
    storage.put("a/1 é%+.jpg", b"replaced")
    for name, content in files.items():
        storage.put(name, content)
    assert {name: storage.get(name) for name in storage.walk("")} == files
    with storage.on_disk("a/1 é%+.jpg") as path:
        assert (path.name, path.read_bytes()) == ("1 é%+.jpg", b"one")
    storage.delete_folder("a")
    assert list(storage.walk("")) == ["large"] and not storage.exists("a/b/2.csv.gz")
    with pytest.raises(FileNotFoundError):
        storage.get("a/b/2.csv.gz")


def test_a_wrong_key_is_not_taken_for_a_missing_file(server):
    with server.as_storage({**server.new_bucket(), "AWS_SECRET_ACCESS_KEY": "wrong"}):
        for use in (storage.get, storage.exists, default_storage.delete):
            with pytest.raises(storage.Unavailable, match="refused"):
                use("a")


def test_an_upload_outlasts_the_store_being_down(store, monkeypatch):
    monkeypatch.setattr("corpus.cropping.crop_jobs.start", lambda collection: None)
    upload_jobs.receive(
        researchers.default_project(), "photos", [ContentFile(plain(1), "a.png")], by="r"
    )
    store.stop()
    with pytest.raises(storage.NotStored, match="the object store does not answer"):
        storage.put("a", b"")
    jobs.run(jobs.claim())
    assert "does not answer" in Job.objects.get().error and not Intake.objects.get().outcome
    store.start()
    upload_jobs.run_job(Intake.objects.get().pk)
    assert Intake.objects.get().outcome == "Added 1 image."
    assert [name.split("/")[0] for name in storage.walk("")] == ["images"]
