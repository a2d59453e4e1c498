"""From quickstart to the export, with the slips that people make. No slip may show in the data."""

import csv
import hashlib
import io
import re
import zipfile
from collections import Counter

from playwright.sync_api import expect

from facetally import sample
from tests.support.detectors import needs_detector
from tests.support.installation import Installation
from tests.support.pages import create_account, expect_page, open_tab, press

NOT_A_FACE, NON_BINARY = ("no", "", ""), ("yes", "non-binary", "3")
MEANT = [
    *(("yes", "female", age) for age in "472635"),
    NOT_A_FACE,
    NON_BINARY,
    ("yes", "male", "5"),
    ("yes", "male", "6"),
]
NEXT_THING = "#picture img, #finish, [data-check], [data-page=finished], [data-page=no_work]"


def digest(content):
    return hashlib.sha256(content).hexdigest()


def start(page):
    for name in ("I agree", "Skip these questions", "Start"):
        page.get_by_role("button", name=name).dblclick()


class Coders:
    """They all see the same in a picture, which they know by its bytes."""

    def __init__(self):
        self.meant = {}

    def work(self, page, act=None, check="up"):
        """Until the last page. Returns how many checks they met."""
        checks = 0
        while True:
            shown = page.locator(NEXT_THING).locator("visible=true")
            expect(shown).to_have_count(1)
            page.wait_for_load_state()
            if shown.get_attribute("data-page"):
                return checks
            if task := shown.get_attribute("data-task"):
                with page.expect_response("**/answers"):
                    (act or self.answer)(page, page.request.get(f"{page.url}faces/{task}.jpg"))
            elif shown.get_attribute("data-check"):
                checks += 1
                page.get_by_label(check, exact=True).check()
                with page.expect_navigation():
                    page.keyboard.press("Enter")
            else:
                with page.expect_navigation():
                    shown.dblclick()

    def answer(self, page, picture):
        name = digest(picture.body())
        if name not in self.meant:
            self.meant[name] = MEANT[len(self.meant)]
        has_face, gender, age = self.meant[name]
        key = {"female": "f", "male": "m", "non-binary": "b", "": ""}[gender]
        # A left-over age, an N after the yes, and the last key twice.
        page.keyboard.type(f"1ypn{key}{age}{age}" if has_face == "yes" else "nn\nn")


def report(page, picture):
    page.keyboard.type("r")
    page.get_by_role("button", name="Report it").dblclick()


def code_on(page):
    return page.locator(".code").inner_text()


@needs_detector
def test_every_slip_is_made_and_the_export_holds_what_was_meant(installation, new_page, tmp_path):
    sample.write(photos := tmp_path / "photos")
    with installation.serving("quickstart", photos) as site:
        link, study = site.links["Coders"], f"{site.address}/studies/photos/"
        coders, console = Coders(), new_page()
        create_account(console, site.links["Researcher"])

        def arrive(query=""):
            page = new_page()
            page.goto(link + query)
            return page

        start(anna := arrive("?id=anna"))
        coders.work(anna)
        code, address = code_on(anna), anna.url
        twin = arrive("?id=ANNA")
        expect_page(twin, "already_used")
        anna.goto(link)  # The next student, at her computer.
        expect_page(anna, "already_used")
        assert [one for one in (twin, anna) if re.search(f"{code}|/p/", one.content())] == []
        press(anna, "Start as someone new")

        start(bob := arrive("?id=bob"))
        assert coders.work(bob, check="fish") == 1
        expect_page(arrive("?id=Bob"), "already_used")

        start(reporter := arrive("?id=reporter"))
        coders.work(reporter, report)
        console.goto(study)
        expect(console.get_by_text("3 faces are withheld")).to_be_visible()
        open_tab(console, "Coders")
        console.get_by_text("Exclude p0003").click()
        console.get_by_label("Reason").locator("visible=true").fill("Reported everything")
        console.get_by_role("button", name="Confirm exclusion").dblclick()
        console.get_by_role("button", name="Dismiss their reports").dblclick()
        expect(console.get_by_text("Dismissed 10 reports by p0003")).to_be_visible()

        start(anna)
        coders.work(anna)
        anna.goto(address)
        assert code_on(anna) == code
        console.reload()
        expect(console.get_by_text("Shared a browser with p0001")).to_be_visible()

        start(leaver := arrive("?id=leaver"))
        coders.work(leaver)
        installation.run("backup", tmp_path / "backup.tar")
        press(leaver, "Withdraw from this study", "link")
        leaver.get_by_role("button", name="Withdraw and erase").dblclick()
        expect_page(leaver, "withdrawn")
        start(last := arrive("?id=last"))
        coders.work(last)

        labels = csv_at(console, f"{study}labels.csv")
        consensus = csv_at(console, f"{study}consensus.csv")
        before = crops_at(console, study)
        console.goto(f"{site.address}/reports/")
        with console.expect_navigation():
            press(console, "Remove it")
        assert len(crops_at(console, study)) == len(before) - 1

    meant = {face: coders.meant[name] for face, name in before.items()}
    assert Counter(meant.values()) == Counter(MEANT)
    answered = [row for row in labels if row["has_face"]]
    stored = [(row["has_face"], row["gender"], row["age_bin"]) for row in answered]
    assert stored == [meant[row["face"]] for row in answered]
    assert {row["revision"] for row in answered} == {"1"}
    counted = Counter(row["coder"] for row in labels if row["status"] == "counted")
    assert counted == {"p0001": 8, "p0004": 8, "p0006": 8}
    closed = {NOT_A_FACE: "no_face", NON_BINARY: "non_binary"}
    assert {row["face"]: row["status"] for row in consensus} == {
        face: closed.get(answer, "resolved") for face, answer in meant.items()
    }

    (elsewhere := tmp_path / "restored").mkdir()
    restored = Installation(elsewhere)
    restored.run("restore", tmp_path / "backup.tar")
    assert "p0005" not in {row["coder"] for row in restored.export("photos", "labels")}


def csv_at(page, address):
    return list(csv.DictReader(io.StringIO(page.request.get(address).body().decode("utf-8-sig"))))


def crops_at(page, study):
    with zipfile.ZipFile(io.BytesIO(page.request.get(f"{study}images.zip").body())) as archive:
        found = (re.search(r"(\d+)\.jpg$", name) for name in archive.namelist())
        return {one[1]: digest(archive.read(one.string)) for one in found if one}
