"""Two students use one browser, and the first comes back."""

from playwright.sync_api import expect

from tests.support.pages import PHONE, arrive_and_start, assert_usable, expect_page, press

BUILD = """
from foundation.files import data_folder; data_folder.migrate()
from tests.support.labelling import NO_CHECK, make_study
print(make_study(3, files=True, attention=NO_CHECK).arrival_path)
"""
KEEP = "([key, value]) => localStorage.setItem(key, JSON.stringify(value))"
NO_FACE = {"has_face": "no"}


def leave_unsent(page, request):
    """As when the connection is lost, and the tab is then closed."""
    picture = page.locator("#picture img")
    expect(picture).to_be_visible()
    body = {"task": int(picture.get_attribute("data-task")), "answers": NO_FACE, "request": request}
    key = f"{page.locator('main').get_attribute('data-person')}answers#{request}"
    page.evaluate(KEEP, [key, {"order": 1, "body": body}])
    return key


def test_each_keeps_their_own_work_and_a_withdrawal_clears_only_theirs(installation, new_page):
    path = installation.run("shell", "--no-imports", "-c", BUILD).strip()
    with installation.serving() as site:
        page, link = new_page(**PHONE), site.address + path
        arrive_and_start(page, link)
        expect_page(page, "work")
        own_address = page.url
        leave_unsent(page, "first")

        page.goto(link)
        assert_usable(page)
        with page.expect_response(f"{own_address}answers") as sent:
            press(page, "Continue: I started")
        assert sent.value.ok and page.url != own_address
        expect(page.get_by_text("1 of 3")).to_be_visible()
        at_the_visit = page.locator("main").get_attribute("data-person")

        page.goto(link)
        for button in ("Start as someone new", "I agree", "Skip these questions", "Start"):
            press(page, button)
        others = leave_unsent(page, "second")
        own = own_address.removeprefix(site.address)
        for key in (f"{own}answers#late", f"{own}draft", f"{at_the_visit}draft", "use-keys"):
            page.evaluate(KEEP, [key, {}])

        page.goto(f"{own_address}withdraw/")
        press(page, "Withdraw and erase")
        expect_page(page, "withdrawn")
        page.wait_for_load_state()
        assert page.evaluate("Object.keys(localStorage)") == [others]
