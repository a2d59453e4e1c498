"""From a zip to approved submissions, with no terminal. Prolific is the local stand-in.

The links back to Prolific are read, and never followed.
"""

import shutil
from collections import Counter
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from facetally import sample
from tests.support.detectors import needs_detector
from tests.support.pages import (
    arrive_and_start,
    assert_usable,
    create_account,
    download,
    expect_page,
    label,
    open_tab,
    press,
)
from tests.support.processes import wait_until
from tests.support.prolific import TOKEN, Prolific

FACES = 3
SETTINGS = {
    "Labels per face": "2",
    "Ethics contact": "Write to ethics@example.org.",
    "Payment per participant": "1.50",
    "Currency": "GBP",
    "Minutes per participant": "10",
}


@pytest.fixture
def prolific(installation):
    with Prolific() as server:
        installation.environment |= {
            "FACETALLY_PROLIFIC_API": server.address,
            "FACETALLY_PROLIFIC_TOKEN": TOKEN,
        }
        yield server


def upload_and_open(page, folder):
    sample.write(folder / "photos")
    archive = shutil.make_archive(folder / "doctors", "zip", folder / "photos", "doctor")
    press(page, "Upload", "link")
    page.locator("[name=name]").fill("doctors")
    page.locator("[name=files]").set_input_files(archive)
    press(page, "Upload and crop")
    expect(page.locator(".crops img")).to_have_count(FACES, timeout=120_000)

    press(page, "Create a labelling study", "link")
    page.locator("[name=name]").fill("paid")
    page.get_by_label("Recruiter", exact=True).select_option("prolific")
    for words, value in SETTINGS.items():
        page.get_by_label(words, exact=True).fill(value)
    press(page, "Save the draft")
    expect(page.get_by_text("£4.50")).to_be_visible()
    press(page, "Open the study")
    expect(page.get_by_text(f"0 of {FACES} faces resolved")).to_be_visible()


def publish(page, prolific):
    open_tab(page, "Prolific")
    press(page, "Draft a recruitment", "link")
    page.get_by_label("Places").fill("4")
    page.get_by_label("Screeners").fill("Fluent languages: English")
    assert_usable(page)
    press(page, "Create the draft")
    press(page, "Review and publish")
    expect(page.get_by_text("Total: £8.00")).to_be_visible()
    assert_usable(page)
    [study] = prolific.studies.values()
    assert study["status"] == "UNPUBLISHED"
    press(page, "Confirm and spend £8.00")
    expect(page.get_by_text("The recruitment is active, with 4 places.")).to_be_visible()
    return study["id"]


def start(page, prolific, study):
    submission = prolific.join(study)
    arrive_and_start(page, prolific.link(submission))
    return submission


def finish(page, prolific, submission, faces=FACES, answer="up"):
    """The check comes last, since the study is short."""
    label(page, "ypf3", faces)
    page.get_by_label(answer, exact=True).check()
    press(page, "Continue")
    if answer == "up":
        press(page, "Finish and get my code")
    expect_page(page, "finished")
    way_back = page.get_by_role("link", name="Return to Prolific").get_attribute("href")
    prolific.submit(submission, *parse_qs(urlsplit(way_back).query)["cc"])


def approve_and_reward(page):
    press(page, "Sync now")
    expect(page.get_by_text("3 awaiting review, 1 returned.")).to_be_visible()
    expect(page.get_by_role("row", name="failed check")).to_contain_text("Pay them")
    assert_usable(page)
    press(page, "Review and approve in bulk")
    press(page, "Confirm and spend £4.50")
    press(page, "Sync now")
    expect(page.get_by_text("3 approved, 1 returned.")).to_be_visible()

    page.get_by_text("Pay a bonus").click()
    page.get_by_label("Purpose").fill("Our outage")
    page.get_by_label("Amount per person").fill("0.30")
    press(page, "Review the bonus")
    press(page, "Confirm and spend £1.20")


@needs_detector
def test_from_a_zip_to_approved_submissions(installation, prolific, new_page, tmp_path):
    researcher, worker = new_page(), new_page()
    with installation.serving() as site:
        create_account(researcher, site.links["Researcher"])
        upload_and_open(researcher, tmp_path)
        study = publish(researcher, prolific)

        careless = start(worker, prolific, study)
        finish(worker, prolific, careless, answer="fish")
        expect(worker.get_by_text("You are still paid")).to_be_visible()
        leaver = start(worker, prolific, study)
        label(worker, "ypm6", 2)
        leaver["status"] = "RETURNED"
        press(researcher, "Sync now")
        expect(researcher.get_by_text("1 awaiting review, 1 returned.")).to_be_visible()
        interrupted = start(worker, prolific, study)
        label(worker, "ypf3", 1)
        site.process.kill()

    with installation.serving(port=urlsplit(site.address).port):
        worker.goto(prolific.link(interrupted))
        finish(worker, prolific, interrupted, FACES - 1)
        last = start(worker, prolific, study)
        finish(worker, prolific, last)
        approve_and_reward(researcher)
        paid = [careless, interrupted, last]
        wait_until(lambda: [one["bonus_payments"] for one in paid] == [[30]] * 3)
        assert [one["status"] for one in paid] == ["APPROVED"] * 3
        assert (leaver["status"], leaver["bonus_payments"]) == ("RETURNED", [])

        open_tab(researcher, "Progress")
        expect(researcher.get_by_text(f"{FACES} of {FACES} faces resolved")).to_be_visible()
        open_tab(researcher, "Data")
        labels = download(researcher, "labels.csv")
    assert Counter((row["coder"], row["gender"], row["status"]) for row in labels) == {
        ("p0001", "female", "failed_check"): FACES,
        ("p0002", "male", "returned"): 2,
        ("p0003", "female", "counted"): FACES,
        ("p0004", "female", "counted"): FACES,
    }
    assert not any(one["participant"] in str(labels) for one in [leaver, *paid])
