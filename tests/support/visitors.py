"""People who use the worker's pages, and studies that recruit them. No exit is ever followed."""

import html
import re

from django.test import Client

from crowd.models import Person

CONTACT = {"contact": "Write to ethics@example.org."}
PROLIFIC = {
    "recruiting": {"recruiter": "prolific", "reward": 200, "minutes": 10},
    "consent": CONTACT,
}


def from_prolific(person="pid1", submission=None):
    return f"?PROLIFIC_PID={person}&STUDY_ID=study1&SESSION_ID={submission or f'of-{person}'}"


class Visitor:
    """A browser of their own."""

    def __init__(self, study, query=""):
        self.client, self.path = Client(), None
        self.open(study.arrival_path + query)

    def open(self, path=None):
        return self.read(self.client.get(path or self.path, follow=True))

    def post(self, action, **fields):
        return self.read(self.client.post(self.path, {"_action": action, **fields}, follow=True))

    def choose(self, who):
        """Answers the question that the public link asks of a known browser or id."""
        return self.read(self.client.post(self.asked_at, {"who": who}, follow=True))

    def carry_on(self):
        return self.choose(self._find('name="who" value="(p[0-9]+)"'))

    def read(self, response):
        self.status, self.text = response.status_code, response.text
        self.asked_at = response.wsgi_request.get_full_path()
        self.path = next(iter(re.findall('data-person="(.*?)"', self.text)), self.path)
        self.page = re.search('data-page="(.*?)"', self.text)[1]
        return self.page

    def start(self):
        self.post("consent")
        self.post("skip-demographics")
        return self.post("start")

    @property
    def person(self):
        token = self.path.split("/")[2]
        pk, is_a_visit, _ = token.partition("-")
        return Person.objects.get(pk=pk) if is_a_visit else Person.objects.get(token=token)

    @property
    def code(self):
        return self._find('id="code">(.*?)<')

    @property
    def exit(self):
        return self._find('href="([^"]*)"[^>]* data-exit')

    def _find(self, pattern):
        return html.unescape(next(iter(re.findall(pattern, self.text)), ""))
