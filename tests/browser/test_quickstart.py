from playwright.sync_api import expect

from tests.support.detectors import needs_detector
from tests.support.pages import arrive_and_start, assert_accessible, create_account


@needs_detector
def test_the_sample_gives_a_link_for_the_researcher_and_one_for_coders(installation, new_page):
    installation.first_start = True
    with installation.serving("quickstart") as site:
        coder = new_page()
        arrive_and_start(coder, site.links["Coders"])
        expect(coder.locator("#picture img")).to_be_visible()
        assert_accessible(coder)
        coder.keyboard.type("ypf4")
        expect(coder.locator("#count")).to_have_text("1 of 10 done")

        researcher = new_page()
        create_account(researcher, site.links["Researcher"])
        expect(researcher.get_by_text("0 of 10 faces resolved")).to_be_visible()
