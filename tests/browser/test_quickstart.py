from playwright.sync_api import expect

from tests.support.detectors import needs_detector
from tests.support.images import write_files
from tests.support.pages import (
    PASSWORD,
    PHONE,
    arrive_and_start,
    assert_usable,
    create_account,
    go_to,
    label,
)
from tests.support.processes import wait_until

LONG_NAME = "notes_from_the_search_for_doctors_and_engineers_on_the_first_day.txt"


def sign_in(page, password):
    page.get_by_label("Username").fill("researcher")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


@needs_detector
def test_from_the_two_links_to_a_label_the_crops_and_a_report_on_a_phone(installation, new_page):
    installation.first_start = True
    write_files(installation.home / "sample", {LONG_NAME: b"notes"})
    with installation.serving("quickstart") as site:
        page = new_page(**PHONE)
        page.goto(site.links["Researcher"])
        assert_usable(page)
        create_account(first := new_page(), site.links["Researcher"])
        expect(first.get_by_text("0 of 10 faces resolved")).to_be_visible()
        page.reload()
        expect(page.get_by_role("heading", name="This link has been used")).to_be_visible()
        assert_usable(page)

        page.goto(f"{site.address}/collections/sample/")
        sign_in(page, "a wrong password")
        expect(page.get_by_role("alert")).to_be_visible()
        assert_usable(page)
        sign_in(page, PASSWORD)
        crops = page.locator(".crops img")
        expect(crops).to_have_count(10)
        expect(crops.first).not_to_have_js_property("naturalWidth", 0)

        coder = new_page()
        arrive_and_start(coder, site.links["Coders"])
        label(coder, "ypf4", 1)
        expect(coder.locator("#count")).to_have_text("1 of 10 done")
        coder.locator("#report").click()
        coder.locator("#reason").fill("This looks like a child.")
        coder.locator("#send-report").click()
        wait_until(lambda: "a child" in page.request.get(f"{site.address}/reports/").text())

        page.reload()
        page.get_by_text("Download its tables").click()
        page.get_by_text("1 file was left out").click()
        expect(page.get_by_text(LONG_NAME)).to_be_visible()
        expect(page.locator(".crops .veiled")).to_have_count(1)
        assert_usable(page)

        go_to(page, "Images", "Reported images")
        expect(page.get_by_text("This looks like a child.")).to_be_visible()
        expect(page.get_by_alt_text("The reported face")).to_be_hidden()
        page.get_by_text("Show the image").click()
        expect(page.get_by_alt_text("The reported face")).not_to_have_js_property("naturalWidth", 0)
        assert_usable(page)
        page.get_by_role("button", name="Restore it").click()
        expect(page.get_by_role("status")).to_have_text("Restored 1 image.")
