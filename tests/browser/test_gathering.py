from playwright.sync_api import expect

from tests.support import web
from tests.support.detectors import needs_detector
from tests.support.images import plain
from tests.support.pages import assert_accessible, create_account


@needs_detector
def test_a_researcher_goes_from_words_to_images_and_their_failures(installation, new_page):
    with web.serving() as search:
        search.results["cook"] = [search.put("a.png", plain(1)), search.url("gone.png")]
        installation.environment |= search.environment
        with installation.serving() as site:
            page = new_page()
            page.on("dialog", lambda dialog: dialog.accept())
            create_account(page, site.links["Researcher"])
            page.get_by_role("link", name="Search or download").click()
            page.get_by_label("Name of the new collection").fill("jobs")
            page.get_by_role("button", name="Create the collection").click()
            page.get_by_label("Type them, one per line").fill("cook\nwaitress\nuncle")
            page.get_by_role("button", name="Add these").click()

            page.get_by_role("link", name="Review them").click()
            page.get_by_label("waitress").check()
            assert_accessible(page)
            page.get_by_role("button", name="Keep selected").click()
            page.get_by_role("button", name="Drop all 1").click()
            page.get_by_role("link", name="Continue to the search plans").click()

            page.get_by_role("link", name="Create a plan").click()
            page.get_by_label("Name", exact=True).fill("first")
            page.get_by_label("Bing, by SearXNG").check()
            page.get_by_label("Pause").fill("0.1")
            assert_accessible(page)
            page.get_by_role("button", name="Save the plan").click()
            expect(page.get_by_text("2 queries, 2 searches")).to_be_visible()
            page.get_by_role("button", name="Start").click()

            expect(page.get_by_role("heading", name="first, wave 1 done")).to_be_visible()
            page.get_by_role("link", name="Failed: not found").click()
            expect(page.get_by_role("cell", name="gone.png")).to_be_visible()
            assert_accessible(page)
