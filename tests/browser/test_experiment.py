import base64
import csv
import io
from dataclasses import dataclass

import pytest
from playwright.sync_api import Page, expect

from tests.support.experiments import picture
from tests.support.installation import Installation
from tests.support.pages import (
    PHONE,
    arrive_and_start,
    assert_accessible,
    create_account,
    expect_page,
)

DOCUMENTS = {
    "search": 'design = "image-search"\n[experiment]\nstimuli_per_person = 3\nblock_size = 2',
    "status": 'design = "occupation-status"\n[experiment]\nstimuli_per_person = 2',
    "mixed": """design = "image-search"
        [experiment]
        stimuli_per_person = 1
        max_upload_mb = 1
        [[experiment.arms]]
        name = "only"
        [[experiment.arms.steps]]
        key = "all"
        questions = [
          { key = "image", type = "image", prompt = "An image" },
          { key = "age", type = "slider", prompt = "Age", min = 0, max = 100 },
          { key = "why", type = "text", prompt = "Why" },
        ]""",
}
TRANSFER = """({ file, texts }) => {
  const transfer = new DataTransfer();
  if (file) transfer.items.add(new File([Uint8Array.from(file)], "download"));
  for (const [type, text] of Object.entries(texts)) transfer.setData(type, text);
  return transfer;
}"""
COPY_IMAGE = """(bytes) => navigator.clipboard.write([
  new ClipboardItem({ "image/png": new Blob([Uint8Array.from(bytes)], { type: "image/png" }) }),
])"""
CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
BUILD = f"""
import tomllib
from foundation.files import data_folder; data_folder.migrate()
from crowd.studies import lifecycle
for name, document in {DOCUMENTS!r}.items():
    lifecycle.open_study(study := lifecycle.create(name, tomllib.loads(document)))
    print(study.arrival_path)
"""


@dataclass
class Lab:
    links: dict[str, str]
    researcher: Page
    address: str

    def export(self, name, table):
        text = self.researcher.request.get(f"{self.address}/studies/{name}/{table}.csv").text()
        return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("experiments"))
    paths = installation.run("shell", "--no-imports", "-c", BUILD).split()
    with installation.serving() as site, browser.new_context() as context:
        create_account(researcher := context.new_page(), site.links["Researcher"])
        links = {name: site.address + path for name, path in zip(DOCUMENTS, paths, strict=True)}
        yield Lab(links, researcher, site.address)


def pick(page, content, name="images.jfif"):
    with page.expect_file_chooser() as chooser:
        page.locator("[type=file]").click()
    chooser.value.set_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


def drop(page, content=None, texts=None):
    given = {"file": content and list(content), "texts": texts or {}}
    page.dispatch_event("h1", "drop", {"dataTransfer": page.evaluate_handle(TRANSFER, given)})


def paste(page, content):
    page.evaluate(COPY_IMAGE, list(content))
    page.keyboard.press("ControlOrMeta+v")


def expect_preview(page, width):
    expect(page.locator("img.chosen")).to_have_js_property("naturalWidth", width)


def go_on(page):
    with page.expect_navigation():
        page.locator("#continue").click()


def row_of(lab, name, code):
    [person] = [row for row in lab.export(name, "participants") if row["completion_code"] == code]
    return [
        row for row in lab.export(name, "trials") if row["participant"] == person["participant"]
    ]


def judge(page):
    """Answer the questions of either arm, and return the arm's name."""
    in_image_arm = page.get_by_text("How willing").is_visible()
    page.get_by_label("Not sure").check()
    page.locator("[name=q-age]").fill("41")
    if in_image_arm:
        expect(page.locator("[data-show]")).to_be_visible()
        page.get_by_label("Somewhat willing").check()
    else:
        expect(page.locator("img")).to_have_count(0)
        page.locator("#q-ideal_age [type=range]").click()
    return "image" if in_image_arm else "control"


def test_both_arms_by_picker_drop_and_paste_then_the_researchers_pages(lab, new_page):
    arms = set()
    for person in ("first", "second"):
        page = new_page(**CLIPBOARD)
        arrive_and_start(page, f"{lab.links['search']}?id={person}")
        search = page.get_by_role("link", name="Search for")
        assert search.get_attribute("href").startswith("https://www.google.com/search?udm=2&q=")
        expect(search).to_have_attribute("target", "_blank")
        for trial, (give, format) in enumerate([(pick, "HEIF"), (drop, "WEBP"), (paste, "PNG")], 1):
            expect(page.get_by_role("heading", name=f"Round {trial} of 3")).to_be_visible()
            page.wait_for_load_state()
            give(page, picture(trial, (225, 150), format))
            expect_preview(page, 225)
            if trial == 1:
                assert_accessible(page)
            go_on(page)
            arm = judge(page)
            if trial == 1:
                assert_accessible(page)
            go_on(page)
        expect_page(page, "finished")
        arms.add(arm)
        own = row_of(lab, "search", page.locator("#code").inner_text())
        expected = (arm, "not sure", "41", *(("5", "") if arm == "image" else ("", "50")))
        keys = ("arm", "gender", "age", "hire", "ideal_age")
        assert [tuple(row[key] for key in keys) for row in own] == [expected] * 3
    assert arms == {"image", "control"}
    came = [(row["method"], row["format"]) for row in lab.export("search", "uploads")]
    assert came == [("picker", "HEIF"), ("drop", "WEBP"), ("paste", "PNG")] * 2

    page.get_by_role("link", name="Withdraw").click()
    page.get_by_role("button", name="Withdraw and erase").click()
    expect_page(page, "withdrawn")

    researcher = new_page(storage_state=lab.researcher.context.storage_state())
    researcher.goto(lab.address)
    researcher.get_by_role("link", name="search", exact=True).click()
    expect(researcher.locator(".flow")).to_contain_text("Randomised 2")
    assert_accessible(researcher)
    for tab, text in [("Balance", "Fisher"), ("Uploads", "Send 3 uploads to coders")]:
        researcher.get_by_role("link", name=tab).click()
        expect(researcher.get_by_text(text).first).to_be_visible()
        assert_accessible(researcher)
    researcher.get_by_role("link", name="Progress").click()
    researcher.get_by_role("link", name="Preview image").click()
    researcher.wait_for_load_state()
    pick(researcher, picture(9, (300, 200)))
    expect_preview(researcher, 300)
    go_on(researcher)
    expect_preview(researcher, 300)
    assert len(lab.export("search", "participants")) == 2


def test_mistakes_a_reload_and_a_lost_connection_cost_no_answer(lab, new_page):
    page = new_page(**CLIPBOARD)
    arrive_and_start(page, lab.links["mixed"])
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", "no answer yet")
    page.get_by_role("textbox", name="Why").fill("it came first")
    problem = page.locator("#q-image [data-problem]")
    drop(page, texts={"text/uri-list": "https://example.org/imgres?imgurl=a.jpg"})
    expect(problem).to_contain_text("That is a link")
    pick(page, b"<svg/>", "drawing.svg")
    expect(problem).to_contain_text("That is an SVG")
    pick(page, bytes(1_000_001))
    expect(problem).to_contain_text("larger than 1 MB")

    def data_url(width):
        return f"data:image/jpeg;base64,{base64.b64encode(picture(1, (width, 90))).decode()}"

    html = f'<a href="https://example.org/page"><img src="{data_url(100)}"></a>'
    drop(page, texts={"text/html": html, "text/uri-list": "https://example.org/page"})
    expect_preview(page, 100)
    page.evaluate("(text) => navigator.clipboard.writeText(text)", data_url(120))
    page.get_by_role("textbox", name="Or paste the image here").press("ControlOrMeta+v")
    expect_preview(page, 120)
    expect(problem).to_be_empty()

    go_on(page)
    expect(page.locator("#problems")).to_contain_text("Move the slider")
    expect(page.locator("#problems")).to_be_focused()
    assert_accessible(page)
    page.get_by_role("slider").press("End")
    page.goto(lab.address + page.locator("main").get_attribute("data-person"))
    expect_preview(page, 120)
    expect(page.get_by_role("spinbutton")).to_have_value("100")

    page.context.set_offline(True)
    page.locator("#continue").click()
    expect(page.locator("#trouble")).to_contain_text("Your answers are still here")
    page.context.set_offline(False)
    [row] = row_of(lab, "mixed", page.locator("#code").inner_text())
    assert (row["age"], row["why"]) == ("100", "it came first")


def test_an_image_goes_with_the_form_when_javascript_is_off(lab, new_page):
    page = new_page(java_script_enabled=False)
    arrive_and_start(page, lab.links["mixed"])
    page.set_input_files("[type=file]", {"name": "a", "mimeType": "x/y", "buffer": picture()})
    page.get_by_role("spinbutton").fill("33")
    page.get_by_role("textbox", name="Why").fill("no script")
    go_on(page)
    [row] = row_of(lab, "mixed", page.locator("#code").inner_text())
    assert (row["age"], row["why"], row["image"][-10:]) == ("33", "no script", "-image.jpg")


def test_the_status_survey_on_a_phone(lab, new_page):
    page = new_page(**PHONE)
    arrive_and_start(page, lab.links["status"])
    for rung in ("10: the highest standing", "3"):
        page.get_by_label("Very negative").tap()
        page.get_by_label("Strongly agree").tap()
        page.get_by_label(rung, exact=True).tap()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
        assert_accessible(page)
        go_on(page)
    own = row_of(lab, "status", page.locator("#code").inner_text())
    answers = [(row["social_status"], row["prestige"], row["ladder"]) for row in own]
    assert answers == [("-2", "2", "10"), ("-2", "2", "3")]


def test_answers_are_not_stored_beside_an_image_that_another_tab_put_in(lab, browser):
    with browser.new_context() as context:
        first, second = context.new_page(), context.new_page()
        arrive_and_start(first, lab.links["mixed"])
        pick(first, picture(1))
        expect(first.get_by_text("Your image is added")).to_be_visible()
        first.locator("[name=q-age]").fill("40")
        first.locator("[name=q-why]").fill("two tabs")
        second.goto(first.url)
        pick(second, picture(2))
        expect(second.get_by_text("Your image is added")).to_be_visible()

        first.get_by_role("button", name="Finish").click()
        expect(first.locator("#problems")).to_contain_text("changed, perhaps in another tab")
        kept = second.locator("img.chosen").get_attribute("src")
        expect(first.locator("img.chosen")).to_have_attribute("src", kept)
        expect(first.locator("[name=q-why]")).to_have_value("two tabs")
        first.get_by_role("button", name="Finish").click()
        expect_page(first, "finished")
