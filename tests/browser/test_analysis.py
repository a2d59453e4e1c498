import json
import zipfile

from playwright.sync_api import expect

from tests.support.pages import assert_accessible, create_account, go_to

IMAGES = "category,women,men\nnurse,45,5\nairline pilot,3,47\nchef,12,38\nlawyer,15,35\n"
WORKFORCE = (
    "occupation,employed_k,percent_women\n"
    "Nurses,3000,88\nAircraft pilots,200,8\nCooks,2000,40\nLawyers,1000,38\n"
)
JOB_MS = 240_000


def file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def settle(page):
    expect(page.locator("[data-pending]")).to_have_count(0, timeout=JOB_MS)
    expect(page.locator("[data-run] :is(.finding, .notice, .button)").first).to_be_visible()
    page.wait_for_load_state()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path()


def test_a_researcher_uploads_matches_occupations_and_takes_a_pack(installation, new_page):
    with installation.serving("quickstart") as site:
        page = new_page()
        create_account(page, site.links["Researcher"])
        go_to(page, "Results", "Analyse your own files")
        assert_accessible(page)
        page.get_by_role("link", name="Census").click()
        page.locator("[name=files_new]").set_input_files(file("images.csv", IMAGES))
        page.get_by_text("Settings", exact=True).click()
        page.locator("[name=set_bls_new]").set_input_files(file("workforce.csv", WORKFORCE))
        assert_accessible(page)
        page.get_by_role("button", name="Analyse").click()
        expect(page.get_by_role("cell", name="airline pilot")).to_be_visible(timeout=JOB_MS)
        assert_accessible(page)
        page.get_by_role("button", name="Confirm and show the result").click()
        settle(page)

        page.get_by_role("link", name="Match categories to occupations").click()
        page.get_by_label("Occupation for chef").fill("cooks")
        expect(page.get_by_label("Confirm chef")).to_be_checked()
        expect(page.get_by_text("3 of 4 are selected")).to_be_visible()
        page.get_by_role("button", name="Select every suggestion").click()
        expect(page.get_by_text("4 of 4 are selected")).to_be_visible()
        assert_accessible(page)
        page.get_by_role("button", name="Save and run again").click()
        settle(page)
        expect(page.get_by_label("Confirmed matches", exact=True)).to_contain_text("matches.csv")
        assert page.locator("figure img").first.evaluate("img => img.naturalWidth") > 0
        expect(page.locator("figure:visible")).to_have_count(1)
        folded = page.locator("[data-run] details table").first
        expect(folded).to_be_hidden()
        page.get_by_text("The full result:").click()
        expect(folded).to_be_visible()
        page.get_by_text("Which column is which").click()
        assert_accessible(page)
        numbers = json.loads(downloaded(page, "census.json").read_text())
        assert numbers["matches"]["labour force"]["unmatched"] == 0

        page.goto(f"{site.address}/studies/sample/results/")
        settle(page)
        assert_accessible(page)
        page.get_by_role("link", name="Replication pack").click()
        page.get_by_role("button", name="Build the pack").click()
        settle(page)
        assert_accessible(page)
        with zipfile.ZipFile(downloaded(page, "Download sample-pack.zip")) as pack:
            assert "sample-pack/datapackage.json" in pack.namelist()
