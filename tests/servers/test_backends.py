"""PostgreSQL's columns, the bucket and the broker, each by itself."""

import secrets

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DatabaseError, DataError, connection, models
from kombu import Connection

from corpus import upload_jobs
from corpus.gathering.models import Entry, Run
from corpus.models import ImageOccurrence, Intake
from foundation import jobs
from foundation.accounts import researchers
from foundation.db.sql import run_sql
from foundation.files import storage
from foundation.jobs import broker
from foundation.models import Job, Researcher
from tests.support.images import plain
from tests.support.jobs import declare_test_job
from tests.support.labelling import make_collection
from tests.support.servers import ObjectStore, Redis

pytestmark = [pytest.mark.postgres, pytest.mark.django_db]


def test_a_row_comes_back_as_it_would_from_sqlite():
    arguments = {"zebra": 1e22, "a": "\0", "in": {"z": 1.0, "b": None}}
    given = {"kind": "k" * 500, "arguments": arguments}
    Job.objects.bulk_create(Job(key=key, **given) for key in ["b", "É", "a", "B", "_"])
    assert repr(Job.objects.values(*given).first()) == repr(given)
    assert "".join(Job.objects.order_by("key").values_list("key", flat=True)) == "B_abÉ"
    assert not Job.objects.filter(attempt=2**70).exists()


def test_a_number_from_a_file_may_have_64_bits():
    ImageOccurrence.objects.create(image=make_collection(1).images.get(), file="a", rank=2**62)
    assert ImageOccurrence.objects.filter(rank=2**62).exists()


def test_only_choices_hashes_and_tokens_use_the_stock_text_and_json_fields():
    stock = {
        field.name
        for model in apps.get_models()
        if not model.__module__.startswith(("django.", "tests.")) and model is not Researcher
        for field in model._meta.local_fields
        if type(field) in (models.CharField, models.TextField, models.JSONField)
        and not field.choices
    }
    hashes = {"hash", "sha256", "original_sha256", "token_hash", "image"}
    assert stock == hashes | {"key", "secret", "token"}


def test_text_that_is_not_json_is_rejected():
    Job.objects.create(arguments={})
    with pytest.raises(DataError):
        run_sql("UPDATE foundation_job SET arguments = '{'")


@pytest.mark.django_db(transaction=True)
def test_a_worker_process_reconnects(postgres, task):
    task.enqueue("a")
    [(pid,)] = run_sql("SELECT pg_backend_pid()")
    postgres.run_sql(f"SELECT pg_terminate_backend({pid}, 5000)")
    with pytest.raises(DatabaseError):
        jobs.claim()
    assert jobs.claim().key == "a"


def test_a_query_looks_inside_json(task):
    task.enqueue_all({str(turn): {"at": {"turn": turn}} for turn in (2, 10)})
    Job.objects.filter(arguments__at__turn__lt=5).delete()
    assert Job.objects.get().key == "10"


def test_nul_is_stored_and_found_as_the_replacement_character(task):
    task.enqueue_all({"a\0b": {}, "c\0": {}})
    assert Job.objects.get(key="a\0b").key == "a\ufffdb"
    assert run_sql("SELECT %s::text", "a\0") == [("a\ufffd",)]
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
    task = declare_test_job(monkeypatch, lambda: runs.append(jobs.current_device()))
    task.using(queue=jobs.GPU).enqueue("a")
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
    with storage.local_path("a/1 é%+.jpg") as path:
        assert (path.name, path.read_bytes()) == ("1 é%+.jpg", b"one")
    storage.delete_folder("a")
    assert list(storage.walk("")) == ["large"] and not storage.exists("a/b/2.csv.gz")
    with pytest.raises(FileNotFoundError):
        storage.get("a/b/2.csv.gz")


def test_a_wrong_key_is_not_taken_for_a_missing_file(server):
    with server.as_storage({**server.new_bucket(), "AWS_SECRET_ACCESS_KEY": "wrong"}):
        for use in (storage.get, storage.exists, default_storage.delete):
            with pytest.raises(storage.StorageUnavailableError, match="refused"):
                use("a")


def test_an_upload_outlasts_the_store_being_down(store, monkeypatch):
    monkeypatch.setattr("corpus.cropping.crop_jobs.start", lambda collection: None)
    upload_jobs.receive_upload(
        researchers.default_project(), "photos", [ContentFile(plain(1), "a.png")], by="r"
    )
    store.stop()
    with pytest.raises(storage.FileNotStoredError, match="the object store does not answer"):
        storage.put("a", b"")
    jobs.run(jobs.claim())
    assert "does not answer" in Job.objects.get().error and not Intake.objects.get().outcome
    store.start()
    upload_jobs.add_upload(Intake.objects.get().pk)
    assert Intake.objects.get().outcome == "Added 1 image."
    assert [name.split("/")[0] for name in storage.walk("")] == ["images"]
