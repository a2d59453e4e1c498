"""A participant's slips of the hand: scrolls, double presses and a wrong image."""

import time

import pytest
from playwright.sync_api import expect

from tests.browser.test_experiment import Lab, expect_preview, go_on, pick, row_of
from tests.support.experiments import picture
from tests.support.gestures import point, press_at, swipe
from tests.support.installation import Installation
from tests.support.pages import (
    PHONE,
    arrive_and_start,
    assert_usable,
    create_account,
)
from tests.support.processes import wait_until

AGE = {"key": "age", "type": "slider", "prompt": "Age", "min": 0, "max": 100}
PICK = {"key": "pick", "type": "choice", "prompt": "Pick", "options": list("abcdefghij")}
STEPS = {
    "long": [
        {"key": "all", "questions": [AGE, PICK, {"key": "rung", "type": "ladder", "prompt": "Up"}]}
    ],
    "short": [
        {"key": "one", "title": "One", "text": "Read this."},
        {"key": "two", "title": "Two", "text": "Read this."},
        {"key": "age", "title": "Slide", "questions": [AGE | {"required": False}]},
        {"key": "ask", "title": "Three", "questions": [PICK]},
    ],
    "image": [
        {"key": "find", "questions": [{"key": "image", "type": "image", "prompt": "An image"}]},
        {"key": "judge", "show": "image", "questions": [AGE]},
    ],
}
BUILD = f"""
from foundation.files import data_folder; data_folder.migrate()
from tests.support.experiments import make_experiment
for name, steps in {STEPS!r}.items():
    settings = dict(stimuli_per_person=1, arms=[dict(name="only", steps=steps)])
    print(make_experiment(name=name, experiment=settings).arrival_path)
"""
BENEATH = """([x, y]) => {
  const found = document.elementFromPoint(x, y);
  return (found.closest("label")?.control ?? found).type;
}"""
LOADED_AT = """() =>
  (performance.timeOrigin + performance.getEntriesByType("navigation")[0].loadEventStart) / 1000"""
SMALL = {"viewport": {"width": 900, "height": 500}}


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("slips"))
    paths = installation.run("shell", "--no-imports", "-c", BUILD).split()
    with installation.serving() as site, browser.new_context() as context:
        create_account(researcher := context.new_page(), site.links["Researcher"])
        links = {name: site.address + path for name, path in zip(STEPS, paths, strict=True)}
        yield Lab(links, researcher, site.address)


def scrolled(page):
    return page.evaluate("scrollY")


def to_the_top(page):
    page.evaluate("scrollTo(0, 0)")


def test_a_finger_that_scrolls_leaves_the_slider_and_one_that_means_it_moves_it(lab, new_page):
    page = new_page(**PHONE)
    arrive_and_start(page, lab.links["long"])
    slider, box = page.get_by_role("slider"), page.get_by_role("spinbutton")
    scrolls = [[(0, -90)], [(50, -90)], [(-70, -65)], [(25, 0), (10, -90)], [(0, 90)]]

    def scroll_from(share):
        for moves in scrolls:
            before = box.input_value()
            swipe(page, point(slider, share), *moves)
            assert box.input_value() == before, moves
            assert bool(scrolled(page)) or moves != scrolls[0]
            to_the_top(page)

    scroll_from(0.7)
    expect(slider).to_have_attribute("aria-valuetext", "no answer yet")
    slider.tap()
    expect(box).to_have_value("50")
    box.fill("35")
    scroll_from(0.36)
    scroll_from(0.7)
    expect(slider).to_have_value("35")

    swipe(page, point(slider, 0.36), (300, 12))
    expect(box).to_have_value("100")
    page.reload()
    expect(box).to_have_value("100")
    page.touchscreen.tap(*point(slider, 0.02))
    expect(box).to_have_value("0")


def test_the_wheel_and_the_scrolling_keys_scroll(lab, new_page):
    page = new_page(**SMALL)
    arrive_and_start(page, lab.links["long"])
    slider, box = page.get_by_role("slider"), page.get_by_role("spinbutton")
    console = lab.researcher
    console.goto(f"{lab.address}/new/study/image-search/")
    for amount in (box, console.get_by_role("spinbutton").first):
        amount.fill("40")
        amount.hover()
        before = scrolled(amount.page)
        amount.page.mouse.wheel(0, 50)
        amount.page.wait_for_function(f"() => scrollY > {before}")
        expect(amount).to_have_value("40")

    option = page.get_by_label("b", exact=True)
    for control in (box, slider, option):
        control.click()
        given = box.input_value()
        for key in ("ArrowDown", "PageDown", "ArrowUp"):
            before = scrolled(page)
            page.keyboard.press(key)
            assert scrolled(page) != before
            assert box.input_value() == given
    expect(option).to_be_checked()

    box.fill("")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("ArrowUp")
    expect(box).to_have_value("51")

    console.goto(f"{lab.address}/studies/image/uploads/")
    arm = console.get_by_label("Arm")
    arm.dispatch_event("pointerdown")
    for key in ("ArrowDown", "PageDown", "End"):
        arm.press(key)
        expect(arm).to_have_value("")
    for key in ("Tab", "Shift+Tab", "ArrowDown"):
        console.keyboard.press(key)
    expect(arm).to_have_value("only")


@pytest.mark.parametrize("finger", [True, False], ids=["tap", "click"])
def test_a_second_press_does_nothing_on_the_next_page(lab, new_page, finger):
    page = new_page(**PHONE | {"has_touch": finger, "is_mobile": finger})
    slow, waiting = False, []
    # Set now, since a page that is already open can miss a new route.
    page.route("**/step", lambda route: waiting.append(route) if slow else route.continue_())
    arrive_and_start(page, lab.links["short"])
    expect(page.get_by_role("heading", name="One")).to_be_visible()
    page.wait_for_load_state()
    button = page.locator("#continue")
    x, y = point(button)

    def press(when, aside=0):
        press_at(page, (x + aside, y), when=when, finger=finger)

    with page.expect_navigation():
        press(first := time.time())
    press(first + 0.2, aside=15 if finger else 2)
    assert button.get_attribute("aria-disabled") is None
    expect(page.get_by_role("heading", name="Two")).to_be_visible()

    page.wait_for_timeout(800)
    with page.expect_navigation():
        press(first := time.time())
    assert page.evaluate(BENEATH, [x, y]) == "range"
    press(first + 0.2)
    expect(page.get_by_role("spinbutton")).to_have_value("")
    x, y = point(button)

    # A slow connection: they press again just as the page arrives.
    slow = True
    press(time.time())
    wait_until(lambda: page.wait_for_timeout(800) or waiting)
    with page.expect_navigation():
        waiting[0].continue_()
    press(page.evaluate(LOADED_AT) + 0.1)
    assert page.evaluate(BENEATH, [x, y]) == "radio"
    expect(page.locator(":checked")).to_have_count(0)

    press(time.time(), aside=100)
    expect(page.locator(":checked")).to_have_count(1)


def test_a_second_enter_does_not_press_what_the_next_page_has_focused(lab, new_page):
    page = new_page()
    arrive_and_start(page, lab.links["short"])
    expect(page.get_by_role("heading", name="One")).to_be_visible()
    with page.expect_navigation():
        page.locator("#continue").focus()
        page.keyboard.down("Enter")
    # As the coder's Finish is.
    page.locator("#continue").evaluate("(button) => ((button.autofocus = true), button.focus())")
    page.keyboard.down("Enter")  # It is still held.
    page.keyboard.up("Enter")
    page.wait_for_timeout(800)
    expect(page.get_by_role("heading", name="Two")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Slide")).to_be_visible()


def test_errors_are_seen_and_go_once_mended_with_nothing_moving(lab, new_page):
    page = new_page(**PHONE)
    arrive_and_start(page, lab.links["long"])
    box, last = page.get_by_role("spinbutton"), page.get_by_label("1: Lowest")
    box.fill("400")
    go_on(page)
    expect(page.locator("#problems")).to_be_in_viewport()
    expect(box).to_have_value("400")
    place = last.evaluate(top := "(one) => one.getBoundingClientRect().top + scrollY")
    box.fill("300")
    expect(page.get_by_text("Enter a whole number")).to_have_count(2)
    box.fill("30")
    expect(page.get_by_text("Enter a whole number")).to_have_count(0)
    page.get_by_label("b", exact=True).tap()
    expect(page.get_by_text("Choose an answer.")).to_have_count(2)
    last.tap()
    expect(page.locator("#problems")).to_be_hidden()
    assert not page.title().startswith("Error")
    assert last.evaluate(top) == pytest.approx(place, abs=1)

    page.context.set_offline(True)
    box.press("Enter")
    expect(page.locator("#trouble")).to_be_in_viewport()
    box.fill("31")
    page.context.set_offline(False)
    [row] = row_of(lab, "long", page.locator("#code").inner_text())
    assert row["age"] == "31"


def change_the_image(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Change the image").click()


def test_a_wrong_image_is_changed_and_what_was_filled_in_beside_it_goes(lab, new_page):
    page = new_page(**PHONE)
    arrive_and_start(page, lab.links["image"])
    page.wait_for_load_state()
    pick(page, picture(1, (100, 90)))
    go_on(page)
    page.get_by_role("spinbutton").fill("70")
    assert_usable(page)
    change_the_image(page)
    expect_preview(page, 100)
    go_on(page)
    expect(page.get_by_role("spinbutton")).to_have_value("70")

    change_the_image(page)
    pick(page, picture(2, (120, 90)))
    go_on(page)
    expect_preview(page, 120)
    expect(page.get_by_role("spinbutton")).to_have_value("")
    page.get_by_role("spinbutton").fill("25")
    go_on(page)
    [row] = row_of(lab, "image", page.locator("#code").inner_text())
    assert (row["age"], row["image_changed"]) == ("25", "true")

    preview = lab.researcher
    preview.goto(f"{lab.address}/studies/image/preview/only/")
    pick(preview, picture(1, (100, 90)))
    go_on(preview)
    change_the_image(preview)
    expect_preview(preview, 100)
    pick(preview, picture(2, (120, 90)))
    go_on(preview)
    expect_preview(preview, 120)
