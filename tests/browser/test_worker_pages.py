"""Every page that a worker can meet, at the narrowest width, and the researcher's side of them."""

import json

from playwright.sync_api import expect

from tests.browser.by_hand import assert_tab_reaches_everything, assert_text_can_double
from tests.support.pages import assert_usable, create_account, expect_page
from tests.support.reference import ROOT

TEMPLATES = ROOT / "templates"
BUILD = """
from foundation.files import data_folder; data_folder.migrate()
from tests.support import worker_pages; worker_pages.main()
"""


def worker_templates():
    """Whatever is built on the worker's frame, and the parts that are chosen by name."""
    files = [
        one for one in TEMPLATES.rglob("*.html") if "worker/base.html" in one.read_text("utf-8")
    ]
    for parts in ("worker/*.html", "*/_instructions.html", "experiments/questions/*.html"):
        files += TEMPLATES.glob(parts)
    return {one.relative_to(TEMPLATES).as_posix() for one in files}


def test_every_worker_page_is_accessible(installation, new_page):
    built = json.loads(installation.run("shell", "--no-imports", "-c", BUILD))
    unchecked = worker_templates() - set(built["templates"])
    assert not unchecked, "Add a page that shows these to tests/support/worker_pages.py."

    with installation.serving() as site:
        page = new_page(viewport={"width": 320, "height": 568})
        for name, path in built["paths"].items():
            page.goto(site.address + path)
            expect_page(page, name.partition(":")[0])
            assert_usable(page)
            assert_tab_reaches_everything(page)
            assert_text_can_double(page)

        page.get_by_role("button", name="Finish").click()  # The experiment's, with no answers.
        expect(page.get_by_text("Add an image.").first).to_be_visible()
        assert_usable(page)
        page.get_by_role("link", name="Years in the job").press("Enter")
        expect(page.get_by_role("spinbutton", name="Years in the job")).to_be_focused()

        page.goto(site.address + built["paths"]["check"])
        page.get_by_label("Strongly agree").check()
        page.get_by_role("button", name="Continue").click()
        code, way_back = page.locator("#code"), page.get_by_role("link", name="Return to Prolific")
        assert way_back.get_attribute("href").endswith(f"?cc={code.inner_text()}")
        assert_usable(page)

        create_account(page, site.links["Researcher"])
        for path in ("faces/recruiting", "faces/people/1/erase", "faces/import", "lab/recruiting"):
            page.goto(f"{site.address}/studies/{path}/")
            assert_usable(page)
        page.get_by_label("Names, one per line").fill("Coder A\nCoder B")
        page.get_by_role("button", name="Create links").click()
        expect(page.get_by_role("row").filter(has_text="?key=")).to_have_count(2)
        assert_usable(page)
