"""A researcher clears a flood of reports."""

from playwright.sync_api import expect

from tests.support.pages import assert_accessible, create_account

BUILD = """
from foundation.files import data_folder; data_folder.migrate()
from tests.support.labelling import NO_CHECK, Coder, make_study
coder = Coder(make_study(6, files=True, attention=NO_CHECK))
for _ in range(4):
    coder.report()
"""


def test_only_a_button_decides_and_only_what_it_names(installation, new_page):
    installation.run("shell", "--no-imports", "-c", BUILD)
    with installation.serving() as running:
        page = new_page()
        create_account(page, running.links["Researcher"])
        page.goto(f"{running.address}/reports/")
        assert_accessible(page)
        badges, boxes = page.locator("li.card .badge"), page.locator("[name=report]")
        expect(badges).to_have_text(["still shown", *["withheld"] * 3])

        boxes.nth(1).check()
        boxes.nth(1).press("Enter")
        boxes.nth(2).check()
        page.get_by_role("button", name="Remove selected").dblclick()
        expect(badges).to_have_text(["still shown", "withheld", "removed", "removed"])

        boxes.nth(0).check()
        page.get_by_role("button", name="Restore it").nth(1).click()
        expect(badges).to_have_text(["still shown", "removed", "removed", "restored"])
