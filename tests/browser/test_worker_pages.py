"""Axe on the worker's pages as a recruiter's people see them, and on the researcher's side of them.

The pages of the work itself are checked in test_desk.py and test_experiment.py, and those that
lead to it in test_labelling_path.py.
"""

import json
from pathlib import Path

from playwright.sync_api import expect

from tests.support.pages import PHONE, assert_accessible, create_account, expect_page
from tests.support.visitors import from_prolific

TEMPLATES = Path(__file__).parents[2] / "templates" / "worker"
CHECKED_ELSEWHERE = {"base", "consent", "demographics", "instructions"}
BUILD = """
import json
from foundation import home; home.migrate()
from crowd import exclusions, people, submissions, withdrawal
from tests.support.labelling import Coder, make_study
from tests.support.visitors import PROLIFIC

checks = {"checks": ["never-slept"]}
study = make_study(attention=checks, labelling={"labels_per_face": 9}, **PROLIFIC)
last = make_study(1, "last", labelling={"labels_per_face": 1}, **PROLIFIC)
full = make_study(1, "full", labelling={"labels_per_face": 1}, **PROLIFIC)
draft = make_study(1, "lab", draft=True, recruiting={"recruiter": "links"})
people.arrive(study, recruiter_id="finished", submission_id="first")
names = ("finished", "check", "ended", "returned", "withdrawn")
cast = {name: Coder(study, name) for name in names}
cast["finished"].work()
cast["check"].answer()
exclusions.exclude(cast["ended"].person, by="someone", reason="idle")
submissions.mark_returned(cast["returned"].person, timed_out=False)
withdrawal.withdraw(cast["withdrawn"].work().person)
Coder(last, "holder")
Coder(full, "first").work()
persons = {name: coder.person for name, coder in cast.items()}
for name, where in [("declined", study), ("wait", last), ("no_work", full)]:
    persons[name] = people.arrive(where, recruiter_id=name)
people.decline(persons["declined"])
paths = {name: person.get_absolute_url() for name, person in persons.items()}
paths["withdraw"] = paths["finished"] + "withdraw/"
paths["not_open"] = make_study(1, "shut", draft=True, **PROLIFIC).arrival_path
print(json.dumps(paths | {"refused": study.arrival_path}))
"""


def look_over(page):
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_every_worker_page_is_accessible(installation, new_page):
    paths = json.loads(installation.run("shell", "--no-imports", "-c", BUILD))
    paths["taken_part"] = paths["refused"] + from_prolific("finished", "second")
    paths["check"] = paths.pop("check")  # Last, to be answered.
    assert {*paths, *CHECKED_ELSEWHERE} == {one.stem for one in TEMPLATES.glob("[!_]*.html")}

    with installation.serving() as site:
        page = new_page(**PHONE)
        for name, path in paths.items():
            page.goto(site.address + path)
            expect_page(page, name)
            look_over(page)
        page.get_by_label("Strongly agree").check()
        page.get_by_role("button", name="Continue").click()
        code, way_back = page.locator("#code"), page.get_by_role("link", name="Return to Prolific")
        assert way_back.get_attribute("href").endswith(f"?cc={code.inner_text()}")
        look_over(page)

        create_account(page, site.links["Researcher"])
        for path in ("faces/recruiting", "faces/people/1/erase", "lab/recruiting"):
            page.goto(f"{site.address}/studies/{path}/")
            look_over(page)
        page.get_by_label("Names, one a line").fill("Coder A\nCoder B")
        page.get_by_role("button", name="Make links").click()
        expect(page.get_by_role("row").filter(has_text="?key=")).to_have_count(2)
        look_over(page)
