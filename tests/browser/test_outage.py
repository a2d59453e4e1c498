"""The server is killed under a worker's page, which says that it is retrying, and carries on."""

import tomllib

import pytest
from playwright.sync_api import expect

from tests.browser.test_experiment import DOCUMENTS, pick
from tests.faults.people import Line
from tests.faults.researcher import Researcher
from tests.faults.sites import OneMachine
from tests.support.experiments import picture
from tests.support.pages import arrive_and_start, expect_page, label
from tests.support.processes import wait_until


@pytest.mark.sqlite
def test_pages_retry_through_a_kill_and_a_full_disk(tmp_path, new_page):
    # With no mount, so that the other way of filling a disk is tried too.
    with OneMachine(tmp_path, may_mount=False) as site, (line := Line(site)).client:
        researcher = Researcher(site, line)
        researcher.upload("faces", 4)
        wait_until(lambda: not site.run_sql("SELECT id FROM foundation_job"))
        faces = {"design": "face-labelling", "pilot": False, "labelling": {"collection": "faces"}}
        coder, participant = new_page(), new_page()
        arrive_and_start(coder, researcher.open_study("faces", faces)["link"])
        mixed = tomllib.loads(DOCUMENTS["mixed"]) | {"pilot": False}
        arrive_and_start(participant, researcher.open_study("mixed", mixed)["link"])
        expect(coder.locator("#picture img")).to_be_visible()

        with site.fill_disk():
            pick(participant, picture(1))
            expect(participant.get_by_text("not arrived yet, and we are retrying")).to_be_visible()
        expect(participant.get_by_text("Your image is added")).to_be_visible()
        participant.get_by_role("slider").press("End")
        participant.get_by_label("Why").last.fill("it came first")

        with site.kill_web():
            coder.keyboard.type("ypf4")
            participant.locator("#continue").click()
            for page in (coder, participant):
                expect(page.locator("#trouble")).to_contain_text("we are retrying")

        expect_page(participant, "finished")
        expect(coder.locator("#trouble")).to_be_hidden()
        label(coder, "ypm5", 1)
        labels = researcher.table("studies/faces", "labels")
        assert sorted(row["gender"] + row["age_bin"] for row in labels) == ["female4", "male5"]
        [trial] = researcher.table("studies/mixed", "trials")
        assert (trial["age"], trial["why"]) == ("100", "it came first")
        assert len(researcher.table("studies/mixed", "uploads")) == 1
