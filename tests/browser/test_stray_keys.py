"""A slip of the finger on one face changes no other face's answers."""

import pytest
from playwright.sync_api import expect

from tests.browser.desk import OUTBOX_EMPTY, serving_desks
from tests.support.labelling import MAN, NO_FACE, WOMAN
from tests.support.pages import PHONE, assert_accessible

STRAYS = [*"ynpdfmb1234567sx", "Enter", "Backspace", "Escape"]
ONE_QUESTION = [
    {
        "key": "setting",
        "prompt": "Where is it?",
        "options": [{"value": v, "label": v, "shortcut": v[0]} for v in ("in", "out")],
    }
]


@pytest.fixture(scope="module")
def open_desk(tmp_path_factory):
    studies = [(len(STRAYS) + 1, {})] + [(6, {})] * 6 + [(6, {"questions": ONE_QUESTION})]
    with serving_desks(tmp_path_factory.mktemp("desk"), studies) as opener:
        yield opener


def aged(age):
    return {**WOMAN, "age_bin": str(age)}


def answers_of(desk):
    desk.wait_until(OUTBOX_EMPTY)
    return [answers for _, answers in desk.stored()]


def test_no_key_between_two_faces_changes_either(open_desk, new_page):
    desk = open_desk(new_page(), 0)
    ages = [number % 7 + 1 for number in range(len(STRAYS) + 1)]

    for age, stray in zip(ages, STRAYS, strict=False):
        desk.type(f"ypf{age}")
        desk.page.keyboard.press(stray)
    desk.type(f"ypf{ages[-1]}")

    assert answers_of(desk) == [aged(age) for age in ages]


def test_a_second_age_is_harmless_at_once_a_minute_later_or_within_the_next_face(
    open_desk, new_page
):
    desk = open_desk(new_page(), 1)
    desk.page.clock.install()
    desk.page.reload()

    desk.type("ypf44")
    expect(desk.page.get_by_role("alert")).to_have_text("Start with “Is this a human face?”")
    desk.type("ypf7")
    expect(desk.page.get_by_role("alert")).to_be_hidden()
    desk.page.clock.run_for(60_000)
    for keys in ("7ypf2", "y2pf6", "yp6f3", "ypf5"):
        desk.type(keys)

    assert answers_of(desk) == [aged(age) for age in (4, 7, 2, 6, 3, 5)]


def test_not_a_face_and_skip_wait_for_enter_and_n_never_takes_back_a_yes(open_desk, new_page):
    desk = open_desk(new_page(), 2)

    first = desk.type("nn")
    expect(desk.page.get_by_role("alert")).to_contain_text("press Enter")
    assert (desk.task, desk.stored()) == (first, [])
    for keys in ("\n\n", "n\nn", "ypnf4", "ss\n\n", "ypn"):
        desk.type(keys)
    expect(desk.option("Yes")).to_be_checked()
    desk.page.keyboard.press("Backspace")
    desk.type("n\n")

    assert answers_of(desk) == [NO_FACE, NO_FACE, WOMAN, "skip", NO_FACE]


def test_keys_typed_before_the_picture_shows_are_kept_and_save_nothing_unseen(open_desk, new_page):
    desk = open_desk(new_page(), 3)
    desk.reload_with_fault("answers")
    desk.type("ypf1")
    desk.type("ypf2")
    expect(desk.page.get_by_text("Saving your answers")).to_be_visible()

    desk.page.keyboard.type("2ypf3\n")
    desk.page.evaluate("fault = ''")

    expect(desk.picture).to_be_visible()
    assert answers_of(desk) == [aged(1), aged(2)]
    expect(desk.option("18 to 24")).to_be_checked()
    desk.type("\n")
    assert answers_of(desk) == [aged(1), aged(2), aged(3)]


def test_undo_holds_the_answers_that_it_shows(open_desk, new_page):
    desk = open_desk(new_page(), 4)
    first, second = desk.save("ydf4"), desk.type("ypf\n")
    expect(desk.page.get_by_role("alert")).to_contain_text("needs an answer")

    desk.type("u")
    expect(desk.page.get_by_role("alert")).to_be_hidden()
    for name in ("Yes", "Yes, a drawing", "Female", "25 to 34"):
        expect(desk.option(name)).to_be_checked()
    desk.type("5m\n")
    desk.type("uynm55")  # The second 5 finds the other face with only its age to go.
    assert desk.task == second
    desk.type("upf7")  # U for Y.
    desk.page.keyboard.press("Escape")
    desk.save("un\n")

    drawn = {"drawing": "yes"}
    assert desk.stored() == [(first, one) for one in (WOMAN | drawn, MAN | drawn, MAN, NO_FACE)]


def test_a_second_tap_reaches_no_other_face(open_desk, new_page):
    desk = open_desk(new_page(**PHONE | {"viewport": {"width": 667, "height": 320}}), 5)
    desk.page.keyboard.type("ypf")

    desk.option("25 to 34").dblclick()  # The page scrolls back between the two.
    assert desk.task and desk.page.locator("#answers :checked").count() == 0
    desk.page.set_viewport_size(PHONE["viewport"])
    desk.page.wait_for_timeout(600)
    for name in ("25 to 34", "Yes", "No, a photo", "Female", "75 or over", "No", "No"):
        assert desk.task
        desk.option(name).tap()
    assert_accessible(desk.page)
    desk.page.get_by_role("button", name="Save and next").dblclick()
    desk.page.get_by_role("button", name="Skip").dblclick()

    assert answers_of(desk) == [aged(4), aged(7), NO_FACE, "skip"]


def test_answers_given_out_of_order_are_kept(open_desk, new_page):
    desk = open_desk(new_page(), 6)

    desk.type("yfp4")
    desk.type("y5mp\n")

    assert answers_of(desk) == [WOMAN, MAN]


def test_a_study_of_one_question_saves_on_enter(open_desk, new_page):
    desk = open_desk(new_page(), 7)

    for keys in ("ii\n", "o\no", "i\n\n"):
        desk.type(keys)

    assert answers_of(desk) == [{"setting": one} for one in ("in", "out", "in")]
