"""From a link to a data set, as coders and a researcher meet it."""

from playwright.sync_api import expect

from tests.support.pages import (
    PHONE,
    arrive_and_start,
    assert_usable,
    create_account,
    download,
    expect_page,
    label,
    open_tab,
    press,
)

FACES = 6
BUILD = f"""
from foundation.files import data_folder; data_folder.migrate()
from tests.support.labelling import Coder, labelled_study, make_study
from crowd.participants import exclusions
study = labelled_study({FACES}, files=True, attention={{"earliest": 2, "latest": 2}})
exclusions.exclude(study.people.first(), by="someone", reason="to make room")
small = make_study(1, "small", files=True, labelling={{"labels_per_face": 1}})
print(study.arrival_path, small.arrival_path)
"""


def answer_check(page, answer):
    page.get_by_label(answer).check()
    press(page, "Continue")


def a_coder_does_the_study(page, link):
    page.goto(link)
    expect_page(page, "consent")
    press(page, "I do not agree")
    expect_page(page, "declined")
    press(page, "read the consent form again", "link")
    press(page, "I agree")
    expect_page(page, "demographics")
    page.get_by_label("Female", exact=True).check()
    press(page, "Continue")
    expect_page(page, "instructions")
    press(page, "Start")
    label(page, "ypf3", 2)
    expect_page(page, "check")
    answer_check(page, "up")
    label(page, "ypm6", FACES - 2)
    press(page, "Finish and get my code")
    expect_page(page, "finished")
    code = page.locator("#code").inner_text()
    address = page.url
    page.goto(link)
    expect_page(page, "already_used")
    page.goto(address)
    expect(page.locator("#code")).to_have_text(code)
    return code


def people_meet_at_the_last_face(new_page, link):
    failing, waiting = new_page(), new_page(**PHONE)
    arrive_and_start(failing, link)
    label(failing, "ypf3", 1)
    waiting.goto(link)
    expect_page(waiting, "wait")
    answer_check(failing, "fish")
    expect(failing.get_by_role("heading", name="The study ends here")).to_be_visible()

    expect_page(waiting, "consent")
    arrive_and_start(waiting, link)
    expect(waiting.locator("#picture img")).to_be_visible()
    press(waiting, "Report")
    press(waiting, "Report it")
    expect_page(waiting, "no_work")


def the_researcher_reads_the_results(page, code):
    press(page, "Coders", "link")
    expect(page.get_by_role("row").filter(has_text=code)).to_contain_text("finished")
    assert_usable(page)

    open_tab(page, "Results")
    for words in ("alpha", "AC1", "consensus", "Welch"):
        expect(page.locator("main")).to_contain_text(words, ignore_case=True, timeout=180_000)
    expect(page.locator("figure img").first).not_to_have_js_property("naturalWidth", 0)
    assert_usable(page)

    open_tab(page, "Data")
    assert_usable(page)
    own = [row for row in download(page, "labels.csv") if row["coder"] == "p0004"]
    assert sorted((row["gender"], row["age_bin"], row["status"]) for row in own) == (
        [("female", "3", "counted")] * 2 + [("male", "6", "counted")] * (FACES - 2)
    )
    assert [row["status"] for row in download(page, "consensus.csv")] == ["resolved"] * FACES


def the_researcher_looks_after_the_images(page, address):
    page.set_viewport_size(PHONE["viewport"])
    page.goto(address)
    assert_usable(page)
    press(page, "your review", "link")
    assert_usable(page)
    press(page, "Restore it")
    expect(page.get_by_text("Decided by researcher")).to_be_visible()
    page.goto(address)
    press(page, "faces-photos", "link")
    expect(page.locator(".crops img")).to_have_count(FACES)
    expect(page.locator(".crops img").first).not_to_have_js_property("naturalWidth", 0)
    assert_usable(page)


def test_the_whole_path(installation, new_page):
    main, small = installation.run("shell", "--no-imports", "-c", BUILD).split()
    with installation.serving() as site:
        researcher = new_page()
        create_account(researcher, site.links["Researcher"])
        researcher.get_by_role("link", name="faces", exact=True).click()
        expect(researcher.get_by_text(f"0 of {FACES} faces resolved")).to_be_visible()
        link = researcher.locator("#link").inner_text()
        researcher.context.set_offline(True)
        expect(researcher.get_by_text("The server is not answering")).to_be_visible()
        researcher.context.set_offline(False)
        assert link == site.address + main

        code = a_coder_does_the_study(new_page(**PHONE), link)

        expect(researcher.get_by_text(f"{FACES} of {FACES} faces resolved")).to_be_visible()
        expect(researcher.get_by_text("The server is not answering")).to_be_hidden()
        assert_usable(researcher)
        people_meet_at_the_last_face(new_page, site.address + small)
        the_researcher_reads_the_results(researcher, code)
        the_researcher_looks_after_the_images(researcher, site.address)
