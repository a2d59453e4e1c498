"""Steps that browser tests share."""

import csv

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
PASSWORD = "a long test password"
AXE = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
"""WCAG 2.2's rule for targets is off unless asked for."""


def expect_page(page, name):
    expect(page.locator("main")).to_have_attribute("data-page", name)


def assert_accessible(page):
    results = Axe().run(page, options=AXE)
    assert results.violations_count == 0, results.generate_report()


def assert_usable(page):
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def go_to(page, section, tab=None):
    """By the masthead, and then by one of the section's tabs."""
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()
    if tab:
        page.get_by_role("navigation", name=section).get_by_role("link", name=tab).click()


def open_tab(page, name):
    page.get_by_role("navigation", name="Study").get_by_role("link", name=name).click()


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
