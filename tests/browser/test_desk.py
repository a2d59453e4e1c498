"""The page on which a coder labels faces, against the real server."""

import pytest
from playwright.sync_api import expect

from tests.browser.desk import OUTBOX_EMPTY, PICTURES_LOADED, serving_desks
from tests.support.labelling import MAN, NO_FACE, WOMAN
from tests.support.pages import PHONE, assert_accessible, expect_page


@pytest.fixture(scope="module")
def open_desk(tmp_path_factory):
    with serving_desks(tmp_path_factory.mktemp("desk"), [(5, {})] * 16) as opener:
        yield opener


@pytest.fixture
def desk(open_desk, new_page, request):
    return open_desk(new_page(**getattr(request, "param", {})))


def test_one_key_an_answer_and_undo(desk):
    first = desk.save("ypf4")
    second = desk.type("yd")
    expect(desk.page.locator("#last")).to_have_text("Last answer: Female, 25 to 34")

    desk.type("u")
    desk.expect_task(first)
    assert_accessible(desk.page)
    desk.page.keyboard.press("Escape")
    desk.expect_task(second)
    desk.type("u")
    desk.save("ypm5")

    desk.expect_task(second)
    desk.expect_done(1)
    expect(desk.option("Yes, a drawing")).to_be_checked()
    desk.save("m5")
    third = desk.save("n\n")
    drawn = {**MAN, "drawing": "yes"}
    assert desk.stored() == [(first, WOMAN), (first, MAN), (second, drawn), (third, NO_FACE)]


def test_n_after_yes_answers_the_question_at_hand(desk):
    task = desk.save("ynf4")
    assert desk.stored() == [(task, WOMAN)]


def test_the_next_face_needs_no_network_and_a_dropped_connection_loses_nothing(desk):
    desk.save("ypf4")
    desk.wait_until(f"{PICTURES_LOADED} === 3")
    desk.page.context.set_offline(True)

    second, third = desk.type("ypm5"), desk.type("n\n")

    expect(desk.page.get_by_role("alert")).to_contain_text("The connection is lost")
    desk.expect_done(3)
    assert len(desk.stored()) == 1
    desk.page.context.set_offline(False)
    expect(desk.page.get_by_text("The connection is lost")).to_be_hidden()
    fourth = desk.save("ypf4")
    assert desk.stored()[1:] == [(second, MAN), (third, NO_FACE), (fourth, WOMAN)]


def test_an_answer_whose_reply_was_lost_is_not_doubled(desk):
    desk.reload_with_fault("one reply")

    task = desk.save("ypf4")

    desk.expect_done(1)
    assert (desk.stored(), desk.page.evaluate("fault")) == ([(task, WOMAN)], "")


def test_an_unsent_answer_and_a_half_given_one_survive_a_reload(desk):
    desk.page.on("dialog", lambda dialog: dialog.accept())
    desk.reload_with_fault("answers")
    first, second = desk.type("ypf4"), desk.type("yp")

    desk.page.reload()

    desk.expect_task(second)
    expect(desk.option("No, a photo")).to_be_checked()
    assert desk.stored() == []
    desk.page.evaluate("fault = ''")
    desk.save("m5")
    assert desk.stored() == [(first, WOMAN), (second, MAN)]


def test_the_back_button_returns_to_the_same_face(desk):
    first = desk.save("ypf4")
    second = desk.task

    desk.page.go_back()

    desk.expect_task(second)
    desk.type("u")
    desk.expect_task(first)
    assert desk.stored() == [(first, WOMAN)]


def test_a_second_tab_loses_nothing_and_doubles_nothing(desk):
    other = desk.second_tab()
    other.reload_with_fault("desk")  # It cannot catch up, so it goes out of date.
    other.expect_task(desk.task)
    first = desk.save("ypf4")

    assert other.save("s\n") == first
    second = other.save("ypm5")

    desk.page.evaluate("dispatchEvent(new Event('focus'))")
    desk.expect_done(2)
    desk.expect_task(other.task)
    assert desk.stored() == [(first, WOMAN), (second, MAN)]


def test_skipping_and_reporting(desk):
    skipped = desk.save("s\n")
    reported = desk.type("r")
    assert_accessible(desk.page)
    desk.page.keyboard.type("nasty")

    desk.page.get_by_role("button", name="Report it").click()
    desk.wait_until(OUTBOX_EMPTY)

    expect(desk.page.locator("#last")).to_have_text("Reported. Thank you.")
    expect(desk.page.get_by_role("button", name="Undo")).to_be_disabled()
    desk.expect_done(0, goal=3)
    assert desk.stored() == [(skipped, "skip"), (reported, "report")]


def test_undo_then_skip_takes_an_answer_back(desk):
    task = desk.save("ypf4")
    desk.type("u")
    desk.save("s\n")

    desk.expect_done(0, goal=4)
    assert desk.stored() == [(task, WOMAN), (task, "skip")]


def test_enter_saves_and_does_not_press_the_button_that_was_last_clicked(desk):
    desk.page.get_by_label("Move on after the last answer").uncheck()
    skipped = desk.task
    desk.page.get_by_role("button", name="Skip").click()

    desk.type("ypf\n")
    expect(desk.page.get_by_role("alert")).to_have_text(
        "“Perceived age, in years” needs an answer."
    )
    task = desk.save("34\n")

    assert desk.stored() == [(skipped, "skip"), (task, WOMAN)]


def test_with_tab_and_arrows_nothing_is_saved_until_enter(desk):
    task = desk.task
    desk.page.get_by_label("Keyboard shortcuts").uncheck()
    desk.option("Yes").focus()
    desk.type("ns")
    for key in ["ArrowDown", "ArrowUp", *["Tab", "Space"] * 3, *["ArrowDown"] * 3]:
        desk.page.keyboard.press(key)
    desk.expect_task(task)

    desk.save("\n")

    assert desk.stored() == [(task, WOMAN)]
    expect(desk.page.get_by_role("status")).to_contain_text("New picture, 1 done.")
    expect(desk.option("Yes")).to_be_focused()


def test_keys_work_on_french_and_russian_keyboards(desk):
    task = desk.task
    keys = {"KeyY": "\u043d", "KeyP": "\u0437", "KeyF": "f", "Digit4": "'"}

    for code, key in keys.items():
        desk.page.dispatch_event("body", "keydown", {"code": code, "key": key})
    desk.wait_until(OUTBOX_EMPTY)

    assert desk.stored() == [(task, WOMAN)]


def test_a_picture_that_does_not_load_cannot_be_labelled(desk):
    task = desk.task
    desk.page.route("**/faces/*", lambda route: route.abort())
    desk.page.reload()
    expect(desk.page.get_by_text("This picture is not loading")).to_be_visible()
    desk.page.keyboard.type("n\n")

    desk.page.unroute("**/faces/*")

    assert desk.save("ypf4") == task
    assert desk.stored() == [(task, WOMAN)]


@pytest.mark.parametrize("desk", [PHONE], indirect=True)
def test_on_a_phone_everything_fits_one_screen_and_stays_in_place(desk):
    def tap(*names):
        task = desk.task
        for name in names:
            desk.option(name).tap()
        desk.wait_until(OUTBOX_EMPTY)
        return task

    task = tap("Yes", "No, a photo", "Female", "25 to 34")
    hint = desk.page.get_by_text("Cartoons, paintings and avatars")
    for part in (desk.picture, hint, desk.page.get_by_role("button", name="Report")):
        expect(part).to_be_in_viewport(ratio=1)
    assert desk.page.evaluate("document.documentElement.scrollWidth") == 375
    place = desk.option("Male").bounding_box()
    assert place["height"] >= 40
    assert_accessible(desk.page)

    desk.page.get_by_role("button", name="Undo").tap()
    desk.expect_task(task)
    assert desk.option("Male").bounding_box() == place
    tap("Yes", "No, a photo", "Male", "35 to 54")
    assert desk.stored() == [(task, WOMAN), (task, MAN)]


def test_a_refusal_waits_to_be_read(desk):
    desk.page.clock.install()
    desk.page.route("**/answers", lambda route: route.fulfill(status=409, json={"error": "No."}))
    desk.page.reload()  # A page that is already open can miss a new route.
    desk.save("ypf4")
    desk.page.clock.run_for(60_000)

    expect(desk.page.get_by_role("alert")).to_have_text("That answer was not saved. No.")
    expect(desk.page.get_by_role("link", name="Continue")).to_be_focused()
    desk.page.keyboard.press("Enter")
    expect(desk.picture).to_be_visible()


def test_the_last_answer_can_be_undone_before_finishing(desk):
    tasks = [desk.save("n\n") for _ in range(5)]
    expect(desk.page.get_by_role("button", name="Finish")).to_be_focused()
    assert_accessible(desk.page)

    desk.page.keyboard.type("u")
    desk.save("ypf4")
    desk.page.get_by_role("button", name="Finish").click()

    expect_page(desk.page, "finished")
    assert desk.stored() == [*((task, NO_FACE) for task in tasks), (tasks[-1], WOMAN)]
