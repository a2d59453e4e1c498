"""The page on which a coder labels faces, and what the real server stored from it."""

import json
import sqlite3
import time
from contextlib import closing, contextmanager

from playwright.sync_api import expect

from tests.support.installation import Installation
from tests.support.pages import arrive_and_start

BUILD = """
from foundation.files import data_folder; data_folder.migrate()
from tests.support.labelling import NO_CHECK, make_study
for number, (faces, scheme) in enumerate(%r):
    study = make_study(faces, f"s{number}", files=True, attention=NO_CHECK, labelling=scheme)
    print(study.arrival_path)
"""
PICTURES_LOADED = "performance.getEntries().filter(one => one.name.endsWith('.jpg')).length"
OUTBOX_EMPTY = "!Object.keys(localStorage).some(key => key.includes('answers#'))"
# Playwright's routes let go of a request that outlives its page, so faults are made in the page.
FAULTY_FETCH = """{
    const real = window.fetch;
    window.fault = "%s";
    window.fetch = async (address, options) => {
        if (fault && address.endsWith(fault)) throw new TypeError("not sent");
        const reply = await real(address, options);
        if (fault !== "one reply") return reply;
        fault = "";
        throw new TypeError("the reply was lost");
    };
}"""


@contextmanager
def serving_desks(folder, studies):
    """One server with a study for each (faces, scheme). Yields what opens a desk on the next."""
    installation = Installation(folder)
    paths = installation.run("shell", "--no-imports", "-c", BUILD % (studies,)).split()
    unused = iter(range(len(paths)))

    def open_desk(page, number=None):
        number = next(unused) if number is None else number
        arrive_and_start(page, running.address + paths[number])
        expect(page.locator("#picture img")).to_be_visible()
        return Desk(page, installation.home / "facetally.sqlite3", f"s{number}")

    with installation.serving() as running:
        yield open_desk


class Desk:
    def __init__(self, page, database, study):
        self.page, self.database, self.study = page, database, study
        self.picture = page.locator("#picture img")

    @property
    def task(self):
        """Waits for the picture, as a person would."""
        expect(self.picture).to_be_visible()
        return int(self.picture.get_attribute("data-task"))

    def type(self, keys):
        task = self.task
        self.page.keyboard.type(keys)
        return task

    def save(self, keys):
        task = self.type(keys)
        self.wait_until(OUTBOX_EMPTY)
        return task

    def wait_until(self, expression):
        """Playwright's own waiting needs eval, which the page's content policy forbids."""
        gives_up_at = time.monotonic() + 60
        while not self.page.evaluate(expression):
            assert time.monotonic() < gives_up_at, expression
            time.sleep(0.02)

    def reload_with_fault(self, fault):
        self.page.add_init_script(FAULTY_FETCH % fault)
        self.page.reload()

    def expect_done(self, number, goal=5):
        expect(self.page.locator("#count")).to_have_text(f"{number} of {goal} done")

    def expect_task(self, task):
        expect(self.picture).to_have_attribute("data-task", str(task))

    def option(self, name):
        return self.page.get_by_role("radio", name=name, exact=True)

    def stored(self):
        """Every revision that the server has: the task, and the answers or what was done."""
        with closing(sqlite3.connect(self.database, timeout=60)) as database:
            rows = database.execute(
                """SELECT r.label_id, r.answers, r.kind FROM annotation_revision r
                   JOIN annotation_label l ON l.id = r.label_id
                   JOIN crowd_person p ON p.id = l.coder_id
                   JOIN crowd_study s ON s.id = p.study_id WHERE s.name = ? ORDER BY r.id""",
                [self.study],
            ).fetchall()
        return [(task, json.loads(answers) if answers else kind) for task, answers, kind in rows]

    def second_tab(self):
        page = self.page.context.new_page()
        page.goto(self.page.url)
        return Desk(page, self.database, self.study)
