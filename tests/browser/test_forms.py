"""A hurried researcher: double clicks, the Back button, and slips that are then mended."""

from playwright.sync_api import expect

from tests.support.pages import assert_usable, create_account


def press(page, name, role="button"):
    """And wait for the next page, so that Back has somewhere to come from."""
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def ticked(page):
    return page.locator("main input:checked").count()


def remove_a_question_twice(page, site):
    page.goto(f"{site.address}/new/study/occupation-status/")
    page.get_by_label("Name", exact=True).fill("trial")
    page.get_by_label("Title").fill("")
    press(page, "Save the draft")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.get_by_label("Title").fill("A title")
    expect(page.locator(".error:visible, .field-error, [aria-invalid]")).to_have_count(0)
    page.get_by_role("button", name="Save the draft").dblclick()
    expect(page.get_by_text("This study is a draft")).to_be_visible()

    press(page, "Edit", "link")
    questions = page.locator(".asked:not(.blank) summary")
    before = questions.all_inner_texts()
    questions.first.click()
    page.get_by_label("Remove this question").first.check()
    press(page, "Save the draft")
    page.go_back()
    press(page, "Save the draft")
    press(page, "Edit", "link")
    expect(questions).to_have_text(before[1:])

    # What was typed and not sent still survives a look at another page.
    page.get_by_label("Title").fill("Half written")
    press(page, "trial", "link")
    page.go_back()
    expect(page.get_by_label("Title")).to_have_value("Half written")


def clone_twice(page, site):
    page.goto(f"{site.address}/studies/trial/")
    page.get_by_text("Clone this study").click()
    name = page.get_by_label("Name of the clone")
    name.fill("trial")
    press(page, "Clone")
    expect(name).to_have_value("trial")
    expect(name).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    assert_usable(page)
    name.fill("second")
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Clone")

    page.get_by_text("Clone this study").click()
    name.fill("third")
    press(page, "Clone")
    page.go_back()
    page.get_by_text("Clone this study").click()
    name.fill("third")
    press(page, "Clone")
    expect(page.get_by_role("status")).to_contain_text("already been sent")
    assert page.url.endswith("/studies/third/")


def pause_again_on_purpose_and_type_a_comma(page, site):
    page.goto(f"{site.address}/studies/trial/edit/")
    pay = page.get_by_label("Payment per participant")
    pay.fill("")
    pay.press_sequentially("1,50")
    expect(pay).to_have_value("1,50")
    assert not pay.evaluate("box => box.checkValidity()")
    pay.fill("1.50")
    press(page, "Save the draft")
    expect(page.get_by_text("$1.50").first).to_be_visible()

    press(page, "Open the study")
    for name in ("Pause arrivals", "Open the study"):
        press(page, name)
        page.go_back()
    press(page, "Pause arrivals")
    expect(page.get_by_role("button", name="Open the study")).to_be_visible()


def drop_a_category_twice(page, site):
    page.goto(f"{site.address}/new/gathering/")
    page.get_by_label("Name").fill("photos")
    page.get_by_label("Name").press("Enter")
    page.get_by_label("Type them").fill("baker\ncook\nnurse")
    press(page, "Add these")
    press(page, "3 kept", "link")
    page.get_by_label("baker").check()
    page.get_by_label("cook").check()
    press(page, "Images", "link")
    page.go_back()
    assert ticked(page) == 2
    page.get_by_label("cook").uncheck()
    press(page, "Drop selected")
    expect(page.get_by_label("baker")).to_have_count(0)
    page.go_back()
    expect(page.get_by_label("cook")).to_be_visible()
    assert ticked(page) == 0


def test_slips_on_the_consoles_forms_change_nothing_by_themselves(installation, new_page):
    with installation.serving() as site:
        page = new_page(viewport={"width": 375, "height": 500})
        create_account(page, site.links["Researcher"])
        remove_a_question_twice(page, site)
        clone_twice(page, site)
        pause_again_on_purpose_and_type_a_comma(page, site)
        drop_a_category_twice(page, site)

        page.goto(f"{site.address}/tokens/")
        page.get_by_label("Name").fill("laptop")
        page.locator("main form button").dblclick(delay=30)
        expect(page.locator("[data-copy]")).to_be_visible()
