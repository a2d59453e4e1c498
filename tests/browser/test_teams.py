from playwright.sync_api import expect

from tests.support.pages import PASSWORD, PHONE, assert_accessible, create_account, go_to


def test_an_owner_invites_a_colleague_and_later_removes_them(installation, new_page):
    with installation.serving("serve") as site:
        owner, colleague = new_page(), new_page(**PHONE)
        create_account(owner, site.links["Researcher"])
        go_to(owner, "People", "Team and projects")
        owner.get_by_label("A new project’s name").fill("Job adverts")
        owner.get_by_role("button", name="Create the project").click()
        owner.get_by_label("For", exact=True).fill("the statistician")
        owner.get_by_role("button", name="Create a link").click()
        link = owner.locator("#link").inner_text()
        assert_accessible(owner)

        colleague.goto(link)
        assert_accessible(colleague)
        colleague.locator("[name=username]").fill("colleague")
        colleague.locator("[name=password1]").fill(PASSWORD)
        colleague.locator("[name=password2]").fill(PASSWORD)
        colleague.get_by_role("button", name="Create the account and join").click()
        go_to(colleague, "People", "Team and projects")
        expect(colleague.get_by_role("heading", name="Job adverts viewer")).to_be_visible()
        expect(colleague.get_by_role("link", name="Members of Main")).to_have_count(0)
        colleague.get_by_role("link", name="Audit log").click()
        expect(colleague.get_by_role("cell", name="accepted invitation")).to_be_visible()
        assert_accessible(colleague)

        owner.get_by_role("link", name="Members").click()
        owner.get_by_role("combobox", name="Role of colleague").select_option("editor")
        owner.get_by_role("button", name="Change the role of colleague").click()
        expect(owner.get_by_role("status")).to_contain_text("role of editor")
        account, sign_out = owner.locator(".account summary"), owner.get_by_text("Sign out")
        account.press("Enter")
        expect(sign_out).to_be_visible()
        account.press("Escape")
        expect(sign_out).to_be_hidden()
        owner.once("dialog", lambda dialog: dialog.accept())
        owner.get_by_role("button", name="Remove colleague").click()
        expect(owner.get_by_role("status")).to_contain_text("no longer in Job adverts")
        colleague.reload()
        expect(colleague.get_by_role("heading", name="There is no page here")).to_be_visible()
