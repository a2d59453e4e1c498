"""A researcher who never opens a terminal, from a zip to an open study."""

import shutil

from playwright.sync_api import expect

from facetally import sample
from tests.support.detectors import needs_detector
from tests.support.pages import PHONE, assert_usable, create_account, expect_page, label, press


def upload_and_discard(page, archive):
    press(page, "Upload images", "link")
    page.get_by_label("Name of the new collection").fill("photos")
    tables = [{"name": name, "mimeType": "text/csv", "buffer": b"x"} for name in ("a.csv", "b.csv")]
    page.locator("#files").set_input_files(tables)
    press(page, "Upload and crop")
    expect(page.get_by_role("alert")).to_contain_text("one table at a time")
    assert_usable(page)
    page.locator("#files").set_input_files(archive)
    press(page, "Upload and crop")
    expect(page.locator(".crops img")).to_have_count(10)
    expect(page.get_by_text("You can leave this page")).to_have_count(0)
    assert_usable(page)

    page.get_by_label("Category").fill("doctor")
    press(page, "Filter")
    expect(page.locator(".crops img")).to_have_count(3)
    press(page, "Select all")
    press(page, "Discard the selected faces")
    expect(page.locator(".crops .discarded")).to_have_count(3)
    assert_usable(page)


def set_up_and_preview(page):
    press(page, "Create a labelling study", "link")
    page.get_by_label("Name", exact=True).fill("first")
    page.get_by_label("Recruiter").select_option("Prolific")
    page.get_by_label("Payment per participant").fill("0.30")
    assert_usable(page)
    press(page, "Save the draft")
    expect(page.get_by_text("below Prolific's minimum").first).to_be_visible()
    expect(page.get_by_role("button", name="Open the study")).to_be_disabled()
    assert_usable(page)

    press(page, "Edit", "link")
    page.get_by_label("Ethics contact").fill("ethics@example.org")
    page.get_by_label("Minutes per participant").fill("4")
    press(page, "Save the draft")
    press(page, "Preview as a coder", "link")
    for button in ("I agree", "Skip these questions", "Start"):
        press(page, button)
    expect_page(page, "work")
    label(page, "ypf4", 1)
    assert_usable(page)
    label(page, "n\n", 4)
    press(page, "Finish and get my code")
    expect_page(page, "check")
    press(page, "Leave the preview", "link")


@needs_detector
def test_from_a_zip_to_an_open_study_on_a_phone(installation, new_page, tmp_path):
    sample.write(tmp_path / "sample")
    archive = shutil.make_archive(tmp_path / "photos", "zip", tmp_path / "sample")
    with installation.serving() as site:
        page = new_page(**PHONE)
        create_account(page, site.links["Researcher"])
        assert_usable(page)
        upload_and_discard(page, archive)
        set_up_and_preview(page)

        page.once("dialog", lambda question: question.accept())
        press(page, "Open the study")
        expect(page.get_by_role("heading", name="0 of 7 faces resolved")).to_be_visible()
        assert_usable(page)
