"""Use the console's forms as a browser would: send what the page holds, with a few changes."""

import io
import re
import zipfile
from html import unescape
from html.parser import HTMLParser

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.open_tag, self.name = {}, "", ""

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "input" and given.get("type") == "checkbox":
            if "checked" in given:
                self.values.setdefault(given["name"], []).append(given.get("value", "on"))
        elif tag in ("input", "textarea") and "name" in given:
            self.values[given["name"]] = given.get("value") or ""
        elif tag == "option" and ("selected" in given or self.name not in self.values):
            self.values[self.name] = given["value"]
        if tag in ("textarea", "select"):
            self.open_tag, self.name = tag, given["name"]

    def handle_data(self, data):
        if self.open_tag == "textarea":
            self.values[self.name] = data.removeprefix("\n").replace("\r", "").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self.open_tag = ""


def fields_of(response):
    parser = _Fields()
    parser.feed(response.text)
    return parser.values


def submit(client, address, changes=(), page=None):
    """Send the form that is at `address`, or on `page`. An empty list unticks."""
    fields = fields_of(page or client.get(address)) | dict(changes)
    return client.post(address, fields, follow=True)


def words_of(response):
    """The page's text, on one line."""
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def figures_of(response):
    """Each figure of the page's cards, by its title."""
    pairs = re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", response.text)
    return {unescape(re.sub(r"<[^>]*>", "", title)): value for title, value in pairs}


def zipped(files, name="photos.zip"):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return SimpleUploadedFile(name, content.getvalue())


def queries_of(action):
    """The SQL that it runs."""
    with CaptureQueriesContext(connection) as made:
        action()
    return [query["sql"] for query in made]
