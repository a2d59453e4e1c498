"""Practice, and the researcher's review, by someone who never touches the mouse."""

import random

from playwright.sync_api import expect

from tests.support.pages import arrive_and_start, assert_accessible, create_account

FACES = 16
BUILD = f"""
from foundation.files import data_folder; data_folder.migrate()
from tests.support.known import HIDDEN, PRACTICE, study_with_known
print(study_with_known({FACES}, rows=HIDDEN + PRACTICE, files=True).arrival_path)
"""


def answer_without_shortcuts(page):
    """Tab, Space, the arrows and Enter, as a screen reader sends them."""
    page.locator("[name=has_face]").first.focus()
    for key in ("Space", "Tab", "Space", "Tab", "ArrowDown", "Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)


def test_a_keyboard_user_practises_works_and_raises_no_sign(installation, new_page):
    path = installation.run("shell", "--no-imports", "-c", BUILD).strip()
    with installation.serving() as running:
        page = new_page()
        arrive_and_start(page, running.address + path)
        expect(page.get_by_role("heading", name="Practice 1 of 2")).to_be_visible()
        page.wait_for_load_state()
        assert_accessible(page)
        page.keyboard.type("4ypf55")
        expect(page.get_by_role("heading", name="a little older")).to_be_visible()
        assert_accessible(page)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Practice 2 of 2", exact=True)).to_be_visible()
        page.wait_for_load_state()
        page.get_by_role("button", name="Report").click()
        assert_accessible(page)
        page.get_by_role("button", name="Cancel").click()
        page.keyboard.type("n\n")
        page.get_by_role("link", name="Start the real work").press("Enter")

        pace = random.Random(0)
        for done in range(FACES + 4):
            expect(page.locator("#count")).to_contain_text(f"{done} of")
            expect(page.locator("#picture img")).to_be_visible()
            page.wait_for_timeout(pace.uniform(160, 300))
            page.keyboard.type("ypf4") if done % 2 else answer_without_shortcuts(page)
        expect(page.locator("#finish")).to_be_visible()

        other = new_page()
        arrive_and_start(other, running.address + path)
        for number, keys in enumerate(("s\n", "rblurred"), 1):
            expect(other.get_by_role("heading", name=f"Practice {number} of")).to_be_visible()
            other.wait_for_load_state()
            other.keyboard.type(keys)
        other.get_by_role("button", name="Report it").click()
        expect(other.locator("#count")).to_contain_text("0 of")

        console = new_page()
        create_account(console, running.links["Researcher"])
        console.goto(f"{running.address}/reports/")
        expect(console.get_by_text("p0002 in faces")).to_have_count(1)
        expect(console.get_by_text("p0001 in faces")).to_have_count(0)
        expect(console.get_by_text("blurred")).to_be_visible()
        console.goto(f"{running.address}/studies/faces/quality/")
        expect(console.get_by_role("row", name="Known female")).to_be_visible()
        assert_accessible(console)
        console.goto(f"{running.address}/studies/faces/people/1/")
        signs = console.locator("section", has_text="Signs of automation")
        expect(signs.locator("p").first).to_have_text("None.")
        assert_accessible(console)
