"""The demo is made once, as a user makes it, and every test looks at that one."""

import html
import re
import time

import httpx
import pytest

from facetally.demo import folder, world
from facetally.demo.effects import PLANTED
from foundation.errors import UserError
from tests.support.installation import Installation

pytestmark = pytest.mark.sqlite


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """An installation that is set up for servers, none of which the demo may use."""
    made = Installation(tmp_path_factory.mktemp("demo"))
    made.environment |= {
        "DATABASE_URL": "not a database",
        "FACETALLY_S3_BUCKET": "not a bucket",
        "FACETALLY_PUBLIC_URL": "not an address",
    }
    return made


@pytest.fixture(scope="module")
def demo(real):
    with real.serving("demo") as running:
        yield running


@pytest.fixture(scope="module")
def visitor(demo):
    with httpx.Client(base_url=demo.address, follow_redirects=True, trust_env=False) as client:
        client.timeout = 60
        client.get(demo.links["Researcher"]).raise_for_status()
        patience = time.monotonic() + 300
        while "being computed" in client.get("/demo/").text and time.monotonic() < patience:
            time.sleep(0.5)
        yield client


def test_the_reports_recover_every_planted_effect(visitor):
    tour = visitor.get("/demo/").text
    number = r'<td class="number">(\S+)</td>\s*'
    rows = re.findall(rf'{number}{number}<td class="number">(\S+) to (\S+)</td>', tour)
    assert [float(row[0]) for row in rows] == [effect.planted for effect in PLANTED]
    for planted, found, low, high in (map(float, row) for row in rows):
        assert low < planted < high and low < found < high
        assert low * high > 0, "The interval would allow no effect at all."


def test_every_report_is_drawn_and_marked_as_simulated(visitor):
    addresses = set(re.findall(r'<h3><a href="([^"]+/\d+/)">', visitor.get("/demo/").text))
    assert len(addresses) == 11
    for address in addresses:
        assert visitor.get(f"{address}numbers.json").json()["simulated"] is True
        page = visitor.get(address).text
        figure = html.unescape(re.findall(r'<img[^>]* src="([^"]+\.svg\?[^"]*)"', page)[0])
        assert "Simulated data" in visitor.get(figure).text


def test_every_link_on_the_tour_works(visitor):
    links = set(re.findall(r'<a [^>]*href="(/[^"]*)"', visitor.get("/demo/").text))
    answers = {link: visitor.get(link).status_code for link in links}
    assert answers == dict.fromkeys(links, 200)


@pytest.mark.parametrize("role", ["Coder", "Participant", "Rater"])
def test_a_visitor_can_take_part_as_someone_new_each_time(demo, role):
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
        pages = [client.get(demo.links[role]).text for _ in range(2)]
    assert all('data-page="consent"' in page for page in pages)
    assert len({re.search(r'data-person="(.*?)"', page)[1] for page in pages}) == 2


def test_only_the_printed_link_signs_a_visitor_in(demo):
    with httpx.Client(base_url=demo.address, trust_env=False, timeout=60) as stranger:
        assert stranger.get("/demo/enter/guessed/").status_code == 410
        assert stranger.get("/demo/").headers["Location"].startswith("/sign-in/")


def test_a_real_installation_has_no_such_link(researcher):
    assert researcher.get("/demo/").status_code == 404
    assert researcher.get("/demo/enter/guessed/").status_code == 404


def test_it_keeps_to_its_own_folder_where_commands_reach_it(real, demo):
    assert {path.name for path in real.home.iterdir()} == {"demo", "secret-key", "prepare.lock"}
    inside = Installation(real.folder)
    inside.home = real.home / "demo"
    inside.environment["FACETALLY_HOME"] = str(inside.home)
    assert {row["simulated"] for row in inside.export(world.AUDIT, "scores")} == {"true"}


def test_a_second_demo_leaves_the_first_alone(real, demo):
    assert "running already" in real.attempt("demo", "--port", 0).stderr
    assert (real.home / "demo" / folder.FILLED).exists()


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {"FACETALLY_HOME": str(tmp_path)})
    return tmp_path


@pytest.mark.parametrize("filled", [False, True])
def test_only_a_half_made_demo_is_started_afresh(home, filled):
    with folder.use_demo_folder():
        (home / "demo" / "facetally.sqlite3").touch()
        if filled:
            folder.mark_filled()
    with folder.use_demo_folder():
        assert (home / "demo" / "facetally.sqlite3").exists() == filled


def test_a_users_own_folder_called_demo_is_not_touched(home):
    (home / "demo").mkdir()
    (home / "demo" / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="is not the demo's"), folder.use_demo_folder():
        pass
    assert [path.name for path in (home / "demo").iterdir()] == ["notes.txt"]
