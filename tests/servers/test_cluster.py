"""Two web servers and two Celery workers, which share only PostgreSQL, Redis and a bucket."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from facetally import sample
from tests.support.cluster import Cluster, inserting_job
from tests.support.processes import wait_until

pytestmark = pytest.mark.postgres
FACES = 10


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), durable=False) as running:
        yield running


@pytest.fixture(scope="module")
def pilot(cluster):
    """Uploaded to one web server, cropped by the workers, and labelled through both servers."""
    link = re.search(r"/welcome/\S+", cluster.run("signin"))[0]
    sample.write(folder := cluster.folder / "sample")
    pictures = [("files", (path.name, path.read_bytes())) for path in folder.rglob("*.jpg")]
    with httpx.Client(base_url=cluster.webs[0].address, trust_env=False, timeout=60) as client:

        def post(path, files=None, **form):
            client.get(path).raise_for_status()
            form["csrfmiddlewaretoken"] = client.cookies["csrftoken"]
            assert client.post(path, data=form, files=files).is_redirect

        post(link, username="first", password1="a long phrase", password2="a long phrase")
        post("/new/collection/", pictures, name="photos")
        wait_until(
            lambda: cluster.run_sql("SELECT face_count FROM corpus_collection") == [(FACES,)]
        )
        [(face,)] = cluster.run_sql("SELECT min(id) FROM corpus_face")
        # The other server knows the session, and finds the crop.
        crop = client.get(f"{cluster.webs[1].address}/crops/{face}.jpg")
        assert crop.content.startswith(b"\xff\xd8")
    design = ("--design", "face-labelling", "--collection", "photos", "--pilot")
    cluster.run("study", "create", "pilot", *design)

    def crowd(web):
        options = ("--people", 12, "--concurrency", 12, "--patience", 900, "--leave-rate", 0)
        cluster.run("simulate", "pilot", "--url", web.address, "--seed", web.port, *options)

    cluster.run("study", "open", "pilot")
    with ThreadPoolExecutor() as threads:
        list(threads.map(crowd, cluster.webs))
    return "pilot"


def jobs_left(cluster):
    return cluster.run_sql("SELECT key FROM foundation_job ORDER BY key")


def test_a_crowd_on_both_servers_gives_each_face_its_three_labels(cluster, pilot):
    labels = cluster.export(pilot, "labels")
    counted = Counter(row["face"] for row in labels if row["status"] == "counted")
    assert max(counted.values()) == 3 and counted.total() >= 2 * FACES
    assert len({(row["face"], row["coder"]) for row in labels}) == len(labels)
    totals = "SELECT key, sum(count) FROM annotation_tally WHERE key LIKE 'label:%' GROUP BY key"
    assert +Counter(dict(cluster.run_sql(totals))) == Counter(
        f"label:{r['status']}" for r in labels
    )
    assert "deadlock" not in cluster.postgres.log
    for machine in [*cluster.webs, *cluster.workers]:
        assert "Traceback" not in machine.log
        assert not (machine.folder / "home/files").exists()
        assert not list((machine.folder / "home").glob("*.sqlite3"))


def test_workers_carry_on_after_redis_is_flushed(cluster):
    cluster.redis.flush()
    for number in range(20):
        cluster.run_sql(inserting_job("empty-log", number))
    cluster.redis.flush()
    wait_until(lambda: not jobs_left(cluster))


def test_jobs_wait_for_redis_and_chores_do_not(cluster, pilot):
    wait_until(lambda: not jobs_left(cluster))
    cluster.redis.kill()
    cluster.run_sql(inserting_job("empty-log", "waiting"))
    wait_for_a_chore(cluster)
    assert jobs_left(cluster) == [("waiting",)]
    assert "Redis does not respond" in cluster.attempt("doctor").stdout
    cluster.redis.start()
    wait_until(lambda: not jobs_left(cluster))


def wait_for_a_chore(cluster):
    """The coders' time runs out, and a worker notices."""
    assert cluster.run_sql("UPDATE annotation_coder SET holds_until = now() RETURNING 1")
    wait_until(
        lambda: not cluster.run_sql("SELECT 1 FROM annotation_coder WHERE holds_until < now()")
    )


def test_everything_carries_on_after_postgres_restarts(cluster, pilot):
    cluster.postgres.restart()
    assert all(web.is_ready() for web in cluster.webs for _ in range(8))
    cluster.run_sql(inserting_job("empty-log", "after"))
    wait_until(lambda: not jobs_left(cluster))
    wait_for_a_chore(cluster)
    assert [worker.process.poll() for worker in cluster.workers] == [None, None]


def test_ordinary_workers_leave_the_gpus_jobs_alone(cluster):
    cluster.run_sql(inserting_job("empty-log", "gpu", queue="gpu"))
    cluster.run_sql(inserting_job("empty-log", "later"))
    wait_until(lambda: jobs_left(cluster) == [("gpu",)])
    cluster.run_sql("DELETE FROM foundation_job")
