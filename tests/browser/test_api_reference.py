from playwright.sync_api import expect

from tests.support.pages import assert_accessible, create_account


def test_a_token_is_made_and_the_reference_works_with_no_third_party(installation, new_page):
    with installation.serving("serve") as site:
        page, asked, complaints = new_page(), [], []
        page.on("request", lambda request: asked.append(request.url))
        create_account(page, site.links["Researcher"])
        page.get_by_text("Account", exact=True).click()
        page.get_by_role("link", name="API tokens").click()
        page.get_by_label("Name").fill("laptop")
        page.get_by_role("button", name="Create a token").click()
        expect(page.locator("#token")).to_contain_text("ft_")
        assert_accessible(page)

        # The page's policy would block a third party before any request, but then says so here.
        page.on("console", lambda note: note.type == "error" and complaints.append(note.text))
        page.get_by_role("link", name="API reference").click()
        projects = page.locator("#operations-projects-projects_list")
        projects.locator(".opblock-summary-control").click()
        projects.get_by_role("button", name="Try it out").click()
        projects.get_by_role("button", name="Execute").click()
        expect(projects.locator(".live-responses-table")).to_contain_text('"role": "owner"')
        assert [url for url in asked if not url.startswith((site.address, "data:"))] == []
        assert complaints == []
