"""Steps that browser tests share."""

import csv

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
PASSWORD = "a long test password"


def expect_page(page, name):
    expect(page.locator("main")).to_have_attribute("data-page", name)


def assert_accessible(page):
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


def assert_usable(page):
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def label(page, keys, times):
    for _ in range(times):
        expect(page.locator("#picture img")).to_be_visible()
        with page.expect_response("**/answers"):
            page.keyboard.type(keys)


def download(page, name):
    with page.expect_download() as started:
        press(page, name, "link")
    with started.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def create_account(page, link):
    page.goto(link)
    page.locator("[name=username]").fill("researcher")
    page.locator("[name=password1]").fill(PASSWORD)
    page.locator("[name=password2]").fill(PASSWORD)
    page.locator("[name=password2]").press("Enter")
    expect(page.get_by_role("heading", name="Your work")).to_be_visible()


def arrive_and_start(page, link):
    page.goto(link)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Skip these questions").click()
    page.get_by_role("button", name="Start").click()
