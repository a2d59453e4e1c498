import re
from urllib.parse import urlsplit

import httpx
import psutil
import pytest

from corpus import detectors
from corpus.cropping import crop_jobs
from corpus.models import Collection
from crowd.models import Study
from crowd.studies import lifecycle
from facetally import server
from foundation.errors import UserError
from tests.support.images import FixedDetector, crop_here, plain, write_files
from tests.support.processes import wait_until, wait_until_ended

PUBLIC = "https://study.example.org"


@pytest.fixture
def detector(monkeypatch):
    fixed = FixedDetector()
    monkeypatch.setattr(detectors, "choose", lambda name: detectors.Choice("fixed", None))
    monkeypatch.setattr(detectors, "load", lambda name: fixed)
    return fixed


@pytest.fixture
def quickstart(command, detector, monkeypatch):
    """Everything short of serving. Returns the path of the coders' link."""
    served = []
    monkeypatch.setattr(crop_jobs, "crop_collection", lambda collection, *_: crop_here(collection))
    monkeypatch.setattr(server.Server, "__init__", lambda *_: None)
    monkeypatch.setattr(server.Server, "serve", lambda _, say, links: served.append(links))

    def run(folder):
        command("quickstart", folder)
        return served.pop()["Coders"]

    return run


def test_quickstart_again_keeps_the_link_and_takes_in_new_photographs(quickstart, tmp_path):
    folder = write_files(tmp_path / "My photos", {"a.png": plain(1)})
    link = quickstart(folder)
    assert quickstart(write_files(folder, {"b.png": plain(2)})) == link
    study = Study.objects.get()
    assert (study.name, study.state, study.document.pilot) == ("my-photos", "open", False)
    assert study.design.progress(study).lines()[0] == "0 of 2 faces resolved"


def test_quickstart_keeps_two_folders_of_one_name_apart(quickstart, tmp_path):
    folders = [write_files(tmp_path / f"{n}/photos", {"a.png": plain(n)}) for n in (1, 2)]
    links = [quickstart(folder) for folder in folders * 2]
    assert links[0] == links[2] != links[1] == links[3]
    counts = Collection.objects.values_list("name", "image_count")
    assert dict(counts) == {"photos": 1, "photos-2": 1}


def test_quickstart_does_not_reopen_a_closed_study(quickstart, tmp_path):
    quickstart(write_files(tmp_path, {"a.png": plain(1)}))
    lifecycle.close(Study.objects.get())
    quickstart(tmp_path)
    assert Study.objects.get().state == "closed"


def test_quickstart_with_no_faces_says_so_and_can_be_run_again(quickstart, detector, tmp_path):
    boxes, detector.boxes = detector.boxes, []
    with pytest.raises(UserError, match="has no faces"):
        quickstart(write_files(tmp_path, {"a.png": plain(1)}))
    detector.boxes = boxes
    quickstart(write_files(tmp_path, {"b.png": plain(2)}))
    assert Study.objects.get().state == "open"


def test_the_worker_is_replaced_when_it_dies_and_ends_with_the_server(installation):
    with installation.serving() as site:
        assert site.address.startswith("http://127.0.0.1:")
        assert installation.run("signin").startswith(site.address)
        web = psutil.Process(site.process.pid)
        wait_until(web.children)
        [first] = web.children()
        first.kill()
        wait_until(lambda: set(web.children()) - {first})
        workers = web.children()
    assert site.process.returncode == 0
    wait_until_ended(workers)


def test_behind_an_https_proxy_the_link_is_public_and_works_once(installation):
    installation.environment["FACETALLY_PUBLIC_URL"] = PUBLIC
    as_proxy = {"Host": urlsplit(PUBLIC).hostname, "Origin": PUBLIC}
    with (
        installation.serving() as site,
        httpx.Client(base_url=site.address, headers=as_proxy, trust_env=False, timeout=60) as web,
    ):
        assert site.links["Researcher"].startswith(f"{PUBLIC}/welcome/")
        path = urlsplit(site.links["Researcher"]).path
        page = web.get(path)
        password = "a long test password"
        form = {"username": "researcher", "password1": password, "password2": password}
        form["csrfmiddlewaretoken"] = re.search(r'token" value="(\w+)"', page.text)[1]
        cookie = {"Cookie": page.headers["Set-Cookie"].partition(";")[0]}
        created = web.post(path, data=form, headers=cookie)
        assert created.headers["Location"] == "/"
        assert all("Secure" in one for one in created.headers.get_list("Set-Cookie"))
    with installation.serving() as site:
        assert site.links["Researcher"] == f"{PUBLIC}/"


@pytest.mark.parametrize(("public_url", "limit"), [("", 10**9), (PUBLIC, 10**8)])
def test_a_server_that_strangers_reach_takes_smaller_requests(settings, public_url, limit):
    settings.PUBLIC_URL, settings.ALLOWED_HOSTS = public_url, []
    made = server.Server("127.0.0.1", 0)
    made.socket.close()
    assert made.max_request_bytes == limit
