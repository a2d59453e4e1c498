"""A researcher who works through the API, and keeps the workers busy."""

import csv
import hashlib
import io
import itertools
import random
import zipfile
from functools import cache

from PIL import ImageDraw

from facetally import sample
from foundation.files import imaging

ACCOUNT = """
from facetally import tokens
from foundation import models
from foundation.accounts import researchers
account = models.Researcher.objects.create_user("researcher")
researchers.default_project().members.add(account)
print(tokens.issue(account, "faults"))
"""


class Researcher:
    def __init__(self, site, line):
        self.line = line
        token = site.run("shell", "--no-imports", "-c", ACCOUNT).split()[-1]
        self.headers = {"Authorization": f"Bearer {token}"}
        self.numbers = itertools.count()
        self.unsure = set()
        self.hashes = {}

    def ask(self, method, path, **content):
        response = self.line.insist(method, f"/api/{path}", headers=self.headers, **content)
        assert response.is_success, response.text
        return response

    def table(self, owner, name, query=""):
        text = self.ask("GET", f"{owner}/tables/{name}.csv{query}").text
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def crop_hash(self, face):
        if face not in self.hashes:
            crop = self.ask("GET", f"collections/faces/faces/{face}.jpg").content
            self.hashes[face] = hashlib.sha256(crop).hexdigest()
        return self.hashes[face]

    def open_study(self, name, document):
        """Returns the study as the API describes it."""
        body = {"name": name, "document": {"pilot": True, **document}}
        # If the reply is lost, the second try is refused, since the name is taken.
        self.line.insist("POST", "/api/studies/", headers=self.headers, json=body)
        return self.ask("POST", f"studies/{name}/open/").json()

    def upload(self, collection, images):
        """One try. Returns the names of the files, if they were acknowledged."""
        names, archive = [], io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            for number in itertools.islice(self.numbers, images):
                names.append(f"{number}.jpg")
                files.writestr(names[-1], _portrait(number))
        self.unsure |= set(names)
        content = {
            "data": {"name": collection},
            "files": {"file": ("more.zip", archive.getvalue())},
        }
        response = self.line.once("POST", "/api/collections/", headers=self.headers, **content)
        return names if response is not None and response.is_success else []


@cache
def _sitter(number):
    sitters = [sitter for some in sample.SITTERS.values() for sitter in some]
    return sample.portrait(sitters[number]).resize((200, 200))


def _portrait(number):
    """Its collar makes it and its crop unlike any other."""
    picture, chance = _sitter(number % 3).copy(), random.Random(number)
    for left in range(0, 200, 20):
        colour = tuple(chance.choices(range(256), k=3))
        ImageDraw.Draw(picture).rectangle((left, 160, left + 20, 200), colour)
    return imaging.to_jpeg(picture)
