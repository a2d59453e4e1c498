from playwright.sync_api import expect

from tests.support.pages import PHONE, assert_accessible, create_account

BUILD = """
from foundation.files import data_folder; data_folder.migrate()
from foundation.ml import devices
from tests.support import machine
devices.require_extra = lambda purpose: None
machine.add_image()
for work in (machine.person_detection.PERSONS, machine.labeller.LABELS):
    work.load = lambda device: machine.ColourModels()
machine.measure()
"""


def test_boxes_and_labels_are_corrected_by_keyboard_and_by_mouse(installation, new_page):
    installation.run("shell", "--no-imports", "-c", BUILD)
    with installation.serving() as site:
        page = new_page()
        create_account(page, site.links["Researcher"])
        page.goto(f"{site.address}/collections/photos/machine/")
        assert_accessible(page)
        page.get_by_role("link", name="Review images").press("Enter")
        expect(page.get_by_role("img", name="Face 1, Female")).to_be_focused()
        expect(page.get_by_text("The model's label: female (90%)")).to_be_visible()
        assert_accessible(page)
        review = page.url
        for key in ("m", "5", "ArrowRight", "Alt+ArrowUp", "Tab", "Shift+ArrowDown", "a", "f", "x"):
            page.keyboard.press(key)

        page.context.set_offline(True)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("It was not saved")
        page.context.set_offline(False)
        page.keyboard.press("Enter")
        expect(page.get_by_text("1 of 1 image reviewed")).to_be_visible()

        page.goto(review)
        expect(
            page.get_by_role("img", name="Face 1, Male, 35 to 54: 40 by 50 at 84, 19")
        ).to_be_visible()
        corner = page.locator("#stage .person circle").bounding_box()
        scale = page.evaluate("document.getElementById('stage').getScreenCTM().a")
        x, y = corner["x"] + corner["width"] / 2, corner["y"] + corner["height"] / 2
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 900, y + 46 * scale)
        page.mouse.up()
        page.set_viewport_size(PHONE["viewport"])
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
        page.get_by_role("button", name="Save and continue").click()
        expect(page.get_by_text("1 of 1 image reviewed")).to_be_visible()
        saved = page.request.get(f"{site.address}/collections/photos/reviews.csv").text()
    assert [row.split(",", 6)[6] for row in saved.splitlines()[1:]] == [
        "face,1,84,19,40,50,male,5",
        "person,,50,0,150,250,,",
        "face,1,84,19,40,50,male,5",
        "person,,50,0,100,204,,",
    ]
